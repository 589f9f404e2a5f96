// Forward and backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 4x6 --features 3 --no-bias --direction both --spelling swapped
module {
  func.func @main(
    %x: tensor<4x6xf32> loc("x"),
    %weight: tensor<3x6xf32> loc("weight"),
    %dy: tensor<4x3xf32> loc("dy")
  ) -> (
    tensor<4x3xf32> {jax.result_info = "y"},
    tensor<4x6xf32> {jax.result_info = "dx"},
    tensor<3x6xf32> {jax.result_info = "dweight"}
  ) {
    %y = stablehlo.dot_general %x, %weight, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<4x6xf32>, tensor<3x6xf32>) -> tensor<4x3xf32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x3xf32>, tensor<3x6xf32>) -> tensor<4x6xf32>
    // x is narrower than dy, so it is the one to transpose. The barrier stops XLA from swapping them back.
    %dweight_t = stablehlo.dot_general %x, %dy, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x6xf32>, tensor<4x3xf32>) -> tensor<6x3xf32>
    %dweight_t_stored = stablehlo.optimization_barrier %dweight_t : tensor<6x3xf32>
    %dweight = stablehlo.transpose %dweight_t_stored, dims = [1, 0] : (tensor<6x3xf32>) -> tensor<3x6xf32>
    return %y, %dx, %dweight : tensor<4x3xf32>, tensor<4x6xf32>, tensor<3x6xf32>
  }
}
