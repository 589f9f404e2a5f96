// Forward and backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x3x8x13 --features 5 --kernel 4,4 --stride 4,4 --direction both --spelling convolution
module {
  func.func @main(
    %x: tensor<2x3x8x13xf32> loc("x"),
    %weight: tensor<5x3x4x4xf32> loc("weight"),
    %bias: tensor<5xf32> loc("bias"),
    %dy: tensor<2x5x2x3xf32> loc("dy")
  ) -> (
    tensor<2x5x2x3xf32> {jax.result_info = "y"},
    tensor<2x3x8x13xf32> {jax.result_info = "dx"},
    tensor<5x3x4x4xf32> {jax.result_info = "dweight"},
    tensor<5xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %product = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [4, 4], pad = [[0, 0], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x3x8x13xf32>, tensor<5x3x4x4xf32>) -> tensor<2x5x2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<5xf32>) -> tensor<2x5x2x3xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x5x2x3xf32>
    // dx is the transposed convolution: flip the kernel, and swap its in and out within each group.
    %by_group = stablehlo.reverse %weight, dims = [2, 3] : tensor<5x3x4x4xf32>
    %dx = stablehlo.convolution(%dy, %by_group)
      dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[3, 3], [3, 4]], lhs_dilate = [4, 4]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x5x2x3xf32>, tensor<5x3x4x4xf32>) -> tensor<2x3x8x13xf32>
    // dweight correlates x with dy, and sums over the batch.
    %dweight_io = stablehlo.convolution(%x, %dy)
      dim_numbers = [f, b, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[0, 0], [0, -1]], rhs_dilate = [4, 4]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x3x8x13xf32>, tensor<2x5x2x3xf32>) -> tensor<3x5x4x4xf32>
    %dweight = stablehlo.transpose %dweight_io, dims = [1, 0, 2, 3] : (tensor<3x5x4x4xf32>) -> tensor<5x3x4x4xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x5x2x3xf32>, tensor<f32>) -> tensor<5xf32>
    return %y, %dx, %dweight, %dbias : tensor<2x5x2x3xf32>, tensor<2x3x8x13xf32>, tensor<5x3x4x4xf32>, tensor<5xf32>
  }
}
