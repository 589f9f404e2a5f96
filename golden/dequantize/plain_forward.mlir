// Forward of dequantize: y = (x - zero_point) * scale.
// stablehlo-emit gen dequantize --shape 3x7 --axis 0 --zero-point --spelling plain
module {
  func.func @main(
    %x: tensor<3x7xi8> loc("x"),
    %scale: tensor<3xf32> loc("scale"),
    %zero_point: tensor<3xi8> loc("zero_point")
  ) -> (
    tensor<3x7xf32> {jax.result_info = "y"}
  ) {
    %wide = stablehlo.convert %x : (tensor<3x7xi8>) -> tensor<3x7xf32>
    %offset = stablehlo.convert %zero_point : (tensor<3xi8>) -> tensor<3xf32>
    // The difference is exact, and would wrap around in i8.
    %offset_b = stablehlo.broadcast_in_dim %offset, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %wide_minus_offset_b = stablehlo.subtract %wide, %offset_b : tensor<3x7xf32>
    %scale_b = stablehlo.broadcast_in_dim %scale, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %y = stablehlo.multiply %wide_minus_offset_b, %scale_b : tensor<3x7xf32>
    return %y : tensor<3x7xf32>
  }
}
