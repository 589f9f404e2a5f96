// Backward of softmax: y = exp(x) / sum(exp(x)), along one axis.
// stablehlo-emit gen softmax --shape 3x7 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<3x7xf32> loc("x"),
    %dy: tensor<3x7xf32> loc("dy")
  ) -> (
    tensor<3x7xf32> {jax.result_info = "dx"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<3x7xf32>, tensor<f32>) -> tensor<3xf32>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %shifted = stablehlo.subtract %x, %max_x_b : tensor<3x7xf32>
    %e = stablehlo.exponential %shifted : tensor<3x7xf32>
    %sum_e = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x7xf32>, tensor<f32>) -> tensor<3xf32>
    %sum_e_b = stablehlo.broadcast_in_dim %sum_e, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %probabilities = stablehlo.divide %e, %sum_e_b : tensor<3x7xf32>
    %dy_probabilities = stablehlo.multiply %dy, %probabilities : tensor<3x7xf32>
    %expected_dy = stablehlo.reduce(%dy_probabilities init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x7xf32>, tensor<f32>) -> tensor<3xf32>
    %expected_dy_b = stablehlo.broadcast_in_dim %expected_dy, dims = [0] : (tensor<3xf32>) -> tensor<3x7xf32>
    %dx_difference = stablehlo.subtract %dy, %expected_dy_b : tensor<3x7xf32>
    %dx = stablehlo.multiply %probabilities, %dx_difference : tensor<3x7xf32>
    return %dx : tensor<3x7xf32>
  }
}
