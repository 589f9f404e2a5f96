"""Gathers, scatters and dynamic slices, at indices that may depend on the inputs. Each is a choice among places."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.movement import indexed, move
from emit.mlir.tree import Op
from emit.proof.expression import Expr, Pool, both, equal, less, opposite
from emit.proof.limits import UnmodelledError
from emit.proof.values import Integer, select_value

_GATHER = "collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map index_vector_dim"
_SCATTER = (
    "inserted_window_dims input_batching_dims scatter_indices_batching_dims scattered_dims_to_operand_dims "
    "index_vector_dim"
)
_LARGEST = 2**62


def known_integers(array: Array) -> Array:
    numbers = [max(-_LARGEST, min(each.known, _LARGEST)) for each in array.flat]
    return np.array(numbers, np.int64).reshape(array.shape)


def _choices(pool: Pool, start: Integer | int, last: int, clamps: bool) -> list[tuple[Expr, int]]:
    """Each value from 0 to `last` that a start can have, and when it does."""
    if isinstance(start, int):
        return [(pool.one, start)]
    low, high = (min(max(end, 0), last) for end in (start.low, start.high))
    if not clamps:
        return [(equal(start.real, pool.number(at)), at) for at in range(low, high + 1)]
    found = []
    for at in range(low, high + 1):
        from_here = opposite(less(start.real, pool.number(at))) if at > low else pool.one
        up_to_here = opposite(less(pool.number(at), start.real)) if at < high else pool.one
        found.append((both(from_here, up_to_here), at))
    return found


def _places(pool: Pool, starts: Sequence[Any], lasts: Sequence[int], clamps: bool) -> Iterator[tuple[Expr, list[int]]]:
    for choice in product(*(_choices(pool, *pair, clamps) for pair in zip(starts, lasts, strict=True))):
        condition = both(pool.one, *(each for each, _ in choice))
        if condition is not pool.zero:
            yield condition, [at for _, at in choice]


def _elements(op: Op, names: str, window: str, rank: int, indices: Array, shape: Sequence[int]) -> Iterator[Any]:
    """For each element of a gather's result or a scatter's updates: its index, its starts, and its offsets."""
    if op.get("indices_are_sorted") and indices.size > len(op[names.split()[3]]):
        vectors = np.moveaxis(np.expand_dims(known_integers(indices), -1), op["index_vector_dim"], -1)
        rows = vectors.reshape(-1, vectors.shape[-1]).tolist()
        if rows != sorted(rows):
            raise UnmodelledError("says that its indices are sorted, and they are not")
    parts = indexed(rank, shape, indices, op[window], [op[name] for name in names.split()])
    starts, offsets = ([np.broadcast_to(np.asarray(each, object), shape) for each in part] for part in parts)
    for index in np.ndindex(*shape):
        yield index, [each[index] for each in starts], [each[index] for each in offsets]


def gather(pool: Pool, op: Op, operands: list[Array]) -> Array:
    array, indices = operands[:2]
    sizes = op["slice_sizes"] if op.kind == "gather" else known_integers(operands[2]).tolist()
    lasts = [size - length for size, length in zip(array.shape, sizes, strict=True)]
    shape = move(op, operands, lambda a: np.zeros(a.shape, int) if a is indices else known_integers(a)).shape
    result = np.empty(shape, object)
    for index, starts, offsets in _elements(op, _GATHER, "offset_dims", array.ndim, indices, shape):
        for condition, place in _places(pool, starts, lasts, clamps=True):
            value = array[tuple(at + offset for at, offset in zip(place, offsets, strict=True))]
            result[index] = value if result[index] is None else select_value(condition, value, result[index])
    return result


def scatter_add(pool: Pool, op: Op, operands: list[Array], zero: Any) -> Array:
    """A window that does not fit is dropped."""
    result, indices, updates = operands[0].copy(), operands[1], operands[2]
    dropped = (*op["inserted_window_dims"], *op["input_batching_dims"])
    widths = iter(updates.shape[axis] for axis in op["update_window_dims"])
    lengths = [1 if axis in dropped else next(widths) for axis in range(result.ndim)]
    lasts = [size - length for size, length in zip(result.shape, lengths, strict=True)]
    reached: set[tuple[int, ...]] = set()
    for index, starts, offsets in _elements(op, _SCATTER, "update_window_dims", result.ndim, indices, updates.shape):
        for start, last, length in zip(starts, lasts, lengths, strict=True):
            if length > 1 and isinstance(start, Integer) and (start.low < 0 or start.high > last):
                raise UnmodelledError("may have a window that lies partly outside, which back ends treat differently")
        for condition, place in _places(pool, starts, lasts, clamps=False) if result.size else ():
            target = tuple(at + offset for at, offset in zip(place, offsets, strict=True))
            if op.get("unique_indices") and target in reached:
                raise UnmodelledError("says that its indices are unique, and they may not be")
            reached.add(target)
            result[target] = result[target] + select_value(condition, updates[index], zero)
    return result


def sliced(pool: Pool, op: Op, operands: list[Array]) -> Array:
    """A dynamic_slice or a dynamic_update_slice."""
    count = 1 if op.kind == "dynamic_slice" else 2
    lengths = op["slice_sizes"] if count == 1 else operands[1].shape
    lasts = [max(size - length, 0) for size, length in zip(operands[0].shape, lengths, strict=True)]
    result = None
    for condition, place in _places(pool, [each.item() for each in operands[count:]], lasts, clamps=True):
        here = move(op, [*operands[:count], *map(np.asarray, place)])
        result = here if result is None else np.frompyfunc(select_value, 3, 1)(np.array(condition), here, result)
    return np.asarray(result, object)
