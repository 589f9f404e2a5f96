"""Widening to float64, and rounding back to an element type."""

from functools import cache
from typing import Any

import ml_dtypes
import numpy as np

from emit.arrays.types import Array, numpy_type


def is_inexact(element: str) -> bool:
    """A floating-point or a complex type."""
    return element.startswith(("f", "bf", "complex"))


@cache
def width(element: str) -> int:
    """In bits. A complex type has the width of its parts."""
    dtype = numpy_type(element)
    return 1 if element == "i1" else int((ml_dtypes.finfo if is_inexact(element) else ml_dtypes.iinfo)(dtype).bits)


@cache
def limits(element: str) -> Any:
    return (ml_dtypes.finfo if is_inexact(element) else ml_dtypes.iinfo)(numpy_type(element))


@cache
def wide_type(element: str) -> np.dtype[Any]:
    """The type that an op computes in. Integers keep theirs, where NumPy has it, and so wrap by themselves."""
    if is_inexact(element):
        return np.dtype(np.complex128 if element.startswith("complex") else np.float64)
    return numpy_type(element) if width(element) >= 8 or element == "i1" else np.dtype(f"{element[0]}1")


def compact(array: Array) -> Array:
    """Undo a broadcast: each axis along which a view repeats itself gets the size 1."""
    if 0 not in array.strides:
        return array
    return array[tuple(slice(0, 1) if stride == 0 else slice(None) for stride in array.strides)]


def cast(array: Array, dtype: np.dtype[Any]) -> Array:
    """Like `astype`, but a broadcast stays a view."""
    if array.dtype == dtype:
        return array
    small = compact(array)
    return small.astype(dtype) if small is array else np.broadcast_to(small.astype(dtype), array.shape)


def widened(array: Array, element: str) -> Array:
    return cast(array, wide_type(element))


def rounded(array: Array, element: str) -> Array:
    """To the nearest value of the type, with ties to even."""
    dtype = numpy_type(element)
    if array.dtype == np.float64 and dtype.itemsize < 4 and is_inexact(element):
        # Narrow types are reached by way of float32. Rounding to odd first keeps that from rounding twice.
        small = compact(array)
        near = small.astype(np.float32)
        is_even = (near.view(np.uint32) & 1 == 0) & (near != small) & np.isfinite(near)
        if is_even.any():
            away = np.where(small > near, np.float32(np.inf), np.float32(-np.inf))
            array = np.broadcast_to(np.where(is_even, np.nextafter(near, away), near), array.shape)
    return cast(array, dtype)


def to_bits(array: Array, element: str) -> Array:
    """The bit pattern of each element, as an unsigned integer."""
    stored = rounded(array, element)
    bits = stored.view(f"u{stored.dtype.itemsize}")
    return np.asarray(bits & (2 ** width(element) - 1)) if width(element) < 8 else bits


def total_order(array: Array, element: str) -> Array:
    """Integers in the order -NaN < -inf < ... < -0 < +0 < ... < +inf < +NaN. Neighbouring floats differ by 1."""
    bits, top = to_bits(array, element).astype(np.uint64), width(element) - 1
    magnitude = (bits & np.uint64(2**top - 1)).astype(np.int64)
    return np.where(bits >> np.uint64(top), -1 - magnitude, magnitude)
