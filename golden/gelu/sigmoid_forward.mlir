// Forward of gelu: y = x * sigmoid(2u), u = sqrt(2/pi) * (x + 0.044715 x^3): the tanh approximation of GELU.
// stablehlo-emit gen gelu --shape 3x5 --spelling sigmoid
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "y"}
  ) {
    %neg_c40 = stablehlo.constant dense<-40.0> : tensor<3x5xf32>
    %c40 = stablehlo.constant dense<40.0> : tensor<3x5xf32>
    %cubic = stablehlo.constant dense<0.071354814> : tensor<3x5xf32>
    %linear = stablehlo.constant dense<1.5957692> : tensor<3x5xf32>
    // Past 40 the sigmoid is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c40, %x, %c40 : tensor<3x5xf32>
    %z_sq = stablehlo.multiply %z, %z : tensor<3x5xf32>
    %cubic_z_sq = stablehlo.multiply %cubic, %z_sq : tensor<3x5xf32>
    %v_sum = stablehlo.add %linear, %cubic_z_sq : tensor<3x5xf32>
    %v = stablehlo.multiply %z, %v_sum : tensor<3x5xf32>
    // sigmoid(v) is (1 + tanh(v/2)) / 2, without the cancellation in the negative tail.
    %gate = stablehlo.logistic %v : tensor<3x5xf32>
    %x_floored = stablehlo.maximum %x, %neg_c40 : tensor<3x5xf32>
    %y = stablehlo.multiply %x_floored, %gate : tensor<3x5xf32>
    return %y : tensor<3x5xf32>
  }
}
