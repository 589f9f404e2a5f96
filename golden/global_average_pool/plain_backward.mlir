// Backward of global_average_pool: y = the mean of x over its positions, per sample and channel.
// stablehlo-emit gen global_average_pool --shape 2x3x5x7 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x5x7xf32> loc("x"),
    %dy: tensor<2x3xf32> loc("dy")
  ) -> (
    tensor<2x3x5x7xf32> {jax.result_info = "dx"}
  ) {
    %n = stablehlo.constant dense<35.0> : tensor<2x3xf32>
    %share = stablehlo.divide %dy, %n : tensor<2x3xf32>
    %dx = stablehlo.broadcast_in_dim %share, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x5x7xf32>
    return %dx : tensor<2x3x5x7xf32>
  }
}
