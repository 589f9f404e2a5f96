// Backward of attention: y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d.
// stablehlo-emit gen attention --shape 2x6x12 --heads 3 --causal --direction backward --spelling blocked
module {
  func.func @main(
    %q: tensor<2x6x12xf32> loc("q"),
    %k: tensor<2x6x12xf32> loc("k"),
    %v: tensor<2x6x12xf32> loc("v"),
    %dy: tensor<2x6x12xf32> loc("dy")
  ) -> (
    tensor<2x6x12xf32> {jax.result_info = "dq"},
    tensor<2x6x12xf32> {jax.result_info = "dk"},
    tensor<2x6x12xf32> {jax.result_info = "dv"}
  ) {
    %y = stablehlo.constant dense<0.0> : tensor<2x3x6x4xf32>
    %start = stablehlo.constant dense<0> : tensor<i32>
    %stop = stablehlo.constant dense<2> : tensor<i32>
    %q_4d = stablehlo.reshape %q : (tensor<2x6x12xf32>) -> tensor<2x6x3x4xf32>
    %q_heads = stablehlo.transpose %q_4d, dims = [0, 2, 1, 3] : (tensor<2x6x3x4xf32>) -> tensor<2x3x6x4xf32>
    %k_4d = stablehlo.reshape %k : (tensor<2x6x12xf32>) -> tensor<2x6x3x4xf32>
    %k_heads = stablehlo.transpose %k_4d, dims = [0, 2, 1, 3] : (tensor<2x6x3x4xf32>) -> tensor<2x3x6x4xf32>
    %v_4d = stablehlo.reshape %v : (tensor<2x6x12xf32>) -> tensor<2x6x3x4xf32>
    %v_heads = stablehlo.transpose %v_4d, dims = [0, 2, 1, 3] : (tensor<2x6x3x4xf32>) -> tensor<2x3x6x4xf32>
    %dy_4d = stablehlo.reshape %dy : (tensor<2x6x12xf32>) -> tensor<2x6x3x4xf32>
    %dy_heads = stablehlo.transpose %dy_4d, dims = [0, 2, 1, 3] : (tensor<2x6x3x4xf32>) -> tensor<2x3x6x4xf32>
    // 3 queries at a time, whose probabilities are worked out again.
    %block_end, %all_dq_heads, %all_dk_heads, %all_dv_heads = stablehlo.while(%block = %start, %all_dq = %y, %all_dk = %y, %all_dv = %y) : tensor<i32>, tensor<2x3x6x4xf32>, tensor<2x3x6x4xf32>, tensor<2x3x6x4xf32>
    cond {
      %block$more = stablehlo.compare LT, %block, %stop : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %block$more : tensor<i1>
    } do {
      %three = stablehlo.constant dense<3> : tensor<i32>
      %at0 = stablehlo.constant dense<0> : tensor<i32>
      %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x3x3x6xf32>
      %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
      %neg_inf_3 = stablehlo.constant dense<0xFF800000> : tensor<2x3x3xf32>
      %zero = stablehlo.constant dense<0.0> : tensor<2x3x3xf32>
      %zero_2 = stablehlo.constant dense<0.0> : tensor<2x3x3x6xf32>
      %scale = stablehlo.constant dense<0.5> : tensor<2x3x3x6xf32>
      %zero_3 = stablehlo.constant dense<0.0> : tensor<f32>
      %one = stablehlo.constant dense<1.0> : tensor<2x3x3xf32>
      %inf = stablehlo.constant dense<0x7F800000> : tensor<2x3x3x4xf32>
      %one_2 = stablehlo.constant dense<true> : tensor<i1>
      %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x3x3x6xf32>
      %zero_4 = stablehlo.constant dense<0.0> : tensor<2x3x3x4xf32>
      %inf_2 = stablehlo.constant dense<0x7F800000> : tensor<2x3x6x4xf32>
      %zero_5 = stablehlo.constant dense<0.0> : tensor<2x3x6x4xf32>
      %one_3 = stablehlo.constant dense<1> : tensor<i32>
      %first = stablehlo.multiply %block, %three : tensor<i32>
      %q_2 = stablehlo.dynamic_slice %q_heads, %at0, %at0, %first, %at0, sizes = [2, 3, 3, 4] : (tensor<2x3x6x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x3x4xf32>
      %logits = stablehlo.dot_general %q_2, %k_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x4xf32>, tensor<2x3x6x4xf32>) -> tensor<2x3x3x6xf32>
      // The last query owns the last key.
      %index = stablehlo.iota dim = 0 : tensor<3xi32>
      %first_b = stablehlo.broadcast_in_dim %first, dims = [] : (tensor<i32>) -> tensor<3xi32>
      %own_key = stablehlo.add %index, %first_b : tensor<3xi32>
      %index_2 = stablehlo.iota dim = 0 : tensor<6xi32>
      %index_2_b = stablehlo.broadcast_in_dim %index_2, dims = [1] : (tensor<6xi32>) -> tensor<3x6xi32>
      %own_key_b = stablehlo.broadcast_in_dim %own_key, dims = [0] : (tensor<3xi32>) -> tensor<3x6xi32>
      %in_reach = stablehlo.compare LE, %index_2_b, %own_key_b : (tensor<3x6xi32>, tensor<3x6xi32>) -> tensor<3x6xi1>
      %in_reach_b = stablehlo.broadcast_in_dim %in_reach, dims = [2, 3] : (tensor<3x6xi1>) -> tensor<2x3x3x6xi1>
      %logits_2 = stablehlo.select %in_reach_b, %logits, %neg_inf : tensor<2x3x3x6xi1>, tensor<2x3x3x6xf32>
      // Softmax over the keys. The scale multiplies the shifted scores, whose largest is exactly 0.
      // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
      %largest = stablehlo.reduce(%logits_2 init: %neg_inf_2) applies stablehlo.maximum across dimensions = [3] : (tensor<2x3x3x6xf32>, tensor<f32>) -> tensor<2x3x3xf32>
      // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
      %is_hidden = stablehlo.compare EQ, %largest, %neg_inf_3 : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xi1>
      %shift = stablehlo.select %is_hidden, %zero, %largest : tensor<2x3x3xi1>, tensor<2x3x3xf32>
      // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
      %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0, 1, 2] : (tensor<2x3x3xf32>) -> tensor<2x3x3x6xf32>
      %is_largest = stablehlo.compare EQ, %logits_2, %shift_b : (tensor<2x3x3x6xf32>, tensor<2x3x3x6xf32>) -> tensor<2x3x3x6xi1>
      %shifted_difference = stablehlo.subtract %logits_2, %shift_b : tensor<2x3x3x6xf32>
      %shifted = stablehlo.select %is_largest, %zero_2, %shifted_difference : tensor<2x3x3x6xi1>, tensor<2x3x3x6xf32>
      %shifted_scale = stablehlo.multiply %shifted, %scale : tensor<2x3x3x6xf32>
      %e = stablehlo.exponential %shifted_scale : tensor<2x3x3x6xf32>
      %sum_e = stablehlo.reduce(%e init: %zero_3) applies stablehlo.add across dimensions = [3] : (tensor<2x3x3x6xf32>, tensor<f32>) -> tensor<2x3x3xf32>
      %partition = stablehlo.select %is_hidden, %one, %sum_e : tensor<2x3x3xi1>, tensor<2x3x3xf32>
      %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0, 1, 2] : (tensor<2x3x3xf32>) -> tensor<2x3x3x6xf32>
      %probabilities = stablehlo.divide %e, %partition_b : tensor<2x3x3x6xf32>
      %dy_2 = stablehlo.dynamic_slice %dy_heads, %at0, %at0, %first, %at0, sizes = [2, 3, 3, 4] : (tensor<2x3x6x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x3x4xf32>
      %dp = stablehlo.dot_general %dy_2, %v_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x4xf32>, tensor<2x3x6x4xf32>) -> tensor<2x3x3x6xf32>
      %dp_2 = stablehlo.select %in_reach_b, %dp, %zero_2 : tensor<2x3x3x6xi1>, tensor<2x3x3x6xf32>
      // Back through the softmax.
      %dp_2_probabilities = stablehlo.multiply %dp_2, %probabilities : tensor<2x3x3x6xf32>
      %expected_dp = stablehlo.reduce(%dp_2_probabilities init: %zero_3) applies stablehlo.add across dimensions = [3] : (tensor<2x3x3x6xf32>, tensor<f32>) -> tensor<2x3x3xf32>
      %expected_dp_b = stablehlo.broadcast_in_dim %expected_dp, dims = [0, 1, 2] : (tensor<2x3x3xf32>) -> tensor<2x3x3x6xf32>
      %dlogits_difference = stablehlo.subtract %dp_2, %expected_dp_b : tensor<2x3x3x6xf32>
      %dlogits = stablehlo.multiply %probabilities, %dlogits_difference : tensor<2x3x3x6xf32>
      // Nothing passes between a query and a key that is hidden from it, not even NaN. A visible pair gets it by its weight.
      %dlogits_2 = stablehlo.select %in_reach_b, %dlogits, %zero_2 : tensor<2x3x3x6xi1>, tensor<2x3x3x6xf32>
      %abs_dy_2 = stablehlo.abs %dy_2 : tensor<2x3x3x4xf32>
      %dy_is_finite = stablehlo.compare LT, %abs_dy_2, %inf : (tensor<2x3x3x4xf32>, tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xi1>
      %min_dy_is_finite = stablehlo.reduce(%dy_is_finite init: %one_2) applies stablehlo.and across dimensions = [3] : (tensor<2x3x3x4xi1>, tensor<i1>) -> tensor<2x3x3xi1>
      %min_dy_is_finite_b = stablehlo.broadcast_in_dim %min_dy_is_finite, dims = [0, 1, 2] : (tensor<2x3x3xi1>) -> tensor<2x3x3x6xi1>
      %weights = stablehlo.select %min_dy_is_finite_b, %probabilities, %nan : tensor<2x3x3x6xi1>, tensor<2x3x3x6xf32>
      %weights_2 = stablehlo.select %in_reach_b, %weights, %zero_2 : tensor<2x3x3x6xi1>, tensor<2x3x3x6xf32>
      %dy_3 = stablehlo.select %dy_is_finite, %dy_2, %zero_4 : tensor<2x3x3x4xi1>, tensor<2x3x3x4xf32>
      %abs_q_2 = stablehlo.abs %q_2 : tensor<2x3x3x4xf32>
      %abs_q_2_lt_inf = stablehlo.compare LT, %abs_q_2, %inf : (tensor<2x3x3x4xf32>, tensor<2x3x3x4xf32>) -> tensor<2x3x3x4xi1>
      %q_3 = stablehlo.select %abs_q_2_lt_inf, %q_2, %zero_4 : tensor<2x3x3x4xi1>, tensor<2x3x3x4xf32>
      %abs_k_heads = stablehlo.abs %k_heads : tensor<2x3x6x4xf32>
      %abs_k_heads_lt_inf_2 = stablehlo.compare LT, %abs_k_heads, %inf_2 : (tensor<2x3x6x4xf32>, tensor<2x3x6x4xf32>) -> tensor<2x3x6x4xi1>
      %k_2 = stablehlo.select %abs_k_heads_lt_inf_2, %k_heads, %zero_5 : tensor<2x3x6x4xi1>, tensor<2x3x6x4xf32>
      %dscores = stablehlo.multiply %dlogits_2, %scale : tensor<2x3x3x6xf32>
      %dq_2 = stablehlo.dot_general %dscores, %k_2, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x6xf32>, tensor<2x3x6x4xf32>) -> tensor<2x3x3x4xf32>
      %dk_2 = stablehlo.dot_general %dscores, %q_3, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x6xf32>, tensor<2x3x3x4xf32>) -> tensor<2x3x6x4xf32>
      %dv_2 = stablehlo.dot_general %weights_2, %dy_3, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x6xf32>, tensor<2x3x3x4xf32>) -> tensor<2x3x6x4xf32>
      %all_dq_2 = stablehlo.dynamic_update_slice %all_dq, %dq_2, %at0, %at0, %first, %at0 : (tensor<2x3x6x4xf32>, tensor<2x3x3x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x3x6x4xf32>
      %all_dk_2 = stablehlo.add %all_dk, %dk_2 : tensor<2x3x6x4xf32>
      %all_dv_2 = stablehlo.add %all_dv, %dv_2 : tensor<2x3x6x4xf32>
      %block_plus_one_3 = stablehlo.add %block, %one_3 : tensor<i32>
      stablehlo.return %block_plus_one_3, %all_dq_2, %all_dk_2, %all_dv_2 : tensor<i32>, tensor<2x3x6x4xf32>, tensor<2x3x6x4xf32>, tensor<2x3x6x4xf32>
    }
    %all_dq_heads_t = stablehlo.transpose %all_dq_heads, dims = [0, 2, 1, 3] : (tensor<2x3x6x4xf32>) -> tensor<2x6x3x4xf32>
    %dq = stablehlo.reshape %all_dq_heads_t : (tensor<2x6x3x4xf32>) -> tensor<2x6x12xf32>
    %all_dk_heads_t = stablehlo.transpose %all_dk_heads, dims = [0, 2, 1, 3] : (tensor<2x3x6x4xf32>) -> tensor<2x6x3x4xf32>
    %dk = stablehlo.reshape %all_dk_heads_t : (tensor<2x6x3x4xf32>) -> tensor<2x6x12xf32>
    %all_dv_heads_t = stablehlo.transpose %all_dv_heads, dims = [0, 2, 1, 3] : (tensor<2x3x6x4xf32>) -> tensor<2x6x3x4xf32>
    %dv = stablehlo.reshape %all_dv_heads_t : (tensor<2x6x3x4xf32>) -> tensor<2x6x12xf32>
    return %dq, %dk, %dv : tensor<2x6x12xf32>, tensor<2x6x12xf32>, tensor<2x6x12xf32>
  }
}
