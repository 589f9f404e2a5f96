// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x40 --features 3 --weights int4 --spelling vector
module {
  func.func @main(
    %x: tensor<2x40xf32> loc("x"),
    %weight: tensor<3x32xui8> loc("weight"),
    %weight_scale: tensor<3x2xbf16> loc("weight_scale"),
    %bias: tensor<3xf32> loc("bias")
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"}
  ) {
    %c0_0625 = stablehlo.constant dense<0.0625> : tensor<3x2x16xf32>
    %c16 = stablehlo.constant dense<16.0> : tensor<3x2x16xf32>
    %c8 = stablehlo.constant dense<8.0> : tensor<3x2x16xf32>
    %one = stablehlo.constant dense<1.0> : tensor<2x40xf32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x40xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %one_2 = stablehlo.constant dense<1.0> : tensor<16xf32>
    %scales = stablehlo.convert %weight_scale : (tensor<3x2xbf16>) -> tensor<3x2xf32>
    // Each byte holds two weights, plus 8. Taking it apart as a float is exact, and XLA does not fuse integer shifts.
    %weight_3d = stablehlo.reshape %weight : (tensor<3x32xui8>) -> tensor<3x2x16xui8>
    %bytes = stablehlo.convert %weight_3d : (tensor<3x2x16xui8>) -> tensor<3x2x16xf32>
    %bytes_c0_0625 = stablehlo.multiply %bytes, %c0_0625 : tensor<3x2x16xf32>
    %sixteens = stablehlo.floor %bytes_c0_0625 : tensor<3x2x16xf32>
    %c16_sixteens = stablehlo.multiply %c16, %sixteens : tensor<3x2x16xf32>
    %low_difference = stablehlo.subtract %bytes, %c16_sixteens : tensor<3x2x16xf32>
    %low = stablehlo.subtract %low_difference, %c8 : tensor<3x2x16xf32>
    %high = stablehlo.subtract %sixteens, %c8 : tensor<3x2x16xf32>
    // XLA would compute this again for each row that it meets. It repeats no division, and cannot tell that this is by 1.
    %x_eq_x = stablehlo.compare EQ, %x, %x : (tensor<2x40xf32>, tensor<2x40xf32>) -> tensor<2x40xi1>
    %one_or_nan = stablehlo.select %x_eq_x, %one, %nan : tensor<2x40xi1>, tensor<2x40xf32>
    %stored = stablehlo.divide %x, %one_or_nan : tensor<2x40xf32>
    %stored_padded = stablehlo.pad %stored, %zero, low = [0, 0], high = [0, 24], interior = [0, 0] : (tensor<2x40xf32>, tensor<f32>) -> tensor<2x64xf32>
    %x_groups = stablehlo.reshape %stored_padded : (tensor<2x64xf32>) -> tensor<2x2x32xf32>
    %x_low = stablehlo.slice %x_groups [0:2, 0:2, 0:16] : (tensor<2x2x32xf32>) -> tensor<2x2x16xf32>
    %x_high = stablehlo.slice %x_groups [0:2, 0:2, 16:32] : (tensor<2x2x32xf32>) -> tensor<2x2x16xf32>
    %x_low_b = stablehlo.broadcast_in_dim %x_low, dims = [0, 2, 3] : (tensor<2x2x16xf32>) -> tensor<2x3x2x16xf32>
    %low_b = stablehlo.broadcast_in_dim %low, dims = [1, 2, 3] : (tensor<3x2x16xf32>) -> tensor<2x3x2x16xf32>
    %x_low_b_low_b = stablehlo.multiply %x_low_b, %low_b : tensor<2x3x2x16xf32>
    %x_high_b = stablehlo.broadcast_in_dim %x_high, dims = [0, 2, 3] : (tensor<2x2x16xf32>) -> tensor<2x3x2x16xf32>
    %high_b = stablehlo.broadcast_in_dim %high, dims = [1, 2, 3] : (tensor<3x2x16xf32>) -> tensor<2x3x2x16xf32>
    %x_high_b_high_b = stablehlo.multiply %x_high_b, %high_b : tensor<2x3x2x16xf32>
    %pairs = stablehlo.add %x_low_b_low_b, %x_high_b_high_b : tensor<2x3x2x16xf32>
    // One loop unpacks, multiplies and sums.
    %scales_b = stablehlo.broadcast_in_dim %scales, dims = [1, 2] : (tensor<3x2xf32>) -> tensor<2x3x2x16xf32>
    %pairs_scales_b = stablehlo.multiply %pairs, %scales_b : tensor<2x3x2x16xf32>
    %pairs_scales_b_5d = stablehlo.reshape %pairs_scales_b : (tensor<2x3x2x16xf32>) -> tensor<2x3x2x1x16xf32>
    %parts = stablehlo.reduce(%pairs_scales_b_5d init: %zero) across dimensions = [2] : (tensor<2x3x2x1x16xf32>, tensor<f32>) -> tensor<2x3x1x16xf32>
      reducer(%parts$a: tensor<f32>, %parts$b: tensor<f32>) {
        // A sum, spelled so that XLA compiles it with its terms and does not call a library.
        %parts$n = stablehlo.negate %parts$b : tensor<f32>
        %parts$c = stablehlo.subtract %parts$a, %parts$n : tensor<f32>
        stablehlo.return %parts$c : tensor<f32>
      }
    %parts_stored = stablehlo.optimization_barrier %parts : tensor<2x3x1x16xf32>
    %parts_stored_3d = stablehlo.reshape %parts_stored : (tensor<2x3x1x16xf32>) -> tensor<2x3x16xf32>
    %sums = stablehlo.dot_general %parts_stored_3d, %one_2, contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3x16xf32>, tensor<16xf32>) -> tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %sums, %bias_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
