// Forward of quantize: y = clamp(round(x / scale) + zero_point), with ties to even.
// stablehlo-emit gen quantize --shape 3x7 --levels int4 --group-size 4 --absmax
module {
  func.func @main(
    %x: tensor<3x7xf32> loc("x")
  ) -> (
    tensor<3x7xi8> {jax.result_info = "y"},
    tensor<3x2xf32> {jax.result_info = "scale"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<3x2xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x2xf32>
    %c7 = stablehlo.constant dense<7.0> : tensor<3x2xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<3x2x4xf32>
    %one_2 = stablehlo.constant dense<1.0> : tensor<3x2x4xf32>
    %neg_c8 = stablehlo.constant dense<-8.0> : tensor<3x2x4xf32>
    %c7_2 = stablehlo.constant dense<7.0> : tensor<3x2x4xf32>
    %x_padded = stablehlo.pad %x, %zero, low = [0, 0], high = [0, 1], interior = [0, 0] : (tensor<3x7xf32>, tensor<f32>) -> tensor<3x8xf32>
    %values = stablehlo.reshape %x_padded : (tensor<3x8xf32>) -> tensor<3x2x4xf32>
    %abs_values = stablehlo.abs %values : tensor<3x2x4xf32>
    %max_abs_values = stablehlo.reduce(%abs_values init: %neg_inf) applies stablehlo.maximum across dimensions = [2] : (tensor<3x2x4xf32>, tensor<f32>) -> tensor<3x2xf32>
    %largest = stablehlo.maximum %max_abs_values, %zero_2 : tensor<3x2xf32>
    // XLA turns a division by a constant into a product with its rounded reciprocal. The select keeps it a division.
    %largest_eq_zero_2 = stablehlo.compare EQ, %largest, %zero_2 : (tensor<3x2xf32>, tensor<3x2xf32>) -> tensor<3x2xi1>
    %one_or_c7 = stablehlo.select %largest_eq_zero_2, %one, %c7 : tensor<3x2xi1>, tensor<3x2xf32>
    %scale = stablehlo.divide %largest, %one_or_c7 : tensor<3x2xf32>
    // 0 stays 0 at a scale of 0. The select also keeps XLA from multiplying by 1 / scale, which would break ties.
    %values_eq_zero_3 = stablehlo.compare EQ, %values, %zero_3 : (tensor<3x2x4xf32>, tensor<3x2x4xf32>) -> tensor<3x2x4xi1>
    %scale_b = stablehlo.broadcast_in_dim %scale, dims = [0, 1] : (tensor<3x2xf32>) -> tensor<3x2x4xf32>
    %one_2_or_scale_b = stablehlo.select %values_eq_zero_3, %one_2, %scale_b : tensor<3x2x4xi1>, tensor<3x2x4xf32>
    %ratio = stablehlo.divide %values, %one_2_or_scale_b : tensor<3x2x4xf32>
    // An integer has no NaN, and back ends differ on what it becomes.
    %ratio_eq_ratio = stablehlo.compare EQ, %ratio, %ratio : (tensor<3x2x4xf32>, tensor<3x2x4xf32>) -> tensor<3x2x4xi1>
    %ratio_or_zero_3 = stablehlo.select %ratio_eq_ratio, %ratio, %zero_3 : tensor<3x2x4xi1>, tensor<3x2x4xf32>
    %rounded = stablehlo.round_nearest_even %ratio_or_zero_3 : tensor<3x2x4xf32>
    %levels = stablehlo.clamp %neg_c8, %rounded, %c7_2 : tensor<3x2x4xf32>
    %levels_2d = stablehlo.reshape %levels : (tensor<3x2x4xf32>) -> tensor<3x8xf32>
    %y_f32 = stablehlo.slice %levels_2d [0:3, 0:7] : (tensor<3x8xf32>) -> tensor<3x7xf32>
    %y = stablehlo.convert %y_f32 : (tensor<3x7xf32>) -> tensor<3x7xi8>
    return %y, %scale : tensor<3x7xi8>, tensor<3x2xf32>
  }
}
