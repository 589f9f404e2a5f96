// Backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape B,3,6,7 --features 5 --kernel 3,2 --stride 2,2 --padding 1,1 --direction backward --spelling windows
module {
  func.func @main(
    %x: tensor<?x3x6x7xf32> loc("x"),
    %weight: tensor<5x3x3x2xf32> loc("weight"),
    %bias: tensor<5xf32> loc("bias"),
    %dy: tensor<?x5x3x4xf32> loc("dy")
  ) -> (
    tensor<?x3x6x7xf32> {jax.result_info = "dx"},
    tensor<5x3x3x2xf32> {jax.result_info = "dweight"},
    tensor<5xf32> {jax.result_info = "dbias"}
  ) {
    %size5 = stablehlo.constant dense<5> : tensor<1xi32>
    %size3 = stablehlo.constant dense<3> : tensor<1xi32>
    %size4 = stablehlo.constant dense<4> : tensor<1xi32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %size0 = stablehlo.constant dense<0> : tensor<1xi32>
    %size8 = stablehlo.constant dense<8> : tensor<1xi32>
    %size7 = stablehlo.constant dense<7> : tensor<1xi32>
    %size1 = stablehlo.constant dense<1> : tensor<1xi32>
    %size2 = stablehlo.constant dense<2> : tensor<1xi32>
    %size6 = stablehlo.constant dense<6> : tensor<1xi32>
    %size18 = stablehlo.constant dense<18> : tensor<1xi32>
    %B = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3x6x7xf32>) -> tensor<i32>
    %size_B = stablehlo.reshape %B : (tensor<i32>) -> tensor<1xi32>
    // dx is the transposed convolution: flip the kernel, and swap its in and out within each group.
    %by_group = stablehlo.reverse %weight, dims = [2, 3] : tensor<5x3x3x2xf32>
    %dx = stablehlo.convolution(%dy, %by_group)
      dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 2], [0, 1]], lhs_dilate = [2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<?x5x3x4xf32>, tensor<5x3x3x2xf32>) -> tensor<?x3x6x7xf32>
    // Put each window's pixels side by side: first its columns, and then its rows.
    %x_nhwc = stablehlo.transpose %x, dims = [0, 2, 3, 1] : (tensor<?x3x6x7xf32>) -> tensor<?x6x7x3xf32>
    %windows = stablehlo.pad %x_nhwc, %zero, low = [0, 1, 1, 0], high = [0, 1, 1, 0], interior = [0, 0, 0, 0] : (tensor<?x6x7x3xf32>, tensor<f32>) -> tensor<?x8x9x3xf32>
    %shape_0x0x0x0 = stablehlo.concatenate %size0, %size0, %size0, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx8x7x3 = stablehlo.concatenate %size_B, %size8, %size7, %size3, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_1x1x2x1 = stablehlo.concatenate %size1, %size1, %size2, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted = stablehlo.real_dynamic_slice %windows, %shape_0x0x0x0, %shape_Bx8x7x3, %shape_1x1x2x1 : (tensor<?x8x9x3xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x8x4x3xf32>
    %shape_0x0x1x0 = stablehlo.concatenate %size0, %size0, %size1, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx8x8x3 = stablehlo.concatenate %size_B, %size8, %size8, %size3, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_2 = stablehlo.real_dynamic_slice %windows, %shape_0x0x1x0, %shape_Bx8x8x3, %shape_1x1x2x1 : (tensor<?x8x9x3xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x8x4x3xf32>
    %windows_2 = stablehlo.concatenate %shifted, %shifted_2, dim = 3 : (tensor<?x8x4x3xf32>, tensor<?x8x4x3xf32>) -> tensor<?x8x4x6xf32>
    %shape_Bx5x4x6 = stablehlo.concatenate %size_B, %size5, %size4, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_1x2x1x1 = stablehlo.concatenate %size1, %size2, %size1, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_3 = stablehlo.real_dynamic_slice %windows_2, %shape_0x0x0x0, %shape_Bx5x4x6, %shape_1x2x1x1 : (tensor<?x8x4x6xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x3x4x6xf32>
    %shape_0x1x0x0 = stablehlo.concatenate %size0, %size1, %size0, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx6x4x6 = stablehlo.concatenate %size_B, %size6, %size4, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_4 = stablehlo.real_dynamic_slice %windows_2, %shape_0x1x0x0, %shape_Bx6x4x6, %shape_1x2x1x1 : (tensor<?x8x4x6xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x3x4x6xf32>
    %shape_0x2x0x0 = stablehlo.concatenate %size0, %size2, %size0, %size0, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shape_Bx7x4x6 = stablehlo.concatenate %size_B, %size7, %size4, %size6, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %shifted_5 = stablehlo.real_dynamic_slice %windows_2, %shape_0x2x0x0, %shape_Bx7x4x6, %shape_1x2x1x1 : (tensor<?x8x4x6xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<?x3x4x6xf32>
    %windows_3 = stablehlo.concatenate %shifted_3, %shifted_4, %shifted_5, dim = 3 : (tensor<?x3x4x6xf32>, tensor<?x3x4x6xf32>, tensor<?x3x4x6xf32>) -> tensor<?x3x4x18xf32>
    %dy_nhwc = stablehlo.transpose %dy, dims = [0, 2, 3, 1] : (tensor<?x5x3x4xf32>) -> tensor<?x3x4x5xf32>
    %shape_Bx3x4x5x1 = stablehlo.concatenate %size_B, %size3, %size4, %size5, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xi32>
    %dy_nhwc_b = stablehlo.dynamic_broadcast_in_dim %dy_nhwc, %shape_Bx3x4x5x1, dims = [0, 1, 2, 3] {known_nonexpanding_dimensions = array<i64: 0, 1, 2, 3>} : (tensor<?x3x4x5xf32>, tensor<5xi32>) -> tensor<?x3x4x5x1xf32>
    %shape_Bx3x4x18x1 = stablehlo.concatenate %size_B, %size3, %size4, %size18, %size1, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<5xi32>
    %windows_3_b = stablehlo.dynamic_broadcast_in_dim %windows_3, %shape_Bx3x4x18x1, dims = [0, 1, 2, 3] {known_nonexpanding_dimensions = array<i64: 0, 1, 2, 3>} : (tensor<?x3x4x18xf32>, tensor<5xi32>) -> tensor<?x3x4x18x1xf32>
    %dmatrix_dot = stablehlo.dot_general %dy_nhwc_b, %windows_3_b, batching_dims = [4] x [4], contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [HIGHEST, HIGHEST] : (tensor<?x3x4x5x1xf32>, tensor<?x3x4x18x1xf32>) -> tensor<1x5x18xf32>
    %dmatrix_dot_4d = stablehlo.reshape %dmatrix_dot : (tensor<1x5x18xf32>) -> tensor<5x3x2x3xf32>
    %dweight = stablehlo.transpose %dmatrix_dot_4d, dims = [0, 3, 1, 2] : (tensor<5x3x2x3xf32>) -> tensor<5x3x3x2xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<?x5x3x4xf32>, tensor<f32>) -> tensor<5xf32>
    return %dx, %dweight, %dbias : tensor<?x3x6x7xf32>, tensor<5x3x3x2xf32>, tensor<5xf32>
  }
}
