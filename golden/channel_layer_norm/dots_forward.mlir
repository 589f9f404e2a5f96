// Forward of channel_layer_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per sample and position, over the channels.
// stablehlo-emit gen channel_layer_norm --shape 2x8x3x5 --spelling dots
module {
  func.func @main(
    %x: tensor<2x8x3x5xf32> loc("x"),
    %gamma: tensor<8xf32> loc("gamma"),
    %beta: tensor<8xf32> loc("beta")
  ) -> (
    tensor<2x8x3x5xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %limit = stablehlo.constant dense<2.3475945> : tensor<2x3x5xf32>
    %c1e38 = stablehlo.constant dense<1.0e+38> : tensor<2x3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3x5xf32>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %total = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<2x8x3x5xf32>
    %squares = stablehlo.reduce(%x_sq init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
    // The sums give the variance with under two bits lost, if none overflows and each |mean| is at most 0.83 of the rms.
    %abs_total = stablehlo.abs %total : tensor<2x3x5xf32>
    %sqrt_squares = stablehlo.sqrt %squares : tensor<2x3x5xf32>
    %limit_sqrt_squares = stablehlo.multiply %limit, %sqrt_squares : tensor<2x3x5xf32>
    %gap = stablehlo.subtract %abs_total, %limit_sqrt_squares : tensor<2x3x5xf32>
    %squares_lt_c1e38 = stablehlo.compare LT, %squares, %c1e38 : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
    %excess = stablehlo.select %squares_lt_c1e38, %gap, %one : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %max_excess = stablehlo.reduce(%excess init: %neg_inf) applies stablehlo.maximum across dimensions = [0, 1, 2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<f32>
    %is_safe = stablehlo.compare LE, %max_excess, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %is_safe_i32 = stablehlo.convert %is_safe : (tensor<i1>) -> tensor<i32>
    %pivot, %rest, %istd = "stablehlo.case"(%is_safe_i32) ({
      %n = stablehlo.constant dense<8.0> : tensor<2x8x3x5xf32>
      %zero_2 = stablehlo.constant dense<0.0> : tensor<f32>
      %n_2 = stablehlo.constant dense<8.0> : tensor<2x3x5xf32>
      %eps = stablehlo.constant dense<1.0e-05> : tensor<2x3x5xf32>
      // Otherwise measure again, from the float nearest the mean; the residue is what that leaves of the mean.
      %x_at_0 = stablehlo.slice %x [0:2, 0:1, 0:3, 0:5] : (tensor<2x8x3x5xf32>) -> tensor<2x1x3x5xf32>
      %sample = stablehlo.reshape %x_at_0 : (tensor<2x1x3x5xf32>) -> tensor<2x3x5xf32>
      %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
      %offset = stablehlo.subtract %x, %sample_b : tensor<2x8x3x5xf32>
      %share = stablehlo.divide %offset, %n : tensor<2x8x3x5xf32>
      %sum_share = stablehlo.reduce(%share init: %zero_2) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
      %nearest = stablehlo.add %sample, %sum_share : tensor<2x3x5xf32>
      %nearest_b = stablehlo.broadcast_in_dim %nearest, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
      %near = stablehlo.subtract %x, %nearest_b : tensor<2x8x3x5xf32>
      %sum_near = stablehlo.reduce(%near init: %zero_2) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
      %residue = stablehlo.divide %sum_near, %n_2 : tensor<2x3x5xf32>
      %near_sq = stablehlo.multiply %near, %near : tensor<2x8x3x5xf32>
      %sum_near_sq = stablehlo.reduce(%near_sq init: %zero_2) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
      %mean_near_sq = stablehlo.divide %sum_near_sq, %n_2 : tensor<2x3x5xf32>
      %residue_sq = stablehlo.multiply %residue, %residue : tensor<2x3x5xf32>
      %var = stablehlo.subtract %mean_near_sq, %residue_sq : tensor<2x3x5xf32>
      %var_plus_eps = stablehlo.add %var, %eps : tensor<2x3x5xf32>
      %inverse_std = stablehlo.rsqrt %var_plus_eps : tensor<2x3x5xf32>
      stablehlo.return %nearest, %residue, %inverse_std : tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>
    }, {
      %n = stablehlo.constant dense<8.0> : tensor<2x3x5xf32>
      %zero_2 = stablehlo.constant dense<0.0> : tensor<2x3x5xf32>
      %eps = stablehlo.constant dense<1.0e-05> : tensor<2x3x5xf32>
      %mean = stablehlo.divide %total, %n : tensor<2x3x5xf32>
      %mean_squares = stablehlo.divide %squares, %n : tensor<2x3x5xf32>
      %mean_sq = stablehlo.multiply %mean, %mean : tensor<2x3x5xf32>
      %var = stablehlo.subtract %mean_squares, %mean_sq : tensor<2x3x5xf32>
      %var_plus_eps = stablehlo.add %var, %eps : tensor<2x3x5xf32>
      %inverse_std = stablehlo.rsqrt %var_plus_eps : tensor<2x3x5xf32>
      stablehlo.return %mean, %zero_2, %inverse_std : tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>
    }) : (tensor<i32>) -> (tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>)
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
    %x_minus_pivot_b = stablehlo.subtract %x, %pivot_b : tensor<2x8x3x5xf32>
    %rest_b = stablehlo.broadcast_in_dim %rest, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
    %xc = stablehlo.subtract %x_minus_pivot_b, %rest_b : tensor<2x8x3x5xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x8x3x5xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<8xf32>) -> tensor<2x8x3x5xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<2x8x3x5xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [1] : (tensor<8xf32>) -> tensor<2x8x3x5xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<2x8x3x5xf32>
    return %y : tensor<2x8x3x5xf32>
  }
}
