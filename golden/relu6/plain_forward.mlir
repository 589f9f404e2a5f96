// Forward of relu6: y = clamp(x, 0, 6).
// stablehlo-emit gen relu6 --shape 3x5 --spelling plain
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<3x5xf32>
    %six = stablehlo.constant dense<6.0> : tensor<3x5xf32>
    %y = stablehlo.clamp %zero, %x, %six : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
