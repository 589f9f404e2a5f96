// Forward of argmax: y = the first place of the largest x, along one axis.
// stablehlo-emit gen argmax --shape 3x7 --spelling plain
module {
  func.func @main(
    %x: tensor<3x7xf32> loc("x")
  ) -> (
    tensor<3xi32> {jax.result_info = "y"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %none = stablehlo.constant dense<7> : tensor<3x7xi32>
    %c2_14748e09 = stablehlo.constant dense<2147483647> : tensor<i32>
    %none_2 = stablehlo.constant dense<7> : tensor<3xi32>
    %place = stablehlo.iota dim = 0 : tensor<7xi32>
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<3x7xf32>, tensor<f32>) -> tensor<3xf32>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %x_eq_max_x_b = stablehlo.compare EQ, %x, %max_x_b : (tensor<3x7xf32>, tensor<3x7xf32>) -> tensor<3x7xi1>
    %place_b = stablehlo.broadcast_in_dim %place, dims = [1] : (tensor<7xi32>) -> tensor<3x7xi32>
    %place_b_or_none = stablehlo.select %x_eq_max_x_b, %place_b, %none : tensor<3x7xi1>, tensor<3x7xi32>
    %first_largest = stablehlo.reduce(%place_b_or_none init: %c2_14748e09) applies stablehlo.minimum across dimensions = [1] : (tensor<3x7xi32>, tensor<i32>) -> tensor<3xi32>
    // NaN counts as the largest, whatever the back end's maximum makes of it.
    %x_eq_x = stablehlo.compare EQ, %x, %x : (tensor<3x7xf32>, tensor<3x7xf32>) -> tensor<3x7xi1>
    %none_or_place_b = stablehlo.select %x_eq_x, %none, %place_b : tensor<3x7xi1>, tensor<3x7xi32>
    %first_nan = stablehlo.reduce(%none_or_place_b init: %c2_14748e09) applies stablehlo.minimum across dimensions = [1] : (tensor<3x7xi32>, tensor<i32>) -> tensor<3xi32>
    %first_nan_lt_none_2 = stablehlo.compare LT, %first_nan, %none_2 : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi1>
    %y = stablehlo.select %first_nan_lt_none_2, %first_nan, %first_largest : tensor<3xi1>, tensor<3xi32>
    return %y : tensor<3xi32>
  }
}
