// Forward of gelu: y = x * sigmoid(2u), u = sqrt(2/pi) * (x + 0.044715 x^3): the tanh approximation of GELU.
// stablehlo-emit gen gelu --shape 3x5 --spelling tanh
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %k = stablehlo.constant dense<0.044715> : tensor<3x5xf32>
    %c = stablehlo.constant dense<0.7978846> : tensor<3x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<3x5xf32>
    %x_cubed = stablehlo.multiply %x_sq, %x : tensor<3x5xf32>
    %k_x_cubed = stablehlo.multiply %k, %x_cubed : tensor<3x5xf32>
    %x_plus_k_x_cubed = stablehlo.add %x, %k_x_cubed : tensor<3x5xf32>
    %u = stablehlo.multiply %c, %x_plus_k_x_cubed : tensor<3x5xf32>
    %t = stablehlo.tanh %u : tensor<3x5xf32>
    %half_x = stablehlo.multiply %half, %x : tensor<3x5xf32>
    %one_plus_t = stablehlo.add %one, %t : tensor<3x5xf32>
    %y = stablehlo.multiply %half_x, %one_plus_t : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
