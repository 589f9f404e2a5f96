"""Seeded inputs for each family of ops: ordinary ones, and the kinds that break careless formulas."""

from collections.abc import Callable, Iterator
from math import ceil, prod

import numpy as np

from emit.arrays.types import Array, stored_as
from emit.ir.types import static_sizes
from emit.layer.request import Request
from emit.verify.bounds import limits

InputSet = tuple[str, dict[str, Array]]  # What kind it is, and the arrays as they are stored.

_MOST_ROUNDS = 48
_CORNERS = (3, 6)
_POSITIVE = ("var", "running_var")


def input_sets(request: Request, dy_shape: tuple[int, ...], seed: int) -> Iterator[InputSet]:
    """For a static request. Each set holds dy and all the op's inputs."""
    random = np.random.default_rng(seed)
    shapes = {spec.name: static_sizes(spec.shape) for spec in request.plan.inputs} | {"dy": dy_shape}
    dtypes = {spec.name: spec.dtype for spec in request.plan.inputs}
    first = request.plan.inputs[0].name

    def ordinary(name: str) -> Array:
        if dtypes.get(name) == "i32":
            return random.integers(shapes[first][-1], size=shapes[name])
        values = random.standard_normal(shapes[name])
        return np.asarray(np.exp(values) if name in _POSITIVE else values)

    base = {name: ordinary(name) for name in shapes}
    hard = {"activation": _hard_for_activations, "norm": _hard_for_norms, "layer": _hard_for_layers}
    for kind, changes in hard[request.op.family](base, first, request.dtype, random):
        arrays = base | changes
        yield kind, {name: stored_as(arrays[name], dtypes.get(name) or request.dtype) for name in shapes}


Changes = Iterator[tuple[str, dict[str, Array]]]


def _hard_for_activations(base: dict[str, Array], first: str, dtype: str, random: np.random.Generator) -> Changes:
    shape = base[first].shape
    yield "ordinary", {first: 2 * base[first]}
    if size := prod(shape):
        # A small tensor takes several rounds, so that the range is covered at any shape.
        rounds = min(ceil(4096 / size), _MOST_ROUNDS)
        for values in hard_values(rounds * size, dtype, random).reshape(rounds, *shape):
            yield "hard", {first: np.asarray(values)}


def special_values(dtype: str) -> Array:
    """Zeros, infinities, NaN, the ends of the range, and each corner with its two neighbours."""
    info = limits(dtype)
    ends = [0, np.inf, float(info.max), float(info.smallest_normal), float(info.smallest_subnormal)]
    corners = [corner * (1 + side * float(info.eps) / 1.5) for corner in _CORNERS for side in (0, -1, 1)]
    positive = np.array([*ends, *corners, 1, 5, 10, 17, 1e4, 1e14])
    return np.append(np.stack([positive, -positive], axis=1), np.nan)


def hard_values(count: int, dtype: str, random: np.random.Generator) -> Array:
    """The special values first; then, in even steps, the bend, the tails and every magnitude."""
    info, special = limits(dtype), special_values(dtype)
    each = max(count - len(special), 0) // 8 + 1
    smallest, largest = np.log(float(info.smallest_normal)), np.log(float(info.max))

    def steps(low: float, high: float) -> Array:
        return low + (high - low) * (np.arange(each) + random.random(each)) / each

    far = min(largest, np.log(1e7))
    parts = [steps(0, 12), np.exp(steps(0, far)), np.exp(steps(0, largest)), np.exp(steps(smallest, 0))]
    return np.concatenate([special, random.permutation(np.concatenate([parts, np.negative(parts)]).ravel())])[:count]


def _hard_for_norms(base: dict[str, Array], first: str, dtype: str, random: np.random.Generator) -> Changes:
    x, dy = base[first], base["dy"]
    huge = 1e3 if dtype == "f16" else 1e14
    offset = {"f16": 500.0, "bf16": 64.0, "f32": 1e6, "f64": 1e14}[dtype]  # Leaves a few bits of spread.

    def around(centre: float, spread: float) -> dict[str, Array]:
        """x, and any statistics given with it, moved and stretched alike."""
        rules: dict[str, Callable[[Array], Array]] = {
            first: lambda values: centre + spread * values,
            "mean": lambda values: centre + spread * values,
            "var": lambda values: np.minimum(spread**2 * values, float(limits(dtype).max)),
        }
        return {name: rule(base[name]) for name, rule in rules.items() if name in base}

    yield "ordinary", {}
    # With one sign nothing cancels, so the sums are held to their own size.
    yield "one-signed dy", {"dy": np.abs(dy) + np.abs(x).mean() * (x > 0) if x.size else dy}
    yield "sparse dy", {"dy": np.where(random.random(dy.shape) < 4 / max(dy.size, 1), dy, 0)}
    # Short random slices often have a mean as large as their spread, and a module may branch on that.
    centred = x
    for axis in (axis for axis in range(x.ndim) if x.shape[axis] > 1):
        centred = centred - centred.mean(axis, keepdims=True)
    yield "small mean", {first: centred + np.sign(centred) / 2 + 0.05}
    yield "large mean", around(offset, 1)
    yield "constant", around(1234.567, 0)
    yield "huge", around(0, huge)
    yield "huge mean", around(-10 * huge, huge * 1e-5)
    yield "near eps", around(0, 3e-3)
    yield "tiny", around(0, 1e-4 if dtype == "f16" else 1e-15)
    # The first element of a slice is a tempting estimate of its mean.
    edge = np.zeros(x.shape, dtype=bool)
    for axis in range(x.ndim):
        edge[(slice(None),) * axis + (slice(1),)] |= x.shape[axis] >= 8
    corner = np.arange(x.size).reshape(x.shape) == 0
    yield "outliers", {first: np.where(edge, 300 + x, x)}
    yield "one outlier", {first: np.where(corner, 1e4, x)}


def _hard_for_layers(base: dict[str, Array], first: str, dtype: str, random: np.random.Generator) -> Changes:
    x = base[first]
    yield "ordinary", {}
    yield "one-signed", {name: np.abs(values) for name, values in base.items()}
    yield "large", {first: x * (100 if dtype == "f16" else 1e4)}
    yield "large mean", {first: x + 200}
