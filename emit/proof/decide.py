"""Chooses among the three ways to settle a problem: on one element, over indexed sums, or element by element."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from math import prod

from emit.layer.request import Request
from emit.ops.record import Domain
from emit.proof.indexed.claims import MismatchError
from emit.proof.indexed.modules import ElementByElementError, Proof
from emit.proof.indexed.sizes import FailedAtError
from emit.proof.indexed.witness import MAX_ELEMENTS as MAX_RUN
from emit.proof.indexed.witness import Search
from emit.proof.lift import MAX_ELEMENTS, NotElementwiseError
from emit.proof.limits import Clock, UndecidedError
from emit.proof.modules import settle
from emit.proof.problem import Problem
from emit.proof.report import ProofReport


def decide(
    subject: str, problem: Problem, request: Request | None, domains: Mapping[str, Domain], seconds: float
) -> ProofReport:
    """`problem.instances` are its own sizes; or, if those are dynamic, small ones at which to look for a fault."""
    clock, first = Clock(seconds), None
    if problem.may_be_elementwise:
        with suppress(NotElementwiseError):
            if (first := settle(subject, problem, clock, elementwise=True)).verdict != "undecided":
                return first
    shapes = [shape for instance in problem.instances for shape in instance.shapes.values()]
    is_small = bool(shapes) and all(prod(shape) <= MAX_ELEMENTS for shape in shapes)
    proof = Proof(problem, request, domains, clock.share(0.5) if is_small else clock)
    try:
        report = proof.settle(subject)
    except UndecidedError as error:
        failure = error
    else:
        # Only the element-by-element prover can tell a true corner from a join at which the slope is still owed.
        closer = settle(subject, problem, clock.share(0.1)) if report.corners and is_small else report
        return report if closer.verdict == "undecided" or (closer and problem.forward.is_dynamic) else closer
    reason = first.reason if first is not None else str(failure)
    if is_small:
        small = settle(subject, problem, clock.share(0.8))
        if small.verdict == "refuted" or (small and not problem.forward.is_dynamic):
            return small
        reason = reason if problem.forward.is_dynamic or first is not None else small.reason
    if isinstance(failure, FailedAtError):
        return _explained(ProofReport(subject, "undecided", reason=reason), proof, failure, clock)
    return ProofReport(subject, "undecided", reason=reason)


def _explained(report: ProofReport, proof: Proof, failure: FailedAtError, clock: Clock) -> ProofReport:
    """Refuted, if running the modules confirms the failure; or else with what more is known."""
    try:
        if isinstance(failure.error, MismatchError):
            found = Search(proof, failure.error, failure.sizes, clock).find()
            if found:
                return ProofReport(report.subject, "refuted", counterexample=found)
            more = "no input tried shows a difference"
        elif isinstance(failure.error, ElementByElementError) and proof.problem.backwards:
            without = Proof(replace(proof.problem, op=None), proof.request, proof.domains, clock).settle(report.subject)
            more = f"it is proved that {' and that '.join(without.claims)}"
        else:
            return report
    except MemoryError:
        more = f"no input was tried, since a tensor has over {MAX_RUN:,} elements"
    except UndecidedError as error:
        more = f"then {error}"
    return replace(report, reason=f"{report.reason}; {more}")
