// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x3x5 --features 7 --spelling swapped
module {
  func.func @main(
    %x: tensor<2x3x5xf32> loc("x"),
    %weight: tensor<7x5xf32> loc("weight"),
    %bias: tensor<7xf32> loc("bias")
  ) -> (
    tensor<2x3x7xf32> {jax.result_info = "y"}
  ) {
    %product = stablehlo.dot_general %x, %weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3x5xf32>, tensor<7x5xf32>) -> tensor<2x3x7xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [2] : (tensor<7xf32>) -> tensor<2x3x7xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x3x7xf32>
    return %y : tensor<2x3x7xf32>
  }
}
