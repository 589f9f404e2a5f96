"""What the reference says each result of a network's steps should be, with its bound."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from math import prod
from typing import Any

import numpy as np

from emit.arrays import memory
from emit.arrays.types import Array
from emit.errors import EmitError, blamed_on
from emit.graph.graph import activation_elements
from emit.inputs.corners import has_corners
from emit.inputs.networks import Kind, ModelInputs, Setting, settings
from emit.ir.types import compute_type
from emit.mlir.program import Program
from emit.models.network import Network
from emit.models.options import BY_TENSOR, optimizer_settings
from emit.models.request import ModelRequest
from emit.models.steps import define
from emit.models.tasks.text import usual_length
from emit.models.weights import from_arguments
from emit.ops.record import resolve
from emit.reference.arrays import Scaled, largest, scaled
from emit.reference.optimizers import old_moments, optimise, turning_points
from emit.reference.recorder import keeping_digits
from emit.stablehlo.numbers import limits
from emit.text.module import TensorSpec
from emit.verify.bounds import Expected, Trial, for_scaled

# Of each tensor's largest value. Errors add up through the layers, so these are wider than one layer's.
SHARE_OF_SCALE = {"f32": 1e-4, "f64": 1e-10}

# In 16 bits the bound follows the network. Its spread is how far the reference moves when every weight and input
# is off by up to this many roundings, and a result may be off by a multiple of that, plus as many roundings.
ROUNDINGS = 4
SPREADS = {"output": 1, "gradient": 3}
# Measuring costs runs of the reference. In a large network the errors average out, and these spreads, in
# roundings of the largest value, stand for it.
ASSUMED_SPREAD = {"output": 8, "gradient": 16}
_MOST_PAIRS = 3
_BUDGET = 2**20  # Elements of weights and activations, over the runs that measure one set's spread.
# Near the identity a norm undoes most of a weight's disturbance, and few units are near a corner. Yet the spread
# must take across each one that rounding may.
_NEAR_IDENTITY_FACTOR = 4
# Small values lose digits in f16 on the way to a gradient.
_F16_FLOOR = 2.0**-16
# A forward pass shows these as well as the gradients do, at a quarter of the cost.
_SEEN_FORWARD = (Kind.NEAR_EPS, Kind.FAR_KEYS, Kind.LARGE_FEATURES, Kind.LARGE_SCORES)
_DYNAMIC_SIZES = ((1, 128), (3, 7), (8, 2))  # Batches, each with a length that the model may cut.


def model_trials(
    request: ModelRequest,
    programs: Mapping[str, Program],
    seed: int = 0,
    kinds: Collection[str] | None = None,
    quick: bool = False,
) -> Iterator[Trial]:
    """For these steps' modules, of which the request's takes the most. `quick` gives at most three."""
    specs, net = programs[request.options["step"]].inputs, define(request).net
    if not (dynamic := [name for name in ("batch", "length") if isinstance(request.options[name], str)]):
        yield from _trials(request, net, specs, activation_elements(net.graph), programs, seed, kinds, quick)
        return
    for batch, length in _DYNAMIC_SIZES:
        longest = usual_length(request.config, request.options) if "length" in dynamic else length
        tried = {"batch": batch, "length": min(length, longest)}
        sizes = {request.options[name]: tried[name] for name in dynamic}
        sized = [replace(spec, shape=tuple(sizes.get(size, size) for size in spec.shape)) for spec in specs]
        activations = prod(sizes.values()) * activation_elements(net.graph)
        details = [f"{name} {sizes[request.options[name]]}" for name in dynamic]
        for trial in islice(
            _trials(request, net, sized, activations, programs, seed, kinds, quick), 1 if quick else None
        ):
            yield replace(trial, detail=", ".join(filter(None, (trial.detail, *details))))


def _trials(
    request: ModelRequest,
    net: Network,
    specs: Sequence[TensorSpec],
    activations: int,
    steps: Collection[str],
    seed: int,
    kinds: Collection[str] | None,
    quick: bool,
) -> Iterator[Trial]:
    work = memory.elements(specs) + activations
    memory.require(48 * work, "checking this model")
    inputs, pairs = ModelInputs(request, net, specs, seed, 0), min(_BUDGET // (2 * work), _MOST_PAIRS)
    chosen = [setting for setting in settings(request, net) if kinds is None or setting.kind in kinds]
    is_large, seen = kinds is None and not pairs, set()
    for setting in chosen[: 3 if quick else None]:
        if kinds is None and pairs < _MOST_PAIRS and setting.kind in seen and setting.kind is not Kind.BUSY_EXPERTS:
            continue
        seen.add(setting.kind)
        if setting.draw != inputs.draw:
            inputs = ModelInputs(request, net, specs, seed, setting.draw)
        arrays = inputs.made(setting)
        if is_large and setting.kind in _SEEN_FORWARD and "forward" in steps:
            arrays.pop("labels", None)
        with np.errstate(all="ignore"):
            expected = _Reference(request, inputs, arrays, setting).expected(pairs, "train" in steps)
        yield Trial(setting.kind.value, arrays, expected, setting.detail)


class _Reference:
    def __init__(self, request: ModelRequest, inputs: ModelInputs, arrays: dict[str, Array], setting: Setting) -> None:
        self._request, self._inputs, self._setting = request, inputs, setting
        stored = {name for parameter in inputs.parameters.values() for name in parameter.arguments}
        self._exact = {name: from_arguments(parameter, arrays) for name, parameter in inputs.parameters.items()}
        self._exact |= {
            name: x if x.dtype.kind in "iub" else x.astype(np.float64)
            for name, x in arrays.items()
            if name not in stored
        }
        self._trained = [name for name, parameter in inputs.parameters.items() if parameter.trained]
        self._dtype, self._wide = request.options["dtype"], compute_type(request.options["dtype"])

    def expected(self, pairs: int, trains: bool) -> dict[str, Expected]:
        if self._setting.kind is Kind.BAD_INDEX and trains:  # The step must give NaN, and change nothing.
            unchanged = self._exact | {"loss": np.array(np.nan)}
            return {name: Expected(x, np.broadcast_to(0.0, x.shape), self._wide) for name, x in unchanged.items()}
        want = self._run(self._exact)
        bounds = self._bounds(want, pairs)
        expected = {name: for_scaled(Scaled(want[name].value, bounds[name]), self._wide, 1) for name in want}
        return expected | (self._after_update(expected) if trains else {})

    def _run(self, arrays: Mapping[str, Array]) -> dict[str, Scaled]:
        architecture, weights = self._request.architecture, {name: arrays[name] for name in self._inputs.parameters}
        data = {name: arrays[name] for name in self._inputs.data if name in arrays}
        with blamed_on(f"the reference of {architecture.model_type}"):
            results = resolve(architecture.reference)(self._request.config, weights, data)
            found = {name: scaled(result) for name, result in results.items()}
        if "labels" in arrays and (lacking := {"loss", *(f"grad.{name}" for name in self._trained)} - found.keys()):
            raise EmitError(f"the reference of {architecture.model_type} gives no {min(lacking)}; use step forward")
        return found

    def _bounds(self, want: Mapping[str, Scaled], pairs: int) -> dict[str, float | Array]:
        if self._dtype in SHARE_OF_SCALE:
            return {name: SHARE_OF_SCALE[self._dtype] * each.scale for name, each in want.items()}
        rounding = float(limits(self._dtype).eps) / 2
        # A rounding can carry a unit across a corner, and then its gradient jumps. No assumed spread covers that.
        if "loss" in want and has_corners(self._inputs.net):
            pairs = max(pairs, 1)
        factor = _NEAR_IDENTITY_FACTOR if self._setting.kind is Kind.NEAR_IDENTITY else 1
        spreads = self._spreads(want, pairs, factor * ROUNDINGS * rounding)
        floor = _F16_FLOOR if self._dtype == "f16" and self._setting.size < 1 else 0
        bounds = {}
        for name, each in want.items():
            part = "gradient" if name.startswith("grad.") else "output"
            # Below the normal range, a rounding gets no smaller.
            unit = rounding * np.maximum(each.scale, float(limits(self._dtype).smallest_normal))
            spread = spreads[name] if pairs else ASSUMED_SPREAD[part] * unit
            bounds[name] = SPREADS[part] * (spread + ROUNDINGS * unit) + (floor if part == "gradient" else 0)
        return bounds

    def _spreads(self, want: Mapping[str, Scaled], pairs: int, size: float) -> dict[str, float]:
        """Each disturbance is run with both signs, so that one of the two crosses any corner that is near."""
        random, spreads = np.random.default_rng(0), dict.fromkeys(want, 0.0)
        floats = [
            name
            for name in (*self._inputs.parameters, *self._inputs.data)
            if name in self._exact and self._exact[name].dtype.kind == "f"
        ]
        offsets = {name: parameter.offset for name, parameter in self._inputs.parameters.items()}
        for _ in range(pairs):
            noise = {name: random.uniform(-size, size, self._exact[name].shape) for name in floats}
            noise = {name: noise[name] * (self._exact[name] + offsets.get(name, 0)) for name in floats}
            for sign in (1, -1):
                # Terms that cancel whatever the weights are, as before a norm, still keep their own roundings.
                with keeping_digits(limits(self._dtype).nmant + 1):
                    moved = self._run(self._exact | {n: self._exact[n] + sign * noise[n] for n in floats})
                spreads = {name: max(spreads[name], largest(moved[name].value - want[name].value)) for name in want}
        return spreads

    def _after_update(self, expected: Mapping[str, Expected]) -> dict[str, Expected]:
        """The update is in the wide type. It may be off by as much as gradients within their bounds move it."""
        gradients = {name: expected[f"grad.{name}"] for name in self._trained}
        options = optimizer_settings(self._request.options)

        def updated(sign: Callable[[Array], Array | int]) -> dict[str, Array]:
            moved = {name: each.want + sign(each.want) * each.bound for name, each in gradients.items()}
            return optimise(self._exact, moved, options)

        new, others = updated(lambda _: 0), [updated(lambda _: 1), updated(lambda _: -1)]
        turns = turning_points(self._exact, {name: each.want for name, each in gradients.items()}, options)
        if turns:
            others.append(optimise(self._exact, {n: _nearest(g, turns.get(n)) for n, g in gradients.items()}, options))
        if options["optimizer"] in BY_TENSOR:  # Muon amplifies an error in each direction that the gradient lacks.
            random = np.random.default_rng(0)
            others += [updated(lambda want: random.choice((-1, 1), want.shape)) for _ in range(2)]
        moments = old_moments(self._exact, list(gradients), options)
        # What is frozen comes back as it was. The reference itself gives the running statistics.
        kept = {name: self._exact[name] for name in self._inputs.parameters if name not in new and name not in expected}
        results = {name: Expected(x, np.broadcast_to(0.0, x.shape), self._wide) for name, x in kept.items()}
        for name, value in new.items():
            old, reach = self._exact[name], np.max([np.abs(other[name] - value) for other in others], 0)
            if name in gradients:
                own = for_scaled(Scaled(value, largest(value - old) + largest(value) / 16), self._wide)
                # Clipping ties a step to all the gradients, so it takes the widest, unless old moments outweigh them.
                is_steady = 8 * (np.abs(gradients[name].want) + gradients[name].bound) < moments[name]
                is_steady |= not options["clip_norm"]
                is_steady &= options["optimizer"] not in BY_TENSOR
                reach = np.where(is_steady, reach, largest(reach))
            else:
                sizes: Any = np.abs(value) + np.abs(old)
                own = for_scaled(Scaled(np.asarray(value), sizes), self._wide)
            results[name] = Expected(own.want, np.broadcast_to(own.bound + reach, own.want.shape), self._wide)
        return results


def _nearest(gradient: Expected, target: Array | None) -> Array:
    """The gradient within its bound that is nearest to `target`."""
    if target is None:
        return gradient.want
    return np.asarray(np.clip(target, gradient.want - gradient.bound, gradient.want + gradient.bound))
