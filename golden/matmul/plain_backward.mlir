// Backward of matmul: y = a @ b, for each matrix of a batch.
// stablehlo-emit gen matmul --shape 2x3x5 --features 7 --direction backward --spelling plain
module {
  func.func @main(
    %a: tensor<2x3x5xf32> loc("a"),
    %b: tensor<2x5x7xf32> loc("b"),
    %dy: tensor<2x3x7xf32> loc("dy")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "da"},
    tensor<2x5x7xf32> {jax.result_info = "db"}
  ) {
    %da = stablehlo.dot_general %dy, %b, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x7xf32>, tensor<2x5x7xf32>) -> tensor<2x3x5xf32>
    %db = stablehlo.dot_general %a, %dy, batching_dims = [0] x [0], contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3x5xf32>, tensor<2x3x7xf32>) -> tensor<2x5x7xf32>
    return %da, %db : tensor<2x3x5xf32>, tensor<2x5x7xf32>
  }
}
