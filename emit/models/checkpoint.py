"""A published checkpoint, converted to just what a module takes."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from emit import files
from emit.arrays import files as tensor_files
from emit.arrays.binding import few
from emit.arrays.names import stored_names
from emit.arrays.stored import CHECKPOINT, SHARD_INDEX, Stored, Tensors, open_tensors
from emit.arrays.types import MLIR_NAMES, Array, stored_as
from emit.errors import EmitError
from emit.ir.types import FLOAT_TYPES, format_shape
from emit.models.architecture import presets
from emit.models.network import Parameter
from emit.models.request import make_model_request
from emit.models.source import Source, read_source, source_file
from emit.models.steps import define
from emit.models.weights import seeded, weights_from

_HEAD_LAYERS = ("classifier.", "pooler.")


def pretrained_weights(source: Source, *, seed: int = 0, **options: Any) -> dict[str, Array]:
    """The source's checkpoint as `model(source, **options)` takes it. For step "train", the zero state too.

    With `num_labels`, a head that the checkpoint lacks, or has in another size, is drawn from `seed`.
    """
    return _converted(source, open_checkpoint(source), seed, options)


def encoded_weights(path: Path, source: Source, *, seed: int = 0, **options: Any) -> bytes:
    """`pretrained_weights`, as the contents of the file `path`."""
    tensor_files.check_destination(path, 2)
    tensors = open_checkpoint(source)
    with files.reporting("write", path):
        if os.path.realpath(path) in {
            os.path.realpath(file) for file in {each.file for each in tensors.stored.values()}
        }:
            raise EmitError(f"{path} is the checkpoint itself; save the weights under another name")
    return tensor_files.encode(path, _converted(source, tensors, seed, options))


def _converted(source: Source, tensors: Tensors, seed: int, options: dict[str, Any]) -> dict[str, Array]:
    request = make_model_request(source, **options)
    parameters = define(request).net.parameters
    stored = stored_names([parameter.name for parameter in parameters], tensors)

    def fits(parameter: Parameter) -> bool:
        return parameter.name in stored and tensors[stored[parameter.name]].shape == parameter.shape

    fresh: list[str] = []
    for layer in _HEAD_LAYERS if options.get("num_labels") else ():
        own = [
            parameter
            for parameter in parameters
            if parameter.name.removeprefix(request.config["prefix"]).startswith(layer)
        ]
        fresh += [] if all(map(fits, own)) else [parameter.name for parameter in own]
    if fresh:
        warnings.warn(f"the checkpoint has no head of this size, so {few(fresh)} start anew", stacklevel=3)
    if missing := [each.name for each in parameters if each.name not in stored and each.name not in fresh]:
        advice = (
            "give --num-labels for a new head"
            if missing[0].startswith(_HEAD_LAYERS)
            else "check that it fits the config"
        )
        raise EmitError(f"the checkpoint of {source} lacks {few(missing)}; {advice}")
    draw = seeded(request, seed)
    return weights_from(request, lambda p: draw(p) if p.name in fresh else _checked(tensors[stored[p.name]], p))


def _checked(array: Array, parameter: Parameter) -> Array:
    name = parameter.name
    if array.shape != parameter.shape:
        raise EmitError(
            f"the checkpoint's {name!r} is {format_shape(array.shape)}, and this module takes "
            f"{format_shape(parameter.shape)}; check the config and the options that change it"
        )
    if (element := MLIR_NAMES.get(array.dtype, str(array.dtype))) not in FLOAT_TYPES:
        raise EmitError(f"the checkpoint's {name!r} is {element}; a checkpoint that is quantised is not supported")
    dtype = parameter.tensor.dtype if parameter.tensor.dtype in FLOAT_TYPES else "f32"
    may_overflow = dtype != element and (element == "f64" or dtype == "f16")
    if may_overflow and (np.isinf(stored_as(array, dtype)) != np.isinf(array)).any():
        raise EmitError(f"the checkpoint's {name!r} has values too large for {dtype}")
    return array


def open_checkpoint(source: Source) -> Tensors:
    if not isinstance(source, str | os.PathLike) or (isinstance(source, str) and source in presets()):
        raise EmitError(
            "a preset or a config's contents has no checkpoint; give a folder or a hub name, or ask for initial weights"
        )
    if os.path.exists(source):  # noqa: PTH110  (Path.exists raises on a name that is too long.)
        path = Path(source) if Path(source).is_dir() else Path(source).parent
    else:
        read_source(source)  # It says what is wrong with a name that is neither a file nor on the hub.
        path = _download(source)
    opened = open_tensors(path)
    assert not isinstance(opened, Stored)
    return Tensors(opened)


def _download(name: Source) -> Path:
    if whole := source_file(name, CHECKPOINT):
        return whole
    if not (index := source_file(name, SHARD_INDEX)):
        raise EmitError(
            f"the hub did not give {name}'s {CHECKPOINT} or its shards; check the network, or give a folder"
        )
    for shard in sorted(set(json.loads(files.read_text(index))["weight_map"].values())):
        source_file(name, shard)
    return index
