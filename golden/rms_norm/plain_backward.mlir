// Backward of rms_norm: y = gamma * x / sqrt(mean(x^2) + eps), with one mean per row.
// stablehlo-emit gen rms_norm --shape 2x3x16 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x16xf32> loc("x"),
    %gamma: tensor<16xf32> loc("gamma"),
    %dy: tensor<2x3x16xf32> loc("dy")
  ) -> (
    tensor<2x3x16xf32> {jax.result_info = "dx"},
    tensor<16xf32> {jax.result_info = "dgamma"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<16.0> : tensor<2x3xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2x3xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<2x3x16xf32>
    %sum_x_sq = stablehlo.reduce(%x_sq init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x16xf32>, tensor<f32>) -> tensor<2x3xf32>
    %var = stablehlo.divide %sum_x_sq, %n : tensor<2x3xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2x3xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2x3xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x16xf32>
    %xhat = stablehlo.multiply %x, %istd_b : tensor<2x3x16xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<16xf32>) -> tensor<2x3x16xf32>
    // dx = istd * (g - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy, %gamma_b : tensor<2x3x16xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<2x3x16xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x16xf32>, tensor<f32>) -> tensor<2x3xf32>
    %projection = stablehlo.divide %sum_g_xhat, %n : tensor<2x3xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x16xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<2x3x16xf32>
    %dx_difference = stablehlo.subtract %g, %xhat_projection_b : tensor<2x3x16xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<2x3x16xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<2x3x16xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3x16xf32>, tensor<f32>) -> tensor<16xf32>
    return %dx, %dgamma : tensor<2x3x16xf32>, tensor<16xf32>
  }
}
