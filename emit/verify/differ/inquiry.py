"""The order in which `diff` questions a back end, and the obligations that a pass has to meet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, product

from emit.arrays.binding import few
from emit.arrays.types import Array
from emit.backends.protocol import BackendError
from emit.evaluator.limits import STEP_WORK, LimitError
from emit.evidence import Obligation, Standing
from emit.inputs.arguments import Seeder
from emit.inputs.kinds import (
    FEW,
    INDICES,
    INTEGERS,
    LARGE,
    NON_FINITE,
    ORDINARY,
    SIGNED_ZEROS,
    SPARSE,
    SPECIAL_VARIANTS,
    TIES,
    TINY,
    UNIFORM,
)
from emit.stablehlo.allowances import roundoff
from emit.stablehlo.numbers import is_inexact, unit
from emit.stablehlo.record import Kind
from emit.stablehlo.registry import kind_of, nature
from emit.verify.differ import spread
from emit.verify.differ.bench import Bench, DiedError
from emit.verify.differ.blame import Blame
from emit.verify.differ.cases import Case
from emit.verify.differ.comparison import Finding, measured, misses
from emit.verify.differ.ops import OpJudge
from emit.verify.differ.own_sums import with_own_sums
from emit.verify.differ.pieces import LARGEST_PIECE, Cut
from emit.verify.differ.report import Scores
from emit.verify.differ.results import SHALLOW, Judge, Judgement
from emit.verify.differ.sight import CLOSE, Sight
from emit.verify.report import Failure

GIVEN = "given"
EXTREME = (NON_FINITE, SIGNED_ZEROS, LARGE, TINY)
_FURTHER_VARIANTS = range(4, 20)
_SPARE_SETS = ((SPARSE, 0), (SPARSE, 1), (ORDINARY, 0), (ORDINARY, 1), (ORDINARY, 2))

# Of the evaluator's work on one set of inputs. Past the first, further sets are compared with the evaluator's own
# answer before any bound is measured. Past the second, a deep module gets no worst-case bounds.
_SMALL = 2**21
_MEDIUM = 2**24
_FEW_ELEMENTS = 32  # An argument with fewer needs more sets to meet each hard value.


class Inquiry:
    def __init__(self, bench: Bench, names: Sequence[str], seed: int) -> None:
        self._bench = bench
        self._tree = bench.tree
        self._seed = seed
        ops = list(self._tree.ops())
        self._is_shallow = len(ops) <= SHALLOW
        self._has_loops = any(op.kind == "while" for op in ops)
        rounding = [op for op in ops if kind_of(op) is not Kind.CONTROL and nature(op).rounds]
        coarsest = max((unit(v.element) for op in rounding for v in op.results if is_inexact(v.element)), default=0.0)
        coarsest = max([coarsest, *(roundoff(op, bench.profile) for op in rounding)])
        self._is_narrow = coarsest >= unit("f16")
        self._sights = [Sight(name, coarsest) for name in names]
        self._work = 0
        self._kind = ""  # That is being tried.
        self._missed: tuple[Finding, Judgement, str] | None = None  # The first set on which the results are wrong.
        self._mild: Finding | None = None  # The first set that is not extreme.
        self._open: dict[str, Obligation] = {}
        self.scores = Scores()
        self.ops = OpJudge(bench, self.scores, seed)
        self.blame = Blame(bench)
        self.first: Finding | None = None  # The first set, right or wrong.
        self.failure: Failure | None = None
        self.notes: dict[str, None] = {}

    def run(self, seeder: Seeder, kinds: Sequence[str], spare: Seeder) -> None:
        """`spare` draws further sets, if those that were asked for cannot show a wrong result."""
        try:
            for kind, inputs in self._sets(seeder, kinds):
                self._try(kind, inputs)
            has_loose_sums = self.ops.probe_sums()
            self._look_closer(spare, () if spare is not seeder else kinds)
            if has_loose_sums:
                self._replay_sums()
        except DiedError as death:
            self._note_death(death)
        try:
            if self.ops.suspects:
                self.blame.among(self.ops.suspects, Judge(self._bench, self._seed))
            elif self._missed:
                self.blame.within(*self._missed, Judge(self._bench, self._seed, self._missed[2] in EXTREME))
        except DiedError as death:  # What was found until then stands.
            self.failure = self.failure or Failure.of(death.error)

    def obligations(self) -> list[Obligation]:
        """Those beyond the measurements."""
        found = list(self._open.values())
        if self.failure or not self.scores.passed:
            return found
        unseen = [sight.name for sight in self._sights if not sight.is_seen]
        reason = (
            f"on every set of inputs, rounding could explain an error as large as {few(unseen)} itself. "
            "Give inputs that are better conditioned, or compute in a wider type."
        )
        found.append(_owed("a wrong result would have been seen", reason if unseen else ""))
        loose = [sight.name for sight in self._sights if not sight.is_close]
        refusal = f"the back end refused {', '.join(sorted(self.ops.refused))} alone, and"
        reason = ""
        if self.ops.refused and loose:
            reason = (
                f"{refusal} the results are too far from the truth to vouch for that, in {few(loose)}. "
                "Have it take one op at a time, or compute in a wider type."
            )
        elif self.ops.has_refused_rounding and not any(is_inexact(v.element) for v in self._tree.main.results):
            reason = f"{refusal} integers and flags seldom show a small error. Return the floats behind them too."
        found.append(_owed("every op is right", reason))
        return found

    def _sets(self, seeder: Seeder, kinds: Sequence[str]) -> Iterator[tuple[str, list[Array]]]:
        for kind in kinds:
            yield kind, seeder.draw(ORDINARY if kind == GIVEN else kind)
            if kind in (GIVEN, ORDINARY):
                continue
            has_few = min(seeder.slots[place].size for place in seeder.varied(kind)) < _FEW_ELEMENTS
            count = min(4 if has_few else 2, 2 * _SMALL // max(1, self._work))
            if all(seeder.slots[place].size < FEW for place in seeder.varied(kind)):
                count = min(12, 2 * _SMALL // max(1, self._work))
            if kind == INDICES and has_few:  # The start of a slice is one value in each set.
                count = min(22 if self._work <= _SMALL else 12, 8 * _MEDIUM // max(1, self._work))
            for variant in range(1, count):
                yield kind, seeder.draw(kind, variant)
            if 1 < count <= SPECIAL_VARIANTS.get(kind, 0):
                yield kind, seeder.draw(kind, SPECIAL_VARIANTS[kind])
            if self._work <= 4 * _MEDIUM:
                yield from ((kind, seeder.draw(kind, variant)) for variant in UNIFORM.get(kind, ()))

    def _try(self, kind: str, inputs: list[Array], is_spare: bool = False) -> None:
        try:
            self._judge_set(kind, Case(self._tree.main, inputs), is_spare)
        except LimitError:
            if self.first is None:
                raise
            self.notes[f"Some {kind} inputs keep a loop running, and were left out."] = None

    def _judge_set(self, kind: str, case: Case, is_spare: bool) -> None:
        is_first = self.first is None
        if self._has_loops and not is_first:  # The back end might not end either.
            self.ops.judge(case, kind, (), most_work=16 * max(self._work, 256 * STEP_WORK))
        self._kind = kind
        self.scores.begin(kind)
        # Measured before the back end compiles, which can then use the same memory.
        known = self._measure(case) if is_first and not case.is_one_op else None
        got = self._run_module(case)
        cuts = set() if is_spare else self._cuts(case, is_first)
        typed = self.ops.judge(case, kind, cuts)
        self._work = self._work or self.ops.work
        judgement = self._judge_results(
            Judge(self._bench, self._seed, kind in EXTREME, known), case, got, typed, is_spare
        )
        run = Finding(case, got, judgement.expected)
        is_first_miss = judgement.standing is not Standing.MET and not self._missed
        self._take_in(run, judgement, is_spare)
        says_little = is_first and 2 * sum((sight.share or 0) > CLOSE for sight in self._sights) > len(self._sights)
        more = {Cut.ALONE, Cut.REPEATS, *(() if kind in EXTREME else [Cut.CHAINS])} - cuts
        if (says_little or is_first_miss) and more and not self.ops.suspects:
            self.ops.judge(case, kind, more)

    def _measure(self, case: Case) -> spread.Spread:
        return spread.measure(self._tree, case, self._seed, profile=self._bench.profile)

    def _run_module(self, case: Case) -> list[Array]:
        try:
            return self._bench.run_module(case.inputs)
        except BackendError as error:
            raise DiedError(error, case) from None

    def _note_death(self, death: DiedError) -> None:
        self.failure = Failure.of(death.error, kind=self._kind)
        self.scores.leave_open(self._kind)
        self.blame.after(death, self._seed)

    def _cuts(self, case: Case, is_first: bool) -> set[Cut]:
        # A reproducer is this small, and must fail by the same bounds that found it.
        is_small = len(case.working) <= LARGEST_PIECE and not any(op.callee for op in case.block.ops)
        if is_first:
            has_chains = self._kind not in EXTREME and (is_small or self._is_narrow)
        else:
            has_chains = self._work <= _SMALL and (self._kind not in EXTREME or self._kind == LARGE)
        cuts = {Cut.ALONE, Cut.CHAINS} if has_chains else {Cut.ALONE}
        return cuts | ({Cut.REPEATS} if self._is_narrow and is_first else set())

    def _judge_results(
        self, judge: Judge, case: Case, got: list[Array], typed: list[Array], is_spare: bool
    ) -> Judgement:
        is_measured = self._sights[0].share is not None
        is_wanted = is_spare or (self._kind == SPARSE and not all(sight.is_close for sight in self._sights))
        if is_measured and self._work > _SMALL and not (is_wanted or case.is_one_op):
            triples = zip(self._sights, typed, case.block.results, strict=True)
            expected = [sight.beside(array, value.element) for sight, array, value in triples]
            if not misses(got, expected):
                return Judgement(Standing.MET, expected)
        by_element = self._is_shallow or (self._work <= _MEDIUM and not is_measured)
        return judge(case, got, by_element, typed)

    def _take_in(self, run: Finding, judgement: Judgement, is_spare: bool) -> None:
        kind = self._kind
        for sight, got, expected in zip(self._sights, run.got, run.expected, strict=True):
            measurement, judged = measured("module", sight.name, kind, got, expected)
            self.scores.count(measurement, judged)
            self.scores.show(measurement)
            if kind not in EXTREME:
                sight.add(got, expected)
            elif self.first is None:  # With no milder inputs, these have to be the evidence.
                sight.is_blurred = True
        if judgement.standing is Standing.BROKEN:
            self._missed = self._missed or (run, judgement, kind)
        elif judgement.standing is Standing.OPEN and not is_spare:
            self._open.setdefault(kind, _owed(f"the results are right on {kind} inputs", judgement.reason))
            self.scores.leave_open(kind)
        elif judgement.reason and self.first is None:
            self.notes[judgement.reason] = None
        self.first = self.first or run
        self._mild = self._mild or (None if kind in EXTREME else run)

    def _look_closer(self, spare: Seeder, tried: Sequence[str]) -> None:
        """Where rounding could hide a wrong result, tries inputs on which it cannot."""
        for kind, variant in _SPARE_SETS:
            is_seen = all(sight.is_seen for sight in self._sights)
            is_close = all(sight.is_close for sight in self._sights)
            is_wanted = not is_seen or (kind == SPARSE and kind not in tried and not is_close)
            if self.scores.passed and is_wanted and spare.varied(kind) and (variant or kind not in tried):
                with suppress(LimitError):
                    self._try(kind, spare.draw(kind, variant), is_spare=True)
        # A comparison of two scalars can be false on every set so far, and zeros would then pass.
        further = product(_FURTHER_VARIANTS, [kind for kind in (ORDINARY, TIES, INTEGERS) if kind in tried])
        for variant, kind in islice(further, 2 * _SMALL // max(1, self._work)):
            is_thin = self.ops.refused or any(sight.is_thin for sight in self._sights)
            if self.scores.passed and spare.slots and is_thin:
                self._try(kind, spare.draw(kind, variant), is_spare=True)

    def _replay_sums(self) -> None:
        run = self._mild
        if run and self.scores.passed and not all(sight.is_seen for sight in self._sights):
            replayed = with_own_sums(self._bench, run.case)
            for sight, got, own, expected in zip(self._sights, run.got, replayed, run.expected, strict=True):
                sight.add_replay(got, own, expected.dtype)


def _owed(claim: str, obstacle: str) -> Obligation:
    return Obligation(claim, Standing.OPEN if obstacle else Standing.MET, obstacle)
