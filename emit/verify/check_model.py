"""Runs a network's steps on random weights, and diffs them against NumPy."""

from collections.abc import Mapping
from typing import Any

from emit import parsers
from emit.backends.runner import BackendChoice, choose
from emit.files import PathLike
from emit.inputs.networks import settings
from emit.mlir.program import Program, matching, read_file, read_program
from emit.mlir.program import Source as MlirSource
from emit.models.request import ModelRequest, make_model_request
from emit.models.source import Source
from emit.models.steps import define, emit_model
from emit.stablehlo.profile_files import Numerics
from emit.verify.composites import composite_obligations
from emit.verify.judge import Kinds, concluded, judge, listed, read_kinds, read_slack, slack_notes
from emit.verify.model_evidence import TrainingEvidence
from emit.verify.model_trials import model_trials
from emit.verify.report import CheckReport


def check_model(
    source: Source,
    *,
    file: MlirSource | None = None,
    function: str | None = None,
    kinds: Kinds | None = None,
    slack: float | None = None,
    backend: BackendChoice = "pjrt",
    device: str = "cpu",
    backend_command: str | None = None,
    pjrt_plugin: PathLike | None = None,
    timeout: float | None = None,
    numerics: Numerics = None,
    seed: int = 0,
    **options: Any,
) -> CheckReport:
    """Check one step of a network, or its forward and gradients if none is given.

    `options` are `model`'s. With `file`, that module is checked in place of ours, and gives the step and the batch.
    """
    request = make_model_request(source, **options)
    theirs = None if file is None else read_file(file, function)
    if theirs and (implied := {k: v for k, v in _implied_by(theirs, request).items() if options.get(k) is None}):
        request = make_model_request(source, **(options | implied))
    seed, factor = parsers.named("seed", parsers.seed, seed), read_slack(slack)
    kinds = listed(kinds)
    steps = (
        [request.options["step"]]
        if options.get("step") or request.options["cache_length"]
        else [step for step in ("forward", "grad", "train")[: 3 if theirs else 2] if step in request.steps]
    )
    ours = {step: emit_model(request.stepping(step)) for step in steps}
    programs = matching(theirs, ours) if theirs else {step: read_program(module) for step, module in ours.items()}
    report = concluded(
        lambda runner: check_steps(request, programs, runner, seed=seed, kinds=kinds, slack=factor),
        choose(backend, device, backend_command, timeout, pjrt_plugin, numerics),
    )
    return report.owing(*composite_obligations(next(iter(programs.values())), factor))


def _implied_by(theirs: Program, request: ModelRequest) -> dict[str, Any]:
    """The options that a signature shows. Not a 16-bit dtype, since the weights are f32 then too."""
    implied: dict[str, Any] = {"dtype": "f64"} if theirs.inputs and theirs.inputs[0].dtype == "f64" else {}
    data = theirs.inputs[sum(len(each.arguments) for each in define(request).net.parameters) :]
    sizes = dict(zip(("batch", "length"), data[0].shape if data else (), strict=False))
    if "cache_length" in request.task.options and data[2:] and len(data[2].shape) == 4:
        sizes["cache_length"] = data[2].shape[2]
        implied["step"] = "prefill"  # With one token a row, that is the decode step too.
    taken = ("batch", *request.task.options)
    symbols = {"batch": "B", "length": "T"}
    implied |= {name: symbols[name] for name in taken if name in symbols and isinstance(sizes.get(name), str)}
    return implied | {name: size for name, size in sizes.items() if name in taken and isinstance(size, int) and size}


def check_steps(
    request: ModelRequest,
    programs: Mapping[str, Program],
    backend: BackendChoice = "pjrt",
    *,
    seed: int = 0,
    kinds: Kinds | None = None,
    slack: float = 1,
    quick: bool = False,
) -> CheckReport:
    """`programs` are by step, and have our signatures. A back end's failure is in the report."""
    request = request.stepping(max(programs, key=lambda step: len(programs[step].inputs)))
    runner, net = choose(backend), define(request).net
    named = read_kinds(kinds, [setting.kind.value for setting in settings(request, net)])
    evidence = TrainingEvidence(net, request.options, slack)
    trials = model_trials(request, programs, seed, named, quick, evidence.lacks_gradients)
    tally = judge(programs, trials, runner, slack, evidence.watch)
    label = next(iter(programs.values())).label
    parts = [f"{request.label} {request.options['dtype']}", f"batch {request.options['batch']}"]
    parts += [] if label == "the module" else [label]
    report = tally.report(", ".join([*parts, f"on {runner}"]), slack_notes(slack))
    return report if tally.failure else report.owing(*evidence.obligations())
