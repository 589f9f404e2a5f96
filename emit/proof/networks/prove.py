"""`emit.prove_model`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from emit.errors import EmitError, UnsupportedError
from emit.ir.types import FLOAT_TYPES
from emit.mlir.program import Program, matching, read_file, read_program, same_types
from emit.mlir.program import Source as MlirSource
from emit.mlir.tree import Op, Value, read_tree
from emit.models.request import make_model_request
from emit.models.source import Source
from emit.models.steps import define, emit_model
from emit.proof.limits import Clock, UndecidedError, read_timeout
from emit.proof.networks.chain import Chain, Fault
from emit.proof.networks.departures import Departures
from emit.proof.networks.flow import Flow, is_discrete, is_layer
from emit.proof.networks.ledger import Ledger, Outcomes
from emit.proof.networks.pairs import finiteness_pair
from emit.proof.networks.structure import used_by
from emit.proof.networks.witness import Witness, find_witness
from emit.proof.report import ProofReport
from emit.text.module import Module, TensorSpec

Gradients = Mapping[str, tuple[Value, Value]]

_MAX_LINES = 12
_SMALL_BYTES = 2**24  # A network that needs no more is run in a moment.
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
    file: MlirSource | None = None,
    timeout: float = 60,
    **options: Any,
) -> NetworkReport:
    """Prove that each `grad.NAME` of a network's `grad` step is the derivative of its `loss`.

    `options` are `model`'s. `file` is another module of that signature, to prove in place of ours. Without a
    source, the file's own names say which result is which, or else it is read as `jax.value_and_grad` writes it.
    """
    prove = partial(prove_gradients, seconds=read_timeout(timeout), start=time.monotonic())
    given = {name: value for name, value in options.items() if value is not None}
    if source is None:
        if file is None or given:
            raise EmitError("name a model to prove; only a file with no options can stand alone")
        program = read_file(file)
        if any(spec.name == "loss" for spec in program.outputs):
            return prove(program, program.label)
        subject = f"{program.label}, as a loss and the gradients of its leading arguments"
        return prove(_named_by_position(program), subject)
    if given.setdefault("step", "grad") != "grad":
        raise EmitError(f"a proof is about the grad step, and not {given['step']!r}; leave step out")
    request = make_model_request(source, **given)
    ours, subject, rows = emit_model(request), f"the grad step of {request.label}", define(request).net.frozen_rows
    if file is None:
        return prove(replace(read_program(ours), label=subject), subject, frozen_rows=rows)
    program = read_file(file)
    matching(program, {"grad": ours})
    named = replace(program, inputs=_named(program.inputs, ours.inputs), outputs=_named(program.outputs, ours.outputs))
    return prove(named, f"{program.label}, as {subject}", ours=ours, frozen_rows=rows)


def prove_gradients(
    program: Program,
    subject: str,
    seconds: float,
    outcomes: Outcomes | None = None,
    ours: Module | None = None,
    frozen_rows: Mapping[str, int] | None = None,
    start: float | None = None,
) -> NetworkReport:
    """For any module with results named `loss` and `grad.NAME`. Proofs that share `outcomes` prove a pair once.

    `ours` has no bearing on the verdict. The report says where the module departs from it. `frozen_rows` has
    the padding row of each table that has one. It comes from the model, so that no text can excuse itself.
    `seconds` count from `start`, by the monotonic clock.
    """
    start, (loss, positions) = start or time.monotonic(), _signature(program)
    names = [spec.name for spec in program.inputs]
    rows = {names.index(name): row for name, row in (frozen_rows or {}).items()}
    try:
        if program.is_dynamic:
            raise UndecidedError("the module has dynamic sizes; prove it at a static batch")
        flow = Flow(
            read_tree(program.source, program.label), loss, [argument for argument, _ in positions.values()], rows
        )
    except (UndecidedError, UnsupportedError) as error:
        return NetworkReport(subject, "undecided", reason=str(error))
    gradients = {name: (flow.arguments[at], flow.results[result]) for name, (at, result) in positions.items()}
    ledger = Ledger(flow, seconds, start, {} if outcomes is None else outcomes)
    report = _judged(subject, flow, ledger, names, gradients)
    return report if ours is None else _compared(report, flow, loss, ours)


def _judged(subject: str, flow: Flow, ledger: Ledger, names: Sequence[str], gradients: Gradients) -> NetworkReport:
    def witness_of(fault: Fault) -> Witness | None:
        return find_witness(flow, names, gradients, fault.values, Clock(ledger.next_share))

    chain = Chain(flow, ledger)
    if fault := _walk(chain, gradients):
        witness = witness_of(fault)
        if fault.may_open and not witness:
            chain = Chain(flow, ledger, opens=True)
            # A walk that gets no further only says less clearly what the first did.
            if not (later := _walk(chain, gradients)) or chain.has_passed(fault):
                fault, witness = later, witness_of(later) if later else None
    if fault:
        verdict = "refuted" if witness else "undecided"
        return NetworkReport(subject, verdict, counterexample=witness, reason=fault.message, lines=_few(fault.lines))
    not_finite = _may_not_be_finite(flow, ledger)
    for op in not_finite:
        # To assume that this is finite would be to assume that a mask hides nothing.
        if literal := flow.nan_or_infinity_in(op):
            reason = f"{op} may give the NaN or infinity of line {literal.line} to a step that needs finite values"
            return NetworkReport(subject, "undecided", reason=reason, lines=_few([op.line, literal.line]))
    # What one layer's proof leaves out, as a tie, may be just what the layers before it always give.
    partly = [*ledger.partly_proved, *flow.steps, *not_finite]
    doubted = [value for op in partly for value in used_by(op)]
    if witness := find_witness(flow, names, gradients, doubted, Clock(ledger.next_share), _SMALL_BYTES):
        reason = (
            f"the proof of {_listed(partly)} leaves out corners or values that are not finite, and they matter here"
        )
        lines = _few([op.line for op in partly])
        return NetworkReport(subject, "refuted", counterexample=witness, reason=reason, lines=lines)
    return _proved(subject, flow, ledger, gradients, len(chain.shares), not_finite)


def _walk(chain: Chain, gradients: Gradients) -> Fault | None:
    try:
        chain.prove(gradients)
    except Fault as fault:
        return fault
    return None


def _few(lines: Sequence[int]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(filter(None, lines)))[:_MAX_LINES]


def _compared(report: NetworkReport, flow: Flow, loss: int, ours: Module) -> NetworkReport:
    departures = Departures(flow.tree, read_tree(ours.text))
    if report and departures.is_alike(loss, [spec.name for spec in ours.outputs].index("loss")):
        return report
    # Many mean that it is another text altogether, and then they point at nothing.
    lines = found if len(found := departures.lines()) <= _MAX_LISTED else []
    where = f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}"
    if report:
        note = "This loss is not written as the model's own is, and may be another function"
        return replace(report, scope=(*report.scope, note + f": see {where}" * bool(lines) + "."))
    reason = report.reason + f". The file departs from the model's own text at {where}" * bool(lines)
    return replace(report, reason=reason, lines=_few([*lines, *report.lines]))


def _proved(
    subject: str, flow: Flow, ledger: Ledger, gradients: Gradients, layers: int, not_finite: Sequence[Op]
) -> NetworkReport:
    claims = (
        f"{f'each of the {len(gradients)} gradients' if len(gradients) > 1 else 'the gradient'} "
        "is the derivative of the loss",
        f"by the chain rule, from {_many(ledger.counts['layer'], 'distinct pair')} for {_many(layers, 'layer')}, "
        f"and {_many(ledger.counts['wiring'], 'distinct piece')} of the wiring between them",
    )
    scope = [*_SCOPE, *ledger.assumptions]
    for name, (parameter, _) in gradients.items():
        if parameter in flow.frozen_rows:
            row = flow.frozen_rows[parameter]
            scope.append(f"Row {row} is the padding token's, so its lookups count as constants in {name}.")
    if not_finite:
        scope.append(f"Only where finite values come from {_listed(not_finite)}.")
    if flow.tree.devices > 1:
        scope.append("The module is read as for one device. Splitting it as annotated is the compiler's work.")
    corners = ledger.corners
    if flow.steps:
        corners.append(f"the result of {_listed(flow.steps)} jumps as parameters vary; the proof holds between jumps.")
    if corners:
        scope.append("It is not proved that any input avoids the corners: earlier layers may always give a tie.")
    return NetworkReport(subject, "proved", claims, tuple(scope), tuple(corners), ledger.literals)


def _may_not_be_finite(flow: Flow, ledger: Ledger) -> list[Op]:
    """A pair is proved for finite arguments. These are the ops that give one, and are not shown to keep it finite."""

    def is_shown(op: Op, whole: bool) -> bool:
        try:
            ledger.prove(finiteness_pair(flow, op, whole), "finiteness")
        except UndecidedError:
            return False
        return True

    def is_open(value: Value) -> bool:
        return value in ledger.taken_finite and value not in ledger.shown_finite and not is_discrete(value)

    # Backwards, since each of these proofs takes its own arguments to be finite.
    ops = (op for op in reversed(flow.ops) if any(map(is_open, op.results)))
    # A layer is tried alone first, so that its like share one proof.
    return [op for op in ops if not (is_shown(op, not is_layer(op)) or is_shown(op, is_layer(op)))][::-1]


def _many(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _listed(ops: Sequence[Op]) -> str:
    more = len(ops) - _MAX_LISTED
    return ", ".join(map(str, ops[:_MAX_LISTED])) + f" and {more} more" * (more > 0)


def _named(theirs: tuple[TensorSpec, ...], ours: tuple[TensorSpec, ...]) -> tuple[TensorSpec, ...]:
    """A caller binds a module by its own names, so they count if they are the model's, in whatever order."""
    return theirs if {spec.name for spec in theirs} == {spec.name for spec in ours} else ours


def _named_by_position(program: Program) -> Program:
    parameters = program.inputs[: len(gradients := program.outputs[1:])]
    if not gradients or not same_types(parameters, gradients):
        raise EmitError(
            f"{program.label} must give a loss and then the gradients of its leading arguments, as jax.value_and_grad "
            "does with keep_unused=True; or name its results loss and grad.NAME, or name the model that it is for"
        )
    names = ["loss", *(f"grad.{spec.name}" for spec in parameters)]
    outputs = tuple(replace(spec, name=name) for spec, name in zip(program.outputs, names, strict=True))
    return replace(program, outputs=outputs)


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
