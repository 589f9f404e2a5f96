// Forward of rope: y = x, with each pair of a head's features turned by an angle that grows with the position.
// stablehlo-emit gen rope --shape 1x4x12 --interleaved --rotary-width 8 --scaling llama3 --factor 8.0 --dtype bf16 --spelling plain
module {
  func.func @main(
    %x: tensor<1x4x12xbf16> loc("x"),
    %positions: tensor<1x4xi32> loc("positions")
  ) -> (
    tensor<1x4x12xbf16> {jax.result_info = "y"}
  ) {
    %four = stablehlo.constant dense<4.0> : tensor<4xf32>
    %c10000 = stablehlo.constant dense<10000.0> : tensor<4xf32>
    %c8192 = stablehlo.constant dense<8192.0> : tensor<4xf32>
    %c6_28319 = stablehlo.constant dense<6.2831855> : tensor<4xf32>
    %one = stablehlo.constant dense<1.0> : tensor<4xf32>
    %three = stablehlo.constant dense<3.0> : tensor<4xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<4xf32>
    %c8 = stablehlo.constant dense<8.0> : tensor<4xf32>
    %x_f32 = stablehlo.convert %x : (tensor<1x4x12xbf16>) -> tensor<1x4x12xf32>
    // The angles are at least f32, whatever the type of x: bf16 cannot even hold the position 257.
    %index = stablehlo.iota dim = 0 : tensor<4xi32>
    %pair = stablehlo.convert %index : (tensor<4xi32>) -> tensor<4xf32>
    %neg_pair = stablehlo.negate %pair : tensor<4xf32>
    %neg_pair_over_four = stablehlo.divide %neg_pair, %four : tensor<4xf32>
    %frequency = stablehlo.power %c10000, %neg_pair_over_four : tensor<4xf32>
    // A pair that turns often within the original length is kept, one that turns seldom is slowed, and between them a blend.
    %frequency_c8192 = stablehlo.multiply %frequency, %c8192 : tensor<4xf32>
    %turns = stablehlo.divide %frequency_c8192, %c6_28319 : tensor<4xf32>
    %turns_minus_one = stablehlo.subtract %turns, %one : tensor<4xf32>
    %kept_ratio = stablehlo.divide %turns_minus_one, %three : tensor<4xf32>
    %kept = stablehlo.clamp %zero, %kept_ratio, %one : tensor<4xf32>
    %one_minus_kept = stablehlo.subtract %one, %kept : tensor<4xf32>
    %frequency_ratio = stablehlo.divide %one_minus_kept, %c8 : tensor<4xf32>
    %frequency_sum = stablehlo.add %kept, %frequency_ratio : tensor<4xf32>
    %frequency_2 = stablehlo.multiply %frequency, %frequency_sum : tensor<4xf32>
    %positions_f32 = stablehlo.convert %positions : (tensor<1x4xi32>) -> tensor<1x4xf32>
    %positions_f32_b = stablehlo.broadcast_in_dim %positions_f32, dims = [0, 1] : (tensor<1x4xf32>) -> tensor<1x4x4xf32>
    %frequency_2_b = stablehlo.broadcast_in_dim %frequency_2, dims = [2] : (tensor<4xf32>) -> tensor<1x4x4xf32>
    %angle = stablehlo.multiply %positions_f32_b, %frequency_2_b : tensor<1x4x4xf32>
    %cos = stablehlo.cosine %angle : tensor<1x4x4xf32>
    %sin = stablehlo.sine %angle : tensor<1x4x4xf32>
    %x_heads = stablehlo.reshape %x_f32 : (tensor<1x4x12xf32>) -> tensor<1x4x1x12xf32>
    %x_heads_at_0 = stablehlo.slice %x_heads [0:1, 0:4, 0:1, 0:8] : (tensor<1x4x1x12xf32>) -> tensor<1x4x1x8xf32>
    %neighbours = stablehlo.reshape %x_heads_at_0 : (tensor<1x4x1x8xf32>) -> tensor<1x4x1x4x2xf32>
    %a = stablehlo.slice %neighbours [0:1, 0:4, 0:1, 0:4, 0:1] : (tensor<1x4x1x4x2xf32>) -> tensor<1x4x1x4x1xf32>
    %b = stablehlo.slice %neighbours [0:1, 0:4, 0:1, 0:4, 1:2] : (tensor<1x4x1x4x2xf32>) -> tensor<1x4x1x4x1xf32>
    %cos_b = stablehlo.broadcast_in_dim %cos, dims = [0, 1, 3] : (tensor<1x4x4xf32>) -> tensor<1x4x1x4x1xf32>
    %a_cos_b = stablehlo.multiply %a, %cos_b : tensor<1x4x1x4x1xf32>
    %sin_b = stablehlo.broadcast_in_dim %sin, dims = [0, 1, 3] : (tensor<1x4x4xf32>) -> tensor<1x4x1x4x1xf32>
    %b_sin_b = stablehlo.multiply %b, %sin_b : tensor<1x4x1x4x1xf32>
    %new_a = stablehlo.subtract %a_cos_b, %b_sin_b : tensor<1x4x1x4x1xf32>
    %b_cos_b = stablehlo.multiply %b, %cos_b : tensor<1x4x1x4x1xf32>
    %a_sin_b = stablehlo.multiply %a, %sin_b : tensor<1x4x1x4x1xf32>
    %new_b = stablehlo.add %b_cos_b, %a_sin_b : tensor<1x4x1x4x1xf32>
    %joined = stablehlo.concatenate %new_a, %new_b, dim = 4 : (tensor<1x4x1x4x1xf32>, tensor<1x4x1x4x1xf32>) -> tensor<1x4x1x4x2xf32>
    %turned = stablehlo.reshape %joined : (tensor<1x4x1x4x2xf32>) -> tensor<1x4x1x8xf32>
    %x_heads_at_8 = stablehlo.slice %x_heads [0:1, 0:4, 0:1, 8:12] : (tensor<1x4x1x12xf32>) -> tensor<1x4x1x4xf32>
    %turned_heads = stablehlo.concatenate %turned, %x_heads_at_8, dim = 3 : (tensor<1x4x1x8xf32>, tensor<1x4x1x4xf32>) -> tensor<1x4x1x12xf32>
    %y_f32 = stablehlo.reshape %turned_heads : (tensor<1x4x1x12xf32>) -> tensor<1x4x12xf32>
    %y = stablehlo.convert %y_f32 : (tensor<1x4x12xf32>) -> tensor<1x4x12xbf16>
    return %y : tensor<1x4x12xbf16>
  }
}
