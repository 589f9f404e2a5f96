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
    %neg_inf_2 = stablehlo.constant dense<0xFF800000> : tensor<4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<4x7xf32>
    %zero_3 = stablehlo.constant dense<0.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<4xf32>
    %zero_4 = stablehlo.constant dense<0> : tensor<4xi32>
    %c7 = stablehlo.constant dense<7> : tensor<4xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<4xf32>
    %n = stablehlo.constant dense<4.0> : tensor<f32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %largest = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    // A row of only -inf is hidden: it is neither shifted nor divided, and so gives zeros.
    %is_hidden = stablehlo.compare EQ, %largest, %neg_inf_2 : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
    %shift = stablehlo.select %is_hidden, %zero, %largest : tensor<4xi1>, tensor<4xf32>
    // The largest becomes exactly 0, even if it is +inf, or a product that the compiler fuses into the subtraction.
    %shift_b = stablehlo.broadcast_in_dim %shift, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %is_largest = stablehlo.compare EQ, %x, %shift_b : (tensor<4x7xf32>, tensor<4x7xf32>) -> tensor<4x7xi1>
    %x_minus_shift_b = stablehlo.subtract %x, %shift_b : tensor<4x7xf32>
    %shifted = stablehlo.select %is_largest, %zero_2, %x_minus_shift_b : tensor<4x7xi1>, tensor<4x7xf32>
    %e = stablehlo.exponential %shifted : tensor<4x7xf32>
    %sum_e = stablehlo.reduce(%e init: %zero_3) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %partition = stablehlo.select %is_hidden, %one, %sum_e : tensor<4xi1>, tensor<4xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<4x7xf32>
    %index = stablehlo.iota dim = 0 : tensor<7xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<7xi32>) -> tensor<4x7xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<4xi32>) -> tensor<4x7xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<4x7xi32>, tensor<4x7xi32>) -> tensor<4x7xi1>
    // A label that is no class gives NaN, not a plausible number.
    %labels_ge_zero_4 = stablehlo.compare GE, %labels, %zero_4 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %labels_lt_c7 = stablehlo.compare LT, %labels, %c7 : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi1>
    %is_class = stablehlo.and %labels_ge_zero_4, %labels_lt_c7 : tensor<4xi1>
    // dx = (softmax(x) - onehot(label)) * dy / rows. At the label p - 1 would cancel, so sum the other classes instead.
    %others_choice = stablehlo.select %is_label, %zero_2, %probabilities : tensor<4x7xi1>, tensor<4x7xf32>
    %others = stablehlo.reduce(%others_choice init: %zero_3) applies stablehlo.add across dimensions = [1] : (tensor<4x7xf32>, tensor<f32>) -> tensor<4xf32>
    %neg_others = stablehlo.negate %others : tensor<4xf32>
    %neg_others_b = stablehlo.broadcast_in_dim %neg_others, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %error = stablehlo.select %is_label, %neg_others_b, %probabilities : tensor<4x7xi1>, tensor<4x7xf32>
    %mean_dy = stablehlo.divide %dy, %n : tensor<f32>
    %mean_dy_b = stablehlo.broadcast_in_dim %mean_dy, dims = [] : (tensor<f32>) -> tensor<4xf32>
    %weight = stablehlo.select %is_class, %mean_dy_b, %nan : tensor<4xi1>, tensor<4xf32>
    %weight_b = stablehlo.broadcast_in_dim %weight, dims = [0] : (tensor<4xf32>) -> tensor<4x7xf32>
    %dx = stablehlo.multiply %error, %weight_b : tensor<4x7xf32>
    return %dx : tensor<4x7xf32>
  }
}
