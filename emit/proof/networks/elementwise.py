"""Proves a pair on one element that stands for all, which is how fitted functions and saturating guards are read."""

from collections.abc import Sequence
from dataclasses import replace

from emit.mlir.program import Program
from emit.mlir.tree import Block, Tree, Value
from emit.proof.indexed.vjp import Facts
from emit.proof.lift import NotElementwiseError
from emit.proof.limits import Clock, UndecidedError
from emit.proof.modules import settle
from emit.proof.networks.pairs import Pair
from emit.proof.problem import Instance, Problem
from emit.proof.report import EXACT
from emit.text.module import TensorSpec

_ENTRY = ""  # No function of the text can have this name.


def prove_elementwise(tree: Tree, pair: Pair, clock: Clock) -> Facts | None:
    """None if the pair is not elementwise, or this prover cannot tell. Raises UndecidedError if it is wrong."""
    inputs, outputs = _names("x", pair.forward.arguments), _names("y", pair.forward.results)
    names = {"argument": inputs, "result": outputs, "cotangent": [f"d{name}" for name in outputs]}
    forward = _program("the forward", pair.forward, inputs, outputs)
    takes, gives = [names[kind][index] for kind, index in pair.takes], [f"d{inputs[index]}" for index in pair.gives]
    backward = _program("the backward", pair.backward, takes, gives)
    trees = {
        program: replace(tree, functions={**tree.functions, _ENTRY: block}, entry=_ENTRY)
        for program, block in ((forward, pair.forward), (backward, pair.backward))
    }
    differentiated = [outputs[index] for kind, index in pair.takes if kind == "cotangent"]
    problem = Problem(forward, {backward.label: backward}, differentiated, [Instance({})], parsed=trees)
    if not pair.gives or not differentiated or not problem.may_be_elementwise:
        return None
    try:
        report = settle(tree.label, problem, clock, elementwise=True)
    except NotElementwiseError:
        return None
    if found := report.counterexample:
        place = ", ".join(f"{name} = {value}" for name, value in found.inputs.items())
        raise UndecidedError(f"for an element with {place}, {found.result} is {found.got} and should be {found.want}")
    assumptions = tuple(each for each in report.scope[1:] if each != EXACT)
    return Facts(assumptions, report.corners, report.literals) if report else None


def _names(letter: str, values: Sequence[Value]) -> list[str]:
    return [letter + str(index + 1) * bool(index) for index in range(len(values))]


def _program(label: str, block: Block, inputs: Sequence[str], outputs: Sequence[str]) -> Program:
    def specs(names: Sequence[str], values: Sequence[Value]) -> tuple[TensorSpec, ...]:
        shapes = (tuple("?" if size is None else size for size in value.shape) for value in values)
        return tuple(map(TensorSpec, names, shapes, (value.element for value in values)))

    return Program("", label, specs(inputs, block.arguments), specs(outputs, block.results), 1)
