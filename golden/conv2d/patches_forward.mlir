// Forward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x3x8x13 --features 5 --kernel 4,4 --stride 4,4 --spelling patches
module {
  func.func @main(
    %x: tensor<2x3x8x13xf32> loc("x"),
    %weight: tensor<5x3x4x4xf32> loc("weight"),
    %bias: tensor<5xf32> loc("bias")
  ) -> (
    tensor<2x5x2x3xf32> {jax.result_info = "y"}
  ) {
    // Gather each patch into a row, and lay the kernel out the same way.
    %x_nhwc = stablehlo.transpose %x, dims = [0, 2, 3, 1] : (tensor<2x3x8x13xf32>) -> tensor<2x8x13x3xf32>
    %image = stablehlo.slice %x_nhwc [0:2, 0:8, 0:12, 0:3] : (tensor<2x8x13x3xf32>) -> tensor<2x8x12x3xf32>
    %image_6d = stablehlo.reshape %image : (tensor<2x8x12x3xf32>) -> tensor<2x2x4x3x4x3xf32>
    %tiles = stablehlo.transpose %image_6d, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x2x4x3x4x3xf32>) -> tensor<2x2x3x4x4x3xf32>
    %patches = stablehlo.reshape %tiles : (tensor<2x2x3x4x4x3xf32>) -> tensor<2x2x3x48xf32>
    %weight_t = stablehlo.transpose %weight, dims = [0, 2, 3, 1] : (tensor<5x3x4x4xf32>) -> tensor<5x4x4x3xf32>
    %matrix = stablehlo.reshape %weight_t : (tensor<5x4x4x3xf32>) -> tensor<5x48xf32>
    %patches_dot_matrix = stablehlo.dot_general %patches, %matrix, contracting_dims = [3] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x2x3x48xf32>, tensor<5x48xf32>) -> tensor<2x2x3x5xf32>
    %product = stablehlo.transpose %patches_dot_matrix, dims = [0, 3, 1, 2] : (tensor<2x2x3x5xf32>) -> tensor<2x5x2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<5xf32>) -> tensor<2x5x2x3xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x5x2x3xf32>
    return %y : tensor<2x5x2x3xf32>
  }
}
