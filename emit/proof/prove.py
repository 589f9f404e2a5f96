"""Proves an op's own modules, or anyone's pair."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from emit import parsers
from emit.arrays.binding import describe
from emit.errors import EmitError
from emit.ir.types import FLOAT_TYPES, format_shape, static_sizes
from emit.layer.emitter import emit_op
from emit.layer.request import Request, concrete_requests, make_request
from emit.mlir.program import Program, Source, matching, read_program, same_types
from emit.ops import registry
from emit.proof.modules import Problem, settle
from emit.proof.report import ProofReport
from emit.text.module import TensorSpec

_BACKWARDS = {"backward": "the backward", "both": "the combined module"}
_DYNAMIC_SIZE = 3
_MAX_ARGUMENTS = 12
_MAX_READINGS = 4


def prove(
    op: str,
    shape: str | Iterable[int | str | None] | None = None,
    *,
    direction: str | None = None,
    timeout: float = 60,
    **options: Any,
) -> ProofReport:
    """Prove the text that `generate` gives, in every direction unless one is given.

    Without a shape it takes a small one of distinct sizes, with options to suit.
    """
    case: dict[str, Any] = dict(registry.find(op).proof_case) if shape is None else {"shape": shape}
    if shape is None and options.get("channels_last"):
        case["shape"] = (case["shape"][0], *case["shape"][2:], case["shape"][1])
    request = make_request(op, direction=direction, **(case | options))
    ways = [way for way in _BACKWARDS if direction is None or way == request.direction]
    problem = Problem(
        f"{request.op.name} {request.dtype}, {request.spelling.name} spelling",
        read_program(emit_op(request.going("forward"))),
        {_BACKWARDS[way]: read_program(emit_op(request.going(way))) for way in ways},
        {},
    )
    return settle(_as_op(problem, request), _seconds(timeout))


def prove_catalogue(**options: Any) -> Iterator[ProofReport]:
    """Every op, in each spelling."""
    if "shape" in options or "spelling" in options:
        raise EmitError("the whole catalogue chooses its own shapes and spellings; leave them out")
    for op in registry.all_ops():
        for spelling in op.spellings:
            yield prove(op.name, spelling=spelling.name, **{**op.proof_case, **spelling.proof_case, **options})


def prove_pair(
    forward: Source, backward: Source, *, op: str | None = None, timeout: float = 60, **options: Any
) -> ProofReport:
    """Prove that `backward` is the derivative of `forward`. With `op`, also that `forward` is that op."""
    first, second = read_program(forward, "the forward"), read_program(backward, "the backward")
    subject, seconds = f"{first.label} and {second.label}", _seconds(timeout)
    if not first.inputs or not first.outputs or first.inputs[0].dtype not in FLOAT_TYPES:
        raise EmitError(f"{first.label} must take a float tensor first, and give y")
    request = None
    if op is not None:
        request = make_request(op, **{"shape": first.inputs[0].shape, "dtype": first.inputs[0].dtype, **options})
        first = matching(first, {"forward": emit_op(request.going("forward"))})["forward"]
    elif options:
        raise EmitError(f"{next(iter(options))} describes an op; name the op too, or leave it out")
    else:
        first = _with_plain_names(first)
    shapes = {s.name: tuple(n if isinstance(n, int) else _DYNAMIC_SIZE for n in s.shape) for s in first.inputs}
    reports = []
    candidates = list(_bindings(first, second))
    for bound in candidates:
        problem = Problem(subject, first, {"the backward": bound}, shapes)
        report = settle(_as_op(problem, request) if request else problem, seconds / len(candidates))
        if report:
            names = [", ".join(spec.name for spec in specs) for specs in (bound.inputs, bound.outputs)]
            return replace(report, scope=(*report.scope, f"The backward is read as ({names[0]}) -> ({names[1]})."))
        reports.append(report)
    return reports[0]


def _seconds(timeout: object) -> float:
    if (seconds := float(parsers.named("timeout", parsers.real, timeout))) <= 0:
        raise EmitError(f"timeout must be a positive number of seconds, and is {timeout}")
    return seconds


def _as_op(problem: Problem, request: Request) -> Problem:
    concrete = concrete_requests(request)[0]
    shapes = {spec.name: static_sizes(spec.shape) for spec in concrete.plan.inputs}
    subject = problem.subject + (f", written for {format_shape(request.shape)}" if concrete is not request else "")
    return replace(
        problem,
        subject=subject,
        shapes=shapes,
        op=request.op,
        options={**request.options, "shape": concrete.shape},
    )


def _with_plain_names(forward: Program) -> Program:
    """The first result is y. A first argument without a name is x, and none may be taken for dy or y."""
    names = [spec.name for spec in forward.inputs]
    if names[0] == "arg0" or {"y", "dy"} & set(names):
        names = ["x", *(f"arg{index}" for index in range(1, len(names)))]
    inputs = tuple(replace(spec, name=name) for spec, name in zip(forward.inputs, names, strict=True))
    others = [
        replace(spec, name=f"saved{i}") if spec.name in ("y", "dy") else spec
        for i, spec in enumerate(forward.outputs[1:])
    ]
    return replace(forward, inputs=inputs, outputs=(replace(forward.outputs[0], name="y"), *others))


def _bindings(forward: Program, backward: Program) -> Iterator[Program]:
    """`backward` under the forward's names, in each way that its types allow.

    Arguments go by position. JAX drops those that are unused, which can leave several readings.
    """
    names = {spec.name for spec in forward.inputs}
    dy = replace(forward.outputs[0], name="dy")
    saved = [spec for spec in forward.outputs[1:] if spec.name not in names]
    available = [*forward.inputs, *saved]
    gradients = [replace(spec, name=f"d{spec.name}") for spec in forward.inputs if spec.dtype in FLOAT_TYPES]
    results = _results(backward, gradients, [spec for spec in forward.outputs if spec not in saved])
    # With many arguments there are too many ways to drop some, so then it must take them all.
    count = max(len(backward.inputs) - 1, 0) if len(available) <= _MAX_ARGUMENTS else len(available)
    choices = [(*some, dy) for some in combinations(available, count) if same_types((*some, dy), backward.inputs)]
    if not choices or not results:
        raise EmitError(
            f"{backward.label} has the signature\n  {describe(backward.inputs)} -> {describe(backward.outputs)}\n"
            f"and the backward of {forward.label} needs\n  {describe([*forward.inputs, dy])} -> {describe(gradients)}"
        )
    named = [choice for choice in choices if [spec.name for spec in choice] == [spec.name for spec in backward.inputs]]
    for choice in named or choices[:_MAX_READINGS]:
        yield replace(backward, inputs=choice, outputs=results)


def _results(
    backward: Program, gradients: Sequence[TensorSpec], values: Sequence[TensorSpec]
) -> tuple[TensorSpec, ...]:
    """Gradients of the leading inputs, after the forward's own results if the module computes both."""
    count = len(backward.outputs)
    is_combined = count > len(gradients) or (count > 1 and backward.outputs[0].name == "y")
    expected = (*values, *gradients)[:count] if is_combined else tuple(gradients[:count])
    return expected if same_types(expected, backward.outputs) and count > len(values) * is_combined else ()
