// Forward of matmul: y = a @ b, for each matrix of a batch.
// stablehlo-emit gen matmul --shape 2x3x5 --features 7 --spelling plain
module {
  func.func @main(
    %a: tensor<2x3x5xf32> loc("a"),
    %b: tensor<2x5x7xf32> loc("b")
  ) -> (
    tensor<2x3x7xf32> {jax.result_info = "y"}
  ) {
    %y = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3x5xf32>, tensor<2x5x7xf32>) -> tensor<2x3x7xf32>
    return %y : tensor<2x3x7xf32>
  }
}
