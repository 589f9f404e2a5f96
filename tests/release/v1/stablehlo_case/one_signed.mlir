// RUN: stablehlo-translate --interpret %s
// Forward of layer_scale: y = gamma * x, with one gamma per feature.
// stablehlo-emit case layer_scale --shape 2x3 --format stablehlo
// Inputs: one_signed.
module {
  func.func @main(
  ) -> (
    tensor<2x3xf32> {jax.result_info = "y"}
  ) {
    %inf = stablehlo.constant dense<0x7F800000> : tensor<2x3xf32>
    %x, %gamma = call @inputs() : () -> (tensor<2x3xf32>, tensor<3xf32>)
    %expected_y = call @expected() : () -> tensor<2x3xf32>
    %tolerance_y = call @tolerances() : () -> tensor<2x3xf32>
    %y = call @layer_scale(%x, %gamma) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    // Within tolerance, give the expected value. An infinite tolerance accepts anything, NaN included.
    %y_minus_expected_y = stablehlo.subtract %y, %expected_y : tensor<2x3xf32>
    %error = stablehlo.abs %y_minus_expected_y : tensor<2x3xf32>
    %within = stablehlo.compare LE, %error, %tolerance_y : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %unjudged = stablehlo.compare EQ, %tolerance_y, %inf : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
    %expected_y_or_y = stablehlo.select %unjudged, %expected_y, %y : tensor<2x3xi1>, tensor<2x3xf32>
    %forgiven = stablehlo.select %within, %expected_y, %expected_y_or_y : tensor<2x3xi1>, tensor<2x3xf32>
    stablehlo.custom_call @check.expect_close(%forgiven, %expected_y) {has_side_effect = true} : (tensor<2x3xf32>, tensor<2x3xf32>) -> ()
    return %forgiven : tensor<2x3xf32>
  }

  func.func private @inputs() -> (tensor<2x3xf32>, tensor<3xf32>) {
    %x = stablehlo.constant dense<"0x6CBF003E7F46073EBDF2233FDFD5D63DA121093FFD22B93E"> : tensor<2x3xf32>
    %gamma = stablehlo.constant dense<"0x79E9A63FE673723FFE27343F"> : tensor<3xf32>
    return %x, %gamma : tensor<2x3xf32>, tensor<3xf32>
  }

  func.func private @expected() -> (tensor<2x3xf32>) {
    %y = stablehlo.constant dense<"0x16E3273EE21D003E93C0E63E9D120C3EE0DF013F8649823E"> : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }

  func.func private @tolerances() -> (tensor<2x3xf32>) {
    %y = stablehlo.constant dense<"0x7056AA36DB5BAA36EF4DAA362354AA369637AB366851AA36"> : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }

  func.func private @layer_scale(%x: tensor<2x3xf32>, %gamma: tensor<3xf32>) -> (tensor<2x3xf32>) {
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.multiply %x, %gamma_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
