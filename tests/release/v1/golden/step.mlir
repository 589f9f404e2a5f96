// Training step of a vit model. It is deterministic: no dropout, no stochastic depth.
// stablehlo-emit model config.json --batch 2 --step train
module {
  func.func @main(
    %embed.cls_token: tensor<1x1x4xf32> {tf.aliasing_output = 1 : i32} loc("vit.embeddings.cls_token"),
    %embed.position: tensor<1x5x4xf32> {tf.aliasing_output = 2 : i32} loc("vit.embeddings.position_embeddings"),
    %embed.patch.w: tensor<4x3x2x2xf32> {tf.aliasing_output = 3 : i32} loc("vit.embeddings.patch_embeddings.projection.weight"),
    %embed.patch.b: tensor<4xf32> {tf.aliasing_output = 4 : i32} loc("vit.embeddings.patch_embeddings.projection.bias"),
    %b0.ln_before.w: tensor<4xf32> {tf.aliasing_output = 5 : i32} loc("vit.encoder.layer.0.layernorm_before.weight"),
    %b0.ln_before.b: tensor<4xf32> {tf.aliasing_output = 6 : i32} loc("vit.encoder.layer.0.layernorm_before.bias"),
    %b0.attention.query.w: tensor<4x4xf32> {tf.aliasing_output = 7 : i32} loc("vit.encoder.layer.0.attention.attention.query.weight"),
    %b0.attention.query.b: tensor<4xf32> {tf.aliasing_output = 8 : i32} loc("vit.encoder.layer.0.attention.attention.query.bias"),
    %b0.attention.key.w: tensor<4x4xf32> {tf.aliasing_output = 9 : i32} loc("vit.encoder.layer.0.attention.attention.key.weight"),
    %b0.attention.key.b: tensor<4xf32> {tf.aliasing_output = 10 : i32} loc("vit.encoder.layer.0.attention.attention.key.bias"),
    %b0.attention.value.w: tensor<4x4xf32> {tf.aliasing_output = 11 : i32} loc("vit.encoder.layer.0.attention.attention.value.weight"),
    %b0.attention.value.b: tensor<4xf32> {tf.aliasing_output = 12 : i32} loc("vit.encoder.layer.0.attention.attention.value.bias"),
    %b0.attention.output.dense.w: tensor<4x4xf32> {tf.aliasing_output = 13 : i32} loc("vit.encoder.layer.0.attention.output.dense.weight"),
    %b0.attention.output.dense.b: tensor<4xf32> {tf.aliasing_output = 14 : i32} loc("vit.encoder.layer.0.attention.output.dense.bias"),
    %b0.ln_after.w: tensor<4xf32> {tf.aliasing_output = 15 : i32} loc("vit.encoder.layer.0.layernorm_after.weight"),
    %b0.ln_after.b: tensor<4xf32> {tf.aliasing_output = 16 : i32} loc("vit.encoder.layer.0.layernorm_after.bias"),
    %b0.intermediate.dense.w: tensor<5x4xf32> {tf.aliasing_output = 17 : i32} loc("vit.encoder.layer.0.intermediate.dense.weight"),
    %b0.intermediate.dense.b: tensor<5xf32> {tf.aliasing_output = 18 : i32} loc("vit.encoder.layer.0.intermediate.dense.bias"),
    %b0.output.dense.w: tensor<4x5xf32> {tf.aliasing_output = 19 : i32} loc("vit.encoder.layer.0.output.dense.weight"),
    %b0.output.dense.b: tensor<4xf32> {tf.aliasing_output = 20 : i32} loc("vit.encoder.layer.0.output.dense.bias"),
    %ln.w: tensor<4xf32> {tf.aliasing_output = 21 : i32} loc("vit.layernorm.weight"),
    %ln.b: tensor<4xf32> {tf.aliasing_output = 22 : i32} loc("vit.layernorm.bias"),
    %classifier.w: tensor<3x4xf32> {tf.aliasing_output = 23 : i32} loc("classifier.weight"),
    %classifier.b: tensor<3xf32> {tf.aliasing_output = 24 : i32} loc("classifier.bias"),
    %pixel_values: tensor<2x3x4x4xf32> loc("pixel_values"),
    %labels: tensor<2xi32> loc("labels"),
    %m: tensor<244xf32> {tf.aliasing_output = 25 : i32} loc("optimizer.m"),
    %v: tensor<244xf32> {tf.aliasing_output = 26 : i32} loc("optimizer.v"),
    %step: tensor<f32> {tf.aliasing_output = 27 : i32} loc("optimizer.step"),
    %learning_rate: tensor<f32> loc("learning_rate")
  ) -> (
    tensor<f32> {jax.result_info = "loss"},
    tensor<1x1x4xf32> {jax.result_info = "vit.embeddings.cls_token"},
    tensor<1x5x4xf32> {jax.result_info = "vit.embeddings.position_embeddings"},
    tensor<4x3x2x2xf32> {jax.result_info = "vit.embeddings.patch_embeddings.projection.weight"},
    tensor<4xf32> {jax.result_info = "vit.embeddings.patch_embeddings.projection.bias"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.layernorm_before.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.layernorm_before.bias"},
    tensor<4x4xf32> {jax.result_info = "vit.encoder.layer.0.attention.attention.query.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.attention.attention.query.bias"},
    tensor<4x4xf32> {jax.result_info = "vit.encoder.layer.0.attention.attention.key.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.attention.attention.key.bias"},
    tensor<4x4xf32> {jax.result_info = "vit.encoder.layer.0.attention.attention.value.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.attention.attention.value.bias"},
    tensor<4x4xf32> {jax.result_info = "vit.encoder.layer.0.attention.output.dense.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.attention.output.dense.bias"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.layernorm_after.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.layernorm_after.bias"},
    tensor<5x4xf32> {jax.result_info = "vit.encoder.layer.0.intermediate.dense.weight"},
    tensor<5xf32> {jax.result_info = "vit.encoder.layer.0.intermediate.dense.bias"},
    tensor<4x5xf32> {jax.result_info = "vit.encoder.layer.0.output.dense.weight"},
    tensor<4xf32> {jax.result_info = "vit.encoder.layer.0.output.dense.bias"},
    tensor<4xf32> {jax.result_info = "vit.layernorm.weight"},
    tensor<4xf32> {jax.result_info = "vit.layernorm.bias"},
    tensor<3x4xf32> {jax.result_info = "classifier.weight"},
    tensor<3xf32> {jax.result_info = "classifier.bias"},
    tensor<244xf32> {jax.result_info = "optimizer.m"},
    tensor<244xf32> {jax.result_info = "optimizer.v"},
    tensor<f32> {jax.result_info = "optimizer.step"}
  ) {
    %one = stablehlo.constant dense<1.0> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %beta1 = stablehlo.constant dense<0.9> : tensor<244xf32>
    %c0_1 = stablehlo.constant dense<0.1> : tensor<244xf32>
    %beta2 = stablehlo.constant dense<0.999> : tensor<244xf32>
    %c0_001 = stablehlo.constant dense<0.001> : tensor<244xf32>
    %neg_c0_1 = stablehlo.constant dense<-0.1> : tensor<f32>
    %neg_c0_001 = stablehlo.constant dense<-0.001> : tensor<f32>
    %eps = stablehlo.constant dense<1.0e-08> : tensor<244xf32>
    %weight_decay = stablehlo.constant dense<0.01> : tensor<244xf32>
    %transposed = stablehlo.transpose %pixel_values, dims = [0, 2, 3, 1] : (tensor<2x3x4x4xf32>) -> tensor<2x4x4x3xf32>
    // embed
    %embed.reshaped = stablehlo.reshape %embed.cls_token : (tensor<1x1x4xf32>) -> tensor<1x4xf32>
    %embed.reshaped_2 = stablehlo.reshape %embed.position : (tensor<1x5x4xf32>) -> tensor<5x4xf32>
    %embed.patch = call @conv2d_2x4x4x3_to4_k2x2_s2x2_nhwc(%transposed, %embed.patch.w, %embed.patch.b) : (tensor<2x4x4x3xf32>, tensor<4x3x2x2xf32>, tensor<4xf32>) -> tensor<2x2x2x4xf32>
    %embed.repeated = stablehlo.broadcast_in_dim %embed.reshaped, dims = [1, 2] : (tensor<1x4xf32>) -> tensor<2x1x4xf32>
    %embed.reshaped_3 = stablehlo.reshape %embed.patch : (tensor<2x2x2x4xf32>) -> tensor<2x4x4xf32>
    %embed.joined = stablehlo.concatenate %embed.repeated, %embed.reshaped_3, dim = 1 : (tensor<2x1x4xf32>, tensor<2x4x4xf32>) -> tensor<2x5x4xf32>
    %embed.repeated_2 = stablehlo.broadcast_in_dim %embed.reshaped_2, dims = [1, 2] : (tensor<5x4xf32>) -> tensor<2x5x4xf32>
    %embed.sum = stablehlo.add %embed.joined, %embed.repeated_2 : tensor<2x5x4xf32>
    // b0
    %b0.ln_before, %b0.ln_before.xhat, %b0.ln_before.istd = call @layer_norm_2x5x4_eps1em12.save(%embed.sum, %b0.ln_before.w, %b0.ln_before.b) : (tensor<2x5x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5xf32>)
    %b0.attention.query = call @dense_2x5x4_to4(%b0.ln_before, %b0.attention.query.w, %b0.attention.query.b) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<2x5x4xf32>
    %b0.attention.key = call @dense_2x5x4_to4(%b0.ln_before, %b0.attention.key.w, %b0.attention.key.b) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<2x5x4xf32>
    %b0.attention.value = call @dense_2x5x4_to4(%b0.ln_before, %b0.attention.value.w, %b0.attention.value.b) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<2x5x4xf32>
    %b0.attention, %b0.attention.probabilities = call @attention_2x5x4_heads2.save(%b0.attention.query, %b0.attention.key, %b0.attention.value) : (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<2x2x5x5xf32>)
    %b0.attention.output.dense = call @dense_2x5x4_to4(%b0.attention, %b0.attention.output.dense.w, %b0.attention.output.dense.b) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>) -> tensor<2x5x4xf32>
    %b0.sum = stablehlo.add %embed.sum, %b0.attention.output.dense : tensor<2x5x4xf32>
    %b0.ln_after, %b0.ln_after.xhat, %b0.ln_after.istd = call @layer_norm_2x5x4_eps1em12.save(%b0.sum, %b0.ln_after.w, %b0.ln_after.b) : (tensor<2x5x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5xf32>)
    %b0.intermediate.dense = call @dense_2x5x4_to5(%b0.ln_after, %b0.intermediate.dense.w, %b0.intermediate.dense.b) : (tensor<2x5x4xf32>, tensor<5x4xf32>, tensor<5xf32>) -> tensor<2x5x5xf32>
    %b0.gelu_erf, %b0.gelu_erf.slope = call @gelu_erf_2x5x5.save(%b0.intermediate.dense) : (tensor<2x5x5xf32>) -> (tensor<2x5x5xf32>, tensor<2x5x5xf32>)
    %b0.output.dense = call @dense_2x5x5_to4(%b0.gelu_erf, %b0.output.dense.w, %b0.output.dense.b) : (tensor<2x5x5xf32>, tensor<4x5xf32>, tensor<4xf32>) -> tensor<2x5x4xf32>
    %b0.sum_2 = stablehlo.add %b0.sum, %b0.output.dense : tensor<2x5x4xf32>
    // head
    %head.part = stablehlo.slice %b0.sum_2 [0:2, 0:1, 0:4] : (tensor<2x5x4xf32>) -> tensor<2x1x4xf32>
    %head.reshaped = stablehlo.reshape %head.part : (tensor<2x1x4xf32>) -> tensor<2x4xf32>
    %ln, %ln.xhat, %ln.istd = call @layer_norm_2x4_eps1em12.save(%head.reshaped, %ln.w, %ln.b) : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>)
    %classifier = call @dense_2x4_to3(%ln, %classifier.w, %classifier.b) : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>) -> tensor<2x3xf32>
    %loss, %softmax_cross_entropy.probabilities = call @softmax_cross_entropy_2x3.save(%classifier, %labels) : (tensor<2x3xf32>, tensor<2xi32>) -> (tensor<f32>, tensor<2x3xf32>)
    %d.classifier = call @softmax_cross_entropy_2x3.grad(%labels, %softmax_cross_entropy.probabilities, %one) : (tensor<2xi32>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    // Back through head
    %d.ln, %d.classifier.w, %d.classifier.b = call @dense_2x4_to3.grad(%ln, %classifier.w, %d.classifier) : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<2x3xf32>) -> (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>)
    %d.head.reshaped, %d.ln.w, %d.ln.b = call @layer_norm_2x4_eps1em12.grad(%ln.w, %ln.xhat, %ln.istd, %d.ln) : (tensor<4xf32>, tensor<2x4xf32>, tensor<2xf32>, tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %d.head.part = stablehlo.reshape %d.head.reshaped : (tensor<2x4xf32>) -> tensor<2x1x4xf32>
    %d.b0.sum = stablehlo.pad %d.head.part, %zero, low = [0, 0, 0], high = [0, 4, 0], interior = [0, 0, 0] : (tensor<2x1x4xf32>, tensor<f32>) -> tensor<2x5x4xf32>
    // Back through b0
    %d.b0.gelu_erf, %d.b0.output.dense.w, %d.b0.output.dense.b = call @dense_2x5x5_to4.grad(%b0.gelu_erf, %b0.output.dense.w, %d.b0.sum) : (tensor<2x5x5xf32>, tensor<4x5xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x5xf32>, tensor<4x5xf32>, tensor<4xf32>)
    %d.b0.intermediate.dense = call @gelu_erf_2x5x5.grad(%b0.gelu_erf.slope, %d.b0.gelu_erf) : (tensor<2x5x5xf32>, tensor<2x5x5xf32>) -> tensor<2x5x5xf32>
    %d.b0.ln_after, %d.b0.intermediate.dense.w, %d.b0.intermediate.dense.b = call @dense_2x5x4_to5.grad(%b0.ln_after, %b0.intermediate.dense.w, %d.b0.intermediate.dense) : (tensor<2x5x4xf32>, tensor<5x4xf32>, tensor<2x5x5xf32>) -> (tensor<2x5x4xf32>, tensor<5x4xf32>, tensor<5xf32>)
    %d.b0.sum_2, %d.b0.ln_after.w, %d.b0.ln_after.b = call @layer_norm_2x5x4_eps1em12.grad(%b0.ln_after.w, %b0.ln_after.xhat, %b0.ln_after.istd, %d.b0.ln_after) : (tensor<4xf32>, tensor<2x5x4xf32>, tensor<2x5xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %d.b0.sum_3 = stablehlo.add %d.b0.sum, %d.b0.sum_2 : tensor<2x5x4xf32>
    %d.b0.attention, %d.b0.attention.output.dense.w, %d.b0.attention.output.dense.b = call @dense_2x5x4_to4.grad(%b0.attention, %b0.attention.output.dense.w, %d.b0.sum_3) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>)
    %d.b0.attention.query, %d.b0.attention.key, %d.b0.attention.value = call @attention_2x5x4_heads2.grad(%b0.attention.query, %b0.attention.key, %b0.attention.value, %b0.attention.probabilities, %d.b0.attention) : (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x2x5x5xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>)
    %d.b0.ln_before, %d.b0.attention.value.w, %d.b0.attention.value.b = call @dense_2x5x4_to4.grad(%b0.ln_before, %b0.attention.value.w, %d.b0.attention.value) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>)
    %d.b0.ln_before_2, %d.b0.attention.key.w, %d.b0.attention.key.b = call @dense_2x5x4_to4.grad(%b0.ln_before, %b0.attention.key.w, %d.b0.attention.key) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>)
    %d.b0.ln_before_3 = stablehlo.add %d.b0.ln_before, %d.b0.ln_before_2 : tensor<2x5x4xf32>
    %d.b0.ln_before_4, %d.b0.attention.query.w, %d.b0.attention.query.b = call @dense_2x5x4_to4.grad(%b0.ln_before, %b0.attention.query.w, %d.b0.attention.query) : (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>)
    %d.b0.ln_before_5 = stablehlo.add %d.b0.ln_before_3, %d.b0.ln_before_4 : tensor<2x5x4xf32>
    %d.embed.sum, %d.b0.ln_before.w, %d.b0.ln_before.b = call @layer_norm_2x5x4_eps1em12.grad(%b0.ln_before.w, %b0.ln_before.xhat, %b0.ln_before.istd, %d.b0.ln_before_5) : (tensor<4xf32>, tensor<2x5x4xf32>, tensor<2x5xf32>, tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4xf32>, tensor<4xf32>)
    %d.embed.sum_2 = stablehlo.add %d.b0.sum_3, %d.embed.sum : tensor<2x5x4xf32>
    // Back through embed
    %d.embed.reshaped = stablehlo.reduce(%d.embed.sum_2 init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<5x4xf32>
    %d.embed.repeated = stablehlo.slice %d.embed.sum_2 [0:2, 0:1, 0:4] : (tensor<2x5x4xf32>) -> tensor<2x1x4xf32>
    %d.embed.reshaped_2 = stablehlo.slice %d.embed.sum_2 [0:2, 1:5, 0:4] : (tensor<2x5x4xf32>) -> tensor<2x4x4xf32>
    %d.embed.patch = stablehlo.reshape %d.embed.reshaped_2 : (tensor<2x4x4xf32>) -> tensor<2x2x2x4xf32>
    %d.embed.reshaped_3 = stablehlo.reduce(%d.embed.repeated init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
    %d.embed.patch.w, %d.embed.patch.b = call @conv2d_2x4x4x3_to4_k2x2_s2x2_nhwc.grad_weight_bias(%transposed, %d.embed.patch) : (tensor<2x4x4x3xf32>, tensor<2x2x2x4xf32>) -> (tensor<4x3x2x2xf32>, tensor<4xf32>)
    %embed.cls_token_1d = stablehlo.reshape %embed.cls_token : (tensor<1x1x4xf32>) -> tensor<4xf32>
    %embed.position_1d = stablehlo.reshape %embed.position : (tensor<1x5x4xf32>) -> tensor<20xf32>
    %embed.patch.w_1d = stablehlo.reshape %embed.patch.w : (tensor<4x3x2x2xf32>) -> tensor<48xf32>
    %b0.attention.query.w_1d = stablehlo.reshape %b0.attention.query.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %b0.attention.key.w_1d = stablehlo.reshape %b0.attention.key.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %b0.attention.value.w_1d = stablehlo.reshape %b0.attention.value.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %b0.attention.output.dense.w_1d = stablehlo.reshape %b0.attention.output.dense.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %b0.intermediate.dense.w_1d = stablehlo.reshape %b0.intermediate.dense.w : (tensor<5x4xf32>) -> tensor<20xf32>
    %b0.output.dense.w_1d = stablehlo.reshape %b0.output.dense.w : (tensor<4x5xf32>) -> tensor<20xf32>
    %classifier.w_1d = stablehlo.reshape %classifier.w : (tensor<3x4xf32>) -> tensor<12xf32>
    %weights = stablehlo.concatenate %embed.cls_token_1d, %embed.position_1d, %embed.patch.w_1d, %embed.patch.b, %b0.ln_before.w, %b0.ln_before.b, %b0.attention.query.w_1d, %b0.attention.query.b, %b0.attention.key.w_1d, %b0.attention.key.b, %b0.attention.value.w_1d, %b0.attention.value.b, %b0.attention.output.dense.w_1d, %b0.attention.output.dense.b, %b0.ln_after.w, %b0.ln_after.b, %b0.intermediate.dense.w_1d, %b0.intermediate.dense.b, %b0.output.dense.w_1d, %b0.output.dense.b, %ln.w, %ln.b, %classifier.w_1d, %classifier.b, dim = 0 : (tensor<4xf32>, tensor<20xf32>, tensor<48xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<20xf32>, tensor<5xf32>, tensor<20xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<12xf32>, tensor<3xf32>) -> tensor<244xf32>
    %d.embed.reshaped_3_1d = stablehlo.reshape %d.embed.reshaped_3 : (tensor<1x4xf32>) -> tensor<4xf32>
    %d.embed.reshaped_1d = stablehlo.reshape %d.embed.reshaped : (tensor<5x4xf32>) -> tensor<20xf32>
    %d.embed.patch.w_1d = stablehlo.reshape %d.embed.patch.w : (tensor<4x3x2x2xf32>) -> tensor<48xf32>
    %d.b0.attention.query.w_1d = stablehlo.reshape %d.b0.attention.query.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %d.b0.attention.key.w_1d = stablehlo.reshape %d.b0.attention.key.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %d.b0.attention.value.w_1d = stablehlo.reshape %d.b0.attention.value.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %d.b0.attention.output.dense.w_1d = stablehlo.reshape %d.b0.attention.output.dense.w : (tensor<4x4xf32>) -> tensor<16xf32>
    %d.b0.intermediate.dense.w_1d = stablehlo.reshape %d.b0.intermediate.dense.w : (tensor<5x4xf32>) -> tensor<20xf32>
    %d.b0.output.dense.w_1d = stablehlo.reshape %d.b0.output.dense.w : (tensor<4x5xf32>) -> tensor<20xf32>
    %d.classifier.w_1d = stablehlo.reshape %d.classifier.w : (tensor<3x4xf32>) -> tensor<12xf32>
    %gradient = stablehlo.concatenate %d.embed.reshaped_3_1d, %d.embed.reshaped_1d, %d.embed.patch.w_1d, %d.embed.patch.b, %d.b0.ln_before.w, %d.b0.ln_before.b, %d.b0.attention.query.w_1d, %d.b0.attention.query.b, %d.b0.attention.key.w_1d, %d.b0.attention.key.b, %d.b0.attention.value.w_1d, %d.b0.attention.value.b, %d.b0.attention.output.dense.w_1d, %d.b0.attention.output.dense.b, %d.b0.ln_after.w, %d.b0.ln_after.b, %d.b0.intermediate.dense.w_1d, %d.b0.intermediate.dense.b, %d.b0.output.dense.w_1d, %d.b0.output.dense.b, %d.ln.w, %d.ln.b, %d.classifier.w_1d, %d.classifier.b, dim = 0 : (tensor<4xf32>, tensor<20xf32>, tensor<48xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<16xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<20xf32>, tensor<5xf32>, tensor<20xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<12xf32>, tensor<3xf32>) -> tensor<244xf32>
    // AdamW: running means of the gradient and of its square.
    %new_step = stablehlo.add %step, %one : tensor<f32>
    %beta1_m = stablehlo.multiply %beta1, %m : tensor<244xf32>
    %c0_1_gradient = stablehlo.multiply %c0_1, %gradient : tensor<244xf32>
    %new_m = stablehlo.add %beta1_m, %c0_1_gradient : tensor<244xf32>
    %beta2_v = stablehlo.multiply %beta2, %v : tensor<244xf32>
    %gradient_sq = stablehlo.multiply %gradient, %gradient : tensor<244xf32>
    %c0_001_gradient_sq = stablehlo.multiply %c0_001, %gradient_sq : tensor<244xf32>
    %new_v = stablehlo.add %beta2_v, %c0_001_gradient_sq : tensor<244xf32>
    // Both began at zero, so divide by 1 - beta^step, spelled so that it does not cancel.
    %log1p_neg_c0_1 = stablehlo.log_plus_one %neg_c0_1 : tensor<f32>
    %m_weight_product = stablehlo.multiply %new_step, %log1p_neg_c0_1 : tensor<f32>
    %expm1_m_weight_product = stablehlo.exponential_minus_one %m_weight_product : tensor<f32>
    %m_weight = stablehlo.negate %expm1_m_weight_product : tensor<f32>
    %log1p_neg_c0_001 = stablehlo.log_plus_one %neg_c0_001 : tensor<f32>
    %v_weight_product = stablehlo.multiply %new_step, %log1p_neg_c0_001 : tensor<f32>
    %expm1_v_weight_product = stablehlo.exponential_minus_one %v_weight_product : tensor<f32>
    %v_weight = stablehlo.negate %expm1_v_weight_product : tensor<f32>
    %m_weight_b = stablehlo.broadcast_in_dim %m_weight, dims = [] : (tensor<f32>) -> tensor<244xf32>
    %m_hat = stablehlo.divide %new_m, %m_weight_b : tensor<244xf32>
    %v_weight_b = stablehlo.broadcast_in_dim %v_weight, dims = [] : (tensor<f32>) -> tensor<244xf32>
    %v_hat = stablehlo.divide %new_v, %v_weight_b : tensor<244xf32>
    %sqrt_v_hat = stablehlo.sqrt %v_hat : tensor<244xf32>
    %sqrt_v_hat_plus_eps = stablehlo.add %sqrt_v_hat, %eps : tensor<244xf32>
    %direction_ratio = stablehlo.divide %m_hat, %sqrt_v_hat_plus_eps : tensor<244xf32>
    %weight_decay_weights = stablehlo.multiply %weight_decay, %weights : tensor<244xf32>
    %direction = stablehlo.add %direction_ratio, %weight_decay_weights : tensor<244xf32>
    %learning_rate_b = stablehlo.broadcast_in_dim %learning_rate, dims = [] : (tensor<f32>) -> tensor<244xf32>
    %new_weights_product = stablehlo.multiply %learning_rate_b, %direction : tensor<244xf32>
    %new_weights = stablehlo.subtract %weights, %new_weights_product : tensor<244xf32>
    %part = stablehlo.slice %new_weights [0:4] : (tensor<244xf32>) -> tensor<4xf32>
    %new.embed.cls_token = stablehlo.reshape %part : (tensor<4xf32>) -> tensor<1x1x4xf32>
    %part_2 = stablehlo.slice %new_weights [4:24] : (tensor<244xf32>) -> tensor<20xf32>
    %new.embed.position = stablehlo.reshape %part_2 : (tensor<20xf32>) -> tensor<1x5x4xf32>
    %part_3 = stablehlo.slice %new_weights [24:72] : (tensor<244xf32>) -> tensor<48xf32>
    %new.embed.patch.w = stablehlo.reshape %part_3 : (tensor<48xf32>) -> tensor<4x3x2x2xf32>
    %new.embed.patch.b = stablehlo.slice %new_weights [72:76] : (tensor<244xf32>) -> tensor<4xf32>
    %new.b0.ln_before.w = stablehlo.slice %new_weights [76:80] : (tensor<244xf32>) -> tensor<4xf32>
    %new.b0.ln_before.b = stablehlo.slice %new_weights [80:84] : (tensor<244xf32>) -> tensor<4xf32>
    %part_4 = stablehlo.slice %new_weights [84:100] : (tensor<244xf32>) -> tensor<16xf32>
    %new.b0.attention.query.w = stablehlo.reshape %part_4 : (tensor<16xf32>) -> tensor<4x4xf32>
    %new.b0.attention.query.b = stablehlo.slice %new_weights [100:104] : (tensor<244xf32>) -> tensor<4xf32>
    %part_5 = stablehlo.slice %new_weights [104:120] : (tensor<244xf32>) -> tensor<16xf32>
    %new.b0.attention.key.w = stablehlo.reshape %part_5 : (tensor<16xf32>) -> tensor<4x4xf32>
    %new.b0.attention.key.b = stablehlo.slice %new_weights [120:124] : (tensor<244xf32>) -> tensor<4xf32>
    %part_6 = stablehlo.slice %new_weights [124:140] : (tensor<244xf32>) -> tensor<16xf32>
    %new.b0.attention.value.w = stablehlo.reshape %part_6 : (tensor<16xf32>) -> tensor<4x4xf32>
    %new.b0.attention.value.b = stablehlo.slice %new_weights [140:144] : (tensor<244xf32>) -> tensor<4xf32>
    %part_7 = stablehlo.slice %new_weights [144:160] : (tensor<244xf32>) -> tensor<16xf32>
    %new.b0.attention.output.dense.w = stablehlo.reshape %part_7 : (tensor<16xf32>) -> tensor<4x4xf32>
    %new.b0.attention.output.dense.b = stablehlo.slice %new_weights [160:164] : (tensor<244xf32>) -> tensor<4xf32>
    %new.b0.ln_after.w = stablehlo.slice %new_weights [164:168] : (tensor<244xf32>) -> tensor<4xf32>
    %new.b0.ln_after.b = stablehlo.slice %new_weights [168:172] : (tensor<244xf32>) -> tensor<4xf32>
    %part_8 = stablehlo.slice %new_weights [172:192] : (tensor<244xf32>) -> tensor<20xf32>
    %new.b0.intermediate.dense.w = stablehlo.reshape %part_8 : (tensor<20xf32>) -> tensor<5x4xf32>
    %new.b0.intermediate.dense.b = stablehlo.slice %new_weights [192:197] : (tensor<244xf32>) -> tensor<5xf32>
    %part_9 = stablehlo.slice %new_weights [197:217] : (tensor<244xf32>) -> tensor<20xf32>
    %new.b0.output.dense.w = stablehlo.reshape %part_9 : (tensor<20xf32>) -> tensor<4x5xf32>
    %new.b0.output.dense.b = stablehlo.slice %new_weights [217:221] : (tensor<244xf32>) -> tensor<4xf32>
    %new.ln.w = stablehlo.slice %new_weights [221:225] : (tensor<244xf32>) -> tensor<4xf32>
    %new.ln.b = stablehlo.slice %new_weights [225:229] : (tensor<244xf32>) -> tensor<4xf32>
    %part_10 = stablehlo.slice %new_weights [229:241] : (tensor<244xf32>) -> tensor<12xf32>
    %new.classifier.w = stablehlo.reshape %part_10 : (tensor<12xf32>) -> tensor<3x4xf32>
    %new.classifier.b = stablehlo.slice %new_weights [241:244] : (tensor<244xf32>) -> tensor<3xf32>
    return %loss, %new.embed.cls_token, %new.embed.position, %new.embed.patch.w, %new.embed.patch.b, %new.b0.ln_before.w, %new.b0.ln_before.b, %new.b0.attention.query.w, %new.b0.attention.query.b, %new.b0.attention.key.w, %new.b0.attention.key.b, %new.b0.attention.value.w, %new.b0.attention.value.b, %new.b0.attention.output.dense.w, %new.b0.attention.output.dense.b, %new.b0.ln_after.w, %new.b0.ln_after.b, %new.b0.intermediate.dense.w, %new.b0.intermediate.dense.b, %new.b0.output.dense.w, %new.b0.output.dense.b, %new.ln.w, %new.ln.b, %new.classifier.w, %new.classifier.b, %new_m, %new_v, %new_step : tensor<f32>, tensor<1x1x4xf32>, tensor<1x5x4xf32>, tensor<4x3x2x2xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<5x4xf32>, tensor<5xf32>, tensor<4x5xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<3x4xf32>, tensor<3xf32>, tensor<244xf32>, tensor<244xf32>, tensor<f32>
  }

  func.func private @conv2d_2x4x4x3_to4_k2x2_s2x2_nhwc(%x: tensor<2x4x4x3xf32>, %weight: tensor<4x3x2x2xf32>, %bias: tensor<4xf32>) -> (tensor<2x2x2x4xf32>) {
    %product = stablehlo.convolution(%x, %weight)
      dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f], window = {stride = [2, 2], pad = [[0, 0], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x4x4x3xf32>, tensor<4x3x2x2xf32>) -> tensor<2x2x2x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [3] : (tensor<4xf32>) -> tensor<2x2x2x4xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x2x2x4xf32>
    return %y : tensor<2x2x2x4xf32>
  }

  func.func private @layer_norm_2x5x4_eps1em12.save(%x: tensor<2x5x4xf32>, %gamma: tensor<4xf32>, %beta: tensor<4xf32>) -> (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<4.0> : tensor<2x5xf32>
    %eps = stablehlo.constant dense<1.0e-12> : tensor<2x5xf32>
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %x_at_0 = stablehlo.slice %x [0:2, 0:5, 0:1] : (tensor<2x5x4xf32>) -> tensor<2x5x1xf32>
    %sample = stablehlo.reshape %x_at_0 : (tensor<2x5x1xf32>) -> tensor<2x5xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %offset = stablehlo.subtract %x, %sample_b : tensor<2x5x4xf32>
    %sum_offset = stablehlo.reduce(%offset init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<2x5xf32>
    %mean_offset = stablehlo.divide %sum_offset, %n : tensor<2x5xf32>
    %pivot = stablehlo.add %sample, %mean_offset : tensor<2x5xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %rough = stablehlo.subtract %x, %pivot_b : tensor<2x5x4xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<2x5xf32>
    %mean_rough = stablehlo.divide %sum_rough, %n : tensor<2x5xf32>
    %mean_rough_b = stablehlo.broadcast_in_dim %mean_rough, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %xc = stablehlo.subtract %rough, %mean_rough_b : tensor<2x5x4xf32>
    %xc_sq = stablehlo.multiply %xc, %xc : tensor<2x5x4xf32>
    %sum_xc_sq = stablehlo.reduce(%xc_sq init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<2x5xf32>
    %var = stablehlo.divide %sum_xc_sq, %n : tensor<2x5xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2x5xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2x5xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x5x4xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<4xf32>) -> tensor<2x5x4xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<2x5x4xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [2] : (tensor<4xf32>) -> tensor<2x5x4xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<2x5x4xf32>
    return %y, %xhat, %istd : tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5xf32>
  }

  func.func private @dense_2x5x4_to4(%x: tensor<2x5x4xf32>, %weight: tensor<4x4xf32>, %bias: tensor<4xf32>) -> (tensor<2x5x4xf32>) {
    %product = stablehlo.dot_general %x, %weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x4xf32>, tensor<4x4xf32>) -> tensor<2x5x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [2] : (tensor<4xf32>) -> tensor<2x5x4xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x5x4xf32>
    return %y : tensor<2x5x4xf32>
  }

  func.func private @attention_2x5x4_heads2.save(%q: tensor<2x5x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<2x2x5x5xf32>) {
    %scale = stablehlo.constant dense<0.70710677> : tensor<2x2x5x5xf32>
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %q_4d = stablehlo.reshape %q : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %q_heads = stablehlo.transpose %q_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %k_4d = stablehlo.reshape %k : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %k_heads = stablehlo.transpose %k_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %v_4d = stablehlo.reshape %v : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %v_heads = stablehlo.transpose %v_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %q_heads_dot_k_heads = stablehlo.dot_general %q_heads, %k_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x2xf32>, tensor<2x2x5x2xf32>) -> tensor<2x2x5x5xf32>
    %scores = stablehlo.multiply %q_heads_dot_k_heads, %scale : tensor<2x2x5x5xf32>
    // Softmax over the keys, shifted so that exp cannot overflow.
    %max_scores = stablehlo.reduce(%scores init: %neg_inf) applies stablehlo.maximum across dimensions = [3] : (tensor<2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x5xf32>
    %max_scores_b = stablehlo.broadcast_in_dim %max_scores, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x5xf32>
    %shifted = stablehlo.subtract %scores, %max_scores_b : tensor<2x2x5x5xf32>
    %e = stablehlo.exponential %shifted : tensor<2x2x5x5xf32>
    %sum_e = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x5xf32>
    %sum_e_b = stablehlo.broadcast_in_dim %sum_e, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x5xf32>
    %probabilities = stablehlo.divide %e, %sum_e_b : tensor<2x2x5x5xf32>
    %y_heads = stablehlo.dot_general %probabilities, %v_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x5xf32>, tensor<2x2x5x2xf32>) -> tensor<2x2x5x2xf32>
    %y_heads_t = stablehlo.transpose %y_heads, dims = [0, 2, 1, 3] : (tensor<2x2x5x2xf32>) -> tensor<2x5x2x2xf32>
    %y = stablehlo.reshape %y_heads_t : (tensor<2x5x2x2xf32>) -> tensor<2x5x4xf32>
    return %y, %probabilities : tensor<2x5x4xf32>, tensor<2x2x5x5xf32>
  }

  func.func private @dense_2x5x4_to5(%x: tensor<2x5x4xf32>, %weight: tensor<5x4xf32>, %bias: tensor<5xf32>) -> (tensor<2x5x5xf32>) {
    %product = stablehlo.dot_general %x, %weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x4xf32>, tensor<5x4xf32>) -> tensor<2x5x5xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [2] : (tensor<5xf32>) -> tensor<2x5x5xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x5x5xf32>
    return %y : tensor<2x5x5xf32>
  }

  func.func private @gelu_erf_2x5x5.save(%x: tensor<2x5x5xf32>) -> (tensor<2x5x5xf32>, tensor<2x5x5xf32>) {
    %neg_c40 = stablehlo.constant dense<-40.0> : tensor<2x5x5xf32>
    %c40 = stablehlo.constant dense<40.0> : tensor<2x5x5xf32>
    %neg_sqrt_half = stablehlo.constant dense<-0.70710677> : tensor<2x5x5xf32>
    %half = stablehlo.constant dense<0.5> : tensor<2x5x5xf32>
    %neg_half = stablehlo.constant dense<-0.5> : tensor<2x5x5xf32>
    %pdf_at_zero = stablehlo.constant dense<0.3989423> : tensor<2x5x5xf32>
    // Past 40 Phi is exactly 0 or 1 in every type; clamping there keeps inf * 0 away.
    %z = stablehlo.clamp %neg_c40, %x, %c40 : tensor<2x5x5xf32>
    // erfc keeps the negative tail, which 1 + erf cancels away.
    %neg_sqrt_half_z = stablehlo.multiply %neg_sqrt_half, %z : tensor<2x5x5xf32>
    %erfc_neg_sqrt_half_z = chlo.erfc %neg_sqrt_half_z : tensor<2x5x5xf32> -> tensor<2x5x5xf32>
    %cdf = stablehlo.multiply %half, %erfc_neg_sqrt_half_z : tensor<2x5x5xf32>
    %x_floored = stablehlo.maximum %x, %neg_c40 : tensor<2x5x5xf32>
    %y = stablehlo.multiply %x_floored, %cdf : tensor<2x5x5xf32>
    %z_sq = stablehlo.multiply %z, %z : tensor<2x5x5xf32>
    %exponent = stablehlo.multiply %neg_half, %z_sq : tensor<2x5x5xf32>
    %exp_exponent = stablehlo.exponential %exponent : tensor<2x5x5xf32>
    %pdf = stablehlo.multiply %pdf_at_zero, %exp_exponent : tensor<2x5x5xf32>
    %z_pdf = stablehlo.multiply %z, %pdf : tensor<2x5x5xf32>
    %slope = stablehlo.add %cdf, %z_pdf : tensor<2x5x5xf32>
    return %y, %slope : tensor<2x5x5xf32>, tensor<2x5x5xf32>
  }

  func.func private @dense_2x5x5_to4(%x: tensor<2x5x5xf32>, %weight: tensor<4x5xf32>, %bias: tensor<4xf32>) -> (tensor<2x5x4xf32>) {
    %product = stablehlo.dot_general %x, %weight, contracting_dims = [2] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x5xf32>, tensor<4x5xf32>) -> tensor<2x5x4xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [2] : (tensor<4xf32>) -> tensor<2x5x4xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x5x4xf32>
    return %y : tensor<2x5x4xf32>
  }

  func.func private @layer_norm_2x4_eps1em12.save(%x: tensor<2x4xf32>, %gamma: tensor<4xf32>, %beta: tensor<4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<4.0> : tensor<2xf32>
    %eps = stablehlo.constant dense<1.0e-12> : tensor<2xf32>
    // Estimate the mean from one of the slice's own elements, so that a constant slice is exact.
    %x_at_0 = stablehlo.slice %x [0:2, 0:1] : (tensor<2x4xf32>) -> tensor<2x1xf32>
    %sample = stablehlo.reshape %x_at_0 : (tensor<2x1xf32>) -> tensor<2xf32>
    %sample_b = stablehlo.broadcast_in_dim %sample, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %offset = stablehlo.subtract %x, %sample_b : tensor<2x4xf32>
    %sum_offset = stablehlo.reduce(%offset init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %mean_offset = stablehlo.divide %sum_offset, %n : tensor<2xf32>
    %pivot = stablehlo.add %sample, %mean_offset : tensor<2xf32>
    // Centre again, to remove what rounding left of a large mean.
    %pivot_b = stablehlo.broadcast_in_dim %pivot, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %rough = stablehlo.subtract %x, %pivot_b : tensor<2x4xf32>
    %sum_rough = stablehlo.reduce(%rough init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %mean_rough = stablehlo.divide %sum_rough, %n : tensor<2xf32>
    %mean_rough_b = stablehlo.broadcast_in_dim %mean_rough, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %xc = stablehlo.subtract %rough, %mean_rough_b : tensor<2x4xf32>
    %xc_sq = stablehlo.multiply %xc, %xc : tensor<2x4xf32>
    %sum_xc_sq = stablehlo.reduce(%xc_sq init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %var = stablehlo.divide %sum_xc_sq, %n : tensor<2xf32>
    %var_plus_eps = stablehlo.add %var, %eps : tensor<2xf32>
    %istd = stablehlo.rsqrt %var_plus_eps : tensor<2xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %xhat = stablehlo.multiply %xc, %istd_b : tensor<2x4xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    %xhat_gamma_b = stablehlo.multiply %xhat, %gamma_b : tensor<2x4xf32>
    %beta_b = stablehlo.broadcast_in_dim %beta, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    %y = stablehlo.add %xhat_gamma_b, %beta_b : tensor<2x4xf32>
    return %y, %xhat, %istd : tensor<2x4xf32>, tensor<2x4xf32>, tensor<2xf32>
  }

  func.func private @dense_2x4_to3(%x: tensor<2x4xf32>, %weight: tensor<3x4xf32>, %bias: tensor<3xf32>) -> (tensor<2x3xf32>) {
    %product = stablehlo.dot_general %x, %weight, contracting_dims = [1] x [1], precision = [HIGHEST, HIGHEST] : (tensor<2x4xf32>, tensor<3x4xf32>) -> tensor<2x3xf32>
    %bias_b = stablehlo.broadcast_in_dim %bias, dims = [1] : (tensor<3xf32>) -> tensor<2x3xf32>
    %y = stablehlo.add %product, %bias_b : tensor<2x3xf32>
    return %y : tensor<2x3xf32>
  }

  func.func private @softmax_cross_entropy_2x3.save(%x: tensor<2x3xf32>, %labels: tensor<2xi32>) -> (tensor<f32>, tensor<2x3xf32>) {
    %neg_inf = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %zero_2 = stablehlo.constant dense<0.0> : tensor<2x3xf32>
    %zero_3 = stablehlo.constant dense<0> : tensor<2xi32>
    %three = stablehlo.constant dense<3> : tensor<2xi32>
    %nan = stablehlo.constant dense<0x7FC00000> : tensor<2xf32>
    %n = stablehlo.constant dense<2.0> : tensor<f32>
    // Shifting by the largest logit changes nothing, and keeps exp from overflowing.
    %max_x = stablehlo.reduce(%x init: %neg_inf) applies stablehlo.maximum across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %max_x_b = stablehlo.broadcast_in_dim %max_x, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %shifted = stablehlo.subtract %x, %max_x_b : tensor<2x3xf32>
    %e = stablehlo.exponential %shifted : tensor<2x3xf32>
    %partition = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %partition_b = stablehlo.broadcast_in_dim %partition, dims = [0] : (tensor<2xf32>) -> tensor<2x3xf32>
    %probabilities = stablehlo.divide %e, %partition_b : tensor<2x3xf32>
    %index = stablehlo.iota dim = 0 : tensor<3xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<3xi32>) -> tensor<2x3xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<2xi32>) -> tensor<2x3xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    %shifted_or_zero_2 = stablehlo.select %is_label, %shifted, %zero_2 : tensor<2x3xi1>, tensor<2x3xf32>
    %picked = stablehlo.reduce(%shifted_or_zero_2 init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    // A label that is no class gives NaN, not a plausible loss.
    %labels_ge_zero_3 = stablehlo.compare GE, %labels, %zero_3 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %labels_lt_three = stablehlo.compare LT, %labels, %three : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi1>
    %is_class = stablehlo.and %labels_ge_zero_3, %labels_lt_three : tensor<2xi1>
    %log_partition = stablehlo.log %partition : tensor<2xf32>
    %losses_difference = stablehlo.subtract %log_partition, %picked : tensor<2xf32>
    %losses = stablehlo.select %is_class, %losses_difference, %nan : tensor<2xi1>, tensor<2xf32>
    %sum_losses = stablehlo.reduce(%losses init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2xf32>, tensor<f32>) -> tensor<f32>
    %y = stablehlo.divide %sum_losses, %n : tensor<f32>
    return %y, %probabilities : tensor<f32>, tensor<2x3xf32>
  }

  func.func private @softmax_cross_entropy_2x3.grad(%labels: tensor<2xi32>, %probabilities: tensor<2x3xf32>, %dy: tensor<f32>) -> (tensor<2x3xf32>) {
    %n = stablehlo.constant dense<2.0> : tensor<f32>
    %one = stablehlo.constant dense<1.0> : tensor<2x3xf32>
    %index = stablehlo.iota dim = 0 : tensor<3xi32>
    %index_b = stablehlo.broadcast_in_dim %index, dims = [1] : (tensor<3xi32>) -> tensor<2x3xi32>
    %labels_b = stablehlo.broadcast_in_dim %labels, dims = [0] : (tensor<2xi32>) -> tensor<2x3xi32>
    %is_label = stablehlo.compare EQ, %index_b, %labels_b : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<2x3xi1>
    // dx = (softmax(x) - onehot(label)) * dy / rows
    %error_difference = stablehlo.subtract %probabilities, %one : tensor<2x3xf32>
    %error = stablehlo.select %is_label, %error_difference, %probabilities : tensor<2x3xi1>, tensor<2x3xf32>
    %mean_dy = stablehlo.divide %dy, %n : tensor<f32>
    %mean_dy_b = stablehlo.broadcast_in_dim %mean_dy, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
    %dx = stablehlo.multiply %error, %mean_dy_b : tensor<2x3xf32>
    return %dx : tensor<2x3xf32>
  }

  func.func private @dense_2x4_to3.grad(%x: tensor<2x4xf32>, %weight: tensor<3x4xf32>, %dy: tensor<2x3xf32>) -> (tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [1] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
    %dweight = stablehlo.dot_general %dy, %x, contracting_dims = [0] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<3x4xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
    return %dx, %dweight, %dbias : tensor<2x4xf32>, tensor<3x4xf32>, tensor<3xf32>
  }

  func.func private @layer_norm_2x4_eps1em12.grad(%gamma: tensor<4xf32>, %xhat: tensor<2x4xf32>, %istd: tensor<2xf32>, %dy: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<4.0> : tensor<2xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [1] : (tensor<4xf32>) -> tensor<2x4xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy, %gamma_b : tensor<2x4xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %mean_g = stablehlo.divide %sum_g, %n : tensor<2xf32>
    %mean_g_b = stablehlo.broadcast_in_dim %mean_g, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<2x4xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<2x4xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x4xf32>, tensor<f32>) -> tensor<2xf32>
    %projection = stablehlo.divide %sum_g_xhat, %n : tensor<2xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<2x4xf32>
    %dx_difference = stablehlo.subtract %gc, %xhat_projection_b : tensor<2x4xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0] : (tensor<2xf32>) -> tensor<2x4xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<2x4xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<2x4xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<2x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %dx, %dgamma, %dbeta : tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>
  }

  func.func private @dense_2x5x5_to4.grad(%x: tensor<2x5x5xf32>, %weight: tensor<4x5xf32>, %dy: tensor<2x5x4xf32>) -> (tensor<2x5x5xf32>, tensor<4x5xf32>, tensor<4xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x5x4xf32>, tensor<4x5xf32>) -> tensor<2x5x5xf32>
    %dweight = stablehlo.dot_general %dy, %x, contracting_dims = [0, 1] x [0, 1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x4xf32>, tensor<2x5x5xf32>) -> tensor<4x5xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %dx, %dweight, %dbias : tensor<2x5x5xf32>, tensor<4x5xf32>, tensor<4xf32>
  }

  func.func private @gelu_erf_2x5x5.grad(%slope: tensor<2x5x5xf32>, %dy: tensor<2x5x5xf32>) -> (tensor<2x5x5xf32>) {
    %dx = stablehlo.multiply %dy, %slope : tensor<2x5x5xf32>
    return %dx : tensor<2x5x5xf32>
  }

  func.func private @dense_2x5x4_to5.grad(%x: tensor<2x5x4xf32>, %weight: tensor<5x4xf32>, %dy: tensor<2x5x5xf32>) -> (tensor<2x5x4xf32>, tensor<5x4xf32>, tensor<5xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x5x5xf32>, tensor<5x4xf32>) -> tensor<2x5x4xf32>
    %dweight = stablehlo.dot_general %dy, %x, contracting_dims = [0, 1] x [0, 1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x5xf32>, tensor<2x5x4xf32>) -> tensor<5x4xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x5x5xf32>, tensor<f32>) -> tensor<5xf32>
    return %dx, %dweight, %dbias : tensor<2x5x4xf32>, tensor<5x4xf32>, tensor<5xf32>
  }

  func.func private @layer_norm_2x5x4_eps1em12.grad(%gamma: tensor<4xf32>, %xhat: tensor<2x5x4xf32>, %istd: tensor<2x5xf32>, %dy: tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4xf32>, tensor<4xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %n = stablehlo.constant dense<4.0> : tensor<2x5xf32>
    %gamma_b = stablehlo.broadcast_in_dim %gamma, dims = [2] : (tensor<4xf32>) -> tensor<2x5x4xf32>
    // dx = istd * (g - mean(g) - xhat * mean(g * xhat)), with g = gamma * dy.
    %g = stablehlo.multiply %dy, %gamma_b : tensor<2x5x4xf32>
    %sum_g = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<2x5xf32>
    %mean_g = stablehlo.divide %sum_g, %n : tensor<2x5xf32>
    %mean_g_b = stablehlo.broadcast_in_dim %mean_g, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %gc = stablehlo.subtract %g, %mean_g_b : tensor<2x5x4xf32>
    %g_xhat = stablehlo.multiply %g, %xhat : tensor<2x5x4xf32>
    %sum_g_xhat = stablehlo.reduce(%g_xhat init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<2x5xf32>
    %projection = stablehlo.divide %sum_g_xhat, %n : tensor<2x5xf32>
    %projection_b = stablehlo.broadcast_in_dim %projection, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %xhat_projection_b = stablehlo.multiply %xhat, %projection_b : tensor<2x5x4xf32>
    %dx_difference = stablehlo.subtract %gc, %xhat_projection_b : tensor<2x5x4xf32>
    %istd_b = stablehlo.broadcast_in_dim %istd, dims = [0, 1] : (tensor<2x5xf32>) -> tensor<2x5x4xf32>
    %dx = stablehlo.multiply %istd_b, %dx_difference : tensor<2x5x4xf32>
    %dy_xhat = stablehlo.multiply %dy, %xhat : tensor<2x5x4xf32>
    %dgamma = stablehlo.reduce(%dy_xhat init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<4xf32>
    %dbeta = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %dx, %dgamma, %dbeta : tensor<2x5x4xf32>, tensor<4xf32>, tensor<4xf32>
  }

  func.func private @dense_2x5x4_to4.grad(%x: tensor<2x5x4xf32>, %weight: tensor<4x4xf32>, %dy: tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %dx = stablehlo.dot_general %dy, %weight, contracting_dims = [2] x [0], precision = [HIGHEST, HIGHEST] : (tensor<2x5x4xf32>, tensor<4x4xf32>) -> tensor<2x5x4xf32>
    %dweight = stablehlo.dot_general %dy, %x, contracting_dims = [0, 1] x [0, 1], precision = [HIGHEST, HIGHEST] : (tensor<2x5x4xf32>, tensor<2x5x4xf32>) -> tensor<4x4xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<2x5x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %dx, %dweight, %dbias : tensor<2x5x4xf32>, tensor<4x4xf32>, tensor<4xf32>
  }

  func.func private @attention_2x5x4_heads2.grad(%q: tensor<2x5x4xf32>, %k: tensor<2x5x4xf32>, %v: tensor<2x5x4xf32>, %probabilities: tensor<2x2x5x5xf32>, %dy: tensor<2x5x4xf32>) -> (tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>) {
    %scale = stablehlo.constant dense<0.70710677> : tensor<2x2x5x5xf32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %q_4d = stablehlo.reshape %q : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %q_heads = stablehlo.transpose %q_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %k_4d = stablehlo.reshape %k : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %k_heads = stablehlo.transpose %k_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %v_4d = stablehlo.reshape %v : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %v_heads = stablehlo.transpose %v_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %dy_4d = stablehlo.reshape %dy : (tensor<2x5x4xf32>) -> tensor<2x5x2x2xf32>
    %dy_heads = stablehlo.transpose %dy_4d, dims = [0, 2, 1, 3] : (tensor<2x5x2x2xf32>) -> tensor<2x2x5x2xf32>
    %dp = stablehlo.dot_general %dy_heads, %v_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [3], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x2xf32>, tensor<2x2x5x2xf32>) -> tensor<2x2x5x5xf32>
    // Back through the softmax.
    %dp_probabilities = stablehlo.multiply %dp, %probabilities : tensor<2x2x5x5xf32>
    %expected_dp = stablehlo.reduce(%dp_probabilities init: %zero) applies stablehlo.add across dimensions = [3] : (tensor<2x2x5x5xf32>, tensor<f32>) -> tensor<2x2x5xf32>
    %expected_dp_b = stablehlo.broadcast_in_dim %expected_dp, dims = [0, 1, 2] : (tensor<2x2x5xf32>) -> tensor<2x2x5x5xf32>
    %dscores_difference = stablehlo.subtract %dp, %expected_dp_b : tensor<2x2x5x5xf32>
    %dscores_product = stablehlo.multiply %probabilities, %dscores_difference : tensor<2x2x5x5xf32>
    %dscores = stablehlo.multiply %dscores_product, %scale : tensor<2x2x5x5xf32>
    %dq_heads = stablehlo.dot_general %dscores, %k_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x5xf32>, tensor<2x2x5x2xf32>) -> tensor<2x2x5x2xf32>
    %dk_heads = stablehlo.dot_general %dscores, %q_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x5xf32>, tensor<2x2x5x2xf32>) -> tensor<2x2x5x2xf32>
    %dv_heads = stablehlo.dot_general %probabilities, %dy_heads, batching_dims = [0, 1] x [0, 1], contracting_dims = [2] x [2], precision = [HIGHEST, HIGHEST] : (tensor<2x2x5x5xf32>, tensor<2x2x5x2xf32>) -> tensor<2x2x5x2xf32>
    %dq_heads_t = stablehlo.transpose %dq_heads, dims = [0, 2, 1, 3] : (tensor<2x2x5x2xf32>) -> tensor<2x5x2x2xf32>
    %dq = stablehlo.reshape %dq_heads_t : (tensor<2x5x2x2xf32>) -> tensor<2x5x4xf32>
    %dk_heads_t = stablehlo.transpose %dk_heads, dims = [0, 2, 1, 3] : (tensor<2x2x5x2xf32>) -> tensor<2x5x2x2xf32>
    %dk = stablehlo.reshape %dk_heads_t : (tensor<2x5x2x2xf32>) -> tensor<2x5x4xf32>
    %dv_heads_t = stablehlo.transpose %dv_heads, dims = [0, 2, 1, 3] : (tensor<2x2x5x2xf32>) -> tensor<2x5x2x2xf32>
    %dv = stablehlo.reshape %dv_heads_t : (tensor<2x5x2x2xf32>) -> tensor<2x5x4xf32>
    return %dq, %dk, %dv : tensor<2x5x4xf32>, tensor<2x5x4xf32>, tensor<2x5x4xf32>
  }

  func.func private @conv2d_2x4x4x3_to4_k2x2_s2x2_nhwc.grad_weight_bias(%x: tensor<2x4x4x3xf32>, %dy: tensor<2x2x2x4xf32>) -> (tensor<4x3x2x2xf32>, tensor<4xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    // dweight correlates x with dy, and sums over the batch.
    %dweight_io = stablehlo.convolution(%x, %dy)
      dim_numbers = [f, 0, 1, b]x[i, 0, 1, o]->[b, f, 0, 1], window = {stride = [1, 1], pad = [[0, 0], [0, 0]], rhs_dilate = [2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64, precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]}
      : (tensor<2x4x4x3xf32>, tensor<2x2x2x4xf32>) -> tensor<3x4x2x2xf32>
    %dweight = stablehlo.transpose %dweight_io, dims = [1, 0, 2, 3] : (tensor<3x4x2x2xf32>) -> tensor<4x3x2x2xf32>
    %dbias = stablehlo.reduce(%dy init: %zero) applies stablehlo.add across dimensions = [0, 1, 2] : (tensor<2x2x2x4xf32>, tensor<f32>) -> tensor<4xf32>
    return %dweight, %dbias : tensor<4x3x2x2xf32>, tensor<4xf32>
  }
}
