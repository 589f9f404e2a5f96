"""Reads and writes tensor files."""

import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from emit import files
from emit.arrays.binding import few
from emit.arrays.types import MLIR_NAMES, Array
from emit.errors import EmitError
from emit.ir.types import format_shape

_SUFFIXES = (".npy", ".npz", ".safetensors")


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
            raise EmitError(f"input {few(repeated)} is given twice, the second time by {path}")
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
            f"{name}: {format_shape(array.shape)} {MLIR_NAMES[array.dtype]}\n{array}" for name, array in arrays.items()
        )


def npy_bytes(array: Array) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, array, allow_pickle=False)
    return buffer.getvalue()
