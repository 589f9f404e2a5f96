// Forward and backward of channel_layer_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per sample and position, over the channels.
// stablehlo-emit gen channel_layer_norm --shape 2x8x3x5 --flat --direction both --spelling transpose
module {
  func.func @main(
    %x: tensor<2x120xf32> loc("x"),
    %gamma: tensor<8xf32> loc("gamma"),
    %beta: tensor<8xf32> loc("beta"),
    %dy: tensor<2x120xf32> loc("dy")
  ) -> (
    tensor<2x120xf32> {jax.result_info = "y"},
    tensor<2x120xf32> {jax.result_info = "dx"},
    tensor<8xf32> {jax.result_info = "dgamma"},
    tensor<8xf32> {jax.result_info = "dbeta"}
  ) {
    %n = stablehlo.constant dense<8.0> : tensor<2x15x8xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n_2 = stablehlo.constant dense<8.0> : tensor<2x15xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2x15xf32>
    // Gather each position's channels into a row.
    %x_3d = stablehlo.reshape %x : (tensor<2x120xf32>) -> tensor<2x8x15xf32>
    %x_rows = stablehlo.transpose %x_3d, dims = [0, 2, 1] : (tensor<2x8x15xf32>) -> tensor<2x15x8xf32>
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %x_rows_at_0 = stablehlo.slice %x_rows [0:2, 0:15, 0:1] : (tensor<2x15x8xf32>) -> tensor<2x15x1xf32>
    %sample = stablehlo.reshape %x_rows_at_0 : (tensor<2x15x1xf32>) -> tensor<2x15xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0, 1] : (tensor<2x15xf32>) -> tensor<2x15x8xf32>
    %offset = stablehlo.subtract %x_rows, %sample_b : tensor<2x15x8xf32>
    // Divide before summing. After it, a compiler could fuse the division into this add for only some uses of the pivot.
    %share = stablehlo.divide %offset, %n : tensor<2x15x8xf32>
    %sum_share = stablehlo.reduce(%share init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<2x15xf32>
    %pivot = stablehlo.add %sample, %sum_share : tensor<2x15xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0, 1] : (tensor<2x15xf32>) -> tensor<2x15x8xf32>
    %rough = stablehlo.subtract %x_rows, %pivot_b : tensor<2x15x8xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<2x15xf32>
    %residue = stablehlo.divide %sum_rough, %n_2 : tensor<2x15xf32>
    %residue_b = stablehlo.broadcast_in_dim %residue, dims = [0, 1] : (tensor<2x15xf32>) -> tensor<2x15x8xf32>
    %xc = stablehlo.subtract %rough, %residue_b : tensor<2x15x8xf32>
    // No element is nearer the mean than the nearest float is, so this difference does not cancel.
    %rough_sq = stablehlo.multiply %rough, %rough : tensor<2x15x8xf32>
    %sum_rough_sq = stablehlo.reduce(%rough_sq init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<2x15xf32>
    %mean_rough_sq = stablehlo.divide %sum_rough_sq, %n_2 : tensor<2x15xf32>
    %residue_sq = stablehlo.multiply %residue, %residue : tensor<2x15xf32>
    %var = stablehlo.subtract %mean_rough_sq, %residue_sq : tensor<2x15xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2x15xf32>
    %istd_rows = stablehlo.rsqrt %var_plus_eps : tensor<2x15xf32>
    %istd_rows_b = stablehlo.broadcast_in_dim %istd_rows, dims = [0, 1] : (tensor<2x15xf32>) -> tensor<2x15x8xf32>
    %xhat_rows = stablehlo.multiply %xc, %istd_rows_b : tensor<2x15x8xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<8xf32>) -> tensor<2x15x8xf32>
    %xhat_rows_gamma_b = stablehlo.multiply %xhat_rows, %gamma_b : tensor<2x15x8xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [2] : (tensor<8xf32>) -> tensor<2x15x8xf32>
    %y_rows = stablehlo.add %xhat_rows_gamma_b, %beta_b : tensor<2x15x8xf32>
    %y_rows_t = stablehlo.transpose %y_rows, dims = [0, 2, 1] : (tensor<2x15x8xf32>) -> tensor<2x8x15xf32>
    %y = stablehlo.reshape %y_rows_t : (tensor<2x8x15xf32>) -> tensor<2x120xf32>
    %dy_3d = stablehlo.reshape %dy : (tensor<2x120xf32>) -> tensor<2x8x15xf32>
    %dy_rows = stablehlo.transpose %dy_3d, dims = [0, 2, 1] : (tensor<2x8x15xf32>) -> tensor<2x15x8xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy_rows, %gamma_b : tensor<2x15x8xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<2x15xf32>
    %mean_g = stablehlo.divide %sum_g, %n_2 : tensor<2x15xf32>
    %mean_g_b = stablehlo.broadcast_in_dim %mean_g, dims = [0, 1] : (tensor<2x15xf32>) -> tensor<2x15x8xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<2x15x8xf32>
    %g_xhat_rows = stablehlo.multiply %g, %xhat_rows : tensor<2x15x8xf32>
    %sum_g_xhat_rows = stablehlo.reduce(%g_xhat_rows init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<2x15xf32>
    %projection = stablehlo.divide %sum_g_xhat_rows, %n_2 : tensor<2x15xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0, 1] : (tensor<2x15xf32>) -> tensor<2x15x8xf32>
    %dx_product = stablehlo.multiply %xhat_rows, %projection_b : tensor<2x15x8xf32>
    %gc_minus_dx_product = stablehlo.subtract %gc, %dx_product : tensor<2x15x8xf32>
    %dx_rows = stablehlo.multiply %istd_rows_b, %gc_minus_dx_product : tensor<2x15x8xf32>
    %dy_rows_xhat_rows = stablehlo.multiply %dy_rows, %xhat_rows : tensor<2x15x8xf32>
    %dgamma = stablehlo.reduce(%dy_rows_xhat_rows init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<8xf32>
    %dbeta = stablehlo.reduce(%dy_rows init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x15x8xf32>, tensor<f32>) -> tensor<8xf32>
    %dx_rows_t = stablehlo.transpose %dx_rows, dims = [0, 2, 1] : (tensor<2x15x8xf32>) -> tensor<2x8x15xf32>
    %dx = stablehlo.reshape %dx_rows_t : (tensor<2x8x15xf32>) -> tensor<2x120xf32>
    return %y, %dx, %dgamma, %dbeta : tensor<2x120xf32>, tensor<2x120xf32>, tensor<8xf32>, tensor<8xf32>
  }
}
