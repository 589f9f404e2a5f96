// Forward of attention: y = softmax(q @ transpose(k) / sqrt(d)) @ v, for each head of width d.
// stablehlo-emit gen attention --shape 2x5x12 --heads 3 --spelling plain
module {
  func.func @main(
    %q: tensor<2x5x12xf32> loc("q"),
    %k: tensor<2x5x12xf32> loc("k"),
    %v: tensor<2x5x12xf32> loc("v")
  ) -> (
    tensor<2x5x12xf32> {jax.result_info = "y"}
  ) {
    %scale = stablehlo.constant dense<0.5> : tensor<2x3x5x5xf32>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %q_4d = stablehlo.reshape %q : (tensor<2x5x12xf32>) -> tensor<2x5x3x4xf32>
    %q_heads = stablehlo.transpose %q_4d, dims = [0, 2, 1, 3] : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
    %k_4d = stablehlo.reshape %k : (tensor<2x5x12xf32>) -> tensor<2x5x3x4xf32>
    %k_heads = stablehlo.transpose %k_4d, dims = [0, 2, 1, 3] : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
    %v_4d = stablehlo.reshape %v : (tensor<2x5x12xf32>) -> tensor<2x5x3x4xf32>
    %v_heads = stablehlo.transpose %v_4d, dims = [0, 2, 1, 3] : (tensor<2x5x3x4xf32>) -> tensor<2x3x5x4xf32>
    %q_heads_dot_k_heads = stablehlo.dot_general %q_heads, %k_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x3x5x4xf32>, tensor<2x3x5x4xf32>) -> tensor<2x3x5x5xf32>
    %scores = stablehlo.multiply %q_heads_dot_k_heads, %scale : tensor<2x3x5x5xf32>
    // Softmax over the keys, shifted so that exp cannot overflow.
    %max_scores = stablehlo.reduce(%scores init: %neg_inf) applies stablehlo.maximum across dimensions = [3] : (tensor<2x3x5x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
    %max_scores_b = stablehlo.broadcast_in_dim %max_scores, dims = [0, 1, 2] : (tensor<2x3x5xf32>) -> tensor<2x3x5x5xf32>
    %shifted = stablehlo.subtract %scores, %max_scores_b : tensor<2x3x5x5xf32>
    %e = stablehlo.exponential %shifted : tensor<2x3x5x5xf32>
    %sum_e = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<2x3x5x5xf32>, tensor<f32>) -> tensor<2x3x5xf32>
    %sum_e_b = stablehlo.broadcast_in_dim %sum_e, dims = [0, 1, 2] : (tensor<2x3x5xf32>) -> tensor<2x3x5x5xf32>
    %probabilities = stablehlo.divide %e, %sum_e_b : tensor<2x3x5x5xf32>
    %y_heads = stablehlo.dot_general %probabilities, %v_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x5x5xf32>, tensor<2x3x5x4xf32>) -> tensor<2x3x5x4xf32>
    %y_heads_t = stablehlo.transpose %y_heads, dims = [0, 2, 1, 3] : (tensor<2x3x5x4xf32>) -> tensor<2x5x3x4xf32>
    %y = stablehlo.reshape %y_heads_t : (tensor<2x5x3x4xf32>) -> tensor<2x5x12xf32>
    return %y : tensor<2x5x12xf32>
  }
}
