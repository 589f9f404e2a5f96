// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x40 --features 3 --weights bf16 --spelling vector
module {
  func.func @main(
    %x: tensor<2x40xf32> loc("x"),
    %weight: tensor<3x40xbf16> loc("weight"),
    %bias: tensor<3xf32> loc("bias")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %stored = stablehlo.convert %weight : (tensor<3x40xbf16>) -> tensor<3x40xf32>
    // One fused loop widens, multiplies and sums. The barrier keeps later work out of it.
    %x_b = stablehlo.broadcast_in_dim %x, dims = [0, 2] : (tensor<2x40xf32>) -> tensor<2x3x40xf32>
    %stored_b = stablehlo.broadcast_in_dim %stored, dims = [1, 2] : (tensor<3x40xf32>) -> tensor<2x3x40xf32>
    %x_b_stored_b = stablehlo.multiply %x_b, %stored_b : tensor<2x3x40xf32>
    %sum_x_b_stored_b = stablehlo.reduce(%x_b_stored_b init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x40xf32>, tensor<f32>) -> tensor<2x3xf32>
    %sums = stablehlo.optimization_barrier %sum_x_b_stored_b : tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %sums, %bias_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
