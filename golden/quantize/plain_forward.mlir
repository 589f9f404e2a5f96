// Forward of quantize: y = clamp(round(x / scale) + zero_point), with ties to even.
// stablehlo-emit gen quantize --shape 3x7 --axis 0 --zero-point --spelling plain
module {
  func.func @main(
    %x: tensor<3x7xf32> loc("x"),
    %scale: tensor<3xf32> loc("scale"),
    %zero_point: tensor<3xi8> loc("zero_point")
  ) -> (
    tensor<3x7xi8> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<3x7xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x7xf32>
    %neg_c128 = stablehlo.constant dense<-128.0> : tensor<3x7xf32>
    %c127 = stablehlo.constant dense<127.0> : tensor<3x7xf32>
    // 0 stays 0 at a scale of 0. The select also keeps XLA from multiplying by 1 / scale, which would break ties.
    %x_eq_zero = stablehlo.compare EQ, %x, %zero : (tensor<3x7xf32>, tensor<3x7xf32>) -> tensor<3x7xi1>
    %scale_b = stablehlo.broadcast_in_dim %scale, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %one_or_scale_b = stablehlo.select %x_eq_zero, %one, %scale_b : tensor<3x7xi1>, tensor<3x7xf32>
    %ratio = stablehlo.divide %x, %one_or_scale_b : tensor<3x7xf32>
    // An integer has no NaN, and back ends differ on what it becomes.
    %ratio_eq_ratio = stablehlo.compare EQ, %ratio, %ratio : (tensor<3x7xf32>, tensor<3x7xf32>) -> tensor<3x7xi1>
    %ratio_or_zero = stablehlo.select %ratio_eq_ratio, %ratio, %zero : tensor<3x7xi1>, tensor<3x7xf32>
    %rounded = stablehlo.round_nearest_even %ratio_or_zero : tensor<3x7xf32>
    %offset = stablehlo.convert %zero_point : (tensor<3xi8>) -> tensor<3xf32>
    %offset_b = stablehlo.broadcast_in_dim %offset, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %levels_sum = stablehlo.add %rounded, %offset_b : tensor<3x7xf32>
    %levels = stablehlo.clamp %neg_c128, %levels_sum, %c127 : tensor<3x7xf32>
    %y = stablehlo.convert %levels : (tensor<3x7xf32>) -> tensor<3x7xi8>
    return %y : tensor<3x7xi8>
  }
}
