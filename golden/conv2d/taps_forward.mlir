// Forward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x6x5x4 --padding 1,1 --groups 4 --channels-last --spelling taps
module {
  func.func @main(
    %x: tensor<2x6x5x4xf32> loc("x"),
    %weight: tensor<4x1x3x3xf32> loc("weight"),
    %bias: tensor<4xf32> loc("bias")
  ) -> (
    tensor<2x6x5x4xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // Each kernel position's weights, side by side. Were they a matrix, XLA would undo the transpose with a layout.
    %weight_2d = stablehlo.reshape %weight : (tensor<4x1x3x3xf32>) -> tensor<4x9xf32>
    %by_position = stablehlo.transpose %weight_2d, dims = [1, 0] : (tensor<4x9xf32>) -> tensor<9x4xf32>
    // Spaced out, so that the positions do not all fall in the same few cache sets.
    %spaced = stablehlo.pad %by_position, %zero, low = [0, 0], high = [0, 12], interior = [0, 0] : (tensor<9x4xf32>, tensor<f32>) -> tensor<9x16xf32>
    %spaced_1d = stablehlo.reshape %spaced : (tensor<9x16xf32>) -> tensor<144xf32>
    %taps = stablehlo.optimization_barrier %spaced_1d : tensor<144xf32>
    // Pad once. Without the barrier the padding would be worked out again for every tap.
    %x_padded = stablehlo.pad %x, %zero, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x8x7x4xf32>
    %padded = stablehlo.optimization_barrier %x_padded : tensor<2x8x7x4xf32>
    // Start from the bias. Were it added last, XLA would repeat all the taps for each user of y.
    %shifted = stablehlo.slice %padded [0:2, 0:6, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w = stablehlo.slice %taps [0:4] : (tensor<144xf32>) -> tensor<4xf32>
    %w_b = stablehlo.broadcast_in_dim %w, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %row_sum = stablehlo.multiply %shifted, %w_b : tensor<2x6x5x4xf32>
    %shifted_2 = stablehlo.slice %padded [0:2, 0:6, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_2 = stablehlo.slice %taps [16:20] : (tensor<144xf32>) -> tensor<4xf32>
    %w_2_b = stablehlo.broadcast_in_dim %w_2, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_2_w_2_b = stablehlo.multiply %shifted_2, %w_2_b : tensor<2x6x5x4xf32>
    %row_sum_2 = stablehlo.add %row_sum, %shifted_2_w_2_b : tensor<2x6x5x4xf32>
    %shifted_3 = stablehlo.slice %padded [0:2, 0:6, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_3 = stablehlo.slice %taps [32:36] : (tensor<144xf32>) -> tensor<4xf32>
    %w_3_b = stablehlo.broadcast_in_dim %w_3, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_3_w_3_b = stablehlo.multiply %shifted_3, %w_3_b : tensor<2x6x5x4xf32>
    %row_sum_3 = stablehlo.add %row_sum_2, %shifted_3_w_3_b : tensor<2x6x5x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %total = stablehlo.add %bias_b, %row_sum_3 : tensor<2x6x5x4xf32>
    %shifted_4 = stablehlo.slice %padded [0:2, 1:7, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_4 = stablehlo.slice %taps [48:52] : (tensor<144xf32>) -> tensor<4xf32>
    %w_4_b = stablehlo.broadcast_in_dim %w_4, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %row_sum_4 = stablehlo.multiply %shifted_4, %w_4_b : tensor<2x6x5x4xf32>
    %shifted_5 = stablehlo.slice %padded [0:2, 1:7, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_5 = stablehlo.slice %taps [64:68] : (tensor<144xf32>) -> tensor<4xf32>
    %w_5_b = stablehlo.broadcast_in_dim %w_5, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_5_w_5_b = stablehlo.multiply %shifted_5, %w_5_b : tensor<2x6x5x4xf32>
    %row_sum_5 = stablehlo.add %row_sum_4, %shifted_5_w_5_b : tensor<2x6x5x4xf32>
    %shifted_6 = stablehlo.slice %padded [0:2, 1:7, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_6 = stablehlo.slice %taps [80:84] : (tensor<144xf32>) -> tensor<4xf32>
    %w_6_b = stablehlo.broadcast_in_dim %w_6, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_6_w_6_b = stablehlo.multiply %shifted_6, %w_6_b : tensor<2x6x5x4xf32>
    %row_sum_6 = stablehlo.add %row_sum_5, %shifted_6_w_6_b : tensor<2x6x5x4xf32>
    %total_2 = stablehlo.add %total, %row_sum_6 : tensor<2x6x5x4xf32>
    %shifted_7 = stablehlo.slice %padded [0:2, 2:8, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_7 = stablehlo.slice %taps [96:100] : (tensor<144xf32>) -> tensor<4xf32>
    %w_7_b = stablehlo.broadcast_in_dim %w_7, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %row_sum_7 = stablehlo.multiply %shifted_7, %w_7_b : tensor<2x6x5x4xf32>
    %shifted_8 = stablehlo.slice %padded [0:2, 2:8, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_8 = stablehlo.slice %taps [112:116] : (tensor<144xf32>) -> tensor<4xf32>
    %w_8_b = stablehlo.broadcast_in_dim %w_8, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_8_w_8_b = stablehlo.multiply %shifted_8, %w_8_b : tensor<2x6x5x4xf32>
    %row_sum_8 = stablehlo.add %row_sum_7, %shifted_8_w_8_b : tensor<2x6x5x4xf32>
    %shifted_9 = stablehlo.slice %padded [0:2, 2:8, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %w_9 = stablehlo.slice %taps [128:132] : (tensor<144xf32>) -> tensor<4xf32>
    %w_9_b = stablehlo.broadcast_in_dim %w_9, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_9_w_9_b = stablehlo.multiply %shifted_9, %w_9_b : tensor<2x6x5x4xf32>
    %row_sum_9 = stablehlo.add %row_sum_8, %shifted_9_w_9_b : tensor<2x6x5x4xf32>
    %y = stablehlo.add %total_2, %row_sum_9 : tensor<2x6x5x4xf32>
    return %y : tensor<2x6x5x4xf32>
  }
}
