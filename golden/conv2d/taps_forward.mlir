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
    // One row of weights for each kernel position.
    %weight_2d = stablehlo.reshape %weight : (tensor<4x1x3x3xf32>) -> tensor<4x9xf32>
    %taps = stablehlo.transpose %weight_2d, dims = [1, 0] : (tensor<4x9xf32>) -> tensor<9x4xf32>
    // Pad once. Without the barrier the padding would be worked out again for every tap.
    %x_padded = stablehlo.pad %x, %zero, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x8x7x4xf32>
    %padded = stablehlo.optimization_barrier %x_padded : tensor<2x8x7x4xf32>
    // Start from the bias. Were it added last, XLA would repeat all the taps for each user of y.
    %shifted = stablehlo.slice %padded [0:2, 0:6, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_0 = stablehlo.slice %taps [0:1, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w = stablehlo.reshape %taps_at_0 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_b = stablehlo.broadcast_in_dim %w, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_w_b = stablehlo.multiply %shifted, %w_b : tensor<2x6x5x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %total = stablehlo.add %bias_b, %shifted_w_b : tensor<2x6x5x4xf32>
    %shifted_2 = stablehlo.slice %padded [0:2, 0:6, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_1 = stablehlo.slice %taps [1:2, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_2 = stablehlo.reshape %taps_at_1 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_2_b = stablehlo.broadcast_in_dim %w_2, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_2_w_2_b = stablehlo.multiply %shifted_2, %w_2_b : tensor<2x6x5x4xf32>
    %total_2 = stablehlo.add %total, %shifted_2_w_2_b : tensor<2x6x5x4xf32>
    %shifted_3 = stablehlo.slice %padded [0:2, 0:6, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_2 = stablehlo.slice %taps [2:3, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_3 = stablehlo.reshape %taps_at_2 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_3_b = stablehlo.broadcast_in_dim %w_3, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_3_w_3_b = stablehlo.multiply %shifted_3, %w_3_b : tensor<2x6x5x4xf32>
    %total_3 = stablehlo.add %total_2, %shifted_3_w_3_b : tensor<2x6x5x4xf32>
    %shifted_4 = stablehlo.slice %padded [0:2, 1:7, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_3 = stablehlo.slice %taps [3:4, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_4 = stablehlo.reshape %taps_at_3 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_4_b = stablehlo.broadcast_in_dim %w_4, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_4_w_4_b = stablehlo.multiply %shifted_4, %w_4_b : tensor<2x6x5x4xf32>
    %total_4 = stablehlo.add %total_3, %shifted_4_w_4_b : tensor<2x6x5x4xf32>
    %shifted_5 = stablehlo.slice %padded [0:2, 1:7, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_4 = stablehlo.slice %taps [4:5, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_5 = stablehlo.reshape %taps_at_4 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_5_b = stablehlo.broadcast_in_dim %w_5, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_5_w_5_b = stablehlo.multiply %shifted_5, %w_5_b : tensor<2x6x5x4xf32>
    %total_5 = stablehlo.add %total_4, %shifted_5_w_5_b : tensor<2x6x5x4xf32>
    %shifted_6 = stablehlo.slice %padded [0:2, 1:7, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_5 = stablehlo.slice %taps [5:6, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_6 = stablehlo.reshape %taps_at_5 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_6_b = stablehlo.broadcast_in_dim %w_6, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_6_w_6_b = stablehlo.multiply %shifted_6, %w_6_b : tensor<2x6x5x4xf32>
    %total_6 = stablehlo.add %total_5, %shifted_6_w_6_b : tensor<2x6x5x4xf32>
    %shifted_7 = stablehlo.slice %padded [0:2, 2:8, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_6 = stablehlo.slice %taps [6:7, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_7 = stablehlo.reshape %taps_at_6 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_7_b = stablehlo.broadcast_in_dim %w_7, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_7_w_7_b = stablehlo.multiply %shifted_7, %w_7_b : tensor<2x6x5x4xf32>
    %total_7 = stablehlo.add %total_6, %shifted_7_w_7_b : tensor<2x6x5x4xf32>
    %shifted_8 = stablehlo.slice %padded [0:2, 2:8, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_7 = stablehlo.slice %taps [7:8, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_8 = stablehlo.reshape %taps_at_7 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_8_b = stablehlo.broadcast_in_dim %w_8, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_8_w_8_b = stablehlo.multiply %shifted_8, %w_8_b : tensor<2x6x5x4xf32>
    %total_8 = stablehlo.add %total_7, %shifted_8_w_8_b : tensor<2x6x5x4xf32>
    %shifted_9 = stablehlo.slice %padded [0:2, 2:8, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %taps_at_8 = stablehlo.slice %taps [8:9, 0:4] : (tensor<9x4xf32>) -> tensor<1x4xf32>
    %w_9 = stablehlo.reshape %taps_at_8 : (tensor<1x4xf32>) -> tensor<4xf32>
    %w_9_b = stablehlo.broadcast_in_dim %w_9, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_9_w_9_b = stablehlo.multiply %shifted_9, %w_9_b : tensor<2x6x5x4xf32>
    %y = stablehlo.add %total_8, %shifted_9_w_9_b : tensor<2x6x5x4xf32>
    return %y : tensor<2x6x5x4xf32>
  }
}
