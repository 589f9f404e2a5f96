// Backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x6x5x4 --padding 1,1 --groups 4 --channels-last --direction backward --spelling taps
module {
  func.func @main(
    %x: tensor<2x6x5x4xf32> loc("x"),
    %weight: tensor<4x1x3x3xf32> loc("weight"),
    %bias: tensor<4xf32> loc("bias"),
    %dy: tensor<2x6x5x4xf32> loc("dy")
  ) -> (
    tensor<2x6x5x4xf32> {jax.result_info = "dx"},
    tensor<4x1x3x3xf32> {jax.result_info = "dweight"},
    tensor<4xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dtaps = stablehlo.constant dense<0.0> : tensor<9x4xf32>
    %start = stablehlo.constant dense<0> : tensor<i32>
    %stop = stablehlo.constant dense<9> : tensor<i32>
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
    %w = stablehlo.slice %taps [0:4] : (tensor<144xf32>) -> tensor<4xf32>
    %w_b = stablehlo.broadcast_in_dim %w, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_2 = stablehlo.slice %taps [16:20] : (tensor<144xf32>) -> tensor<4xf32>
    %w_2_b = stablehlo.broadcast_in_dim %w_2, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_3 = stablehlo.slice %taps [32:36] : (tensor<144xf32>) -> tensor<4xf32>
    %w_3_b = stablehlo.broadcast_in_dim %w_3, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_4 = stablehlo.slice %taps [48:52] : (tensor<144xf32>) -> tensor<4xf32>
    %w_4_b = stablehlo.broadcast_in_dim %w_4, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_5 = stablehlo.slice %taps [64:68] : (tensor<144xf32>) -> tensor<4xf32>
    %w_5_b = stablehlo.broadcast_in_dim %w_5, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_6 = stablehlo.slice %taps [80:84] : (tensor<144xf32>) -> tensor<4xf32>
    %w_6_b = stablehlo.broadcast_in_dim %w_6, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_7 = stablehlo.slice %taps [96:100] : (tensor<144xf32>) -> tensor<4xf32>
    %w_7_b = stablehlo.broadcast_in_dim %w_7, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_8 = stablehlo.slice %taps [112:116] : (tensor<144xf32>) -> tensor<4xf32>
    %w_8_b = stablehlo.broadcast_in_dim %w_8, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %w_9 = stablehlo.slice %taps [128:132] : (tensor<144xf32>) -> tensor<4xf32>
    %w_9_b = stablehlo.broadcast_in_dim %w_9, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    // dx slides the flipped kernel over dy.
    %dy_padded = stablehlo.pad %dy, %zero, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<2x8x7x4xf32>
    %source = stablehlo.optimization_barrier %dy_padded : tensor<2x8x7x4xf32>
    %shifted = stablehlo.slice %source [0:2, 0:6, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %row_sum = stablehlo.multiply %shifted, %w_9_b : tensor<2x6x5x4xf32>
    %shifted_2 = stablehlo.slice %source [0:2, 0:6, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_2_w_8_b = stablehlo.multiply %shifted_2, %w_8_b : tensor<2x6x5x4xf32>
    %row_sum_2 = stablehlo.add %row_sum, %shifted_2_w_8_b : tensor<2x6x5x4xf32>
    %shifted_3 = stablehlo.slice %source [0:2, 0:6, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_3_w_7_b = stablehlo.multiply %shifted_3, %w_7_b : tensor<2x6x5x4xf32>
    %row_sum_3 = stablehlo.add %row_sum_2, %shifted_3_w_7_b : tensor<2x6x5x4xf32>
    %shifted_4 = stablehlo.slice %source [0:2, 1:7, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %row_sum_4 = stablehlo.multiply %shifted_4, %w_6_b : tensor<2x6x5x4xf32>
    %shifted_5 = stablehlo.slice %source [0:2, 1:7, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_5_w_5_b = stablehlo.multiply %shifted_5, %w_5_b : tensor<2x6x5x4xf32>
    %row_sum_5 = stablehlo.add %row_sum_4, %shifted_5_w_5_b : tensor<2x6x5x4xf32>
    %shifted_6 = stablehlo.slice %source [0:2, 1:7, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_6_w_4_b = stablehlo.multiply %shifted_6, %w_4_b : tensor<2x6x5x4xf32>
    %row_sum_6 = stablehlo.add %row_sum_5, %shifted_6_w_4_b : tensor<2x6x5x4xf32>
    %total = stablehlo.add %row_sum_3, %row_sum_6 : tensor<2x6x5x4xf32>
    %shifted_7 = stablehlo.slice %source [0:2, 2:8, 0:5, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %row_sum_7 = stablehlo.multiply %shifted_7, %w_3_b : tensor<2x6x5x4xf32>
    %shifted_8 = stablehlo.slice %source [0:2, 2:8, 1:6, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_8_w_2_b = stablehlo.multiply %shifted_8, %w_2_b : tensor<2x6x5x4xf32>
    %row_sum_8 = stablehlo.add %row_sum_7, %shifted_8_w_2_b : tensor<2x6x5x4xf32>
    %shifted_9 = stablehlo.slice %source [0:2, 2:8, 2:7, 0:4] : (tensor<2x8x7x4xf32>) -> tensor<2x6x5x4xf32>
    %shifted_9_w_b = stablehlo.multiply %shifted_9, %w_b : tensor<2x6x5x4xf32>
    %row_sum_9 = stablehlo.add %row_sum_8, %shifted_9_w_b : tensor<2x6x5x4xf32>
    %dx = stablehlo.add %total, %row_sum_9 : tensor<2x6x5x4xf32>
    // Each tap's gradient sums dy times the pixels it met. Blocks of rows are added first, so that less is stored.
    %tap_end, %dtaps_2 = stablehlo.while(%tap = %start, %dtaps_3 = %dtaps) : tensor<i32>, tensor<9x4xf32>
    cond {
      %tap$more = stablehlo.compare LT, %tap, %stop : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %tap$more : tensor<i1>
    } do {
      %three = stablehlo.constant dense<3> : tensor<i32>
      %at0 = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %two = stablehlo.constant dense<2> : tensor<i32>
      %four = stablehlo.constant dense<4> : tensor<i32>
      %c5 = stablehlo.constant dense<5> : tensor<i32>
      %zero_2 = stablehlo.constant dense<0.0> : tensor<f32>
      %row = stablehlo.divide %tap, %three : tensor<i32>
      %row_three = stablehlo.multiply %row, %three : tensor<i32>
      %column = stablehlo.subtract %tap, %row_three : tensor<i32>
      %met = stablehlo.dynamic_slice %padded, %at0, %row, %column, %at0, sizes = [2, 1, 5, 4] : (tensor<2x8x7x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x5x4xf32>
      %dy_at_0 = stablehlo.slice %dy [0:2, 0:1, 0:5, 0:4] : (tensor<2x6x5x4xf32>) -> tensor<2x1x5x4xf32>
      %partial = stablehlo.multiply %met, %dy_at_0 : tensor<2x1x5x4xf32>
      %row_plus_one = stablehlo.add %row, %one : tensor<i32>
      %met_2 = stablehlo.dynamic_slice %padded, %at0, %row_plus_one, %column, %at0, sizes = [2, 1, 5, 4] : (tensor<2x8x7x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x5x4xf32>
      %dy_at_1 = stablehlo.slice %dy [0:2, 1:2, 0:5, 0:4] : (tensor<2x6x5x4xf32>) -> tensor<2x1x5x4xf32>
      %met_2_dy_at_1 = stablehlo.multiply %met_2, %dy_at_1 : tensor<2x1x5x4xf32>
      %partial_2 = stablehlo.add %partial, %met_2_dy_at_1 : tensor<2x1x5x4xf32>
      %row_plus_two = stablehlo.add %row, %two : tensor<i32>
      %met_3 = stablehlo.dynamic_slice %padded, %at0, %row_plus_two, %column, %at0, sizes = [2, 1, 5, 4] : (tensor<2x8x7x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x5x4xf32>
      %dy_at_2 = stablehlo.slice %dy [0:2, 2:3, 0:5, 0:4] : (tensor<2x6x5x4xf32>) -> tensor<2x1x5x4xf32>
      %met_3_dy_at_2 = stablehlo.multiply %met_3, %dy_at_2 : tensor<2x1x5x4xf32>
      %partial_3 = stablehlo.add %partial_2, %met_3_dy_at_2 : tensor<2x1x5x4xf32>
      %row_plus_three = stablehlo.add %row, %three : tensor<i32>
      %met_4 = stablehlo.dynamic_slice %padded, %at0, %row_plus_three, %column, %at0, sizes = [2, 1, 5, 4] : (tensor<2x8x7x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x5x4xf32>
      %dy_at_3 = stablehlo.slice %dy [0:2, 3:4, 0:5, 0:4] : (tensor<2x6x5x4xf32>) -> tensor<2x1x5x4xf32>
      %met_4_dy_at_3 = stablehlo.multiply %met_4, %dy_at_3 : tensor<2x1x5x4xf32>
      %partial_4 = stablehlo.add %partial_3, %met_4_dy_at_3 : tensor<2x1x5x4xf32>
      %row_plus_four = stablehlo.add %row, %four : tensor<i32>
      %met_5 = stablehlo.dynamic_slice %padded, %at0, %row_plus_four, %column, %at0, sizes = [2, 1, 5, 4] : (tensor<2x8x7x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x5x4xf32>
      %dy_at_4 = stablehlo.slice %dy [0:2, 4:5, 0:5, 0:4] : (tensor<2x6x5x4xf32>) -> tensor<2x1x5x4xf32>
      %met_5_dy_at_4 = stablehlo.multiply %met_5, %dy_at_4 : tensor<2x1x5x4xf32>
      %partial_5 = stablehlo.add %partial_4, %met_5_dy_at_4 : tensor<2x1x5x4xf32>
      %row_plus_c5 = stablehlo.add %row, %c5 : tensor<i32>
      %met_6 = stablehlo.dynamic_slice %padded, %at0, %row_plus_c5, %column, %at0, sizes = [2, 1, 5, 4] : (tensor<2x8x7x4xf32>, tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x1x5x4xf32>
      %dy_at_5 = stablehlo.slice %dy [0:2, 5:6, 0:5, 0:4] : (tensor<2x6x5x4xf32>) -> tensor<2x1x5x4xf32>
      %met_6_dy_at_5 = stablehlo.multiply %met_6, %dy_at_5 : tensor<2x1x5x4xf32>
      %partial_6 = stablehlo.add %partial_5, %met_6_dy_at_5 : tensor<2x1x5x4xf32>
      %partial_6_fenced = stablehlo.reduce_precision %partial_6, format = e8m23 : tensor<2x1x5x4xf32>
      %sum_partial_6_fenced = stablehlo.reduce(%partial_6_fenced init: %zero_2) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x1x5x4xf32>, tensor<f32>) -> tensor<4xf32>
      %dtap = stablehlo.reshape %sum_partial_6_fenced : (tensor<4xf32>) -> tensor<1x4xf32>
      %dtaps_4 = stablehlo.dynamic_update_slice %dtaps_3, %dtap, %tap, %at0 : (tensor<9x4xf32>, tensor<1x4xf32>, tensor<i32>, tensor<i32>) -> tensor<9x4xf32>
      %tap_plus_one = stablehlo.add %tap, %one : tensor<i32>
      stablehlo.return %tap_plus_one, %dtaps_4 : tensor<i32>, tensor<9x4xf32>
    }
    %dtaps_2_t = stablehlo.transpose %dtaps_2, dims = [1, 0] : (tensor<9x4xf32>) -> tensor<4x9xf32>
    %dweight = stablehlo.reshape %dtaps_2_t : (tensor<4x9xf32>) -> tensor<4x1x3x3xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %dx, %dweight, %dbias : tensor<2x6x5x4xf32>, tensor<4x1x3x3xf32>, tensor<4xf32>
  }
}
