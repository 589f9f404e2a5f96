"""Saves trained weights as a folder that `transformers` loads."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save

from emit import files
from emit.arrays.binding import bind
from emit.arrays.stored import CHECKPOINT
from emit.errors import EmitError
from emit.models.options import FOR_TRAINING
from emit.models.request import ModelRequest, make_model_request
from emit.models.source import Source, read_source
from emit.models.steps import define
from emit.models.tasks import heads
from emit.text.module import TensorSpec


def save_pretrained(source: Source, weights: Mapping[str, Any], folder: files.PathLike, **options: Any) -> Path:
    """Write config.json and model.safetensors. `weights` are a `train` step's results, and `options` that step's."""
    request = make_model_request(source, **{name: options[name] for name in options if name not in FOR_TRAINING})
    if request.options["weights"] != "f32":
        raise EmitError("transformers cannot load weights in our stored forms; leave out weights")
    specs = [TensorSpec(each.name, each.shape, each.tensor.dtype) for each in define(request).net.parameters]
    arrays = bind(specs, {spec.name: weights[spec.name] for spec in specs if spec.name in weights})
    # A head that was added to an image model left the other names without the prefix that a head brings.
    prefix = "" if request.config["prefix"] else heads.prefix(request.architecture, bool(request.config["head"]))
    named = {
        ("" if spec.name.startswith("classifier.") else prefix) + spec.name: np.ascontiguousarray(array)
        for spec, array in zip(specs, arrays, strict=True)
    }
    # PyTorch's batch norm also counts its batches. Nothing reads the count, but transformers reports a missing one.
    norms = [name.removesuffix("running_var") for name in named if name.endswith(".running_var")]
    named |= {f"{norm}num_batches_tracked": np.zeros((), np.int64) for norm in norms}
    config = _config(request, read_source(source)[1], str(arrays[0].dtype))
    try:
        text = json.dumps(config, indent=2) + "\n"
    except TypeError as error:
        raise EmitError(f"the config cannot be written as JSON: {error}") from None
    files.write_all({Path(folder) / "config.json": text, Path(folder) / CHECKPOINT: save(named, {"format": "pt"})})
    return Path(folder)


def _config(request: ModelRequest, raw: Mapping[str, Any], dtype: str) -> dict[str, Any]:
    """The source's, with what the options changed."""
    config: dict[str, Any] = {key: value for key, value in raw.items() if key != "torch_dtype"}
    config["dtype"] = dtype
    if request.options["image_size"]:
        config["image_size"] = list(request.config["image_size"])
    if labels := request.config["num_labels"]:
        config["architectures"] = [request.architecture.class_prefix + request.config["head"]]
        config.pop("num_labels", None)
        if len(config.get("id2label") or ()) != labels:
            config["id2label"] = {str(label): f"LABEL_{label}" for label in range(labels)}
            config["label2id"] = {name: int(label) for label, name in config["id2label"].items()}
    return config
