"""Arrays: their element types, their files, and whether they fit a signature."""

import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import ml_dtypes
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from emit import files
from emit.errors import EmitError, UnsupportedError
from emit.ir.types import format_shape
from emit.module import TensorSpec

Array = NDArray[Any]

_NUMPY_TYPES: dict[str, Any] = {
    "f16": np.float16, "bf16": ml_dtypes.bfloat16, "f32": np.float32, "f64": np.float64, "i1": np.bool_,
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"ui{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}  # fmt: skip
_MLIR_NAMES = {np.dtype(type): name for name, type in _NUMPY_TYPES.items()}
_SUFFIXES = (".npy", ".npz", ".safetensors")


def numpy_type(dtype: str) -> np.dtype[Any]:
    if dtype not in _NUMPY_TYPES:
        raise UnsupportedError(f"element type {dtype} is not supported; use {', '.join(_NUMPY_TYPES)}")
    found: np.dtype[Any] = np.dtype(_NUMPY_TYPES[dtype])
    return found


def stored_as(values: Any, dtype: str) -> Array:
    """Round to an element type. What is too large for it becomes infinite."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.asarray(values).astype(numpy_type(dtype), order="C")


def bind(specs: Sequence[TensorSpec], given: Mapping[str, Any] | Sequence[Any]) -> list[Array]:
    """The arguments in order, checked. PJRT would run a wrong shape or dtype silently."""
    if isinstance(given, Mapping):
        names = [spec.name for spec in specs]
        if missing := [name for name in names if name not in given]:
            unused = [name for name in given if name not in names]
            hint = f"; given but not used: {_few(unused)}" if unused else ""
            raise EmitError(f"missing input {_few(missing)}{hint}. The module takes {describe(specs)}")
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


def _few(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" if len(names) > 5 else "")


def check_signature(specs: Sequence[TensorSpec], arrays: Sequence[Any]) -> None:
    if len(arrays) != len(specs):
        raise EmitError(f"the module takes {len(specs)} inputs {describe(specs)}, and got {len(arrays)}")
    sizes: dict[str, int] = {}
    for spec, array in zip(specs, arrays, strict=True):
        if array.dtype != (wanted := numpy_type(spec.dtype)):
            found = _MLIR_NAMES.get(array.dtype, array.dtype)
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


def load_inputs(arguments: Iterable[str], names: Sequence[str]) -> dict[str, Array]:
    """Read each FILE or NAME=FILE.npy. A bare .npy is named by its stem, if the module has that input."""
    arrays: dict[str, Array] = {}
    unnamed = []
    for argument in arguments:
        name, _, path = argument.partition("=")
        if not path or Path(argument).exists():
            name, path = "", argument
        loaded = load(Path(path))
        if name and Path(path).suffix.lower() != ".npy":
            raise EmitError(f"{argument}: only a .npy file takes a name; the others name their own tensors")
        if name or (Path(path).suffix.lower() == ".npy" and Path(path).stem not in names):
            (only,) = loaded.values()
            loaded = {name: only} if name else {}
            unnamed += [] if name else [(Path(path).stem, only)]
        if repeated := sorted(arrays.keys() & loaded.keys()):
            raise EmitError(f"input {_few(repeated)} is given twice, the second time by {path}")
        arrays.update(loaded)
    # Order decides only where no mistake is possible, or where the module has no names to go by.
    if not arrays and len(unnamed) == len(names) and (len(names) == 1 or names[:1] == ["arg0"]):
        return {name: array for name, (_, array) in zip(names, unnamed, strict=True)}
    return {**dict(unnamed), **arrays}


def load(path: Path) -> dict[str, Array]:
    suffix = _suffix(path)
    files.read_bytes(path, 0)
    try:
        if suffix == ".safetensors":
            return dict(safetensors.numpy.load_file(path))
        loaded = np.load(path, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return {path.stem: loaded}
        with loaded:
            return {name: np.asarray(loaded[name]) for name in loaded.files}
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, safetensors.SafetensorError) as error:
        cause = "it holds pickled data, or is not that format" if "pickle" in str(error) else error
        raise EmitError(f"cannot read {path} as {suffix}: {cause}") from error


def _suffix(path: Path) -> str:
    if path.suffix.lower() not in _SUFFIXES:
        raise EmitError(f"{path}: a tensor file must end in {', '.join(_SUFFIXES)}")
    return path.suffix.lower()


def check_destination(path: Path, count: int) -> None:
    if _suffix(path) == ".npy" and count != 1:
        raise EmitError(f"{path} can hold one tensor, and there are {count}; use .npz or .safetensors")


def encode(path: Path, arrays: Mapping[str, Array]) -> bytes:
    """The contents of a file of that name."""
    check_destination(path, len(arrays))
    if _suffix(path) == ".safetensors":
        return bytes(safetensors.numpy.save(dict(arrays), metadata={"format": "pt"}))
    if _suffix(path) == ".npy":
        return npy_bytes(*arrays.values())
    # np.savez would take a result called "file" for its own argument, and stamps the time.
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), npy_bytes(array))
    return buffer.getvalue()


def summarise(arrays: Mapping[str, Array]) -> str:
    with np.printoptions(threshold=24, edgeitems=2):
        return "\n".join(
            f"{name}: {format_shape(array.shape)} {_MLIR_NAMES[array.dtype]}\n{array}" for name, array in arrays.items()
        )


def npy_bytes(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()
