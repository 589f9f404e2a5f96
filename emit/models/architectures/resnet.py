"""ResNet, with basic or bottleneck blocks. It stays channels-last throughout."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from emit import ActivationName, Architecture, EmitError, Network, Tensor

_REDUCTION = 4  # Of a bottleneck's width.
_MOST_BLOCKS = 4096
_STEM_POOL = {"kernel": 3, "stride": 2, "padding": 1, "channels_last": True}


@dataclass(frozen=True)
class Config:
    embedding_size: int = 64
    hidden_sizes: tuple[int, ...] = (256, 512, 1024, 2048)
    depths: tuple[int, ...] = (3, 4, 6, 3)
    layer_type: Literal["basic", "bottleneck"] = "bottleneck"
    hidden_act: ActivationName = "relu"
    downsample_in_first_stage: bool = False
    downsample_in_bottleneck: bool = False

    def __post_init__(self) -> None:
        if not self.depths or len(self.depths) != len(self.hidden_sizes):
            raise EmitError("depths and hidden_sizes need one entry for each stage")
        if self.layer_type == "bottleneck" and min(self.hidden_sizes) < _REDUCTION:
            raise EmitError(f"a bottleneck needs hidden_sizes of at least {_REDUCTION}")
        if sum(self.depths) > _MOST_BLOCKS:
            raise EmitError(f"it has {sum(self.depths):,} blocks, and the limit is {_MOST_BLOCKS:,}")


def resnet(net: Network, config: Config, image: Tensor) -> Tensor:
    """From [N, H, W, C] to logits, or to the last feature map as NCHW if there is no head."""
    with net.graph.scope("stem"):
        x = _conv_norm(net, f"{net.prefix}embedder.embedder", image, config.embedding_size, 7, 2)
        act, pool = partial(net.apply, config.hidden_act), partial(net.apply, "max_pool", **_STEM_POOL)
        # ReLU commutes with a maximum. After the pool it has a quarter of the work, and its zeros make no ties.
        x = act(pool(x)) if config.hidden_act == "relu" else pool(act(x))
    for stage, (width, depth) in enumerate(zip(config.hidden_sizes, config.depths, strict=True)):
        for layer in range(depth):
            stride = 2 if layer == 0 and (stage or config.downsample_in_first_stage) else 1
            with net.graph.scope(f"s{stage}.b{layer}"):
                x = _block(net, config, f"{net.prefix}encoder.stages.{stage}.layers.{layer}", x, width, stride)
    if not net.num_labels:
        return x.transpose(0, 3, 1, 2)
    with net.graph.scope("head"):
        return net.dense("classifier.1", net.apply("global_average_pool", x, channels_last=True), net.num_labels)


def _block(net: Network, config: Config, name: str, x: Tensor, width: int, stride: int) -> Tensor:
    keeps_shape = x.shape[-1] == width and stride == 1
    shortcut = x if keeps_shape else _conv_norm(net, f"{name}.shortcut", x, width, 1, stride)
    if config.layer_type == "basic":
        layers = [(width, 3, stride), (width, 3, 1)]
    else:
        first, second = (stride, 1) if config.downsample_in_bottleneck else (1, stride)
        layers = [(width // _REDUCTION, 1, first), (width // _REDUCTION, 3, second), (width, 1, 1)]
    for index, layer in enumerate(layers):
        # Within a block transformers uses ReLU, whatever hidden_act is.
        x = _conv_norm(net, f"{name}.layer.{index}", net.apply("relu", x) if index else x, *layer)
    return net.apply(config.hidden_act, x + shortcut)


def _conv_norm(net: Network, name: str, x: Tensor, width: int, kernel: int, stride: int) -> Tensor:
    x = net.conv(f"{name}.convolution", x, width, kernel, bias=False, stride=stride, padding=kernel // 2)
    return net.batch_norm(f"{name}.normalization", x)


RESNET = Architecture(
    model_type="resnet",
    class_prefix="ResNet",
    config=Config,
    define=resnet,
    inert=("out_features", "out_indices", "stage_names"),
    presets={
        "resnet-18": {
            "layer_type": "basic",
            "hidden_sizes": [64, 128, 256, 512],
            "depths": [2, 2, 2, 2],
            "num_labels": 1000,
        },
        "resnet-50": {"num_labels": 1000},
    },
    sample={"embedding_size": 5, "hidden_sizes": [13], "depths": [2], "image_size": [21, 27], "num_labels": 3}
    | {"downsample_in_first_stage": True},
    reference="emit.reference.convolutional:run",
)
