// Forward and backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x6x5x4 --padding 1,1 --groups 4 --channels-last --direction both --spelling convolution
module {
  func.func @main(
    %x: tensor<2x6x5x4xf32> loc("x"),
    %weight: tensor<4x1x3x3xf32> loc("weight"),
    %bias: tensor<4xf32> loc("bias"),
    %dy: tensor<2x6x5x4xf32> loc("dy")
  ) -> (
    tensor<2x6x5x4xf32> {jax.result_info = "y"},
    tensor<2x6x5x4xf32> {jax.result_info = "dx"},
    tensor<4x1x3x3xf32> {jax.result_info = "dweight"},
    tensor<4xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %product = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 4 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x6x5x4xf32>, tensor<4x1x3x3xf32>) -> tensor<2x6x5x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<4xf32>) -> tensor<2x6x5x4xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x6x5x4xf32>
    // dx is the transposed convolution: flip the kernel, and swap its in and out within each group.
    %weight_flipped = stablehlo.reverse %weight, dims = [2, 3] : tensor<4x1x3x3xf32>
    %by_group = stablehlo.reshape %weight_flipped : (tensor<4x1x3x3xf32>) -> tensor<4x1x1x3x3xf32>
    %by_group_t = stablehlo.transpose %by_group, dims = [1, 0, 2, 3, 4] : (tensor<4x1x1x3x3xf32>) -> tensor<1x4x1x3x3xf32>
    %adjoint = stablehlo.reshape %by_group_t : (tensor<1x4x1x3x3xf32>) -> tensor<1x4x3x3xf32>
    %dx = stablehlo.convolution(%dy, %adjoint)
      dim_numbers = [b, 0, 1, f]x[i, o, 0, 1]->[b, 0, 1, f], window = {stride = [1, 1], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 4 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x6x5x4xf32>, tensor<1x4x3x3xf32>) -> tensor<2x6x5x4xf32>
    // dweight correlates x with dy, and sums over the batch.
    %dweight_io = stablehlo.convolution(%x, %dy)
      dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 4 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x6x5x4xf32>, tensor<2x6x5x4xf32>) -> tensor<1x4x3x3xf32>
    %dweight = stablehlo.transpose %dweight_io, dims = [1, 0, 2, 3] : (tensor<1x4x3x3xf32>) -> tensor<4x1x3x3xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x6x5x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %y, %dx, %dweight, %dbias : tensor<2x6x5x4xf32>, tensor<2x6x5x4xf32>, tensor<4x1x3x3xf32>, tensor<4xf32>
  }
}
