// Backward of sigmoid: y = 1 / (1 + exp(-x)).
// stablehlo-emit gen sigmoid --shape 3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %y = stablehlo.logistic %x : tensor<3x5xf32>
    // y * (1 - y) would be 0 as soon as y rounds to 1.
    %neg_x = stablehlo.negate %x : tensor<3x5xf32>
    %sigmoid_neg_x = stablehlo.logistic %neg_x : tensor<3x5xf32>
    %slope = stablehlo.multiply %y, %sigmoid_neg_x : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
