// Forward of swish: y = x * sigmoid(x).
// stablehlo-emit gen swish --shape 3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %neg_c1000 = stablehlo.constant dense<-1000.0> : tensor<3x5xf32>
    %c1000 = stablehlo.constant dense<1000.0> : tensor<3x5xf32>
    // Past 1000 the sigmoid is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c1000, %x, %c1000 : tensor<3x5xf32>
    %gate = stablehlo.logistic %z : tensor<3x5xf32>
    %x_floored = stablehlo.maximum %x, %neg_c1000 : tensor<3x5xf32>
    %y = stablehlo.multiply %x_floored, %gate : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
