// Backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x3x5 --features 7 --direction backward --spelling swapped
module {
  func.func @main(
    %x: tensor<2x3x5xf32> loc("x"),
    %weight: tensor<7x5xf32> loc("weight"),
    %bias: tensor<7xf32> loc("bias"),
    %dy: tensor<2x3x7xf32> loc("dy")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "dx"},
    tensor<7x5xf32> {jax.result_info = "dweight"},
    tensor<7xf32> {jax.result_info = "dbias"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3x7xf32>, tensor<7x5xf32>) -> tensor<2x3x5xf32>
    // x is narrower than dy, so it is the one to transpose. The barrier stops XLA from swapping them back.
    %dweight_t = stablehlo.dot_general %x, %dy, contracting_dims = [0, 1] x [0, 1], precision = [HIGHEST, HIGHEST] : (tensor<2x3x5xf32>, tensor<2x3x7xf32>) -> tensor<5x7xf32>
    %dweight_t_stored = stablehlo.optimization_barrier %dweight_t : tensor<5x7xf32>
    %dweight = stablehlo.transpose %dweight_t_stored, dims = [1, 0] : (tensor<5x7xf32>) -> tensor<7x5xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3x7xf32>, tensor<f32>) -> tensor<7xf32>
    return %dx, %dweight, %dbias : tensor<2x3x5xf32>, tensor<7x5xf32>, tensor<7xf32>
  }
}
