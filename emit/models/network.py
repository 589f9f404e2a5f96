"""A graph whose layers declare their own parameters, under the names that a checkpoint gives them."""

import re
from typing import Any, NamedTuple

from emit.graph.graph import Graph
from emit.graph.tensor import Tensor
from emit.ir.types import compute_type

# Within the text, convnext.encoder.stages.0.layers.1.dwconv.weight is just %s0.b1.dwconv.w.
_ABBREVIATIONS = (
    (r"encoder\.|attention\.(?=attention)|\.projection|_embeddings", ""),
    (r"^embeddings", "embed"),
    (r"stages\.", "s"),
    (r"downsampling_layer", "down"),
    (r"layers?\.", "b"),
    (r"layernorm", "ln"),
    (r"layer_scale(\d?)(_parameter|\.lambda1)", r"scale\1.w"),
    (r"weight$", "w"),
    (r"bias$", "b"),
)


class Parameter(NamedTuple):
    name: str
    tensor: Tensor
    initial: float | None  # A constant, or None for small random values.
    label: str  # Its shorter name within the text.


class Network:
    """What an architecture's definition is given. docs/architectures.md describes it."""

    def __init__(self, graph: Graph, dtype: str, prefix: str = "", num_labels: int | None = None) -> None:
        self.graph, self.dtype, self.prefix, self.num_labels = graph, dtype, prefix, num_labels
        self.parameters: list[Parameter] = []
        self.inputs: list[Tensor] = []

    def data(self, name: str, shape: Any, dtype: str) -> Tensor:
        """An input whose first axis is the batch."""
        self.inputs.append(self.graph.input(name, shape, dtype, partition=("data",)))
        return self.inputs[-1]

    def weight(self, name: str, *shape: int, initial: float | None = None, dtype: str | None = None) -> Tensor:
        """A master weight, which is at least f32, converted to `dtype` or else to the network's."""
        label = name.removeprefix(self.prefix)
        for pattern, replacement in _ABBREVIATIONS:
            label = re.sub(pattern, replacement, label)
        master = self.graph.parameter(name, shape, compute_type(self.dtype), label=label)
        self.parameters.append(Parameter(name, master, initial, label))
        return master.astype(dtype or self.dtype)

    def dense(self, name: str, x: Tensor, features: int, bias: bool = True) -> Tensor:
        weight = self.weight(f"{name}.weight", features, x.shape[-1])
        biases = [self.weight(f"{name}.bias", features, initial=0)] if bias else []
        return self.apply("dense", x, weight, *biases)

    def conv(
        self, name: str, x: Tensor, features: int, kernel: tuple[int, int], groups: int = 1, **window: Any
    ) -> Tensor:
        """On a channels-last image."""
        weight = self.weight(f"{name}.weight", features, x.shape[-1] // groups, *kernel)
        bias = self.weight(f"{name}.bias", features, initial=0)
        return self.apply("conv2d", x, weight, bias, groups=groups, channels_last=True, **window)

    def norm(self, op: str, name: str, x: Tensor, **options: Any) -> Tensor:
        gamma = self.weight(f"{name}.weight", x.shape[-1], initial=1)
        return self.apply(op, x, gamma, self.weight(f"{name}.bias", x.shape[-1], initial=0), **options)

    def scale(self, name: str, x: Tensor, initial: float) -> Tensor:
        return self.apply("layer_scale", x, self.weight(name, x.shape[-1], initial=initial))

    def apply(self, op: str, *inputs: Tensor, **options: Any) -> Tensor:
        result: Tensor = self.graph.op(op, *inputs, **options)
        return result
