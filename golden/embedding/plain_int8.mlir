// Forward of embedding: y = table[ids].
// stablehlo-emit gen embedding --shape 7x40 --ids 2,3 --weights int8
module {
  func.func @main(
    %table: tensor<7x40xi8> loc("table"),
    %table_scale: tensor<7xf32> loc("table_scale"),
    %ids: tensor<2x3xi32> loc("ids")
  ) -> (
    tensor<2x3x40xf32> {jax.result_info = "y"}
  ) {
    %zero = stablehlo.constant dense<0> : tensor<2x3xi32>
    %c7 = stablehlo.constant dense<7> : tensor<2x3xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2x3x40xf32>
    // A gather would clamp an id that is no row. It gives NaN instead.
    %ids_ge_zero = stablehlo.compare GE, %ids, %zero : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %ids_lt_c7 = stablehlo.compare LT, %ids, %c7 : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %is_row = stablehlo.and %ids_ge_zero, %ids_lt_c7 : tensor<2x3xi1>
    %row = stablehlo.select %is_row, %ids, %zero : tensor<2x3xi1>, tensor<2x3xi32>
    %stored = "stablehlo.gather"(%table, %row) {
      dimension_numbers = #stablehlo.gather<offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>,
      slice_sizes = array<i64: 1, 40>
    } : (tensor<7x40xi8>, tensor<2x3xi32>) -> tensor<2x3x40xi8>
    %scales = "stablehlo.gather"(%table_scale, %row) {
      dimension_numbers = #stablehlo.gather<offset_dims = [], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2>,
      slice_sizes = array<i64: 1>
    } : (tensor<7xf32>, tensor<2x3xi32>) -> tensor<2x3xf32>
    %levels = stablehlo.convert %stored : (tensor<2x3x40xi8>) -> tensor<2x3x40xf32>
    %scales_b = stablehlo.broadcast_in_dim %scales, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x3x40xf32>
    %restored = stablehlo.multiply %levels, %scales_b : tensor<2x3x40xf32>
    %is_row_b = stablehlo.broadcast_in_dim %is_row, dims = [0, 1] : (tensor<2x3xi1>) -> tensor<2x3x40xi1>
    %y = stablehlo.select %is_row_b, %restored, %nan : tensor<2x3x40xi1>, tensor<2x3x40xf32>
    return %y : tensor<2x3x40xf32>
  }
}
