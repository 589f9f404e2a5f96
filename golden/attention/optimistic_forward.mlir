// Forward of attention: y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d.
// stablehlo-emit gen attention --shape 2x1x8 --heads 2 --kv-heads 1 --key-length 7 --mask boolean --cached --spelling optimistic
module {
  func.func @main(
    %q: tensor<2x1x8xf32> loc("q"),
    %k: tensor<2x1x7x4xf32> loc("k"),
    %v: tensor<2x1x7x4xf32> loc("v"),
    %mask: tensor<2x1x7xi1> loc("mask")
  ) -> (
    tensor<2x1x8xf32> {jax.result_info = "y"}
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
    %one_3 = stablehlo.constant dense<1.0> : tensor<2x1x2x7xf32>
    %nan_2 = stablehlo.constant dense<0x7FC00000> : tensor<2x1x2x7xf32>
    %inf = stablehlo.constant dense<0x7F800000> : tensor<f32>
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
    %probabilities_groups = stablehlo.reshape %probabilities : (tensor<2x2x1x7xf32>) -> tensor<2x1x2x7xf32>
    // XLA would compute this again for each row that it meets. It repeats no division, and cannot tell that this is by 1.
    %stored_eq_2 = stablehlo.compare EQ, %probabilities_groups, %probabilities_groups : (tensor<2x1x2x7xf32>, tensor<2x1x2x7xf32>) -> tensor<2x1x2x7xi1>
    %one_3_or_nan_2 = stablehlo.select %stored_eq_2, %one_3, %nan_2 : tensor<2x1x2x7xi1>, tensor<2x1x2x7xf32>
    %stored_2 = stablehlo.divide %probabilities_groups, %one_3_or_nan_2 : tensor<2x1x2x7xf32>
    %stored_2_b = stablehlo.broadcast_in_dim %stored_2, dims = [0, 1, 2, 3] : (tensor<2x1x2x7xf32>) -> tensor<2x1x2x7x4xf32>
    %v_b = stablehlo.broadcast_in_dim %v, dims = [0, 1, 3, 4] : (tensor<2x1x7x4xf32>) -> tensor<2x1x2x7x4xf32>
    %stored_2_b_v_b = stablehlo.multiply %stored_2_b, %v_b : tensor<2x1x2x7x4xf32>
    %stored_2_b_v_b_6d = stablehlo.reshape %stored_2_b_v_b : (tensor<2x1x2x7x4xf32>) -> tensor<2x1x2x7x1x4xf32>
    %parts = stablehlo.reduce(%stored_2_b_v_b_6d init: %zero) across dimensions = [3] : (tensor<2x1x2x7x1x4xf32>, tensor<f32>) -> tensor<2x1x2x1x4xf32>
      reducer(%parts$a: tensor<f32>, %parts$b: tensor<f32>) {
        // A sum, spelled so that XLA compiles it with its terms and does not call a library.
        %parts$n = stablehlo.negate %parts$b : tensor<f32>
        %parts$c = stablehlo.subtract %parts$a, %parts$n : tensor<f32>
        stablehlo.return %parts$c : tensor<f32>
      }
    %parts_stored = stablehlo.optimization_barrier %parts : tensor<2x1x2x1x4xf32>
    %mixed_groups = stablehlo.reduce(%parts_stored init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<2x1x2x1x4xf32>, tensor<f32>) -> tensor<2x1x2x4xf32>
    %mixed = stablehlo.reshape %mixed_groups : (tensor<2x1x2x4xf32>) -> tensor<2x2x1x4xf32>
    // If that is finite, no hidden value has spoilt it. Only if it is not are the values searched and copied.
    %sum_mixed = stablehlo.reduce(%mixed init: %zero) applies stablehlo.add across dimensions = [0, 1, 2, 3] : (tensor<2x2x1x4xf32>, tensor<f32>) -> tensor<f32>
    %abs_sum_mixed = stablehlo.abs %sum_mixed : tensor<f32>
    %is_finite = stablehlo.compare LT, %abs_sum_mixed, %inf : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %is_finite_i32 = stablehlo.convert %is_finite : (tensor<i1>) -> tensor<i32>
    %mixed_heads = "stablehlo.case"(%is_finite_i32) ({
      %inf_2 = stablehlo.constant dense<0x7F800000> : tensor<2x1x7x4xf32>
      %zero_4 = stablehlo.constant dense<0.0> : tensor<2x1x7x4xf32>
      %one_4 = stablehlo.constant dense<true> : tensor<i1>
      %nan_3 = stablehlo.constant dense<0x7FC00000> : tensor<2x2x1x7xf32>
      %probabilities_groups_2 = stablehlo.reshape %probabilities : (tensor<2x2x1x7xf32>) -> tensor<2x1x2x7xf32>
      // A hidden value has the weight 0, and 0 * NaN is NaN. So only finite values go into the product.
      %abs_v = stablehlo.abs %v : tensor<2x1x7x4xf32>
      %v_is_finite = stablehlo.compare LT, %abs_v, %inf_2 : (tensor<2x1x7x4xf32>, tensor<2x1x7x4xf32>) -> tensor<2x1x7x4xi1>
      %values = stablehlo.select %v_is_finite, %v, %zero_4 : tensor<2x1x7x4xi1>, tensor<2x1x7x4xf32>
      // A query that sees any other value gets NaN.
      %key_is_sound = stablehlo.reduce(%v_is_finite init: %one_4) applies stablehlo.and across dimensions = [3] : (tensor<2x1x7x4xi1>, tensor<i1>) -> tensor<2x1x7xi1>
      %mask_b_2 = stablehlo.broadcast_in_dim %mask, dims = [0, 2, 3] : (tensor<2x1x7xi1>) -> tensor<2x2x1x7xi1>
      %weights_choice = stablehlo.select %mask_b_2, %nan_3, %probabilities : tensor<2x2x1x7xi1>, tensor<2x2x1x7xf32>
      %weights_choice_4d = stablehlo.reshape %weights_choice : (tensor<2x2x1x7xf32>) -> tensor<2x1x2x7xf32>
      %key_is_sound_b = stablehlo.broadcast_in_dim %key_is_sound, dims = [0, 1, 3] : (tensor<2x1x7xi1>) -> tensor<2x1x2x7xi1>
      %weights = stablehlo.select %key_is_sound_b, %probabilities_groups_2, %weights_choice_4d : tensor<2x1x2x7xi1>, tensor<2x1x2x7xf32>
      %weights_dot_values = stablehlo.dot_general %weights, %values, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x1x2x7xf32>, tensor<2x1x7x4xf32>) -> tensor<2x1x2x4xf32>
      %mixed_2 = stablehlo.reshape %weights_dot_values : (tensor<2x1x2x4xf32>) -> tensor<2x2x1x4xf32>
      stablehlo.return %mixed_2 : tensor<2x2x1x4xf32>
    }, {
      stablehlo.return %mixed : tensor<2x2x1x4xf32>
    }) : (tensor<i32>) -> (tensor<2x2x1x4xf32>)
    %mixed_heads_t = stablehlo.transpose %mixed_heads, dims = [0, 2, 1, 3] : (tensor<2x2x1x4xf32>) -> tensor<2x1x2x4xf32>
    %y = stablehlo.reshape %mixed_heads_t : (tensor<2x1x2x4xf32>) -> tensor<2x1x8xf32>
    return %y : tensor<2x1x8xf32>
  }
}
