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
    // dweight correlates x with dy, and sums over the batch.
    %dweight_io = stablehlo.convolution(%x, %dy)
      dim_numbers = [f, b, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [2, 2], pad = [[2, 2], [1, 1]], rhs_dilate = [2, 1]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<?x3x9x6xf32>, tensor<?x4x5x6xf32>) -> tensor<3x4x3x2xf32>
    %dweight = stablehlo.transpose %dweight_io, dims = [1, 0, 2, 3] : (tensor<3x4x3x2xf32>) -> tensor<4x3x3x2xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<?x4x5x6xf32>, tensor<f32>) -> tensor<4xf32>
    return %y, %dx, %dweight, %dbias : tensor<?x4x5x6xf32>, tensor<?x3x9x6xf32>, tensor<4x3x3x2xf32>, tensor<4xf32>
  }
}
