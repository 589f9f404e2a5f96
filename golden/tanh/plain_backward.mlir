// Backward of tanh: y = tanh(x).
// stablehlo-emit gen tanh --shape 3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %two = stablehlo.constant dense<2.0> : tensor<3x5xf32>
    %four = stablehlo.constant dense<4.0> : tensor<3x5xf32>
    // 1 - tanh(x)^2 cancels in both tails; 4 * sigmoid(2x) * sigmoid(-2x) does not.
    %v = stablehlo.multiply %two, %x : tensor<3x5xf32>
    %sigmoid_v = stablehlo.logistic %v : tensor<3x5xf32>
    %neg_v = stablehlo.negate %v : tensor<3x5xf32>
    %sigmoid_neg_v = stablehlo.logistic %neg_v : tensor<3x5xf32>
    %slope_product = stablehlo.multiply %sigmoid_v, %sigmoid_neg_v : tensor<3x5xf32>
    %slope = stablehlo.multiply %four, %slope_product : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
