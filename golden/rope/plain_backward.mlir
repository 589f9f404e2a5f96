// Backward of rope: y = x, with each pair of a head's features turned by an angle that grows with the position.
// stablehlo-emit gen rope --shape 2x5x12 --heads 2 --direction backward --spelling plain
module {
  func.func @main(
    %x: tensor<2x5x12xf32> loc("x"),
    %positions: tensor<2x5xi32> loc("positions"),
    %dy: tensor<2x5x12xf32> loc("dy")
  ) -> (
    tensor<2x5x12xf32> {jax.result_info = "dx"}
  ) {
    %three = stablehlo.constant dense<3.0> : tensor<3xf32>
    %c10000 = stablehlo.constant dense<10000.0> : tensor<3xf32>
    // The angles are at least f32, whatever the type of x: bf16 cannot even hold the position 257.
    %index = stablehlo.iota dim = 0 : tensor<3xi32>
    %pair = stablehlo.convert %index : (tensor<3xi32>) -> tensor<3xf32>
    %neg_pair = stablehlo.negate %pair : tensor<3xf32>
    %neg_pair_over_three = stablehlo.divide %neg_pair, %three : tensor<3xf32>
    %frequency = stablehlo.power %c10000, %neg_pair_over_three : tensor<3xf32>
    %positions_f32 = stablehlo.convert %positions : (tensor<2x5xi32>) -> tensor<2x5xf32>
    %positions_f32_b = stablehlo.broadcast_in_dim %positions_f32, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x3xf32>
    %frequency_b = stablehlo.broadcast_in_dim %frequency, dims = [2] : (tensor<3xf32>) -> tensor<2x5x3xf32>
    %angle = stablehlo.multiply %positions_f32_b, %frequency_b : tensor<2x5x3xf32>
    %cos = stablehlo.cosine %angle : tensor<2x5x3xf32>
    %sin = stablehlo.sine %angle : tensor<2x5x3xf32>
    %cos_b = stablehlo.broadcast_in_dim %cos, dims = [0, 1, 3] : (tensor<2x5x3xf32>) -> tensor<2x5x2x3xf32>
    %sin_b = stablehlo.broadcast_in_dim %sin, dims = [0, 1, 3] : (tensor<2x5x3xf32>) -> tensor<2x5x2x3xf32>
    %dy_heads = stablehlo.reshape %dy : (tensor<2x5x12xf32>) -> tensor<2x5x2x6xf32>
    %a = stablehlo.slice %dy_heads [0:2, 0:5, 0:2, 0:3] : (tensor<2x5x2x6xf32>) -> tensor<2x5x2x3xf32>
    %b = stablehlo.slice %dy_heads [0:2, 0:5, 0:2, 3:6] : (tensor<2x5x2x6xf32>) -> tensor<2x5x2x3xf32>
    %a_cos_b = stablehlo.multiply %a, %cos_b : tensor<2x5x2x3xf32>
    %b_sin_b = stablehlo.multiply %b, %sin_b : tensor<2x5x2x3xf32>
    %new_a = stablehlo.add %a_cos_b, %b_sin_b : tensor<2x5x2x3xf32>
    %b_cos_b = stablehlo.multiply %b, %cos_b : tensor<2x5x2x3xf32>
    %a_sin_b = stablehlo.multiply %a, %sin_b : tensor<2x5x2x3xf32>
    %new_b = stablehlo.subtract %b_cos_b, %a_sin_b : tensor<2x5x2x3xf32>
    %turned_heads = stablehlo.concatenate %new_a, %new_b, dim = 3 : (tensor<2x5x2x3xf32>, tensor<2x5x2x3xf32>) -> tensor<2x5x2x6xf32>
    %dx = stablehlo.reshape %turned_heads : (tensor<2x5x2x6xf32>) -> tensor<2x5x12xf32>
    return %dx : tensor<2x5x12xf32>
  }
}
