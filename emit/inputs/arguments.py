"""Draws the arguments of any module, from what its ops make of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.evaluate import Evaluator
from emit.inputs.assumptions import Interval
from emit.inputs.kinds import (
    INDICES,
    INTEGERS,
    KINDS,
    LARGE,
    NON_FINITE,
    OPPOSED,
    ORDINARY,
    SPARSE,
    TIES,
    Layout,
    Slot,
    draw,
)
from emit.mlir.walker import Region, Walker
from emit.stablehlo.numbers import compact, is_inexact, rounded, widened
from emit.stablehlo.record import Kind, Use
from emit.stablehlo.registry import function_of, record_of
from emit.stablehlo.syntax import Op, Tree, Value

_Sources = frozenset[int]  # The arguments that a value is made of.
_COMPUTED = -1  # Stands for any argument that a value was computed from.
_CAUTIONS = 4


class Seeder:
    """Sets of arguments for a module. Given arguments, assumed ranges and any dynamic shapes go by position."""

    def __init__(
        self,
        tree: Tree,
        seed: int = 0,
        given: Mapping[int, Array] | None = None,
        assumed: Mapping[int, Interval] | None = None,
        shapes: Sequence[tuple[int, ...]] | None = None,
    ) -> None:
        self._tree, self._seed, self._given = tree, seed, given or {}
        roles = _Roles(tree)
        roles.main([frozenset([place]) for place in range(len(tree.main.arguments))])
        self._counts = roles.counts
        self._turns = roles.turns
        self.slots = {
            place: Slot(
                shapes[place] if shapes else tuple(size or 0 for size in value.shape),
                value.element,
                roles.uses.get(place, Use()),
                (assumed or {}).get(place),
                sorted(roles.hard),
                roles.layouts.get(place, Layout()),
            )
            for place, value in enumerate(tree.main.arguments)
            if place not in self._given
        }
        self._ordinary: list[Array] | None = None

    def kinds(self) -> list[str]:
        """Those that suit some seeded argument."""
        barred = (NON_FINITE, LARGE) if any(record_of(op).needs_finite for op in self._tree.ops()) else ()
        return [kind for kind in KINDS if kind == ORDINARY or (kind not in barred and self.varied(kind))]

    def varied(self, kind: str) -> list[int]:
        """The arguments that a kind changes. One that counts a loop's iterations stays small."""
        return [
            place
            for place, slot in self.slots.items()
            if slot.size and KINDS[kind].suits(slot) and not (kind in (INTEGERS, INDICES) and place in self._counts)
        ]

    def draw(self, kind: str = ORDINARY, variant: int = 0) -> list[Array]:
        """All arguments in order. The same seed, kind and variant give the same."""
        arrays = list(self._tamed())
        if kind == ORDINARY and not variant:
            return arrays
        places = self.varied(kind)
        if kind not in (ORDINARY, TIES, SPARSE) and not variant % 2:
            # Hard weights spoil every sum, so only the data is hard at first.
            places = [place for place in places if not self.slots[place].use.fan_in] or places
        for number, place in enumerate(places):
            random = np.random.default_rng([self._seed, place, list(KINDS).index(kind), variant, 1])
            own = OPPOSED.get(variant, variant) if kind == LARGE and number % 2 else variant
            arrays[place] = draw(kind, self.slots[place], random, own, None if kind == ORDINARY else arrays[place])
        # No kind is about Booleans, and a few of them may hide all else. So they go through their values.
        flags = [place for place, slot in self.slots.items() if slot.element == "i1" and slot.size == 1]
        for number, place in enumerate(flags if kind != ORDINARY else ()):
            if not self.slots[place].within:
                arrays[place] = np.full(self.slots[place].shape, not variant >> number % 2 & 1)
        # So does an integer that picks a branch, or the hard values would all meet the same one.
        for place, turns in self._turns.items() if kind != ORDINARY else ():
            slot = self.slots.get(place)
            is_free = slot and not (slot.within or slot.use.below or place in self._counts or place in places)
            if slot and is_free and slot.is_integer and slot.size == 1:
                least, most = Interval().ends(slot.element)
                value = min(max(turns[variant % len(turns)], least), most)
                arrays[place] = np.full(slot.shape, value, arrays[place].dtype)
        # A longer mask is inverted in every other set, so that no element of it stays hidden.
        for place, mask in self.slots.items() if kind != ORDINARY and variant % 2 else ():
            if mask.element == "i1" and mask.size > 1 and not mask.within:
                arrays[place] = ~arrays[place]
        return arrays

    def _tamed(self) -> list[Array]:
        """Ordinary arguments. If they give NaN, tamer ones are tried, and the best are kept with their slots."""
        if self._ordinary is not None:
            return self._ordinary
        stated, fewest = self.slots, None
        for caution in range(_CAUTIONS if stated else 1):
            slots = {place: _cautious(slot, caution) for place, slot in stated.items()}
            arrays = [
                self._given[place] if place in self._given else self._first(place, slots[place], caution)
                for place in range(len(self._tree.main.arguments))
            ]
            results = zip(Evaluator(self._tree).main(arrays), self._tree.main.results, strict=True)
            with np.errstate(all="ignore"):
                lost = sum(np.count_nonzero(~np.isfinite(y)) for y, value in results if is_inexact(value.element))
            if fewest is None or lost < fewest:
                fewest, self._ordinary = lost, arrays
                self.slots = {
                    place: replace(slot, use=replace(slot.use, below=stated[place].use.below))
                    for place, slot in slots.items()
                }
            if not lost:
                break
        return self._ordinary or []

    def _first(self, place: int, slot: Slot, caution: int) -> Array:
        array = draw(ORDINARY, slot, np.random.default_rng([self._seed, place]))
        if caution == _CAUTIONS - 1 and slot.is_float and not slot.within:
            return rounded(np.asarray(widened(array, slot.element) + 1), slot.element)
        return array


def _cautious(slot: Slot, caution: int) -> Slot:
    """Caution 1 keeps roots and logarithms real, and makes integers 0 or 1. From 2 on, all floats are positive."""
    if slot.is_integer:
        return replace(slot, use=replace(slot.use, below=slot.use.below or 2)) if caution else slot
    return replace(slot, use=replace(slot.use, is_positive=caution > 1 or (caution == 1 and slot.use.is_positive)))


class _Roles(Walker[_Sources]):
    """Finds what each argument is used for. It goes once through every branch and loop."""

    def __init__(self, tree: Tree) -> None:
        super().__init__(tree)
        self.uses: dict[int, Use] = {}
        self.layouts: dict[int, Layout] = {}
        self.counts: set[int] = set()
        self.hard: set[float] = set()
        self.turns: dict[int, Sequence[int]] = {}  # Values of an integer that decide a branch or comparison each way.
        self._is_in_condition = False
        self._literals: dict[Value, float | int] = {}

    def integer(self, op: Op, value: _Sources) -> int:
        return 0

    def branch(self, op: Op, chooser: _Sources, regions: list[Region[_Sources]]) -> Sequence[_Sources]:
        self._note(op, [chooser])
        self.turns |= dict.fromkeys(chooser, range(len(regions)))
        return [frozenset().union(*outcomes) for outcomes in zip(*(region() for region in regions), strict=True)]

    def loop(
        self, op: Op, carried: list[_Sources], condition: Region[_Sources], body: Region[_Sources]
    ) -> Sequence[_Sources]:
        was, self._is_in_condition = self._is_in_condition, True
        condition(*carried)
        self._is_in_condition = was
        return body(*carried)

    def apply(self, op: Op, operands: list[_Sources], regions: list[Region[_Sources]]) -> Sequence[_Sources]:
        self._note(op, operands)
        name, sources = function_of(op), frozenset().union(*operands)
        self._note_literals(op, name, sources)
        if name == "compare" and self._is_in_condition:
            self.counts |= sources
        is_integer = name not in (None, "compare") and not is_inexact(op.results[0].element)
        # With a constant, as in variance + epsilon, a sum or a product still stands for its other operand.
        if op.kind in ("concatenate", "tuple") or is_integer or (name in ("add", "multiply") and not all(operands)):
            return [sources]
        if operands and (record_of(op).kind is Kind.MOVE or op.kind in ("convert", "get_tuple_element")):
            return [operands[0]]
        return [frozenset([_COMPUTED] if sources else [])] * len(op.results)

    def _note_literals(self, op: Op, name: str | None, sources: _Sources) -> None:
        """A number that something is compared with is hard: only there does > differ from >=."""
        if op.kind == "constant" and (values := compact(op["value"])).size == 1 and values.dtype.kind not in "bc":
            self._literals[op.results[0]] = (float if is_inexact(op.results[0].element) else int)(values.flat[0])
        elif op.kind in ("broadcast_in_dim", "convert") and op.operands[0] in self._literals:
            self._literals[op.results[0]] = self._literals[op.operands[0]]
        elif name == "compare":
            for number in (self._literals[value] for value in op.operands if value in self._literals):
                if isinstance(number, int):
                    steps = (0, 1) if op["comparison_direction"] in ("EQ", "NE") else (1, -1, 0)
                    self.turns |= dict.fromkeys(sources, tuple(number + step for step in steps))
                elif np.isfinite(number):
                    self.hard.add(number)

    def _note(self, op: Op, operands: list[_Sources]) -> None:
        record = record_of(op)
        self.hard.update(record.hard)
        for number, use in record.uses(op).items():
            places = operands[number] - {_COMPUTED}
            for place in places or (operands[0] if use.fan_in else ()):
                known = self.uses.get(place, Use())
                self.uses[place] = Use(
                    min(filter(None, (known.below, use.below)), default=None),
                    known.is_unique or use.is_unique,
                    known.is_sorted or use.is_sorted,
                    known.is_positive or use.is_positive,
                    known.is_dominant or use.is_dominant,
                    known.is_hermitian or use.is_hermitian,
                    known.fan_in or use.fan_in,
                    max(known.window, use.window),
                )
                if use.is_unique or use.is_sorted:
                    self.layouts[place] = _layout(op, op.operands[number], self.tree.main.arguments[place])


def _layout(op: Op, indices: Value, argument: Value) -> Layout:
    """Of an argument that is reshaped on its way, only the number of batches is known."""
    batch = op.get("scatter_indices_batching_dims") or op.get("start_indices_batching_dims", ())
    rows = prod(indices.shape[axis] or 1 for axis in batch)
    if argument.shape != indices.shape:
        return Layout(1 if prod(size or 0 for size in argument.shape) % rows else rows)
    vector = [axis for axis in range(len(indices.shape)) if axis == op["index_vector_dim"]]
    others = [axis for axis in range(len(indices.shape)) if axis not in (*batch, *vector)]
    return Layout(rows, prod(indices.shape[axis] or 1 for axis in vector), (*batch, *others, *vector))
