// Forward and backward of softmax_cross_entropy: y = the mean over rows of -log(softmax(x)[label]).
// stablehlo-emit case softmax_cross_entropy --shape 2x3 --direction both --format npy
module {
  func.func @main(
    %x: tensor<2x3xf32> loc("x"),
    %labels: tensor<2xi32> loc("labels"),
    %dy: tensor<f32> loc("dy")
  ) -> (
    tensor<f32> {jax.result_info = "y"},
    tensor<2x3xf32> {jax.result_info = "dx"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %zero_3 = stablehlo.constant dense<0> : tensor<2xi32>
    %three = stablehlo.constant dense<3> : tensor<2xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2xf32>
    %n = stablehlo.constant dense<2.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %shifted = stablehlo.subtract %x, %max_x_b : tensor<2x3xf32>
    %e = stablehlo.exponential %shifted : tensor<2x3xf32>
    %partition = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<2x3xf32>
    %index = stablehlo.iota dim = 0 : tensor<3xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<3xi32>) -> tensor<2x3xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<2xi32>) -> tensor<2x3xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %shifted_or_zero_2 = stablehlo.select %is_label, %shifted, %zero_2 : tensor<2x3xi1>, tensor<2x3xf32>
    %picked = stablehlo.reduce(%shifted_or_zero_2 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    // A label that is no class gives NaN, not a plausible loss.
    %labels_ge_zero_3 = stablehlo.compare GE, %labels, %zero_3 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %labels_lt_three = stablehlo.compare LT, %labels, %three : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %is_class = stablehlo.and %labels_ge_zero_3, %labels_lt_three : tensor<2xi1>
    %log_partition = stablehlo.log %partition : tensor<2xf32>
    %losses_difference = stablehlo.subtract %log_partition, %picked : tensor<2xf32>
    %losses = stablehlo.select %is_class, %losses_difference, %nan : tensor<2xi1>, tensor<2xf32>
    %sum_losses = stablehlo.reduce(%losses init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    %y = stablehlo.divide %sum_losses, %n : tensor<f32>
    // dx = (softmax(x) - onehot(label)) * dy / rows
    %error_difference = stablehlo.subtract %probabilities, %one : tensor<2x3xf32>
    %error = stablehlo.select %is_label, %error_difference, %probabilities : tensor<2x3xi1>, tensor<2x3xf32>
    %mean_dy = stablehlo.divide %dy, %n : tensor<f32>
    %mean_dy_b = stablehlo.broadcast_in_dim %mean_dy, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %dx = stablehlo.multiply %error, %mean_dy_b : tensor<2x3xf32>
    return %y, %dx : tensor<f32>, tensor<2x3xf32>
  }

  // Gives the expected results if @main is within tolerance.
  func.func @check(
    %x: tensor<2x3xf32> loc("x"),
    %labels: tensor<2xi32> loc("labels"),
    %dy: tensor<f32> loc("dy"),
    %expected_y: tensor<f32> loc("expected_y"),
    %expected_dx: tensor<2x3xf32> loc("expected_dx"),
    %tolerance_y: tensor<f32> loc("tolerance_y"),
    %tolerance_dx: tensor<2x3xf32> loc("tolerance_dx")
  ) -> (
    tensor<f32> {jax.result_info = "y"},
    tensor<2x3xf32> {jax.result_info = "dx"}
  ) {
    %inf = stablehlo.constant dense<0x7F800000> : tensor<f32>
    %inf_2 = stablehlo.constant dense<0x7F800000> : tensor<2x3xf32>
    %y, %dx = call @main(%x, %labels, %dy) : (tensor<2x3xf32>, tensor<2xi32>, tensor<f32>) -> (tensor<f32>, tensor<2x3xf32>)
    // Within tolerance, give the expected value. An infinite tolerance accepts anything, NaN included.
    %y_minus_expected_y = stablehlo.subtract %y, %expected_y : tensor<f32>
    %error = stablehlo.abs %y_minus_expected_y : tensor<f32>
    %within = stablehlo.compare LE, %error, %tolerance_y : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %unjudged = stablehlo.compare EQ, %tolerance_y, %inf : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %expected_y_or_y = stablehlo.select %unjudged, %expected_y, %y : tensor<i1>, tensor<f32>
    %forgiven = stablehlo.select %within, %expected_y, %expected_y_or_y : tensor<i1>, tensor<f32>
    // Within tolerance, give the expected value. An infinite tolerance accepts anything, NaN included.
    %dx_minus_expected_dx = stablehlo.subtract %dx, %expected_dx : tensor<2x3xf32>
    %error_2 = stablehlo.abs %dx_minus_expected_dx : tensor<2x3xf32>
    %within_2 = stablehlo.compare LE, %error_2, %tolerance_dx : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %unjudged_2 = stablehlo.compare EQ, %tolerance_dx, %inf_2 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %expected_dx_or_dx = stablehlo.select %unjudged_2, %expected_dx, %dx : tensor<2x3xi1>, tensor<2x3xf32>
    %forgiven_2 = stablehlo.select %within_2, %expected_dx, %expected_dx_or_dx : tensor<2x3xi1>, tensor<2x3xf32>
    return %forgiven, %forgiven_2 : tensor<f32>, tensor<2x3xf32>
  }
}
