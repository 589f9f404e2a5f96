// Forward of swiglu: y = swish(gate) * up.
// stablehlo-emit gen swiglu --shape 2x3x5 --spelling plain
module {
  func.func @main(
    %gate: tensor<2x3x5xf32> loc("gate"),
    %up: tensor<2x3x5xf32> loc("up")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "y"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x3x5xf32>
    %sigmoid = stablehlo.logistic %gate : tensor<2x3x5xf32>
    // At an infinite gate, the selects here and in the slope keep inf * 0 away.
    %gate_eq_neg_inf = stablehlo.compare EQ, %gate, %neg_inf : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
    %zero_or_gate = stablehlo.select %gate_eq_neg_inf, %zero, %gate : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %swish = stablehlo.multiply %zero_or_gate, %sigmoid : tensor<2x3x5xf32>
    %y = stablehlo.multiply %swish, %up : tensor<2x3x5xf32>
    return %y : tensor<2x3x5xf32>
  }
}
