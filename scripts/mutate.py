"""Mutates the emitted text, and counts the mutants that `prove` refutes and that `check` catches."""

import argparse
import random
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from tabulate import tabulate
from tqdm import tqdm

from emit.backends.executable import run
from emit.errors import EmitError
from emit.layer.emitter import emit_op
from emit.layer.request import Request, make_request
from emit.mlir import bindings
from emit.mlir.program import read_program
from emit.ops import registry
from emit.proof.prove import prove_pair
from emit.verify.check import check_programs
from emit.verify.expectations import trials

_SWAPS = {
    "stablehlo.add %": "stablehlo.subtract %", "stablehlo.subtract %": "stablehlo.add %",
    "stablehlo.multiply %": "stablehlo.add %", "stablehlo.divide %": "stablehlo.multiply %",
    "stablehlo.rsqrt": "stablehlo.sqrt",
    "stablehlo.logistic": "stablehlo.tanh", "stablehlo.tanh": "stablehlo.logistic",
    "stablehlo.exponential": "stablehlo.logistic", "stablehlo.maximum %": "stablehlo.minimum %",
    "stablehlo.negate": "stablehlo.abs", "chlo.erfc": "chlo.erf",
    "compare GT": "compare GE", "compare LT": "compare GT",
}  # fmt: skip
# Equal sizes, so that a wrong axis still verifies.
_SQUARE = {"activation": (3, 3), "norm": (3, 3, 3)}
_FAR = """\
    %far_from = stablehlo.constant dense<{limit}> : {type}
    %is_far = stablehlo.compare {direction}, %x, %far_from : ({type}, {type}) -> {truth}
    %wrong = stablehlo.add %{result}, %x : {type}
    %mutant = stablehlo.select %is_far, %wrong, %{result} : {truth}, {type}
    return %mutant"""


class Mutant(NamedTuple):
    kind: str
    request: Request  # Its direction is the module that was mutated.
    text: str
    change: str


class Outcome(NamedTuple):
    verdict: str
    caught: bool  # By check, which also catches a mutant that only loses accuracy.
    differs: bool  # From the original, on ordinary inputs, by far more than rounding.


def _edits(line: str) -> Iterator[tuple[str, str]]:
    for old, new in _SWAPS.items():
        if old in line:
            yield "swap an op", line.replace(old, new)
    if term := re.fullmatch(r"(.* = )stablehlo.(?:add|subtract) (%\S+), %\S+ : (.*)", line):
        yield "drop a term", f"{term[1]}stablehlo.convert {term[2]} : {term[3]}"
    if axes := re.search(r"(?:dims|dimensions) = \[([\d, ]+)\]", line):
        numbers = [(int(axis) + 1) % 3 for axis in axes[1].split(",")]
        yield "change an axis", line.replace(axes[0], axes[0].replace(f"[{axes[1]}]", str(numbers)))
    if (number := re.search(r"dense<(-?\d+\.\d+(?:e-?\d+)?)>", line)) and float(number[1]):
        yield "nudge a constant", line.replace(number[1], f"{float(number[1]) * (1 + 1e-8):.17e}", 1)


def mutants(request: Request) -> Iterator[Mutant]:
    """Every one-line change of the entry function that still verifies, and two wrong far regions."""
    text = emit_op(request).text
    lines = text.split("\n")
    changed = [
        (kind, "\n".join([*lines[:index], new, *lines[index + 1 :]]), new.strip())
        for index, line in enumerate(lines[: lines.index("  }")])
        for kind, new in _edits(line)
    ]
    if request.op.family == "activation" and (end := re.search(r"    return %(\w+)(?= : (tensor<.*>))", text)):
        for direction, limit in (("GT", "5000.0"), ("LT", "-1.0e12")):
            fields = {"type": end[2], "truth": end[2].replace(request.dtype, "i1"), "result": end[1]}
            far = _FAR.format(limit=limit, direction=direction, **fields)
            changed.append(("wrong far region", text.replace(end[0], far, 1), f"{direction} {limit}"))
    for kind, mutated, change in changed:
        try:
            bindings.parse(mutated)
        except EmitError:
            continue
        yield Mutant(kind, request, mutated, change)


def all_mutants() -> Iterator[Mutant]:
    for op in registry.all_ops():
        for spelling in op.spellings if op.family in _SQUARE else ():
            # One group would leave GroupNorm nothing of its own, and three make it InstanceNorm.
            case = {"shape": (2, 4, 2), "groups": 2} if op.name == "group_norm" else {"shape": _SQUARE[op.family]}
            for direction in ("forward", "backward"):
                yield from mutants(
                    make_request(op.name, spelling=spelling.name, dtype="f64", direction=direction, **case)
                )


def judge(mutant: Mutant) -> Outcome:
    request = mutant.request
    texts = {way: emit_op(request.going(way)).text for way in ("forward", "backward")} | {
        request.direction: mutant.text
    }
    options = {option.name: request.options[option.name] for option in request.op.options}
    verdict = prove_pair(texts["forward"], texts["backward"], op=request.op.name, **options).verdict
    program = replace(read_program(mutant.text), label="the mutant")
    inputs = next(trials(request, seed=1)).inputs
    pairs = zip(*(run(text, inputs).values() for text in (mutant.text, emit_op(request).text)), strict=True)
    differs = not all(np.allclose(got, want, rtol=1e-10, atol=1e-10) for got, want in pairs)
    return Outcome(verdict, not check_programs(request, {request.direction: program}), differs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, help="judge only this many, chosen with a fixed seed")
    parser.add_argument("--verbose", action="store_true", help="list the undecided, and the refuted that check misses")
    args = parser.parse_args()
    chosen = list(all_mutants())
    chosen = random.Random(0).sample(chosen, args.sample) if args.sample else chosen
    counts: dict[str, Counter[str]] = {}
    for mutant in tqdm(chosen, unit="mutant"):
        verdict, caught, differs = judge(mutant)
        if differs and verdict != "refuted":
            raise SystemExit(f"{verdict}, though it gives other results:\n{mutant.text}")
        for row in (mutant.kind, "all"):
            counts.setdefault(row, Counter()).update(["mutants", verdict, f"{verdict}, and caught by check" * caught])
        if args.verbose and (verdict == "undecided" or (verdict == "refuted" and not caught)):
            place = f"{mutant.request.op.name} {mutant.request.spelling.name} {mutant.request.direction}"
            tqdm.write(f"{verdict}, caught={caught}: {place}: {mutant.change[:90]}")
    columns = (
        "mutants",
        "refuted",
        "refuted, and caught by check",
        "undecided",
        "proved",
        "proved, and caught by check",
    )
    rows = [
        (kind, *(counts[kind][column] for column in columns)) for kind in sorted(counts, key=lambda kind: kind == "all")
    ]
    print(tabulate(rows, ("kind", *columns), tablefmt="github"))


if __name__ == "__main__":
    main()
