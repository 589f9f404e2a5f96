"""Settles whether one function refines another: by proof, step by step, or by an input at which they differ."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np

from emit.arrays.binding import describe
from emit.errors import EmitError, UnsupportedError
from emit.evaluator.limits import cost
from emit.evidence import Obligation, Standing
from emit.inputs.assumptions import Assume, Interval, read_assumptions
from emit.mlir.program import Program, same_types
from emit.mlir.tree import read_tree
from emit.proof.equivalence import readers
from emit.proof.equivalence.cuts import Failure, Ledger, Proved
from emit.proof.equivalence.flat import flatten
from emit.proof.equivalence.landmarks import Landmarks, find_landmarks
from emit.proof.equivalence.match import Matcher
from emit.proof.equivalence.report import IS_STABLE, REFINES, EquivReport
from emit.proof.equivalence.search import Difference, Pair, Places, simplified
from emit.proof.equivalence.stability import coarse_decision, first_unstable, may_be_unstable, own_lines
from emit.proof.equivalence.steps import ANYTHING, Fact, tied_shapes
from emit.proof.equivalence.trials import Arrays, Trials
from emit.proof.limits import PROOF_STEPS, SEARCH_STEPS, Budget, Deadline, OutOfTimeError, UndecidedError
from emit.proof.networks.structure import span
from emit.proof.terms import signs
from emit.stablehlo.numbers import is_inexact, rounded
from emit.stablehlo.syntax import Tree, Value

_SMALL = 80  # Ops in both modules. So few are first tried in one step.
_NETWORK = 1000
_NETWORK_TRIALS = 5
_STEPS_AN_OP = 2000
_MAX_FAILURES = 3
_GLARING = 1000  # Roundings. A first look at a network heeds no smaller gap.
_CHEAP = 2**23  # Elements that a run reads and writes, if it is to be made dozens of times.


def judge(
    subject: str,
    before: Program,
    after: Program,
    *,
    assume: Assume = None,
    non_finite: bool = False,
    deadline: Deadline,
    trusts_custom_calls: bool = True,
    finds_lines: bool = True,
) -> EquivReport:
    """Raises EmitError if the signatures differ. A custom call read from HLO lacks attributes, so is not trusted.

    Without `finds_lines`, a network is searched before it is proved, and a refutation does not wait to learn its lines.
    """
    _require_same_signature(before, after)
    assumed, names = read_assumptions(assume, before.inputs), tuple(spec.name for spec in before.inputs)
    try:
        trees = [read_tree(program.source, program.label, for_proof=True) for program in (before, after)]
        judgement = _Judgement(trees, len(before.outputs), assumed, non_finite, trusts_custom_calls, deadline)
        scope = [f"{names[place]} is in the range {interval}." for place, interval in assumed.items()]
        report = judgement.report(subject, finds_lines)
        return replace(report, names=names, scope=(*report.scope, *scope))
    except (UndecidedError, UnsupportedError, OutOfTimeError) as error:
        return EquivReport.stopped(subject, error, names=names)


def _require_same_signature(before: Program, after: Program) -> None:
    for what, first, second in (("argument", before.inputs, after.inputs), ("result", before.outputs, after.outputs)):
        start = f"{before.label} and {after.label} differ in their signatures: "
        for place, (own, other) in enumerate(zip(first, second, strict=False)):
            if not same_types([own], [other]):
                raise EmitError(f"{start}{what} {place} is {describe([own])} before, and {describe([other])} after")
        if len(first) != len(second):
            raise EmitError(f"{start}the number of {what}s is {len(first)} before, and {len(second)} after")


class _Judgement:
    def __init__(
        self,
        trees: Sequence[Tree],
        count: int,
        assumed: dict[int, Interval],
        is_strict: bool,
        trusts: bool,
        deadline: Deadline,
    ) -> None:
        self._trees = trees
        self._flats = [flatten(tree) for tree in trees]
        self._assumed = assumed
        self._is_strict = is_strict
        self._deadline = deadline
        self._ops = sum(len(flat.block.ops) for flat in self._flats)
        self._budget = Budget(PROOF_STEPS + _STEPS_AN_OP * self._ops, deadline)
        self._search = Budget(SEARCH_STEPS, deadline)
        self._ledger = Ledger()
        self._trusts = trusts
        arguments = self._flats[0].block.arguments
        self._given = [self._fact(value, assumed.get(place)) for place, value in enumerate(arguments)]
        self._trials = Trials(self._flats[0].runnable, assumed, tied_shapes(self._flats[0].tree, self._budget))
        devices = range(max(1, *(len(tree.copies) for tree in trees)))
        # A result that is right on one device alone is not right.
        places = (
            [t.copies[d % len(t.copies)][n] if t.copies else n for t in trees] for d in devices for n in range(count)
        )
        self._pairs = list(dict.fromkeys((own, other) for own, other in places))
        self._tried = 0

    def _fact(self, value: Value, within: Interval | None) -> Fact:
        if within:
            return Fact(signs.between(within.low, within.high), within=within)
        return ANYTHING if self._is_strict and is_inexact(value.element) else Fact()

    def _matcher(self) -> Matcher:
        first, second = self._flats
        return Matcher(
            first, second, self._given, self._is_strict, self._trusts, self._budget, self._ledger, self._ops > _SMALL
        )

    def report(self, subject: str, finds_lines: bool) -> EquivReport:
        matcher, failures, stop, found = self._matcher(), dict[int, Failure](), None, None
        try:
            is_small = self._ops <= _SMALL
            matcher.walk(guesses=is_small)
            failures = dict(matcher.failures(self._pairs) if is_small else islice(matcher.failures(self._pairs, ()), 1))
            if failures:
                found = self._difference(self._open_pairs(matcher), self._trials.first, _GLARING * (not is_small))
                if not (found or finds_lines or is_small or self._trials.is_large):
                    found = self._difference(self._open_pairs(matcher), self._trials.finite)
                is_placed = found and (is_small or self._trials.is_large or not finds_lines or matcher.misses)
                if not is_placed and ((landmarks := self._landmarks()) or not is_small):
                    matcher, failures = self._matcher(), {}
                    matcher.walk(landmarks, guesses=is_small or not landmarks)
                if not found:
                    failures = dict(islice(matcher.failures(self._pairs), _MAX_FAILURES))
        except UndecidedError as error:
            stop = str(error)
        except OutOfTimeError as error:
            if not found:  # Otherwise only the search for its lines was cut short.
                raise OutOfTimeError(f"{error}. {self._progress(matcher)}") from None
        if not (found or failures or stop):
            stop = self._objection(matcher)
        if not (found or failures or stop) and matcher.cuts.is_blurred and all(_is_cheap(f.tree) for f in self._flats):
            found = self._difference(self._pairs, self._trials.with_zeros)
        if not (found or failures or stop) and matcher.facts.forgiven:
            found = self._difference(self._pairs, self._trials.bad_indices, _GLARING)
        if not (found or failures or stop):
            return self._stability(subject, matcher)
        pairs = [pair for pair in self._pairs if pair[0] in failures] or self._pairs
        if found := found or self._difference(
            pairs, partial(self._hard_trials, [*failures.values(), *matcher.misses[:2]])
        ):
            own, other = (flat.block.results[place] for flat, place in zip(self._flats, found.places, strict=True))
            return self._broken(
                subject, REFINES, found, matcher.parting(matcher.nodes[0][own], matcher.nodes[1].get(other))
            )
        first = next(iter(failures.values()), None)
        reason = f"{stop or (first and first.outcome.reason)}. {self._progress(matcher)}"
        lines = first and self._with_returns(matcher.parting(first.first, first.second))
        return EquivReport.stopped(subject, reason, lines=lines)

    def _progress(self, matcher: Matcher) -> str:
        values = [value for op in self._flats[1].block.ops for value in op.results]
        proved = sum(matcher.nodes[1].get(value) in matcher.graph.first for value in values)
        return (
            f"Of the second module's {len(values)} values, {proved} are proved to be the first's, "
            f"and {self._tried} inputs were tried in vain"
        )

    def _objection(self, matcher: Matcher) -> str | None:
        """Why results that are proved equal may still not make the modules so."""
        if op := matcher.lost_effect:
            return f"{op} has an effect, which the other module is not shown to have"
        if any(tree.has_own_arguments for tree in self._trees):
            return "they are equal if every device is given the same arguments, but each may have its own"
        if op := readers.of_zero_signs(matcher.graph, matcher.facts, matcher.cuts.by_algebra):
            return f"{op} tells -0 from 0, and its operand is proved equal only as a number"
        if op := coarse_decision(self._flats[0].tree, self._flats[1].tree):
            return f"{op} decides on values that only the second module rounds to so short a float"
        return None

    def _hard_trials(self, failures: Sequence[Failure]) -> Iterator[Arrays]:
        for failure in failures:
            yield from self._trials.aimed(failure)
        yield from self._trials.finite()
        yield from self._trials.special() if self._is_strict else ()

    def _open_pairs(self, matcher: Matcher) -> list[Places]:
        """In a network, just the first result that is not matched, since it costs the least to run."""
        (first, second), (own, other) = matcher.nodes, (flat.block.results for flat in self._flats)
        found = [(a, b) for a, b in self._pairs if first[own[a]] is not second[other[b]]]
        found.sort(key=lambda pair: matcher.graph.order[first[own[pair[0]]]])
        return found[:1] if self._trials.is_large else found

    def _pair(self, pairs: Sequence[Places]) -> Pair:
        return Pair([flat.tree for flat in self._flats], [flat.written for flat in self._flats], pairs, self._search)

    def _difference(
        self, pairs: Sequence[Places], trials: Callable[[], Iterable[Arrays]], least: float = 0
    ) -> Difference | None:
        self._search.renew(SEARCH_STEPS * (1 + 4 * self._trials.is_large))
        found = pair = None
        with suppress(UndecidedError, MemoryError, EmitError):
            pair = self._pair(pairs)
            differ = partial(pair.difference, is_strict=self._is_strict, least=least)
            if found := next(filter(None, map(differ, trials())), None):
                found = simplified(found, differ, self._trials.is_valid)
        self._tried += pair.tried if pair else 0
        return found

    def _landmarks(self) -> Landmarks | None:
        return None if self._trials.is_dynamic else find_landmarks(self._flats, self._trials, self._deadline)

    def _broken(self, subject: str, claim: str, found: Difference, lines: Sequence[int]) -> EquivReport:
        pairs = zip(found.inputs, self._flats[0].block.arguments, strict=True)
        own = found.places[0]  # It may be one device's copy of a result.
        return EquivReport.of(
            subject,
            [*[Obligation(REFINES, Standing.MET)] * (claim != REFINES), Obligation(claim, Standing.BROKEN)],
            inputs=[rounded(np.asarray(array), value.element) for array, value in pairs],
            result=next((copy.index(own) for copy in self._trees[0].copies if own in copy), own),
            index=found.index,
            values=found.values,
            lines=self._with_returns(lines),
        )

    def _with_returns(self, lines: Sequence[int]) -> tuple[int, int]:
        """A module that has no op of its own there parts at its return."""
        first, second = (line or span(tree, tree.entry)[1] for line, tree in zip(lines, self._trees, strict=True))
        return first, second

    def _stability(self, subject: str, matcher: Matcher) -> EquivReport:
        """A network is first tried step by step."""
        steps = [step for step in self._ledger.proved.values() if may_be_unstable(step)]
        trees, notes, standing = [flat.tree for flat in self._flats], [], Obligation(IS_STABLE, Standing.MET)
        has_algebra = not all(step.is_verbatim for step in self._ledger.proved.values())
        self._search.renew(5 * SEARCH_STEPS)
        is_cheap = all(map(_is_cheap, trees))
        found, tried = self._instability() if is_cheap and steps else (None, 0)
        suspect, alone = first_unstable(steps, trees, self._search) if found or not tried else (None, 0)
        if suspect and not is_cheap:
            found, tried = self._instability()
        if found:
            return self._broken(subject, IS_STABLE, found, own_lines(suspect or max(steps, key=_length), matcher.graph))
        if suspect:
            doubt = "the step at lines {} and {} loses accuracy by itself".format(*own_lines(suspect, matcher.graph))
            notes += [f"On other operands {doubt}, but no input that was tried shows it."] * bool(tried)
            standing = (
                standing if tried else Obligation(IS_STABLE, Standing.OPEN, f"{doubt}, and the whole cannot be run")
            )
        elif steps and not tried and not alone:
            standing = Obligation(IS_STABLE, Standing.OPEN, "they are equal in exact arithmetic, but too large to run")
        notes += self._beyond_the_claim() if is_cheap and has_algebra and not self._is_strict else []
        scope = [
            *self._scope(matcher),
            *[f"Accuracy was compared in {tried + alone} runs, with inputs up to 1e4."] * bool(steps),
        ]
        return EquivReport.of(
            subject, [Obligation(REFINES, Standing.MET), standing], scope=tuple(scope), notes=tuple(notes)
        )

    def _instability(self) -> tuple[Difference | None, int]:
        found = pair = None
        most = None if self._ops <= _NETWORK else _NETWORK_TRIALS
        with suppress(UndecidedError, MemoryError, EmitError):
            pair = self._pair(self._pairs)
            trials = chain(islice(self._trials.moderate(), most), self._trials.large_integers())
            if found := next(filter(None, map(pair.instability, trials)), None):
                found = simplified(found, pair.instability, self._trials.is_valid)
        return found, pair.tried if pair else 0

    def _beyond_the_claim(self) -> list[str]:
        with suppress(UndecidedError, MemoryError, EmitError):
            differ = partial(self._pair(self._pairs).difference, is_strict=True, least=_GLARING)
            if found := next(filter(None, map(differ, self._trials.special(2))), None):
                values = "{} before and {} after".format(*found.values)
                return [f"With NaN, infinities or signed zeros a result is {values}. --non-finite shows the input."]
        return []

    def _scope(self, matcher: Matcher) -> Iterator[str]:
        findings = [step.outcome.findings for step in self._ledger.proved.values()]
        inputs = "Every input, with NaN, infinities and signed zeros" if self._is_strict else "Every finite input"
        sizes = ", at every size that the first module takes" * self._trials.is_dynamic
        yield f"{inputs}{sizes}. Arithmetic is exact, and integers wrap."
        yield from ["Every device is given the same arguments."] * any(tree.devices > 1 for tree in self._trees)
        yield from {re.sub(r"line \d+", "", line): line for found in findings[::-1] for line in found.scope}.values()
        yield from dict.fromkeys(str(fit) for flat in self._flats for fit in flat.expansions)
        literals = {literal: constant for found in findings for literal, constant in found.literals.items()}
        if literals := literals | matcher.graph.spellings.literals:
            yield f"Correctly rounded literals: {'; '.join(f'{a} is {b}' for a, b in islice(literals.items(), 8))}."
        if matcher.facts.forgiven:
            line = matcher.graph.maker[matcher.facts.forgiven[0]].line
            yield f"Only indices in range. Others make a NaN at line {line}, and what follows is tried but not proved."


def _is_cheap(tree: Tree) -> bool:
    with suppress(UnsupportedError):
        return cost(tree).work <= _CHEAP
    return False


def _length(step: Proved) -> int:
    return len(step.cone.blocks[0].ops)
