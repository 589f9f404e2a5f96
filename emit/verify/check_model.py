"""Runs a network's steps on random weights, and diffs them against NumPy."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from math import prod
from typing import Any

import numpy as np

from emit import parsers
from emit.arrays import memory
from emit.arrays.types import Array, stored_as
from emit.backends.runner import BackendChoice, choose
from emit.files import PathLike
from emit.ir.types import compute_type, known_elements, static_sizes
from emit.mlir.program import Program, matching, read_file, read_program
from emit.models.config import Source
from emit.models.request import ModelRequest, make_model_request
from emit.models.steps import define, emit_model
from emit.reference import networks
from emit.reference.arrays import Scaled, largest
from emit.text.module import Module, TensorSpec
from emit.verify.bounds import Trial, for_scaled
from emit.verify.judge import Kinds, concluded, judge, read_kinds, read_slack, slack_notes
from emit.verify.report import CheckReport

# Of each tensor's largest value. Errors add up through the layers, so these are wider than one layer's.
SHARE_OF_SCALE = {"f32": 1e-4, "f64": 1e-10, "f16": 2.0**-5, "bf16": 2.0**-2}
KINDS = ("ordinary",)


def check_model(
    source: Source,
    *,
    file: PathLike | Module | None = None,
    kinds: Kinds | None = None,
    slack: float | None = None,
    backend: BackendChoice = "pjrt",
    device: str = "cpu",
    backend_command: str | None = None,
    timeout: float | None = None,
    seed: int = 0,
    **options: Any,
) -> CheckReport:
    """Check one step of a network, or its forward and gradients if none is given. `options` are `model`'s."""
    request = make_model_request(source, **options)
    seed, factor = parsers.named("seed", parsers.whole_number, seed), read_slack(slack)
    named = read_kinds(kinds, KINDS)
    has_loss = (request.config["num_labels"] or 0) > 1
    steps = [request.options["step"]] if options.get("step") or not has_loss else ["forward", "grad"]
    ours = {step: emit_model(request.stepping(step)) for step in steps}
    if file is None:
        programs = {step: read_program(module) for step, module in ours.items()}
    else:
        programs = matching(read_file(file), ours)
    return concluded(
        lambda runner: check_steps(request, programs, runner, seed=seed, kinds=named, slack=factor),
        choose(backend, device, backend_command, timeout),
    )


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
    runner = choose(backend)
    tally = judge(programs, model_trials(request, programs, seed, read_kinds(kinds, KINDS), quick), runner, slack)
    label = next(iter(programs.values())).label
    parts = [f"{request.name} {request.options['dtype']}", f"batch {request.options['batch']}"]
    parts += [] if label == "the module" else [label]
    return tally.report(", ".join([*parts, f"on {runner}"]), slack_notes(slack))


def model_trials(
    request: ModelRequest,
    programs: Mapping[str, Program],
    seed: int = 0,
    kinds: Collection[str] | None = None,
    quick: bool = False,
) -> Iterator[Trial]:
    specs = max((program.inputs for program in programs.values()), key=len)
    net = define(request)[0]
    activations = sum(known_elements(step.result.shape) for step in net.graph._tape.steps)
    memory.require(48 * (memory.elements(specs) + activations), "checking this model")
    starts = {parameter.name: parameter.initial for parameter in net.parameters}
    inputs = _random_inputs(specs, starts, request.config["num_labels"], seed)
    exact = {name: array.astype(np.float64) for name, array in inputs.items()}
    want = networks.run(request.config, {n: exact[n] for n in starts}, exact["pixel_values"], inputs.get("labels"))
    dtype = request.options["dtype"]
    if "train" in programs:
        want |= _after_update(exact, {name: want[f"grad.{name}"].value for name in starts}, request)
    expected = {name: for_scaled(each, compute_type(dtype), SHARE_OF_SCALE[dtype]) for name, each in want.items()}
    yield Trial("ordinary", inputs, expected)


def _after_update(exact: dict[str, Array], gradients: dict[str, Array], request: ModelRequest) -> dict[str, Scaled]:
    """Each tensor is judged by the size of its change, or an update that did nothing could pass."""
    new = networks.optimise(exact, gradients, request.options)
    return {name: Scaled(array, largest(array - exact[name]) + largest(array) / 100) for name, array in new.items()}


def _random_inputs(
    specs: Sequence[TensorSpec], starts: dict[str, float | None], classes: int, seed: int
) -> dict[str, Array]:
    """Unlike fresh weights, these let every layer matter: layer scales are near 1, and biases are not 0."""
    random, inputs = np.random.default_rng(seed), {}
    for spec in specs:
        shape = static_sizes(spec.shape)
        noise = random.standard_normal(shape)
        array: Any
        if spec.name in starts:
            start = starts[spec.name]
            array = noise / prod(shape[1:]) ** 0.5 if start is None else (start != 0) + noise / 4
        elif spec.name == "labels":
            array = random.integers(classes, size=shape)
        else:
            given = {"learning_rate": 0.5, "optimizer.step": 3, "optimizer.v": np.exp(noise / 4) / 100}
            array = given.get(spec.name, noise if spec.name == "pixel_values" else noise / 10)
        inputs[spec.name] = stored_as(array, spec.dtype)
    return inputs
