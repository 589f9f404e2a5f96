// Forward of gelu_erf: y = x * Phi(x): the exact GELU.
// stablehlo-emit gen gelu_erf --shape 3x5 --spelling fitted
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %c40 = stablehlo.constant dense<40.0> : tensor<3x5xf32>
    %neg_half = stablehlo.constant dense<-0.5> : tensor<3x5xf32>
    %sqrt_half = stablehlo.constant dense<0.70710677> : tensor<3x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    // Past 40 the tail is 0 in every type; stopping there keeps inf * 0 away.
    %abs_x = stablehlo.abs %x : tensor<3x5xf32>
    %abs_x_gt_c40 = stablehlo.compare GT, %abs_x, %c40 : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %a = stablehlo.select %abs_x_gt_c40, %c40, %abs_x : tensor<3x5xi1>, tensor<3x5xf32>
    %a_sq = stablehlo.multiply %a, %a : tensor<3x5xf32>
    %neg_half_a_sq = stablehlo.multiply %neg_half, %a_sq : tensor<3x5xf32>
    %gaussian = stablehlo.exponential %neg_half_a_sq : tensor<3x5xf32>
    %sqrt_half_a = stablehlo.multiply %sqrt_half, %a : tensor<3x5xf32>
    %erfcx_sqrt_half_a = call @fitted_erfcx_3x5_f32(%sqrt_half_a) : (tensor<3x5xf32>) -> tensor<3x5xf32>
    %tail_ratio = stablehlo.multiply %half, %erfcx_sqrt_half_a : tensor<3x5xf32>
    // gelu(x) = relu(x) - |x| * Phi(-|x|)
    %x_lt_zero = stablehlo.compare LT, %x, %zero : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %relu = stablehlo.select %x_lt_zero, %zero, %x : tensor<3x5xi1>, tensor<3x5xf32>
    %a_tail_ratio = stablehlo.multiply %a, %tail_ratio : tensor<3x5xf32>
    %y_product = stablehlo.multiply %a_tail_ratio, %gaussian : tensor<3x5xf32>
    %y = stablehlo.subtract %relu, %y_product : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }

  func.func private @fitted_erfcx_3x5_f32(%x: tensor<3x5xf32>) -> (tensor<3x5xf32>) {
    %p_5 = stablehlo.constant dense<0.031616386> : tensor<3x5xf32>
    %c0_223871 = stablehlo.constant dense<0.22387083> : tensor<3x5xf32>
    %c0_720697 = stablehlo.constant dense<0.72069746> : tensor<3x5xf32>
    %c1_22835 = stablehlo.constant dense<1.228354> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %q_6 = stablehlo.constant dense<0.05603779> : tensor<3x5xf32>
    %c0_39683 = stablehlo.constant dense<0.39683023> : tensor<3x5xf32>
    %c1_30495 = stablehlo.constant dense<1.304949> : tensor<3x5xf32>
    %c2_37998 = stablehlo.constant dense<2.3799813> : tensor<3x5xf32>
    %c2_35673 = stablehlo.constant dense<2.3567333> : tensor<3x5xf32>
    // erfcx(x) = exp(x^2) * erfc(x) is fitted, for x >= 0, as a ratio of polynomials p / q.
    %p_5_x = stablehlo.multiply %p_5, %x : tensor<3x5xf32>
    %p = stablehlo.add %p_5_x, %c0_223871 : tensor<3x5xf32>
    %p_x = stablehlo.multiply %p, %x : tensor<3x5xf32>
    %p_2 = stablehlo.add %p_x, %c0_720697 : tensor<3x5xf32>
    %p_2_x = stablehlo.multiply %p_2, %x : tensor<3x5xf32>
    %p_3 = stablehlo.add %p_2_x, %c1_22835 : tensor<3x5xf32>
    %p_3_x = stablehlo.multiply %p_3, %x : tensor<3x5xf32>
    %p_4 = stablehlo.add %p_3_x, %one : tensor<3x5xf32>
    %q_6_x = stablehlo.multiply %q_6, %x : tensor<3x5xf32>
    %q = stablehlo.add %q_6_x, %c0_39683 : tensor<3x5xf32>
    %q_x = stablehlo.multiply %q, %x : tensor<3x5xf32>
    %q_2 = stablehlo.add %q_x, %c1_30495 : tensor<3x5xf32>
    %q_2_x = stablehlo.multiply %q_2, %x : tensor<3x5xf32>
    %q_3 = stablehlo.add %q_2_x, %c2_37998 : tensor<3x5xf32>
    %q_3_x = stablehlo.multiply %q_3, %x : tensor<3x5xf32>
    %q_4 = stablehlo.add %q_3_x, %c2_35673 : tensor<3x5xf32>
    %q_4_x = stablehlo.multiply %q_4, %x : tensor<3x5xf32>
    %q_5 = stablehlo.add %q_4_x, %one : tensor<3x5xf32>
    %y = stablehlo.divide %p_4, %q_5 : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
