// Forward of gelu_erf: y = x * Phi(x): the exact GELU.
// stablehlo-emit gen gelu_erf --shape 3x5 --spelling erf
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %sqrt_half = stablehlo.constant dense<0.70710677> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<3x5xf32>
    %u = stablehlo.multiply %x, %sqrt_half : tensor<3x5xf32>
    %erf_u = chlo.erf %u : tensor<3x5xf32> -> tensor<3x5xf32>
    %twice_cdf = stablehlo.add %one, %erf_u : tensor<3x5xf32>
    %half_x = stablehlo.multiply %half, %x : tensor<3x5xf32>
    %y = stablehlo.multiply %half_x, %twice_cdf : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
