// Forward of batch_norm_inference: y = gamma * (x - mean) / sqrt(var + eps) + beta, with a given mean and variance per channel.
// stablehlo-emit gen batch_norm_inference --shape 2x3x5x7 --spelling scaled
module {
  func.func @main(
    %x: tensor<2x3x5x7xf32> loc("x"),
    %gamma: tensor<3xf32> loc("gamma"),
    %beta: tensor<3xf32> loc("beta"),
    %mean: tensor<3xf32> loc("mean"),
    %var: tensor<3xf32> loc("var")
  ) -> (
    tensor<2x3x5x7xf32> {jax.result_info = "y"}
  ) {
    %eps = stablehlo.constant dense<1.0e-05> : tensor<3xf32>
    %half = stablehlo.constant dense<0.5> : tensor<2x3x5x7xf32>
    %half_2 = stablehlo.constant dense<0.5> : tensor<3xf32>
    %two = stablehlo.constant dense<2.0> : tensor<3xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<3xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<3xf32>
    // A difference of halves cannot overflow.
    %half_x = stablehlo.multiply %half, %x : tensor<2x3x5x7xf32>
    %half_2_mean = stablehlo.multiply %half_2, %mean : tensor<3xf32>
    %half_2_mean_b = stablehlo.broadcast_in_dim %half_2_mean, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %half_xc = stablehlo.subtract %half_x, %half_2_mean_b : tensor<2x3x5x7xf32>
    %twice_istd = stablehlo.multiply %two, %istd : tensor<3xf32>
    %twice_istd_gamma = stablehlo.multiply %twice_istd, %gamma : tensor<3xf32>
    %twice_istd_gamma_b = stablehlo.broadcast_in_dim %twice_istd_gamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %y_product = stablehlo.multiply %half_xc, %twice_istd_gamma_b : tensor<2x3x5x7xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %y = stablehlo.add %y_product, %beta_b : tensor<2x3x5x7xf32>
    return %y : tensor<2x3x5x7xf32>
  }
}
