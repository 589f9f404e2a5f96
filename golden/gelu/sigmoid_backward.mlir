// Backward of gelu: y = x * sigmoid(2u), u = sqrt(2/pi) * (x + 0.044715 x^3): the tanh approximation of GELU.
// stablehlo-emit gen gelu --shape 3x5 --direction backward --spelling sigmoid
module {
  func.func @main(
    %x: tensor<3x5xf32> loc("x"),
    %dy: tensor<3x5xf32> loc("dy")
  ) -> (
    tensor<3x5xf32> {jax.result_info = "dx"}
  ) {
    %neg_c40 = stablehlo.constant dense<-40.0> : tensor<3x5xf32>
    %c40 = stablehlo.constant dense<40.0> : tensor<3x5xf32>
    %cubic = stablehlo.constant dense<0.071354814> : tensor<3x5xf32>
    %linear = stablehlo.constant dense<1.5957692> : tensor<3x5xf32>
    %three_cubic = stablehlo.constant dense<0.21406445> : tensor<3x5xf32>
    %one = stablehlo.constant dense<1.0> : tensor<3x5xf32>
    // Past 40 the sigmoid is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c40, %x, %c40 : tensor<3x5xf32>
    %z_sq = stablehlo.multiply %z, %z : tensor<3x5xf32>
    %cubic_z_sq = stablehlo.multiply %cubic, %z_sq : tensor<3x5xf32>
    %v_sum = stablehlo.add %linear, %cubic_z_sq : tensor<3x5xf32>
    %v = stablehlo.multiply %z, %v_sum : tensor<3x5xf32>
    // sigmoid(v) is (1 + tanh(v/2)) / 2, without the cancellation in the negative tail.
    %gate = stablehlo.logistic %v : tensor<3x5xf32>
    // slope = sigmoid(v) * (1 + x * v' * sigmoid(-v))
    %three_cubic_z_sq = stablehlo.multiply %three_cubic, %z_sq : tensor<3x5xf32>
    %v_prime = stablehlo.add %linear, %three_cubic_z_sq : tensor<3x5xf32>
    %z_v_prime = stablehlo.multiply %z, %v_prime : tensor<3x5xf32>
    %neg_v = stablehlo.negate %v : tensor<3x5xf32>
    %sigmoid_neg_v = stablehlo.logistic %neg_v : tensor<3x5xf32>
    %slope_product = stablehlo.multiply %z_v_prime, %sigmoid_neg_v : tensor<3x5xf32>
    %slope_sum = stablehlo.add %one, %slope_product : tensor<3x5xf32>
    %slope = stablehlo.multiply %gate, %slope_sum : tensor<3x5xf32>
    %dx = stablehlo.multiply %dy, %slope : tensor<3x5xf32>
    return %dx : tensor<3x5xf32>
  }
}
