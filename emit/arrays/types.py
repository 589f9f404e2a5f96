"""The NumPy type of each element type."""

import re
from functools import cache
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from emit.errors import UnsupportedError
from emit.ir.types import ELEMENT_TYPES, FP8

Array = NDArray[Any]


_IRREGULAR = {"complex<f32>": "complex64", "complex<f64>": "complex128"}
_KINDS = {"f": "float", "i": "int", "ui": "uint"}


@cache
def numpy_type(dtype: str) -> np.dtype[Any]:
    """For the types that we emit, and for the narrow and complex ones of other people's modules."""
    name = ELEMENT_TYPES[dtype].numpy if dtype in ELEMENT_TYPES else _IRREGULAR.get(dtype, "")
    if not name and (narrow := re.fullmatch(r"(f|i|ui)(\d)(E\w+)?", dtype)):
        name = _KINDS[narrow[1]] + narrow[2] + (f"_{narrow[3].lower()}" if narrow[3] else "")
    scalar = getattr(ml_dtypes, name, None) or getattr(np, name, None)
    if scalar is None:
        raise UnsupportedError(f"element type {dtype} is not supported")
    found: np.dtype[Any] = np.dtype(scalar)
    return found


MLIR_NAMES = {numpy_type(name): name for name in (*ELEMENT_TYPES, FP8, *_IRREGULAR)}


def stored_as(values: Any, dtype: str) -> Array:
    """Round to an element type. What is too large for it becomes infinite."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(values).astype(numpy_type(dtype), order="C")
