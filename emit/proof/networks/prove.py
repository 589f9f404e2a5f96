"""`emit.prove_model`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from emit.errors import EmitError, UnsupportedError
from emit.files import PathLike
from emit.ir.types import FLOAT_TYPES
from emit.mlir.program import Program, matching, read_file, read_program
from emit.mlir.tree import Op, Value, read_tree
from emit.models.request import make_model_request
from emit.models.source import Source
from emit.models.steps import emit_model
from emit.proof.limits import Clock, UndecidedError, read_timeout
from emit.proof.networks.chain import Chain, Fault
from emit.proof.networks.flow import Flow, is_discrete
from emit.proof.networks.ledger import Ledger, Outcomes
from emit.proof.networks.pairs import finiteness_pair
from emit.proof.networks.witness import find_witness
from emit.proof.report import ProofReport
from emit.text.module import Module, TensorSpec

_MAX_LINES = 12
_MAX_LISTED = 4
_SCOPE = (
    "All real values of the arguments, at this text's sizes, at which no layer is on a listed corner.",
    "The loss is the one that this text computes. Whether that is the model's is for check to judge.",
    "Exact arithmetic: a convert between float types changes nothing. Rounding is measured by check.",
)


@dataclass(frozen=True)
class NetworkReport(ProofReport):
    """`lines` are those of the text around the place where the proof stopped, the likeliest first."""

    lines: tuple[int, ...] = ()

    def __str__(self) -> str:
        return super().__str__() + f"\n  Lines to look at: {', '.join(map(str, self.lines))}." * bool(self.lines)


def prove_model(
    source: Source | None = None,
    *,
    file: PathLike | Module | None = None,
    timeout: float = 60,
    **options: Any,
) -> NetworkReport:
    """Prove that each `grad.NAME` of a network's `grad` step is the derivative of its `loss`.

    `options` are `model`'s. `file` is another module of that signature, to prove in place of ours. Without a
    source, the file's own names say which result is which.
    """
    seconds = read_timeout(timeout)
    given = {name: value for name, value in options.items() if value is not None}
    if source is None:
        if file is None or given:
            raise EmitError("name a model to prove; only a file with no options can stand alone")
        program = read_file(file)
        return prove_gradients(program, program.label, seconds)
    if given.setdefault("step", "grad") != "grad":
        raise EmitError(f"a proof is about the grad step, and not {given['step']!r}; leave step out")
    request = make_model_request(source, **given)
    ours, subject = emit_model(request), f"the grad step of {request.name}"
    if file is None:
        return prove_gradients(replace(read_program(ours), label=subject), subject, seconds)
    program = read_file(file)
    matching(program, {"grad": ours})
    named = replace(program, inputs=_named(program.inputs, ours.inputs), outputs=_named(program.outputs, ours.outputs))
    return prove_gradients(named, f"{program.label}, as {subject}", seconds)


def prove_gradients(program: Program, subject: str, seconds: float, outcomes: Outcomes | None = None) -> NetworkReport:
    """For any module with results named `loss` and `grad.NAME`. Proofs that share `outcomes` prove a pair once."""
    loss, positions = _signature(program)
    try:
        if program.is_dynamic:
            raise UndecidedError("the module has dynamic sizes; prove it at a static batch")
        flow = Flow(read_tree(program.source, program.label), loss, [argument for argument, _ in positions.values()])
    except (UndecidedError, UnsupportedError) as error:
        return NetworkReport(subject, "undecided", reason=str(error))
    gradients = {name: (flow.arguments[at], flow.results[result]) for name, (at, result) in positions.items()}
    ledger = Ledger(flow, seconds, {} if outcomes is None else outcomes)
    outcome = first = _walk(flow, ledger, gradients, [])
    if isinstance(first, Fault):
        names = [spec.name for spec in program.inputs]
        witness = find_witness(flow, names, gradients, first.values, Clock(ledger.next_share))
        opened: list[Op] = []
        while not witness and isinstance(outcome, Fault) and outcome.call:
            opened.append(outcome.call)
            outcome = _walk(flow, ledger, gradients, opened)
        if isinstance(outcome, Fault):
            lines = tuple(dict.fromkeys(filter(None, first.lines)))[:_MAX_LINES]
            verdict = "refuted" if witness else "undecided"
            return NetworkReport(subject, verdict, counterexample=witness, reason=first.message, lines=lines)
    assert isinstance(outcome, Chain)
    return _proved(subject, flow, ledger, len(gradients), len(outcome.shares))


def _walk(
    flow: Flow, ledger: Ledger, gradients: Mapping[str, tuple[Value, Value]], opened: Sequence[Op]
) -> Chain | Fault:
    chain = Chain(flow, ledger, opened)
    try:
        chain.prove(gradients)
    except Fault as fault:
        return fault
    return chain


def _proved(subject: str, flow: Flow, ledger: Ledger, gradients: int, calls: int) -> NetworkReport:
    not_finite = _may_not_be_finite(flow, ledger)
    claims = (
        f"each of the {gradients} gradients is the derivative of the loss",
        f"by the chain rule, from {ledger.counts['layer']} distinct pairs of functions for {calls} calls, "
        f"and {ledger.counts['wiring']} distinct pieces of the wiring between them",
    )
    scope = [*_SCOPE, *ledger.assumptions]
    if not_finite:
        scope.append(f"Only where finite values come from {_listed(not_finite)}, which no gradient passes through.")
    if flow.tree.devices > 1:
        scope.append("The module is read as for one device. Splitting it as annotated is the compiler's work.")
    corners = ledger.corners
    if flow.steps:
        corners.append(f"the result of {_listed(flow.steps)} jumps as parameters vary; the proof holds between jumps.")
    return NetworkReport(subject, "proved", claims, tuple(scope), tuple(corners), ledger.literals)


def _may_not_be_finite(flow: Flow, ledger: Ledger) -> list[Op]:
    """A pair is proved for finite inputs, and shown to give finite values. This asks the same of the other ops."""
    found = []
    for op in flow.ops:
        floats = [value for value in op.results if value in flow.forward and not is_discrete(value)]
        if floats and flow.varying.isdisjoint(floats) and not flow.constants.issuperset(floats):
            try:
                ledger.prove(finiteness_pair(flow, op), "finiteness")
            except UndecidedError:
                found.append(op)
    return found


def _listed(ops: Sequence[Op]) -> str:
    more = len(ops) - _MAX_LISTED
    return ", ".join(map(str, ops[:_MAX_LISTED])) + f" and {more} more" * (more > 0)


def _named(theirs: tuple[TensorSpec, ...], ours: tuple[TensorSpec, ...]) -> tuple[TensorSpec, ...]:
    """A caller binds a module by its own names, so they count if they are the model's, in whatever order."""
    return theirs if {spec.name for spec in theirs} == {spec.name for spec in ours} else ours


def _signature(program: Program) -> tuple[int, dict[str, tuple[int, int]]]:
    """The position of the loss, and by each gradient's name those of its argument and of itself."""
    arguments = {f"grad.{spec.name}": (index, spec) for index, spec in enumerate(program.inputs)}
    results = {spec.name: (index, spec) for index, spec in enumerate(program.outputs)}
    names = [name for name in results if name.startswith("grad.")]
    if "loss" not in results or not names:
        raise EmitError(f"{program.label} has no results named loss and grad.NAME; name the model that it is for")
    if results["loss"][1].shape or results["loss"][1].dtype not in FLOAT_TYPES:
        raise EmitError(f"the loss must be a float scalar, and {program.label} has {results['loss'][1]}")
    for name in names:
        result = results[name][1]
        if name not in arguments or arguments[name][1].shape != result.shape:
            raise EmitError(f"{program.label} gives {result}, and has no argument of that name and shape")
        if not {arguments[name][1].dtype, result.dtype} <= set(FLOAT_TYPES):
            raise EmitError(f"only floats have gradients, and {program.label} gives {result} for {arguments[name][1]}")
    return results["loss"][0], {name: (arguments[name][0], results[name][0]) for name in names}
