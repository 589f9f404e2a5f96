"""Judges a module's pieces, and keeps those that fail, those that were refused, and the one that crashed."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass, replace
from math import isqrt, prod

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.limits import MOST_WORK, elements
from emit.inputs.kinds import LARGE, SPARSE, Slot, draw
from emit.stablehlo.allowances import accumulator
from emit.stablehlo.numbers import width
from emit.stablehlo.products import operand_formats
from emit.stablehlo.profile import Profile
from emit.stablehlo.record import Kind, Nature, Use
from emit.stablehlo.registry import kind_of, nature, record_of
from emit.stablehlo.syntax import Op
from emit.verify.differ import radius
from emit.verify.differ.bench import Bench
from emit.verify.differ.cases import Case, joined
from emit.verify.differ.comparison import Finding, measured
from emit.verify.differ.pieces import Cut, Piece, Pieces, pooled
from emit.verify.differ.report import Scores

_MOST_KEPT = 3
_LONG_SUM = 4096  # Past this length, or in a narrow type, a sum's bound can hide a lost term.
_PROBES = 3


@dataclass(frozen=True)
class Suspect:
    """A piece that failed in a batch."""

    op: Op
    finding: Finding
    kind: str
    share: float


class OpJudge:
    def __init__(self, bench: Bench, scores: Scores, seed: int) -> None:
        self._bench = bench
        self.scores = scores
        self._seed = seed
        self._sums: dict[object, Piece] | None = {}  # By op of the text.
        self._usual: set[object] = set()
        self.passed = 0
        self.refused: Counter[str] = Counter()  # Single ops, by name.
        self.has_refused_rounding = False
        self.alone: dict[object, tuple[Op, str, float]] = {}  # By op of the text: the kind and share of its worst miss.
        self.suspects: list[Suspect] = []  # The fewest ops first; then the first kind, and the worst miss.
        self.work = 0  # Of the evaluator, on the last inputs.

    def judge(self, case: Case, kind: str, cuts: Collection[Cut], most_work: int = MOST_WORK) -> list[Array]:
        """Returns the case's results in its own types."""
        pieces = Pieces(self._bench.tree, cuts, lambda cut, batch: self._judge_pieces(cut, batch, kind), self._usual)
        pieces.most_work = most_work
        results = pieces.run(case)
        self.work, self._usual = pieces.work, self._usual or set(pieces.repeats)
        return results

    def probe_sums(self) -> bool:
        """Gives each loose sum met so far sparse whole numbers, on which it has to be exact. False if there is none."""
        sums = list((self._sums or {}).values())
        self._sums = None
        for variant in range(_PROBES if sums else 0):
            self.scores.begin(SPARSE)
            random = np.random.default_rng([self._seed, variant])
            self._judge_batch(
                Cut.ALONE, [_on_sparse(piece, self._bench.profile, random, variant) for piece in sums], SPARSE
            )
        return bool(sums)

    def _judge_pieces(self, cut: Cut, pieces: list[Piece], kind: str) -> None:
        """What a device may lose of a product's operands can hide a fault, so it also gets ones that it holds."""
        self._judge_batch(cut, pieces, kind)
        profile = self._bench.profile
        if held := [replace(piece, case=case) for piece in pieces if (case := on_held(piece.case, profile))]:
            self._judge_batch(cut, held, kind)

    def _judge_batch(self, cut: Cut, pieces: list[Piece], kind: str) -> None:
        groups: dict[Hashable, list[Piece]] = {}
        for number, piece in enumerate(pieces):
            groups.setdefault(piece.pool or number, []).append(piece)
        cases = [pooled([piece.case for piece in group]) for group in groups.values()]
        got = self._bench.run(joined(cases), keep=cut is not Cut.REPEATS)
        if got is None:
            # One op that it cannot take alone should not cost the verdict on the others.
            names = dict.fromkeys(piece.op.name for piece in pieces)
            for name in names if len(names) > 1 else ():
                self._judge_batch(cut, [piece for piece in pieces if piece.op.name == name], kind)
            if len(names) == 1 and cut is not Cut.CHAINS:
                self.refused.update(piece.op.name for piece in pieces)
                self.has_refused_rounding |= any(nature(piece.op).rounds for piece in pieces)
            return
        if self._sums is not None and cut is Cut.ALONE:
            self._sums |= {piece.op.mlir: piece for piece in pieces if is_loose_sum(piece.op, self._bench.profile)}
        for group, case in zip(groups.values(), cases, strict=True):
            results = [got.pop(0) for _ in case.block.results]
            finding, share = self._compare(case, results, kind, is_counted=True)
            if share <= 1:
                self.passed += len(group)
            elif len(group) == 1:
                self._keep(Suspect(group[0].op, finding, kind, share))
            else:
                for piece, part in zip(group, _parts(group, results[0]), strict=True):
                    finding, share = self._compare(piece.case, [part], kind, is_counted=False)
                    if share > 1:
                        self._keep(Suspect(piece.op, finding, kind, share))

    def _compare(self, case: Case, got: list[Array], kind: str, is_counted: bool) -> tuple[Finding, float]:
        expected = radius.expect(self._bench.tree, case, got, self._bench.profile, is_extreme=kind == LARGE)
        found = [measured("", "", kind, *pair) for pair in zip(got, expected, strict=True)]
        for measurement, judged in found if is_counted else ():
            self.scores.count(measurement, judged)
        return Finding(case, got, expected), max(measurement.share for measurement, _ in found)

    def _keep(self, suspect: Suspect) -> None:
        op = suspect.op
        if suspect.finding.case.is_one_op and suspect.share > self.alone.get(op.mlir, (op, "", 0.0))[2]:
            self.alone[op.mlir] = op, suspect.kind, suspect.share
        kinds = list(self.scores.kinds)
        self.suspects.append(suspect)
        self.suspects.sort(key=lambda kept: (len(kept.finding.case.working), kinds.index(kept.kind), -kept.share))
        del self.suspects[_MOST_KEPT:]


def _parts(group: list[Piece], vector: Array) -> Iterator[Array]:
    return iter(np.split(vector, np.cumsum([piece.case.inputs[0].size for piece in group[:-1]])))


def _length(op: Op) -> int:
    fan_in = max((use.fan_in or 0 for use in record_of(op).uses(op).values()), default=0)
    most = max(elements([value]) for value in op.operands)
    return fan_in or max(prod(op.get("window_dimensions", ())), most // max(1, elements(op.results)))


def is_loose_sum(op: Op, profile: Profile) -> bool:
    if nature(op) is not Nature.SUM:
        return False
    if accumulator(op, profile):
        return True
    is_narrow = bool(op.regions) and width(op.results[0].element) <= 16
    return _length(op) > (8 if is_narrow else _LONG_SUM)


def on_held(case: Case, profile: Profile) -> Case | None:
    """With operands that the device's products hold exactly. None if they hold all."""
    products = (op for op in case.block.ops if kind_of(op) is Kind.PRODUCT)
    if not (forms := [form for op in products for form in operand_formats(op, profile) if form]):
        return None
    coarsest = max(forms, key=lambda form: form.loss)
    with np.errstate(all="ignore"):
        return Case(case.block, [coarsest.held(array) if array.dtype == np.float32 else array for array in case.inputs])


def _on_sparse(piece: Piece, profile: Profile, random: np.random.Generator, variant: int) -> Piece:
    """In a narrow type, about 64 of each sum's terms are not 0."""
    op, case = piece.op, piece.case
    gaps = isqrt(_length(op)) // 4 if kind_of(op) is Kind.PRODUCT else _length(op) // 32
    is_narrow = width(accumulator(op, profile) or op.results[0].element) <= 16
    use = Use(fan_in=max(1, gaps)) if is_narrow else Use()
    terms = [op.operands[number] for number in record_of(op).rounding.terms or ()]
    inputs = [
        draw(SPARSE, Slot(array.shape, value.element, use), random, variant) if value in terms and array.ndim else array
        for value, array in zip(case.block.arguments, case.inputs, strict=True)
    ]
    return replace(piece, case=Case(case.block, inputs))
