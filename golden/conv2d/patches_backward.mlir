// Backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x3x8x13 --features 5 --kernel 4,4 --stride 4,4 --direction backward --spelling patches
module {
  func.func @main(
    %x: tensor<2x3x8x13xf32> loc("x"),
    %weight: tensor<5x3x4x4xf32> loc("weight"),
    %bias: tensor<5xf32> loc("bias"),
    %dy: tensor<2x5x2x3xf32> loc("dy")
  ) -> (
    tensor<2x3x8x13xf32> {jax.result_info = "dx"},
    tensor<5x3x4x4xf32> {jax.result_info = "dweight"},
    tensor<5xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // Gather each patch into a row, and lay the kernel out the same way.
    %x_nhwc = stablehlo.transpose %x, dims = [0, 2, 3, 1] : (tensor<2x3x8x13xf32>) -> tensor<2x8x13x3xf32>
    %image = stablehlo.slice %x_nhwc [0:2, 0:8, 0:12, 0:3] : (tensor<2x8x13x3xf32>) -> tensor<2x8x12x3xf32>
    %image_6d = stablehlo.reshape %image : (tensor<2x8x12x3xf32>) -> tensor<2x2x4x3x4x3xf32>
    %tiles = stablehlo.transpose %image_6d, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x2x4x3x4x3xf32>) -> tensor<2x2x3x4x4x3xf32>
    %patches = stablehlo.reshape %tiles : (tensor<2x2x3x4x4x3xf32>) -> tensor<2x2x3x48xf32>
    %weight_t = stablehlo.transpose %weight, dims = [0, 2, 3, 1] : (tensor<5x3x4x4xf32>) -> tensor<5x4x4x3xf32>
    %matrix = stablehlo.reshape %weight_t : (tensor<5x4x4x3xf32>) -> tensor<5x48xf32>
    %dy_nhwc = stablehlo.transpose %dy, dims = [0, 2, 3, 1] : (tensor<2x5x2x3xf32>) -> tensor<2x2x3x5xf32>
    %dpatches = stablehlo.dot_general %dy_nhwc, %matrix, contracting_dims = [3] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x2x3x5xf32>, tensor<5x48xf32>) -> tensor<2x2x3x48xf32>
    %dpatches_6d = stablehlo.reshape %dpatches : (tensor<2x2x3x48xf32>) -> tensor<2x2x3x4x4x3xf32>
    %dpatches_6d_t = stablehlo.transpose %dpatches_6d, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x2x3x4x4x3xf32>) -> tensor<2x2x4x3x4x3xf32>
    %dimage = stablehlo.reshape %dpatches_6d_t : (tensor<2x2x4x3x4x3xf32>) -> tensor<2x8x12x3xf32>
    %dimage_padded = stablehlo.pad %dimage, %zero, low = [0, 0, 0, 0], high = [0, 0, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x8x12x3xf32>, tensor<f32>) -> tensor<2x8x13x3xf32>
    %dx = stablehlo.transpose %dimage_padded, dims = [0, 3, 1, 2] : (tensor<2x8x13x3xf32>) -> tensor<2x3x8x13xf32>
    %dmatrix = stablehlo.dot_general %dy_nhwc, %patches, contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x3x5xf32>, tensor<2x2x3x48xf32>) -> tensor<5x48xf32>
    %dfilters = stablehlo.reshape %dmatrix : (tensor<5x48xf32>) -> tensor<5x4x4x3xf32>
    %dweight = stablehlo.transpose %dfilters, dims = [0, 3, 1, 2] : (tensor<5x4x4x3xf32>) -> tensor<5x3x4x4xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 2, 3] : (tensor<2x5x2x3xf32>, tensor<f32>) -> tensor<5xf32>
    return %dx, %dweight, %dbias : tensor<2x3x8x13xf32>, tensor<5x3x4x4xf32>, tensor<5xf32>
  }
}
