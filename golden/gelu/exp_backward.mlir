// Backward of gelu: y = x * sigmoid(2u), u = sqrt(2/pi) * (x + 0.044715 x^3): the tanh approximation of GELU.
// stablehlo-emit gen gelu --shape 3x5 --direction backward --spelling exp
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %neg_c40 = stablehlo.constant dense<-40.0> : tensor<3x5xf32>
    %cubic = stablehlo.constant dense<0.071354814> : tensor<3x5xf32>
    %neg_linear = stablehlo.constant dense<-1.5957692> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %c40 = stablehlo.constant dense<40.0> : tensor<3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %three_cubic = stablehlo.constant dense<0.21406445> : tensor<3x5xf32>
    %linear = stablehlo.constant dense<1.5957692> : tensor<3x5xf32>
    // Below -40 the result is 0 in every type; stopping there keeps inf / inf away.
    %x_lt_neg_c40 = stablehlo.compare LT, %x, %neg_c40 : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %floored = stablehlo.select %x_lt_neg_c40, %neg_c40, %x : tensor<3x5xi1>, tensor<3x5xf32>
    %floored_gt_c40 = stablehlo.compare GT, %floored, %c40 : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %z = stablehlo.select %floored_gt_c40, %c40, %floored : tensor<3x5xi1>, tensor<3x5xf32>
    %z_sq = stablehlo.multiply %z, %z : tensor<3x5xf32>
    // With e = exp(-|v|) and d = 1 + e, sigmoid(v) is 1/d or e/d, and sigmoid(v) * sigmoid(-v) is e/d^2.
    %abs_z = stablehlo.abs %z : tensor<3x5xf32>
    %cubic_z_sq = stablehlo.multiply %cubic, %z_sq : tensor<3x5xf32>
    %neg_abs_v_difference = stablehlo.subtract %neg_linear, %cubic_z_sq : tensor<3x5xf32>
    %neg_abs_v = stablehlo.multiply %abs_z, %neg_abs_v_difference : tensor<3x5xf32>
    %e = stablehlo.exponential %neg_abs_v : tensor<3x5xf32>
    %d = stablehlo.add %one, %e : tensor<3x5xf32>
    %z_lt_zero = stablehlo.compare LT, %z, %zero : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %numerator = stablehlo.select %z_lt_zero, %e, %one : tensor<3x5xi1>, tensor<3x5xf32>
    %three_cubic_z_sq = stablehlo.multiply %three_cubic, %z_sq : tensor<3x5xf32>
    %v_prime = stablehlo.add %linear, %three_cubic_z_sq : tensor<3x5xf32>
    %numerator_d = stablehlo.multiply %numerator, %d : tensor<3x5xf32>
    %z_v_prime = stablehlo.multiply %z, %v_prime : tensor<3x5xf32>
    %z_v_prime_e = stablehlo.multiply %z_v_prime, %e : tensor<3x5xf32>
    %slope_sum = stablehlo.add %numerator_d, %z_v_prime_e : tensor<3x5xf32>
    %d_sq = stablehlo.multiply %d, %d : tensor<3x5xf32>
    %slope = stablehlo.divide %slope_sum, %d_sq : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
