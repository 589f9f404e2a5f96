// Forward of hard_swish: y = x * clamp(x + 3, 0, 6) / 6.
// stablehlo-emit gen hard_swish --shape 3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %three = stablehlo.constant dense<3.0> : tensor<3x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %six = stablehlo.constant dense<6.0> : tensor<3x5xf32>
    %neg_three = stablehlo.constant dense<-3.0> : tensor<3x5xf32>
    %x_plus_three = stablehlo.add %x, %three : tensor<3x5xf32>
    %ramp = stablehlo.clamp %zero, %x_plus_three, %six : tensor<3x5xf32>
    %gate = stablehlo.divide %ramp, %six : tensor<3x5xf32>
    // Below -3 the gate is 0; flooring x there keeps -inf * 0 away.
    %x_floored = stablehlo.maximum %x, %neg_three : tensor<3x5xf32>
    %y = stablehlo.multiply %x_floored, %gate : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
