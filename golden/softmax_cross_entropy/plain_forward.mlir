// Forward of softmax_cross_entropy: y = the mean over rows of -log(softmax(x)[label]).
// stablehlo-emit gen softmax_cross_entropy --shape 4x7 --spelling plain
module {
  func.func @main(
    %x: tensor<4x7xf32> loc("x"),
    %labels: tensor<4xi32> loc("labels")
  ) -> (
    tensor<f32> {jax.result_info = "y"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<4x7xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_4 = stablehlo.constant dense<0> : tensor<4xi32>
    %c7 = stablehlo.constant dense<7> : tensor<4xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<4xf32>
    %n = stablehlo.constant dense<4.0> : tensor<f32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %largest = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
    %is_hidden = stablehlo.compare EQ, %largest, %neg_inf_2 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %shift = stablehlo.select %is_hidden, %zero, %largest : tensor<4xi1>, tensor<4xf32>
    // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
    %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %is_largest = stablehlo.compare EQ, %x, %shift_b : (tensor<4x7xf32>, tensor<4x7xf32>) -> tensor<4x7xi1>
    %x_minus_shift_b = stablehlo.subtract %x, %shift_b : tensor<4x7xf32>
    %shifted = stablehlo.select %is_largest, %zero_2, %x_minus_shift_b : tensor<4x7xi1>, tensor<4x7xf32>
    %e = stablehlo.exponential %shifted : tensor<4x7xf32>
    %index = stablehlo.iota dim = 0 : tensor<7xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<7xi32>) -> tensor<4x7xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<4xi32>) -> tensor<4x7xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<4x7xi32>, tensor<4x7xi32>) -> tensor<4x7xi1>
    // The loss is log(rest + exp(own)) - own. In a near-certain row that sum is close to 1, so keep only its excess.
    %shifted_or_zero_2 = stablehlo.select %is_label, %shifted, %zero_2 : tensor<4x7xi1>, tensor<4x7xf32>
    %own = stablehlo.reduce(%shifted_or_zero_2 init: %zero_3) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %zero_2_or_e = stablehlo.select %is_label, %zero_2, %e : tensor<4x7xi1>, tensor<4x7xf32>
    %rest = stablehlo.reduce(%zero_2_or_e init: %zero_3) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %expm1_own = stablehlo.exponential_minus_one %own : tensor<4xf32>
    %rest_plus_expm1_own = stablehlo.add %rest, %expm1_own : tensor<4xf32>
    %excess = stablehlo.select %is_hidden, %zero, %rest_plus_expm1_own : tensor<4xi1>, tensor<4xf32>
    // A label that is no class gives NaN, not a plausible number.
    %labels_ge_zero_4 = stablehlo.compare GE, %labels, %zero_4 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %labels_lt_c7 = stablehlo.compare LT, %labels, %c7 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %is_class = stablehlo.and %labels_ge_zero_4, %labels_lt_c7 : tensor<4xi1>
    %log1p_excess = stablehlo.log_plus_one %excess : tensor<4xf32>
    %losses_difference = stablehlo.subtract %log1p_excess, %own : tensor<4xf32>
    %losses = stablehlo.select %is_class, %losses_difference, %nan : tensor<4xi1>, tensor<4xf32>
    %sum_losses = stablehlo.reduce(%losses init: %zero_3) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %y = stablehlo.divide %sum_losses, %n : tensor<f32>
    return %y : tensor<f32>
  }
}
