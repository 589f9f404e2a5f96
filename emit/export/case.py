"""Exports self-checking tests: a module with its inputs, expected results and tolerances."""

import json
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from emit import files, parsers
from emit.arrays import memory
from emit.arrays.files import npy_bytes
from emit.arrays.types import Array, stored_as
from emit.backends import iree
from emit.errors import EmitError
from emit.formula.run import evaluate
from emit.ir.statements import Builder, Function, Node, Port
from emit.ir.types import FLOAT_TYPES, TensorType, compute_type, format_shape, is_static, known_elements
from emit.ir.value import Value
from emit.layer.emitter import header, op_function
from emit.layer.request import DIRECTIONS, Request, make_request
from emit.ops import registry
from emit.text.printer import print_module
from emit.verify.bounds import Expected, limits
from emit.verify.check import BYTES_PER_ELEMENT
from emit.verify.expectations import result_specs, trials

FORMATS = ("npy", "stablehlo")
INDEX_VERSION = 1

_SUITE_ACTIVATION_SHAPE = (8, 64)
_ENOUGH_HARD_VALUES = 256

Contents = dict[str, str | bytes]  # By path within a case's folder.


@dataclass(frozen=True)
class Data:
    """One run of a module, with every array as it is stored."""

    kind: str
    inputs: dict[str, Array]
    expected: dict[str, Array]
    tolerances: dict[str, Array]


def write_case(
    op: str,
    shape: str | int | Iterable[int],
    folder: files.PathLike,
    *,
    format: str = "npy",
    seed: int = 0,
    **options: Any,
) -> Path:
    """Export one op as a test on ordinary and hard inputs. Returns the path of its case.json."""
    request = make_request(op, shape, **options)
    _write(Path(folder), _contents(request, format, seed)[0])
    return Path(folder) / "case.json"


def write_suite(
    folder: files.PathLike, *, format: str = "npy", seed: int = 0, progress: bool = False, **options: Any
) -> Path:
    """Export every op, direction and dtype, or those that `options` narrow it to. Returns the index."""
    dtype, direction = options.pop("dtype", None), options.pop("direction", None)
    contents: Contents = {}
    index = []
    grid = product(registry.all_ops(), [direction] if direction else DIRECTIONS, [dtype] if dtype else FLOAT_TYPES)
    for op, way, element in tqdm(list(grid), unit="case", disable=not progress, delay=1):
        sample = {
            **op.samples[0],
            **({"shape": _SUITE_ACTIVATION_SHAPE} if op.family == "activation" else {}),
        }
        request = make_request(op.name, **{**sample, **options, "direction": way, "dtype": element})
        path = f"{op.name}/{request.direction}_{request.dtype}"
        case, description = _contents(request, format, seed)
        contents |= {f"{path}/{name}": content for name, content in case.items()}
        index.append({"path": path, **description})
    contents["index.json"] = _json({"version": INDEX_VERSION, "cases": index})
    _write(Path(folder), contents)
    return Path(folder) / "index.json"


def single_module(request: Request, seed: int) -> str:
    """The stablehlo form on ordinary inputs, for when there is only one file to write."""
    function = _function(request, request.op.name)
    return _testdata(request, function, next(_data(request, function, seed)))


def _write(folder: Path, contents: Contents) -> None:
    files.write_all({files.inside(folder, name): content for name, content in contents.items()})


def _json(document: object) -> str:
    return json.dumps(document, indent=1) + "\n"


def _function(request: Request, symbol: str) -> Function:
    if not is_static(request.shape):
        raise EmitError(f"a case holds real arrays, so it needs a static shape, not {format_shape(request.shape)}")
    if request.symbol != "main":
        raise EmitError("a case names its own functions; leave out symbol")
    memory.require(8 * BYTES_PER_ELEMENT * memory.elements(result_specs(request).values()), "a case of this shape")
    return op_function(replace(request, symbol=symbol))


def _contents(request: Request, format: str, seed: int) -> tuple[Contents, dict[str, Any]]:
    format = parsers.one_of("format", FORMATS)(format)
    function = _function(request, "main" if format == "npy" else request.op.name)
    runs = list(_data(request, function, seed))
    if format == "npy":
        contents, listed = _npy(request, function, runs)
    else:
        contents = {f"{data.kind}.mlir": _testdata(request, function, data) for data in runs}
        listed = [{"kind": data.kind, "module": f"{data.kind}.mlir"} for data in runs]
    description = {
        "op": request.op.name, "shape": request.shape, "direction": request.direction, "dtype": request.dtype,
        "options": request.options, "format": format, "command": request.command(), "runs": listed,
    }  # fmt: skip
    return contents | {"case.json": _json({"version": INDEX_VERSION, **description})}, description


def _data(request: Request, function: Function, seed: int) -> Iterator[Data]:
    seen: Counter[str] = Counter()
    for trial in trials(request, parsers.named("seed", parsers.whole_number, seed)):
        seen[trial.kind] += 1
        if (seen[trial.kind] - 1) * known_elements(request.shape) < _ENOUGH_HARD_VALUES:
            kind = trial.kind.replace(" ", "_").replace("-", "_")
            expected = {port.name: trial.expected[port.name] for port in function.results}
            yield Data(
                kind if seen[trial.kind] == 1 else f"{kind}_{seen[trial.kind]}",
                {port.name: trial.inputs[port.name] for port in function.arguments},
                {name: stored_as(each.want, each.dtype) for name, each in expected.items()},
                {name: _tolerance(each) for name, each in expected.items()},
            )


def _tolerance(expected: Expected) -> Array:
    """The bound, measured from the rounded expected value, with room for flushed subnormals."""
    want, wide = expected.want, compute_type(expected.dtype)
    with np.errstate(all="ignore"):
        stored = stored_as(want, expected.dtype).astype(np.float64)
        tolerance = expected.bound + np.where(np.isfinite(stored), np.abs(stored - want), 0)
        tolerance = np.fmax(tolerance, np.abs(stored) * (np.abs(want) < float(limits(expected.dtype).smallest_normal)))
        if expected.flushed is not None:
            tolerance += np.nan_to_num(np.abs(expected.flushed.reshape(want.shape) - want))
        return stored_as(tolerance * (1 + 2.0**-22), wide)  # So that rounding cannot shrink it.


def _tolerance_type(port: Port) -> TensorType:
    return TensorType(port.node.type.shape, compute_type(port.node.type.dtype))


def _forgiven(
    builder: Builder,
    function: Function,
    inputs: Sequence[Node],
    wanted: Sequence[Node],
    tolerances: Sequence[Node],
) -> list[Port]:
    """The function's results, with each element that is within tolerance replaced by the expected one."""
    ports = []
    for port, *nodes in zip(function.results, builder.call(function, inputs), wanted, tolerances, strict=True):
        operands = dict(zip(("got", "want", "tolerance"), (Value(builder, node) for node in nodes), strict=True))
        ports.append(Port(port.name, evaluate("cases/forgive.j2", operands).tensor("forgiven").node))
    return ports


def _testdata(request: Request, function: Function, data: Data) -> str:
    builder = Builder()

    def constants(symbol: str, arrays: Mapping[str, Array], types: Iterable[TensorType], prefix: str) -> Sequence[Node]:
        inner = Builder()
        ports = [
            Port(name, inner.record("data", (), type, name, hex=array.tobytes().hex().upper()))
            for (name, array), type in zip(arrays.items(), types, strict=True)
        ]
        return builder.call(inner.function(symbol, [], ports), [], prefix)

    inputs = constants("inputs", data.inputs, (port.node.type for port in function.arguments), "")
    wanted = constants("expected", data.expected, (port.node.type for port in function.results), "expected_")
    tolerances = constants("tolerances", data.tolerances, map(_tolerance_type, function.results), "tolerance_")
    results = _forgiven(builder, function, inputs, wanted, tolerances)
    for port, want in zip(results, wanted, strict=True):
        builder.record_many("expect_close", (port.node, want), (), "")
    comments = (
        "RUN: stablehlo-translate --interpret %s",
        *_header(request, "stablehlo"),
        f"Inputs: {data.kind}.",
    )
    return print_module(builder.function("main", [], results), comments, request.locations).text


def _header(request: Request, format: str) -> tuple[str, str]:
    summary, command = header(request)
    return summary, command.replace(" gen ", " case ", 1) + f" --format {format}"


def _npy(request: Request, function: Function, runs: Sequence[Data]) -> tuple[Contents, list[dict[str, Any]]]:
    builder = Builder()
    inputs = [builder.argument(port.name, port.node.type) for port in function.arguments]
    wanted = [builder.argument(f"expected_{port.name}", port.node.type) for port in function.results]
    tolerances = [builder.argument(f"tolerance_{port.name}", _tolerance_type(port)) for port in function.results]
    results = _forgiven(builder, function, inputs, wanted, tolerances)
    arguments = [Port(str(node.name), node) for node in builder.arguments]
    checker = builder.function("check", arguments, results, "Gives the expected results if @main is within tolerance.")
    module = print_module(function, _header(request, "npy"), request.locations, also=[checker])

    contents: Contents = {"module.mlir": module.text}
    backend = ["--iree-input-type=stablehlo", "--iree-hal-target-backends=llvm-cpu", *iree.FLAGS]
    commands = [shlex.join(["iree-compile", "module.mlir", *backend, "-o", "module.vmfb"])]
    listed = []
    for data in runs:
        arrays = [*data.inputs.values(), *data.expected.values(), *data.tolerances.values()]
        paths = {port.name: f"{data.kind}/{port.name}.npy" for port in arguments}
        flags = {}
        for port, array in zip(arguments, arrays, strict=True):
            contents[paths[port.name]] = npy_bytes(array)
            flags[port.name] = f"@{paths[port.name]}"
            if port.node.type.dtype == "bf16":  # The .npy format has no bf16, so IREE reads raw bytes.
                raw = f"{data.kind}/{port.name}.bin"
                contents[raw] = array.tobytes()
                flags[port.name] = "x".join([*map(str, array.shape), "bf16"]) + f"=@{raw}"
        words = ["iree-run-module", "--device=local-sync", "--module=module.vmfb", "--function=check"]
        words += [f"--input={flag}" for flag in flags.values()]
        words += [f"--expected_output={flags[f'expected_{name}']}" for name in data.expected]
        words += [f"--expected_{dtype}_threshold=0" for dtype in FLOAT_TYPES]
        commands.append(shlex.join([*words, "--expected_rtol=0"]))
        listed.append({
            "kind": data.kind,
            "module": "module.mlir",
            "inputs": {name: paths[name] for name in data.inputs},
            "expected": {name: paths[f"expected_{name}"] for name in data.expected},
            "tolerances": {name: paths[f"tolerance_{name}"] for name in data.expected},
        })  # fmt: skip
    contents["run.sh"] = "\n".join(["#!/bin/sh", "set -e", 'cd "$(dirname "$0")"', *commands, ""])
    return contents, listed
