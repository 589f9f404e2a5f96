// Forward of attention: y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d.
// stablehlo-emit gen attention --shape 2x4x8 --heads 2 --causal --composites tenstorrent
module {
  func.func @main(
    %q: tensor<2x4x8xf32> loc("q"),
    %k: tensor<2x4x8xf32> loc("k"),
    %v: tensor<2x4x8xf32> loc("v")
  ) -> (
    tensor<2x4x8xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<2x2x4xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x2x4x4xf32>
    %inf = stablehlo.constant dense<0x7F800000> : tensor<2x2x4x4xf32>
    %one = stablehlo.constant dense<true> : tensor<i1>
    %zero_3 = stablehlo.constant dense<false> : tensor<i1>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x2x1x4x4xf32>
    %q_4d = stablehlo.reshape %q : (tensor<2x4x8xf32>) -> tensor<2x4x2x4xf32>
    %q_heads = stablehlo.transpose %q_4d, dims = [0, 2, 1, 3] : (tensor<2x4x2x4xf32>) -> tensor<2x2x4x4xf32>
    %k_4d = stablehlo.reshape %k : (tensor<2x4x8xf32>) -> tensor<2x4x2x4xf32>
    %k_heads = stablehlo.transpose %k_4d, dims = [0, 2, 1, 3] : (tensor<2x4x2x4xf32>) -> tensor<2x2x4x4xf32>
    %v_4d = stablehlo.reshape %v : (tensor<2x4x8xf32>) -> tensor<2x4x2x4xf32>
    %v_heads = stablehlo.transpose %v_4d, dims = [0, 2, 1, 3] : (tensor<2x4x2x4xf32>) -> tensor<2x2x4x4xf32>
    // The last query owns the last key.
    %own_key = stablehlo.iota dim = 0 : tensor<4xi32>
    %own_key_b = stablehlo.broadcast_in_dim %own_key, dims = [1] : (tensor<4xi32>) -> tensor<4x4xi32>
    %own_key_b_2 = stablehlo.broadcast_in_dim %own_key, dims = [0] : (tensor<4xi32>) -> tensor<4x4xi32>
    %in_reach = stablehlo.compare LE, %own_key_b, %own_key_b_2 : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
    // A hidden value has the weight 0, and 0 * NaN is NaN. So only finite values go into the product.
    %abs_v_heads = stablehlo.abs %v_heads : tensor<2x2x4x4xf32>
    %v_is_finite = stablehlo.compare LT, %abs_v_heads, %inf : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x2x4x4xi1>
    // The last query owns the last key.
    %in_reach_b = stablehlo.broadcast_in_dim %in_reach, dims = [2, 3] : (tensor<4x4xi1>) -> tensor<2x1x4x4xi1>
    %sees = stablehlo.reshape %in_reach_b : (tensor<2x1x4x4xi1>) -> tensor<2x4x4xi1>
    %sees_a_key = stablehlo.reduce(%sees init: %zero_3) applies stablehlo.or across dimensions = [2] : (tensor<2x4x4xi1>, tensor<i1>) -> tensor<2x4xi1>
    // A kernel multiplies hidden keys and values too, so it gets only those that are seen and finite.
    %abs_k_heads = stablehlo.abs %k_heads : tensor<2x2x4x4xf32>
    %abs_k_heads_lt_inf = stablehlo.compare LT, %abs_k_heads, %inf : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x2x4x4xi1>
    %is_sound_and = stablehlo.and %abs_k_heads_lt_inf, %v_is_finite : tensor<2x2x4x4xi1>
    %is_sound = stablehlo.reduce(%is_sound_and init: %one) applies stablehlo.and across dimensions = [3] : (tensor<2x2x4x4xi1>, tensor<i1>) -> tensor<2x2x4xi1>
    %max_sees = stablehlo.reduce(%sees init: %zero_3) applies stablehlo.or across dimensions = [1] : (tensor<2x4x4xi1>, tensor<i1>) -> tensor<2x4xi1>
    %max_sees_b = stablehlo.broadcast_in_dim %max_sees, dims = [0, 2] : (tensor<2x4xi1>) -> tensor<2x2x4xi1>
    %is_passed = stablehlo.and %is_sound, %max_sees_b : tensor<2x2x4xi1>
    %is_passed_b = stablehlo.broadcast_in_dim %is_passed, dims = [0, 1, 2] : (tensor<2x2x4xi1>) -> tensor<2x2x4x4xi1>
    %k_heads_or_zero_2 = stablehlo.select %is_passed_b, %k_heads, %zero_2 : tensor<2x2x4x4xi1>, tensor<2x2x4x4xf32>
    %v_heads_or_zero_2 = stablehlo.select %is_passed_b, %v_heads, %zero_2 : tensor<2x2x4x4xi1>, tensor<2x2x4x4xf32>
    %mixed = stablehlo.composite "tenstorrent.scaled_dot_product_attention" %q_heads, %k_heads_or_zero_2, %v_heads_or_zero_2 {composite_attributes = {is_causal = true, scale = 0.5 : f32}, decomposition = @attention_impl} : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x2x4x4xf32>
    // A query that sees a key or value that is not finite gets NaN.
    %sees_f32 = stablehlo.convert %sees : (tensor<2x4x4xi1>) -> tensor<2x4x4xf32>
    %not_is_sound = stablehlo.not %is_sound : tensor<2x2x4xi1>
    %not_is_sound_f32 = stablehlo.convert %not_is_sound : (tensor<2x2x4xi1>) -> tensor<2x2x4xf32>
    %faults_dot = stablehlo.dot_general %sees_f32, %not_is_sound_f32, batching_dims = [0] x [0], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x4x4xf32>, tensor<2x2x4xf32>) -> tensor<2x4x2xf32>
    %faults = stablehlo.transpose %faults_dot, dims = [0, 2, 1] : (tensor<2x4x2xf32>) -> tensor<2x2x4xf32>
    %mixed_groups = stablehlo.reshape %mixed : (tensor<2x2x4x4xf32>) -> tensor<2x2x1x4x4xf32>
    %faults_gt_zero = stablehlo.compare GT, %faults, %zero : (tensor<2x2x4xf32>, tensor<2x2x4xf32>) -> tensor<2x2x4xi1>
    %faults_gt_zero_b = stablehlo.broadcast_in_dim %faults_gt_zero, dims = [0, 1, 3] : (tensor<2x2x4xi1>) -> tensor<2x2x1x4x4xi1>
    %grouped_groups = stablehlo.select %faults_gt_zero_b, %nan, %mixed_groups : tensor<2x2x1x4x4xi1>, tensor<2x2x1x4x4xf32>
    %mixed_2 = stablehlo.reshape %grouped_groups : (tensor<2x2x1x4x4xf32>) -> tensor<2x2x4x4xf32>
    %sees_a_key_b = stablehlo.broadcast_in_dim %sees_a_key, dims = [0, 2] : (tensor<2x4xi1>) -> tensor<2x2x4x4xi1>
    %mixed_heads = stablehlo.select %sees_a_key_b, %mixed_2, %zero_2 : tensor<2x2x4x4xi1>, tensor<2x2x4x4xf32>
    %mixed_heads_t = stablehlo.transpose %mixed_heads, dims = [0, 2, 1, 3] : (tensor<2x2x4x4xf32>) -> tensor<2x4x2x4xf32>
    %y = stablehlo.reshape %mixed_heads_t : (tensor<2x4x2x4xf32>) -> tensor<2x4x8xf32>
    return %y : tensor<2x4x8xf32>
  }

  func.func private @attention_impl(%q: tensor<2x2x4x4xf32>, %k: tensor<2x2x4x4xf32>, %v: tensor<2x2x4x4xf32>) -> (tensor<2x2x4x4xf32>) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x2x4x4xf32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %neg_inf_3 = stablehlo.constant dense<0xFF800000> : tensor<2x2x4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x2x4xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x2x4x4xf32>
    %scale = stablehlo.constant dense<0.5> : tensor<2x2x4x4xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<2x2x4xf32>
    %logits = stablehlo.dot_general %q, %k, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x2x4x4xf32>
    // The last query owns the last key.
    %own_key = stablehlo.iota dim = 0 : tensor<4xi32>
    %own_key_b = stablehlo.broadcast_in_dim %own_key, dims = [1] : (tensor<4xi32>) -> tensor<4x4xi32>
    %own_key_b_2 = stablehlo.broadcast_in_dim %own_key, dims = [0] : (tensor<4xi32>) -> tensor<4x4xi32>
    %in_reach = stablehlo.compare LE, %own_key_b, %own_key_b_2 : (tensor<4x4xi32>, tensor<4x4xi32>) -> tensor<4x4xi1>
    %in_reach_b = stablehlo.broadcast_in_dim %in_reach, dims = [2, 3] : (tensor<4x4xi1>) -> tensor<2x2x4x4xi1>
    %logits_2 = stablehlo.select %in_reach_b, %logits, %neg_inf : tensor<2x2x4x4xi1>, tensor<2x2x4x4xf32>
    // Softmax over the keys. The scale multiplies the shifted scores, whose largest is exactly 0.
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %largest = stablehlo.reduce(%logits_2 init: %neg_inf_2) applies stablehlo.maximum across dimensions = [3] : (tensor<2x2x4x4xf32>, tensor<f32>) -> tensor<2x2x4xf32>
    // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
    %is_hidden = stablehlo.compare EQ, %largest, %neg_inf_3 : (tensor<2x2x4xf32>, tensor<2x2x4xf32>) -> tensor<2x2x4xi1>
    %shift = stablehlo.select %is_hidden, %zero, %largest : tensor<2x2x4xi1>, tensor<2x2x4xf32>
    // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
    %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0, 1, 2] : (tensor<2x2x4xf32>) -> tensor<2x2x4x4xf32>
    %is_largest = stablehlo.compare EQ, %logits_2, %shift_b : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x2x4x4xi1>
    %shifted_difference = stablehlo.subtract %logits_2, %shift_b : tensor<2x2x4x4xf32>
    %shifted = stablehlo.select %is_largest, %zero_2, %shifted_difference : tensor<2x2x4x4xi1>, tensor<2x2x4x4xf32>
    %shifted_scale = stablehlo.multiply %shifted, %scale : tensor<2x2x4x4xf32>
    %e = stablehlo.exponential %shifted_scale : tensor<2x2x4x4xf32>
    %sum_e = stablehlo.reduce(%e init: %zero_3) applies stablehlo.add across dimensions = [3] : (tensor<2x2x4x4xf32>, tensor<f32>) -> tensor<2x2x4xf32>
    %partition = stablehlo.select %is_hidden, %one, %sum_e : tensor<2x2x4xi1>, tensor<2x2x4xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0, 1, 2] : (tensor<2x2x4xf32>) -> tensor<2x2x4x4xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<2x2x4x4xf32>
    %y = stablehlo.dot_general %probabilities, %v, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x2x4x4xf32>
    return %y : tensor<2x2x4x4xf32>
  }
}
