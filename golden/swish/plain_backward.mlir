// Backward of swish: y = x * sigmoid(x).
// stablehlo-emit gen swish --shape 3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %neg_c1000 = stablehlo.constant dense<-1000.0> : tensor<3x5xf32>
    %c1000 = stablehlo.constant dense<1000.0> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    // Past 1000 the sigmoid is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c1000, %x, %c1000 : tensor<3x5xf32>
    %gate = stablehlo.logistic %z : tensor<3x5xf32>
    // sigmoid(-x) is 1 - sigmoid(x), without the cancellation.
    %neg_z = stablehlo.negate %z : tensor<3x5xf32>
    %sigmoid_neg_z = stablehlo.logistic %neg_z : tensor<3x5xf32>
    %z_sigmoid_neg_z = stablehlo.multiply %z, %sigmoid_neg_z : tensor<3x5xf32>
    %slope_sum = stablehlo.add %one, %z_sigmoid_neg_z : tensor<3x5xf32>
    %slope = stablehlo.multiply %gate, %slope_sum : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
