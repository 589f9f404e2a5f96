// Forward and backward of conv2d: y = the 2-D cross-correlation of x with weight, + bias.
// stablehlo-emit gen conv2d --shape 2x6x7x3 --features 5 --kernel 1,1 --stride 2,3 --channels-last --direction both --spelling patches
module {
  func.func @main(
    %x: tensor<2x6x7x3xf32> loc("x"),
    %weight: tensor<5x3x1x1xf32> loc("weight"),
    %bias: tensor<5xf32> loc("bias"),
    %dy: tensor<2x3x3x5xf32> loc("dy")
  ) -> (
    tensor<2x3x3x5xf32> {jax.result_info = "y"},
    tensor<2x6x7x3xf32> {jax.result_info = "dx"},
    tensor<5x3x1x1xf32> {jax.result_info = "dweight"},
    tensor<5xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // Gather each patch into a row, and lay the kernel out the same way.
    %image = stablehlo.slice %x [0:2, 0:5:2, 0:7:3, 0:3] : (tensor<2x6x7x3xf32>) -> tensor<2x3x3x3xf32>
    %image_6d = stablehlo.reshape %image : (tensor<2x3x3x3xf32>) -> tensor<2x3x1x3x1x3xf32>
    %tiles = stablehlo.transpose %image_6d, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x3x1x3x1x3xf32>) -> tensor<2x3x3x1x1x3xf32>
    %patches = stablehlo.reshape %tiles : (tensor<2x3x3x1x1x3xf32>) -> tensor<2x3x3x3xf32>
    %matrix = stablehlo.reshape %weight : (tensor<5x3x1x1xf32>) -> tensor<5x3xf32>
    %product = stablehlo.dot_general %patches, %matrix, contracting_dims = [3] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x3xf32>, tensor<5x3xf32>) -> tensor<2x3x3x5xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<5xf32>) -> tensor<2x3x3x5xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x3x3x5xf32>
    %dpatches = stablehlo.dot_general %dy, %matrix, contracting_dims = [3] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x5xf32>, tensor<5x3xf32>) -> tensor<2x3x3x3xf32>
    %dpatches_6d = stablehlo.reshape %dpatches : (tensor<2x3x3x3xf32>) -> tensor<2x3x3x1x1x3xf32>
    %dpatches_6d_t = stablehlo.transpose %dpatches_6d, dims = [0, 1, 3, 2, 4, 5] : (tensor<2x3x3x1x1x3xf32>) -> tensor<2x3x1x3x1x3xf32>
    %dimage = stablehlo.reshape %dpatches_6d_t : (tensor<2x3x1x3x1x3xf32>) -> tensor<2x3x3x3xf32>
    %dx = stablehlo.pad %dimage, %zero, low = [0, 0, 0, 0], high = [0, 1, 0, 0], interior = [0, 1, 2, 0] : (tensor<2x3x3x3xf32>, tensor<f32>) -> tensor<2x6x7x3xf32>
    // XLA transposes the left operand in memory, so that is the narrower one. The barrier stops it from swapping them back.
    %patches_dot_dy = stablehlo.dot_general %patches, %dy, contracting_dims = [0, 1, 2] x [0, 1, 2], precision = [HIGHEST, HIGHEST] : (tensor<2x3x3x3xf32>, tensor<2x3x3x5xf32>) -> tensor<3x5xf32>
    %patches_dot_dy_stored = stablehlo.optimization_barrier %patches_dot_dy : tensor<3x5xf32>
    %dmatrix = stablehlo.transpose %patches_dot_dy_stored, dims = [1, 0] : (tensor<3x5xf32>) -> tensor<5x3xf32>
    %dweight = stablehlo.reshape %dmatrix : (tensor<5x3xf32>) -> tensor<5x3x1x1xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x3x3x5xf32>, tensor<f32>) -> tensor<5xf32>
    return %y, %dx, %dweight, %dbias : tensor<2x3x3x5xf32>, tensor<2x6x7x3xf32>, tensor<5x3x1x1xf32>, tensor<5xf32>
  }
}
