"""The ops that apply a region to elements: reductions, windows, scatter, sort and map.

A region is written for scalars. Here it runs on whole arrays at once, or is recognised as one of NumPy's ufuncs.
"""

from collections.abc import Callable, Iterator
from math import prod

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.elementwise import converted, function_of
from emit.evaluator.movement import as_indices, scatter_targets
from emit.evaluator.numbers import cast, rounded, wide_type, widened
from emit.evaluator.windows import windows
from emit.mlir.tree import Block, Op
from emit.mlir.walker import Region

_Region = Region[Array]
# Up to this many elements are combined one by one, as the specification's interpreter does, with each step rounded.
_SHORT = 32
_UFUNCS: dict[str, np.ufunc] = {
    "add": np.add, "multiply": np.multiply, "maximum": np.maximum, "minimum": np.minimum,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor,
}  # fmt: skip


def combiner(block: Block) -> str | None:
    """The name of the one op that a region applies to its two arguments, if their order cannot matter."""
    if not block.ops or len(block.arguments) != 2 or block.results != block.ops[-1].results:
        return None
    *others, op = block.ops
    if others:  # a − (−b) is a + b in every bit.
        a, b = block.arguments
        body = [(each.kind, tuple(each.operands)) for each in block.ops]
        return "add" if body == [("negate", (b,)), ("subtract", (a, *others[0].results))] else None
    return op.kind if op.kind in _UFUNCS and set(op.operands) == set(block.arguments) else None


def _is_elementwise(block: Block, region: _Region, depth: int = 0) -> bool:
    def is_fine(op: Op) -> bool:
        if op.callee is not None:
            return depth < 8 and _is_elementwise(region.walker.tree.functions[op.callee], region, depth + 1)
        return (op.kind == "constant" or function_of(op) is not None) and op.results[0].shape == ()

    return all(map(is_fine, block.ops))


def lifted(region: _Region) -> Callable[..., list[Array]]:
    """The region as a function of arrays of one shape."""
    at_once = _is_elementwise(region.block, region)

    def function(*arrays: Array) -> list[Array]:
        shape = np.broadcast_shapes(*(each.shape for each in arrays))
        arrays = tuple(np.broadcast_to(each, shape) for each in arrays)
        if at_once:
            return [np.broadcast_to(each, shape) for each in region(*arrays)]
        rows = [region(*(each[(*index, ...)] for each in arrays)) for index in np.ndindex(*shape)]
        return [np.array([row[i] for row in rows]).reshape(shape) for i in range(len(region.block.results))]

    return function


def _promoted(arrays: list[Array], op: Op, region: _Region) -> list[Array]:
    """A region may work in a wider type than its op's operands have."""
    promoted = []
    for array, old, new in zip(arrays, op.operands, region.block.arguments, strict=False):
        if old.element != new.element:
            wide = converted(widened(array, old.element), new.element)
            array = wide if array.dtype in (np.float64, np.complex128) else rounded(wide, new.element)
        promoted.append(array)
    return promoted


def _halves(op: Op, operands: list[Array], region: _Region) -> tuple[list[Array], list[Array]]:
    """The arrays of a reduction, and their initial values."""
    count = len(op.results)
    return _promoted(operands[:count], op, region), _promoted(operands[-count:], op, region)


def _fold(region: _Region, arrays: list[Array], starts: list[Array], axes: tuple[int, ...]) -> list[Array]:
    """Combine along `axes`, in an order that the specification leaves to us."""
    kept = [size for axis, size in enumerate(arrays[0].shape) if axis not in axes]
    length, name = prod(arrays[0].shape[axis] for axis in axes), combiner(region.block)
    if name and length > _SHORT:
        wide = wide_type(region.block.results[0].element)
        return [np.asarray(_UFUNCS[name].reduce(arrays[0], axes, wide, initial=starts[0].astype(wide)[()]))]
    combine, rows = lifted(region), [np.moveaxis(each, axes, range(len(axes))) for each in arrays]
    if length <= _SHORT:
        totals = [np.broadcast_to(start, kept) for start in starts]
        for index in np.ndindex(*rows[0].shape[: len(axes)]):
            totals = combine(*totals, *(each[(*index, ...)] for each in rows))
        return totals
    rows = [each.reshape(length, *kept) for each in rows]
    while length > 1:  # Neighbours are paired, which keeps the order of the elements.
        pairs = combine(*(each[: length - 1 : 2] for each in rows), *(each[1::2] for each in rows))
        rows = [np.concatenate([new, old[length - length % 2 :]]) for new, old in zip(pairs, rows, strict=True)]
        length = len(rows[0])
    return combine(*starts, *(each[0, ...] for each in rows))


def _reduce(op: Op, operands: list[Array], regions: list[_Region]) -> list[Array]:
    arrays, starts = _halves(op, operands, regions[0])
    return _fold(regions[0], arrays, starts, tuple(sorted(op["dimensions"])))


def _reduce_window(op: Op, operands: list[Array], regions: list[_Region]) -> list[Array]:
    arrays, starts = _halves(op, operands, regions[0])
    views = [windows(op, *pair) for pair in zip(arrays, starts, strict=True)]
    return _fold(regions[0], views, starts, tuple(range(arrays[0].ndim)))


def _combine_at(region: _Region, arrays: list[Array], targets: Array, updates: list[Array]) -> list[Array]:
    """Combine each update into its flat place, in order. A target of -1 is dropped."""
    shape, inside = arrays[0].shape, targets >= 0
    targets, updates = targets[inside], [each[inside] for each in updates]
    if name := combiner(region.block):
        result = arrays[0].flatten()
        _UFUNCS[name].at(result, targets, cast(updates[0], result.dtype))
        return [result.reshape(shape)]
    results, combine = [each.flatten() for each in arrays], lifted(region)
    # Round k takes the k-th update of every place.
    order = np.argsort(targets, kind="stable")
    turn = np.arange(len(order)) - np.searchsorted(targets[order], targets[order])
    for chosen in np.split(order[np.argsort(turn, kind="stable")], np.cumsum(np.bincount(turn))[:-1]):
        places = targets[chosen]
        combined = combine(*(each[places] for each in results), *(each[chosen] for each in updates))
        for result, values in zip(results, combined, strict=True):
            result[places] = values
    return [each.reshape(shape) for each in results]


def _scatter(op: Op, operands: list[Array], regions: list[_Region]) -> list[Array]:
    count = len(op.results)
    arrays, updates = (_promoted(each, op, regions[0]) for each in (operands[:count], operands[count + 1 :]))
    targets = scatter_targets(op, arrays[0].shape, as_indices(operands[count]), updates[0].shape)
    return _combine_at(regions[0], arrays, targets, updates)


def _select_and_scatter(op: Op, operands: list[Array], regions: list[_Region]) -> list[Array]:
    array, keeps = operands[0], lifted(regions[0])
    source, start = (_promoted([each], op, regions[1])[0] for each in operands[1:])
    places, flat = windows(op, np.arange(array.size).reshape(array.shape), -1), array.ravel()
    chosen = np.full(source.shape, -1)
    for tap in np.ndindex(*places.shape[: array.ndim]) if array.size else ():
        place = places[(*tap, ...)]  # Padding is never selected.
        stays = (chosen >= 0) & keeps(np.asarray(flat[chosen]), np.asarray(flat[place]))[0]
        chosen = np.where(stays | (place < 0), chosen, place)
    return _combine_at(regions[1], [np.broadcast_to(start, array.shape)], chosen, [source])


def _sorting_network(length: int) -> Iterator[tuple[Array, Array]]:
    """Batcher's odd-even merge sort: for each round, the pairs of places to put in order."""
    run = 1
    while run < length:
        gap = run
        while gap:
            low = np.arange(gap % run, length - gap)
            low = low[((low - gap % run) // gap % 2 == 0) & (low // (2 * run) == (low + gap) // (2 * run))]
            yield low, low + gap
            gap //= 2
        run *= 2


def _sort(op: Op, operands: list[Array], regions: list[_Region]) -> list[Array]:
    """Always stable. A network asks the comparator about whole arrays of pairs at once."""
    axis, is_before = op.get("dimension", -1), lifted(regions[0])
    arrays = [np.moveaxis(each, axis, -1) for each in operands]
    order = np.broadcast_to(np.arange(arrays[0].shape[-1]), arrays[0].shape).copy()
    for low, high in _sorting_network(order.shape[-1]):
        first, second = order[..., low], order[..., high]
        early, late = np.minimum(first, second), np.maximum(first, second)
        swap = is_before(*(np.take_along_axis(each, side, -1) for each in arrays for side in (late, early)))[0]
        order[..., low], order[..., high] = np.where(swap, late, early), np.where(swap, early, late)
    return [np.moveaxis(np.take_along_axis(each, order, -1), -1, axis) for each in arrays]


WITH_REGIONS: dict[str, Callable[[Op, list[Array], list[_Region]], list[Array]]] = {
    "map": lambda op, operands, regions: lifted(regions[0])(*operands),
    "reduce": _reduce,
    "reduce_window": _reduce_window,
    "scatter": _scatter,
    "select_and_scatter": _select_and_scatter,
    "sort": _sort,
}
