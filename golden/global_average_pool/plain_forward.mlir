// Forward of global_average_pool: y = the mean of x over its positions, per sample and channel.
// stablehlo-emit gen global_average_pool --shape 2x3x5x7 --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x5x7xf32> loc("x")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<35.0> : tensor<2x3xf32>
    %sum_x = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [2, 3] : (tensor<2x3x5x7xf32>, tensor<f32>) -> tensor<2x3xf32>
    %y = stablehlo.divide %sum_x, %n : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
