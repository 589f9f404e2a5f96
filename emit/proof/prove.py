"""Proves an op's own modules, or anyone's."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from emit.arrays.domains import domains
from emit.errors import EmitError
from emit.ir.types import Size, format_shape, is_static, static_sizes
from emit.layer.emitter import emit_op
from emit.layer.request import Request, make_request
from emit.mlir.infer import request_for
from emit.mlir.program import Program, Source, matching, read_program
from emit.ops import registry
from emit.ops.record import Domain
from emit.proof.decide import decide
from emit.proof.indexed.modules import grouped_size
from emit.proof.limits import read_timeout
from emit.proof.pairing import floats, pairings, with_plain_names
from emit.proof.problem import Instance, Problem
from emit.proof.report import ProofReport
from emit.text.module import TensorSpec

_BACKWARDS = {"backward": "the backward", "both": "the combined module"}
# Sizes for dynamic axes. Within a row they differ, so that no two axes can be mixed up.
_SIZES = ((3, 2, 4, 1, 5), (2, 3, 1, 4, 2))
_MAX_PAIRINGS = 16


def prove(
    op: str,
    shape: str | Iterable[int | str | None] | None = None,
    *,
    direction: str | None = None,
    timeout: float = 60,
    **options: Any,
) -> ProofReport:
    """Prove the text that `generate` gives, in every direction unless one is given.

    Without a shape the proof is for every size, where the op takes dynamic ones; and otherwise for a small shape.
    """
    seconds = read_timeout(timeout)
    if shape is not None:
        return _prove_text(make_request(op, shape, direction=direction, **options), direction, seconds)
    record = registry.find(op)
    named = [each.proof_case for each in record.spellings if each.name == options.get("spelling")]
    case: dict[str, Any] = {**record.proof_case, **(named[0] if named else {})}
    if options.get("channels_last"):
        case["shape"] = (case["shape"][0], *case["shape"][2:], case["shape"][1])
    small, notes = make_request(op, direction=direction, **(case | options)), []
    for count in dict.fromkeys((len(small.shape), 1)) if record.family != "activation" else ():
        sizes = (*_size_names(small)[:count], *small.shape[count:])
        with suppress(EmitError):  # The op, or the spelling, needs some of these sizes to be static.
            request = make_request(op, direction=direction, **(case | options | {"shape": sizes, "dtype": small.dtype}))
            if (report := _prove_text(request, direction, seconds / 2)).verdict != "undecided":
                return report
            notes, seconds = [f"The proof for dynamic sizes stopped because {report.reason}."], seconds / 2
            break
    report = _prove_text(small, direction, seconds)
    return replace(report, scope=(*report.scope, *notes)) if report else report


def _size_names(request: Request) -> list[str]:
    rank = len(request.shape)
    if "channels_last" not in request.options or not 2 <= rank <= 4:
        return [*["B", "T"][: rank - 1], "C"] if rank <= 3 else [f"N{axis}" for axis in range(rank)]
    places = ["H", "W"][: rank - 2]
    return ["B", *places, "C"] if request.options["channels_last"] else ["B", "C", *places]


def _prove_text(request: Request, direction: str | None, seconds: float) -> ProofReport:
    ways = [way for way in request.directions[1:] if direction is None or way == request.direction]
    forward = read_program(emit_op(request.going("forward")), "the forward")
    backwards = {_BACKWARDS[way]: read_program(emit_op(request.going(way)), _BACKWARDS[way]) for way in ways}
    names = [spec.name for spec in _differentiated(request, forward)] if ways else []
    subject = f"{request.op.name} {request.dtype}, {request.spelling.name} spelling"
    return _settle_op(subject, request, Problem(forward, backwards, names, (), request.op), seconds)


def prove_catalogue(**options: Any) -> Iterator[ProofReport]:
    """Every op, in each spelling."""
    if "shape" in options or "spelling" in options:
        raise EmitError("the whole catalogue chooses its own shapes and spellings; leave them out")
    for op in registry.all_ops():
        for spelling in op.spellings:
            yield prove(op.name, spelling=spelling.name, **options)


def prove_pair(
    forward: Source, backward: Source | None = None, op: str | None = None, *, timeout: float = 60, **options: Any
) -> ProofReport:
    """Prove that `backward` is the derivative of `forward`. With `op`, also that `forward` is that op.

    Without `backward`, prove only the second.
    """
    first, seconds = read_program(forward, "the forward"), read_timeout(timeout)
    second = None if backward is None else read_program(backward, "the backward")
    if not first.inputs or not first.outputs or (second and not (floats(first.inputs) and floats(first.outputs))):
        raise EmitError(f"{first.label} must take a float tensor, and give y")
    if op is None:
        if options:
            raise EmitError(f"{next(iter(options))} describes an op; name the op too, or leave it out")
        if second is None:
            raise EmitError("a forward alone is proved against an op's definition; name the op, or give a backward")
        first, request, record = with_plain_names(first), None, None
        sources, results = floats(first.inputs), floats(first.outputs)
        choices = [results[:count] for count in range(len(results), 0, -1)]
    else:
        request = request_for(op, options.pop("shape", None), first, **options)
        first = matching(first, {"forward": emit_op(request.going("forward"))})["forward"]
        record = request.op
        if second is None:
            return _settle_op(first.label, request, Problem(first, {}, (), (), record), seconds)
        sources, choices = floats(first.inputs), [_differentiated(request, first)]
        if len(second.outputs) <= len(request.differentiable) + len(first.outputs):
            wanted = {spec.name for spec in request.differentiable}
            sources.sort(key=lambda spec: spec.name not in wanted)
    subject, candidates, reports = f"{first.label} and {second.label}", pairings(first, second, sources, choices), []
    for pairing in candidates[:_MAX_PAIRINGS]:
        problem = Problem(first, {"the backward": pairing.backward}, pairing.differentiated, (), record)
        share = seconds / min(len(candidates), _MAX_PAIRINGS)
        if request:
            report = _settle_op(subject, request, problem, share)
        else:
            report = decide(subject, replace(problem, instances=_instances_of(first)), None, {}, share)
        if report:
            return replace(report, scope=(*report.scope, f"The backward is read as {pairing}."))
        reports.append(report)
    if len(candidates) > _MAX_PAIRINGS:
        reason = "the backward's arguments can be read in too many ways; export it with keep_unused=True"
        return ProofReport(subject, "undecided", reason=reason)
    return min(reports, key=lambda report: report.verdict == "refuted")  # It is false only if every reading is.


def _differentiated(request: Request, forward: Program) -> list[TensorSpec]:
    names = {output.name for output in request.plan.outputs if output.differentiable}
    return [spec for spec in floats(forward.outputs) if spec.name in names]


def _settle_op(subject: str, request: Request, problem: Problem, seconds: float) -> ProofReport:
    instances: list[Instance] = []
    inferred: dict[str, None] = {}
    for each in _small_requests(request):
        shapes = {spec.name: static_sizes(spec.shape) for spec in each.plan.inputs}
        instances.append(Instance(shapes, domains(each), {**each.options, "shape": each.shape}))
        guessed = (spec.name for spec in each.plan.inputs if not spec.domain and spec.dtype != "i1")
        inferred |= {name: None for name in guessed if instances[-1].domains[name].kind != "any"}
    if not is_static(request.shape):
        subject += f", written for {format_shape(request.shape)}"
    if not instances:
        return ProofReport(subject, "undecided", reason="the op takes none of the small sizes that were tried")
    frozen = request.plan.frozen_rows if problem.backwards else {}
    problem = replace(problem, instances=instances, frozen_rows=frozen)
    report = decide(subject, problem, request, _domains(request, instances), seconds)
    notes = [f"{request.op.name} declares no domain for {name}, so that one was inferred." for name in inferred]
    notes += [
        f"Row {row} of {name} is held constant, so its gradient is proved to be 0." for name, row in frozen.items()
    ]
    return replace(report, scope=(*report.scope, *notes)) if report else report


def _domains(request: Request, instances: Sequence[Instance]) -> dict[str, Domain]:
    """An inferred index lies below whichever dynamic size it followed in every instance."""
    found = {}
    for spec in request.plan.inputs:
        domain = found[spec.name] = spec.domain or instances[0].domains[spec.name]
        if not spec.domain and domain.kind == "index" and not is_static(request.shape):
            tops = [each.domains[spec.name].size for each in instances]
            sizes = zip(request.shape, *(each.options["shape"] for each in instances), strict=True)
            followed = [size for size, *values in sizes if values == tops]
            found[spec.name] = replace(domain, size=followed[0] if followed else domain.size)
    return found


def _small_requests(request: Request) -> list[Request]:
    """The request itself, or static ones if it is dynamic. Channels are made a multiple of any groups."""
    symbols, found = request.symbols, []
    for row in _SIZES if symbols else ():
        sizes = _sizes(symbols, row)
        if (channels := grouped_size(request)) is not None:
            sizes[channels] = request.options["groups"] * min(sizes.get(channels, 1), 2 if row is _SIZES[0] else 3)
        try:
            _ = request.at(sizes).plan
        except EmitError:
            continue  # Such as a running variance of one sample.
        found.append(request.at(sizes))
    return found if symbols else [request]


def _sizes(symbols: Sequence[Size], row: Sequence[int]) -> dict[Size, int]:
    return {symbol: row[place] if place < len(row) else 1 for place, symbol in enumerate(symbols)}


def _instances_of(forward: Program) -> list[Instance]:
    """The text does not say which `?` are the same size. Unless they all belong to one input, they are made so."""
    is_alone = sum(not is_static(spec.shape) for spec in forward.inputs) == 1

    def named(spec: TensorSpec) -> list[Size]:
        return [f"?{axis}" if size == "?" and is_alone else size for axis, size in enumerate(spec.shape)]

    def instance(sizes: Mapping[Size, int]) -> Instance:
        return Instance({s.name: static_sizes(sizes.get(size, size) for size in named(s)) for s in forward.inputs})

    symbols = list(dict.fromkeys(size for spec in forward.inputs for size in named(spec) if isinstance(size, str)))
    return [instance(_sizes(symbols, row)) for row in (_SIZES if symbols else _SIZES[:1])]
