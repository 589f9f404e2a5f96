// Forward of gelu_erf: y = x * Phi(x): the exact GELU.
// stablehlo-emit gen gelu_erf --shape 2x3 --dtype bf16 --symbol exact_gelu --no-chlo
module {
  func.func @exact_gelu(
    %x: tensor<2x3xbf16> loc("x")
  ) -> (
    tensor<2x3xbf16> {jax.result_info = "y"}
  ) {
    %neg_c40 = stablehlo.constant dense<-40.0> : tensor<2x3xf32>
    %c40 = stablehlo.constant dense<40.0> : tensor<2x3xf32>
    %neg_sqrt_half = stablehlo.constant dense<-0.70710677> : tensor<2x3xf32>
    %c30 = stablehlo.constant dense<30.0> : tensor<2x3xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %two = stablehlo.constant dense<2.0> : tensor<2x3xf32>
    %half = stablehlo.constant dense<0.5> : tensor<2x3xf32>
    %x_f32 = stablehlo.convert %x : (tensor<2x3xbf16>) -> tensor<2x3xf32>
    // Past 40 Phi is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c40, %x_f32, %c40 : tensor<2x3xf32>
    %neg_sqrt_half_z = stablehlo.multiply %neg_sqrt_half, %z : tensor<2x3xf32>
    // erfc(|z|) = exp(-z^2) * erfcx(|z|), which is 0 past 30; erfc(-z) = 2 - erfc(z).
    %abs_neg_sqrt_half_z = stablehlo.abs %neg_sqrt_half_z : tensor<2x3xf32>
    %magnitude = stablehlo.minimum %abs_neg_sqrt_half_z, %c30 : tensor<2x3xf32>
    %neg_sqrt_half_z_sq = stablehlo.multiply %neg_sqrt_half_z, %neg_sqrt_half_z : tensor<2x3xf32>
    %neg_neg_sqrt_half_z_sq = stablehlo.negate %neg_sqrt_half_z_sq : tensor<2x3xf32>
    %gaussian = stablehlo.exponential %neg_neg_sqrt_half_z_sq : tensor<2x3xf32>
    %erfcx_magnitude = call @exact_gelu.fitted_erfcx_2x3_f32(%magnitude) : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %upper_tail = stablehlo.multiply %gaussian, %erfcx_magnitude : tensor<2x3xf32>
    %erfc_lt = stablehlo.compare LT, %neg_sqrt_half_z, %zero : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %two_minus_upper_tail = stablehlo.subtract %two, %upper_tail : tensor<2x3xf32>
    %erfc = stablehlo.select %erfc_lt, %two_minus_upper_tail, %upper_tail : tensor<2x3xi1>, tensor<2x3xf32>
    // erfc keeps the negative tail, which 1 + erf cancels away.
    %cdf = stablehlo.multiply %half, %erfc : tensor<2x3xf32>
    %x_f32_floored = stablehlo.maximum %x_f32, %neg_c40 : tensor<2x3xf32>
    %y_f32 = stablehlo.multiply %x_f32_floored, %cdf : tensor<2x3xf32>
    %y = stablehlo.convert %y_f32 : (tensor<2x3xf32>) -> tensor<2x3xbf16>
    return %y : tensor<2x3xbf16>
  }

  func.func private @exact_gelu.fitted_erfcx_2x3_f32(%x: tensor<2x3xf32>) -> (tensor<2x3xf32>) {
    %p_5 = stablehlo.constant dense<0.031616386> : tensor<2x3xf32>
    %c0_223871 = stablehlo.constant dense<0.22387083> : tensor<2x3xf32>
    %c0_720697 = stablehlo.constant dense<0.72069746> : tensor<2x3xf32>
    %c1_22835 = stablehlo.constant dense<1.228354> : tensor<2x3xf32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %q_6 = stablehlo.constant dense<0.05603779> : tensor<2x3xf32>
    %c0_39683 = stablehlo.constant dense<0.39683023> : tensor<2x3xf32>
    %c1_30495 = stablehlo.constant dense<1.304949> : tensor<2x3xf32>
    %c2_37998 = stablehlo.constant dense<2.3799813> : tensor<2x3xf32>
    %c2_35673 = stablehlo.constant dense<2.3567333> : tensor<2x3xf32>
    // erfcx(x) = exp(x^2) * erfc(x) is fitted, for x >= 0, as a ratio of polynomials p / q.
    %p_5_x = stablehlo.multiply %p_5, %x : tensor<2x3xf32>
    %p = stablehlo.add %p_5_x, %c0_223871 : tensor<2x3xf32>
    %p_x = stablehlo.multiply %p, %x : tensor<2x3xf32>
    %p_2 = stablehlo.add %p_x, %c0_720697 : tensor<2x3xf32>
    %p_2_x = stablehlo.multiply %p_2, %x : tensor<2x3xf32>
    %p_3 = stablehlo.add %p_2_x, %c1_22835 : tensor<2x3xf32>
    %p_3_x = stablehlo.multiply %p_3, %x : tensor<2x3xf32>
    %p_4 = stablehlo.add %p_3_x, %one : tensor<2x3xf32>
    %q_6_x = stablehlo.multiply %q_6, %x : tensor<2x3xf32>
    %q = stablehlo.add %q_6_x, %c0_39683 : tensor<2x3xf32>
    %q_x = stablehlo.multiply %q, %x : tensor<2x3xf32>
    %q_2 = stablehlo.add %q_x, %c1_30495 : tensor<2x3xf32>
    %q_2_x = stablehlo.multiply %q_2, %x : tensor<2x3xf32>
    %q_3 = stablehlo.add %q_2_x, %c2_37998 : tensor<2x3xf32>
    %q_3_x = stablehlo.multiply %q_3, %x : tensor<2x3xf32>
    %q_4 = stablehlo.add %q_3_x, %c2_35673 : tensor<2x3xf32>
    %q_4_x = stablehlo.multiply %q_4, %x : tensor<2x3xf32>
    %q_5 = stablehlo.add %q_4_x, %one : tensor<2x3xf32>
    %y = stablehlo.divide %p_4, %q_5 : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
