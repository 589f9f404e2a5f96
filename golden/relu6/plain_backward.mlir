// Backward of relu6: y = clamp(x, 0, 6).
// stablehlo-emit gen relu6 --shape 3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %six = stablehlo.constant dense<6.0> : tensor<3x5xf32>
    %x_gt_zero = stablehlo.compare GT, %x, %zero : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %x_lt_six = stablehlo.compare LT, %x, %six : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %active = stablehlo.and %x_gt_zero, %x_lt_six : tensor<3x5xi1>
    %dx = stablehlo.select %active, %dy, %zero : tensor<3x5xi1>, tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
