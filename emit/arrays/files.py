"""Reads and writes tensor files."""

import io
import os
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import safetensors.numpy

from emit.arrays.binding import few
from emit.arrays.names import stored_names
from emit.arrays.stored import Stored, Tensors, open_tensors
from emit.arrays.types import MLIR_NAMES, Array
from emit.errors import EmitError
from emit.ir.types import format_shape

_SUFFIXES = (".npy", ".npz", ".safetensors")


def load_inputs(arguments: Iterable[str], names: Sequence[str]) -> Mapping[str, Array]:
    """Open each FILE, FOLDER or NAME=FILE.npy. A bare .npy is named by its stem, if the module has that input.

    Only the tensors that are looked up in the result are decoded.
    """
    found: dict[str, Stored] = {}
    unnamed = []
    for argument in arguments:
        name, _, path = argument.partition("=")
        if not path or os.path.exists(argument):  # noqa: PTH110  (Path.exists raises on a name that is too long.)
            name, path = "", argument
        opened, stem = open_tensors(Path(path)), Path(path).stem
        if isinstance(opened, Stored):
            if not name and stem not in names:
                unnamed.append((stem, opened))
                continue
            opened = {name or stem: opened}
        elif name:
            raise EmitError(f"{argument}: only a .npy file takes a name, and this file names its own tensors")
        opened = {**opened, **{ours: opened[theirs] for ours, theirs in stored_names(names, opened).items()}}
        if repeated := [each for each in names if each in found and each in opened]:
            raise EmitError(f"input {few(repeated)} is given twice, by {found[repeated[0]].file} and by {path}")
        found.update(opened)
    # Order decides only where no mistake is possible, or where the module has no names to go by.
    if not found and len(unnamed) == len(names) and (len(names) == 1 or list(names[:1]) == ["arg0"]):
        return Tensors({name: stored for name, (_, stored) in zip(names, unnamed, strict=True)})
    return Tensors({**dict(unnamed), **found})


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
        dense = {name: np.asarray(array, order="C") for name, array in arrays.items()}  # It ignores strides.
        try:
            return bytes(safetensors.numpy.save(dense, metadata={"format": "pt"}))
        except safetensors.SafetensorError as error:
            raise EmitError(f"{path} cannot hold these tensors; use .npz ({error})") from error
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
