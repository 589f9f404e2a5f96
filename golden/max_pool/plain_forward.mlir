// Forward of max_pool: y = the largest x in each window; the first of tied maxima takes the gradient.
// stablehlo-emit gen max_pool --shape 2x3x7x6 --kernel 3,3 --stride 2,2 --padding 1,1 --ceil-mode --spelling plain
module {
  func.func @main(
    %x: tensor<2x3x7x6xf32> loc("x")
  ) -> (
    tensor<2x3x4x4xf32> {jax.result_info = "y"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %y = "stablehlo.reduce_window"(%x, %neg_inf) ({
      ^bb0(%y$a: tensor<f32>, %y$b: tensor<f32>):
        %y$c = stablehlo.maximum %y$a, %y$b : tensor<f32>
        stablehlo.return %y$c : tensor<f32>
      }) {window_dimensions = array<i64: 1, 1, 3, 3>, window_strides = array<i64: 1, 1, 2, 2>,
          padding = dense<[[0, 0], [0, 0], [1, 1], [1, 2]]> : tensor<4x2xi64>}
      : (tensor<2x3x7x6xf32>, tensor<f32>) -> tensor<2x3x4x4xf32>
    return %y : tensor<2x3x4x4xf32>
  }
}
