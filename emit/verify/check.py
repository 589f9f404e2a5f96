"""Runs an op's modules, or someone else's of the same signature, and diffs them against NumPy."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from emit import parsers
from emit.arrays import memory
from emit.backends.executable import Executable, check_backend
from emit.files import PathLike
from emit.ir.types import format_shape
from emit.layer.emitter import emit_op
from emit.layer.request import DIRECTIONS, Request, concrete_requests, make_request
from emit.mlir.program import Program, matching, read_file, read_program
from emit.text.module import Module
from emit.verify.bounds import CLASSIC_RANGE
from emit.verify.expectations import result_specs, trials
from emit.verify.report import CheckReport, Tally

# The references hold about a dozen float64 temporaries for each element that goes in or comes out.
BYTES_PER_ELEMENT = 96


def check(
    op: str,
    shape: str | int | Iterable[int | str | None],
    *,
    direction: str | None = None,
    file: PathLike | Module | None = None,
    backend: str = "pjrt",
    device: str = "cpu",
    seed: int = 0,
    **options: Any,
) -> CheckReport:
    """Check an op on ordinary and hard inputs, in every direction unless one is given.

    `options` are those of `generate`. With `file`, that module is checked in place of ours.
    """
    request = make_request(op, shape, direction=direction, **options)
    directions = DIRECTIONS if direction is None else (request.direction,)
    seed = parsers.named("seed", parsers.whole_number, seed)
    backend = check_backend(backend, device)
    ours = {each: emit_op(request.going(each)) for each in directions}
    if file is not None:
        programs = matching(read_file(file), ours)
    else:
        programs = {each: read_program(module) for each, module in ours.items()}
    report = check_programs(request, programs, backend, device, seed)
    if not report and (backend, device) != ("pjrt", "cpu") and check_programs(request, programs, seed=seed):
        note = f"The same text meets the bounds on PJRT's CPU client: {backend} on {device} is less accurate."
        return replace(report, notes=(*report.notes, note))
    return report


def check_programs(
    request: Request,
    programs: Mapping[str, Program],
    backend: str = "pjrt",
    device: str = "cpu",
    seed: int = 0,
) -> CheckReport:
    """`programs` are by direction, and have our signatures."""
    tally, notes = Tally(), []
    cases = concrete_requests(request)
    for case in cases:
        memory.require(BYTES_PER_ELEMENT * memory.elements(result_specs(case).values()), "checking this shape")
    executables = {direction: Executable(program, backend, device) for direction, program in programs.items()}
    for case in cases:
        for trial in trials(case, seed):
            kind = trial.kind if case is request else f"{trial.kind}, {format_shape(case.shape)}"
            for direction, executable in executables.items():
                inputs = {spec.name: trial.inputs[spec.name] for spec in executable.inputs}
                for name, got in executable(inputs).items():
                    tally.add(direction, name, got, trial.expected[name], kind, inputs)
    if 0 in request.shape:
        notes.append("The shape is empty, so most results have no element to compare.")
    if cases != [request]:
        notes.append(f"Sizes tried: {', '.join(format_shape(case.shape) for case in cases)}.")
    if request.spelling.classic:
        notes.append(
            f"This classic spelling is outside the accuracy bounds, and is held to an absolute one for "
            f"|x| <= {CLASSIC_RANGE:g}. sweep shows what it loses."
        )
    label = next(iter(programs.values())).label
    source = f"{request.spelling.name} spelling" if label == "the module" else label
    place = f"pjrt ({device})" if backend == "pjrt" else backend
    subject = f"{request.op.name} {format_shape(request.shape)} {request.dtype}, {source}, on {place}"
    return CheckReport(subject, tally.results(), tuple(notes))
