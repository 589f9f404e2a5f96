"""ConvNeXt. It stays channels-last throughout, so no channel-LN needs a transpose."""

from emit.graph.tensor import Tensor
from emit.models.config import Config
from emit.models.network import Network

_BLOCK_EPS = 1e-6  # transformers fixes this; the config's eps is for the last LayerNorm alone.


def convnext(net: Network, config: Config, image: Tensor) -> Tensor:
    """From [N, H, W, C] to logits, or to the last feature map as NCHW if there is no head."""
    prefix, widths, patch = config["prefix"], config["hidden_sizes"], config["patch_size"]
    with net.graph.scope("stem"):
        x = net.conv(f"{prefix}embeddings.patch_embeddings", image, widths[0], patch, stride=patch)
        x = _channel_norm(net, f"{prefix}embeddings.layernorm", x)
    for index, (width, depth) in enumerate(zip(widths, config["depths"], strict=True)):
        stage = f"{prefix}encoder.stages.{index}"
        if index:
            with net.graph.scope(f"s{index}.down"):
                x = _channel_norm(net, f"{stage}.downsampling_layer.0", x)
                x = net.conv(f"{stage}.downsampling_layer.1", x, width, (2, 2), stride=2)
        for layer in range(depth):
            with net.graph.scope(f"s{index}.b{layer}"):
                x = x + _block(net, config, f"{stage}.layers.{layer}", x)
    if not config["num_labels"]:
        return x.transpose(0, 3, 1, 2)
    with net.graph.scope("head"):
        x = net.apply("global_average_pool", x, channels_last=True)
        x = net.norm("layer_norm", f"{prefix}layernorm", x, eps=config["layer_norm_eps"])
        return net.dense("classifier", x, config["num_labels"])


def _block(net: Network, config: Config, name: str, x: Tensor) -> Tensor:
    width = x.shape[-1]
    x = net.conv(f"{name}.dwconv", x, width, (7, 7), groups=width, padding=3)
    x = _channel_norm(net, f"{name}.layernorm", x)
    x = net.dense(f"{name}.pwconv1", x, 4 * width)
    x = net.apply(config["hidden_act"], x)
    x = net.dense(f"{name}.pwconv2", x, width)
    if (initial := config["layer_scale_init_value"]) > 0:
        x = net.scale(f"{name}.layer_scale_parameter", x, initial)
    return x


def _channel_norm(net: Network, name: str, x: Tensor) -> Tensor:
    return net.norm("channel_layer_norm", name, x, eps=_BLOCK_EPS, channels_last=True)
