"""The meaning of the StableHLO ops that move or combine elements, on arrays of expressions."""

from collections.abc import Callable
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from jaxlib.mlir.dialects import stablehlo

from emit.arrays.types import Array
from emit.mlir.bindings import attribute
from emit.proof.expression import Expr, UndecidedError

# From the op, its operands, and the number 0.
Rule = Callable[[Any, list[Array], Expr], Any]


def integers(op: Any, name: str, default: Any = None) -> Any:
    found = attribute(op, name)
    return default if found is None else [int(number) for number in found]


def known(integer: Expr) -> Fraction:
    if integer.kind != "number":
        raise UndecidedError("an integer, or the end of a stablehlo.while, depends on the inputs")
    return Fraction(integer.data)


def _sizes(shape: Array) -> list[int]:
    return [int(known(size)) for size in shape.ravel()]


def _window(array: Array, starts: list[Array], lengths: Any) -> tuple[slice, ...]:
    """Starts are clamped so that the window fits."""
    spans = zip((int(known(start.item())) for start in starts), lengths, array.shape, strict=True)
    return tuple(slice(first := min(max(at, 0), size - length), first + length) for at, length, size in spans)


def _dynamic_update(op: Any, operands: list[Array], zero: Expr) -> Array:
    result = operands[0].copy()
    result[_window(result, operands[2:], operands[1].shape)] = operands[1]
    return result


def filled(shape: Any, value: Expr) -> Array:
    return np.full(shape, value, dtype=object)


def result_shape(op: Any, operands: list[Array]) -> list[int]:
    return _sizes(operands[-1]) if op.name.startswith("stablehlo.dynamic_") else list(op.results[0].type.shape)


def _broadcast(op: Any, operands: list[Array], zero: Expr) -> Array:
    shape, dims = result_shape(op, operands), integers(op, "broadcast_dimensions")
    in_order = operands[0].transpose(np.argsort(dims).astype(int))
    return np.broadcast_to(np.expand_dims(in_order, [i for i in range(len(shape)) if i not in dims]), shape)


def _iota(op: Any, operands: list[Array], zero: Expr) -> Any:
    indices = np.indices(result_shape(op, operands))[op.attributes["iota_dimension"].value]
    return np.frompyfunc(lambda index: zero + int(index), 1, 1)(indices)


def _slice(op: Any, operands: list[Array], zero: Expr) -> Any:
    bounds = (integers(op, name) for name in ("start_indices", "limit_indices", "strides"))
    return operands[0][tuple(slice(*each) for each in zip(*bounds, strict=True))]


def _padded(array: Array, value: Expr, low: Any, high: Any, interior: Any) -> Array:
    for axis, (before, after, between) in enumerate(zip(low, high, interior, strict=True)):
        places = before + (between + 1) * np.arange(array.shape[axis])
        length = (places[-1] + 1 if len(places) else before) + after
        kept = (places >= 0) & (places < length)
        result = filled((length, *np.delete(array.shape, axis)), value)
        result[places[kept]] = np.moveaxis(array, axis, 0)[kept]
        array = np.moveaxis(result, 0, axis)
    return array


def _pad(op: Any, operands: list[Array], zero: Expr) -> Array:
    amounts = (integers(op, name) for name in ("edge_padding_low", "edge_padding_high", "interior_padding"))
    return _padded(operands[0], operands[1].item(), *amounts)


def _dot(op: Any, operands: list[Array], zero: Expr) -> Array:
    dims = stablehlo.DotDimensionNumbers(op.attributes["dot_dimension_numbers"])
    arranged, free_sizes = [], []
    for array, batch, summed in (
        (operands[0], list(dims.lhs_batching_dimensions), list(dims.lhs_contracting_dimensions)),
        (operands[1], list(dims.rhs_batching_dimensions), list(dims.rhs_contracting_dimensions)),
    ):
        groups = (batch, [axis for axis in range(array.ndim) if axis not in batch + summed], summed)
        sizes = [[array.shape[axis] for axis in group] for group in groups]
        order = [axis for group in groups for axis in group]
        arranged.append(array.transpose(order).reshape([int(np.prod(group)) for group in sizes]))
        free_sizes += sizes[1]
    terms: Any = arranged[0][:, :, None] * arranged[1][:, None]
    return np.asarray(terms.sum(-1, initial=zero)).reshape(sizes[0] + free_sizes)


def _convolution(op: Any, operands: list[Array], zero: Expr) -> Array:
    dims = stablehlo.ConvDimensionNumbers(op.attributes["dimension_numbers"])
    if any(attribute(op, "window_reversal") or ()):
        raise UndecidedError("stablehlo.convolution with window_reversal is not supported")
    image = operands[0].transpose(
        dims.input_batch_dimension, dims.input_feature_dimension, *dims.input_spatial_dimensions
    )
    kernel = operands[1].transpose(
        dims.kernel_output_feature_dimension,
        dims.kernel_input_feature_dimension,
        *dims.kernel_spatial_dimensions,
    )
    rank = image.ndim - 2
    strides, spread, reach = (integers(op, n, [1] * rank) for n in ("window_strides", "lhs_dilation", "rhs_dilation"))
    padding = np.zeros((rank, 2), int) if attribute(op, "padding") is None else np.array(op.attributes["padding"])
    image = _padded(image, zero, [0, 0, *padding[:, 0]], [0, 0, *padding[:, 1]], [0, 0, *(s - 1 for s in spread)])
    order = [dims.output_batch_dimension, dims.output_feature_dimension, *dims.output_spatial_dimensions]
    result = filled([op.results[0].type.shape[axis] for axis in order], zero)
    feature_groups, batch_groups = (op.attributes[f"{name}_group_count"].value for name in ("feature", "batch"))
    for sample, feature, *position in product(*map(range, result.shape)):
        first_channel = feature * feature_groups // len(kernel) * kernel.shape[1]
        source = image[feature * batch_groups // len(kernel) * len(result) + sample]
        spans = zip(position, strides, kernel.shape[2:], reach, strict=True)
        window = [slice(at * stride, at * stride + (size - 1) * step + 1, step) for at, stride, size, step in spans]
        seen = source[(slice(first_channel, first_channel + kernel.shape[1]), *window)]
        result[(sample, feature, *position)] = (seen * kernel[feature]).sum(initial=zero)
    return result.transpose(np.argsort(order))


def _reshape(op: Any, operands: list[Array], zero: Expr) -> Array:
    return operands[0].reshape(result_shape(op, operands))


RULES: dict[str, Rule] = {
    "broadcast_in_dim": _broadcast,
    "dynamic_broadcast_in_dim": _broadcast,
    "reshape": _reshape,
    "dynamic_reshape": _reshape,
    "iota": _iota,
    "dynamic_iota": _iota,
    "slice": _slice,
    "dynamic_slice": lambda op, a, zero: a[0][_window(a[0], a[1:], integers(op, "slice_sizes"))],
    "dynamic_update_slice": _dynamic_update,
    "pad": _pad,
    "dot_general": _dot,
    "convolution": _convolution,
    "transpose": lambda op, operands, zero: operands[0].transpose(integers(op, "permutation")),
    "reverse": lambda op, operands, zero: np.flip(operands[0], integers(op, "dimensions")),
    "concatenate": lambda op, operands, zero: np.concatenate(operands, op.attributes["dimension"].value),
    "get_dimension_size": lambda op, operands, zero: zero + operands[0].shape[op.attributes["dimension"].value],
}
