// Backward of batch_norm_inference: y = gamma * (x - mean) / sqrt(var + eps) + beta, with a given mean and variance per channel.
// stablehlo-emit gen batch_norm_inference --shape 2x3x5x7 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x5x7xf32> loc("x"),
    %gamma: tensor<3xf32> loc("gamma"),
    %beta: tensor<3xf32> loc("beta"),
    %mean: tensor<3xf32> loc("mean"),
    %var: tensor<3xf32> loc("var"),
    %dy: tensor<2x3x5x7xf32> loc("dy")
  ) -> (
    tensor<2x3x5x7xf32> {jax.result_info = "dx"},
    tensor<3xf32> {jax.result_info = "dgamma"},
    tensor<3xf32> {jax.result_info = "dbeta"}
  ) {
    %eps = stablehlo.constant dense<1.0e-05> : tensor<3xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<3xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<3xf32>
    // Subtract first: folding the mean into beta would cancel when the mean is large.
    %mean_b = stablehlo.broadcast_in_dim %mean, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xc = stablehlo.subtract %x, %mean_b : tensor<2x3x5x7xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x3x5x7xf32>
    %istd_gamma = stablehlo.multiply %istd, %gamma : tensor<3xf32>
    %istd_gamma_b = stablehlo.broadcast_in_dim %istd_gamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3x5x7xf32>
    %dx = stablehlo.multiply %dy, %istd_gamma_b : tensor<2x3x5x7xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<2x3x5x7xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<3xf32>
    return %dx, %dgamma, %dbeta : tensor<2x3x5x7xf32>, tensor<3xf32>, tensor<3xf32>
  }
}
