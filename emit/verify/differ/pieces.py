"""Cuts a module into pieces: each op on the inputs that it really gets, alone and with the ops that feed it.

A module's results can hide a fault, as those of a bf16 network do. Many pieces go to the back end in one module.
"""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from math import prod
from typing import NamedTuple

import numpy as np

from emit.arrays.types import Array
from emit.stablehlo.record import Kind, Nature
from emit.stablehlo.registry import kind_of, nature, record_of
from emit.stablehlo.syntax import Op, Tree, Value, block_of
from emit.verify.differ.cases import Case, Traced, Tracer, is_literal, renamed, uses

_MOST_ELEMENTS = 2**20  # In the arguments and results of one batch.
_MOST_POOLED = 2**22  # Each batch of samples compiles the same few ops again.
_MOST_PIECES = 400
_MOST_REPEATS = 32  # Of one op of the text, in a loop or in a function that is called again and again.
_SAMPLE = 1024
_LONGEST_CHAIN = 3
LARGEST_PIECE = _LONGEST_CHAIN + 1


class Cut(Enum):
    """Ops with the same name, types and attributes have one form, and compile alike."""

    ALONE = auto()  # The first op of each form, and a sample of the values of every further elementwise op.
    REPEATS = auto()  # The further ops of each form that are not elementwise.
    CHAINS = auto()  # The first of each form of an op with those that feed it.


class _Lane(NamedTuple):
    """Pieces that are batched together. So a branch that only some inputs take changes few of the batches."""

    cut: Cut
    is_pooled: bool
    is_unusual: bool


@dataclass(frozen=True)
class _Step:
    """An op as it ran. For each value that it uses, `sources` has the array or else the small constant."""

    op: Op
    sources: tuple[Array | Op, ...]
    form: Hashable


@dataclass(frozen=True)
class Piece:
    """Pieces with the same `pool` are one elementwise op on further values, and can run as one long vector."""

    case: Case
    op: Op  # The last, with the types that it has in the module.
    pool: Hashable = None


def pooled(cases: Sequence[Case]) -> Case:
    """Pooling matters because a compiler's time goes by the number of ops."""
    if len(cases) == 1:
        return cases[0]
    inputs = [np.concatenate(arrays) for arrays in zip(*(case.inputs for case in cases), strict=True)]
    return _on_vectors(cases[0].block.ops[0], dict(zip(cases[0].block.arguments, inputs, strict=True)))


def _on_vectors(op: Op, vectors: dict[Value, Array]) -> Case:
    names = {value: replace(value, shape=vector.shape) for value, vector in vectors.items()}
    arguments = list(names.values())
    copy = renamed(op, names)
    copy.results[0].shape = arguments[0].shape
    return Case(block_of(arguments, [copy], copy.results), list(vectors.values()))


def _sampled(op: Op, used: list[Traced], shape: tuple[int, ...]) -> Piece:
    """Evenly spaced elements, and those at which each operand is least, greatest, nearest to 0, or NaN."""
    arrays = {value: np.broadcast_to(traced.array, shape) for value, traced in zip(op.operands, used, strict=True)}
    places = np.arange(min(prod(shape), _SAMPLE))
    if prod(shape) > _SAMPLE:
        places = places * prod(shape) // _SAMPLE
        for number, array in enumerate(array for array in arrays.values() if 0 not in array.strides):
            values = array.astype(np.float32) if array.dtype.kind == "V" or array.dtype == np.float16 else array.real
            places[3 * number : 3 * number + 3] = values.argmin(), values.argmax(), np.abs(values).argmin()
    index = np.unravel_index(places, shape) if shape else None
    case = _on_vectors(op, {value: array[index] for value, array in arrays.items()})
    slots = tuple(list(arrays).index(value) for value in op.operands)
    return Piece(case, op, (op.name, repr(op.attributes), slots, *(v.element for v in (*op.operands, *op.results))))


class Pieces(Tracer):
    """Hands `judge` one batch after another. Other inputs give the same batches, so each is compiled once."""

    def __init__(
        self, tree: Tree, cuts: Collection[Cut], judge: Callable[[Cut, list[Piece]], None], usual: Collection[object]
    ) -> None:
        """`usual` are the ops of the text that the first inputs ran."""
        super().__init__(tree)
        self._judge = judge
        self._cuts = cuts
        self._usual = usual
        self._batches: dict[_Lane, list[Piece]] = {}
        self._elements: Counter[_Lane] = Counter()
        self._compiled: Counter[_Lane] = Counter()
        self._forms: set[Hashable] = set()
        self.repeats: Counter[object] = Counter()  # How often each op of the text ran.

    def run(self, case: Case) -> list[Array]:
        """Returns the case's results, in its own types."""
        results = [traced.array for traced in self.trace(case)]
        for lane in sorted(self._batches, key=lambda lane: lane.cut.value):
            self._flush(lane)
        return results

    def record(self, op: Op, used: list[Traced], results: list[Traced]) -> None:
        kind = kind_of(op)
        chains: list[tuple[_Step, ...]] = [traced.note or () for traced in used]
        literals = [chain[0].op if chain and is_literal(chain[-1].op) else None for chain in chains]
        has_chains = Cut.CHAINS in self._cuts
        sources = tuple(literal or traced.array for literal, traced in zip(literals, used, strict=True))
        step = _Step(op, sources, (_form(op), tuple(map(bool, literals))))
        feeding = [(index, chain) for index, chain in enumerate(chains) if chain and not literals[index]]
        # A compiler fuses through moves and conversions, so a chain runs on through them.
        passes_on = (kind is Kind.MOVE or op.kind == "convert") and len(feeding) == 1
        for result in results if has_chains or op.kind == "constant" else ():
            result.note = (*feeding[0][1], step)[-_LONGEST_CHAIN:] if passes_on and has_chains else (step,)
        if op.kind == "constant" or not results or nature(op) is Nature.COMPOUND:
            return

        self.repeats[op.mlir] += 1
        if self._is_new(step.form):
            self._take(Cut.ALONE, lambda: _piece((step,)))
        elif self.repeats[op.mlir] > _MOST_REPEATS or not results[0].array.size:
            pass
        elif kind is Kind.ELEMENTWISE and "broadcast_dimensions" not in op.attributes:
            self._take(Cut.ALONE, lambda: _sampled(op, used, results[0].array.shape))
        elif kind is not Kind.MOVE or record_of(op).uses(op):
            self._take(Cut.REPEATS, lambda: _piece((step,)))
        for index, chain in feeding if has_chains else ():
            is_bounded = chain[0].op.kind != "constant" and nature(chain[0].op) is not Nature.COMPOUND
            if is_bounded and self._is_new((*(link.form for link in chain), step.form, index)):
                self._take(Cut.CHAINS, lambda: _piece((*chain, step)))  # noqa: B023

    def _is_new(self, form: Hashable) -> bool:
        is_new = form not in self._forms
        self._forms.add(form)
        return is_new

    def _take(self, cut: Cut, make: Callable[[], Piece]) -> None:
        if cut not in self._cuts:
            return
        piece = make()
        block = piece.case.block
        lane = _Lane(cut, piece.pool is not None, bool(self._usual) and piece.op.mlir not in self._usual)
        self._batches.setdefault(lane, []).append(piece)
        self._elements[lane] += sum(prod(size or 0 for size in v.shape) for v in (*block.arguments, *block.results))
        self._compiled[lane] += piece.pool is None
        most = _MOST_POOLED if lane.is_pooled else _MOST_ELEMENTS
        if self._elements[lane] > most or self._compiled[lane] >= _MOST_PIECES:
            self._flush(lane)

    def _flush(self, lane: _Lane) -> None:
        batch, self._batches[lane] = self._batches[lane], []
        self._elements[lane] = self._compiled[lane] = 0
        if batch:
            self._judge(lane.cut, batch)


def _form(op: Op) -> Hashable:
    types = tuple((value.shape, value.element) for value in (*op.operands, *op.results))
    inside = tuple(_form(inner) for block in op.regions for inner in block.ops)
    return op.name, types, "" if op.kind == "constant" else repr(op.attributes), inside


def alone(op: Op, used: Sequence[Traced]) -> Case:
    """One op on the values that it got."""
    return _piece((_Step(op, tuple(traced.array for traced in used), None),)).case


def _piece(steps: tuple[_Step, ...]) -> Piece:
    """It has arguments of its own, or a compiler would merge it with its neighbours and so return its inside."""
    names: dict[Value, Value] = {}
    arguments, inputs, ops = [], [], []
    for step in steps:
        for value, source in zip(uses(step.op), step.sources, strict=True):
            if value in names:
                continue
            if isinstance(source, Op):
                ops.append(renamed(source, names))
            else:
                names[value] = replace(value, shape=source.shape)
                arguments.append(names[value])
                inputs.append(source)
        ops.append(renamed(step.op, names))
    return Piece(Case(block_of(arguments, ops, ops[-1].results), inputs), ops[-1])
