"""What the reference says each result of a network's steps should be, with its bound."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from math import prod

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
from emit.models.options import optimizer_settings
from emit.models.request import ModelRequest
from emit.models.steps import define
from emit.models.tasks.text import usual_length
from emit.models.weights import from_arguments
from emit.ops.record import resolve
from emit.reference.arrays import Scaled, largest, scaled
from emit.reference.optimizers import norm_of
from emit.reference.recorder import keeping_digits
from emit.stablehlo.numbers import limits
from emit.text.module import TensorSpec
from emit.verify.bounds import Expected, Trial, for_scaled
from emit.verify.updates import after_update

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
_CONFIRMING_PAIRS = 12  # A few runs often miss the one jump that a back end meets.
_BUDGET = 2**20  # Elements of weights and activations, over the runs that measure one set's spread.
# Near the identity a norm undoes most of a weight's disturbance, and few units are near a corner. Yet the spread
# must take across each one that rounding may.
_NEAR_IDENTITY_FACTOR = 4
# Small values lose digits in f16 on the way to a gradient.
_F16_FLOOR = 2.0**-16
# A forward pass shows these as well as the gradients do, at a quarter of the cost.
_SEEN_FORWARD = (Kind.NEAR_EPS, Kind.FAR_KEYS, Kind.LARGE_FEATURES, Kind.LARGE_SCORES)
_NORM = "grad. of all the weights"  # Their norm, by which they are clipped. It is bounded as a gradient is.
_DYNAMIC_SIZES = ((1, 128), (3, 7), (8, 2))  # Batches, each with a length that the model may cut.


def model_trials(
    request: ModelRequest,
    programs: Mapping[str, Program],
    seed: int = 0,
    kinds: Collection[str] | None = None,
    quick: bool = False,
    lacks_gradients: Callable[[], bool] = bool,
) -> Iterator[Trial]:
    """For these steps' modules, of which the request's takes the most. `quick` gives at most three.

    While `lacks_gradients` holds, even a large network gets further sets near the identity.
    """
    specs, net = programs[request.options["step"]].inputs, define(request).net
    trials = partial(_trials, request, net, programs, seed, kinds, quick, lacks_gradients)
    if not (dynamic := [name for name in ("batch", "length") if isinstance(request.options[name], str)]):
        yield from trials(specs, activation_elements(net.graph))
        return
    for batch, length in _DYNAMIC_SIZES:
        longest = usual_length(request.config, request.options) if "length" in dynamic else length
        tried = {"batch": batch, "length": min(length, longest)}
        sizes = {request.options[name]: tried[name] for name in dynamic}
        sized = [replace(spec, shape=tuple(sizes.get(size, size) for size in spec.shape)) for spec in specs]
        activations = prod(sizes.values()) * activation_elements(net.graph)
        details = [f"{name} {sizes[request.options[name]]}" for name in dynamic]
        for trial in islice(trials(sized, activations), 1 if quick else None):
            yield replace(trial, detail=", ".join(filter(None, (trial.detail, *details))))


def _trials(
    request: ModelRequest,
    net: Network,
    steps: Collection[str],
    seed: int,
    kinds: Collection[str] | None,
    quick: bool,
    lacks_gradients: Callable[[], bool],
    specs: Sequence[TensorSpec],
    activations: int,
) -> Iterator[Trial]:
    work = memory.elements(specs) + activations
    memory.require(48 * work, "checking this model")
    inputs, pairs = ModelInputs(request, net, specs, seed, 0), min(_BUDGET // (2 * work), _MOST_PAIRS)
    chosen = [setting for setting in settings(request, net) if kinds is None or setting.kind in kinds]
    is_large, seen = kinds is None and not pairs, set()
    for setting in chosen[: 3 if quick else None]:
        is_needed = setting.kind is Kind.BUSY_EXPERTS or (setting.kind is Kind.NEAR_IDENTITY and lacks_gradients())
        if kinds is None and pairs < _MOST_PAIRS and setting.kind in seen and not is_needed:
            continue
        seen.add(setting.kind)
        if setting.draw != inputs.draw:
            inputs = ModelInputs(request, net, specs, seed, setting.draw)
        arrays = inputs.made(setting)
        if is_large and setting.kind in _SEEN_FORWARD and "forward" in steps:
            arrays.pop("labels", None)
        measure = partial(_expected, request, inputs, arrays, setting, "train" in steps)
        has_jumps = "labels" in arrays and request.options["dtype"] not in SHARE_OF_SCALE and has_corners(net)
        remeasure = partial(measure, _CONFIRMING_PAIRS) if has_jumps else None
        # A rounding can carry a unit across a corner, and then its gradient jumps. No assumed spread covers that.
        yield Trial(setting.kind.value, arrays, measure(max(pairs, has_jumps)), setting.detail, remeasure=remeasure)


def _expected(
    request: ModelRequest, inputs: ModelInputs, arrays: dict[str, Array], setting: Setting, trains: bool, pairs: int
) -> dict[str, Expected]:
    with np.errstate(all="ignore"):
        return _Reference(request, inputs, arrays, setting).expected(pairs, trains)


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
            return {name: self._unchanged(array) for name, array in unchanged.items()}
        want = self._run(self._exact)
        bounds = self._bounds(want, pairs)
        expected = {name: for_scaled(Scaled(want[name].value, bounds[name]), self._wide, 1) for name in want}
        if not trains:
            return expected
        gradients = {name: expected[f"grad.{name}"] for name in self._trained}
        options = optimizer_settings(self._request.options)
        expected |= after_update(self._exact, gradients, expected[_NORM], options)
        # What is frozen comes back as it was. The reference itself gives the running statistics.
        return {name: self._unchanged(self._exact[name]) for name in self._inputs.parameters} | expected

    def _unchanged(self, array: Array) -> Expected:
        return Expected(array, np.broadcast_to(0.0, array.shape), self._wide)

    def _run(self, arrays: Mapping[str, Array]) -> dict[str, Scaled]:
        architecture, weights = self._request.architecture, {name: arrays[name] for name in self._inputs.parameters}
        data = {name: arrays[name] for name in self._inputs.data if name in arrays}
        with blamed_on(f"the reference of {architecture.model_type}"):
            results = resolve(architecture.reference)(self._request.config, weights, data)
            found = {name: scaled(result) for name, result in results.items()}
        if "labels" in arrays and (lacking := {"loss", *(f"grad.{name}" for name in self._trained)} - found.keys()):
            raise EmitError(f"the reference of {architecture.model_type} gives no {min(lacking)}; use step forward")
        if "labels" in arrays:
            found[_NORM] = scaled(np.array(norm_of(found[f"grad.{name}"].value for name in self._trained)))
        return found

    def _bounds(self, want: Mapping[str, Scaled], pairs: int) -> dict[str, float | Array]:
        if self._dtype in SHARE_OF_SCALE:
            return {name: SHARE_OF_SCALE[self._dtype] * each.scale for name, each in want.items()}
        rounding = float(limits(self._dtype).eps) / 2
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
        # Before a batch norm, terms may cancel whatever the weights are, and leave only their own roundings.
        has_batch_norms = any(parameter.role == "variance" for parameter in self._inputs.parameters.values())
        for _ in range(pairs):
            noise = {name: random.uniform(-size, size, self._exact[name].shape) for name in floats}
            noise = {name: noise[name] * (self._exact[name] + offsets.get(name, 0)) for name in floats}
            for sign in (1, -1):
                with keeping_digits(limits(self._dtype).nmant + 1, random) if has_batch_norms else nullcontext():
                    moved = self._run(self._exact | {n: self._exact[n] + sign * noise[n] for n in floats})
                spreads = {name: max(spreads[name], largest(moved[name].value - want[name].value)) for name in want}
        return spreads
