"""Judges the results of `check` that miss their bounds on a device with an arithmetic of its own.

The references' bounds are for IEEE arithmetic. A miss is excused on two pieces of evidence: the module meets those
bounds in our evaluator, and the back end is right for that module by `diff`'s bounds under the device's profile.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from emit.arrays.types import Array
from emit.backends.runner import Runner
from emit.evaluator.evaluate import Evaluator
from emit.evidence import Obligation, Standing
from emit.inputs.kinds import ORDINARY
from emit.mlir.program import Program
from emit.mlir.walker import Region, Walker
from emit.stablehlo.allowances import is_widened
from emit.stablehlo.numbers import magnitude
from emit.stablehlo.profile import Profile
from emit.stablehlo.syntax import Op, Tree
from emit.verify.bounds import NEAR, Expected, Trial
from emit.verify.differ.bench import Bench, DiedError
from emit.verify.differ.cases import Case
from emit.verify.differ.comparison import missed
from emit.verify.differ.ops import OpJudge
from emit.verify.differ.pieces import Cut
from emit.verify.differ.reading import static_tree
from emit.verify.differ.report import Scores
from emit.verify.differ.results import Judge
from emit.verify.report import Tally


class Excuses:
    """For one module. What it finds beyond the bounds goes into `tally`. A back end's death is a BackendError."""

    def __init__(self, program: Program, direction: str, runner: Runner, tally: Tally) -> None:
        self._program = program
        self._direction = direction
        self._runner = runner
        self._tally = tally
        self._known: dict[object, tuple[Bench, OpJudge, list[bool]]] = {}  # By the arguments' shapes.

    def applied(self, trial: Trial, results: Mapping[str, Array]) -> Trial:
        """The trial, with the device's bounds in place of those that were missed and may be excused."""
        try:
            return self._applied(trial, results)
        except DiedError as death:
            raise death.error from None

    def _applied(self, trial: Trial, results: Mapping[str, Array]) -> Trial:
        past = {name: self._missed(got, trial.expected.get(name)) for name, got in results.items()}
        if not any(where.any() for where in past.values()):
            return trial
        inputs = [trial.inputs[spec.name] for spec in self._program.inputs]
        bench, ops, reached = self._prepared(inputs)
        if not any(is_reached and where.any() for is_reached, where in zip(reached, past.values(), strict=False)):
            return trial
        case = Case(bench.tree.main, inputs)
        typed = Evaluator(bench.tree).main(inputs)
        judgement = Judge(bench, 0, is_extreme=trial.kind != ORDINARY)(case, list(results.values()), typed=typed)
        if judgement.standing is Standing.OPEN:
            claim = f"{self._direction} is right on {trial.kind} inputs"
            self._tally.owe(Obligation(claim, Standing.OPEN, judgement.reason))
        if all(np.isfinite(array).all() for array in inputs):
            self._judge_ops(ops, case, trial.kind)
        expected = dict(trial.expected)
        for name, is_reached, ours, allowed in zip(results, reached, typed, judgement.expected, strict=False):
            if is_reached and past[name].any() and not self._missed(ours, expected[name]).any():
                want = np.where(past[name], allowed.want, expected[name].want)
                bound = np.where(past[name], _no_looser_than_needed(results[name], allowed), expected[name].bound)
                expected[name] = replace(expected[name], want=want, bound=bound)
        return replace(trial, expected=expected)

    def _missed(self, got: Array, expected: Expected | None) -> Array:
        if expected is None or got.shape != expected.want.shape:
            return np.array(False)
        return missed(got, expected.widened(self._tally.slack))

    def _prepared(self, inputs: Sequence[Array]) -> tuple[Bench, OpJudge, list[bool]]:
        shapes = tuple(array.shape for array in inputs)
        if shapes not in self._known:
            tree = static_tree(self._program, dict(enumerate(inputs)))[0]
            bench = Bench(tree, self._program, self._runner)
            reached = _Reach(tree, bench.profile).main([False] * len(inputs))
            self._known[shapes] = bench, OpJudge(bench, Scores(), 0), reached
        return self._known[shapes]

    def _judge_ops(self, ops: OpJudge, case: Case, kind: str) -> None:
        """The wider bounds could hide a fault that each op's own does not."""
        ops.scores.begin(kind)
        ops.judge(case, kind, [Cut.ALONE])
        ops.probe_sums()
        for suspect in ops.suspects:
            for got, expected in zip(suspect.finding.got, suspect.finding.expected, strict=True):
                self._tally.add(self._direction, str(suspect.op), got, expected, kind)
        ops.suspects.clear()


def _no_looser_than_needed(got: Array, allowed: Expected) -> Array:
    """As in `diff`, an element near the truth is evidence, however much more rounding could have explained."""
    near = replace(allowed, bound=np.minimum(allowed.bound, NEAR * magnitude(allowed.want).max(initial=0)))
    return np.where(missed(got, near), allowed.bound, near.bound)


class _Reach(Walker[bool]):
    """Which values depend on an op that the profile widens."""

    def __init__(self, tree: Tree, profile: Profile) -> None:
        super().__init__(tree)
        self._profile = profile

    def integer(self, op: Op, value: bool) -> int:
        return 0

    def branch(self, op: Op, chooser: bool, regions: list[Region[bool]]) -> Sequence[bool]:
        return [chooser or any(outcomes) for outcomes in zip(*(region() for region in regions), strict=True)]

    def loop(self, op: Op, carried: list[bool], condition: Region[bool], body: Region[bool]) -> Sequence[bool]:
        for _ in carried:
            carried = [before or after for before, after in zip(carried, body(*carried), strict=True)]
        return carried

    def apply(self, op: Op, operands: list[bool], regions: list[Region[bool]]) -> Sequence[bool]:
        return [any(operands) or is_widened(op, self._profile)] * len(op.results)
