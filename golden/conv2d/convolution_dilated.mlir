// Forward and backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape B,3,9,6 --features 4 --kernel 3,2 --stride 2,1 --padding same --dilation 2,2 --direction both
module {
  func.func @main(
    %x: tensor<?x3x9x6xf32> loc("x"),
    %weight: tensor<4x3x3x2xf32> loc("weight"),
    %bias: tensor<4xf32> loc("bias"),
    %dy: tensor<?x4x5x6xf32> loc("dy")
  ) -> (
    tensor<?x4x5x6xf32> {jax.result_info = "y"},
    tensor<?x3x9x6xf32> {jax.result_info = "dx"},
    tensor<4x3x3x2xf32> {jax.result_info = "dweight"},
    tensor<4xf32> {jax.result_info = "dbias"}
  ) {
    %size4 = stablehlo.constant dense<4> : tensor<1xi32>
    %size5 = stablehlo.constant dense<5> : tensor<1xi32>
    %size6 = stablehlo.constant dense<6> : tensor<1xi32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %size0 = stablehlo.constant dense<0> : tensor<1xi32>
    %size13 = stablehlo.constant dense<13> : tensor<1xi32>
    %size3 = stablehlo.constant dense<3> : tensor<1xi32>
    %size1 = stablehlo.constant dense<1> : tensor<1xi32>
    %size2 = stablehlo.constant dense<2> : tensor<1xi32>
    %size8 = stablehlo.constant dense<8> : tensor<1xi32>
    %size9 = stablehlo.constant dense<9> : tensor<1xi32>
    %size11 = stablehlo.constant dense<11> : tensor<1xi32>
    %size18 = stablehlo.constant dense<18> : tensor<1xi32>
    %product = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [2, 1], pad = [[2, 2], [1, 1]], rhs_dilate = [2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<?x3x9x6xf32>, tensor<4x3x3x2xf32>) -> tensor<?x4x5x6xf32>
    %B = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3x9x6xf32>) -> tensor<i32>
    %size_B = stablehlo.reshape %B : (tensor<i32>) -> tensor<1xi32>
    %shape_Bx4x5x6 = stablehlo.concatenate %size_B, %size4, %size5, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %bias_b = stablehlo.dynamic_broadcast_in_dim %bias, %shape_Bx4x5x6, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<4xf32>, tensor<4xi32>) -> tensor<?x4x5x6xf32>
    %y = stablehlo.add %product, %bias_b : tensor<?x4x5x6xf32>
    // dx is the transposed convolution: flip the kernel, and swap its in and out within each group.
    %by_group = stablehlo.reverse %weight, dims = [2, 3] : tensor<4x3x3x2xf32>
    %dx = stablehlo.convolution(%dy, %by_group)
      dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[2, 2], [1, 1]], lhs_dilate = [2, 1], rhs_dilate = [2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<?x4x5x6xf32>, tensor<4x3x3x2xf32>) -> tensor<?x3x9x6xf32>
    // Put each window's pixels side by side: first its columns, and then its rows.
    %x_nhwc = stablehlo.transpose %x, dims = [0, 2, 3, 1] : (tensor<?x3x9x6xf32>) -> tensor<?x9x6x3xf32>
    %windows = stablehlo.pad %x_nhwc, %zero, low = [0, 2, 1, 0], high = [0, 2, 1, 0], interior = [0, 0, 0, 0] : (tensor<?x9x6x3xf32>, tensor<f32>) -> tensor<?x13x8x3xf32>
    %shape_0x0x0x0 = stablehlo.concatenate %size0, %size0, %size0, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx13x6x3 = stablehlo.concatenate %size_B, %size13, %size6, %size3, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_1x1x1x1 = stablehlo.concatenate %size1, %size1, %size1, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted = stablehlo.real_dynamic_slice %windows, %shape_0x0x0x0, %shape_Bx13x6x3, %shape_1x1x1x1 : (tensor<?x13x8x3xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x13x6x3xf32>
    %shape_0x0x2x0 = stablehlo.concatenate %size0, %size0, %size2, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx13x8x3 = stablehlo.concatenate %size_B, %size13, %size8, %size3, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_2 = stablehlo.real_dynamic_slice %windows, %shape_0x0x2x0, %shape_Bx13x8x3, %shape_1x1x1x1 : (tensor<?x13x8x3xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x13x6x3xf32>
    %windows_2 = stablehlo.concatenate %shifted, %shifted_2, dim = 3 : (tensor<?x13x6x3xf32>, tensor<?x13x6x3xf32>) -> tensor<?x13x6x6xf32>
    %shape_Bx9x6x6 = stablehlo.concatenate %size_B, %size9, %size6, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_1x2x1x1 = stablehlo.concatenate %size1, %size2, %size1, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_3 = stablehlo.real_dynamic_slice %windows_2, %shape_0x0x0x0, %shape_Bx9x6x6, %shape_1x2x1x1 : (tensor<?x13x6x6xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x5x6x6xf32>
    %shape_0x2x0x0 = stablehlo.concatenate %size0, %size2, %size0, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx11x6x6 = stablehlo.concatenate %size_B, %size11, %size6, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_4 = stablehlo.real_dynamic_slice %windows_2, %shape_0x2x0x0, %shape_Bx11x6x6, %shape_1x2x1x1 : (tensor<?x13x6x6xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x5x6x6xf32>
    %shape_0x4x0x0 = stablehlo.concatenate %size0, %size4, %size0, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx13x6x6 = stablehlo.concatenate %size_B, %size13, %size6, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_5 = stablehlo.real_dynamic_slice %windows_2, %shape_0x4x0x0, %shape_Bx13x6x6, %shape_1x2x1x1 : (tensor<?x13x6x6xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x5x6x6xf32>
    %windows_3 = stablehlo.concatenate %shifted_3, %shifted_4, %shifted_5, dim = 3 : (tensor<?x5x6x6xf32>, tensor<?x5x6x6xf32>, tensor<?x5x6x6xf32>) -> tensor<?x5x6x18xf32>
    %dy_nhwc = stablehlo.transpose %dy, dims = [0, 2, 3, 1] : (tensor<?x4x5x6xf32>) -> tensor<?x5x6x4xf32>
    %shape_Bx5x6x4x1 = stablehlo.concatenate %size_B, %size5, %size6, %size4, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xi32>
    %dy_nhwc_b = stablehlo.dynamic_broadcast_in_dim %dy_nhwc, %shape_Bx5x6x4x1, dims = [0, 1, 2, 3] {known_nonexpanding_dimensions = array<i64: 0, 1, 2, 3>} : (tensor<?x5x6x4xf32>, tensor<5xi32>) -> tensor<?x5x6x4x1xf32>
    %shape_Bx5x6x18x1 = stablehlo.concatenate %size_B, %size5, %size6, %size18, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xi32>
    %windows_3_b = stablehlo.dynamic_broadcast_in_dim %windows_3, %shape_Bx5x6x18x1, dims = [0, 1, 2, 3] {known_nonexpanding_dimensions = array<i64: 0, 1, 2, 3>} : (tensor<?x5x6x18xf32>, tensor<5xi32>) -> tensor<?x5x6x18x1xf32>
    %dmatrix_dot = stablehlo.dot_general %dy_nhwc_b, %windows_3_b, batching_dims = [4] x [4], contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [HIGHEST, HIGHEST] : (tensor<?x5x6x4x1xf32>, tensor<?x5x6x18x1xf32>) -> tensor<1x4x18xf32>
    %dmatrix_dot_4d = stablehlo.reshape %dmatrix_dot : (tensor<1x4x18xf32>) -> tensor<4x3x2x3xf32>
    %dweight = stablehlo.transpose %dmatrix_dot_4d, dims = [0, 3, 1, 2] : (tensor<4x3x2x3xf32>) -> tensor<4x3x3x2xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<?x4x5x6xf32>, tensor<f32>) -> tensor<4xf32>
    return %y, %dx, %dweight, %dbias : tensor<?x4x5x6xf32>, tensor<?x3x9x6xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>
  }
}
