"""The NumPy type of each element type."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from emit.errors import UnsupportedError
from emit.ir.types import ELEMENT_TYPES

Array = NDArray[Any]


_NUMPY_TYPES = {name: getattr(ml_dtypes, type.numpy, type.numpy) for name, type in ELEMENT_TYPES.items()}
MLIR_NAMES = {np.dtype(type): name for name, type in _NUMPY_TYPES.items()}


def numpy_type(dtype: str) -> np.dtype[Any]:
    if dtype not in _NUMPY_TYPES:
        raise UnsupportedError(f"element type {dtype} is not supported; use {', '.join(_NUMPY_TYPES)}")
    found: np.dtype[Any] = np.dtype(_NUMPY_TYPES[dtype])
    return found


def stored_as(values: Any, dtype: str) -> Array:
    """Round to an element type. What is too large for it becomes infinite."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(values).astype(numpy_type(dtype), order="C")
