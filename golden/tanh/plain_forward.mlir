// Forward of tanh: y = tanh(x).
// stablehlo-emit gen tanh --shape 3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %y = stablehlo.tanh %x : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
