"""What running a module on a back end found. `check`, `diff` and `conform` all report with these."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from tabulate import tabulate

from emit.arrays.types import Array
from emit.backends.protocol import BackendError
from emit.errors import EmitError
from emit.evidence import Obligation, Standing, standing_of
from emit.stablehlo.profile import IEEE
from emit.verify import bounds
from emit.verify.bounds import Expected, Sight, Trial

_MOST_ROWS = 24


@dataclass(frozen=True)
class Measurement:
    """The element of one result that came nearest to its bound, or went furthest past it."""

    direction: str
    result: str
    error: float
    bound: float
    share: float  # Of the bound.
    inputs: str  # The kind of inputs that it happened on.
    index: tuple[int, ...]
    at: dict[str, float]  # The inputs at that index.
    got: float
    want: float
    misses: int = 0  # Elements past their bound, over all the inputs tried.

    @property
    def passed(self) -> bool:
        return self.share <= 1

    @property
    def obligation(self) -> Obligation:
        claim = f"{self.direction} {self.result} is within its bound".strip()
        return Obligation(claim, Standing.MET if self.passed else Standing.BROKEN)


@dataclass(frozen=True)
class KindResult:
    """How a module did on one kind of input."""

    kind: str
    runs: int = 0  # Sets of inputs.
    compared: int = 0  # Elements.
    misses: int = 0
    share: float = 0.0  # The most that any element used of its bound.
    where: str = ""  # For an elementwise op, the values of x that missed.
    is_open: bool = False  # Some set of inputs could not be judged.

    @property
    def verdict(self) -> str:
        return "wrong" if self.misses else "undecided" if self.is_open else "pass"

    @property
    def passed(self) -> bool:
        return self.verdict == "pass"


@dataclass(frozen=True)
class Failure:
    """A back end gave no results to compare."""

    outcome: str  # "refused", "crashed", "timed out", or "wrong" for results of the wrong shapes.
    message: str
    output: str = ""  # What it printed.
    direction: str = ""
    inputs: str = ""  # The kind.

    @classmethod
    def of(cls, error: BackendError, direction: str = "", kind: str = "") -> "Failure":
        return cls(error.outcome, str(error), error.output, direction, kind)

    @property
    def obligation(self) -> Obligation:
        standing = Standing.BROKEN if self.outcome == "wrong" else Standing.OPEN
        return Obligation("the back end gives results", standing, self.message)


@dataclass(frozen=True)
class CheckReport:
    """True if the module ran, every result is within its bound, and every obligation is met. `str` gives the tables."""

    subject: str
    results: tuple[Measurement, ...]
    notes: tuple[str, ...] = ()
    kinds: tuple[KindResult, ...] = ()
    failure: Failure | None = None
    # What a pass needs beyond those two, such as inputs on which a wrong result would have shown.
    obligations: tuple[Obligation, ...] = field(default=(), kw_only=True)
    numerics: str = field(default=IEEE.name, kw_only=True)  # The arithmetic that the back end was held to.

    @property
    def standing(self) -> Standing:
        measured = [result.obligation for result in self.results]
        run = [self.failure.obligation] if self.failure else []
        return standing_of([*measured, *run, *self.obligations])

    @property
    def outcome(self) -> str:
        """One of "pass", "wrong" and "undecided"; or the back end's "refused", "crashed" or "timed out"."""
        if self.standing is Standing.OPEN:
            return self.failure.outcome if self.failure else "undecided"
        return "pass" if self.standing is Standing.MET else "wrong"

    @property
    def verdict(self) -> str:
        return self.outcome

    @property
    def passed(self) -> bool:
        return self.standing is Standing.MET

    @property
    def status(self) -> int:
        """A command's exit status. A back end's failure is no verdict on the module."""
        return self.standing.exit_status

    @property
    def worst(self) -> Measurement | None:
        return max(self.results, key=lambda result: result.share, default=None)

    @property
    def failing(self) -> Trial | None:
        """The inputs of the worst miss, or of the back end's failure, with what they should have given."""
        trial: Trial | None = vars(self).get("_failing")
        return trial

    def failing_on(self, trial: Trial | None) -> "CheckReport":
        """Arrays are no field of a report, so that it stays small in print and in JSON."""
        vars(self)["_failing"] = trial
        return self

    def noting(self, *notes: str) -> "CheckReport":
        return replace(self, notes=(*self.notes, *notes)).failing_on(self.failing)

    def owing(self, *obligations: Obligation) -> "CheckReport":
        return replace(self, obligations=(*self.obligations, *obligations)).failing_on(self.failing)

    def __bool__(self) -> bool:
        return self.passed

    def details(self) -> list[str]:
        """The lines between the tables and the verdict."""
        lines = list(self.notes)
        if len(self.results) > _MOST_ROWS:
            shown = len(self._shown())
            lines.append(f"These are the worst {shown} of {len(self.results)} results; --json has them all.")
        for r in self._shown():
            if not r.passed:
                at = "".join(f"{name} = {value!r}, " for name, value in r.at.items())
                lines.append(f"{r.direction} {r.result} at index {list(r.index)}: {at}got {r.got!r}, want {r.want!r}")
        if wrong := [kind for kind in self.kinds if kind.misses]:
            lines += [_extent(wrong, self.kinds)] if len(self.kinds) > 1 else []
        lines += unmet_lines(self.obligations)
        if failure := self.failure:
            place = ", ".join(filter(None, (failure.direction, failure.inputs and f"on {failure.inputs} inputs")))
            lines.append(failure.message + (f" ({place})" if place else ""))
            if failure.output.strip() not in failure.message:
                lines.append(failure.output.rstrip())
        return lines

    def _shown(self) -> list[Measurement]:
        if len(self.results) <= _MOST_ROWS:
            return list(self.results)
        return sorted(self.results, key=lambda result: -result.share)[: _MOST_ROWS // 2]

    def __str__(self) -> str:
        results = [
            (
                r.direction,
                r.result,
                f"{r.error:.2e}",
                f"{r.bound:.2e}",
                r.inputs,
                _word("pass" if r.passed else "wrong"),
            )
            for r in self._shown()
        ]
        columns: tuple[str, ...] = ("kind of input", "sets", "misses", "share of bound", "verdict")
        columns += ("where",) * any(kind.where for kind in self.kinds)
        kinds = [
            (k.kind, k.runs, f"{k.misses:,} of {k.compared:,}", f"{k.share:.3g}", _word(k.verdict), k.where)
            for k in self.kinds
        ]
        tables: list[tuple[list[Any], tuple[str, ...]]] = [
            (results, ("direction", "result", "worst error", "bound", "on inputs", "verdict")),
            ([row[: len(columns)] for row in kinds], columns),
        ]
        shown = "\n\n".join(tabulate(rows, headers, disable_numparse=True) for rows, headers in tables if rows)
        return "\n".join(filter(None, [self.subject, shown, *self.details(), last_line(self.outcome)]))


def last_line(outcome: str) -> str:
    return {"pass": "PASS", "wrong": "FAIL", "undecided": "UNDECIDED"}.get(outcome, f"NO VERDICT: {outcome}")


def unmet_lines(obligations: Iterable[Obligation]) -> list[str]:
    opening = {Standing.BROKEN: "It is false that", Standing.OPEN: "It is not shown that"}
    unmet = [obligation for obligation in obligations if obligation.standing is not Standing.MET]
    unmet.sort(key=lambda obligation: obligation.standing is Standing.OPEN)
    alike = Counter(owed.reason for owed in unmet)
    firsts = {owed.reason: owed for owed in reversed(unmet)}
    # A network may have hundreds for one reason.
    shown = [owed for owed in unmet if alike[owed.reason] <= 3 or owed is firsts[owed.reason]][:_MOST_ROWS]
    lines = [f"{opening[owed.standing]} {owed.claim}: {owed.reason}" for owed in shown]
    if len(unmet) > len(shown):
        lines.append(f"{len(unmet) - len(shown)} more obligations are not met; --json has them all.")
    return lines


def _word(verdict: str) -> str:
    return "FAIL" if verdict == "wrong" else verdict


def _extent(wrong: list[KindResult], kinds: tuple[KindResult, ...]) -> str:
    if len(wrong) == len(kinds):
        return "Wrong on every kind of input."
    only = "" if any(kind.kind == "ordinary" for kind in wrong) else "only "
    if only and len(wrong) == 1 and wrong[0].where:
        return f"Wrong only at {wrong[0].where} ({wrong[0].kind} inputs)."
    return f"Wrong {only}on these kinds of input: {', '.join(kind.kind for kind in wrong)}."


class Tally:
    """Keeps the worst measurement of each result, and counts the misses of each kind of input."""

    def __init__(self, slack: float = 1, numerics: str = IEEE.name) -> None:
        self._numerics = numerics
        self._owed: dict[str, Obligation] = {}
        self.failure: Failure | None = None
        self.slack = slack
        self._worst: dict[tuple[str, str], Measurement] = {}
        self._kinds: dict[str, KindResult] = {}
        self._missed_at: dict[str, Array] = {}  # By kind, the least and greatest x.
        self._failing: Trial | None = None
        self._sights: dict[tuple[str, str], Sight] = {}  # The best that any set of inputs gave each result.

    def judge(self, trial: Trial, results: Mapping[str, Mapping[str, Array]]) -> None:
        """Take in what each direction gave for one set of inputs."""
        before = max([1, *(result.share for result in self._worst.values())])
        known = self._kinds.get(trial.kind, KindResult(trial.kind))
        self._kinds[trial.kind] = replace(known, runs=known.runs + 1)
        for direction, arrays in results.items():
            for name, got in arrays.items():
                if (expected := trial.expected.get(name)) is None:
                    raise EmitError(f"the reference gives no {name}")
                self.add(direction, name, got, expected, trial.kind, trial.inputs, trial.detail, trial.elementwise)
                if self._worst[direction, name].share > before:
                    self._failing = trial

    def owe(self, obligation: Obligation) -> None:
        self._owed.setdefault(obligation.claim, obligation)

    def fail(self, failure: Failure, trial: Trial | None = None) -> None:
        self.failure, self._failing = failure, self._failing or trial

    def add(
        self,
        direction: str,
        name: str,
        got: Array,
        expected: Expected,
        kind: str,
        inputs: Mapping[str, Array] | None = None,
        detail: str = "",
        elementwise: bool = False,
    ) -> int:
        """Compare one result, and return how many of its elements miss."""
        label, inputs = f"{kind}, {detail}" if detail else kind, inputs or {}
        known = self._worst.get((direction, name))
        if got.shape != expected.want.shape:  # Only a dynamic module can get here.
            label, nan = f"{label}: the shape is {list(got.shape)}, not {list(expected.want.shape)}", float("nan")
            found = Measurement(direction, name, nan, 0, float("inf"), label, (), {}, nan, nan)
            misses = judged = max(expected.want.size, 1)
        else:
            share, error, bound, index, judged, missed = bounds.worst(got, expected.widened(self.slack))
            misses = missed.size
            if (sight := self._sights.get((direction, name), Sight.NOTHING)) < Sight.TELLING:
                self._sights[direction, name] = max(sight, bounds.shown(got, expected, self.slack))
            if known and share <= known.share:
                found = replace(known, share=share)
            else:
                pair = (float(got[index]), float(expected.want[index])) if got.size else (0.0, 0.0)
                at = _inputs_at(name, got, index, inputs, direction != "forward")
                found = Measurement(direction, name, error, bound, share, label, index, at, *pair)
            if misses and elementwise:
                x = next(iter(inputs.values())).ravel()[missed].astype(np.float64)
                seen = np.append(self._missed_at.get(kind, []), x)
                self._missed_at[kind] = np.array([seen.min(), seen.max()])
        best = found if known is None or found.share > known.share else known
        self._worst[direction, name] = replace(best, misses=misses + (known.misses if known else 0))
        k = self._kinds.get(kind, KindResult(kind, runs=1))
        self._kinds[kind] = KindResult(kind, k.runs, k.compared + judged, k.misses + misses, max(k.share, found.share))
        return misses

    def results(self) -> tuple[Measurement, ...]:
        return tuple(self._worst.values())

    def kinds(self) -> tuple[KindResult, ...]:
        where = {kind: span_of(*ends) for kind, ends in self._missed_at.items()}
        return tuple(replace(each, where=where.get(kind, "")) for kind, each in self._kinds.items())

    def obligations(self) -> tuple[Obligation, ...]:
        """A result within its bound is evidence only if, on some inputs, a wrong one would not have been."""
        remedy = "other kinds of input, another seed or a wider type" if self.slack <= 1 else "less slack"
        reasons = {
            Sight.NOTHING: f"none of its elements had a bound. Try {remedy}.",
            Sight.LOOSE: f"it was never near the truth, and its bounds were as large as its values. Try {remedy}.",
        }
        obligations = list(self._owed.values())
        for (direction, name), sight in self._sights.items():
            claim = " ".join(
                filter(
                    None,
                    ("a wrong", "" if name.startswith(f"{direction}.") else direction, name, "would have been seen"),
                )
            )
            standing = Standing.OPEN if sight in reasons else Standing.MET
            obligations.append(Obligation(claim, standing, reasons.get(sight, "")))
        return tuple(obligations)

    def report(self, subject: str, notes: Iterable[str] = ()) -> CheckReport:
        report = CheckReport(subject, self.results(), tuple(notes), self.kinds(), self.failure, numerics=self._numerics)
        return report.failing_on(self._failing).owing(*self.obligations())


def _inputs_at(
    name: str, got: Array, index: tuple[int, ...], inputs: Mapping[str, Array], takes_dy: bool
) -> dict[str, float]:
    sources = ("x", *(["dy"] if takes_dy else []), name.removeprefix("d").removeprefix("grad."))
    return {
        source: float(array[index])
        for source, array in inputs.items()
        if source in sources and array.shape == got.shape and got.size
    }


def span_of(low: Any, high: Any) -> str:
    """Values of x, in words."""
    if low == high or np.isnan(low):
        return f"x = {low:.9g}"
    return "x = ±inf" if np.isinf(low) and np.isinf(high) else f"x from {low:.9g} to {high:.9g}"
