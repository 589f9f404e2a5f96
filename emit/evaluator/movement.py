"""The ops that only move elements. They serve arrays of any type, Python objects included."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.mlir.tree import Op

# Turns an operand that holds indices or sizes into an array of NumPy integers.
Integers = Callable[[Array], Array]
_Rule = Callable[[Op, list[Array], Integers], Any]

_LARGEST_INDEX = 2**62  # Beyond any array, and adding an offset to it cannot overflow.


def as_indices(array: Array) -> Array:
    if array.dtype == np.uint64:
        return np.asarray(np.minimum(array, np.uint64(_LARGEST_INDEX)), np.int64)
    return np.asarray(np.clip(array.astype(np.int64), -_LARGEST_INDEX, _LARGEST_INDEX))


def move(op: Op, operands: list[Array], integers: Integers = as_indices) -> Array:
    """The result of an op whose kind is in MOVES. That of `iota` and `get_dimension_size` holds NumPy integers."""
    return np.asarray(MOVES[op.kind](op, operands, integers))


def _result_shape(op: Op, operands: list[Array], integers: Integers) -> list[int]:
    if op.kind.startswith("dynamic_"):
        return [int(size) for size in integers(operands[-1])]
    return [-1 if size is None else size for size in op.results[0].shape]


def spread(array: Array, dimensions: Sequence[int], shape: Sequence[int]) -> Array:
    """A view of `array` whose axes lie along `dimensions` of `shape`."""
    in_order = array.transpose(sorted(range(array.ndim), key=dimensions.__getitem__))
    return np.broadcast_to(np.expand_dims(in_order, tuple(i for i in range(len(shape)) if i not in dimensions)), shape)


def _broadcast(op: Op, operands: list[Array], integers: Integers) -> Array:
    return spread(operands[0], op["broadcast_dimensions"], _result_shape(op, operands, integers))


def _reshape(op: Op, operands: list[Array], integers: Integers) -> Array:
    return operands[0].reshape(_result_shape(op, operands, integers))


def _iota(op: Op, operands: list[Array], integers: Integers) -> Array:
    shape, axis = _result_shape(op, operands, integers), op["iota_dimension"]
    return spread(np.arange(shape[axis]), [axis], shape)


def _sliced(array: Array, starts: Any, limits: Any, strides: Any) -> Array:
    if any(not 0 <= start <= limit <= size for start, limit, size in zip(starts, limits, array.shape, strict=True)):
        raise ValueError(f"the slice does not fit an operand of shape {array.shape}")
    return np.asarray(array[tuple(slice(*each) for each in zip(starts, limits, strides, strict=True))], array.dtype)


def _clamped(array: Array, starts: list[Array], lengths: Sequence[int], integers: Integers) -> Any:
    """A window whose starts are moved so that it fits."""
    if any(length > size for length, size in zip(lengths, array.shape, strict=True)):
        raise ValueError(f"a window of shape {tuple(lengths)} does not fit an operand of shape {array.shape}")
    spans = zip((int(integers(start)) for start in starts), lengths, array.shape, strict=True)
    return (*(slice(first := min(max(at, 0), size - length), first + length) for at, length, size in spans), ...)


def _update(op: Op, operands: list[Array], integers: Integers) -> Array:
    result = operands[0].copy()
    result[_clamped(result, operands[2:], operands[1].shape, integers)] = operands[1]
    return result


def padded(array: Array, value: Any, low: Any, high: Any, interior: Any) -> Array:
    """Negative edges cut."""
    if not any((*low, *high, *interior)):
        return array
    shape, sources, targets = [], [], []
    for size, before, after, between in zip(array.shape, low, high, interior, strict=True):
        step = int(between) + 1
        length = int(before + after) + max(size - 1, 0) * step + (size > 0)
        first = max(0, -(int(before) // step))
        count = max(0, min(size, -((int(before) - length) // step)) - first)
        start = int(before) + first * step
        shape.append(length)
        sources.append(slice(first, first + count))
        targets.append(slice(start, start + count * step, step))
    result = np.empty(shape, array.dtype)
    result[...] = value
    result[tuple(targets)] = array[tuple(sources)]
    return result


def indexed(
    rank: int, shape: Sequence[int], indices: Array, window_axes: Sequence[int], numbers: Sequence[Any]
) -> tuple[list[Any], list[Any]]:
    """What gather and scatter share: for each axis of the operand, a start and an offset for each element of `shape`.

    `numbers` holds the operand's dropped axes, its batch axes, the indices' batch axes, the axis that each
    component of an index runs along, and the axis of the indices that holds those components.
    """
    dropped, operand_batch, index_batch, index_map, vector_axis = numbers
    indices = np.moveaxis(indices[..., None] if vector_axis == indices.ndim else indices, vector_axis, 0)
    batch_axes = [axis for axis in range(len(shape)) if axis not in window_axes]

    def along(axis: int) -> Array:
        return np.arange(shape[axis]).reshape([-1 if each == axis else 1 for each in range(len(shape))])

    starts: list[Any] = [0] * rank
    offsets: list[Any] = [0] * rank
    for component, axis in zip(indices, index_map, strict=True):
        starts[axis] = np.expand_dims(component, tuple(window_axes))
    for axis, source in zip(operand_batch, index_batch, strict=True):
        offsets[axis] = along(batch_axes[source - (source > vector_axis)])
    kept = [axis for axis in range(rank) if axis not in dropped and axis not in operand_batch]
    for axis, window_axis in zip(kept, window_axes, strict=True):
        offsets[axis] = along(window_axis)
    return starts, offsets


def _gather(op: Op, operands: list[Array], integers: Integers) -> Array:
    array, indices = operands[0], integers(operands[1])
    sizes = op["slice_sizes"] if op.kind == "gather" else integers(operands[2]).tolist()
    names = "collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map index_vector_dim"
    numbers = [op[name] for name in names.split()]
    window = (size for axis, size in enumerate(sizes) if axis not in (*numbers[0], *numbers[1]))
    batch = (size for axis, size in enumerate(indices.shape) if axis != op["index_vector_dim"])
    rank = len(op.results[0].shape)
    shape = [next(window if axis in op["offset_dims"] else batch) for axis in range(rank)]
    if 0 in shape:
        return np.empty(shape, array.dtype)
    starts, offsets = indexed(array.ndim, shape, indices, op["offset_dims"], numbers)
    spans = zip(starts, offsets, array.shape, sizes, strict=True)
    places = tuple(np.clip(start, 0, size - length) + offset for start, offset, size, length in spans)
    return np.broadcast_to(array[(*places, ...)], shape)


def scatter_targets(op: Op, shape: Sequence[int], indices: Array, update_shape: Sequence[int]) -> Array:
    """For each update, its flat place in the operand, or -1 if that lies outside."""
    names = (
        "inserted_window_dims input_batching_dims scatter_indices_batching_dims scattered_dims_to_operand_dims "
        "index_vector_dim"
    )
    numbers = [op[name] for name in names.split()]
    starts, offsets = indexed(len(shape), update_shape, indices, op["update_window_dims"], numbers)
    flat: Any = 0
    inside: Any = True
    for start, offset, size in zip(starts, offsets, shape, strict=True):
        place = np.asarray(start + offset)
        inside = inside & (place >= 0) & (place < size)
        flat = flat * size + np.clip(place, 0, size)
    return np.broadcast_to(np.where(inside, flat, -1), update_shape)


def _index_select(op: Op, operands: list[Array], integers: Integers) -> Array:
    array, indices = operands[0], integers(operands[1])
    axis, batch = op["dim"] % array.ndim, op["batch_dims"] + indices.ndim * (op["batch_dims"] < 0)
    result = np.empty((*array.shape[:axis], *indices.shape[batch:], *array.shape[axis + 1 :]), array.dtype)
    for row in np.ndindex(*array.shape[:batch]):
        result[row] = np.take(array[row], indices[row], axis - batch, mode="clip")
    return result


MOVES: dict[str, _Rule] = {
    "broadcast": lambda op, a, _: np.broadcast_to(a[0], (*op["broadcast_sizes"], *a[0].shape)),
    "broadcast_in_dim": _broadcast,
    "dynamic_broadcast_in_dim": _broadcast,
    "concatenate": lambda op, a, _: np.concatenate(a, op["dimension"]),
    "dynamic_slice": lambda op, a, integers: a[0][_clamped(a[0], a[1:], op["slice_sizes"], integers)],
    "dynamic_update_slice": _update,
    "gather": _gather,
    "dynamic_gather": _gather,
    "get_dimension_size": lambda op, a, _: a[0].shape[op["dimension"]],
    "iota": _iota,
    "dynamic_iota": _iota,
    "pad": lambda op, a, _: padded(a[0], a[1], op["edge_padding_low"], op["edge_padding_high"], op["interior_padding"]),
    "dynamic_pad": lambda op, a, integers: padded(a[0], a[1], *map(integers, a[2:])),
    "reshape": _reshape,
    "dynamic_reshape": _reshape,
    "reverse": lambda op, a, _: np.flip(a[0], op["dimensions"]) if op["dimensions"] else a[0],
    "slice": lambda op, a, _: _sliced(a[0], op["start_indices"], op["limit_indices"], op["strides"]),
    "real_dynamic_slice": lambda op, a, integers: _sliced(a[0], *map(integers, a[1:])),
    "torch_index_select": _index_select,
    "transpose": lambda op, a, _: a[0].transpose(op["permutation"]),
}
