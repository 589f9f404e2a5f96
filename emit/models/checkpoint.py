"""A published checkpoint, converted to just what a module takes."""

import json
import os
import re
import warnings
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from emit import files
from emit.arrays import files as tensor_files
from emit.arrays import memory
from emit.arrays.binding import few
from emit.arrays.stored import CHECKPOINT, SHARD_INDEX, Stored, Tensors, open_tensors
from emit.arrays.types import MLIR_NAMES, Array, stored_as
from emit.errors import EmitError, import_extra
from emit.ir.types import FLOAT_TYPES, format_shape
from emit.models.architecture import presets
from emit.models.request import make_model_request
from emit.models.source import Source
from emit.models.weights import parameter_specs, weights_for, zero_state
from emit.text.module import TensorSpec

_HEAD = "classifier."
# What `from_pretrained` still reads, from checkpoints that began in TensorFlow.
_OLD_ENDINGS = {"LayerNorm.gamma": "LayerNorm.weight", "LayerNorm.beta": "LayerNorm.bias"}


def pretrained_weights(source: Source, *, seed: int = 0, **options: Any) -> dict[str, Array]:
    """The source's checkpoint as `model(source, **options)` takes it. For step "train", the zero state too.

    With `num_labels`, a head that the checkpoint lacks, or has in another size, is drawn from `seed`.
    """
    return _converted(source, _open(source), seed, options)


def encoded_weights(path: Path, source: Source, *, seed: int = 0, **options: Any) -> bytes:
    """`pretrained_weights`, as the contents of the file `path`."""
    tensor_files.check_destination(path, 2)
    tensors = _open(source)
    with files.reporting("write", path):
        if os.path.realpath(path) in {
            os.path.realpath(file) for file in {each.file for each in tensors.stored.values()}
        }:
            raise EmitError(f"{path} is the checkpoint itself; save the weights under another name")
    return tensor_files.encode(path, _converted(source, tensors, seed, options))


def _converted(source: Source, tensors: Tensors, seed: int, options: dict[str, Any]) -> dict[str, Array]:
    request = make_model_request(source, **options)
    specs = parameter_specs(request)
    memory.require(24 * memory.elements(specs), "this model's weights")
    stored_names = _stored_names([spec.name for spec in specs], tensors)
    found = {name: tensors[stored] for name, stored in stored_names.items()}
    head = [spec for spec in specs if spec.name.startswith(_HEAD)]
    if options.get("num_labels") and any(np.shape(found.get(spec.name, ())) != spec.shape for spec in head):
        fresh = weights_for(request, seed)
        found |= {spec.name: fresh[spec.name] for spec in head}
        warnings.warn(
            f"the checkpoint has no head of this size, so {few([s.name for s in head])} start anew", stacklevel=3
        )
    if missing := [spec.name for spec in specs if spec.name not in found]:
        advice = "give --num-labels for a new head" if missing[0].startswith(_HEAD) else "check that it fits the config"
        raise EmitError(f"the checkpoint of {source} lacks {few(missing)}; {advice}")
    return {spec.name: _as_taken(found.pop(spec.name), spec) for spec in specs} | zero_state(request)


def _stored_names(wanted: Collection[str], stored: Collection[str]) -> dict[str, str]:
    """The checkpoint's name for each wanted one that it has.

    A model with a head puts a prefix such as `vit.` before the rest, and one without does not. Whichever prefix
    joins the most names is added or dropped throughout, so that one part is never mistaken for another.
    """
    known = {_modern(name): name for name in stored}
    dropped = _commonest_prefix(wanted, known)
    added = _commonest_prefix(known, wanted)
    choices = {name: (name, name.removeprefix(dropped), added + name) for name in wanted}
    return {name: known[hits[0]] for name in wanted if (hits := [each for each in choices[name] if each in known])}


def _modern(name: str) -> str:
    return re.sub(r"LayerNorm\.(gamma|beta)$", lambda old: _OLD_ENDINGS[old[0]], name)


def _commonest_prefix(longer: Collection[str], shorter: Collection[str]) -> str:
    names = set(shorter)
    parts = (name.partition(".") for name in longer if name not in names)
    counts = Counter(first + dot for first, dot, rest in parts if rest in names)
    exact = len(names.intersection(longer))
    return next((prefix for prefix, count in counts.most_common(1) if count > exact), "")


def _as_taken(array: Array, spec: TensorSpec) -> Array:
    if array.shape != spec.shape:
        raise EmitError(
            f"the checkpoint's {spec.name!r} is {format_shape(array.shape)}, and this module takes "
            f"{format_shape(spec.shape)}; check the config and the options that change it"
        )
    if (element := MLIR_NAMES.get(array.dtype, str(array.dtype))) == spec.dtype:
        return array
    if element not in FLOAT_TYPES:
        raise EmitError(f"the checkpoint's {spec.name!r} is {element}; a checkpoint that is quantised is not supported")
    converted = stored_as(array, spec.dtype)
    if (np.isinf(converted) != np.isinf(array)).any():
        raise EmitError(f"the checkpoint's {spec.name!r} has values too large for {spec.dtype}")
    return converted


def _open(source: Source) -> Tensors:
    if not isinstance(source, str | os.PathLike) or (isinstance(source, str) and source in presets()):
        raise EmitError(
            "a preset or a config's contents has no checkpoint; give a folder or a hub name, or ask for initial weights"
        )
    if os.path.exists(source):  # noqa: PTH110  (Path.exists raises on a name that is too long.)
        path = Path(source) if Path(source).is_dir() else Path(source).parent
    else:
        make_model_request(source)  # It says what is wrong with a name that is neither a file nor on the hub.
        path = _download(str(source))
    opened = open_tensors(path)
    assert not isinstance(opened, Stored)
    return Tensors(opened)


def _download(name: str) -> Path:
    hub = import_extra("huggingface_hub", "hub")
    try:
        try:
            return Path(hub.hf_hub_download(name, CHECKPOINT))
        except hub.errors.EntryNotFoundError:
            index = Path(hub.hf_hub_download(name, SHARD_INDEX))
            for shard in sorted(set(json.loads(files.read_text(index))["weight_map"].values())):
                hub.hf_hub_download(name, shard)
            return index
    except Exception as error:  # Its HTTP library, and so its errors, differ between releases.
        raise EmitError(
            f"the hub did not give {name}'s {CHECKPOINT} or its shards ({type(error).__name__}); "
            "check the network, or give a downloaded folder"
        ) from error
