// Forward and backward of layer_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per row.
// stablehlo-emit gen layer_norm --shape 2x16 --dtype bf16 --direction both
module {
  func.func @main(
    %x: tensor<2x16xbf16> loc("x"),
    %gamma: tensor<16xbf16> loc("gamma"),
    %beta: tensor<16xbf16> loc("beta"),
    %dy: tensor<2x16xbf16> loc("dy")
  ) -> (
    tensor<2x16xbf16> {jax.result_info = "y"},
    tensor<2x16xbf16> {jax.result_info = "dx"},
    tensor<16xbf16> {jax.result_info = "dgamma"},
    tensor<16xbf16> {jax.result_info = "dbeta"}
  ) {
    %n = stablehlo.constant dense<16.0> : tensor<2x16xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n_2 = stablehlo.constant dense<16.0> : tensor<2xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2xf32>
    %x_f32 = stablehlo.convert %x : (tensor<2x16xbf16>) -> tensor<2x16xf32>
    %gamma_f32 = stablehlo.convert %gamma : (tensor<16xbf16>) -> tensor<16xf32>
    %beta_f32 = stablehlo.convert %beta : (tensor<16xbf16>) -> tensor<16xf32>
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %x_f32_at_0 = stablehlo.slice %x_f32 [0:2, 0:1] : (tensor<2x16xf32>) -> tensor<2x1xf32>
    %sample = stablehlo.reshape %x_f32_at_0 : (tensor<2x1xf32>) -> tensor<2xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %offset = stablehlo.subtract %x_f32, %sample_b : tensor<2x16xf32>
    // Divide before summing. After it, a compiler could fuse the division into this add for only some uses of the pivot.
    %share = stablehlo.divide %offset, %n : tensor<2x16xf32>
    %sum_share = stablehlo.reduce(%share init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %pivot = stablehlo.add %sample, %sum_share : tensor<2xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %rough = stablehlo.subtract %x_f32, %pivot_b : tensor<2x16xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %residue = stablehlo.divide %sum_rough, %n_2 : tensor<2xf32>
    %residue_b = stablehlo.broadcast_in_dim %residue, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %xc = stablehlo.subtract %rough, %residue_b : tensor<2x16xf32>
    // No element is nearer the mean than the nearest float is, so this difference does not cancel.
    %rough_sq = stablehlo.multiply %rough, %rough : tensor<2x16xf32>
    %sum_rough_sq = stablehlo.reduce(%rough_sq init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %mean_rough_sq = stablehlo.divide %sum_rough_sq, %n_2 : tensor<2xf32>
    %residue_sq = stablehlo.multiply %residue, %residue : tensor<2xf32>
    %var = stablehlo.subtract %mean_rough_sq, %residue_sq : tensor<2xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x16xf32>
    %gamma_f32_b = stablehlo.broadcast_in_dim %gamma_f32, dims = [1] : (tensor<16xf32>) -> tensor<2x16xf32>
    %xhat_gamma_f32_b = stablehlo.multiply %xhat, %gamma_f32_b : tensor<2x16xf32>
    %beta_f32_b = stablehlo.broadcast_in_dim %beta_f32, dims = [1] : (tensor<16xf32>) -> tensor<2x16xf32>
    %y_f32 = stablehlo.add %xhat_gamma_f32_b, %beta_f32_b : tensor<2x16xf32>
    %y = stablehlo.convert %y_f32 : (tensor<2x16xf32>) -> tensor<2x16xbf16>
    %dy_f32 = stablehlo.convert %dy : (tensor<2x16xbf16>) -> tensor<2x16xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy_f32, %gamma_f32_b : tensor<2x16xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %mean_g = stablehlo.divide %sum_g, %n_2 : tensor<2xf32>
    %mean_g_b = stablehlo.broadcast_in_dim %mean_g, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<2x16xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<2x16xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %projection = stablehlo.divide %sum_g_xhat, %n_2 : tensor<2xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<2x16xf32>
    %dx_difference = stablehlo.subtract %gc, %xhat_projection_b : tensor<2x16xf32>
    %dx_f32 = stablehlo.multiply %istd_b, %dx_difference : tensor<2x16xf32>
    %dy_f32_xhat = stablehlo.multiply %dy_f32, %xhat : tensor<2x16xf32>
    %dgamma_f32 = stablehlo.reduce(%dy_f32_xhat init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x16xf32>, tensor<f32>) -> tensor<16xf32>
    %dbeta_f32 = stablehlo.reduce(%dy_f32 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x16xf32>, tensor<f32>) -> tensor<16xf32>
    %dx = stablehlo.convert %dx_f32 : (tensor<2x16xf32>) -> tensor<2x16xbf16>
    %dgamma = stablehlo.convert %dgamma_f32 : (tensor<16xf32>) -> tensor<16xbf16>
    %dbeta = stablehlo.convert %dbeta_f32 : (tensor<16xf32>) -> tensor<16xbf16>
    return %y, %dx, %dgamma, %dbeta : tensor<2x16xbf16>, tensor<2x16xbf16>, tensor<16xbf16>, tensor<16xbf16>
  }
}
