// Backward of gelu_erf: y = x * Phi(x): the exact GELU.
// stablehlo-emit gen gelu_erf --shape 3x5 --direction backward --spelling erf
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %sqrt_half = stablehlo.constant dense<0.70710677> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<3x5xf32>
    %neg_half = stablehlo.constant dense<-0.5> : tensor<3x5xf32>
    %pdf_at_zero = stablehlo.constant dense<0.3989423> : tensor<3x5xf32>
    %u = stablehlo.multiply %x, %sqrt_half : tensor<3x5xf32>
    %erf_u = chlo.erf %u : tensor<3x5xf32> -> tensor<3x5xf32>
    %twice_cdf = stablehlo.add %one, %erf_u : tensor<3x5xf32>
    %x_sq = stablehlo.multiply %x, %x : tensor<3x5xf32>
    %exponent = stablehlo.multiply %neg_half, %x_sq : tensor<3x5xf32>
    %exp_exponent = stablehlo.exponential %exponent : tensor<3x5xf32>
    %pdf = stablehlo.multiply %pdf_at_zero, %exp_exponent : tensor<3x5xf32>
    %half_twice_cdf = stablehlo.multiply %half, %twice_cdf : tensor<3x5xf32>
    %x_pdf = stablehlo.multiply %x, %pdf : tensor<3x5xf32>
    %slope = stablehlo.add %half_twice_cdf, %x_pdf : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
