// Forward of softmax_cross_entropy: y = the mean over rows of -log(softmax(x)[label]).
// stablehlo-emit gen softmax_cross_entropy --shape 4x7 --spelling plain
module {
  func.func @main(
    %x: tensor<4x7xf32> loc("x"),
    %labels: tensor<4xi32> loc("labels")
  ) -> (
    tensor<f32> {jax.result_info = "y"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<4x7xf32>
    %zero_3 = stablehlo.constant dense<0> : tensor<4xi32>
    %c7 = stablehlo.constant dense<7> : tensor<4xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<4xf32>
    %n = stablehlo.constant dense<4.0> : tensor<f32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %shifted = stablehlo.subtract %x, %max_x_b : tensor<4x7xf32>
    %e = stablehlo.exponential %shifted : tensor<4x7xf32>
    %partition = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %index = stablehlo.iota dim = 0 : tensor<7xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<7xi32>) -> tensor<4x7xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<4xi32>) -> tensor<4x7xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<4x7xi32>, tensor<4x7xi32>) -> tensor<4x7xi1>
    %shifted_or_zero_2 = stablehlo.select %is_label, %shifted, %zero_2 : tensor<4x7xi1>, tensor<4x7xf32>
    %picked = stablehlo.reduce(%shifted_or_zero_2 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    // A label that is no class gives NaN, not a plausible loss.
    %labels_ge_zero_3 = stablehlo.compare GE, %labels, %zero_3 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %labels_lt_c7 = stablehlo.compare LT, %labels, %c7 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %is_class = stablehlo.and %labels_ge_zero_3, %labels_lt_c7 : tensor<4xi1>
    %log_partition = stablehlo.log %partition : tensor<4xf32>
    %losses_difference = stablehlo.subtract %log_partition, %picked : tensor<4xf32>
    %losses = stablehlo.select %is_class, %losses_difference, %nan : tensor<4xi1>, tensor<4xf32>
    %sum_losses = stablehlo.reduce(%losses init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
    %y = stablehlo.divide %sum_losses, %n : tensor<f32>
    return %y : tensor<f32>
  }
}
