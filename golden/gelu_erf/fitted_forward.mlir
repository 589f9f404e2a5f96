// Forward of gelu_erf: y = x * Phi(x): the exact GELU.
// stablehlo-emit gen gelu_erf --shape 3x5 --spelling fitted
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %c40 = stablehlo.constant dense<40.0> : tensor<3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    // Past 40 the tail is 0 in every type; stopping there keeps inf * 0 away.
    %abs_x = stablehlo.abs %x : tensor<3x5xf32>
    %abs_x_gt_c40 = stablehlo.compare GT, %abs_x, %c40 : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %a = stablehlo.select %abs_x_gt_c40, %c40, %abs_x : tensor<3x5xi1>, tensor<3x5xf32>
    %tail = call @fitted_normal_tail_3x5_f32(%a) : (tensor<3x5xf32>) -> tensor<3x5xf32>
    // gelu(x) = relu(x) - |x| * Phi(-|x|)
    %x_lt_zero = stablehlo.compare LT, %x, %zero : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %relu = stablehlo.select %x_lt_zero, %zero, %x : tensor<3x5xi1>, tensor<3x5xf32>
    %a_tail = stablehlo.multiply %a, %tail : tensor<3x5xf32>
    %y = stablehlo.subtract %relu, %a_tail : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }

  func.func private @fitted_normal_tail_3x5_f32(%x: tensor<3x5xf32>) -> (tensor<3x5xf32>) {
    %odd = stablehlo.constant dense<1.2049844e-10> : tensor<3x5xf32>
    %even = stablehlo.constant dense<-3.9550687e-09> : tensor<3x5xf32>
    %odd_2 = stablehlo.constant dense<6.237878e-08> : tensor<3x5xf32>
    %even_2 = stablehlo.constant dense<-4.3536238e-07> : tensor<3x5xf32>
    %odd_3 = stablehlo.constant dense<1.306139e-06> : tensor<3x5xf32>
    %even_3 = stablehlo.constant dense<1.8769115e-05> : tensor<3x5xf32>
    %odd_4 = stablehlo.constant dense<-8.234236e-05> : tensor<3x5xf32>
    %even_4 = stablehlo.constant dense<0.0013959389> : tensor<3x5xf32>
    %odd_5 = stablehlo.constant dense<0.010254634> : tensor<3x5xf32>
    %even_5 = stablehlo.constant dense<0.02493429> : tensor<3x5xf32>
    %two = stablehlo.constant dense<2.0> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<3x5xf32>
    // Phi(-x) is fitted, for x >= 0, as (1 + q)^-32 / 2, where q is a polynomial.
    %x_sq = stablehlo.multiply %x, %x : tensor<3x5xf32>
    %odd_x = stablehlo.multiply %odd, %x : tensor<3x5xf32>
    %pair = stablehlo.add %even, %odd_x : tensor<3x5xf32>
    %odd_2_x = stablehlo.multiply %odd_2, %x : tensor<3x5xf32>
    %pair_2 = stablehlo.add %even_2, %odd_2_x : tensor<3x5xf32>
    %pair_x_sq = stablehlo.multiply %pair, %x_sq : tensor<3x5xf32>
    %p = stablehlo.add %pair_x_sq, %pair_2 : tensor<3x5xf32>
    %odd_3_x = stablehlo.multiply %odd_3, %x : tensor<3x5xf32>
    %pair_3 = stablehlo.add %even_3, %odd_3_x : tensor<3x5xf32>
    %p_x_sq = stablehlo.multiply %p, %x_sq : tensor<3x5xf32>
    %p_2 = stablehlo.add %p_x_sq, %pair_3 : tensor<3x5xf32>
    %odd_4_x = stablehlo.multiply %odd_4, %x : tensor<3x5xf32>
    %pair_4 = stablehlo.add %even_4, %odd_4_x : tensor<3x5xf32>
    %p_2_x_sq = stablehlo.multiply %p_2, %x_sq : tensor<3x5xf32>
    %p_3 = stablehlo.add %p_2_x_sq, %pair_4 : tensor<3x5xf32>
    %odd_5_x = stablehlo.multiply %odd_5, %x : tensor<3x5xf32>
    %pair_5 = stablehlo.add %even_5, %odd_5_x : tensor<3x5xf32>
    %p_3_x_sq = stablehlo.multiply %p_3, %x_sq : tensor<3x5xf32>
    %p_4 = stablehlo.add %p_3_x_sq, %pair_5 : tensor<3x5xf32>
    %q = stablehlo.multiply %p_4, %x : tensor<3x5xf32>
    // (1 + q)^2 - 1 = q * (q + 2). Adding the 1 any sooner would round away digits that the power then magnifies.
    %q_plus_two = stablehlo.add %q, %two : tensor<3x5xf32>
    %q_2 = stablehlo.multiply %q, %q_plus_two : tensor<3x5xf32>
    %q_2_plus_two = stablehlo.add %q_2, %two : tensor<3x5xf32>
    %q_3 = stablehlo.multiply %q_2, %q_2_plus_two : tensor<3x5xf32>
    %q_3_plus_two = stablehlo.add %q_3, %two : tensor<3x5xf32>
    %q_4 = stablehlo.multiply %q_3, %q_3_plus_two : tensor<3x5xf32>
    %q_4_plus_two = stablehlo.add %q_4, %two : tensor<3x5xf32>
    %q_5 = stablehlo.multiply %q_4, %q_4_plus_two : tensor<3x5xf32>
    %root = stablehlo.add %q_5, %one : tensor<3x5xf32>
    %root_sq = stablehlo.multiply %root, %root : tensor<3x5xf32>
    %y = stablehlo.divide %half, %root_sq : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
