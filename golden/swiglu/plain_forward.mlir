// Forward of swiglu: y = swish(gate) * up.
// stablehlo-emit gen swiglu --shape 2x3x5 --spelling plain
module {
  func.func @main(
    %gate: tensor<2x3x5xf32> loc("gate"),
    %up: tensor<2x3x5xf32> loc("up")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "y"}
  ) {
    %neg_c1000 = stablehlo.constant dense<-1000.0> : tensor<2x3x5xf32>
    %c1000 = stablehlo.constant dense<1000.0> : tensor<2x3x5xf32>
    // Past 1000 the sigmoid is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c1000, %gate, %c1000 : tensor<2x3x5xf32>
    %sigmoid = stablehlo.logistic %z : tensor<2x3x5xf32>
    %gate_floored = stablehlo.maximum %gate, %neg_c1000 : tensor<2x3x5xf32>
    %swish = stablehlo.multiply %gate_floored, %sigmoid : tensor<2x3x5xf32>
    %y = stablehlo.multiply %swish, %up : tensor<2x3x5xf32>
    return %y : tensor<2x3x5xf32>
  }
}
