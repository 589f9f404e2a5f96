// Forward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x4x8x7 --features 6 --kernel 3,2 --stride 2,2 --padding 1,1 --groups 2 --spelling convolution
module {
  func.func @main(
    %x: tensor<2x4x8x7xf32> loc("x"),
    %weight: tensor<6x2x3x2xf32> loc("weight"),
    %bias: tensor<6xf32> loc("bias")
  ) -> (
    tensor<2x6x4x4xf32> {jax.result_info = "y"}
  ) {
    %product = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [2, 2], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 2 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x4x8x7xf32>, tensor<6x2x3x2xf32>) -> tensor<2x6x4x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<6xf32>) -> tensor<2x6x4x4xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x6x4x4xf32>
    return %y : tensor<2x6x4x4xf32>
  }
}
