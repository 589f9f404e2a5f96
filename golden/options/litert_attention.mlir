// Forward of attention: y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d.
// stablehlo-emit gen attention --shape 2x4x8 --heads 4 --kv-heads 2 --mask keys --composites litert
module {
  func.func @main(
    %q: tensor<2x4x8xf32> loc("q"),
    %k: tensor<2x4x4xf32> loc("k"),
    %v: tensor<2x4x4xf32> loc("v"),
    %mask: tensor<2x4xi1> loc("mask")
  ) -> (
    tensor<2x4x8xf32> {jax.result_info = "y"}
  ) {
    %one = stablehlo.constant dense<true> : tensor<i1>
    %logits = stablehlo.constant dense<0.0> : tensor<2x1x4x4xf32>
    %zero = stablehlo.constant dense<false> : tensor<i1>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x1x4x4xf32>
    %inf = stablehlo.constant dense<0x7F800000> : tensor<2x4x2x2xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x4x2x2xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<2x4x2xf32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x4x2x2x2xf32>
    %zero_4 = stablehlo.constant dense<0.0> : tensor<2x4x4x2xf32>
    %q_heads = stablehlo.reshape %q : (tensor<2x4x8xf32>) -> tensor<2x4x4x2xf32>
    %k_heads = stablehlo.reshape %k : (tensor<2x4x4xf32>) -> tensor<2x4x2x2xf32>
    %v_heads = stablehlo.reshape %v : (tensor<2x4x4xf32>) -> tensor<2x4x2x2xf32>
    %mask_b = stablehlo.broadcast_in_dim %mask, dims = [0, 3] : (tensor<2x4xi1>) -> tensor<2x1x4x4xi1>
    %sees = stablehlo.reshape %mask_b : (tensor<2x1x4x4xi1>) -> tensor<2x4x4xi1>
    %sees_a_key = stablehlo.reduce(%sees init: %zero) applies stablehlo.or across dimensions = [2] : (tensor<2x4x4xi1>, tensor<i1>) -> tensor<2x4xi1>
    // A kernel gives NaN for a query that sees no key. Such a query is shown them all, and its result is dropped.
    %bias = stablehlo.select %mask_b, %logits, %neg_inf : tensor<2x1x4x4xi1>, tensor<2x1x4x4xf32>
    %sees_a_key_b = stablehlo.broadcast_in_dim %sees_a_key, dims = [0, 2] : (tensor<2x4xi1>) -> tensor<2x1x4x4xi1>
    %bias_2 = stablehlo.select %sees_a_key_b, %bias, %logits : tensor<2x1x4x4xi1>, tensor<2x1x4x4xf32>
    // A kernel multiplies hidden keys and values too, so it gets only those that are seen and finite.
    %abs_k_heads = stablehlo.abs %k_heads : tensor<2x4x2x2xf32>
    %abs_k_heads_lt_inf = stablehlo.compare LT, %abs_k_heads, %inf : (tensor<2x4x2x2xf32>, tensor<2x4x2x2xf32>) -> tensor<2x4x2x2xi1>
    %abs_v_heads = stablehlo.abs %v_heads : tensor<2x4x2x2xf32>
    %abs_v_heads_lt_inf = stablehlo.compare LT, %abs_v_heads, %inf : (tensor<2x4x2x2xf32>, tensor<2x4x2x2xf32>) -> tensor<2x4x2x2xi1>
    %is_sound_and = stablehlo.and %abs_k_heads_lt_inf, %abs_v_heads_lt_inf : tensor<2x4x2x2xi1>
    %is_sound = stablehlo.reduce(%is_sound_and init: %one) applies stablehlo.and across dimensions = [3] : (tensor<2x4x2x2xi1>, tensor<i1>) -> tensor<2x4x2xi1>
    %max_sees = stablehlo.reduce(%sees init: %zero) applies stablehlo.or across dimensions = [1] : (tensor<2x4x4xi1>, tensor<i1>) -> tensor<2x4xi1>
    %max_sees_b = stablehlo.broadcast_in_dim %max_sees, dims = [0, 1] : (tensor<2x4xi1>) -> tensor<2x4x2xi1>
    %is_passed = stablehlo.and %is_sound, %max_sees_b : tensor<2x4x2xi1>
    %is_passed_b = stablehlo.broadcast_in_dim %is_passed, dims = [0, 1, 2] : (tensor<2x4x2xi1>) -> tensor<2x4x2x2xi1>
    %k_heads_or_zero_2 = stablehlo.select %is_passed_b, %k_heads, %zero_2 : tensor<2x4x2x2xi1>, tensor<2x4x2x2xf32>
    %v_heads_or_zero_2 = stablehlo.select %is_passed_b, %v_heads, %zero_2 : tensor<2x4x2x2xi1>, tensor<2x4x2x2xf32>
    %mixed = stablehlo.composite "odml.scaled_dot_product_attention" %q_heads, %k_heads_or_zero_2, %v_heads_or_zero_2, %bias_2 {composite_attributes = {scale = 0.70710677 : f32}, decomposition = @attention_impl} : (tensor<2x4x4x2xf32>, tensor<2x4x2x2xf32>, tensor<2x4x2x2xf32>, tensor<2x1x4x4xf32>) -> tensor<2x4x4x2xf32>
    // A query that sees a key or value that is not finite gets NaN.
    %sees_f32 = stablehlo.convert %sees : (tensor<2x4x4xi1>) -> tensor<2x4x4xf32>
    %not_is_sound = stablehlo.not %is_sound : tensor<2x4x2xi1>
    %not_is_sound_f32 = stablehlo.convert %not_is_sound : (tensor<2x4x2xi1>) -> tensor<2x4x2xf32>
    %faults = stablehlo.dot_general %sees_f32, %not_is_sound_f32, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x4x4xf32>, tensor<2x4x2xf32>) -> tensor<2x4x2xf32>
    %mixed_groups = stablehlo.reshape %mixed : (tensor<2x4x4x2xf32>) -> tensor<2x4x2x2x2xf32>
    %faults_gt_zero_3 = stablehlo.compare GT, %faults, %zero_3 : (tensor<2x4x2xf32>, tensor<2x4x2xf32>) -> tensor<2x4x2xi1>
    %faults_gt_zero_3_b = stablehlo.broadcast_in_dim %faults_gt_zero_3, dims = [0, 1, 2] : (tensor<2x4x2xi1>) -> tensor<2x4x2x2x2xi1>
    %grouped_groups = stablehlo.select %faults_gt_zero_3_b, %nan, %mixed_groups : tensor<2x4x2x2x2xi1>, tensor<2x4x2x2x2xf32>
    %mixed_2 = stablehlo.reshape %grouped_groups : (tensor<2x4x2x2x2xf32>) -> tensor<2x4x4x2xf32>
    %sees_a_key_b_2 = stablehlo.broadcast_in_dim %sees_a_key, dims = [0, 1] : (tensor<2x4xi1>) -> tensor<2x4x4x2xi1>
    %mixed_heads = stablehlo.select %sees_a_key_b_2, %mixed_2, %zero_4 : tensor<2x4x4x2xi1>, tensor<2x4x4x2xf32>
    %y = stablehlo.reshape %mixed_heads : (tensor<2x4x4x2xf32>) -> tensor<2x4x8xf32>
    return %y : tensor<2x4x8xf32>
  }

  func.func private @attention_impl(%q: tensor<2x4x4x2xf32>, %k: tensor<2x4x2x2xf32>, %v: tensor<2x4x2x2xf32>, %mask: tensor<2x1x4x4xf32>) -> (tensor<2x4x4x2xf32>) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<2x4x4xf32>
    %scale = stablehlo.constant dense<0.70710677> : tensor<2x4x4x4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x4x4x4xf32>
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x4x4xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<2x4x4xf32>
    %q_heads = stablehlo.transpose %q, dims = [0, 2, 1, 3] : (tensor<2x4x4x2xf32>) -> tensor<2x4x4x2xf32>
    %k_heads = stablehlo.transpose %k, dims = [0, 2, 1, 3] : (tensor<2x4x2x2xf32>) -> tensor<2x2x4x2xf32>
    %v_heads = stablehlo.transpose %v, dims = [0, 2, 1, 3] : (tensor<2x4x2x2xf32>) -> tensor<2x2x4x2xf32>
    %placed_mask = stablehlo.reshape %mask : (tensor<2x1x4x4xf32>) -> tensor<2x4x4xf32>
    %q_heads_groups = stablehlo.reshape %q_heads : (tensor<2x4x4x2xf32>) -> tensor<2x2x8x2xf32>
    %logits_groups = stablehlo.dot_general %q_heads_groups, %k_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x2x8x2xf32>, tensor<2x2x4x2xf32>) -> tensor<2x2x8x4xf32>
    %logits = stablehlo.reshape %logits_groups : (tensor<2x2x8x4xf32>) -> tensor<2x4x4x4xf32>
    %visible = stablehlo.compare NE, %placed_mask, %neg_inf : (tensor<2x4x4xf32>, tensor<2x4x4xf32>) -> tensor<2x4x4xi1>
    // The select keeps the compiler from fusing the multiply into the add in only some of the places that need the sum.
    %logits_scale = stablehlo.multiply %logits, %scale : tensor<2x4x4x4xf32>
    %visible_b = stablehlo.broadcast_in_dim %visible, dims = [0, 2, 3] : (tensor<2x4x4xi1>) -> tensor<2x4x4x4xi1>
    %scaled = stablehlo.select %visible_b, %logits_scale, %zero : tensor<2x4x4x4xi1>, tensor<2x4x4x4xf32>
    %placed_mask_b = stablehlo.broadcast_in_dim %placed_mask, dims = [0, 2, 3] : (tensor<2x4x4xf32>) -> tensor<2x4x4x4xf32>
    %logits_2 = stablehlo.add %scaled, %placed_mask_b : tensor<2x4x4x4xf32>
    // Softmax over the keys. The scale multiplies the shifted scores, whose largest is exactly 0.
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %largest = stablehlo.reduce(%logits_2 init: %neg_inf_2) applies stablehlo.maximum across dimensions = [3] : (tensor<2x4x4x4xf32>, tensor<f32>) -> tensor<2x4x4xf32>
    // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
    %is_hidden = stablehlo.compare EQ, %largest, %neg_inf : (tensor<2x4x4xf32>, tensor<2x4x4xf32>) -> tensor<2x4x4xi1>
    %shift = stablehlo.select %is_hidden, %zero_2, %largest : tensor<2x4x4xi1>, tensor<2x4x4xf32>
    // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
    %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0, 1, 2] : (tensor<2x4x4xf32>) -> tensor<2x4x4x4xf32>
    %is_largest = stablehlo.compare EQ, %logits_2, %shift_b : (tensor<2x4x4x4xf32>, tensor<2x4x4x4xf32>) -> tensor<2x4x4x4xi1>
    %shifted_difference = stablehlo.subtract %logits_2, %shift_b : tensor<2x4x4x4xf32>
    %shifted = stablehlo.select %is_largest, %zero, %shifted_difference : tensor<2x4x4x4xi1>, tensor<2x4x4x4xf32>
    %e = stablehlo.exponential %shifted : tensor<2x4x4x4xf32>
    %sum_e = stablehlo.reduce(%e init: %zero_3) applies stablehlo.add across dimensions = [3] : (tensor<2x4x4x4xf32>, tensor<f32>) -> tensor<2x4x4xf32>
    %partition = stablehlo.select %is_hidden, %one, %sum_e : tensor<2x4x4xi1>, tensor<2x4x4xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0, 1, 2] : (tensor<2x4x4xf32>) -> tensor<2x4x4x4xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<2x4x4x4xf32>
    %probabilities_groups = stablehlo.reshape %probabilities : (tensor<2x4x4x4xf32>) -> tensor<2x2x8x4xf32>
    %mixed_dot = stablehlo.dot_general %probabilities_groups, %v_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x8x4xf32>, tensor<2x2x4x2xf32>) -> tensor<2x2x8x2xf32>
    %mixed_heads = stablehlo.reshape %mixed_dot : (tensor<2x2x8x2xf32>) -> tensor<2x4x4x2xf32>
    %y = stablehlo.transpose %mixed_heads, dims = [0, 2, 1, 3] : (tensor<2x4x4x2xf32>) -> tensor<2x4x4x2xf32>
    return %y : tensor<2x4x4x2xf32>
  }
}
