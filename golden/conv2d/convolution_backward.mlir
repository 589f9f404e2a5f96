// Backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x4x8x7 --features 6 --kernel 3,2 --stride 2,2 --padding 1,1 --groups 2 --direction backward --spelling convolution
module {
  func.func @main(
    %x: tensor<2x4x8x7xf32> loc("x"),
    %weight: tensor<6x2x3x2xf32> loc("weight"),
    %bias: tensor<6xf32> loc("bias"),
    %dy: tensor<2x6x4x4xf32> loc("dy")
  ) -> (
    tensor<2x4x8x7xf32> {jax.result_info = "dx"},
    tensor<6x2x3x2xf32> {jax.result_info = "dweight"},
    tensor<6xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // dx is the transposed convolution: flip the kernel, and swap its in and out within each group.
    %weight_flipped = stablehlo.reverse %weight, dims = [2, 3] : tensor<6x2x3x2xf32>
    %by_group = stablehlo.reshape %weight_flipped : (tensor<6x2x3x2xf32>) -> tensor<2x3x2x3x2xf32>
    %by_group_t = stablehlo.transpose %by_group, dims = [1, 0, 2, 3, 4] : (tensor<2x3x2x3x2xf32>) -> tensor<3x2x2x3x2xf32>
    %adjoint = stablehlo.reshape %by_group_t : (tensor<3x2x2x3x2xf32>) -> tensor<3x4x3x2xf32>
    %dx = stablehlo.convolution(%dy, %adjoint)
      dim_numbers = [b, f, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 2], [0, 1]], lhs_dilate = [2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x6x4x4xf32>, tensor<3x4x3x2xf32>) -> tensor<2x4x8x7xf32>
    // dweight correlates x with dy, and sums over the batch.
    %dweight_io = stablehlo.convolution(%x, %dy)
      dim_numbers = [f, b, 0, 1]x[i, o, 0, 1]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[1, 0], [1, 0]], rhs_dilate = [2, 2]}
      {batch_group_count = 2 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x4x8x7xf32>, tensor<2x6x4x4xf32>) -> tensor<2x6x3x2xf32>
    %dweight = stablehlo.transpose %dweight_io, dims = [1, 0, 2, 3] : (tensor<2x6x3x2xf32>) -> tensor<6x2x3x2xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x6x4x4xf32>, tensor<f32>) -> tensor<6xf32>
    return %dx, %dweight, %dbias : tensor<2x4x8x7xf32>, tensor<6x2x3x2xf32>, tensor<6xf32>
  }
}
