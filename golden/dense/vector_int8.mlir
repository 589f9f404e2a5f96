// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x40 --features 3 --weights int8 --spelling vector
module {
  func.func @main(
    %x: tensor<2x40xf32> loc("x"),
    %weight: tensor<3x40xi8> loc("weight"),
    %weight_scale: tensor<3xf32> loc("weight_scale"),
    %bias: tensor<3xf32> loc("bias")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // Every level fits 16 bits exactly, and a row's scale is the same for all terms of its sum.
    %matrix = stablehlo.convert %weight : (tensor<3x40xi8>) -> tensor<3x40xf32>
    // One fused loop widens, multiplies and sums. The barrier keeps later work out of it.
    %x_b = stablehlo.broadcast_in_dim %x, dims = [0, 2] : (tensor<2x40xf32>) -> tensor<2x3x40xf32>
    %matrix_b = stablehlo.broadcast_in_dim %matrix, dims = [1, 2] : (tensor<3x40xf32>) -> tensor<2x3x40xf32>
    %x_b_matrix_b = stablehlo.multiply %x_b, %matrix_b : tensor<2x3x40xf32>
    %sum_x_b_matrix_b = stablehlo.reduce(%x_b_matrix_b init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x40xf32>, tensor<f32>) -> tensor<2x3xf32>
    %sums = stablehlo.optimization_barrier %sum_x_b_matrix_b : tensor<2x3xf32>
    %weight_scale_b = stablehlo.broadcast_in_dim %weight_scale, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %sums_weight_scale_b = stablehlo.multiply %sums, %weight_scale_b : tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %sums_weight_scale_b, %bias_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
