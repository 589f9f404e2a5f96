// Forward and backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 1x2x4x5 --kernel 3,2 --padding 1,0 --no-bias --direction both
module {
  func.func @main(
    %x: tensor<1x2x4x5xf32> loc("x"),
    %weight: tensor<2x2x3x2xf32> loc("weight"),
    %dy: tensor<1x2x4x4xf32> loc("dy")
  ) -> (
    tensor<1x2x4x4xf32> {jax.result_info = "y"},
    tensor<1x2x4x5xf32> {jax.result_info = "dx"},
    tensor<2x2x3x2xf32> {jax.result_info = "dweight"}
  ) {
    %y = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 1], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<1x2x4x5xf32>, tensor<2x2x3x2xf32>) -> tensor<1x2x4x4xf32>
    // dx is the transposed convolution: flip the kernel, and swap its in and out within each group.
    %by_group = stablehlo.reverse %weight, dims = [2, 3] : tensor<2x2x3x2xf32>
    %dx = stablehlo.convolution(%dy, %by_group)
      dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<1x2x4x4xf32>, tensor<2x2x3x2xf32>) -> tensor<1x2x4x5xf32>
    // dweight correlates x with dy, and sums over the batch.
    %dweight_io = stablehlo.convolution(%x, %dy)
      dim_numbers = [f, b, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 1], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<1x2x4x5xf32>, tensor<1x2x4x4xf32>) -> tensor<2x2x3x2xf32>
    %dweight = stablehlo.transpose %dweight_io, dims = [1, 0, 2, 3] : (tensor<2x2x3x2xf32>) -> tensor<2x2x3x2xf32>
    return %y, %dx, %dweight : tensor<1x2x4x4xf32>, tensor<1x2x4x5xf32>, tensor<2x2x3x2xf32>
  }
}
