// Backward of layer_norm: y = gamma * (x - mean) / sqrt(var + eps) + beta, with one mean and variance per row.
// stablehlo-emit gen layer_norm --shape B,8 --eps 1e-06 --direction backward --residuals
module {
  func.func @main(
    %x: tensor<?x8xf32> loc("x"),
    %gamma: tensor<8xf32> loc("gamma"),
    %beta: tensor<8xf32> loc("beta"),
    %xhat: tensor<?x8xf32> loc("xhat"),
    %istd: tensor<?xf32> loc("istd"),
    %dy: tensor<?x8xf32> loc("dy")
  ) -> (
    tensor<?x8xf32> {jax.result_info = "dx"},
    tensor<8xf32> {jax.result_info = "dgamma"},
    tensor<8xf32> {jax.result_info = "dbeta"}
  ) {
    %size8 = stablehlo.constant dense<8> : tensor<1xi32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<8.0> : tensor<f32>
    %B = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x8xf32>) -> tensor<i32>
    %size_B = stablehlo.reshape %B : (tensor<i32>) -> tensor<1xi32>
    %shape_Bx8 = stablehlo.concatenate %size_B, %size8, dim = 0 : (tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
    %n_b = stablehlo.dynamic_broadcast_in_dim %n, %size_B, dims = [] : (tensor<f32>, tensor<1xi32>) -> tensor<?xf32>
    %gamma_b = stablehlo.dynamic_broadcast_in_dim %gamma, %shape_Bx8, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<8xf32>, tensor<2xi32>) -> tensor<?x8xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy, %gamma_b : tensor<?x8xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<?x8xf32>, tensor<f32>) -> tensor<?xf32>
    %mean_g = stablehlo.divide %sum_g, %n_b : tensor<?xf32>
    %mean_g_b = stablehlo.dynamic_broadcast_in_dim %mean_g, %shape_Bx8, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x8xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<?x8xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<?x8xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<?x8xf32>, tensor<f32>) -> tensor<?xf32>
    %projection = stablehlo.divide %sum_g_xhat, %n_b : tensor<?xf32>
    %projection_b = stablehlo.dynamic_broadcast_in_dim %projection, %shape_Bx8, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x8xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<?x8xf32>
    %dx_difference = stablehlo.subtract %gc, %xhat_projection_b : tensor<?x8xf32>
    %istd_b = stablehlo.dynamic_broadcast_in_dim %istd, %shape_Bx8, dims = [0] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x8xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<?x8xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<?x8xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?x8xf32>, tensor<f32>) -> tensor<8xf32>
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<?x8xf32>, tensor<f32>) -> tensor<8xf32>
    return %dx, %dgamma, %dbeta : tensor<?x8xf32>, tensor<8xf32>, tensor<8xf32>
  }
}
