"""The layers as people write them in JAX and PyTorch, and the networks on top of either."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp

Tensor = Any


@dataclass(frozen=True)
class Jax:
    """Each formula has two usual forms. The short cuts are quicker, and less accurate."""

    short_cuts: bool

    def norm(self, x: Tensor, gamma: Tensor, beta: Tensor, eps: float = 1e-5, axis: int = -1) -> Tensor:
        mean = x.mean(axis, keepdims=True)
        if self.short_cuts:  # Flax's default.
            var = (x * x).mean(axis, keepdims=True) - mean * mean
        else:
            var = ((x - mean) ** 2).mean(axis, keepdims=True)
        shape = (-1, *(1,) * (x.ndim - 1 - axis % x.ndim))
        return (x - mean) * jax.lax.rsqrt(var + eps) * gamma.reshape(shape) + beta.reshape(shape)

    def gelu(self, x: Tensor) -> Tensor:
        return jax.nn.gelu(x) if self.short_cuts else x * jax.nn.sigmoid(1.5957691 * (x + 0.044715 * x**3))

    def gelu_erf(self, x: Tensor) -> Tensor:
        return x * (1 + jax.lax.erf(x * 0.5**0.5)) / 2 if self.short_cuts else jax.nn.gelu(x, approximate=False)

    def conv(self, x: Tensor, weight: Tensor, bias: Tensor, stride: int, padding: int = 0) -> Tensor:
        groups, layouts = x.shape[-1] // weight.shape[1], ("NHWC", "OIHW", "NHWC")
        window = {"dimension_numbers": layouts, "feature_group_count": groups}
        y = jax.lax.conv_general_dilated(x, weight, (stride,) * 2, [(padding,) * 2] * 2, **window)
        return y if bias is None else y + bias

    def batch_norm(self, x: Tensor, gamma: Tensor, beta: Tensor, seen: list[Tensor]) -> Tensor:
        """It adds the batch's mean and unbiased variance to `seen`."""
        mean, count = x.mean((0, 1, 2)), x.size // len(gamma)
        var = (x * x).mean((0, 1, 2)) - mean * mean if self.short_cuts else ((x - mean) ** 2).mean((0, 1, 2))
        seen += [mean, var * count / (count - 1)]
        return (x - mean) * (jax.lax.rsqrt(var + 1e-5) * gamma) + beta

    def relu(self, x: Tensor) -> Tensor:
        return jax.nn.relu(x)

    def max_pool(self, x: Tensor) -> Tensor:
        padding = ((0, 0), (1, 1), (1, 1), (0, 0))
        return jax.lax.reduce_window(x, -jnp.inf, jax.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), padding)

    def dense(self, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return x @ weight.T + bias

    def attention(self, q: Tensor, k: Tensor, v: Tensor) -> Tensor:
        if self.short_cuts:
            return jax.nn.dot_product_attention(q, k, v)
        scores = jnp.einsum("bthd,bshd->bhts", q, k) / q.shape[-1] ** 0.5
        return jnp.einsum("bhts,bshd->bthd", jax.nn.softmax(scores), v)

    def permute(self, x: Tensor, *order: int) -> Tensor:
        return x.transpose(order)

    def prepend(self, token: Tensor, x: Tensor) -> Tensor:
        return jnp.concatenate([token.repeat(len(x), 0), x], 1)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[:, None], 1).mean()


class Torch:
    def __init__(self) -> None:
        import torch

        self.torch, self.functional = torch, torch.nn.functional
        self.dense, self.gelu_erf, self.relu = self.functional.linear, self.functional.gelu, self.functional.relu

    def batch_norm(self, x: Tensor, gamma: Tensor, beta: Tensor, seen: list[Tensor]) -> Tensor:
        return self.functional.batch_norm(x.movedim(3, 1), None, None, gamma, beta, training=True).movedim(1, 3)

    def max_pool(self, x: Tensor) -> Tensor:
        return self.functional.max_pool2d(x.movedim(3, 1), 3, 2, 1).movedim(1, 3)

    def norm(self, x: Tensor, gamma: Tensor, beta: Tensor, eps: float = 1e-5, axis: int = -1) -> Tensor:
        return self.functional.layer_norm(x.movedim(axis, -1), gamma.shape, gamma, beta, eps).movedim(-1, axis)

    def gelu(self, x: Tensor) -> Tensor:
        return self.functional.gelu(x, approximate="tanh")

    def conv(self, x: Tensor, weight: Tensor, bias: Tensor, stride: int, padding: int = 0) -> Tensor:
        groups = x.shape[-1] // weight.shape[1]
        return self.functional.conv2d(x.movedim(3, 1), weight, bias, stride, padding, groups=groups).movedim(1, 3)

    def attention(self, *qkv: Tensor) -> Tensor:
        return self.functional.scaled_dot_product_attention(*(each.transpose(1, 2) for each in qkv)).transpose(1, 2)

    def permute(self, x: Tensor, *order: int) -> Tensor:
        return x.permute(order)

    def prepend(self, token: Tensor, x: Tensor) -> Tensor:
        return self.torch.cat([token.expand(len(x), -1, -1), x], 1)

    def loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        return self.functional.cross_entropy(logits, labels.long())


def _by_name(weights: Mapping[str, Tensor]) -> Callable[[str], tuple[Tensor, Tensor]]:
    return lambda name: (weights[f"{name}.weight"], weights[f"{name}.bias"])


def convnext_tiny(f: Any, weights: Mapping[str, Tensor], image: Tensor, labels: Tensor) -> Tensor:
    w = _by_name(weights)
    x = f.conv(f.permute(image, 0, 2, 3, 1), *w("convnext.embeddings.patch_embeddings"), 4)
    x = f.norm(x, *w("convnext.embeddings.layernorm"), 1e-6)
    for index, depth in enumerate((3, 3, 9, 3)):
        stage = f"convnext.encoder.stages.{index}"
        if index:
            x = f.conv(f.norm(x, *w(f"{stage}.downsampling_layer.0"), 1e-6), *w(f"{stage}.downsampling_layer.1"), 2)
        for block in (f"{stage}.layers.{layer}" for layer in range(depth)):
            h = f.norm(f.conv(x, *w(f"{block}.dwconv"), 1, 3), *w(f"{block}.layernorm"), 1e-6)
            h = f.dense(f.gelu_erf(f.dense(h, *w(f"{block}.pwconv1"))), *w(f"{block}.pwconv2"))
            x = x + h * weights[f"{block}.layer_scale_parameter"]
    return f.loss(f.dense(f.norm(x.mean((1, 2)), *w("convnext.layernorm"), 1e-12), *w("classifier")), labels)


def vit_tiny(f: Any, weights: Mapping[str, Tensor], image: Tensor, labels: Tensor) -> Tensor:
    w, batch = _by_name(weights), len(image)
    x = f.conv(f.permute(image, 0, 2, 3, 1), *w("vit.embeddings.patch_embeddings.projection"), 16)
    x = f.prepend(weights["vit.embeddings.cls_token"], x.reshape(batch, -1, x.shape[-1]))
    x = x + weights["vit.embeddings.position_embeddings"]
    for block in (f"vit.encoder.layer.{layer}" for layer in range(12)):
        h = f.norm(x, *w(f"{block}.layernorm_before"), 1e-12)
        qkv = [f.dense(h, *w(f"{block}.attention.attention.{role}")) for role in ("query", "key", "value")]
        h = f.attention(*(each.reshape(batch, -1, 3, 64) for each in qkv)).reshape(x.shape)
        x = x + f.dense(h, *w(f"{block}.attention.output.dense"))
        h = f.gelu_erf(f.dense(f.norm(x, *w(f"{block}.layernorm_after"), 1e-12), *w(f"{block}.intermediate.dense")))
        x = x + f.dense(h, *w(f"{block}.output.dense"))
    return f.loss(f.dense(f.norm(x[:, 0], *w("vit.layernorm"), 1e-12), *w("classifier")), labels)


def resnet_50(
    f: Any, weights: Mapping[str, Tensor], image: Tensor, labels: Tensor, seen: list[Tensor] | None = None
) -> Tensor:
    """`seen` gets the batch's statistics, in the order of the running ones."""
    w, statistics = _by_name(weights), [] if seen is None else seen

    def unit(name: str, x: Tensor, stride: int = 1) -> Tensor:
        kernel = weights[f"{name}.convolution.weight"]
        x = f.conv(x, kernel, None, stride, kernel.shape[-1] // 2)
        return f.batch_norm(x, *w(f"{name}.normalization"), statistics)

    x = f.max_pool(f.relu(unit("resnet.embedder.embedder", f.permute(image, 0, 2, 3, 1), 2)))
    for stage, depth in enumerate((3, 4, 6, 3)):
        for layer in range(depth):
            block, stride = f"resnet.encoder.stages.{stage}.layers.{layer}", 2 if stage and not layer else 1
            shortcut = x if layer else unit(f"{block}.shortcut", x, stride)
            h = f.relu(unit(f"{block}.layer.1", f.relu(unit(f"{block}.layer.0", x)), stride))
            x = f.relu(unit(f"{block}.layer.2", h) + shortcut)
    return f.loss(f.dense(x.mean((1, 2)), *w("classifier.1")), labels)


JAX_STYLES = {"jax, short cuts": Jax(True), "jax, textbook": Jax(False)}
NETWORKS = {"convnext-tiny": convnext_tiny, "vit-tiny": vit_tiny, "resnet-50": resnet_50}
