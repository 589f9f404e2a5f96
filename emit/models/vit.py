"""ViT, and DINOv2, which adds layer scale and resamples its position embeddings."""

from math import floor, prod

from emit.errors import EmitError
from emit.graph.tensor import Tensor
from emit.models.config import Config
from emit.models.network import Network


def vit(net: Network, config: Config, image: Tensor) -> Tensor:
    """From [N, H, W, C] to logits, or to the last hidden state if there is no head."""
    prefix, eps = config["prefix"], config["layer_norm_eps"]
    with net.graph.scope("embed"):
        x = _embed(net, config, f"{prefix}embeddings", image)
    block = _dinov2_block if config["model_type"] == "dinov2" else _vit_block
    for layer in range(config["num_hidden_layers"]):
        with net.graph.scope(f"b{layer}"):
            x = block(net, config, f"{prefix}encoder.layer.{layer}", x)
    with net.graph.scope("head"):
        if not config["num_labels"]:
            return net.norm("layer_norm", f"{prefix}layernorm", x, eps=eps)
        batch, tokens, width = x.shape
        if config["model_type"] == "vit":  # Its head reads the class token alone.
            x = net.norm("layer_norm", f"{prefix}layernorm", x.slice(1, 0, 1).reshape(batch, width), eps=eps)
        else:
            x = net.norm("layer_norm", f"{prefix}layernorm", x, eps=eps)
            patches = net.apply("global_average_pool", x.slice(1, 1, tokens), channels_last=True)
            x = net.graph.concatenate([x.slice(1, 0, 1).reshape(batch, width), patches], 1)
        return net.dense("classifier", x, config["num_labels"])


def _vit_block(net: Network, config: Config, name: str, x: Tensor) -> Tensor:
    h = net.norm("layer_norm", f"{name}.layernorm_before", x, eps=config["layer_norm_eps"])
    x = x + _attend(net, config, f"{name}.attention", h)
    h = net.norm("layer_norm", f"{name}.layernorm_after", x, eps=config["layer_norm_eps"])
    h = net.apply(config["hidden_act"], net.dense(f"{name}.intermediate.dense", h, config["intermediate_size"]))
    return x + net.dense(f"{name}.output.dense", h, x.shape[-1])


def _dinov2_block(net: Network, config: Config, name: str, x: Tensor) -> Tensor:
    width, initial = x.shape[-1], config["layerscale_value"]
    h = net.norm("layer_norm", f"{name}.norm1", x, eps=config["layer_norm_eps"])
    x = x + net.scale(f"{name}.layer_scale1.lambda1", _attend(net, config, f"{name}.attention", h), initial)
    h = net.norm("layer_norm", f"{name}.norm2", x, eps=config["layer_norm_eps"])
    hidden = int(width * config["mlp_ratio"])
    if config["use_swiglu_ffn"]:
        hidden = (int(hidden * 2 / 3) + 7) // 8 * 8
        h = net.dense(f"{name}.mlp.weights_in", h, 2 * hidden)
        h = net.apply("swish", h.slice(2, 0, hidden)) * h.slice(2, hidden, 2 * hidden)
        h = net.dense(f"{name}.mlp.weights_out", h, width)
    else:
        h = net.apply(config["hidden_act"], net.dense(f"{name}.mlp.fc1", h, hidden))
        h = net.dense(f"{name}.mlp.fc2", h, width)
    return x + net.scale(f"{name}.layer_scale2.lambda1", h, initial)


def _attend(net: Network, config: Config, name: str, x: Tensor) -> Tensor:
    roles = ("query", "key", "value")
    q, k, v = (net.dense(f"{name}.attention.{role}", x, x.shape[-1], config["qkv_bias"]) for role in roles)
    mixed = net.apply("attention", q, k, v, heads=config["num_attention_heads"])
    return net.dense(f"{name}.output.dense", mixed, x.shape[-1])


def _embed(net: Network, config: Config, name: str, image: Tensor) -> Tensor:
    width, patch = config["hidden_size"], config["patch_size"]
    stored = tuple(size // step for size, step in zip(config["image_size"], patch, strict=True))
    class_token = net.weight(f"{name}.cls_token", 1, 1, width).reshape(1, width)
    positions = net.weight(f"{name}.position_embeddings", 1, 1 + prod(stored), width)
    positions = positions.reshape(positions.shape[1:])
    patches = net.conv(f"{name}.patch_embeddings.projection", image, width, patch, stride=patch)
    batch, rows, columns, _ = patches.shape
    if config["model_type"] == "dinov2" and (stored[0] != stored[1] or not stored[0]):
        raise EmitError("dinov2 needs a square grid of patches in its config: check image_size and patch_size")
    if (rows, columns) != stored:
        grid = positions.slice(0, 1, 1 + prod(stored)).reshape(*stored, width).transpose(2, 1, 0)
        grid = net.apply("dense", grid, net.graph.matrix(_bicubic(stored[0], rows))).transpose(0, 2, 1)
        grid = net.apply("dense", grid, net.graph.matrix(_bicubic(stored[1], columns))).transpose(1, 2, 0)
        positions = net.graph.concatenate([positions.slice(0, 0, 1), grid.reshape(rows * columns, width)], 0)
    tokens = net.graph.concatenate([class_token.repeat(batch), patches.reshape(batch, rows * columns, width)], 1)
    return tokens + positions.repeat(batch)


def _bicubic(old: int, new: int) -> list[list[float]]:
    """The matrix that resamples one axis as PyTorch's bicubic mode does: Keys' kernel at −¾, edges repeated."""
    if old * new > 2**20:
        raise EmitError(f"resampling {old} positions to {new} is over the limit; use a smaller image size")
    matrix = [[0.0] * old for _ in range(new)]
    for index, row in enumerate(matrix):
        centre = (index + 0.5) * old / new - 0.5
        for tap in range(floor(centre) - 1, floor(centre) + 3):
            d = abs(tap - centre)
            weight = (1.25 * d - 2.25) * d * d + 1 if d <= 1 else -0.75 * (d - 1) * (d - 2) * (d - 2)
            row[min(max(tap, 0), old - 1)] += weight
    return matrix
