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
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x3x5xf32>
    %inf = stablehlo.constant dense<0x7F800000> : tensor<2x3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3x5xf32>
    %sigmoid = stablehlo.logistic %gate : tensor<2x3x5xf32>
    // At an infinite gate, the selects here and in the slope keep inf * 0 away.
    %gate_eq_neg_inf = stablehlo.compare EQ, %gate, %neg_inf : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
    %zero_or_gate = stablehlo.select %gate_eq_neg_inf, %zero, %gate : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %swish = stablehlo.multiply %zero_or_gate, %sigmoid : tensor<2x3x5xf32>
    // sigmoid(-x) is 1 - sigmoid(x), without the cancellation.
    %abs_gate = stablehlo.abs %gate : tensor<2x3x5xf32>
    %abs_gate_eq_inf = stablehlo.compare EQ, %abs_gate, %inf : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
    %zero_or_gate_2 = stablehlo.select %abs_gate_eq_inf, %zero, %gate : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %neg_gate = stablehlo.negate %gate : tensor<2x3x5xf32>
    %sigmoid_neg_gate = stablehlo.logistic %neg_gate : tensor<2x3x5xf32>
    %slope_product = stablehlo.multiply %zero_or_gate_2, %sigmoid_neg_gate : tensor<2x3x5xf32>
    %slope_sum = stablehlo.add %one, %slope_product : tensor<2x3x5xf32>
    %slope = stablehlo.multiply %sigmoid, %slope_sum : tensor<2x3x5xf32>
    %dy_slope = stablehlo.multiply %dy, %slope : tensor<2x3x5xf32>
    %dgate = stablehlo.multiply %dy_slope, %up : tensor<2x3x5xf32>
    %dup = stablehlo.multiply %dy, %swish : tensor<2x3x5xf32>
    return %dgate, %dup : tensor<2x3x5xf32>, tensor<2x3x5xf32>
  }
}
