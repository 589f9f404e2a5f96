// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x5 --features 130 --weights f16 --spelling blocks
module {
  func.func @main(
    %x: tensor<2x5xf32> loc("x"),
    %weight: tensor<130x5xf16> loc("weight"),
    %bias: tensor<130xf32> loc("bias")
  ) -> (
    tensor<2x130xf32> {jax.result_info = "y"}
  ) {
    %sums = stablehlo.constant dense<0.0> : tensor<2x130xf32>
    %start = stablehlo.constant dense<0> : tensor<i32>
    %stop = stablehlo.constant dense<2> : tensor<i32>
    // A block of the matrix is widened at a time, and stays in the cache. The last may overlap the one before.
    %block_end, %sums_2 = stablehlo.while(%block = %start, %sums_3 = %sums) : tensor<i32>, tensor<2x130xf32>
    cond {
      %block$more = stablehlo.compare LT, %block, %stop : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %block$more : tensor<i1>
    } do {
      %c128 = stablehlo.constant dense<128> : tensor<i32>
      %two = stablehlo.constant dense<2> : tensor<i32>
      %at0 = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %block_c128 = stablehlo.multiply %block, %c128 : tensor<i32>
      %top = stablehlo.minimum %block_c128, %two : tensor<i32>
      %stored = stablehlo.dynamic_slice %weight, %top, %at0, sizes = [128, 5] : (tensor<130x5xf16>, tensor<i32>, tensor<i32>) -> tensor<128x5xf16>
      %restored = stablehlo.convert %stored : (tensor<128x5xf16>) -> tensor<128x5xf32>
      %part = stablehlo.dot_general %x, %restored, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5xf32>, tensor<128x5xf32>) -> tensor<2x128xf32>
      %sums_4 = stablehlo.dynamic_update_slice %sums_3, %part, %at0, %top : (tensor<2x130xf32>, tensor<2x128xf32>, tensor<i32>, tensor<i32>) -> tensor<2x130xf32>
      %block_plus_one = stablehlo.add %block, %one : tensor<i32>
      stablehlo.return %block_plus_one, %sums_4 : tensor<i32>, tensor<2x130xf32>
    }
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<130xf32>) -> tensor<2x130xf32>
    %y = stablehlo.add %sums_2, %bias_b : tensor<2x130xf32>
    return %y : tensor<2x130xf32>
  }
}
