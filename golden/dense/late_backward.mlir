// Backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x5 --features 130 --weights f16 --direction backward --spelling late
module {
  func.func @main(
    %x: tensor<2x5xf32> loc("x"),
    %weight: tensor<130x5xf16> loc("weight"),
    %bias: tensor<130xf32> loc("bias"),
    %dy: tensor<2x130xf32> loc("dy")
  ) -> (
    tensor<2x5xf32> {jax.result_info = "dx"},
    tensor<130x5xf16> {jax.result_info = "dweight"},
    tensor<130xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %stored = stablehlo.convert %weight : (tensor<130x5xf16>) -> tensor<130x5xf32>
    %dx = stablehlo.dot_general %dy, %stored, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x130xf32>, tensor<130x5xf32>) -> tensor<2x5xf32>
    %dweight_f32 = stablehlo.dot_general %dy, %x, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x130xf32>, tensor<2x5xf32>) -> tensor<130x5xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x130xf32>, tensor<f32>) -> tensor<130xf32>
    %dweight = stablehlo.convert %dweight_f32 : (tensor<130x5xf32>) -> tensor<130x5xf16>
    return %dx, %dweight, %dbias : tensor<2x5xf32>, tensor<130x5xf16>, tensor<130xf32>
  }
}
