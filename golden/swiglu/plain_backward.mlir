// Backward of swiglu: y = swish(gate) * up.
// stablehlo-emit gen swiglu --shape 2x3x5 --direction backward --spelling plain
module {
  func.func @main(
    %gate: tensor<2x3x5xf32> loc("gate"),
    %up: tensor<2x3x5xf32> loc("up"),
    %dy: tensor<2x3x5xf32> loc("dy")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "dgate"},
    tensor<2x3x5xf32> {jax.result_info = "dup"}
  ) {
    %neg_c1000 = stablehlo.constant dense<-1000.0> : tensor<2x3x5xf32>
    %c1000 = stablehlo.constant dense<1000.0> : tensor<2x3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3x5xf32>
    // Past 1000 the sigmoid is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c1000, %gate, %c1000 : tensor<2x3x5xf32>
    %sigmoid = stablehlo.logistic %z : tensor<2x3x5xf32>
    %gate_floored = stablehlo.maximum %gate, %neg_c1000 : tensor<2x3x5xf32>
    %swish = stablehlo.multiply %gate_floored, %sigmoid : tensor<2x3x5xf32>
    // sigmoid(-x) is 1 - sigmoid(x), without the cancellation.
    %neg_z = stablehlo.negate %z : tensor<2x3x5xf32>
    %sigmoid_neg_z = stablehlo.logistic %neg_z : tensor<2x3x5xf32>
    %z_sigmoid_neg_z = stablehlo.multiply %z, %sigmoid_neg_z : tensor<2x3x5xf32>
    %slope_sum = stablehlo.add %one, %z_sigmoid_neg_z : tensor<2x3x5xf32>
    %slope = stablehlo.multiply %sigmoid, %slope_sum : tensor<2x3x5xf32>
    %dy_slope = stablehlo.multiply %dy, %slope : tensor<2x3x5xf32>
    %dgate = stablehlo.multiply %dy_slope, %up : tensor<2x3x5xf32>
    %dup = stablehlo.multiply %dy, %swish : tensor<2x3x5xf32>
    return %dgate, %dup : tensor<2x3x5xf32>, tensor<2x3x5xf32>
  }
}
