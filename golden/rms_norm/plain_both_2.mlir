// Forward and backward of rms_norm: y = gamma * x / sqrt(mean(x^2) + eps), with one mean per row.
// stablehlo-emit gen rms_norm --shape 2x3x5 --affine none --axes 1,2 --direction both --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x5xf32> loc("x"),
    %dy: tensor<2x3x5xf32> loc("dy")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "y"},
    tensor<2x3x5xf32> {jax.result_info = "dx"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<15.0> : tensor<2xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<2x3x5xf32>
    %sum_x_sq = stablehlo.reduce(%x_sq init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2xf32>
    %var = stablehlo.divide %sum_x_sq, %n : tensor<2xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0] : (tensor<2xf32>) -> tensor<2x3x5xf32>
    %y = stablehlo.multiply %x, %istd_b : tensor<2x3x5xf32>
    // dx = istd * (g - xhat * mean(g * xhat)), with g = gamma * dy.
    %dy_y = stablehlo.multiply %dy, %y : tensor<2x3x5xf32>
    %sum_dy_y = stablehlo.reduce(%dy_y init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2xf32>
    %projection = stablehlo.divide %sum_dy_y, %n : tensor<2xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0] : (tensor<2xf32>) -> tensor<2x3x5xf32>
    %y_projection_b = stablehlo.multiply %y, %projection_b : tensor<2x3x5xf32>
    %dx_difference = stablehlo.subtract %dy, %y_projection_b : tensor<2x3x5xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<2x3x5xf32>
    return %y, %dx : tensor<2x3x5xf32>, tensor<2x3x5xf32>
  }
}
