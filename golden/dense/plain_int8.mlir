// Forward and backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x40 --features 3 --weights int8 --direction both
module {
  func.func @main(
    %x: tensor<2x40xf32> loc("x"),
    %weight: tensor<3x40xi8> loc("weight"),
    %weight_scale: tensor<3xf32> loc("weight_scale"),
    %bias: tensor<3xf32> loc("bias"),
    %dy: tensor<2x3xf32> loc("dy")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"},
    tensor<2x40xf32> {jax.result_info = "dx"},
    tensor<3xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // Every level fits 16 bits exactly, and a row's scale is the same for all terms of its sum.
    %matrix = stablehlo.convert %weight : (tensor<3x40xi8>) -> tensor<3x40xf32>
    %product = stablehlo.dot_general %x, %matrix, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x40xf32>, tensor<3x40xf32>) -> tensor<2x3xf32>
    %weight_scale_b = stablehlo.broadcast_in_dim %weight_scale, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y_product = stablehlo.multiply %product, %weight_scale_b : tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %y_product, %bias_b : tensor<2x3xf32>
    %dy_weight_scale_b = stablehlo.multiply %dy, %weight_scale_b : tensor<2x3xf32>
    %dx = stablehlo.dot_general %dy_weight_scale_b, %matrix, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x40xf32>) -> tensor<2x40xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
    return %y, %dx, %dbias : tensor<2x3xf32>, tensor<2x40xf32>, tensor<3xf32>
  }
}
