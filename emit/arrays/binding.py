"""Matches arrays to the arguments of a module."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from emit.arrays.types import MLIR_NAMES, Array, numpy_type
from emit.errors import EmitError
from emit.ir.types import format_shape
from emit.text.module import TensorSpec


def bind(specs: Sequence[TensorSpec], given: Mapping[str, Any] | Sequence[Any]) -> list[Array]:
    """The arguments in order, checked. PJRT would run a wrong shape or dtype silently."""
    if isinstance(given, Mapping):
        names = [spec.name for spec in specs]
        if missing := [name for name in names if name not in given]:
            unused = [name for name in given if name not in names]
            hint = f"; given but not used: {few(unused)}" if unused else ""
            raise EmitError(f"missing input {few(missing)}{hint}. The module takes {describe(specs)}")
        given = [given[name] for name in names]
    arrays = [_native(np.asarray(array)) for array in given]
    check_signature(specs, arrays)
    return arrays


def _native(array: Array) -> Array:
    if array.dtype == np.dtype("V2"):
        array = array.view(numpy_type("bf16"))  # NumPy saves bf16 as raw bytes.
    return np.asarray(array, None if array.dtype.isnative else array.dtype.newbyteorder(), order="C")


def describe(specs: Sequence[TensorSpec]) -> str:
    return "(" + "; ".join(map(str, specs[:8])) + ("; ...)" if len(specs) > 8 else ")")


def few(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def check_signature(specs: Sequence[TensorSpec], arrays: Sequence[Any]) -> None:
    if len(arrays) != len(specs):
        raise EmitError(f"the module takes {len(specs)} inputs {describe(specs)}, and got {len(arrays)}")
    sizes: dict[str, int] = {}
    for spec, array in zip(specs, arrays, strict=True):
        if array.dtype != (wanted := numpy_type(spec.dtype)):
            found = MLIR_NAMES.get(array.dtype, array.dtype)
            raise EmitError(f"input {spec.name!r} must be {spec.dtype}, and is {found}; convert it to {wanted}")
        if array.ndim != len(spec.shape) or any(
            actual != (size if isinstance(size, int) else sizes.setdefault(size, actual))
            for size, actual in zip(spec.shape, array.shape, strict=True)
            if size != "?"
        ):
            known = "".join(f", with {name} = {sizes[name]}" for name in sizes if name in spec.shape)
            raise EmitError(
                f"input {spec.name!r} must have shape {format_shape(spec.shape)}{known}, "
                f"and has {format_shape(array.shape)}"
            )
