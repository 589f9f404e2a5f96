// Forward of relu: y = max(x, 0).
// stablehlo-emit gen relu --shape 3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %y = stablehlo.maximum %x, %zero : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
