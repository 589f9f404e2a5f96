// Forward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape B,3,6,7 --features 5 --kernel 3,2 --stride 2,2 --padding 1,1 --spelling windows
module {
  func.func @main(
    %x: tensor<?x3x6x7xf32> loc("x"),
    %weight: tensor<5x3x3x2xf32> loc("weight"),
    %bias: tensor<5xf32> loc("bias")
  ) -> (
    tensor<?x5x3x4xf32> {jax.result_info = "y"}
  ) {
    %size5 = stablehlo.constant dense<5> : tensor<1xi32>
    %size3 = stablehlo.constant dense<3> : tensor<1xi32>
    %size4 = stablehlo.constant dense<4> : tensor<1xi32>
    %product = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {stride = [2, 2], pad = [[1, 1], [1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<?x3x6x7xf32>, tensor<5x3x3x2xf32>) -> tensor<?x5x3x4xf32>
    %B = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?x3x6x7xf32>) -> tensor<i32>
    %size_B = stablehlo.reshape %B : (tensor<i32>) -> tensor<1xi32>
    %shape_Bx5x3x4 = stablehlo.concatenate %size_B, %size5, %size3, %size4, dim = 0 : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<4xi32>
    %bias_b = stablehlo.dynamic_broadcast_in_dim %bias, %shape_Bx5x3x4, dims = [1] {known_nonexpanding_dimensions = array<i64: 0>} : (tensor<5xf32>, tensor<4xi32>) -> tensor<?x5x3x4xf32>
    %y = stablehlo.add %product, %bias_b : tensor<?x5x3x4xf32>
    return %y : tensor<?x5x3x4xf32>
  }
}
