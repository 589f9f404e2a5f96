// Forward and backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x4 --dtype f16 --direction both
module {
  func.func @main(
    %x: tensor<2x4xf16> loc("x"),
    %weight: tensor<4x4xf16> loc("weight"),
    %bias: tensor<4xf16> loc("bias"),
    %dy: tensor<2x4xf16> loc("dy")
  ) -> (
    tensor<2x4xf16> {jax.result_info = "y"},
    tensor<2x4xf16> {jax.result_info = "dx"},
    tensor<4x4xf16> {jax.result_info = "dweight"},
    tensor<4xf16> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %bias_f32 = stablehlo.convert %bias : (tensor<4xf16>) -> tensor<4xf32>
    %product = stablehlo.dot_general %x, %weight, contracting_dims = [1] x [1] : (tensor<2x4xf16>, tensor<4x4xf16>) -> tensor<2x4xf32>
    %bias_f32_b = stablehlo.broadcast_in_dim %bias_f32, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    %y_f32 = stablehlo.add %product, %bias_f32_b : tensor<2x4xf32>
    %y = stablehlo.convert %y_f32 : (tensor<2x4xf32>) -> tensor<2x4xf16>
    %dy_f32 = stablehlo.convert %dy : (tensor<2x4xf16>) -> tensor<2x4xf32>
    %dx_f32 = stablehlo.dot_general %dy, %weight, contracting_dims = [1] x [0] : (tensor<2x4xf16>, tensor<4x4xf16>) -> tensor<2x4xf32>
    %dweight_f32 = stablehlo.dot_general %dy, %x, contracting_dims = [0] x [0] : (tensor<2x4xf16>, tensor<2x4xf16>) -> tensor<4x4xf32>
    %dbias_f32 = stablehlo.reduce(%dy_f32 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %dx = stablehlo.convert %dx_f32 : (tensor<2x4xf32>) -> tensor<2x4xf16>
    %dweight = stablehlo.convert %dweight_f32 : (tensor<4x4xf32>) -> tensor<4x4xf16>
    %dbias = stablehlo.convert %dbias_f32 : (tensor<4xf32>) -> tensor<4xf16>
    return %y, %dx, %dweight, %dbias : tensor<2x4xf16>, tensor<2x4xf16>, tensor<4x4xf16>, tensor<4xf16>
  }
}
