"""Pairs the values of two modules that agree when run, up to their layout. Numbers only propose a cut."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import hypot, prod
from typing import Any, NamedTuple

import numpy as np

from emit.arrays.types import Array
from emit.errors import EmitError
from emit.evaluator.limits import cost
from emit.proof.equivalence.flat import Flat
from emit.proof.equivalence.search import fits
from emit.proof.equivalence.trials import Trials
from emit.proof.limits import SEARCH_STEPS, Budget, Deadline, UndecidedError
from emit.proof.refute.runs import MAX_ELEMENTS, Runs
from emit.stablehlo.numbers import is_inexact
from emit.stablehlo.syntax import Op, Value, block_of

_LOOSE = 4e-3  # A literal that was folded is only as good as its type.
_USUAL = 1e-5
_MAX_CANDIDATES = 3
_MAX_MASKS = 16  # Masks and counts often agree by chance, as from one row to the next, and are quick to try.
_ROOM = 4
_LARGEST_MESH = 8  # Devices. With more, a value that is split along two axes has too many parts to mark.
_SMALL = 2**25  # Of work. Such a module is run several times, since one draw of a mask may leave a whole term 0.


class Part(NamedTuple):
    """A value, or one device's share of it: a block of `shape` that begins at `starts`."""

    value: Value
    starts: tuple[int, ...]
    shape: tuple[int, ...]

    @classmethod
    def whole(cls, value: Value) -> "Part":
        return cls(value, (0,) * len(value.shape), tuple(size or 0 for size in value.shape))


@dataclass(frozen=True)
class Mark:
    """Weighted sums of a value's elements, as shares of `size`."""

    size: float  # The root of the sum of squares, which no layout changes.
    flat: float
    axes: tuple[tuple[int, float], ...]  # For each axis longer than 1: its length, and a sum that its order changes.

    @classmethod
    def of(cls, array: Array) -> "Mark":
        array = np.asarray(array.real + 2 * array.imag if array.dtype.kind == "c" else array, float).squeeze()
        with np.errstate(all="ignore"):
            if not np.isfinite(size := float(np.linalg.norm(array.ravel()))) or size > 1e8 * (array.size + 1):
                array = np.nan_to_num(np.clip(array, -1e4, 1e4), nan=0.75)  # A mask would drown all else.
                size = float(np.linalg.norm(array.ravel()))
        if not size:
            return cls(0, 0, tuple((length, 0.0) for length in array.shape if array.ndim > 1))
        sums = (array.sum(tuple(n for n in range(array.ndim) if n != axis)) for axis in range(array.ndim))
        axes = tuple((len(own), float(own @ _weights(len(own))) / size) for own in sums if array.ndim > 1)
        return cls(size, float(array.ravel() @ _weights(array.size)) / size, axes)

    @classmethod
    def joined(cls, runs: Sequence["Mark"]) -> "Mark":
        """Two values that differ in any of the runs then have other marks."""
        size = hypot(*(run.size for run in runs))
        shares = np.array([run.size / (size or 1) / (1 + number) for number, run in enumerate(runs)])
        sums = shares @ [[run.flat, *(weighted for _, weighted in run.axes)] for run in runs]
        lengths = (length for length, _ in runs[0].axes)
        return cls(size, float(sums[0]), tuple(zip(lengths, sums[1:].tolist(), strict=True)))


@lru_cache(16)
def _weights(count: int) -> Array:
    return np.random.default_rng(0).uniform(-1, 1, count)


def find_landmarks(flats: Sequence[Flat], trials: Trials, deadline: Deadline) -> "Landmarks | None":
    """None if the modules cannot be run. Those that are too large for float64 run in their own types."""
    with suppress(UndecidedError, MemoryError, EmitError):
        if all(fits(flat.tree, _ROOM) for flat in flats):
            is_exact = all(fits(flat.tree) for flat in flats)
            is_small = all(cost(flat.tree).work <= _SMALL for flat in flats)
            inputs = [trials.draw(), *([trials.unmasked(), trials.tame(1), trials.tame(2)] if is_small else [])]
            first = _marks(flats[0], inputs, deadline, is_exact, flats[1].tree.devices)
            second = _marks(flats[1], inputs, deadline, is_exact, 1)
            types = {op.results[0].element for flat in flats for op in flat.block.ops if op.kind == "constant"}
            return Landmarks(first, second, _USUAL if is_exact and types.isdisjoint(("f16", "bf16")) else _LOOSE)
    return None


def _marks(
    flat: Flat, inputs: Sequence[Sequence[Array]], deadline: Deadline, is_exact: bool, devices: int
) -> dict[Part, Mark]:
    found: dict[Part, list[Mark]] = defaultdict(list)
    own, telling = set(flat.block.ops), set[Value]()

    def watch(op: Op, results: Sequence[Any]) -> None:
        is_view = op.kind.startswith(("broadcast", "iota")) or (op.kind == "constant" and not any(op["value"].strides))
        for value, array in zip(op.results, results, strict=True) if op in own else ():
            if isinstance(array, np.ndarray | np.generic) and array.size and not (is_view and array.size > 64):
                # A guard that never fires looks like every other.
                is_even = (array.size > 1 or array.flat[0] in (0, 1)) and (array == array.flat[0]).all()
                telling.update([value] * (not is_even or op.kind == "constant"))
                for part, share in _parts(value, np.asarray(array), devices):
                    found[part].append(Mark.of(share))

    for arrays in inputs:
        runs = Runs(Budget(20 * SEARCH_STEPS, deadline), most_elements=_ROOM * MAX_ELEMENTS, watch=watch)
        # With no results, a network's gradients are not all held at once.
        runs(flat.tree, block_of(flat.block.arguments, flat.block.ops, ()), arrays, is_exact)
    return {part: Mark.joined(marks) for part, marks in found.items() if part.value in telling}


def _parts(value: Value, array: Array, devices: int) -> Iterator[tuple[Part, Array]]:
    yield Part.whole(value), array
    counts = [count for count in range(2, devices + 1) if devices % count == 0]
    cuts = [(axis, count) for axis, count in product(range(array.ndim), counts) if array.shape[axis] % count == 0]
    meshes = [(a, b) for a, b in combinations(cuts, 2) if a[0] != b[0] and a[1] * b[1] == devices <= _LARGEST_MESH]
    for split in [*(dict([cut]) for cut in cuts), *map(dict, meshes)]:
        shape = tuple(size // split.get(axis, 1) for axis, size in enumerate(array.shape))
        for starts in product(*(range(0, size, step) for size, step in zip(array.shape, shape, strict=True))):
            yield Part(value, starts, shape), array[tuple(map(slice, starts, np.add(starts, shape)))]


class Landmarks:
    """The first module's values, by their marks."""

    def __init__(self, first: dict[Part, Mark], second: dict[Part, Mark], close: float) -> None:
        self._first = first
        self._second = second
        self._close = close
        self._by_count: dict[object, list[tuple[float, int, Part]]] = defaultdict(list)
        for place, (part, mark) in enumerate(first.items()):
            self._by_count[_kind(part)].append((mark.size, place, part))
        for values in self._by_count.values():
            values.sort(key=lambda entry: entry[:2])

    def like(self, value: Value, is_alike: Callable[[Value], bool]) -> Iterator[tuple[Part, tuple[int, ...] | None]]:
        """The likeliest first. Each comes with the order of its long axes, or None if its elements are in order."""
        whole = Part.whole(value)
        if (mark := self._second.get(whole)) is None:
            return
        row = self._by_count[_kind(whole)]
        found: list[tuple[float, bool, int, Part, tuple[int, ...] | None]] = []
        ends = (mark.size * (1 - self._close),), (mark.size * (1 + self._close), np.inf)
        for size, place, other in row[bisect_left(row, ends[0]) : bisect_right(row, ends[1])][:200]:
            theirs, distance = self._first[other], abs(size - mark.size) / (mark.size or 1)
            if (gap := abs(theirs.flat - mark.flat)) <= self._close:
                found.append((round(distance + gap, 11), other.shape != value.shape, place, other, None))
            elif order := self._order(theirs, mark):
                found.append((round(distance, 11), True, place, other, order))
        # Among equals one that is made alike; or else the earliest, since only this run may have left later ops idle.
        found.sort(key=lambda entry: (entry[0], not is_alike(entry[3].value), *entry[1:3]))
        most = _MAX_CANDIDATES if is_inexact(value.element) else _MAX_MASKS
        yield from ((other, order) for *_, other, order in found[:most])

    def _order(self, theirs: Mark, own: Mark) -> tuple[int, ...] | None:
        order: list[int] = []
        for length, weighted in own.axes if len(own.axes) == len(theirs.axes) else ():
            fits = (
                n
                for n, axis in enumerate(theirs.axes)
                if axis[0] == length and abs(axis[1] - weighted) <= self._close * 30
            )
            if (axis := next((n for n in fits if n not in order), None)) is None:
                return None
            order.append(axis)
        return tuple(order) if order != sorted(order) else None


def _kind(part: Part) -> object:
    return prod(part.shape), part.value.element
