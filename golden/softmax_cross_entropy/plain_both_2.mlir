// Forward and backward of softmax_cross_entropy: y = the mean over rows of -log(softmax(x)[label]).
// stablehlo-emit gen softmax_cross_entropy --shape 2x3x5 --ignore-index=-100 --label-smoothing 0.1 --direction both
module {
  func.func @main(
    %x: tensor<2x3x5xf32> loc("x"),
    %labels: tensor<2x3xi32> loc("labels"),
    %dy: tensor<f32> loc("dy")
  ) -> (
    tensor<f32> {jax.result_info = "y"},
    tensor<2x3x5xf32> {jax.result_info = "dx"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<2x3xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x3x5xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %c0_9 = stablehlo.constant dense<0.9> : tensor<2x3xf32>
    %n_2 = stablehlo.constant dense<5.0> : tensor<2x3xf32>
    %smoothing = stablehlo.constant dense<0.1> : tensor<2x3xf32>
    %zero_4 = stablehlo.constant dense<0> : tensor<2x3xi32>
    %c5 = stablehlo.constant dense<5> : tensor<2x3xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x3xf32>
    %neg_c100 = stablehlo.constant dense<-100> : tensor<2x3xi32>
    %zero_5 = stablehlo.constant dense<0> : tensor<i32>
    %one_2 = stablehlo.constant dense<1.0> : tensor<f32>
    %smoothing_2 = stablehlo.constant dense<0.1> : tensor<f32>
    %n_3 = stablehlo.constant dense<5.0> : tensor<f32>
    %smoothing_3 = stablehlo.constant dense<0.1> : tensor<2x3x5xf32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %largest = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
    // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
    %is_hidden = stablehlo.compare EQ, %largest, %neg_inf_2 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %shift = stablehlo.select %is_hidden, %zero, %largest : tensor<2x3xi1>, tensor<2x3xf32>
    // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
    %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x5xf32>
    %is_largest = stablehlo.compare EQ, %x, %shift_b : (tensor<2x3x5xf32>, tensor<2x3x5xf32>) -> tensor<2x3x5xi1>
    %x_minus_shift_b = stablehlo.subtract %x, %shift_b : tensor<2x3x5xf32>
    %shifted = stablehlo.select %is_largest, %zero_2, %x_minus_shift_b : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %e = stablehlo.exponential %shifted : tensor<2x3x5xf32>
    %sum_e = stablehlo.reduce(%e init: %zero_3) applies stablehlo.add across dimensions = [2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
    %partition = stablehlo.select %is_hidden, %one, %sum_e : tensor<2x3xi1>, tensor<2x3xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x5xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<2x3x5xf32>
    %index = stablehlo.iota dim = 0 : tensor<5xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [2] : (tensor<5xi32>) -> tensor<2x3x5xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0, 1] : (tensor<2x3xi32>) -> tensor<2x3x5xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<2x3x5xi32>, tensor<2x3x5xi32>) -> tensor<2x3x5xi1>
    // The loss is log(rest + exp(own)) - own. In a near-certain row that sum is close to 1, so keep only its excess.
    %shifted_or_zero_2 = stablehlo.select %is_label, %shifted, %zero_2 : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %own = stablehlo.reduce(%shifted_or_zero_2 init: %zero_3) applies stablehlo.add across dimensions = [2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
    %zero_2_or_e = stablehlo.select %is_label, %zero_2, %e : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %rest = stablehlo.reduce(%zero_2_or_e init: %zero_3) applies stablehlo.add across dimensions = [2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
    %expm1_own = stablehlo.exponential_minus_one %own : tensor<2x3xf32>
    %rest_plus_expm1_own = stablehlo.add %rest, %expm1_own : tensor<2x3xf32>
    %excess = stablehlo.select %is_hidden, %zero, %rest_plus_expm1_own : tensor<2x3xi1>, tensor<2x3xf32>
    // A share of the target is spread over all the classes.
    %own_c0_9 = stablehlo.multiply %own, %c0_9 : tensor<2x3xf32>
    %sum_shifted = stablehlo.reduce(%shifted init: %zero_3) applies stablehlo.add across dimensions = [2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
    %mean_shifted = stablehlo.divide %sum_shifted, %n_2 : tensor<2x3xf32>
    %own_product = stablehlo.multiply %mean_shifted, %smoothing : tensor<2x3xf32>
    %own_2 = stablehlo.add %own_c0_9, %own_product : tensor<2x3xf32>
    // A label that is no class gives NaN, not a plausible number.
    %labels_ge_zero_4 = stablehlo.compare GE, %labels, %zero_4 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %labels_lt_c5 = stablehlo.compare LT, %labels, %c5 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %is_class = stablehlo.and %labels_ge_zero_4, %labels_lt_c5 : tensor<2x3xi1>
    %log1p_excess = stablehlo.log_plus_one %excess : tensor<2x3xf32>
    %losses_difference = stablehlo.subtract %log1p_excess, %own_2 : tensor<2x3xf32>
    %losses = stablehlo.select %is_class, %losses_difference, %nan : tensor<2x3xi1>, tensor<2x3xf32>
    // An ignored row has no effect, whatever it holds. If all are ignored the loss is 0, as for an empty batch.
    %counts = stablehlo.compare NE, %labels, %neg_c100 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %counts_i32 = stablehlo.convert %counts : (tensor<2x3xi1>) -> tensor<2x3xi32>
    %sum_counts_i32 = stablehlo.reduce(%counts_i32 init: %zero_5) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xi32>, tensor<i32>) -> tensor<i32>
    %rows = stablehlo.convert %sum_counts_i32 : (tensor<i32>) -> tensor<f32>
    %losses_or_zero = stablehlo.select %counts, %losses, %zero : tensor<2x3xi1>, tensor<2x3xf32>
    %sum_losses_or_zero = stablehlo.reduce(%losses_or_zero init: %zero_3) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    %n = stablehlo.maximum %rows, %one_2 : tensor<f32>
    %y = stablehlo.divide %sum_losses_or_zero, %n : tensor<f32>
    // dx = (softmax(x) - onehot(label)) * dy / rows. At the label p - 1 would cancel, so sum the other classes instead.
    %others_choice = stablehlo.select %is_label, %zero_2, %probabilities : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %others = stablehlo.reduce(%others_choice init: %zero_3) applies stablehlo.add across dimensions = [2] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<2x3xf32>
    %neg_others = stablehlo.negate %others : tensor<2x3xf32>
    %neg_others_b = stablehlo.broadcast_in_dim %neg_others, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x5xf32>
    %error = stablehlo.select %is_label, %neg_others_b, %probabilities : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %even_share = stablehlo.divide %smoothing_2, %n_3 : tensor<f32>
    %error_choice = stablehlo.select %is_label, %smoothing_3, %zero_2 : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %even_share_b = stablehlo.broadcast_in_dim %even_share, dims = [] : (tensor<f32>) -> tensor<2x3x5xf32>
    %error_difference = stablehlo.subtract %error_choice, %even_share_b : tensor<2x3x5xf32>
    %error_sum = stablehlo.add %error, %error_difference : tensor<2x3x5xf32>
    %is_hidden_b = stablehlo.broadcast_in_dim %is_hidden, dims = [0, 1] : (tensor<2x3xi1>) -> tensor<2x3x5xi1>
    %error_2 = stablehlo.select %is_hidden_b, %zero_2, %error_sum : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    %mean_dy = stablehlo.divide %dy, %n : tensor<f32>
    %mean_dy_b = stablehlo.broadcast_in_dim %mean_dy, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %weight = stablehlo.select %is_class, %mean_dy_b, %nan : tensor<2x3xi1>, tensor<2x3xf32>
    %weight_b = stablehlo.broadcast_in_dim %weight, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x5xf32>
    %error_2_weight_b = stablehlo.multiply %error_2, %weight_b : tensor<2x3x5xf32>
    %counts_b = stablehlo.broadcast_in_dim %counts, dims = [0, 1] : (tensor<2x3xi1>) -> tensor<2x3x5xi1>
    %dx = stablehlo.select %counts_b, %error_2_weight_b, %zero_2 : tensor<2x3x5xi1>, tensor<2x3x5xf32>
    return %y, %dx : tensor<f32>, tensor<2x3x5xf32>
  }
}
