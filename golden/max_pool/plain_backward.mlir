// Backward of max_pool: y = the largest x in each window; the first of tied maxima takes the gradient.
// stablehlo-emit gen max_pool --shape 2x3x7x6 --kernel 3,3 --stride 2,2 --padding 1,1 --ceil-mode --direction backward --spelling plain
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
    %padded = stablehlo.pad %row_max, %neg_inf, low = [0, 0, 1, 0], high = [0, 0, 1, 0], interior = [0, 0, 0, 0] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %candidate = stablehlo.slice %padded [0:2, 0:3, 0:7:2, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x4x4xf32>
    %candidate_2 = stablehlo.slice %padded [0:2, 0:3, 1:8:2, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x4x4xf32>
    %holds_ge = stablehlo.compare GE, %candidate, %candidate_2 : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %holds_ne = stablehlo.compare NE, %candidate, %candidate : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %holds = stablehlo.or %holds_ge, %holds_ne : tensor<2x3x4x4xi1>
    %index = stablehlo.iota dim = 0 : tensor<4xi32>
    %index_two = stablehlo.multiply %index, %two : tensor<4xi32>
    %index_two_ge_one = stablehlo.compare GE, %index_two, %one : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %index_two_ge_one_b = stablehlo.broadcast_in_dim %index_two_ge_one, dims = [2] : (tensor<4xi1>) -> tensor<2x3x4x4xi1>
    %holds_2 = stablehlo.and %holds, %index_two_ge_one_b : tensor<2x3x4x4xi1>
    %candidate_3 = stablehlo.slice %padded [0:2, 0:3, 2:9:2, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x4x4xf32>
    %holds_ge_2 = stablehlo.compare GE, %candidate, %candidate_3 : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %holds_3 = stablehlo.or %holds_ge_2, %holds_ne : tensor<2x3x4x4xi1>
    %holds_4 = stablehlo.and %holds_3, %index_two_ge_one_b : tensor<2x3x4x4xi1>
    %wins = stablehlo.and %holds_2, %holds_4 : tensor<2x3x4x4xi1>
    %share = stablehlo.select %wins, %dy, %zero : tensor<2x3x4x4xi1>, tensor<2x3x4x4xf32>
    %dsource = stablehlo.pad %share, %zero_2, low = [0, 0, 0, 0], high = [0, 0, 2, 0], interior = [0, 0, 1, 0] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %beats = stablehlo.not %holds_2 : tensor<2x3x4x4xi1>
    %holds_ge_3 = stablehlo.compare GE, %candidate_2, %candidate_3 : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %holds_ne_2 = stablehlo.compare NE, %candidate_2, %candidate_2 : (tensor<2x3x4x4xf32>, tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xi1>
    %holds_5 = stablehlo.or %holds_ge_3, %holds_ne_2 : tensor<2x3x4x4xi1>
    %wins_2 = stablehlo.and %beats, %holds_5 : tensor<2x3x4x4xi1>
    %share_2 = stablehlo.select %wins_2, %dy, %zero : tensor<2x3x4x4xi1>, tensor<2x3x4x4xf32>
    %share_2_padded = stablehlo.pad %share_2, %zero_2, low = [0, 0, 1, 0], high = [0, 0, 1, 0], interior = [0, 0, 1, 0] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %dsource_2 = stablehlo.add %dsource, %share_2_padded : tensor<2x3x9x4xf32>
    %beats_2 = stablehlo.not %holds_4 : tensor<2x3x4x4xi1>
    %beats_3 = stablehlo.not %holds_5 : tensor<2x3x4x4xi1>
    %wins_3 = stablehlo.and %beats_2, %beats_3 : tensor<2x3x4x4xi1>
    %share_3 = stablehlo.select %wins_3, %dy, %zero : tensor<2x3x4x4xi1>, tensor<2x3x4x4xf32>
    %share_3_padded = stablehlo.pad %share_3, %zero_2, low = [0, 0, 2, 0], high = [0, 0, 0, 0], interior = [0, 0, 1, 0] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x4xf32>
    %dsource_3 = stablehlo.add %dsource_2, %share_3_padded : tensor<2x3x9x4xf32>
    %dsource_4 = stablehlo.slice %dsource_3 [0:2, 0:3, 1:8, 0:4] : (tensor<2x3x9x4xf32>) -> tensor<2x3x7x4xf32>
    // Then along that row.
    %padded_2 = stablehlo.pad %x, %neg_inf, low = [0, 0, 0, 1], high = [0, 0, 0, 2], interior = [0, 0, 0, 0] : (tensor<2x3x7x6xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %candidate_4 = stablehlo.slice %padded_2 [0:2, 0:3, 0:7, 0:7:2] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x4xf32>
    %candidate_5 = stablehlo.slice %padded_2 [0:2, 0:3, 0:7, 1:8:2] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x4xf32>
    %holds_ge_4 = stablehlo.compare GE, %candidate_4, %candidate_5 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %holds_ne_3 = stablehlo.compare NE, %candidate_4, %candidate_4 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %holds_6 = stablehlo.or %holds_ge_4, %holds_ne_3 : tensor<2x3x7x4xi1>
    %index_two_ge_one_b_2 = stablehlo.broadcast_in_dim %index_two_ge_one, dims = [3] : (tensor<4xi1>) -> tensor<2x3x7x4xi1>
    %holds_7 = stablehlo.and %holds_6, %index_two_ge_one_b_2 : tensor<2x3x7x4xi1>
    %candidate_6 = stablehlo.slice %padded_2 [0:2, 0:3, 0:7, 2:9:2] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x4xf32>
    %holds_ge_5 = stablehlo.compare GE, %candidate_4, %candidate_6 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %holds_8 = stablehlo.or %holds_ge_5, %holds_ne_3 : tensor<2x3x7x4xi1>
    %holds_9 = stablehlo.and %holds_8, %index_two_ge_one_b_2 : tensor<2x3x7x4xi1>
    %wins_4 = stablehlo.and %holds_7, %holds_9 : tensor<2x3x7x4xi1>
    %share_4 = stablehlo.select %wins_4, %dsource_4, %zero_3 : tensor<2x3x7x4xi1>, tensor<2x3x7x4xf32>
    %dsource_5 = stablehlo.pad %share_4, %zero_2, low = [0, 0, 0, 0], high = [0, 0, 0, 2], interior = [0, 0, 0, 1] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %beats_4 = stablehlo.not %holds_7 : tensor<2x3x7x4xi1>
    %holds_ge_6 = stablehlo.compare GE, %candidate_5, %candidate_6 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %holds_ne_4 = stablehlo.compare NE, %candidate_5, %candidate_5 : (tensor<2x3x7x4xf32>, tensor<2x3x7x4xf32>) -> tensor<2x3x7x4xi1>
    %holds_10 = stablehlo.or %holds_ge_6, %holds_ne_4 : tensor<2x3x7x4xi1>
    %wins_5 = stablehlo.and %beats_4, %holds_10 : tensor<2x3x7x4xi1>
    %share_5 = stablehlo.select %wins_5, %dsource_4, %zero_3 : tensor<2x3x7x4xi1>, tensor<2x3x7x4xf32>
    %share_5_padded = stablehlo.pad %share_5, %zero_2, low = [0, 0, 0, 1], high = [0, 0, 0, 1], interior = [0, 0, 0, 1] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %dsource_6 = stablehlo.add %dsource_5, %share_5_padded : tensor<2x3x7x9xf32>
    %beats_5 = stablehlo.not %holds_9 : tensor<2x3x7x4xi1>
    %beats_6 = stablehlo.not %holds_10 : tensor<2x3x7x4xi1>
    %wins_6 = stablehlo.and %beats_5, %beats_6 : tensor<2x3x7x4xi1>
    %share_6 = stablehlo.select %wins_6, %dsource_4, %zero_3 : tensor<2x3x7x4xi1>, tensor<2x3x7x4xf32>
    %share_6_padded = stablehlo.pad %share_6, %zero_2, low = [0, 0, 0, 2], high = [0, 0, 0, 0], interior = [0, 0, 0, 1] : (tensor<2x3x7x4xf32>, tensor<f32>) -> tensor<2x3x7x9xf32>
    %dsource_7 = stablehlo.add %dsource_6, %share_6_padded : tensor<2x3x7x9xf32>
    %dx = stablehlo.slice %dsource_7 [0:2, 0:3, 0:7, 1:7] : (tensor<2x3x7x9xf32>) -> tensor<2x3x7x6xf32>
    return %dx : tensor<2x3x7x6xf32>
  }
}
