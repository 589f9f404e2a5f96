"""What the references of norms and layers take and give."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Arrays = Mapping[str, Array]
Options = Mapping[str, Any]


class Scaled(NamedTuple):
    """A result whose terms may cancel, and the size of those terms: one for all, or one for each element."""

    value: Array
    scale: float | Array


Results = dict[str, Array | Scaled]


def largest(array: Array) -> float:
    """The largest finite magnitude, or 0 if there is none."""
    magnitudes = np.abs(array)
    return float(np.max(magnitudes, initial=0, where=np.isfinite(magnitudes)))


def scaled(result: Array | Scaled) -> Scaled:
    return result if isinstance(result, Scaled) else Scaled(np.asarray(result), largest(result))


def summed(terms: Array, axes: tuple[int, ...]) -> Scaled:
    return Scaled(np.asarray(terms.sum(axes)), largest(np.abs(terms).sum(axes)))


def mean(array: Array, axes: tuple[int, ...]) -> Array:
    """Keeps the reduced axes, and is 0 over an empty slice."""
    count = int(np.prod([array.shape[axis] for axis in axes]))
    return np.asarray(array.sum(axes, keepdims=True) / max(count, 1))


def channel_axis(x: Array, options: Options) -> int:
    return x.ndim - 1 if options["channels_last"] else 1


def all_but(array: Array, *axes: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(array.ndim) if axis not in axes)
