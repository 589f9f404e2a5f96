// Forward and backward of group_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per sample and group of channels.
// stablehlo-emit gen group_norm --shape 3x5x8 --groups 2 --channels-last --direction both --spelling masked
module {
  func.func @main(
    %x: tensor<3x5x8xf32> loc("x"),
    %gamma: tensor<8xf32> loc("gamma"),
    %beta: tensor<8xf32> loc("beta"),
    %dy: tensor<3x5x8xf32> loc("dy")
  ) -> (
    tensor<3x5x8xf32> {jax.result_info = "y"},
    tensor<3x5x8xf32> {jax.result_info = "dx"},
    tensor<8xf32> {jax.result_info = "dgamma"},
    tensor<8xf32> {jax.result_info = "dbeta"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %two = stablehlo.constant dense<2> : tensor<8xi32>
    %c8 = stablehlo.constant dense<8> : tensor<8xi32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<3x2x8xf32>
    %n = stablehlo.constant dense<20.0> : tensor<3x5x8xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<3x2x8xf32>
    %n_2 = stablehlo.constant dense<20.0> : tensor<3x8xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<3x8xf32>
    // Statistics are taken per channel, then pooled over the channels of each group.
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %index = stablehlo.iota dim = 0 : tensor<8xi32>
    %index_two = stablehlo.multiply %index, %two : tensor<8xi32>
    %index_two_over_c8 = stablehlo.divide %index_two, %c8 : tensor<8xi32>
    %index_2 = stablehlo.iota dim = 0 : tensor<2xi32>
    %index_two_over_c8_b = stablehlo.broadcast_in_dim %index_two_over_c8, dims = [1] : (tensor<8xi32>) -> tensor<2x8xi32>
    %index_2_b = stablehlo.broadcast_in_dim %index_2, dims = [0] : (tensor<2xi32>) -> tensor<2x8xi32>
    %in_group = stablehlo.compare EQ, %index_two_over_c8_b, %index_2_b : (tensor<2x8xi32>, tensor<2x8xi32>) -> tensor<2x8xi1>
    %in_group_b = stablehlo.broadcast_in_dim %in_group, dims = [1, 2] : (tensor<2x8xi1>) -> tensor<3x2x8xi1>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x2x8xf32>
    %members = stablehlo.select %in_group_b, %max_x_b, %neg_inf_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %max_members = stablehlo.reduce(%members init: %neg_inf) applies stablehlo.maximum across dimensions = [2] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x2xf32>
    %max_members_b = stablehlo.broadcast_in_dim %max_members, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x8xf32>
    %members_2 = stablehlo.select %in_group_b, %max_members_b, %neg_inf_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sample = stablehlo.reduce(%members_2 init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x5x8xf32>
    %offset = stablehlo.subtract %x, %sample_b : tensor<3x5x8xf32>
    // Divide before summing. After it, a compiler could fuse the division into this add for only some uses of the pivot.
    %share = stablehlo.divide %offset, %n : tensor<3x5x8xf32>
    %sum_share = stablehlo.reduce(%share init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %sum_share_b = stablehlo.broadcast_in_dim %sum_share, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x2x8xf32>
    %members_3 = stablehlo.select %in_group_b, %sum_share_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_3 = stablehlo.reduce(%members_3 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x2xf32>
    %sum_members_3_b = stablehlo.broadcast_in_dim %sum_members_3, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x8xf32>
    %members_4 = stablehlo.select %in_group_b, %sum_members_3_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_4 = stablehlo.reduce(%members_4 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %pivot = stablehlo.add %sample, %sum_members_4 : tensor<3x8xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x5x8xf32>
    %rough = stablehlo.subtract %x, %pivot_b : tensor<3x5x8xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %sum_rough_b = stablehlo.broadcast_in_dim %sum_rough, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x2x8xf32>
    %members_5 = stablehlo.select %in_group_b, %sum_rough_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_5 = stablehlo.reduce(%members_5 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x2xf32>
    %sum_members_5_b = stablehlo.broadcast_in_dim %sum_members_5, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x8xf32>
    %members_6 = stablehlo.select %in_group_b, %sum_members_5_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_6 = stablehlo.reduce(%members_6 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %residue = stablehlo.divide %sum_members_6, %n_2 : tensor<3x8xf32>
    %residue_b = stablehlo.broadcast_in_dim %residue, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x5x8xf32>
    %xc = stablehlo.subtract %rough, %residue_b : tensor<3x5x8xf32>
    // No element is nearer the mean than the nearest float is, so this difference does not cancel.
    %rough_sq = stablehlo.multiply %rough, %rough : tensor<3x5x8xf32>
    %sum_rough_sq = stablehlo.reduce(%rough_sq init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %sum_rough_sq_b = stablehlo.broadcast_in_dim %sum_rough_sq, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x2x8xf32>
    %members_7 = stablehlo.select %in_group_b, %sum_rough_sq_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_7 = stablehlo.reduce(%members_7 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x2xf32>
    %sum_members_7_b = stablehlo.broadcast_in_dim %sum_members_7, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x8xf32>
    %members_8 = stablehlo.select %in_group_b, %sum_members_7_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_8 = stablehlo.reduce(%members_8 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %mean_members_8 = stablehlo.divide %sum_members_8, %n_2 : tensor<3x8xf32>
    %residue_sq = stablehlo.multiply %residue, %residue : tensor<3x8xf32>
    %var = stablehlo.subtract %mean_members_8, %residue_sq : tensor<3x8xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<3x8xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<3x8xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x5x8xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<3x5x8xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<8xf32>) -> tensor<3x5x8xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<3x5x8xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [2] : (tensor<8xf32>) -> tensor<3x5x8xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<3x5x8xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy, %gamma_b : tensor<3x5x8xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %sum_g_b = stablehlo.broadcast_in_dim %sum_g, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x2x8xf32>
    %members_9 = stablehlo.select %in_group_b, %sum_g_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_9 = stablehlo.reduce(%members_9 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x2xf32>
    %sum_members_9_b = stablehlo.broadcast_in_dim %sum_members_9, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x8xf32>
    %members_10 = stablehlo.select %in_group_b, %sum_members_9_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_10 = stablehlo.reduce(%members_10 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %mean_members_10 = stablehlo.divide %sum_members_10, %n_2 : tensor<3x8xf32>
    %mean_members_10_b = stablehlo.broadcast_in_dim %mean_members_10, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x5x8xf32>
    %gc = stablehlo.subtract %g, %mean_members_10_b : tensor<3x5x8xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<3x5x8xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %sum_g_xhat_b = stablehlo.broadcast_in_dim %sum_g_xhat, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x2x8xf32>
    %members_11 = stablehlo.select %in_group_b, %sum_g_xhat_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_11 = stablehlo.reduce(%members_11 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x2xf32>
    %sum_members_11_b = stablehlo.broadcast_in_dim %sum_members_11, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x8xf32>
    %members_12 = stablehlo.select %in_group_b, %sum_members_11_b, %zero_2 : tensor<3x2x8xi1>, tensor<3x2x8xf32>
    %sum_members_12 = stablehlo.reduce(%members_12 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x2x8xf32>, tensor<f32>) -> tensor<3x8xf32>
    %projection = stablehlo.divide %sum_members_12, %n_2 : tensor<3x8xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0, 2] : (tensor<3x8xf32>) -> tensor<3x5x8xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<3x5x8xf32>
    %dx_difference = stablehlo.subtract %gc, %xhat_projection_b : tensor<3x5x8xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<3x5x8xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<3x5x8xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<8xf32>
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<3x5x8xf32>, tensor<f32>) -> tensor<8xf32>
    return %y, %dx, %dgamma, %dbeta : tensor<3x5x8xf32>, tensor<3x5x8xf32>, tensor<8xf32>, tensor<8xf32>
  }
}
