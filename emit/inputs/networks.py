"""The kinds of input for a network. Unlike fresh weights, they let every layer and every setting matter."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import takewhile
from math import prod

import numpy as np

from emit.arrays.types import Array, stored_as
from emit.inputs import corners, kinds, routes, tokens
from emit.inputs.tokens import Arrays
from emit.ir.types import FLOAT_TYPES, NARROW_TYPES, static_sizes
from emit.models.network import Call, Network, Role
from emit.models.request import ModelRequest
from emit.models.weights import as_arguments
from emit.models.wiring import wiring_of
from emit.options import Options
from emit.reference.arrays import scaled
from emit.reference.rope import rope
from emit.stablehlo.record import Use
from emit.text.module import TensorSpec

_DRAWS = 4
_ABOVE_EPS = 8  # Nearer to its eps, each batch norm would shrink the signal, until only rounding was left.
_LARGE = 2.0**24
_LARGE_IN_F16 = 2.0**9  # Both it and its inverse leave values in the normal range.
_LARGE_MOMENT = 2.0**10
_LARGE_SCORE = 2  # Times the cap, where there is one. Without one, such scores would only be ill-conditioned.
_LARGE_LOGIT = 64


class Kind(StrEnum):
    ORDINARY = "ordinary"
    NEAR_EPS = "near eps"
    ZERO_GRADIENTS = "zero gradients"  # The norms' gains are 0, so nearly every gradient is exactly 0.
    BAD_INDEX = "bad index"  # The last label, or in a step with a cache the last id, is out of range.
    LARGE_FEATURES = "large features"  # Before the head, so that its gradient is past any limit of clipping.
    FULL_ROWS = "full rows"  # With RoPE's slow pairs amplified.
    FAR_KEYS = "far keys"
    LARGE_SCORES = "large scores"  # In attention and in the logits, so that a soft cap acts.
    BUSY_EXPERTS = "busy experts"  # Every token chooses the same ones.
    NEAR_IDENTITY = "near identity"  # Each layer changes little, so 16-bit rounding does not swamp the gradients.


@dataclass(frozen=True)
class Setting:
    """One set of inputs."""

    kind: Kind
    size: float = 1  # Of every activation.
    draw: int = 0  # Which random weights.
    detail: str = ""
    turn: int = 0  # Which experts are busy.


def settings(request: ModelRequest, net: Network) -> list[Setting]:
    """The most telling first. A setting that the config lacks is tried too, since someone's module may have it."""
    least = 1 / (_LARGE_IN_F16 if request.options["dtype"] == "f16" else _LARGE)
    every_eps = [value for name, value in request.config.items() if name.endswith(("_eps", "_epsilon"))]
    # An architecture may fix some eps itself, most often near this. Far below an eps, though, biases drown the
    # differences between tokens, and attention's gradients cancel.
    every_eps += [1e-6] if max(every_eps, default=0) < 1e-6 else []
    sizes = dict.fromkeys(2.0 ** round(np.log2(np.clip(eps**0.5, least, 1))) for eps in every_eps)
    near_eps = [Setting(Kind.NEAR_EPS, size, detail=f"values about {size:.0e}") for size in sizes]
    step, roles = request.options["step"], {parameter.role for parameter in net.parameters}
    applies = {
        Kind.ZERO_GRADIENTS: step == "train",
        Kind.BAD_INDEX: step in ("train", "prefill", "decode"),
        # After a batch norm, nothing else takes an activation past its corners.
        Kind.LARGE_FEATURES: step == "train" or "variance" in roles,
        Kind.FULL_ROWS: "input_ids" in net.inputs,
        Kind.FAR_KEYS: request.architecture.task == "text-generation",
        Kind.LARGE_SCORES: any(key.endswith("softcapping") for key in request.config),
    }
    further = [Setting(kind) for kind in applies if applies[kind]]
    further += [Setting(Kind.BUSY_EXPERTS, detail=f"group {turn + 1}", turn=turn) for turn in range(routes.turns(net))]
    if request.options["dtype"] in NARROW_TYPES and corners.is_chaotic(net):
        further += [Setting(Kind.NEAR_IDENTITY, draw=n, detail=f"draw {n + 1}") for n in range(len(corners.BIASES))]
    # In a tiny network one draw of weights may happen to hide a layer.
    redrawn = [Setting(Kind.ORDINARY, draw=draw, detail=f"draw {draw + 1}") for draw in range(1, _DRAWS)]
    return [Setting(Kind.ORDINARY), near_eps[0], *further, *near_eps[1:], *redrawn]


class ModelInputs:
    def __init__(self, request: ModelRequest, net: Network, specs: Sequence[TensorSpec], seed: int, draw: int) -> None:
        """`specs` are the arguments of the request's step, and `net` is its network."""
        self.draw = draw
        self.parameters = {parameter.name: parameter for parameter in net.parameters}
        self.data = [*net.inputs, *([] if net.seed is None else ["seed"])]
        self._options = request.options
        self._net = net
        self._wiring = wiring_of(net)
        self._roles = {parameter.name: parameter.role for parameter in net.parameters}
        random = np.random.default_rng([seed, draw])
        # A matrix is drawn as [outputs, inputs], whichever way it is stored, and a gain with its offset added.
        self._drawn = {
            parameter.name: _weight(parameter.role, parameter.shape[:: -1 if parameter.transposed else 1], random)
            for parameter in net.parameters
        }
        for parameter in (parameter for parameter in net.parameters if parameter.scale != 1):
            self._drawn[parameter.name] /= parameter.scale
        self._others = specs[sum(len(parameter.arguments) for parameter in net.parameters) :]
        self._drawn |= {spec.name: self._draw(spec, random) for spec in self._others}
        self._sharpen()
        self._steering = routes.Steering(net, self._wiring, random)
        self._steering.apply(self._drawn)
        for name in (*self.parameters, *self.data):
            self._drawn[name] = self._exact(self._drawn[name])
        self._ragged = tokens.ragged_rows(self._drawn, net, random) if "input_ids" in self.data else {}

    def _draw(self, spec: TensorSpec, random: np.random.Generator) -> Array:
        shape = static_sizes(spec.shape)
        if spec.dtype in FLOAT_TYPES:
            return np.asarray(random.standard_normal(shape, np.float32))
        if spec.name == "seed":
            return np.asarray(random.integers(-(2**31), 2**31))
        domain = self._net.domains[spec.name]
        use = Use(below=int(domain.size) if domain.kind == "index" else 2)
        return kinds.draw(kinds.ORDINARY, kinds.Slot(shape, spec.dtype, use), random)

    def _exact(self, values: Array) -> Array:
        """In the network's own type, so that rounding them takes nothing from the bound."""
        return stored_as(values, self._options["dtype"]).astype(np.float32) if values.dtype.kind == "f" else values

    def _sharpen(self) -> None:
        """With plain random weights, other functions would pass in 16 bits for exp and for the activation."""
        layers = [
            layer
            for attention in self._wiring.attentions
            for layer in (attention.query, attention.value, attention.output)
        ]
        for name in {layer.parameters[0] for layer in layers if layer}:
            self._drawn[name] *= 2  # Attention is far from flat, and is not drowned by the other layers.
        # Layers that share their weights are sharpened once.
        for hidden in {layer.into.parameters: layer for layer in self._wiring.hidden_layers}.values():
            rows, *biases = (self._drawn[name] for name in hidden.into.parameters)
            columns = self._drawn[hidden.out_of.parameters[0]].T
            units = len(columns)
            # Activations differ most below zero, where they are small: half of the units work there, amplified.
            for bias in biases:
                bias[:units:2] -= 2
                rows[:units:2] /= 2
                columns[::2] *= 4
            # A few reach past the corners at 3 and 6.
            rows[1:units:8] *= 4
            columns[1::8] /= 4

    def made(self, setting: Setting) -> Arrays:
        values = self._drawn | self._ragged
        values |= self._changes(setting, values) | self._optimiser(setting)
        arrays = {spec.name: stored_as(values[spec.name], spec.dtype) for spec in self._others}
        for name, parameter in self.parameters.items():
            value = values[name] - np.float32(parameter.offset) if parameter.offset else values[name]
            arrays |= as_arguments(parameter, np.ascontiguousarray(value.T) if parameter.transposed else value)
        return arrays

    def _changes(self, setting: Setting, values: Arrays) -> Arrays:
        """What differs from the ordinary `values`."""
        match setting.kind:
            case Kind.NEAR_EPS:
                return self._shrunk(values, setting.size)
            case Kind.ZERO_GRADIENTS:
                return {name: values[name] * 0 for name, role in self._roles.items() if role == "gain"}
            case Kind.BAD_INDEX:
                name = "labels" if "labels" in values else "input_ids"
                indices = values[name].copy()
                indices.flat[-1] = self._net.domains[name].size
                return {name: indices}
            case Kind.LARGE_FEATURES:
                return self._large_features()
            case Kind.FULL_ROWS:
                rows = tokens.full_rows(self._drawn, self._net)
                return rows | self._slow_turns(self._drawn | rows)
            case Kind.FAR_KEYS:
                return tokens.far_keys(self._drawn, self._net)
            case Kind.LARGE_SCORES:
                return self._large_scores()
            case Kind.NEAR_IDENTITY:
                made = corners.near_identity(self._drawn, self._net, corners.BIASES[setting.draw])
                return {name: self._exact(array) for name, array in made.items()}
            case Kind.BUSY_EXPERTS:
                return self._steering.busy(self._drawn, setting.turn)
        return {}

    def _large_scores(self) -> Arrays:
        factors = {
            attention.query: _LARGE_SCORE * attention.cap for attention in self._wiring.attentions if attention.cap
        }
        factors[self._wiring.last_norm] = _LARGE_LOGIT
        return {
            name: self._exact(self._drawn[name] * factor)
            for layer, factor in factors.items()
            if layer
            for name in layer.parameters
        }

    def _shrunk(self, values: Arrays, size: float) -> Arrays:
        """So that every norm sees values of this size."""
        if "variance" in self._roles.values():
            size = min(size * _ABOVE_EPS, 1)
            names = _before_batch_norms(self._roles)
        else:  # The data, all that is added, and the gains.
            names = {*self.data, *(name for name, role in self._roles.items() if role not in ("matrix", "layer scale"))}
        return {
            name: values[name] * size ** (2 if self._roles.get(name) == "variance" else 1)
            for name in names
            if values[name].dtype.kind == "f"
        }

    def _large_features(self) -> Arrays:
        """The last norm grows, and the layer after it shrinks as much. That layer's gradient grows with the norm."""
        norm, head = self._wiring.last_norm, self._wiring.head
        factor = _LARGE_IN_F16 if "f16" in (self._options["dtype"], self._options["weights"]) else _LARGE
        grown = {name: self._drawn[name] * factor for name in norm.parameters} if norm else {}
        shrunk = {name: self._exact(self._drawn[name] / factor) for name in head.parameters[:1]} if head else {}
        return grown | shrunk

    def _slow_turns(self, values: Arrays) -> Arrays:
        """Makes every pair of RoPE matter, though the slow ones turn by next to nothing over the positions at hand.

        A pair of q is (a, 0) and one of k is (0, b), so that their product is a·b·sin(angle), with no rounding of
        a·b·cos(angle) to hide it. Then a and b grow until that is about 1.
        """
        reach = int(values["positions"].max()) + 1 if "positions" in values else values["input_ids"].shape[1]
        changed: Arrays = {}
        for index, attention in enumerate(self._wiring.attentions):
            query, key = attention.query, attention.key
            if not query or not key or not (options := self._wiring.rotations.get(query)):
                continue
            of_query, of_key = _pair_factors(options, reach)
            if query is key:  # One layer makes q, k and v, in that order.
                kv_width = (len(self._drawn[query.parameters[0]]) - attention.query_width) // 2
                joined = [np.resize(of_query, attention.query_width), np.resize(of_key, kv_width), np.ones(kv_width)]
                changed |= self._scaled_outputs(query, np.concatenate(joined, dtype=np.float32))
            else:
                changed |= self._scaled_outputs(query, of_query) | self._scaled_outputs(key, of_key)
            for cache in self._net.caches[index : index + 1]:
                changed[cache.key] = values[cache.key] * of_key
        return changed

    def _scaled_outputs(self, layer: Call, factors: Array) -> Arrays:
        """`factors` repeat, so those of one head will do."""
        return {name: (self._drawn[name].T * np.resize(factors, len(self._drawn[name]))).T for name in layer.parameters}

    def _optimiser(self, setting: Setting) -> Arrays:
        """The state and the learning rate, which are f32 whatever the network's type."""
        if "learning_rate" not in self._drawn:
            return {}
        is_idle, is_small = setting.kind is Kind.ZERO_GRADIENTS, setting.kind is Kind.NEAR_EPS
        made = {"learning_rate": np.array(0.25 if is_idle else 0.5)}
        for name in (spec.name for spec in self._others if spec.name.startswith("optimizer.")):
            moment, noise = name.split(".")[1], self._drawn[name]
            size = np.full(noise.shape, 0.1, np.float32)
            if is_idle:
                # With no gradient, moments as small as AdamW's eps make that eps matter. Large ones drown whatever
                # gradient there is, with its error, so the update is held to f32's bound even in a 16-bit network.
                size[...] = max(self._options["adam_eps"], 1e-15)
                size.flat[::2] = _LARGE_MOMENT
            if moment == "step":
                made[name] = np.array(1000.0 if is_idle else 0.0 if is_small else 3.0)
            elif moment == "v":
                made[name] = size * size * np.exp(noise / 4)
            else:
                made[name] = noise * (0 if is_small else size)  # Old moments would drown small gradients.
        return made


def _pair_factors(options: Options, reach: int) -> tuple[Array, Array]:
    """For the features of one head of q, and of k. They are powers of two, and so round nothing."""
    width = options["head_width"]
    turning = options["rotary_width"] or width
    real, imaginary = (
        np.arange(turning).reshape(-1, 2).T if options["interleaved"] else np.arange(turning).reshape(2, -1)
    )
    of_query, of_key = np.ones((2, width), np.float32)
    of_query[imaginary] = 0
    inputs = {"x": of_query[None, None].astype(np.float64), "positions": np.ones((1, 1))}
    inputs |= dict.fromkeys(("short_factor", "long_factor"), np.ones(turning // 2))
    turned = rope(inputs, {**options, "heads": 1})
    angles = reach * np.abs(scaled(turned["y"]).value[0, 0, imaginary])
    factors = 2 ** np.round(-np.log2(np.clip(angles, _LARGE_IN_F16**-2, 1)) / 2)
    of_query[real] = factors
    of_key[real] = 0
    of_key[imaginary] = factors
    return of_query, of_key


def _before_batch_norms(roles: Mapping[str, Role]) -> set[str]:
    """The layer before each batch norm, with its statistics.

    The gains stay, since small values would meet only the straight part of an activation, and the next batch norm
    would cancel the gradient of a shift.
    """
    names, found = list(roles), set()
    for end in (index for index, name in enumerate(names) if roles[name] == "variance"):
        start = max((index for index in range(end) if roles[names[index]] == "matrix"), default=end)
        found |= {*takewhile(lambda name: roles[name] != "gain", names[start:end]), *names[end - 1 : end + 1]}
    return found


def _weight(role: Role, shape: Sequence[int], random: np.random.Generator) -> Array:
    noise: Array = np.asarray(random.standard_normal(shape, np.float32))
    if role == "matrix":
        noise /= prod(shape[1:]) ** 0.5
        return noise
    if role == "variance":
        return np.exp(noise / 4)
    return (role in ("gain", "layer scale")) + noise / (2 if role == "table" else 4)
