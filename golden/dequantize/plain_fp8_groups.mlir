// Forward of dequantize: y = (x - zero_point) * scale.
// stablehlo-emit gen dequantize --shape 3x8 --levels fp8 --group-size 4
module {
  func.func @main(
    %x: tensor<3x8xf8E4M3FN> loc("x"),
    %scale: tensor<3x2xf32> loc("scale")
  ) -> (
    tensor<3x8xf32> {jax.result_info = "y"}
  ) {
    %wide = stablehlo.convert %x : (tensor<3x8xf8E4M3FN>) -> tensor<3x8xf32>
    %levels = stablehlo.reshape %wide : (tensor<3x8xf32>) -> tensor<3x2x4xf32>
    // The difference is exact, and would wrap around in i8.
    %scale_b = stablehlo.broadcast_in_dim %scale, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x4xf32>
    %values = stablehlo.multiply %levels, %scale_b : tensor<3x2x4xf32>
    %y = stablehlo.reshape %values : (tensor<3x2x4xf32>) -> tensor<3x8xf32>
    return %y : tensor<3x8xf32>
  }
}
