// Backward of avg_pool: y = the mean of x over each window.
// stablehlo-emit gen avg_pool --shape 2x3x7x6 --kernel 3,3 --stride 2,2 --padding 1,1 --ceil-mode --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x7x6xf32> loc("x"),
    %dy: tensor<2x3x4x4xf32> loc("dy")
  ) -> (
    tensor<2x3x7x6xf32> {jax.result_info = "dx"}
  ) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %two = stablehlo.constant dense<2> : tensor<4xi32>
    %count_2 = stablehlo.constant dense<3> : tensor<4xi32>
    %c8 = stablehlo.constant dense<8> : tensor<4xi32>
    %zero_2 = stablehlo.constant dense<0> : tensor<4xi32>
    %count_3 = stablehlo.constant dense<3.0> : tensor<4xf32>
    %index = stablehlo.iota dim = 0 : tensor<4xi32>
    %start = stablehlo.multiply %index, %two : tensor<4xi32>
    %start_plus_count_2 = stablehlo.add %start, %count_2 : tensor<4xi32>
    %start_plus_count_2_capped = stablehlo.minimum %start_plus_count_2, %c8 : tensor<4xi32>
    %start_floored = stablehlo.maximum %start, %zero_2 : tensor<4xi32>
    %count_difference = stablehlo.subtract %start_plus_count_2_capped, %start_floored : tensor<4xi32>
    %count_difference_f32 = stablehlo.convert %count_difference : (tensor<4xi32>) -> tensor<4xf32>
    %count = stablehlo.multiply %count_3, %count_difference_f32 : tensor<4xf32>
    %count_b = stablehlo.broadcast_in_dim %count, dims = [3] : (tensor<4xf32>) -> tensor<2x3x4x4xf32>
    // Each pixel adds up the shares of the windows that hold it.
    %dy_over_count_b = stablehlo.divide %dy, %count_b : tensor<2x3x4x4xf32>
    %share = stablehlo.pad %dy_over_count_b, %zero, low = [0, 0, 1, 1], high = [0, 0, 1, 0], interior = [0, 0, 1, 1] : (tensor<2x3x4x4xf32>, tensor<f32>) -> tensor<2x3x9x8xf32>
    %dx = "stablehlo.reduce_window"(%share, %zero) ({
      ^bb0(%dx$a: tensor<f32>, %dx$b: tensor<f32>):
        %dx$c = stablehlo.add %dx$a, %dx$b : tensor<f32>
        stablehlo.return %dx$c : tensor<f32>
      }) {window_dimensions = array<i64: 1, 1, 3, 3>, window_strides = array<i64: 1, 1, 1, 1>,
          padding = dense<[[0, 0], [0, 0], [0, 0], [0, 0]]> : tensor<4x2xi64>}
      : (tensor<2x3x9x8xf32>, tensor<f32>) -> tensor<2x3x7x6xf32>
    return %dx : tensor<2x3x7x6xf32>
  }
}
