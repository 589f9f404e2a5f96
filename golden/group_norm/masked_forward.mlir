// Forward of group_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per sample and group of channels.
// stablehlo-emit gen group_norm --shape 2x12x5x7 --groups 3 --spelling masked
module {
  func.func @main(
    %x: tensor<2x12x5x7xf32> loc("x"),
    %gamma: tensor<12xf32> loc("gamma"),
    %beta: tensor<12xf32> loc("beta")
  ) -> (
    tensor<2x12x5x7xf32> {jax.result_info = "y"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %three = stablehlo.constant dense<3> : tensor<12xi32>
    %c12 = stablehlo.constant dense<12> : tensor<12xi32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<2x3x12xf32>
    %n = stablehlo.constant dense<140.0> : tensor<2x12x5x7xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x3x12xf32>
    %n_2 = stablehlo.constant dense<140.0> : tensor<2x12xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2x12xf32>
    // Statistics are taken per channel, then pooled over the channels of each group.
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [2, 3] : (tensor<2x12x5x7xf32>, tensor<f32>) -> tensor<2x12xf32>
    %index = stablehlo.iota dim = 0 : tensor<12xi32>
    %index_three = stablehlo.multiply %index, %three : tensor<12xi32>
    %index_three_over_c12 = stablehlo.divide %index_three, %c12 : tensor<12xi32>
    %index_2 = stablehlo.iota dim = 0 : tensor<3xi32>
    %index_three_over_c12_b = stablehlo.broadcast_in_dim %index_three_over_c12, dims = [1] : (tensor<12xi32>) -> tensor<3x12xi32>
    %index_2_b = stablehlo.broadcast_in_dim %index_2, dims = [0] : (tensor<3xi32>) -> tensor<3x12xi32>
    %in_group = stablehlo.compare EQ, %index_three_over_c12_b, %index_2_b : (tensor<3x12xi32>, tensor<3x12xi32>) -> tensor<3x12xi1>
    %in_group_b = stablehlo.broadcast_in_dim %in_group, dims = [1, 2] : (tensor<3x12xi1>) -> tensor<2x3x12xi1>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0, 2] : (tensor<2x12xf32>) -> tensor<2x3x12xf32>
    %members = stablehlo.select %in_group_b, %max_x_b, %neg_inf_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %max_members = stablehlo.reduce(%members init: %neg_inf) applies stablehlo.maximum across dimensions = [2] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x3xf32>
    %max_members_b = stablehlo.broadcast_in_dim %max_members, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x12xf32>
    %members_2 = stablehlo.select %in_group_b, %max_members_b, %neg_inf_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sample = stablehlo.reduce(%members_2 init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x12xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0, 1] : (tensor<2x12xf32>) -> tensor<2x12x5x7xf32>
    %offset = stablehlo.subtract %x, %sample_b : tensor<2x12x5x7xf32>
    // Divide before summing. After it, a compiler could fuse the division into this add for only some uses of the pivot.
    %share = stablehlo.divide %offset, %n : tensor<2x12x5x7xf32>
    %sum_share = stablehlo.reduce(%share init: %zero) applies stablehlo.add across dimensions = [2, 3] : (tensor<2x12x5x7xf32>, tensor<f32>) -> tensor<2x12xf32>
    %sum_share_b = stablehlo.broadcast_in_dim %sum_share, dims = [0, 2] : (tensor<2x12xf32>) -> tensor<2x3x12xf32>
    %members_3 = stablehlo.select %in_group_b, %sum_share_b, %zero_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sum_members_3 = stablehlo.reduce(%members_3 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x3xf32>
    %sum_members_3_b = stablehlo.broadcast_in_dim %sum_members_3, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x12xf32>
    %members_4 = stablehlo.select %in_group_b, %sum_members_3_b, %zero_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sum_members_4 = stablehlo.reduce(%members_4 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x12xf32>
    %pivot = stablehlo.add %sample, %sum_members_4 : tensor<2x12xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0, 1] : (tensor<2x12xf32>) -> tensor<2x12x5x7xf32>
    %rough = stablehlo.subtract %x, %pivot_b : tensor<2x12x5x7xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [2, 3] : (tensor<2x12x5x7xf32>, tensor<f32>) -> tensor<2x12xf32>
    %sum_rough_b = stablehlo.broadcast_in_dim %sum_rough, dims = [0, 2] : (tensor<2x12xf32>) -> tensor<2x3x12xf32>
    %members_5 = stablehlo.select %in_group_b, %sum_rough_b, %zero_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sum_members_5 = stablehlo.reduce(%members_5 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x3xf32>
    %sum_members_5_b = stablehlo.broadcast_in_dim %sum_members_5, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x12xf32>
    %members_6 = stablehlo.select %in_group_b, %sum_members_5_b, %zero_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sum_members_6 = stablehlo.reduce(%members_6 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x12xf32>
    %residue = stablehlo.divide %sum_members_6, %n_2 : tensor<2x12xf32>
    %residue_b = stablehlo.broadcast_in_dim %residue, dims = [0, 1] : (tensor<2x12xf32>) -> tensor<2x12x5x7xf32>
    %xc = stablehlo.subtract %rough, %residue_b : tensor<2x12x5x7xf32>
    // No element is nearer the mean than the nearest float is, so this difference does not cancel.
    %rough_sq = stablehlo.multiply %rough, %rough : tensor<2x12x5x7xf32>
    %sum_rough_sq = stablehlo.reduce(%rough_sq init: %zero) applies stablehlo.add across dimensions = [2, 3] : (tensor<2x12x5x7xf32>, tensor<f32>) -> tensor<2x12xf32>
    %sum_rough_sq_b = stablehlo.broadcast_in_dim %sum_rough_sq, dims = [0, 2] : (tensor<2x12xf32>) -> tensor<2x3x12xf32>
    %members_7 = stablehlo.select %in_group_b, %sum_rough_sq_b, %zero_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sum_members_7 = stablehlo.reduce(%members_7 init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x3xf32>
    %sum_members_7_b = stablehlo.broadcast_in_dim %sum_members_7, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x12xf32>
    %members_8 = stablehlo.select %in_group_b, %sum_members_7_b, %zero_2 : tensor<2x3x12xi1>, tensor<2x3x12xf32>
    %sum_members_8 = stablehlo.reduce(%members_8 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3x12xf32>, tensor<f32>) -> tensor<2x12xf32>
    %mean_members_8 = stablehlo.divide %sum_members_8, %n_2 : tensor<2x12xf32>
    %residue_sq = stablehlo.multiply %residue, %residue : tensor<2x12xf32>
    %var = stablehlo.subtract %mean_members_8, %residue_sq : tensor<2x12xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2x12xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2x12xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 1] : (tensor<2x12xf32>) -> tensor<2x12x5x7xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x12x5x7xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<12xf32>) -> tensor<2x12x5x7xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<2x12x5x7xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [1] : (tensor<12xf32>) -> tensor<2x12x5x7xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<2x12x5x7xf32>
    return %y : tensor<2x12x5x7xf32>
  }
}
