// Backward of relu: y = max(x, 0).
// stablehlo-emit gen relu --shape 3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %active = stablehlo.compare GT, %x, %zero : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %dx = stablehlo.select %active, %dy, %zero : tensor<3x5xi1>, tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
