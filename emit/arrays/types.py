"""The NumPy type of each element type."""

from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from emit.errors import UnsupportedError

Array = NDArray[Any]


_NUMPY_TYPES: dict[str, Any] = {
    "f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64, "i1": np.bool_,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}  # fmt: skip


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
