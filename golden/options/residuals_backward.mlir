// Backward of layer_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per row.
// stablehlo-emit gen layer_norm --shape 2x16 --direction backward --residuals
module {
  func.func @main(
    %x: tensor<2x16xf32> loc("x"),
    %gamma: tensor<16xf32> loc("gamma"),
    %beta: tensor<16xf32> loc("beta"),
    %xhat: tensor<2x16xf32> loc("xhat"),
    %istd: tensor<2xf32> loc("istd"),
    %dy: tensor<2x16xf32> loc("dy")
  ) -> (
    tensor<2x16xf32> {jax.result_info = "dx"},
    tensor<16xf32> {jax.result_info = "dgamma"},
    tensor<16xf32> {jax.result_info = "dbeta"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<16.0> : tensor<2xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<16xf32>) -> tensor<2x16xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy, %gamma_b : tensor<2x16xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %mean_g = stablehlo.divide %sum_g, %n : tensor<2xf32>
    %mean_g_b = stablehlo.broadcast_in_dim %mean_g, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<2x16xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<2x16xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x16xf32>, tensor<f32>) -> tensor<2xf32>
    %projection = stablehlo.divide %sum_g_xhat, %n : tensor<2xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<2x16xf32>
    %dx_difference = stablehlo.subtract %gc, %xhat_projection_b : tensor<2x16xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0] : (tensor<2xf32>) -> tensor<2x16xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<2x16xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<2x16xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x16xf32>, tensor<f32>) -> tensor<16xf32>
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x16xf32>, tensor<f32>) -> tensor<16xf32>
    return %dx, %dgamma, %dbeta : tensor<2x16xf32>, tensor<16xf32>, tensor<16xf32>
  }
}
