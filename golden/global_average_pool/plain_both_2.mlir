// Forward and backward of global_average_pool: y = the mean of x over its positions, per sample and channel.
// stablehlo-emit gen global_average_pool --shape 2x5x7x3 --channels-last --direction both --spelling plain
module {
  func.func @main(
    %x: tensor<2x5x7x3xf32> loc("x"),
    %dy: tensor<2x3xf32> loc("dy")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"},
    tensor<2x5x7x3xf32> {jax.result_info = "dx"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<35.0> : tensor<2x3xf32>
    %sum_x = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1, 2] : (tensor<2x5x7x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    %y = stablehlo.divide %sum_x, %n : tensor<2x3xf32>
    %share = stablehlo.divide %dy, %n : tensor<2x3xf32>
    %dx = stablehlo.broadcast_in_dim %share, dims = [0, 3] : (tensor<2x3xf32>) -> tensor<2x5x7x3xf32>
    return %y, %dx : tensor<2x3xf32>, tensor<2x5x7x3xf32>
  }
}
