"""How far a result may be from the true value. docs/numerics.md states the same bounds in words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from emit.arrays.types import Array, stored_as
from emit.ir.types import FP8, NARROW_TYPES, compute_type
from emit.reference.arrays import Scaled
from emit.stablehlo.numbers import limits, whole_range

ROUNDINGS = 16
UNDERFLOWS = 1024
UNIT_ROUNDOFF = {"f32": 2.0**-24, "f64": 2.0**-53}
FLOOR = {"f32": 2.0**-100, "f64": 2.0**-1000}
SHARE_OF_SCALE = {"f32": 1e-5, "f64": 1e-12, "f16": 2.0**-10, "bf16": 2.0**-7, FP8: 2.0**-3}
CLASSIC_RANGE = 1e15
NEAR = 1 / 8  # A result within this share of its size is known to be about right, whatever its bound.
CHUNK = 2**16  # Small enough that temporaries stay in cache.


@dataclass(frozen=True)
class Expected:
    """True values, and how far off each may be. Where the bound is infinite nothing is promised."""

    want: Array
    bound: Array
    dtype: str
    # The true values if subnormal inputs are read as zero, where that differs.
    flushed: Array | None = None

    def widened(self, slack: float) -> "Expected":
        return self if slack == 1 else replace(self, bound=self.bound * slack)


@dataclass(frozen=True)
class Trial:
    """One set of inputs, with everything that any direction or step should give for it."""

    kind: str
    inputs: dict[str, Array]
    expected: dict[str, Expected]
    detail: str = ""  # Which set of its kind it is.
    elementwise: bool = False  # Each element of a result depends on that element of each input alone.
    # Where the bounds come from a few runs: the same from many, which a miss has to be past too.
    remeasure: Callable[[], dict[str, Expected]] | None = None


class Worst(NamedTuple):
    share: float  # Of the bound.
    error: float
    bound: float
    place: tuple[int, ...]
    judged: int  # How many elements have a bound.
    missed: Array  # The flat indices of those that are past it.


class Sight(IntEnum):
    """How much one set of inputs can show of a result. Over several sets, the greatest counts."""

    NOTHING = 0  # No element has a bound.
    ZERO = 1  # It is empty, or its terms cancel to 0. That is all there is to see, unless other inputs give more.
    LOOSE = 2  # It has values, and zeros in their place would nearly pass.
    TELLING = 3


def is_exact(dtype: str) -> bool:
    return dtype.startswith(("i", "ui"))


def for_scaled(result: Scaled, dtype: str, share: float | None = None) -> Expected:
    """The bound of norms and layers: a share of the tensor's scale."""
    if is_exact(dtype):
        exact = for_exact(result.value, dtype)
        return replace(exact, bound=np.where(np.isinf(result.scale), np.inf, exact.bound))
    wide, scale = compute_type(dtype), np.asarray(result.scale)
    bound = (share or SHARE_OF_SCALE[dtype]) * scale + float(limits(dtype).smallest_subnormal) / 2
    # Terms that underflow may be flushed, and nothing is promised of terms that overflow.
    bound = np.where((scale > 0) & (scale < FLOOR[wide]), bound + UNDERFLOWS * float(limits(wide).tiny), bound)
    bound = np.where(scale < float(limits(wide).max), bound, np.inf)
    return Expected(result.value, np.broadcast_to(bound, result.value.shape), dtype)


def for_exact(want: Array, dtype: str) -> Expected:
    """Integers and Booleans are exact, wherever the true value fits the type."""
    low, high = whole_range(dtype)
    return Expected(want, np.where((want >= low) & (want <= high), 0, np.inf), dtype)


def for_activation(
    reference: Callable[[Array], Any],
    x: Array,
    dy: Array | float,
    dtype: str,
    names: Iterable[str],
    classic: bool = False,
) -> dict[str, Expected]:
    """Bounds that follow the function into its tails, for y, dx and the saved slope."""
    wide = compute_type(dtype)
    value, slope, curvature = _derivatives(reference, x)
    reach = np.minimum(np.abs(x), np.finfo(np.float64).max)
    subnormal = (reach < float(limits(wide).smallest_normal)) & (x != 0)
    at_zero = _derivatives(reference, np.zeros(1)) if subnormal.any() else None
    relative = ROUNDINGS * UNIT_ROUNDOFF[wide]

    def expected(order: int, g: Array, g_prime: Array, factor: Array | float, stored: str) -> Expected:
        # Scaled term by term, since their sum overflows at the top of f64.
        bound = relative * np.abs(g) + relative * reach * np.abs(g_prime) + FLOOR[wide]
        if classic:
            bound = np.where(reach <= CLASSIC_RANGE, bound + relative * (1 + np.minimum(reach, 10)) ** 2, np.inf)
        want, bound = g * factor, bound * np.abs(factor)
        if stored in NARROW_TYPES:
            bound += _half_unit(want, stored)
        bound = np.where(np.isfinite(want), bound, np.where(np.isinf(x) & classic, np.inf, 0))
        if order:
            bound[np.isnan(x)] = np.inf
        flushed = np.where(subnormal, at_zero[order][0] * factor, want) if at_zero else None
        return Expected(want, bound, stored, flushed)

    cases = {
        "y": (0, value, slope, 1.0, dtype),
        "dx": (1, slope, curvature, dy, dtype),
        "slope": (1, slope, curvature, 1.0, wide),
    }
    return {name: expected(*cases[name]) for name in names}


def _derivatives(reference: Callable[[Array], Any], x: Array) -> tuple[Array, Array, Array]:
    value, slope, *rest = reference(x)
    if rest:
        return value, slope, rest[0]
    # The smaller one-sided difference, so that a corner does not widen the bound.
    step = np.abs(x) * 2.0**-20
    sides = [np.abs(reference(x + signed)[1] - slope) / step for signed in (step, -step)]
    return value, slope, np.nan_to_num(np.fmin(*sides), posinf=0)


def _half_unit(values: Array, dtype: str) -> Array:
    info = limits(dtype)
    _, exponent = np.frexp(np.maximum(np.abs(values), float(info.smallest_normal)))
    return np.asarray(np.ldexp(1.0, exponent - 2 - info.nmant))


def errors(got: Array, expected: Expected) -> Array:
    """|got − want|, which is 0 where they agree on NaN or overflow, and infinite where they do not."""
    want, got, bound = expected.want.ravel(), got.ravel(), expected.bound.reshape(-1)
    if is_exact(expected.dtype):
        # Two 64-bit integers that differ may be the same float.
        return np.where(got == want, 0, np.fmax(np.abs(got.astype(np.float64) - want), 1))
    got = got.astype(np.float64)
    error = np.abs(got - want)
    # The rare cases are settled only among the elements that are in doubt.
    (doubtful,) = np.nonzero(~(error <= bound))
    if not doubtful.size:
        return np.asarray(error)
    got, want, distance = got[doubtful], want[doubtful], error[doubtful]
    if expected.flushed is not None:
        distance = np.fmin(distance, np.abs(got - expected.flushed.ravel()[doubtful]))
    # An infinity is right if some value within the bound rounds to it.
    furthest = stored_as(want + np.copysign(bound[doubtful], got), expected.dtype).astype(np.float64)
    agree = (np.isnan(got) & np.isnan(want)) | (np.isinf(got) & (got == furthest))
    agree |= (got == 0) & (np.abs(want) < float(limits(expected.dtype).smallest_normal))
    error[doubtful] = np.where(agree, 0, np.where(np.isnan(distance), np.inf, distance))
    return np.asarray(error)


def shares(error: Array, expected: Expected) -> Array:
    bound = expected.bound.reshape(-1)
    return np.where((error == 0) | np.isinf(bound), 0, error / bound)


def sight(expected: Expected, slack: float = 1) -> Sight:
    is_judged = np.isfinite(expected.bound)
    size, bound = np.abs(expected.want[is_judged]), expected.bound[is_judged]
    if not size.size:
        return Sight.NOTHING if expected.want.size else Sight.ZERO
    with np.errstate(over="ignore"):
        if np.any(size > 2 * slack * bound):
            return Sight.TELLING
    # Below this share of its bound, a value is what the reference's own rounding left of 0.
    return Sight.LOOSE if np.any(size > bound / 256) else Sight.ZERO


def shown(got: Array, expected: Expected, slack: float = 1) -> Sight:
    """A result that is near the truth is evidence, as it would have been within a telling bound."""
    if (found := sight(expected, slack)) is not Sight.LOOSE:
        return found
    is_judged = np.isfinite(expected.bound)
    want = expected.want[is_judged]
    with np.errstate(all="ignore"):
        error = np.abs(got[is_judged].astype(np.float64) - want)
    return Sight.TELLING if np.all(error <= NEAR * np.abs(want).max(initial=0)) else found


def worst(got: Array, expected: Expected) -> Worst:
    """The element that uses most of its bound, and which elements are past theirs."""
    share, error, bound, place, judged, missed = 0.0, 0.0, 0.0, 0, 0, []
    flushed = None if expected.flushed is None else expected.flushed.reshape(-1)
    values, wants, limit = got.reshape(-1), expected.want.reshape(-1), expected.bound.reshape(-1)
    with np.errstate(all="ignore"):
        for start in range(0, got.size, CHUNK):
            span = slice(start, start + CHUNK)
            part = Expected(wants[span], limit[span], expected.dtype, None if flushed is None else flushed[span])
            distances = errors(values[span], part)
            used = shares(distances, part)
            judged += used.size - int(np.count_nonzero(np.isinf(part.bound)))
            i = int(used.argmax())
            if used[i] > 1:
                missed.append(start + np.flatnonzero(used > 1))
            if (used[i] > share or not start) and np.isfinite(part.bound[i]):
                share, error, bound, place = float(used[i]), float(distances[i]), float(part.bound[i]), start + i
    index = tuple(int(i) for i in np.unravel_index(place, got.shape)) if got.size else ()
    return Worst(share, error, bound, index, judged, np.concatenate(missed) if missed else np.zeros(0, int))
