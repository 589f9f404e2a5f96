"""How far a result may be from the true value. docs/numerics.md states the same bounds in words."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np

from emit.arrays.types import Array, numpy_type, stored_as
from emit.ir.types import NARROW_TYPES, compute_type
from emit.reference.arrays import Scaled

ROUNDINGS = 16
UNIT_ROUNDOFF = {"f32": 2.0**-24, "f64": 2.0**-53}
FLOOR = {"f32": 2.0**-100, "f64": 2.0**-1000}
SHARE_OF_SCALE = {"f32": 1e-5, "f64": 1e-12, "f16": 2.0**-10, "bf16": 2.0**-7}
CLASSIC_RANGE = 1e15


@dataclass(frozen=True)
class Expected:
    """True values, and how far off each may be. Where the bound is infinite nothing is promised."""

    want: Array
    bound: Array
    dtype: str
    # The true values if subnormal inputs are read as zero, where that differs.
    flushed: Array | None = None


class Worst(NamedTuple):
    share: float  # Of the bound.
    error: float
    bound: float
    place: tuple[int, ...]


def limits(dtype: str) -> Any:
    return ml_dtypes.finfo(numpy_type(dtype))


def for_scaled(result: Scaled, dtype: str, share: float | None = None) -> Expected:
    """The bound of norms and layers: a share of the tensor's scale."""
    bound = (share or SHARE_OF_SCALE[dtype]) * result.scale + float(limits(dtype).smallest_subnormal) / 2
    return Expected(result.value, np.broadcast_to(bound, result.value.shape), dtype)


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
    want, got = expected.want.ravel(), got.ravel().astype(np.float64)
    error = np.abs(got - want)
    # The rare cases are settled only among the elements that are in doubt.
    (doubtful,) = np.nonzero(~(error <= expected.bound.ravel()))
    got, want, distance = got[doubtful], want[doubtful], error[doubtful]
    if expected.flushed is not None:
        distance = np.fmin(distance, np.abs(got - expected.flushed.ravel()[doubtful]))
    rounded = stored_as(want, expected.dtype).astype(np.float64)
    agree = (np.isnan(got) & np.isnan(want)) | (np.isinf(got) & (got == rounded))
    agree |= (got == 0) & (np.abs(want) < float(limits(expected.dtype).smallest_normal))
    error[doubtful] = np.where(agree, 0, np.where(np.isnan(distance), np.inf, distance))
    return np.asarray(error)


def shares(error: Array, expected: Expected) -> Array:
    bound = expected.bound.ravel()
    return np.where((error == 0) | np.isinf(bound), 0, error / bound)


def worst(got: Array, expected: Expected) -> Worst:
    if not got.size:
        return Worst(0.0, 0.0, 0.0, ())
    with np.errstate(all="ignore"):
        error = errors(got, expected)
        share = shares(error, expected)
    flat = int(np.argmax(share))
    index = tuple(int(i) for i in np.unravel_index(flat, got.shape))
    bound = float(expected.bound.ravel()[flat])
    if np.isinf(bound):
        return Worst(0.0, 0.0, 0.0, index)
    return Worst(float(share[flat]), float(error[flat]), bound, index)
