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
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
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
    %x_padded = stablehlo.pad %x, %zero, low = [0, 0], high = [0, 24], interior = [0, 0] : (tensor<2x40xf32>, tensor<f32>) -> tensor<2x64xf32>
    %x_groups = stablehlo.reshape %x_padded : (tensor<2x64xf32>) -> tensor<2x2x32xf32>
    %x_low = stablehlo.slice %x_groups [0:2, 0:2, 0:16] : (tensor<2x2x32xf32>) -> tensor<2x2x16xf32>
    %x_high = stablehlo.slice %x_groups [0:2, 0:2, 16:32] : (tensor<2x2x32xf32>) -> tensor<2x2x16xf32>
    %x_low_b = stablehlo.broadcast_in_dim %x_low, dims = [0, 2, 3] : (tensor<2x2x16xf32>) -> tensor<2x3x2x16xf32>
    %low_b = stablehlo.broadcast_in_dim %low, dims = [1, 2, 3] : (tensor<3x2x16xf32>) -> tensor<2x3x2x16xf32>
    %x_low_b_low_b = stablehlo.multiply %x_low_b, %low_b : tensor<2x3x2x16xf32>
    %x_high_b = stablehlo.broadcast_in_dim %x_high, dims = [0, 2, 3] : (tensor<2x2x16xf32>) -> tensor<2x3x2x16xf32>
    %high_b = stablehlo.broadcast_in_dim %high, dims = [1, 2, 3] : (tensor<3x2x16xf32>) -> tensor<2x3x2x16xf32>
    %x_high_b_high_b = stablehlo.multiply %x_high_b, %high_b : tensor<2x3x2x16xf32>
    %pairs = stablehlo.add %x_low_b_low_b, %x_high_b_high_b : tensor<2x3x2x16xf32>
    // One fused loop unpacks, multiplies and sums. The barrier keeps later work out of it.
    %scales_b = stablehlo.broadcast_in_dim %scales, dims = [1, 2] : (tensor<3x2xf32>) -> tensor<2x3x2x16xf32>
    %pairs_scales_b = stablehlo.multiply %pairs, %scales_b : tensor<2x3x2x16xf32>
    %sum_pairs_scales_b = stablehlo.reduce(%pairs_scales_b init: %zero) applies stablehlo.add across dimensions = [2, 3] : (tensor<2x3x2x16xf32>, tensor<f32>) -> tensor<2x3xf32>
    %sums = stablehlo.optimization_barrier %sum_pairs_scales_b : tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %sums, %bias_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
