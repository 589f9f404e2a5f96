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
    %n = stablehlo.constant dense<8.0> : tensor<2x3x5xf32>
    %rest = stablehlo.constant dense<0.0> : tensor<2x3x5xf32>
    %c1_5 = stablehlo.constant dense<1.5> : tensor<2x3x5xf32>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2x3x5xf32>
    // One pass gives the variance. It loses under two bits if no slice's mean is large next to its spread.
    %sum_x = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
    %rough_mean = stablehlo.divide %sum_x, %n : tensor<2x3x5xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<2x8x3x5xf32>
    %sum_x_sq = stablehlo.reduce(%x_sq init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
    %mean_x_sq = stablehlo.divide %sum_x_sq, %n : tensor<2x3x5xf32>
    %rough_mean_sq = stablehlo.multiply %rough_mean, %rough_mean : tensor<2x3x5xf32>
    %rough_var = stablehlo.subtract %mean_x_sq, %rough_mean_sq : tensor<2x3x5xf32>
    %abs_rough_mean = stablehlo.abs %rough_mean : tensor<2x3x5xf32>
    %rough_var_floored = stablehlo.maximum %rough_var, %rest : tensor<2x3x5xf32>
    %sqrt_rough_var_floored = stablehlo.sqrt %rough_var_floored : tensor<2x3x5xf32>
    %excess_product = stablehlo.multiply %c1_5, %sqrt_rough_var_floored : tensor<2x3x5xf32>
    %excess = stablehlo.subtract %abs_rough_mean, %excess_product : tensor<2x3x5xf32>
    %max_excess = stablehlo.reduce(%excess init: %neg_inf) applies stablehlo.maximum across dimensions = [0, 1, 2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<f32>
    %is_safe = stablehlo.compare LE, %max_excess, %zero : (tensor<f32>, tensor<f32>) -> tensor<i1>
    // Otherwise measure again, from the float nearest the mean; rest is what that leaves of the mean.
    %is_safe_i32 = stablehlo.convert %is_safe : (tensor<i1>) -> tensor<i32>
    %pivot, %rest_2, %var = "stablehlo.case"(%is_safe_i32) ({
      %zero_2 = stablehlo.constant dense<0.0> : tensor<f32>
      %n_2 = stablehlo.constant dense<8.0> : tensor<2x3x5xf32>
      %x_at_0 = stablehlo.slice %x [0:2, 0:1, 0:3, 0:5] : (tensor<2x8x3x5xf32>) -> tensor<2x1x3x5xf32>
      %sample = stablehlo.reshape %x_at_0 : (tensor<2x1x3x5xf32>) -> tensor<2x3x5xf32>
      %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
      %offset = stablehlo.subtract %x, %sample_b : tensor<2x8x3x5xf32>
      %sum_offset = stablehlo.reduce(%offset init: %zero_2) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
      %mean_offset = stablehlo.divide %sum_offset, %n_2 : tensor<2x3x5xf32>
      %nearest = stablehlo.add %sample, %mean_offset : tensor<2x3x5xf32>
      %nearest_b = stablehlo.broadcast_in_dim %nearest, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
      %near = stablehlo.subtract %x, %nearest_b : tensor<2x8x3x5xf32>
      %sum_near = stablehlo.reduce(%near init: %zero_2) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
      %residue = stablehlo.divide %sum_near, %n_2 : tensor<2x3x5xf32>
      %near_sq = stablehlo.multiply %near, %near : tensor<2x8x3x5xf32>
      %sum_near_sq = stablehlo.reduce(%near_sq init: %zero_2) applies stablehlo.add across dimensions = [1] : (tensor<2x8x3x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
      %mean_near_sq = stablehlo.divide %sum_near_sq, %n_2 : tensor<2x3x5xf32>
      %residue_sq = stablehlo.multiply %residue, %residue : tensor<2x3x5xf32>
      %near_var = stablehlo.subtract %mean_near_sq, %residue_sq : tensor<2x3x5xf32>
      stablehlo.return %nearest, %residue, %near_var : tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>
    }, {
      stablehlo.return %rough_mean, %rest, %rough_var : tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>
    }) : (tensor<i32>) -> (tensor<2x3x5xf32>, tensor<2x3x5xf32>, tensor<2x3x5xf32>)
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
    %x_minus_pivot_b = stablehlo.subtract %x, %pivot_b : tensor<2x8x3x5xf32>
    %rest_2_b = stablehlo.broadcast_in_dim %rest_2, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
    %xc = stablehlo.subtract %x_minus_pivot_b, %rest_2_b : tensor<2x8x3x5xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2x3x5xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2x3x5xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 2, 3] : (tensor<2x3x5xf32>) -> tensor<2x8x3x5xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x8x3x5xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<8xf32>) -> tensor<2x8x3x5xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<2x8x3x5xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [1] : (tensor<8xf32>) -> tensor<2x8x3x5xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<2x8x3x5xf32>
    return %y : tensor<2x8x3x5xf32>
  }
}
