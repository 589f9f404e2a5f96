// Backward of max_pool: y = the largest x in each window; the first of tied maxima takes the gradient.
// stablehlo-emit gen max_pool --shape 2x3x7x6 --kernel 3,3 --stride 2,2 --padding 1,1 --ceil-mode --direction backward
module {
  func.func @main(
    %x: tensor<2x3x7x6xf32> loc("x"),
    %dy: tensor<2x3x4x4xf32> loc("dy")
  ) -> (
    tensor<2x3x7x6xf32> {jax.result_info = "dx"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %two = stablehlo.constant dense<2> : tensor<4xi32>
    %one = stablehlo.constant dense<1> : tensor<4xi32>
    %zero = stablehlo.constant dense<0.0> : tensor<2x3x4x4xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<2x3x7x4xf32>
    // The first maximum of a window lies in the first of its rows that has it, at the first such column.
    %row_max = "stablehlo.reduce_window"(%x, %neg_inf) ({
      ^bb0(%row_max$a: tensor<f32>, %row_max$b: tensor<f32>):
        %row_max$c = stablehlo.maximum %row_max$a, %row_max$b : tensor<f32>
        stablehlo.return %row_max$c : tensor<f32>
      }) {window_dimensions = array<i64: 1, 1, 1, 3>, window_strides = array<i64: 1, 1, 1, 2>,
          padding = dense<[[0, 0], [0, 0], [0, 0], [1, 2]]> : tensor<4x2xi64>}
      : (tensor<2x3x7x6xf32>, tensor<f32>) -> tensor<2x3x7x4xf32>
    %peak = "stablehlo.reduce_window"(%row_max, %neg_inf) ({
      ^bb0(%peak$a: tensor<f32>, %peak$b: tensor<f32>):
        %peak$c = stablehlo.maximum %peak$a, %peak$b : tensor<f32>
        stablehlo.return %peak$c : tensor<f32>
      }) {window_dimensions = array<i64: 1, 1, 3, 1>, window_strides = array<i64: 1, 1, 2, 1>,
          padding = dense<[[0, 0], [0, 0], [1, 1], [0, 0]]> : tensor<4x2xi64>}
      : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x4x4xf32>
    %padded = stablehlo.pad %row_max, %neg_inf, low = [0, 0, 1, 0], high = [0, 0, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %candidate = stablehlo.slice %padded [0:2, 0:3, 0:7:2, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x4x4xf32>
    %candidate_eq_peak = stablehlo.compare EQ, %candidate, %peak : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %is_peak_ne = stablehlo.compare NE, %candidate, %candidate : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %is_peak = stablehlo.or %candidate_eq_peak, %is_peak_ne : tensor<2x3x4x4xi1>
    %index = stablehlo.iota dim = 0 : tensor<4xi32>
    %index_two = stablehlo.multiply %index, %two : tensor<4xi32>
    %index_two_ge_one = stablehlo.compare GE, %index_two, %one : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %index_two_ge_one_b = stablehlo.broadcast_in_dim %index_two_ge_one, dims = [2] : (tensor<4xi1>) -> tensor<2x3x4x4xi1>
    %is_peak_2 = stablehlo.and %is_peak, %index_two_ge_one_b : tensor<2x3x4x4xi1>
    %share = stablehlo.select %is_peak_2, %dy, %zero : tensor<2x3x4x4xi1>, tensor<2x3x4x4xf32>
    %dsource = stablehlo.pad %share, %zero_2, low = [0, 0, 0, 0], high = [0, 0, 2, 0], interior = [0, 0, 1, 0] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %candidate_2 = stablehlo.slice %padded [0:2, 0:3, 1:8:2, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x4x4xf32>
    %candidate_2_eq_peak = stablehlo.compare EQ, %candidate_2, %peak : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %is_peak_ne_2 = stablehlo.compare NE, %candidate_2, %candidate_2 : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %is_peak_3 = stablehlo.or %candidate_2_eq_peak, %is_peak_ne_2 : tensor<2x3x4x4xi1>
    %not_is_peak_2 = stablehlo.not %is_peak_2 : tensor<2x3x4x4xi1>
    %wins = stablehlo.and %is_peak_3, %not_is_peak_2 : tensor<2x3x4x4xi1>
    %found = stablehlo.or %is_peak_2, %is_peak_3 : tensor<2x3x4x4xi1>
    %share_2 = stablehlo.select %wins, %dy, %zero : tensor<2x3x4x4xi1>, tensor<2x3x4x4xf32>
    %share_2_padded = stablehlo.pad %share_2, %zero_2, low = [0, 0, 1, 0], high = [0, 0, 1, 0], interior = [0, 0, 1, 0] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %dsource_2 = stablehlo.add %dsource, %share_2_padded : tensor<2x3x9x4xf32>
    %candidate_3 = stablehlo.slice %padded [0:2, 0:3, 2:9:2, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x4x4xf32>
    %candidate_3_eq_peak = stablehlo.compare EQ, %candidate_3, %peak : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %is_peak_ne_3 = stablehlo.compare NE, %candidate_3, %candidate_3 : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %is_peak_4 = stablehlo.or %candidate_3_eq_peak, %is_peak_ne_3 : tensor<2x3x4x4xi1>
    %not_found = stablehlo.not %found : tensor<2x3x4x4xi1>
    %wins_2 = stablehlo.and %is_peak_4, %not_found : tensor<2x3x4x4xi1>
    %share_3 = stablehlo.select %wins_2, %dy, %zero : tensor<2x3x4x4xi1>, tensor<2x3x4x4xf32>
    %share_3_padded = stablehlo.pad %share_3, %zero_2, low = [0, 0, 2, 0], high = [0, 0, 0, 0], interior = [0, 0, 1, 0] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %dsource_3 = stablehlo.add %dsource_2, %share_3_padded : tensor<2x3x9x4xf32>
    %dsource_4 = stablehlo.slice %dsource_3 [0:2, 0:3, 1:8, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x7x4xf32>
    // Then along that row.
    %padded_2 = stablehlo.pad %x, %neg_inf, low = [0, 0, 0, 1], high = [0, 0, 0, 2], interior = [0, 0, 0, 0] : (tensor<2x3x7x6xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %candidate_4 = stablehlo.slice %padded_2 [0:2, 0:3, 0:7, 0:7:2] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x4xf32>
    %is_peak_eq = stablehlo.compare EQ, %candidate_4, %row_max : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %is_peak_ne_4 = stablehlo.compare NE, %candidate_4, %candidate_4 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %is_peak_5 = stablehlo.or %is_peak_eq, %is_peak_ne_4 : tensor<2x3x7x4xi1>
    %index_two_ge_one_b_2 = stablehlo.broadcast_in_dim %index_two_ge_one, dims = [3] : (tensor<4xi1>) -> tensor<2x3x7x4xi1>
    %is_peak_6 = stablehlo.and %is_peak_5, %index_two_ge_one_b_2 : tensor<2x3x7x4xi1>
    %share_4 = stablehlo.select %is_peak_6, %dsource_4, %zero_3 : tensor<2x3x7x4xi1>, tensor<2x3x7x4xf32>
    %dsource_5 = stablehlo.pad %share_4, %zero_2, low = [0, 0, 0, 0], high = [0, 0, 0, 2], interior = [0, 0, 0, 1] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %candidate_5 = stablehlo.slice %padded_2 [0:2, 0:3, 0:7, 1:8:2] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x4xf32>
    %is_peak_eq_2 = stablehlo.compare EQ, %candidate_5, %row_max : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %is_peak_ne_5 = stablehlo.compare NE, %candidate_5, %candidate_5 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %is_peak_7 = stablehlo.or %is_peak_eq_2, %is_peak_ne_5 : tensor<2x3x7x4xi1>
    %not_is_peak_6 = stablehlo.not %is_peak_6 : tensor<2x3x7x4xi1>
    %wins_3 = stablehlo.and %is_peak_7, %not_is_peak_6 : tensor<2x3x7x4xi1>
    %found_2 = stablehlo.or %is_peak_6, %is_peak_7 : tensor<2x3x7x4xi1>
    %share_5 = stablehlo.select %wins_3, %dsource_4, %zero_3 : tensor<2x3x7x4xi1>, tensor<2x3x7x4xf32>
    %share_5_padded = stablehlo.pad %share_5, %zero_2, low = [0, 0, 0, 1], high = [0, 0, 0, 1], interior = [0, 0, 0, 1] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %dsource_6 = stablehlo.add %dsource_5, %share_5_padded : tensor<2x3x7x9xf32>
    %candidate_6 = stablehlo.slice %padded_2 [0:2, 0:3, 0:7, 2:9:2] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x4xf32>
    %is_peak_eq_3 = stablehlo.compare EQ, %candidate_6, %row_max : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %is_peak_ne_6 = stablehlo.compare NE, %candidate_6, %candidate_6 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %is_peak_8 = stablehlo.or %is_peak_eq_3, %is_peak_ne_6 : tensor<2x3x7x4xi1>
    %not_found_2 = stablehlo.not %found_2 : tensor<2x3x7x4xi1>
    %wins_4 = stablehlo.and %is_peak_8, %not_found_2 : tensor<2x3x7x4xi1>
    %share_6 = stablehlo.select %wins_4, %dsource_4, %zero_3 : tensor<2x3x7x4xi1>, tensor<2x3x7x4xf32>
    %share_6_padded = stablehlo.pad %share_6, %zero_2, low = [0, 0, 0, 2], high = [0, 0, 0, 0], interior = [0, 0, 0, 1] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %dsource_7 = stablehlo.add %dsource_6, %share_6_padded : tensor<2x3x7x9xf32>
    %dx = stablehlo.slice %dsource_7 [0:2, 0:3, 0:7, 1:7] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x6xf32>
    return %dx : tensor<2x3x7x6xf32>
  }
}
