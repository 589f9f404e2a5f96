// Forward of quantize: y = clamp(round(x / scale) + zero_point), with ties to even.
// stablehlo-emit gen quantize --shape 3x7 --levels fp8
module {
  func.func @main(
    %x: tensor<3x7xf32> loc("x"),
    %scale: tensor<f32> loc("scale")
  ) -> (
    tensor<3x7xf8E4M3FN> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<3x7xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x7xf32>
    %neg_c448 = stablehlo.constant dense<-448.0> : tensor<3x7xf32>
    %c448 = stablehlo.constant dense<448.0> : tensor<3x7xf32>
    // 0 stays 0 at a scale of 0. The select also keeps XLA from multiplying by 1 / scale, which would break ties.
    %x_eq_zero = stablehlo.compare EQ, %x, %zero : (tensor<3x7xf32>, tensor<3x7xf32>) -> tensor<3x7xi1>
    %scale_b = stablehlo.broadcast_in_dim %scale, dims = [] : (tensor<f32>) -> tensor<3x7xf32>
    %one_or_scale_b = stablehlo.select %x_eq_zero, %one, %scale_b : tensor<3x7xi1>, tensor<3x7xf32>
    %ratio = stablehlo.divide %x, %one_or_scale_b : tensor<3x7xf32>
    // The conversion rounds. Back ends differ on what is past the largest level, so it gets none of that.
    %levels = stablehlo.clamp %neg_c448, %ratio, %c448 : tensor<3x7xf32>
    %y = stablehlo.convert %levels : (tensor<3x7xf32>) -> tensor<3x7xf8E4M3FN>
    return %y : tensor<3x7xf8E4M3FN>
  }
}
