"""Seeded initial weights, for when there is no checkpoint."""

from typing import Any

import numpy as np

from emit import parsers
from emit.arrays import memory
from emit.arrays.types import Array, stored_as
from emit.ir.types import static_sizes
from emit.models.config import Source
from emit.models.request import ModelRequest, make_model_request
from emit.models.steps import define, emit_model


def initial_weights(source: Source, *, seed: int = 0, **options: Any) -> dict[str, Array]:
    """Every parameter by name, for `model(source, **options)`. For step "train", the zero state too."""
    return weights_for(make_model_request(source, **options), seed)


def weights_for(request: ModelRequest, seed: int) -> dict[str, Array]:
    random = np.random.default_rng(parsers.named("seed", parsers.whole_number, seed))
    specs = emit_model(request).inputs
    memory.require(24 * memory.elements(specs), "this model's weights")
    weights = {}
    for name, tensor, initial in define(request)[0].parameters:
        if initial is None:
            array = request.config["initializer_range"] * random.standard_normal(tensor.shape)
        else:
            array = np.full(tensor.shape, initial)
        weights[name] = stored_as(array, tensor.dtype)
    state = [spec for spec in specs if spec.name.startswith("optimizer.")]
    return weights | {spec.name: stored_as(np.zeros(static_sizes(spec.shape)), spec.dtype) for spec in state}
