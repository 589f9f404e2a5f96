"""Tests the prover on random pairs of modules, right and wrong, against running them on PJRT.

The truth is the forward itself: its differences on both sides of each point. A proved pair must agree with them at
every point that is tried, and a refuted one must disagree at its counterexample.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from random_pairs.execution import Batch
from random_pairs.formulas import ACTIVATIONS, SIZE, Dice, Formula, compute, is_op, parts
from random_pairs.text import exported, typed
from tabulate import tabulate

import emit
from emit.arrays.types import Array
from emit.ops import registry
from emit.ops.record import resolve
from emit.proof.report import Counterexample

_VALUES = (0.0, 1.0, -1.0, 2.0, 0.5, -1.5, 3.0, -3.0, 6.0, 0.1, -0.3, -0.5, 1.25, -2.25, 0.375)
_STEP = 2.0**-22
_SEEDS_A_BATCH = 16


class Pair(NamedTuple):
    seed: int
    kind: str
    names: tuple[str, ...]
    formulas: tuple[Formula, ...]  # The forward's, then any of the backward's.
    forward: str
    backward: str | None = None
    op: str | None = None


def pairs(seed: int) -> Iterator[Pair]:
    """Four for each seed."""
    names = ("x", "b") if seed % 4 == 1 else ("x",)
    dice = Dice(seed, names)
    if seed % 4 == 3:
        op = dice.random.choice(sorted(ACTIVATIONS))
        for formula in (dice.mutant(ACTIVATIONS[op]) for _ in range(4)):
            yield Pair(seed, "a forward against a definition", names, (formula,), typed(names, [formula]), op=op)
        return
    while "x" not in parts(y := dice.formula(dice.random.choice((2, 2, 3)[: 4 - len(names)]))):
        pass
    forward = typed(names, [y])
    for turn in range(4):
        if turn == 1 and seed % 5 == 0:
            yield Pair(seed, "exported by JAX", names, (y,), *exported(names, y))
            continue
        gradients = [dice.gradient(y, name) for name in names]
        if turn:
            place = dice.random.randrange(len(names))
            gradients[place] = dice.mutant(gradients[place])
        kind = "a mutant backward" if turn else "by the chain rule"
        yield Pair(seed, kind, names, (y, *gradients), forward, typed((*names, "dy"), gradients))


def _points() -> Array:
    """[points, argument, element]. x takes every value, and the rest are drawn so that ties are common."""
    random = np.random.default_rng(0)
    points = random.choice(_VALUES[:7], (24, 3, SIZE))
    points[: len(_VALUES), 0] = np.stack([np.roll(_VALUES, -shift) for shift in (0, 4, 9)], 1)
    points[::2, 2] = random.choice((1.0, -1.5), (12, SIZE))
    return points


class Run(NamedTuple):
    """Of a batch at some points, and with each element of x and b moved by −2, −1, 1 and 2 steps."""

    points: Array
    here: list[Array]
    near: list[Array]  # [points, argument, element, step, element of y]

    @classmethod
    def of(cls, batch: Batch, points: Array, elements: Sequence[tuple[int, int]] | None = None) -> "Run":
        """Only `elements` are moved, if they are given."""
        here = batch.run(points)
        near = [np.full((len(points), 2, SIZE, 4, SIZE), np.nan) for _ in here]
        for argument, element in np.ndindex(2, SIZE) if elements is None else elements:
            for place, steps in enumerate((-2, -1, 1, 2)):
                moved = points.copy()
                moved[:, argument, element] += steps * _STEP
                for array, results in zip(near, batch.run(moved), strict=True):
                    array[:, argument, element, place] = results[:, 0]
        return cls(points, here, near)


def _slopes(run: Run, module: int) -> tuple[Array, Array]:
    """[points, argument, element]: the gradient by differences, and whether both sides agree on it."""
    y, dy = run.here[module][:, 0][:, None, None, None], run.points[:, 2][:, None, None, None]
    rises = ((run.near[module] - y) * dy).sum(-1) / _STEP
    left, right = rises[..., 0] / 2 - 2 * rises[..., 1], 2 * rises[..., 2] - rises[..., 3] / 2
    is_level = abs(rises[..., 1] + rises[..., 2]) <= 1e-3 * (1 + abs(right))
    is_level &= abs(rises[..., 3] - 2 * rises[..., 2]) <= 1e-3 * (1 + abs(right))
    return (left + right) / 2, is_level & (abs(left - right) <= 1e-5 * (1 + abs(right)))


def _hazards(pair: Pair, points: Array) -> tuple[Array, Array]:
    """For each point: whether rounding or overflow may decide, and whether one of the forward's conditions changes."""
    inputs = dict(zip(("x", "b", "dy"), np.moveaxis(points, 1, 0), strict=True))
    rounds, on_wall = np.zeros((2, len(points), SIZE), bool)
    for place, formula in enumerate(pair.formulas):
        for part in filter(is_op, parts(formula)):
            size = abs(compute(part, np, inputs))
            rounds |= ((size > 1e4) & np.isfinite(size)) | ((size > 0) & (size < 1e-6))
            operands = [compute(each, np, inputs) for each in part[1 + (part[0] == "where") :]]
            if part[0].startswith("exponential"):
                rounds |= np.isinf(size) & np.isfinite(operands[0])
            if not place and part[0] in ("where", "maximum", "minimum", "clamp"):
                on_wall |= (operands[0] == operands[1]) | (part[0] == "clamp") & (operands[1] == operands[-1])
            elif not place and part[0] in ("abs", "sqrt", "rsqrt", "log", "log_plus_one", "divide"):
                on_wall |= operands[-1] == (-1 if part[0] == "log_plus_one" else 0)
            elif not place and part[0] == "max":
                on_wall |= (operands[0] == operands[0].max(-1, keepdims=True)).sum(-1, keepdims=True) > 1
    if len(pair.names) > 1:
        rounds, on_wall = (np.broadcast_to(each.any(-1, keepdims=True), each.shape) for each in (rounds, on_wall))
    return rounds, on_wall


def _differences(pair: Pair, run: Run, modules: tuple[int, int]) -> tuple[Array, Array]:
    """[points, argument, element]: how far the pair is from right, as a share; and whether that can be judged."""
    forward, backward = modules
    if pair.op:
        want, got = resolve(registry.find(pair.op).reference)(run.points[:, :1])[0], run.here[forward]
        is_judged = np.ones(got.shape, bool)
    else:
        want, is_judged = (each[:, : len(pair.names)] for each in _slopes(run, forward))
        got = run.here[backward]
    return np.nan_to_num(abs(got - want) / (1 + abs(want)), nan=np.inf), is_judged


def _judge_proof(pair: Pair, report: emit.ProofReport, run: Run, modules: tuple[int, int]) -> tuple[str, int]:
    """What is wrong, if anything; and how many elements were compared."""
    rounds, on_wall = _hazards(pair, run.points)
    share, is_judged = _differences(pair, run, modules)
    is_judged = is_judged & ~(rounds | (on_wall & bool(report.corners)))[:, None]
    wrong = is_judged & (share > 1e-4)
    if not any("is finite" in line for line in report.scope) and "may meet a pole" not in str(report):
        wrong |= ~np.isfinite(run.here[modules[0]]) & ~rounds[:, None]
    return f"proved, but wrong at {run.points[wrong.any((1, 2))][:1].tolist()}" * bool(wrong.any()), int(
        is_judged.sum()
    )


def _point(pair: Pair, example: Counterexample) -> Array:
    point = np.ones((1, 3, SIZE))
    for name, value in zip((*pair.names, "dy"), example.inputs.values(), strict=False):
        point[0, ("x", "b", "dy").index(name)] = value
    return point


def _judge_refutation(pair: Pair, report: emit.ProofReport, batch: Batch, modules: tuple[int, int]) -> str | None:
    """What is wrong, if anything. None if differences in float64 cannot tell."""
    example = report.counterexample
    assert example
    point = _point(pair, example)
    argument, element = int(example.result not in ("y", "dx")), (*example.index, 0)[0]
    run = Run.of(batch, point, [] if pair.op else [(argument, element)])
    share, is_judged = (each[0, argument, element] for each in _differences(pair, run, modules))
    got, want = float(example.got), float(example.want)
    if not is_judged or _hazards(pair, point)[0][0, element] or abs(got - want) < 1e-4 * (1 + abs(want)):
        return None
    return "refuted, but right at the counterexample" * bool(share < 1e-5)


def trial(seeds: Iterable[int], counts: Counter[tuple[str, str]], timeout: float) -> Iterator[str]:
    """Adds to `counts` by kind and verdict, and yields each disagreement with PJRT."""
    judged = []
    modules: dict[tuple[str, tuple[str, ...]], int] = {}
    for pair in (pair for seed in seeds for pair in pairs(seed)):
        report = emit.prove_pair(pair.forward, pair.backward, pair.op, timeout=timeout)
        counts[pair.kind, report.verdict] += 1
        if report.verdict != "undecided":
            forward = modules.setdefault((pair.forward, pair.names), len(modules))
            backward = modules.setdefault((pair.backward, (*pair.names, "dy")), len(modules)) if pair.backward else 0
            judged.append((pair, report, (forward, backward)))
    batch = Batch(list(modules))
    with np.errstate(all="ignore"):
        run = Run.of(batch, _points())
        for pair, report, places in judged:
            fault = ""
            if report:
                fault, elements = _judge_proof(pair, report, run, places)
                counts[pair.kind, "elements of proofs compared"] += elements
            elif report.counterexample:
                verdict = _judge_refutation(pair, report, batch, places)
                counts[pair.kind, "counterexamples rerun"] += verdict is not None
                fault = verdict or ""
            if fault:
                counts[pair.kind, "disagreements"] += 1
                yield f"seed {pair.seed}, {pair.kind}: {fault}\n{pair.formulas}\n{report}"


def table(counts: Counter[tuple[str, str]]) -> str:
    columns = (
        "proved",
        "refuted",
        "undecided",
        "elements of proofs compared",
        "counterexamples rerun",
        "disagreements",
    )
    kinds = sorted({kind for kind, _ in counts})
    rows = [(kind, *(counts[kind, column] for column in columns)) for kind in kinds]
    rows.append(("all", *(sum(counts[kind, column] for kind in kinds) for column in columns)))
    return tabulate(rows, ("pairs", *columns), tablefmt="github")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=20_000)
    parser.add_argument("--seed", type=int, default=0, help="the first; each gives four pairs")
    parser.add_argument("--timeout", type=float, default=5, help="seconds for one proof")
    args = parser.parse_args()
    counts: Counter[tuple[str, str]] = Counter()
    seeds = range(args.seed, args.seed + -(-args.pairs // 4))
    try:
        for first in range(0, len(seeds), _SEEDS_A_BATCH):
            for fault in trial(seeds[first : first + _SEEDS_A_BATCH], counts, args.timeout):
                print(fault, flush=True)
            print(f"{4 * min(first + _SEEDS_A_BATCH, len(seeds))} pairs", end="\r", file=sys.stderr)
    finally:
        print(table(counts))
    sys.exit(any(column == "disagreements" for _, column in +counts))


if __name__ == "__main__":
    main()
