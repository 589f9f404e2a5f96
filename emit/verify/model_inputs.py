"""The kinds of input for a network. Unlike fresh weights, they let every layer and every setting matter."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from math import prod
from typing import Any

import numpy as np

from emit.arrays.types import Array, stored_as
from emit.ir.types import FLOAT_TYPES, static_sizes
from emit.models.network import Network, Parameter
from emit.models.request import ModelRequest
from emit.models.weights import as_arguments
from emit.text.module import TensorSpec
from emit.verify.inputs import Argument
from emit.verify.token_inputs import arrange_tokens

# A parameter's first value and its shape say what it is, but for these.
_TABLE = re.compile(
    r"cls_token|_embeddings(\.weight)?$(?<!patch_embeddings\.weight)|embed_tokens|\bw[tp]e\."
)  # Random, and added to the activations.
_LAYER_SCALE = re.compile(r"layer_scale")  # Constant, and not the gain of a norm.
_ATTENTION = re.compile(r"(query|value|attention\.output\.dense|[qvo]_proj|attn\.c_attn|attn\.c_proj)\.weight")
_BEFORE_ACTIVATION = re.compile(r"(intermediate\.dense|fc1|pwconv1|weights_in|c_fc)\.weight")
_DRAWS = 4
_ABOVE_EPS = 8  # Nearer to its eps, each batch norm would shrink the signal, until only rounding was left.


@dataclass(frozen=True)
class Setting:
    """One set of inputs."""

    kind: str
    size: float = 1  # Of every activation.
    idle: bool = False  # The norms' gains are 0, so nearly every gradient is exactly 0.
    bad_index: bool = False  # The last label, or in a step with a cache the last id, is out of range.
    draw: int = 0  # Which random weights.
    detail: str = ""


def settings(request: ModelRequest) -> list[Setting]:
    """The most telling first."""
    least = 2.0**-9 if request.options["dtype"] == "f16" else 2.0**-24
    every_eps = [value for name, value in request.config.items() if name.endswith(("_eps", "_epsilon"))]
    # An architecture may fix some eps itself, most often near this. Far below an eps, though, biases drown the
    # differences between tokens, and attention's gradients cancel.
    every_eps += [1e-6] if max(every_eps, default=0) < 1e-6 else []
    sizes = dict.fromkeys(2.0 ** round(np.log2(np.clip(eps**0.5, least, 1))) for eps in every_eps)
    near_eps = [Setting("near eps", size, detail=f"values about {size:.0e}") for size in sizes]
    step = request.options["step"]
    idle = [Setting("zero gradients", idle=True)] * (step == "train")
    stateful = [Setting("bad index", bad_index=True)] * (step in ("train", "prefill", "decode"))
    # In a tiny network one draw of weights may happen to hide a layer.
    redrawn = [Setting("ordinary", draw=draw, detail=f"draw {draw + 1}") for draw in range(1, _DRAWS)]
    return [Setting("ordinary"), near_eps[0], *idle, *stateful, *near_eps[1:], *redrawn]


class ModelInputs:
    def __init__(self, request: ModelRequest, net: Network, specs: Sequence[TensorSpec], seed: int, draw: int) -> None:
        """`specs` are the arguments of the request's step, and `net` is its network."""
        self._request, self._specs, self._domains, self.draw = request, specs, net.domains, draw
        self.parameters = {parameter.name: parameter for parameter in net.parameters}
        self.data = list(net.inputs)
        self._roles = {parameter.name: _role(parameter) for parameter in net.parameters}
        self._has_batch_norm = "variance" in self._roles.values()
        self._resized = _resized(self._roles, self.data)
        random = np.random.default_rng([seed, draw])
        # A matrix is drawn as [outputs, inputs], whichever way it is stored.
        self._drawn = {
            name: _weight(self._roles[name], each.shape[:: -1 if each.transposed else 1], random)
            for name, each in self.parameters.items()
        }
        self._others = specs[sum(len(each.arguments) for each in net.parameters) :]
        self._drawn |= {spec.name: self._draw(spec, random) for spec in self._others}
        self._sharpen()
        # Exact in the network's own type, so that rounding them takes nothing from the bound.
        for name in (*self.parameters, *self.data):
            if self._drawn[name].dtype.kind == "f":
                self._drawn[name] = stored_as(self._drawn[name], request.options["dtype"]).astype(np.float32)
        arrange_tokens(self._drawn, self._domains, random)

    def _draw(self, spec: TensorSpec, random: np.random.Generator) -> Array:
        shape = static_sizes(spec.shape)
        if spec.dtype in FLOAT_TYPES:
            return np.asarray(random.standard_normal(shape, np.float32))
        return Argument(spec.name, shape, spec.dtype, self._domains[spec.name]).ordinary(random)

    def _sharpen(self) -> None:
        """With plain random weights, other functions would pass in 16 bits for exp and for the activation."""
        matrices = [name for name, role in self._roles.items() if role == "matrix"]
        for name, following in pairwise(matrices):
            if _ATTENTION.search(name):
                self._drawn[name] *= 2  # Attention is far from flat, and is not drowned by the other layers.
            if _BEFORE_ACTIVATION.search(name):
                rows, columns = self._drawn[name], self._drawn[following].T
                bias = self._drawn.get(name.removesuffix("weight") + "bias", np.zeros(len(rows)))
                units = len(columns)
                # Activations differ most below zero, where they are small: half of the units work there, amplified.
                bias[:units:2] -= 2
                rows[:units:2] /= 2
                columns[::2] *= 4
                # A few reach past the corners at 3 and 6.
                rows[1:units:8] *= 4
                columns[1::8] /= 4

    def made(self, setting: Setting) -> dict[str, Array]:
        arrays = {spec.name: stored_as(self._value(spec.name, setting), spec.dtype) for spec in self._others}
        for name, parameter in self.parameters.items():
            value = self._value(name, setting)
            arrays |= as_arguments(parameter, np.ascontiguousarray(value.T) if parameter.transposed else value)
        return arrays

    def _value(self, name: str, setting: Setting) -> Any:
        drawn, role = self._drawn[name], self._roles.get(name)
        if name == "learning_rate":
            return 0.5
        if name.startswith("optimizer."):
            return self._state(name.split(".")[1], drawn, setting)
        if setting.bad_index and name == ("labels" if "labels" in self._drawn else "input_ids"):
            return np.append(drawn.ravel()[:-1], self._domains[name].size).reshape(drawn.shape)
        if setting.idle and role == "gain":
            return drawn * 0
        if name not in self._resized or drawn.dtype.kind != "f":
            return drawn
        size = min(setting.size * _ABOVE_EPS, 1) if self._has_batch_norm else setting.size
        return drawn * size ** (2 if role == "variance" else 1)

    def _state(self, name: str, noise: Array, setting: Setting) -> Any:
        # With no gradient, moments as small as AdamW's eps make that eps matter.
        size = max(self._request.options["adam_eps"], 1e-15) if setting.idle else 0.1
        if name == "step":
            return 1000 if setting.idle else 3
        if name == "v":
            return size * size * np.exp(noise / 4)
        return noise * (size if setting.size == 1 else 0)  # Old moments would drown small gradients.


def _resized(roles: Mapping[str, str], data: Sequence[str]) -> set[str]:
    """What to scale, so that every norm sees values of a setting's size."""
    if "variance" not in roles.values():  # The data, all that is added, and the gains.
        return {*data, *(name for name, role in roles.items() if role not in ("matrix", "layer scale"))}
    # Small values would meet only the straight part of an activation, and the next batch norm would cancel the
    # gradient of a shift. So the gains stay, and the layer before each batch norm shrinks, with its statistics.
    names, found = list(roles), set()
    for end in (index for index, name in enumerate(names) if roles[name] == "variance"):
        start = max((index for index in range(end) if roles[names[index]] == "matrix"), default=end)
        found |= {*takewhile(lambda name: roles[name] != "gain", names[start:end]), *names[end - 1 : end + 1]}
    return found


def _weight(role: str, shape: Sequence[int], random: np.random.Generator) -> Array:
    noise: Array = np.asarray(random.standard_normal(shape, np.float32))
    if role == "matrix":
        noise /= prod(shape[1:]) ** 0.5
        return noise
    if role == "variance":
        return np.exp(noise / 4)
    return (role in ("gain", "layer scale")) + noise / (2 if role == "table" else 4)


def _role(parameter: Parameter) -> str:
    if parameter.initial is None:
        return "table" if _TABLE.search(parameter.name) or len(parameter.shape) < 2 else "matrix"
    if _LAYER_SCALE.search(parameter.name):
        return "layer scale"
    if parameter.name.endswith("running_var"):
        return "variance"
    return "gain" if parameter.initial else "bias"
