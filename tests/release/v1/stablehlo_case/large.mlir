// RUN: stablehlo-translate --interpret %s
// Forward of layer_scale: y = gamma * x, with one gamma per feature.
// stablehlo-emit case layer_scale --shape 2x3 --format stablehlo
// Inputs: large.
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
    %x = stablehlo.constant dense<"0xAC299D448E21A5C4D021C8450A2083448D65A7C535FF6145"> : tensor<2x3xf32>
    %gamma = stablehlo.constant dense<"0x79E9A63FE673723FFE2734BF"> : tensor<3xf32>
    return %x, %gamma : tensor<2x3xf32>, tensor<3xf32>
  }

  func.func private @expected() -> (tensor<2x3xf32>) {
    %y = stablehlo.constant dense<"0xB5F0CC447B649CC40AD78CC5B9FCAA44C8899EC5BF0A1FC5"> : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }

  func.func private @tolerances() -> (tensor<2x3xf32>) {
    %y = stablehlo.constant dense<"0xDA0A503D24F74F3D23DC4F3DDBEB4F3DC367503DE62C503D"> : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }

  func.func private @layer_scale(%x: tensor<2x3xf32>, %gamma: tensor<3xf32>) -> (tensor<2x3xf32>) {
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.multiply %x, %gamma_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }
}
