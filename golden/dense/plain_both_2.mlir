// Forward and backward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 4x6 --features 3 --no-bias --direction both --spelling plain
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
    %dweight = stablehlo.dot_general %dy, %x, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<4x3xf32>, tensor<4x6xf32>) -> tensor<3x6xf32>
    return %y, %dx, %dweight : tensor<4x3xf32>, tensor<4x6xf32>, tensor<3x6xf32>
  }
}
