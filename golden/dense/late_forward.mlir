// Forward of dense: y = x @ transpose(weight) + bias.
// stablehlo-emit gen dense --shape 2x5 --features 130 --weights f16 --spelling late
module {
  func.func @main(
    %x: tensor<2x5xf32> loc("x"),
    %weight: tensor<130x5xf16> loc("weight"),
    %bias: tensor<130xf32> loc("bias")
  ) -> (
    tensor<2x130xf32> {jax.result_info = "y"}
  ) {
    %stored = stablehlo.convert %weight : (tensor<130x5xf16>) -> tensor<130x5xf32>
    // This is 1 for every x. It makes the widening wait for x, so one buffer serves each layer in turn, within the cache.
    %x_at_0_0 = stablehlo.slice %x [0:1, 0:1] : (tensor<2x5xf32>) -> tensor<1x1xf32>
    %sample = stablehlo.reshape %x_at_0_0 : (tensor<1x1xf32>) -> tensor<f32>
    %sample_eq_sample = stablehlo.compare EQ, %sample, %sample : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %sample_ne_sample = stablehlo.compare NE, %sample, %sample : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %unit_or = stablehlo.or %sample_eq_sample, %sample_ne_sample : tensor<i1>
    %unit = stablehlo.convert %unit_or : (tensor<i1>) -> tensor<f32>
    %unit_b = stablehlo.broadcast_in_dim %unit, dims = [] : (tensor<f32>) -> tensor<130x5xf32>
    %stored_unit_b = stablehlo.multiply %stored, %unit_b : tensor<130x5xf32>
    %product = stablehlo.dot_general %x, %stored_unit_b, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5xf32>, tensor<130x5xf32>) -> tensor<2x130xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<130xf32>) -> tensor<2x130xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x130xf32>
    return %y : tensor<2x130xf32>
  }
}
