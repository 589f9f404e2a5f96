"""Seeded initial weights, for when there is no checkpoint."""

from typing import Any

import numpy as np

from emit import parsers
from emit.arrays import memory
from emit.arrays.types import Array, stored_as
from emit.ir.types import static_sizes
from emit.models.request import ModelRequest, make_model_request
from emit.models.source import Source
from emit.models.steps import define, emit_model
from emit.text.module import TensorSpec


def initial_weights(source: Source, *, seed: int = 0, **options: Any) -> dict[str, Array]:
    """Every parameter by name, for `model(source, **options)`. For step "train", the zero state too."""
    return weights_for(make_model_request(source, **options), seed)


def weights_for(request: ModelRequest, seed: int) -> dict[str, Array]:
    random = np.random.default_rng(parsers.named("seed", parsers.seed, seed))
    memory.require(24 * memory.elements(emit_model(request).inputs), "this model's weights")
    weights = {}
    for name, tensor, initial, _ in define(request).net.parameters:
        if initial is None:
            array = request.config["initializer_range"] * random.standard_normal(tensor.shape)
        else:
            array = np.full(tensor.shape, initial)
        weights[name] = stored_as(array, tensor.dtype)
    return weights | zero_state(request)


def parameter_specs(request: ModelRequest) -> list[TensorSpec]:
    """What a checkpoint holds for this model."""
    return [TensorSpec(name, tensor.shape, tensor.dtype) for name, tensor, *_ in define(request).net.parameters]


def zero_state(request: ModelRequest) -> dict[str, Array]:
    """The optimiser's, before its first step."""
    state = [spec for spec in emit_model(request).inputs if spec.name.startswith("optimizer.")]
    return {spec.name: stored_as(np.zeros(static_sizes(spec.shape)), spec.dtype) for spec in state}
