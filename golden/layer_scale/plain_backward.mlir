// Backward of layer_scale: y = gamma * x, with one gamma per feature.
// stablehlo-emit gen layer_scale --shape 2x3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x5xf32> loc("x"),
    %gamma: tensor<5xf32> loc("gamma"),
    %dy: tensor<2x3x5xf32> loc("dy")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "dx"},
    tensor<5xf32> {jax.result_info = "dgamma"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<5xf32>) -> tensor<2x3x5xf32>
    %dx = stablehlo.multiply %dy, %gamma_b : tensor<2x3x5xf32>
    %dy_x = stablehlo.multiply %dy, %x : tensor<2x3x5xf32>
    %dgamma = stablehlo.reduce(%dy_x init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x3x5xf32>, tensor<f32>) -> tensor<5xf32>
    return %dx, %dgamma : tensor<2x3x5xf32>, tensor<5xf32>
  }
}
