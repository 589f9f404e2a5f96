// Forward of batch_norm_inference: y = gamma * (x - mean) / sqrt(var + eps) + beta, with a given mean and variance per channel.
// stablehlo-emit gen batch_norm_inference --shape 2x3x5x7 --spelling plain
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
    %var_plus_eps = stablehlo.add %var, %eps : tensor<3xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<3xf32>
    // Subtract first: folding the mean into beta would cancel when the mean is large.
    %mean_b = stablehlo.broadcast_in_dim %mean, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xc = stablehlo.subtract %x, %mean_b : tensor<2x3x5x7xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x3x5x7xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<2x3x5x7xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<2x3x5x7xf32>
    return %y : tensor<2x3x5x7xf32>
  }
}
