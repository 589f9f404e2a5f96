// Backward of embedding: y = table[ids].
// stablehlo-emit gen embedding --shape 7x5 --ids 2,6 --padding-index 0 --direction backward --spelling plain
module {
  func.func @main(
    %table: tensor<7x5xf32> loc("table"),
    %ids: tensor<2x6xi32> loc("ids"),
    %dy: tensor<2x6x5xf32> loc("dy")
  ) -> (
    tensor<7x5xf32> {jax.result_info = "dtable"}
  ) {
    %zero = stablehlo.constant dense<0> : tensor<2x6xi32>
    %c7 = stablehlo.constant dense<7> : tensor<2x6xi32>
    %one = stablehlo.constant dense<true> : tensor<i1>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<f32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<f32>
    %zero_3 = stablehlo.constant dense<0> : tensor<7xi32>
    %zero_4 = stablehlo.constant dense<0.0> : tensor<7xf32>
    %zero_5 = stablehlo.constant dense<0.0> : tensor<2x6x5xf32>
    // A gather would clamp an id that is no row. It gives NaN instead.
    %ids_ge_zero = stablehlo.compare GE, %ids, %zero : (tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %ids_lt_c7 = stablehlo.compare LT, %ids, %c7 : (tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %is_row = stablehlo.and %ids_ge_zero, %ids_lt_c7 : tensor<2x6xi1>
    %row = stablehlo.select %is_row, %ids, %zero : tensor<2x6xi1>, tensor<2x6xi32>
    // A bad id might have meant any row, so it spoils them all.
    %min_is_row = stablehlo.reduce(%is_row init: %one) applies stablehlo.and across dimensions = [0, 1] : (tensor<2x6xi1>, tensor<i1>) -> tensor<i1>
    %start = stablehlo.select %min_is_row, %zero_2, %nan : tensor<i1>, tensor<f32>
    // The padding row gets no gradient, whatever the ids.
    %index = stablehlo.iota dim = 0 : tensor<7xi32>
    %index_eq_zero_3 = stablehlo.compare EQ, %index, %zero_3 : (tensor<7xi32>, tensor<7xi32>) -> tensor<7xi1>
    %start_b = stablehlo.broadcast_in_dim %start, dims = [] : (tensor<f32>) -> tensor<7xf32>
    %start_2 = stablehlo.select %index_eq_zero_3, %zero_4, %start_b : tensor<7xi1>, tensor<7xf32>
    %is_padding = stablehlo.compare EQ, %row, %zero : (tensor<2x6xi32>, tensor<2x6xi32>) -> tensor<2x6xi1>
    %is_padding_b = stablehlo.broadcast_in_dim %is_padding, dims = [0, 1] : (tensor<2x6xi1>) -> tensor<2x6x5xi1>
    %zero_5_or_dy = stablehlo.select %is_padding_b, %zero_5, %dy : tensor<2x6x5xi1>, tensor<2x6x5xf32>
    // Repeated ids add up.
    %start_2_b = stablehlo.broadcast_in_dim %start_2, dims = [0] : (tensor<7xf32>) -> tensor<7x5xf32>
    %dtable = "stablehlo.scatter"(%start_2_b, %row, %zero_5_or_dy) ({
    ^bb0(%dtable$old: tensor<f32>, %dtable$more: tensor<f32>):
      %dtable$sum = stablehlo.add %dtable$old, %dtable$more : tensor<f32>
      stablehlo.return %dtable$sum : tensor<f32>
    }) {
      scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 2>
    } : (tensor<7x5xf32>, tensor<2x6xi32>, tensor<2x6x5xf32>) -> tensor<7x5xf32>
    return %dtable : tensor<7x5xf32>
  }
}
