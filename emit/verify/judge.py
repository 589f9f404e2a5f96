"""Runs modules on sets of inputs, and judges their results. Ops and models share this."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from emit import parsers
from emit.arrays.types import Array
from emit.backends.executable import Executable
from emit.backends.protocol import BackendError
from emit.backends.runner import Runner, choose
from emit.errors import EmitError, unknown
from emit.mlir.program import Program
from emit.stablehlo.profile import IEEE
from emit.verify.bounds import Trial
from emit.verify.differ.comparison import missed
from emit.verify.excuses import Excuses
from emit.verify.report import CheckReport, Failure, Tally

Kinds = str | Iterable[str]


def judge(
    programs: Mapping[str, Program],
    trials: Iterable[Trial],
    runner: Runner,
    slack: float = 1,
    watch: Callable[[Trial, Mapping[str, Mapping[str, Array]]], None] = lambda trial, results: None,
) -> Tally:
    """`programs` are by direction or step. It stops at a back end's first failure, and keeps that in the tally."""
    tally = Tally(slack, (runner.profile or IEEE).name)
    excuses = {direction: Excuses(program, direction, runner, tally) for direction, program in programs.items()}
    executables = {direction: Executable(program, runner) for direction, program in programs.items()}
    for trial in trials:
        results, remeasure, trial = {}, trial.remeasure, replace(trial, remeasure=None)
        for direction, executable in executables.items():
            if any(spec.name not in trial.inputs for spec in executable.inputs):
                continue  # These inputs are for an earlier step alone.
            try:
                results[direction] = executable(trial.inputs)
                if remeasure and _misses(trial, results[direction], slack) and all(r.passed for r in tally.results()):
                    trial, remeasure = replace(trial, expected=remeasure()), None
                if runner.profile:
                    trial = excuses[direction].applied(trial, results[direction])
            except BackendError as error:
                if results:
                    tally.judge(trial, results)
                tally.fail(Failure.of(error, direction, trial.kind), trial)
                return tally
        tally.judge(trial, results)
        watch(trial, results)
    return tally


def _misses(trial: Trial, results: Mapping[str, Array], slack: float) -> bool:
    pairs = ((got, trial.expected[name].widened(slack)) for name, got in results.items())
    return any(got.shape == expected.want.shape and missed(got, expected).any() for got, expected in pairs)


def concluded(check: Callable[[Runner], CheckReport], runner: Runner) -> CheckReport:
    """For the public functions: a module that is refused raises, and one that misses gets a second opinion."""
    report = check(runner)
    if report.failure and report.outcome == "refused":
        raise BackendError(report.failure.message, report.failure.outcome, report.failure.output)
    if runner.is_default or all(result.passed for result in report.results):
        return report
    second = check(choose())
    if not second.failure and all(result.passed for result in second.results):
        place = f"{runner.name} on {runner.device}"
        return report.noting(f"The same text meets the bounds on PJRT's CPU client: {place} is less accurate.")
    return report


def read_slack(slack: object) -> float:
    factor = 1.0 if slack is None else parsers.named("slack", parsers.real, slack)
    if factor <= 0:
        raise EmitError(f"slack multiplies the bounds, so it must be above 0, and is {factor:g}")
    return factor


def slack_notes(slack: float) -> list[str]:
    return [] if slack == 1 else [f"The bounds are multiplied by {slack:g}."]


def listed(kinds: Kinds | None) -> list[str] | None:
    """From names, or from one string with commas."""
    if kinds is None:
        return None
    names = kinds if isinstance(kinds, Iterable) and not isinstance(kinds, str) else str(kinds).split(",")
    return [name for name in map(str, names) if name.strip()]


def read_kinds(kinds: Kinds | None, known: Collection[str]) -> list[str] | None:
    """In any case, and a space, a hyphen and an underscore are all the same."""
    if (names := listed(kinds)) is None:
        return None
    by_key = {_key(kind): kind for kind in known}
    if not names:
        raise EmitError(f"kinds is empty; choose from {', '.join(by_key.values())}")
    for name in names:
        if _key(name) not in by_key:
            raise unknown("kind of input", name.strip(), by_key.values())
    return [by_key[_key(name)] for name in names]


def _key(kind: str) -> str:
    return " ".join(kind.lower().replace("-", " ").replace("_", " ").split())
