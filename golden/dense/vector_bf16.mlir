// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x40 --features 3 --weights bf16 --spelling vector
module {
  func.func @main(
    %x: tensor<2x40xf32> loc("x"),
    %weight: tensor<3x40xbf16> loc("weight"),
    %bias: tensor<3xf32> loc("bias")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"}
  ) {
    %one = stablehlo.constant dense<1.0> : tensor<2x40xf32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x40xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %one_2 = stablehlo.constant dense<1.0> : tensor<8xf32>
    %stored = stablehlo.convert %weight : (tensor<3x40xbf16>) -> tensor<3x40xf32>
    // XLA would compute this again for each row that it meets. It repeats no division, and cannot tell that this is by 1.
    %x_eq_x = stablehlo.compare EQ, %x, %x : (tensor<2x40xf32>, tensor<2x40xf32>) -> tensor<2x40xi1>
    %one_or_nan = stablehlo.select %x_eq_x, %one, %nan : tensor<2x40xi1>, tensor<2x40xf32>
    %stored_2 = stablehlo.divide %x, %one_or_nan : tensor<2x40xf32>
    // One loop widens, multiplies and sums.
    %stored_2_b = stablehlo.broadcast_in_dim %stored_2, dims = [0, 2] : (tensor<2x40xf32>) -> tensor<2x3x40xf32>
    %stored_b = stablehlo.broadcast_in_dim %stored, dims = [1, 2] : (tensor<3x40xf32>) -> tensor<2x3x40xf32>
    %stored_2_b_stored_b = stablehlo.multiply %stored_2_b, %stored_b : tensor<2x3x40xf32>
    %stored_2_b_stored_b_4d = stablehlo.reshape %stored_2_b_stored_b : (tensor<2x3x40xf32>) -> tensor<2x3x5x8xf32>
    %parts = stablehlo.reduce(%stored_2_b_stored_b_4d init: %zero) across dimensions = [2] : (tensor<2x3x5x8xf32>, tensor<f32>) -> tensor<2x3x8xf32>
      reducer(%parts$a: tensor<f32>, %parts$b: tensor<f32>) {
        // A sum, spelled so that XLA compiles it with its terms and does not call a library.
        %parts$n = stablehlo.negate %parts$b : tensor<f32>
        %parts$c = stablehlo.subtract %parts$a, %parts$n : tensor<f32>
        stablehlo.return %parts$c : tensor<f32>
      }
    %parts_stored = stablehlo.optimization_barrier %parts : tensor<2x3x8xf32>
    %sums = stablehlo.dot_general %parts_stored, %one_2, contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3x8xf32>, tensor<8xf32>) -> tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %sums, %bias_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
