"""Finds the lines at which a module first departs from another, whatever its names. It locates, and never proves."""

from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from emit.mlir.tree import Block, Op, Tree, Value
from emit.proof.networks.structure import Fingerprints, span


class _Numbered(NamedTuple):
    op: Op
    number: int
    inputs: list[int]


class _Function:
    """Values of two functions have the same number if they are computed alike from the same arguments."""

    def __init__(self, block: Block, fingerprints: Fingerprints) -> None:
        self.fingerprint, self._fingerprints = fingerprints.of_block(block), fingerprints
        self.signature = [[(each.shape, each.element) for each in side] for side in (block.arguments, block.results)]
        self.ops: list[_Numbered] = []
        self._numbers: dict[Value, int] = {}
        self.results = self._number(block, 0)
        self.counts = Counter(each.number for each in self.ops)

    def _number(self, block: Block, seed: int) -> list[int]:
        numbers = self._numbers
        numbers.update({value: hash((seed, index)) for index, value in enumerate(block.arguments)})
        for op in block.ops:
            head = hash(self._fingerprints.of_op(replace(op, regions=(), captured=()), numbers))
            inner = [each for at, region in enumerate(op.regions) for each in self._number(region, hash((head, at)))]
            number = hash((head, *inner))
            self.ops.append(_Numbered(op, number, [*(numbers[value] for value in op.operands), *inner]))
            numbers.update({value: hash((number, index)) for index, value in enumerate(op.results)})
        return [numbers[value] for value in block.results]

    def extra(self, other: "_Function") -> list[_Numbered]:
        return [each for each in self.ops if self.counts[each.number] > other.counts[each.number]]

    def first_extra(self, other: "_Function") -> list[Op]:
        """Those that do not merely follow from an earlier difference."""
        extra = self.extra(other)
        new = {self._numbers[value] for each in extra if each.number not in other.counts for value in each.op.results}
        return [each.op for each in extra if new.isdisjoint(each.inputs)]


class Departures:
    def __init__(self, theirs: Tree, ours: Tree) -> None:
        self._tree, self._theirs, self._ours = theirs, _functions(theirs), _functions(ours)
        self._mains = self._theirs[theirs.entry], self._ours[ours.entry]

    def is_alike(self, their_result: int, our_result: int) -> bool:
        return self._mains[0].results[their_result] == self._mains[1].results[our_result]

    def lines(self) -> list[int]:
        known = {each.fingerprint for each in self._ours.values()}
        changed = {symbol: each for symbol, each in self._theirs.items() if each.fingerprint not in known}
        found: list[int] = []
        for symbol, function in changed.items():
            first, last = span(self._tree, symbol)
            if not (peers := [each for each in self._ours.values() if each.signature == function.signature]):
                found.append(first)
                continue
            extra = function.first_extra(_nearest(function, peers))
            # A call of a changed function is not itself the change.
            found += [op.line for op in extra if op.callee not in changed] if extra else [last]
        return sorted(set(found))


def _nearest(function: _Function, peers: list[_Function]) -> _Function:
    return min(peers, key=lambda peer: (len(function.first_extra(peer)), len(function.extra(peer))))


def _functions(tree: Tree) -> dict[str, _Function]:
    fingerprints = Fingerprints(tree)
    return {symbol: _Function(block, fingerprints) for symbol, block in tree.functions.items()}
