// Backward of softmax_cross_entropy: y = the mean over rows of -log(softmax(x)[label]).
// stablehlo-emit gen softmax_cross_entropy --shape 4x7 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<4x7xf32> loc("x"),
    %labels: tensor<4xi32> loc("labels"),
    %dy: tensor<f32> loc("dy")
  ) -> (
    tensor<4x7xf32> {jax.result_info = "dx"}
  ) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<4.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<4x7xf32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %shifted = stablehlo.subtract %x, %max_x_b : tensor<4x7xf32>
    %e = stablehlo.exponential %shifted : tensor<4x7xf32>
    %partition = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<4x7xf32>
    %index = stablehlo.iota dim = 0 : tensor<7xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<7xi32>) -> tensor<4x7xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<4xi32>) -> tensor<4x7xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<4x7xi32>, tensor<4x7xi32>) -> tensor<4x7xi1>
    // dx = (softmax(x) - onehot(label)) * dy / rows
    %error_difference = stablehlo.subtract %probabilities, %one : tensor<4x7xf32>
    %error = stablehlo.select %is_label, %error_difference, %probabilities : tensor<4x7xi1>, tensor<4x7xf32>
    %mean_dy = stablehlo.divide %dy, %n : tensor<f32>
    %mean_dy_b = stablehlo.broadcast_in_dim %mean_dy, dims = [] : (tensor<f32>) -> tensor<4x7xf32>
    %dx = stablehlo.multiply %error, %mean_dy_b : tensor<4x7xf32>
    return %dx : tensor<4x7xf32>
  }
}
