// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 1x5 --features 7 --spelling vector
module {
  func.func @main(
    %x: tensor<1x5xf32> loc("x"),
    %weight: tensor<7x5xf32> loc("weight"),
    %bias: tensor<7xf32> loc("bias")
  ) -> (
    tensor<1x7xf32> {jax.result_info = "y"}
  ) {
    %vectors = stablehlo.reshape %x : (tensor<1x5xf32>) -> tensor<5xf32>
    // XLA has a quicker kernel for a vector than for a matrix of one row.
    %sums = stablehlo.dot_general %weight, %vectors, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<7x5xf32>, tensor<5xf32>) -> tensor<7xf32>
    %product = stablehlo.reshape %sums : (tensor<7xf32>) -> tensor<1x7xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<7xf32>) -> tensor<1x7xf32>
    %y = stablehlo.add %product, %bias_b : tensor<1x7xf32>
    return %y : tensor<1x7xf32>
  }
}
