// Backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 1x5 --features 7 --direction backward --spelling vector
module {
  func.func @main(
    %x: tensor<1x5xf32> loc("x"),
    %weight: tensor<7x5xf32> loc("weight"),
    %bias: tensor<7xf32> loc("bias"),
    %dy: tensor<1x7xf32> loc("dy")
  ) -> (
    tensor<1x5xf32> {jax.result_info = "dx"},
    tensor<7x5xf32> {jax.result_info = "dweight"},
    tensor<7xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<1x7xf32>, tensor<7x5xf32>) -> tensor<1x5xf32>
    %dweight = stablehlo.dot_general %dy, %x, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<1x7xf32>, tensor<1x5xf32>) -> tensor<7x5xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<1x7xf32>, tensor<f32>) -> tensor<7xf32>
    return %dx, %dweight, %dbias : tensor<1x5xf32>, tensor<7x5xf32>, tensor<7xf32>
  }
}
