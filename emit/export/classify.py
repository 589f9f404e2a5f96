"""Says what kind of change lies between a stored golden file and today's text."""

from dataclasses import replace

from emit.errors import EmitError
from emit.export.manifest import Entry
from emit.layer.request import Request
from emit.mlir import bindings
from emit.mlir.program import Program, read_program
from emit.verify.check import check_programs
from emit.verify.check_model import check_steps
from emit.verify.report import CheckReport


def classify(stored: str, entry: Entry) -> tuple[str, str]:
    """The kind, and the reason for it."""
    try:
        old = read_program(stored, "the stored file")
    except EmitError as error:
        return "different", str(error)
    new, parsed = read_program(entry.module.text), [bindings.parse(text) for text in (stored, entry.module.text)]
    symbols = {str(bindings.entry(module).attributes["sym_name"]) for module in parsed}
    if (old.inputs, old.outputs) != (new.inputs, new.outputs) or len(symbols) > 1:
        return "different signature", ""
    if bindings.plain_text(parsed[0]) == bindings.plain_text(parsed[1]):
        return "cosmetic", "the same IR"
    try:
        reports = {"stored": _check(old, entry), "generated": _check(new, entry)}
    except EmitError as error:
        return "unknown", f"it could not be run: {error}"
    for side, report in reports.items():
        if not report:
            worst = max(report.results, key=lambda result: result.share)
            return (
                "different numbers",
                f"the {side} text gives {worst.got:.9g} in {worst.result}, not {worst.want:.9g}",
            )
    return "same numbers", "both are within the bound"


def _check(program: Program, entry: Entry) -> CheckReport:
    named, request = replace(program, inputs=entry.module.inputs, outputs=entry.module.outputs), entry.request
    if isinstance(request, Request):
        return check_programs(request, {request.direction: named})
    return check_steps(request, {request.options["step"]: named})
