// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 1x5 --features 7 --spelling vector
module {
  func.func @main(
    %x: tensor<1x5xf32> loc("x"),
    %weight: tensor<7x5xf32> loc("weight"),
    %bias: tensor<7xf32> loc("bias")
  ) -> (
    tensor<1x7xf32> {jax.result_info = "y"}
  ) {
    %one = stablehlo.constant dense<1.0> : tensor<5xf32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %stored = stablehlo.reshape %x : (tensor<1x5xf32>) -> tensor<5xf32>
    // XLA would compute this again for each row that it meets. It repeats no division, and cannot tell that this is by 1.
    %stored_eq_stored = stablehlo.compare EQ, %stored, %stored : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xi1>
    %one_or_nan = stablehlo.select %stored_eq_stored, %one, %nan : tensor<5xi1>, tensor<5xf32>
    %stored_2 = stablehlo.divide %stored, %one_or_nan : tensor<5xf32>
    // One loop widens, multiplies and sums.
    %stored_2_b = stablehlo.broadcast_in_dim %stored_2, dims = [1] : (tensor<5xf32>) -> tensor<7x5xf32>
    %stored_2_b_weight = stablehlo.multiply %stored_2_b, %weight : tensor<7x5xf32>
    %sums = stablehlo.reduce(%stored_2_b_weight init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<7x5xf32>, tensor<f32>) -> tensor<7xf32>
    %product = stablehlo.reshape %sums : (tensor<7xf32>) -> tensor<1x7xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<7xf32>) -> tensor<1x7xf32>
    %y = stablehlo.add %product, %bias_b : tensor<1x7xf32>
    return %y : tensor<1x7xf32>
  }
}
