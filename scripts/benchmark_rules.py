"""Times what the rules for every op cost: today's text against an earlier one, and scaled norms against plain ones."""

import argparse
import io
import json
import os
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jax
import numpy as np
from benchmarks import timing
from tabulate import tabulate

import emit
from emit.mlir.program import read_program

Case = dict[str, Any]  # Keywords of `generate`.

ROOT = Path(__file__).resolve().parent.parent
DYNAMIC_SIZE = 196
DIRECTIONS = ("forward", "backward")
GUARDED: list[Case] = [
    {"op": "softmax", "shape": "4728x197"},
    {"op": "softmax", "shape": "256x8192"},
    {"op": "attention", "shape": "8x197x192", "heads": 3},
    {"op": "softmax_cross_entropy", "shape": "256x1000"},
    {"op": "softmax_cross_entropy", "shape": "128x32000"},
    {"op": "layer_norm", "shape": "8x197x768"},
    {"op": "layer_norm", "shape": "25088x96"},
    {"op": "channel_layer_norm", "shape": "8x96x56x56", "spelling": "direct"},
    {"op": "group_norm", "shape": "8x64x56x56", "groups": 32},
    # Only the dynamic text has a guard.
    {"op": "global_average_pool", "shape": "8x768x?"},
]
NORMS: list[Case] = [
    {"op": "layer_norm", "shape": "8x197x768"},
    {"op": "rms_norm", "shape": "8x197x768"},
    {"op": "group_norm", "shape": "8x64x56x56", "groups": 32},
    {"op": "instance_norm", "shape": "8x64x56x56"},
    {"op": "batch_norm", "shape": "8x64x56x56"},
    {"op": "batch_norm_inference", "shape": "8x64x56x56"},
    {"op": "channel_layer_norm", "shape": "8x96x56x56"},
]
_GENERATE = (
    "import emit, json, sys; json.dump([emit.generate(**case).text for case in json.load(sys.stdin)], sys.stdout)"
)


def earlier_texts(source: str, cases: Sequence[Case]) -> list[str]:
    """What the checkout in the folder `source`, or else this one at that git revision, emits for each case."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(source).resolve() if Path(source).is_dir() else Path(scratch)
        if folder == Path(scratch):
            archive = subprocess.check_output(["git", "archive", source, "emit", "templates"], cwd=ROOT)
            with tarfile.open(fileobj=io.BytesIO(archive)) as files:
                files.extractall(folder, filter="data")
        if not (folder / "emit").is_dir():
            raise SystemExit(f"{source} is no checkout: it has no emit/")
        environment = os.environ | {"PYTHONPATH": str(folder)}
        command = [sys.executable, "-c", _GENERATE]
        texts: list[str] = json.loads(
            subprocess.check_output(command, input=json.dumps(cases), text=True, cwd=folder, env=environment)
        )
    return texts


def _row(case: Case, modules: Mapping[str, emit.Module], rounds: int) -> tuple[str, ...]:
    """Races the two modules on the same inputs."""
    random, (base, new) = np.random.default_rng(0), modules
    inputs: dict[str, Any] = {}
    for spec in modules[new].inputs:
        shape = tuple(DYNAMIC_SIZE if isinstance(size, str) else size for size in spec.shape)
        values = random.standard_normal(shape, np.float32)
        inputs[spec.name] = np.abs(values) if spec.name == "var" else values
        if spec.dtype == "i32":
            inputs[spec.name] = random.integers(inputs["x"].shape[-1], size=shape, dtype=np.int32)
    work = f"{case['op']} {case['shape']} {case['direction']}"
    contestants = {name: timing.from_module(_static(module, inputs), inputs, "cpu") for name, module in modules.items()}
    timing.require_agreement(work, contestants)
    race = timing.race(work, contestants, rounds)
    return (work, *(f"{race.median(name) * 1e3:.3g}" for name in modules), str(race.speedup(base, new)))


def _static(module: emit.Module, inputs: Mapping[str, Any]) -> emit.Module:
    refined = read_program(module).static([inputs[spec.name].shape for spec in module.inputs])
    return replace(module, text=str(refined))


def _in_each_direction(cases: Sequence[Case]) -> list[Case]:
    return [case | {"direction": direction} for case in cases for direction in DIRECTIONS]


def guards(source: str, rounds: int) -> Iterator[tuple[str, ...]]:
    cases = _in_each_direction(GUARDED)
    for case, text in zip(cases, earlier_texts(source, cases), strict=True):
        module = emit.generate(**case)
        yield _row(case, {"earlier": replace(module, text=text), "today": module}, rounds)


def norms(rounds: int) -> Iterator[tuple[str, ...]]:
    for case in _in_each_direction(NORMS):
        yield _row(case, {"default": emit.generate(**case), "scaled": emit.generate(**case, spelling="scaled")}, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("earlier", help="a checkout's folder, or a git revision")
    parser.add_argument("--only", choices=("guards", "norms"))
    parser.add_argument("--rounds", type=int, default=15)
    args = parser.parse_args()
    timing.keep_freed_memory()
    print(f"jaxlib {jax.lib.__version__}, {os.cpu_count()} cores. A cost is the median ratio, with its quartiles.")
    for part, rows, names in (
        ("guards", guards(args.earlier, args.rounds), ("Earlier, ms", "Today, ms")),
        ("norms", norms(args.rounds), ("Default, ms", "Scaled, ms")),
    ):
        if args.only in (None, part):
            print("\n" + tabulate(list(rows), ("Work", *names, "Cost"), "github", disable_numparse=True), flush=True)


if __name__ == "__main__":
    main()
