// Forward of rms_norm: y = gamma * x / sqrt(mean(x^2) + eps), with one mean per row.
// stablehlo-emit gen rms_norm --shape 2x3x16 --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x16xf32> loc("x"),
    %gamma: tensor<16xf32> loc("gamma")
  ) -> (
    tensor<2x3x16xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<16.0> : tensor<2x3xf32>
    %eps = stablehlo.constant dense<1.0e-05> : tensor<2x3xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<2x3x16xf32>
    %sum_x_sq = stablehlo.reduce(%x_sq init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x3x16xf32>, tensor<f32>) -> tensor<2x3xf32>
    %var = stablehlo.divide %sum_x_sq, %n : tensor<2x3xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2x3xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2x3xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x16xf32>
    %xhat = stablehlo.multiply %x, %istd_b : tensor<2x3x16xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<16xf32>) -> tensor<2x3x16xf32>
    %y = stablehlo.multiply %xhat, %gamma_b : tensor<2x3x16xf32>
    return %y : tensor<2x3x16xf32>
  }
}
