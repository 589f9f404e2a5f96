// Backward of gelu: y = x * sigmoid(2u), u = sqrt(2/pi) * (x + 0.044715 x^3): the tanh approximation of GELU.
// stablehlo-emit gen gelu --shape 3x5 --direction backward --spelling tanh
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %k = stablehlo.constant dense<0.044715> : tensor<3x5xf32>
    %c = stablehlo.constant dense<0.7978846> : tensor<3x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %three_k = stablehlo.constant dense<0.134145> : tensor<3x5xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<3x5xf32>
    %x_cubed = stablehlo.multiply %x_sq, %x : tensor<3x5xf32>
    %k_x_cubed = stablehlo.multiply %k, %x_cubed : tensor<3x5xf32>
    %x_plus_k_x_cubed = stablehlo.add %x, %k_x_cubed : tensor<3x5xf32>
    %u = stablehlo.multiply %c, %x_plus_k_x_cubed : tensor<3x5xf32>
    %t = stablehlo.tanh %u : tensor<3x5xf32>
    %half_x = stablehlo.multiply %half, %x : tensor<3x5xf32>
    %one_plus_t = stablehlo.add %one, %t : tensor<3x5xf32>
    // slope = (1 + t) / 2 + x / 2 * (1 - t^2) * u'
    %three_k_x_sq = stablehlo.multiply %three_k, %x_sq : tensor<3x5xf32>
    %u_prime_sum = stablehlo.add %one, %three_k_x_sq : tensor<3x5xf32>
    %u_prime = stablehlo.multiply %c, %u_prime_sum : tensor<3x5xf32>
    %half_one_plus_t = stablehlo.multiply %half, %one_plus_t : tensor<3x5xf32>
    %t_sq = stablehlo.multiply %t, %t : tensor<3x5xf32>
    %one_minus_t_sq = stablehlo.subtract %one, %t_sq : tensor<3x5xf32>
    %slope_product = stablehlo.multiply %half_x, %one_minus_t_sq : tensor<3x5xf32>
    %slope_product_2 = stablehlo.multiply %slope_product, %u_prime : tensor<3x5xf32>
    %slope = stablehlo.add %half_one_plus_t, %slope_product_2 : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
