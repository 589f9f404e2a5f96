"""Seeded initial weights, and any weights in the form that a module takes."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from emit import parsers
from emit.arrays import memory
from emit.arrays.quantize import restored_matrix, stored_matrix
from emit.arrays.types import Array, numpy_type, stored_as
from emit.ir.types import known_elements, static_sizes
from emit.models.network import Parameter
from emit.models.request import ModelRequest, make_model_request
from emit.models.source import Source
from emit.models.steps import define, emit_model


def initial_weights(source: Source, *, seed: int = 0, **options: Any) -> dict[str, Array]:
    """Every parameter by name, for `model(source, **options)`. For step "train", the zero state too."""
    request = make_model_request(source, **options)
    return weights_from(request, seeded(request, seed))


def seeded(request: ModelRequest, seed: int) -> Callable[[Parameter], Array]:
    """Draws a parameter's first value. The draws follow each other, so the order of the calls matters."""
    random = np.random.default_rng(parsers.named("seed", parsers.seed, seed))

    def draw(parameter: Parameter) -> Array:
        if parameter.initial is not None:
            return np.full(parameter.shape, parameter.initial)
        return np.asarray(request.config["initializer_range"] * random.standard_normal(parameter.shape))

    return draw


def weights_from(request: ModelRequest, value_of: Callable[[Parameter], Array]) -> dict[str, Array]:
    """The parameters' arguments, and the optimiser's state before its first step. One tensor is wide at a time."""
    specs, parameters = emit_model(request).inputs, define(request).net.parameters
    stored = sum(known_elements(spec.shape) * numpy_type(spec.dtype).itemsize for spec in specs)
    widest = max((known_elements(parameter.shape) for parameter in parameters), default=0)
    memory.require(2 * stored + 24 * widest, "this model's weights")  # Twice, since a file is encoded from them.
    weights: dict[str, Array] = {}
    for parameter in parameters:
        weights |= as_arguments(parameter, value_of(parameter))
    state = [spec for spec in specs if spec.name.startswith("optimizer.")]
    return weights | {spec.name: stored_as(np.zeros(static_sizes(spec.shape)), spec.dtype) for spec in state}


def as_arguments(parameter: Parameter, array: Array) -> dict[str, Array]:
    """Rounded or quantised, as `weights` asks."""
    if parameter.weights == "f32":
        return {parameter.name: stored_as(array, parameter.tensor.dtype)}
    parts = stored_matrix(array.T if parameter.transposed else array, parameter.weights)
    laid_out = [np.ascontiguousarray(part.T if parameter.transposed else part) for part in parts]
    return dict(zip(parameter.arguments, laid_out, strict=True))


def from_arguments(parameter: Parameter, arrays: Mapping[str, Array]) -> Array:
    """The float64 tensor that its arguments stand for."""
    if parameter.weights == "f32":
        return arrays[parameter.name].astype(np.float64)
    parts = [arrays[name].T if parameter.transposed else arrays[name] for name in parameter.arguments]
    matrix = restored_matrix(parts, parameter.weights, parameter.shape[0 if parameter.transposed else 1])
    return matrix.T if parameter.transposed else matrix
