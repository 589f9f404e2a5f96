// Backward of hard_swish: y = x * clamp(x + 3, 0, 6) / 6.
// stablehlo-emit gen hard_swish --shape 3x5 --direction backward --spelling plain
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
    %two = stablehlo.constant dense<2.0> : tensor<3x5xf32>
    %two_x = stablehlo.multiply %two, %x : tensor<3x5xf32>
    %two_x_plus_three = stablehlo.add %two_x, %three : tensor<3x5xf32>
    %middle_slope = stablehlo.divide %two_x_plus_three, %six : tensor<3x5xf32>
    %x_lt_three = stablehlo.compare LT, %x, %three : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %dy_middle_slope = stablehlo.multiply %dy, %middle_slope : tensor<3x5xf32>
    %dx_if_active = stablehlo.select %x_lt_three, %dy_middle_slope, %dy : tensor<3x5xi1>, tensor<3x5xf32>
    %x_gt_neg_three = stablehlo.compare GT, %x, %neg_three : (tensor<3x5xf32>, tensor<3x5xf32>) -> tensor<3x5xi1>
    %dx = stablehlo.select %x_gt_neg_three, %dx_if_active, %zero : tensor<3x5xi1>, tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
