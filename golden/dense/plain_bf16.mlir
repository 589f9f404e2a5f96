// Forward and backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x40 --features 3 --weights bf16 --direction both
module {
  func.func @main(
    %x: tensor<2x40xf32> loc("x"),
    %weight: tensor<3x40xbf16> loc("weight"),
    %bias: tensor<3xf32> loc("bias"),
    %dy: tensor<2x3xf32> loc("dy")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"},
    tensor<2x40xf32> {jax.result_info = "dx"},
    tensor<3x40xbf16> {jax.result_info = "dweight"},
    tensor<3xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %stored = stablehlo.convert %weight : (tensor<3x40xbf16>) -> tensor<3x40xf32>
    %product = stablehlo.dot_general %x, %stored, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x40xf32>, tensor<3x40xf32>) -> tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x3xf32>
    %dx = stablehlo.dot_general %dy, %stored, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x40xf32>) -> tensor<2x40xf32>
    %dweight_f32 = stablehlo.dot_general %dy, %x, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<2x40xf32>) -> tensor<3x40xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
    %dweight = stablehlo.convert %dweight_f32 : (tensor<3x40xf32>) -> tensor<3x40xbf16>
    return %y, %dx, %dweight, %dbias : tensor<2x3xf32>, tensor<2x40xf32>, tensor<3x40xbf16>, tensor<3xf32>
  }
}
