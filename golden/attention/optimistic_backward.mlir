// Backward of attention: y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d.
// stablehlo-emit gen attention --shape 2x1x8 --heads 2 --kv-heads 1 --key-length 7 --mask boolean --cached --direction backward --spelling optimistic
module {
  func.func @main(
    %q: tensor<2x1x8xf32> loc("q"),
    %k: tensor<2x1x7x4xf32> loc("k"),
    %v: tensor<2x1x7x4xf32> loc("v"),
    %mask: tensor<2x1x7xi1> loc("mask"),
    %dy: tensor<2x1x8xf32> loc("dy")
  ) -> (
    tensor<2x1x8xf32> {jax.result_info = "dq"},
    tensor<2x1x7x4xf32> {jax.result_info = "dk"},
    tensor<2x1x7x4xf32> {jax.result_info = "dv"}
  ) {
    %one = stablehlo.constant dense<1.0> : tensor<2x1x2x4xf32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x1x2x4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x2x1x7xf32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %neg_inf_3 = stablehlo.constant dense<0xFF800000> : tensor<2x2x1xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x2x1xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<2x2x1x7xf32>
    %scale = stablehlo.constant dense<0.5> : tensor<2x2x1x7xf32>
    %one_2 = stablehlo.constant dense<1.0> : tensor<2x2x1xf32>
    %inf = stablehlo.constant dense<0x7F800000> : tensor<2x2x1x4xf32>
    %one_3 = stablehlo.constant dense<true> : tensor<i1>
    %nan_2 = stablehlo.constant dense<0x7FC00000> : tensor<2x2x1x7xf32>
    %zero_4 = stablehlo.constant dense<0.0> : tensor<2x2x1x4xf32>
    %inf_2 = stablehlo.constant dense<0x7F800000> : tensor<2x1x7x4xf32>
    %zero_5 = stablehlo.constant dense<0.0> : tensor<2x1x7x4xf32>
    %q_4d = stablehlo.reshape %q : (tensor<2x1x8xf32>) -> tensor<2x1x2x4xf32>
    %q_heads = stablehlo.transpose %q_4d, dims = [0, 2, 1, 3] : (tensor<2x1x2x4xf32>) -> tensor<2x2x1x4xf32>
    // For one query, a matrix product would take longer to pack the keys than these sums take to read them.
    %q_heads_groups = stablehlo.reshape %q_heads : (tensor<2x2x1x4xf32>) -> tensor<2x1x2x4xf32>
    // XLA would compute this again for each row that it meets. It repeats no division, and cannot tell that this is by 1.
    %stored_eq = stablehlo.compare EQ, %q_heads_groups, %q_heads_groups : (tensor<2x1x2x4xf32>, tensor<2x1x2x4xf32>) -> tensor<2x1x2x4xi1>
    %one_or_nan = stablehlo.select %stored_eq, %one, %nan : tensor<2x1x2x4xi1>, tensor<2x1x2x4xf32>
    %stored = stablehlo.divide %q_heads_groups, %one_or_nan : tensor<2x1x2x4xf32>
    %stored_b = stablehlo.broadcast_in_dim %stored, dims = [0, 1, 2, 4] : (tensor<2x1x2x4xf32>) -> tensor<2x1x2x7x4xf32>
    %k_b = stablehlo.broadcast_in_dim %k, dims = [0, 1, 3, 4] : (tensor<2x1x7x4xf32>) -> tensor<2x1x2x7x4xf32>
    %stored_b_k_b = stablehlo.multiply %stored_b, %k_b : tensor<2x1x2x7x4xf32>
    %logits_groups = stablehlo.reduce(%stored_b_k_b init: %zero) applies stablehlo.add across dimensions = [4] : (tensor<2x1x2x7x4xf32>, tensor<f32>) -> tensor<2x1x2x7xf32>
    %logits = stablehlo.reshape %logits_groups : (tensor<2x1x2x7xf32>) -> tensor<2x2x1x7xf32>
    %mask_b = stablehlo.broadcast_in_dim %mask, dims = [0, 2, 3] : (tensor<2x1x7xi1>) -> tensor<2x2x1x7xi1>
    %logits_2 = stablehlo.select %mask_b, %logits, %neg_inf : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
    // Softmax over the keys. The scale multiplies the shifted scores, whose largest is exactly 0.
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %largest = stablehlo.reduce(%logits_2 init: %neg_inf_2) applies stablehlo.maximum across dimensions = [3] : (tensor<2x2x1x7xf32>, tensor<f32>) -> tensor<2x2x1xf32>
    // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
    %is_hidden = stablehlo.compare EQ, %largest, %neg_inf_3 : (tensor<2x2x1xf32>, tensor<2x2x1xf32>) -> tensor<2x2x1xi1>
    %shift = stablehlo.select %is_hidden, %zero_2, %largest : tensor<2x2x1xi1>, tensor<2x2x1xf32>
    // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
    %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0, 1, 2] : (tensor<2x2x1xf32>) -> tensor<2x2x1x7xf32>
    %is_largest = stablehlo.compare EQ, %logits_2, %shift_b : (tensor<2x2x1x7xf32>, tensor<2x2x1x7xf32>) -> tensor<2x2x1x7xi1>
    %shifted_difference = stablehlo.subtract %logits_2, %shift_b : tensor<2x2x1x7xf32>
    %shifted = stablehlo.select %is_largest, %zero_3, %shifted_difference : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
    %shifted_scale = stablehlo.multiply %shifted, %scale : tensor<2x2x1x7xf32>
    %e = stablehlo.exponential %shifted_scale : tensor<2x2x1x7xf32>
    %sum_e = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<2x2x1x7xf32>, tensor<f32>) -> tensor<2x2x1xf32>
    %partition = stablehlo.select %is_hidden, %one_2, %sum_e : tensor<2x2x1xi1>, tensor<2x2x1xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0, 1, 2] : (tensor<2x2x1xf32>) -> tensor<2x2x1x7xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<2x2x1x7xf32>
    %dy_4d = stablehlo.reshape %dy : (tensor<2x1x8xf32>) -> tensor<2x1x2x4xf32>
    %dy_heads = stablehlo.transpose %dy_4d, dims = [0, 2, 1, 3] : (tensor<2x1x2x4xf32>) -> tensor<2x2x1x4xf32>
    %dy_heads_groups = stablehlo.reshape %dy_heads : (tensor<2x2x1x4xf32>) -> tensor<2x1x2x4xf32>
    %dp_dot = stablehlo.dot_general %dy_heads_groups, %v, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x1x2x4xf32>, tensor<2x1x7x4xf32>) -> tensor<2x1x2x7xf32>
    %dp = stablehlo.reshape %dp_dot : (tensor<2x1x2x7xf32>) -> tensor<2x2x1x7xf32>
    %dp_2 = stablehlo.select %mask_b, %dp, %zero_3 : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
    // Back through the softmax.
    %dp_2_probabilities = stablehlo.multiply %dp_2, %probabilities : tensor<2x2x1x7xf32>
    %expected_dp = stablehlo.reduce(%dp_2_probabilities init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<2x2x1x7xf32>, tensor<f32>) -> tensor<2x2x1xf32>
    %expected_dp_b = stablehlo.broadcast_in_dim %expected_dp, dims = [0, 1, 2] : (tensor<2x2x1xf32>) -> tensor<2x2x1x7xf32>
    %dlogits_difference = stablehlo.subtract %dp_2, %expected_dp_b : tensor<2x2x1x7xf32>
    %dlogits = stablehlo.multiply %probabilities, %dlogits_difference : tensor<2x2x1x7xf32>
    // Nothing passes between a query and a key that is hidden from it, not even NaN. A visible pair gets it by its weight.
    %dlogits_2 = stablehlo.select %mask_b, %dlogits, %zero_3 : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
    %abs_dy_heads = stablehlo.abs %dy_heads : tensor<2x2x1x4xf32>
    %dy_is_finite = stablehlo.compare LT, %abs_dy_heads, %inf : (tensor<2x2x1x4xf32>, tensor<2x2x1x4xf32>) -> tensor<2x2x1x4xi1>
    %min_dy_is_finite = stablehlo.reduce(%dy_is_finite init: %one_3) applies stablehlo.and across dimensions = [3] : (tensor<2x2x1x4xi1>, tensor<i1>) -> tensor<2x2x1xi1>
    %min_dy_is_finite_b = stablehlo.broadcast_in_dim %min_dy_is_finite, dims = [0, 1, 2] : (tensor<2x2x1xi1>) -> tensor<2x2x1x7xi1>
    %weights = stablehlo.select %min_dy_is_finite_b, %probabilities, %nan_2 : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
    %weights_2 = stablehlo.select %mask_b, %weights, %zero_3 : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
    %dy_heads_or_zero_4 = stablehlo.select %dy_is_finite, %dy_heads, %zero_4 : tensor<2x2x1x4xi1>, tensor<2x2x1x4xf32>
    %abs_q_heads = stablehlo.abs %q_heads : tensor<2x2x1x4xf32>
    %abs_q_heads_lt_inf = stablehlo.compare LT, %abs_q_heads, %inf : (tensor<2x2x1x4xf32>, tensor<2x2x1x4xf32>) -> tensor<2x2x1x4xi1>
    %q_heads_or_zero_4 = stablehlo.select %abs_q_heads_lt_inf, %q_heads, %zero_4 : tensor<2x2x1x4xi1>, tensor<2x2x1x4xf32>
    %abs_k = stablehlo.abs %k : tensor<2x1x7x4xf32>
    %abs_k_lt_inf_2 = stablehlo.compare LT, %abs_k, %inf_2 : (tensor<2x1x7x4xf32>, tensor<2x1x7x4xf32>) -> tensor<2x1x7x4xi1>
    %k_or_zero_5 = stablehlo.select %abs_k_lt_inf_2, %k, %zero_5 : tensor<2x1x7x4xi1>, tensor<2x1x7x4xf32>
    %dlogits_2_scale = stablehlo.multiply %dlogits_2, %scale : tensor<2x2x1x7xf32>
    %dlogits_groups = stablehlo.reshape %dlogits_2_scale : (tensor<2x2x1x7xf32>) -> tensor<2x1x2x7xf32>
    %dq_dot = stablehlo.dot_general %dlogits_groups, %k_or_zero_5, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x1x2x7xf32>, tensor<2x1x7x4xf32>) -> tensor<2x1x2x4xf32>
    %dq_heads = stablehlo.reshape %dq_dot : (tensor<2x1x2x4xf32>) -> tensor<2x2x1x4xf32>
    %q_heads_or_zero_4_4d = stablehlo.reshape %q_heads_or_zero_4 : (tensor<2x2x1x4xf32>) -> tensor<2x1x2x4xf32>
    %dk = stablehlo.dot_general %dlogits_groups, %q_heads_or_zero_4_4d, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x1x2x7xf32>, tensor<2x1x2x4xf32>) -> tensor<2x1x7x4xf32>
    %weights_groups = stablehlo.reshape %weights_2 : (tensor<2x2x1x7xf32>) -> tensor<2x1x2x7xf32>
    %dy_is_finite_groups = stablehlo.reshape %dy_heads_or_zero_4 : (tensor<2x2x1x4xf32>) -> tensor<2x1x2x4xf32>
    %dv = stablehlo.dot_general %weights_groups, %dy_is_finite_groups, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x1x2x7xf32>, tensor<2x1x2x4xf32>) -> tensor<2x1x7x4xf32>
    %dq_heads_t = stablehlo.transpose %dq_heads, dims = [0, 2, 1, 3] : (tensor<2x2x1x4xf32>) -> tensor<2x1x2x4xf32>
    %dq = stablehlo.reshape %dq_heads_t : (tensor<2x1x2x4xf32>) -> tensor<2x1x8xf32>
    return %dq, %dk, %dv : tensor<2x1x8xf32>, tensor<2x1x7x4xf32>, tensor<2x1x7x4xf32>
  }
}
