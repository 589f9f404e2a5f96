"""The ops whose places come from integer tensors: gather, scatter, and slices at a run-time start."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from emit.mlir.tree import Op
from emit.proof.lift.integers import Integers, index_cases
from emit.proof.lift.reductions import combined
from emit.proof.lift.selections import Selections
from emit.proof.lift.tensor import Tensor, at, axes, checked, holds, pieces
from emit.proof.limits import UnmodelledError
from emit.proof.terms import index as ix
from emit.proof.terms import signs
from emit.proof.terms.index import NOUGHT, Index, Shape
from emit.proof.terms.polynomial import ONE, Polynomial, minus, plus, total

_GATHER = "collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map offset_dims"
_SCATTER = (
    "inserted_window_dims input_batching_dims scatter_indices_batching_dims scattered_dims_to_operand_dims "
    "update_window_dims"
)


def _clamped(integers: Integers, starts: Sequence[Tensor], lengths: Shape, extents: Shape) -> list[Polynomial]:
    """Each start, moved so that its window fits."""
    if not all(holds(extent - length, 0, None) for extent, length in zip(extents, lengths, strict=True)):
        raise UnmodelledError("has a window that does not fit its operand")
    lasts = (
        Tensor((), integers.terms.number(extent - length)) for extent, length in zip(extents, lengths, strict=True)
    )
    return [integers.clamp(Tensor((), {}), start, last).real for start, last in zip(starts, lasts, strict=True)]


def _with_faults(result: Tensor, starts: Sequence[Tensor]) -> Tensor:
    return replace(result, fault=total([result.fault, *(start.fault for start in starts)]))


def _read(
    integers: Integers, a: Tensor, starts: Sequence[Tensor], lengths: Shape, offsets: Shape, shape: Shape
) -> Tensor:
    cases = index_cases(integers.terms, *_clamped(integers, starts, lengths, a.shape))
    if a.is_empty and NOUGHT not in shape:
        raise UnmodelledError("reads from an operand that has no elements")
    parts = ((weight, a, map(Index.__add__, first, offsets)) for weight, first in cases)
    return Tensor(shape, {}) if NOUGHT in shape else _with_faults(pieces(integers.terms, shape, parts), starts)


def dynamic_slice(integers: Integers, a: Tensor, starts: Sequence[Tensor], shape: Shape) -> Tensor:
    read = _read(integers, a, starts, shape, axes(shape), shape)
    integers.reads.append((a, starts, read))
    return read


def _terms_of(*tensors: Tensor) -> list[object]:
    return [(tensor.shape, tensor.parts) for tensor in tensors]


def dynamic_update_slice(integers: Integers, a: Tensor, update: Tensor, starts: Sequence[Tensor]) -> Tensor:
    terms, place, parts = integers.terms, axes(a.shape), []
    # A device that does not hold the place writes back what it read. Left in, each such write doubles the cases.
    reads = ((read, *places) for whole, places, read in integers.reads if whole is a)
    if _terms_of(update, *starts) in (_terms_of(*tensors) for tensors in reads):
        return _with_faults(a, starts)
    for weight, first in index_cases(terms, *_clamped(integers, starts, update.shape, a.shape)):
        inner = list(map(Index.__sub__, place, first))
        parts.append((terms.times([weight, *map(terms.within, inner, update.shape)]), update, inner))
    kept = minus(ONE, total(test for test, _, _ in parts))
    return _with_faults(pieces(terms, a.shape, [*parts, (kept, a, place)]), starts)


def _addressed(
    integers: Integers, op: Op, names: str, rank: int, indices: Tensor, place: Shape
) -> tuple[list[Tensor], Shape]:
    """For each axis of the operand, the start and the offset that belong to `place` of the slices."""
    dropped, operand_batch, index_batch, index_map, window_axes = (op[name] for name in names.split())
    vector, batch = op["index_vector_dim"], [own for axis, own in enumerate(place) if axis not in window_axes]
    starts, offsets = [Tensor((), {})] * rank, [NOUGHT] * rank
    for component, axis in enumerate(index_map):
        own = [ix.whole(component)] * (vector < len(indices.shape))
        starts[axis] = at(integers.terms, indices, [*batch[:vector], *own, *batch[vector:]], ())
    for axis, source in zip(operand_batch, index_batch, strict=True):
        offsets[axis] = batch[source - (source > vector)]
    kept = [axis for axis in range(rank) if axis not in dropped and axis not in operand_batch]
    for axis, window_axis in zip(kept, window_axes, strict=True):
        offsets[axis] = place[window_axis]
    return starts, tuple(offsets)


def gather(integers: Integers, op: Op, a: Tensor, indices: Tensor, lengths: Shape) -> Tensor:
    dropped = (*op["collapsed_slice_dims"], *op["operand_batching_dims"])
    if any(lengths[axis] == NOUGHT for axis in op["collapsed_slice_dims"]):
        raise UnmodelledError("collapses an axis of which it takes nothing")
    window = (extent for axis, extent in enumerate(lengths) if axis not in dropped)
    batch = [extent for axis, extent in enumerate(indices.shape) if axis != op["index_vector_dim"]]
    sizes = zip(op["operand_batching_dims"], op["start_indices_batching_dims"], strict=True)
    if any(a.shape[own] != indices.shape[other] for own, other in sizes):
        raise UnmodelledError("has batch axes whose sizes differ")
    shape = checked(next(window) if n in op["offset_dims"] else batch.pop(0) for n in range(len(op.results[0].shape)))
    if NOUGHT in shape:
        return Tensor(shape, {})
    starts, offsets = _addressed(integers, op, _GATHER, len(a.shape), indices, axes(shape))
    return _read(integers, a, starts, lengths, offsets, shape)


class Scatter:
    """An update that falls outside is dropped. If only part of its window does, back ends differ."""

    def __init__(self, integers: Integers, op: Op, a: Tensor, indices: Tensor, updates: Tensor) -> None:
        terms, floats = integers.terms, integers.floats
        self._floats = floats
        self._operand = a
        self._updates = updates
        self._bound = ix.fresh(updates.shape, ())
        self.rows = tuple(own for axis, own in enumerate(self._bound) if axis not in op["update_window_dims"])
        starts, offsets = _addressed(integers, op, _SCATTER, len(a.shape), indices, self._bound)
        hits, faults = [], [start.fault for start in starts]
        for weight, first in index_cases(terms, *(start.real for start in starts)):
            targets = tuple(map(Index.__add__, first, offsets))
            hits.append(terms.product(weight, terms.same(targets, axes(a.shape))))
            for target, offset, extent in zip(targets, offsets, a.shape, strict=True):
                outside = terms.product(weight, minus(ONE, terms.within(target, extent))) if offset != NOUGHT else {}
                faults.append(floats.fault(outside, "may have a window that lies partly outside"))
        self.hits = total(hits)  # Whether an update lands on an element.
        self._fault = total(faults)

    @property
    def count(self) -> Polynomial:
        """Of the updates that land on an element."""
        return self._floats.terms.summed(ix.variables_of(self._bound), self.hits)

    def added(self, hits: Polynomial | None = None, kept: Polynomial = ONE) -> Tensor:
        terms, shape = self._floats.terms, self._operand.shape
        landed = pieces(terms, shape, [(self.hits if hits is None else hits, self._updates, self._bound)])
        landed = replace(landed, signs=landed.signs | signs.ZERO, fault=plus(landed.fault, self._fault))
        old = replace(self._operand.mapped(partial(terms.product, kept)), signs=self._operand.signs | signs.ZERO)
        return self._floats.add(old, combined(self._floats, "add", landed, self._bound))

    def overwritten(self, selections: Selections | None) -> Tensor:
        """With `selections`, several updates may land on an element, and the one that stays is a lookup."""
        terms, hits = self._floats.terms, self.hits
        if selections:
            hits = terms.product(hits, terms.same(selections.chosen("stays", [hits], self.rows), self.rows))
        return self.added(hits, minus(ONE, terms.summed(ix.variables_of(self._bound), hits)))
