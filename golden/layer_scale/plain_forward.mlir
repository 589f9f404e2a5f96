// Forward of layer_scale: y = gamma * x, with one gamma per feature.
// stablehlo-emit gen layer_scale --shape 2x3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x5xf32> loc("x"),
    %gamma: tensor<5xf32> loc("gamma")
  ) -> (
    tensor<2x3x5xf32> {jax.result_info = "y"}
  ) {
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<5xf32>) -> tensor<2x3x5xf32>
    %y = stablehlo.multiply %x, %gamma_b : tensor<2x3x5xf32>
    return %y : tensor<2x3x5xf32>
  }
}
