// Forward and backward of channel_layer_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per sample and position, over the channels.
// stablehlo-emit gen channel_layer_norm --shape B,8,H,W --direction both
module {
  func.func @main(
    %x: tensor<?x8x?x?xf32> loc("x"),
    %gamma: tensor<8xf32> loc("gamma"),
    %beta: tensor<8xf32> loc("beta"),
    %dy: tensor<?x8x?x?xf32> loc("dy")
  ) -> (
    tensor<?x8x?x?xf32> {jax.result_info = "y"},
    tensor<?x8x?x?xf32> {jax.result_info = "dx"},
    tensor<8xf32> {jax.result_info = "dgamma"},
    tensor<8xf32> {jax.result_info = "dbeta"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %size8 = stablehlo.constant dense<8> : tensor<1xi32>
    %n = stablehlo.constant dense<8.0> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<f32>
    // Gather each position's channels into a row.
    %x_rows = stablehlo.transpose %x, dims = [0, 2, 3, 1] : (tensor<?x8x?x?xf32>) -> tensor<?x?x?x8xf32>
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %sample = stablehlo.reduce(%x_rows init: %neg_inf) applies stablehlo.maximum across dimensions = [3] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<?x?x?xf32>
    %B = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x8x?x?xf32>) -> tensor<i32>
    %size_B = stablehlo.reshape %B : (tensor<i32>) -> tensor<1xi32>
    %H = stablehlo.get_dimension_size %x, dim = 2 : (tensor<?x8x?x?xf32>) -> tensor<i32>
    %size_H = stablehlo.reshape %H : (tensor<i32>) -> tensor<1xi32>
    %W = stablehlo.get_dimension_size %x, dim = 3 : (tensor<?x8x?x?xf32>) -> tensor<i32>
    %size_W = stablehlo.reshape %W : (tensor<i32>) -> tensor<1xi32>
    %shape_BxHxWx8 = stablehlo.concatenate %size_B, %size_H, %size_W, %size8, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %sample_b = stablehlo.dynamic_broadcast_in_dim %sample, %shape_BxHxWx8, dims = [0, 1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1, 2>} : (tensor<?x?x?xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %offset = stablehlo.subtract %x_rows, %sample_b : tensor<?x?x?x8xf32>
    // Divide before summing. After it, a compiler could fuse the division into this add for only some uses of the pivot.
    %n_b = stablehlo.dynamic_broadcast_in_dim %n, %shape_BxHxWx8, dims = [] : (tensor<f32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %share = stablehlo.divide %offset, %n_b : tensor<?x?x?x8xf32>
    %sum_share = stablehlo.reduce(%share init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<?x?x?xf32>
    %pivot = stablehlo.add %sample, %sum_share : tensor<?x?x?xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.dynamic_broadcast_in_dim %pivot, %shape_BxHxWx8, dims = [0, 1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1, 2>} : (tensor<?x?x?xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %rough = stablehlo.subtract %x_rows, %pivot_b : tensor<?x?x?x8xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<?x?x?xf32>
    %shape_BxHxW = stablehlo.concatenate %size_B, %size_H, %size_W, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<3xi32>
    %n_b_2 = stablehlo.dynamic_broadcast_in_dim %n, %shape_BxHxW, dims = [] : (tensor<f32>, tensor<3xi32>) -> tensor<?x?x?xf32>
    %residue = stablehlo.divide %sum_rough, %n_b_2 : tensor<?x?x?xf32>
    %residue_b = stablehlo.dynamic_broadcast_in_dim %residue, %shape_BxHxWx8, dims = [0, 1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1, 2>} : (tensor<?x?x?xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %xc = stablehlo.subtract %rough, %residue_b : tensor<?x?x?x8xf32>
    // No element is nearer the mean than the nearest float is, so this difference does not cancel.
    %rough_sq = stablehlo.multiply %rough, %rough : tensor<?x?x?x8xf32>
    %sum_rough_sq = stablehlo.reduce(%rough_sq init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<?x?x?xf32>
    %mean_rough_sq = stablehlo.divide %sum_rough_sq, %n_b_2 : tensor<?x?x?xf32>
    %residue_sq = stablehlo.multiply %residue, %residue : tensor<?x?x?xf32>
    %var = stablehlo.subtract %mean_rough_sq, %residue_sq : tensor<?x?x?xf32>
    %eps_b = stablehlo.dynamic_broadcast_in_dim %eps, %shape_BxHxW, dims = [] : (tensor<f32>, tensor<3xi32>) -> tensor<?x?x?xf32>
    %var_plus_eps_b = stablehlo.add %var, %eps_b : tensor<?x?x?xf32>
    %istd = stablehlo.rsqrt %var_plus_eps_b : tensor<?x?x?xf32>
    %istd_b = stablehlo.dynamic_broadcast_in_dim %istd, %shape_BxHxWx8, dims = [0, 1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1, 2>} : (tensor<?x?x?xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %xhat_rows = stablehlo.multiply %xc, %istd_b : tensor<?x?x?x8xf32>
    %gamma_b = stablehlo.dynamic_broadcast_in_dim %gamma, %shape_BxHxWx8, dims = [3] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<8xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %xhat_rows_gamma_b = stablehlo.multiply %xhat_rows, %gamma_b : tensor<?x?x?x8xf32>
    %beta_b = stablehlo.dynamic_broadcast_in_dim %beta, %shape_BxHxWx8, dims = [3] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<8xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %y_rows = stablehlo.add %xhat_rows_gamma_b, %beta_b : tensor<?x?x?x8xf32>
    %y = stablehlo.transpose %y_rows, dims = [0, 3, 1, 2] : (tensor<?x?x?x8xf32>) -> tensor<?x8x?x?xf32>
    %dy_rows = stablehlo.transpose %dy, dims = [0, 2, 3, 1] : (tensor<?x8x?x?xf32>) -> tensor<?x?x?x8xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy_rows, %gamma_b : tensor<?x?x?x8xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<?x?x?xf32>
    %mean_g = stablehlo.divide %sum_g, %n_b_2 : tensor<?x?x?xf32>
    %mean_g_b = stablehlo.dynamic_broadcast_in_dim %mean_g, %shape_BxHxWx8, dims = [0, 1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1, 2>} : (tensor<?x?x?xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<?x?x?x8xf32>
    %g_xhat_rows = stablehlo.multiply %g, %xhat_rows : tensor<?x?x?x8xf32>
    %sum_g_xhat_rows = stablehlo.reduce(%g_xhat_rows init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<?x?x?xf32>
    %projection = stablehlo.divide %sum_g_xhat_rows, %n_b_2 : tensor<?x?x?xf32>
    %projection_b = stablehlo.dynamic_broadcast_in_dim %projection, %shape_BxHxWx8, dims = [0, 1, 2] {known_nonexpanding_dimensions = array<i64: 0, 1, 2>} : (tensor<?x?x?xf32>, tensor<4xi32>) -> tensor<?x?x?x8xf32>
    %dx_product = stablehlo.multiply %xhat_rows, %projection_b : tensor<?x?x?x8xf32>
    %gc_minus_dx_product = stablehlo.subtract %gc, %dx_product : tensor<?x?x?x8xf32>
    %dx_rows = stablehlo.multiply %istd_b, %gc_minus_dx_product : tensor<?x?x?x8xf32>
    %dy_rows_xhat_rows = stablehlo.multiply %dy_rows, %xhat_rows : tensor<?x?x?x8xf32>
    %dgamma = stablehlo.reduce(%dy_rows_xhat_rows init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<8xf32>
    %dbeta = stablehlo.reduce(%dy_rows init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<?x?x?x8xf32>, tensor<f32>) -> tensor<8xf32>
    %dx = stablehlo.transpose %dx_rows, dims = [0, 3, 1, 2] : (tensor<?x?x?x8xf32>) -> tensor<?x8x?x?xf32>
    return %y, %dx, %dgamma, %dbeta : tensor<?x8x?x?xf32>, tensor<?x8x?x?xf32>, tensor<8xf32>, tensor<8xf32>
  }
}
