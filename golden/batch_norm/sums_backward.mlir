// Backward of batch_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per channel, from the batch.
// stablehlo-emit gen batch_norm --shape 2x3x5x7 --direction backward --spelling sums
module {
  func.func @main(
    %x: tensor<2x3x5x7xf32> loc("x"),
    %gamma: tensor<3xf32> loc("gamma"),
    %beta: tensor<3xf32> loc("beta"),
    %dy: tensor<2x3x5x7xf32> loc("dy")
  ) -> (
    tensor<2x3x5x7xf32> {jax.result_info = "dx"},
    tensor<3xf32> {jax.result_info = "dgamma"},
    tensor<3xf32> {jax.result_info = "dbeta"}
  ) {
    %n = stablehlo.constant dense<70.0> : tensor<2x3x5x7xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n_2 = stablehlo.constant dense<70.0> : tensor<3xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<3xf32>
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %x_at_0_0_0 = stablehlo.slice %x [0:1, 0:3, 0:1, 0:1] : (tensor<2x3x5x7xf32>) -> tensor<1x3x1x1xf32>
    %sample = stablehlo.reshape %x_at_0_0_0 : (tensor<1x3x1x1xf32>) -> tensor<3xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %offset = stablehlo.subtract %x, %sample_b : tensor<2x3x5x7xf32>
    // Divide before summing. After it, a compiler could fuse the division into this add for only some uses of the pivot.
    %share = stablehlo.divide %offset, %n : tensor<2x3x5x7xf32>
    %sum_share = stablehlo.reduce(%share init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    %pivot = stablehlo.add %sample, %sum_share : tensor<3xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %rough = stablehlo.subtract %x, %pivot_b : tensor<2x3x5x7xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    %residue = stablehlo.divide %sum_rough, %n_2 : tensor<3xf32>
    %residue_b = stablehlo.broadcast_in_dim %residue, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xc = stablehlo.subtract %rough, %residue_b : tensor<2x3x5x7xf32>
    // No element is nearer the mean than the nearest float is, so this difference does not cancel.
    %rough_sq = stablehlo.multiply %rough, %rough : tensor<2x3x5x7xf32>
    %sum_rough_sq = stablehlo.reduce(%rough_sq init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    %mean_rough_sq = stablehlo.divide %sum_rough_sq, %n_2 : tensor<3xf32>
    %residue_sq = stablehlo.multiply %residue, %residue : tensor<3xf32>
    %var = stablehlo.subtract %mean_rough_sq, %residue_sq : tensor<3xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<3xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<3xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x3x5x7xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    // With this product inside the reduction, XLA would store xhat during the forward pass, and keep x as well.
    %dy_xhat_2 = stablehlo.multiply %dy, %xhat : tensor<2x3x5x7xf32>
    %dy_xhat = stablehlo.reduce_precision %dy_xhat_2, format = e8m23 : tensor<2x3x5x7xf32>
    // dx = istd * gamma * (dy - mean(dy) - xhat * mean(dy * xhat))
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    %mean_dbeta = stablehlo.divide %dbeta, %n_2 : tensor<3xf32>
    %mean_dbeta_b = stablehlo.broadcast_in_dim %mean_dbeta, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %dx_difference = stablehlo.subtract %dy, %mean_dbeta_b : tensor<2x3x5x7xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    %mean_dgamma = stablehlo.divide %dgamma, %n_2 : tensor<3xf32>
    %mean_dgamma_b = stablehlo.broadcast_in_dim %mean_dgamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xhat_mean_dgamma_b = stablehlo.multiply %xhat, %mean_dgamma_b : tensor<2x3x5x7xf32>
    %dx_difference_2 = stablehlo.subtract %dx_difference, %xhat_mean_dgamma_b : tensor<2x3x5x7xf32>
    %dx_product = stablehlo.multiply %gamma_b, %dx_difference_2 : tensor<2x3x5x7xf32>
    %dx = stablehlo.multiply %istd_b, %dx_product : tensor<2x3x5x7xf32>
    return %dx, %dgamma, %dbeta : tensor<2x3x5x7xf32>, tensor<3xf32>, tensor<3xf32>
  }
}
