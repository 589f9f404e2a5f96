// Forward of sigmoid: y = 1 / (1 + exp(-x)).
// stablehlo-emit gen sigmoid --shape 3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %y = stablehlo.logistic %x : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
