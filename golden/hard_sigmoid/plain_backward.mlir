// Backward of hard_sigmoid: y = clamp(x + 3, 0, 6) / 6.
// stablehlo-emit gen hard_sigmoid --shape 3x5 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %three = stablehlo.constant dense<3.0> : tensor<3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %six = stablehlo.constant dense<6.0> : tensor<3x5xf32>
    %neg_three = stablehlo.constant dense<-3.0> : tensor<3x5xf32>
    %x_gt_neg_three = stablehlo.compare GT, %x, %neg_three : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %x_lt_three = stablehlo.compare LT, %x, %three : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %active = stablehlo.and %x_gt_neg_three, %x_lt_three : tensor<3x5xi1>
    %dy_over_six = stablehlo.divide %dy, %six : tensor<3x5xf32>
    %dx = stablehlo.select %active, %dy_over_six, %zero : tensor<3x5xi1>, tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
