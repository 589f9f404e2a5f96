"""What is to be proved: some modules, at some sizes, for some inputs."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from math import prod
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.errors import UnsupportedError
from emit.evaluator.evaluate import Evaluator
from emit.evaluator.movement import MOVES
from emit.ir.types import ELEMENT_TYPES, FLOAT_TYPES, FP8, integer_range
from emit.mlir.program import Program
from emit.mlir.tree import Op as Operation
from emit.mlir.tree import Tree, read_tree
from emit.mlir.walker import Region
from emit.ops.record import Domain, Op
from emit.options import Options
from emit.proof import signs
from emit.proof.expression import Pool, Variable, opposite
from emit.proof.lift import check_size, each
from emit.proof.limits import UndecidedError
from emit.proof.values import Float, Integer, Value
from emit.proof.witness import Inputs

MAX_LABELLINGS = 4096
_SAMPLED_LABELLINGS = 64


@dataclass(frozen=True)
class Instance:
    """One choice of any dynamic sizes."""

    shapes: Mapping[str, tuple[int, ...]]  # Of the forward's inputs.
    domains: Mapping[str, Domain] = field(default_factory=dict)  # An input that has none may be any value of its type.
    options: Options = field(default_factory=dict)


@dataclass(frozen=True)
class Problem:
    """The backward modules go by what to call them, and their ports by name.

    They take the forward's inputs and results, and d and the name of each result in `differentiated`.
    They give the forward's results, or d and the name of an input.
    """

    forward: Program
    backwards: Mapping[str, Program]
    differentiated: Sequence[str]
    instances: Sequence[Instance]
    op: Op | None = None
    parsed: Mapping[Program, Tree] = field(default_factory=dict)  # Any that need not be read from their source.
    frozen_rows: Mapping[str, int] = field(default_factory=dict)  # As in a Plan.

    def is_frozen(self, name: str, index: Sequence[int], shape: Sequence[int]) -> bool:
        return name in self.frozen_rows and self.frozen_rows[name] in (index[0], index[0] - shape[0])

    @cached_property
    def trees(self) -> dict[Program, Tree]:
        try:
            programs = (self.forward, *self.backwards.values())
            return {each: self.parsed.get(each) or read_tree(each.source, each.label) for each in programs}
        except UnsupportedError as error:
            raise UndecidedError(str(error)) from None

    @property
    def may_be_elementwise(self) -> bool:
        shapes = {spec.shape for spec in (*self.forward.inputs, *self.forward.outputs)}
        is_alike = len(shapes) == 1 and 0 not in min(shapes)
        return is_alike and (self.op is None or self.op.family == "activation")

    def run(self, program: Program, elementwise: bool, arrays: Mapping[str, Array], exact: bool) -> dict[str, Array]:
        """In NumPy. What a backward takes of the forward's results comes from running the forward."""
        if any(spec.name not in arrays for spec in program.inputs):
            arrays = {**self.run(self.forward, elementwise, arrays, exact), **arrays}
        evaluator = (_OneElement if elementwise else Evaluator)(self.trees[program], exact)
        results = evaluator.main([arrays[spec.name] for spec in program.inputs])
        return {spec.name: np.asarray(result) for spec, result in zip(program.outputs, results, strict=True)}


class _OneElement(Evaluator):
    """Runs an elementwise module on one element, however large its tensors are."""

    def apply(self, op: Operation, operands: list[Any], regions: list[Region[Any]]) -> list[Any]:
        if op.kind == "constant":
            return [self.stored(op["value"].flat[0], op.results[0])]
        return operands[:1] if op.kind in MOVES else super().apply(op, operands, regions)


def variables(name: str, shape: Sequence[int], dtype: str, domain: Domain | None = None) -> Array:
    check_size(shape)
    if dtype not in (*ELEMENT_TYPES, FP8):
        raise UndecidedError(f"{name} is of {dtype}, which is not modelled")
    kind, bounds = domain.kind if domain else "any", None if dtype in (*FLOAT_TYPES, FP8) else integer_range(dtype)
    if domain and kind in ("index", "mask"):
        bounds = (0, int(domain.size) - 1 if kind == "index" else 1)
    elif bounds and kind != "any":
        bounds = (int(kind == "positive"), bounds[1])
    known = (
        signs.between(*bounds) if bounds else {"positive": signs.POSITIVE, "non_negative": signs.NOT_NEGATIVE}.get(kind)
    )
    array = np.empty(shape, object)
    for index in np.ndindex(*shape):
        array[index] = Variable(name, index, dtype, known or signs.ANY, bounds)
    return array


def exact_values(pool: Pool, dtype: str, array: Array) -> Array:
    def value(element: Variable | int) -> Value:
        real = pool.make("variable", (), element) if isinstance(element, Variable) else pool.number(element)
        if dtype in (*FLOAT_TYPES, FP8):
            return Float(real)
        if dtype == "i1":
            return Integer(opposite(real.apply("zero")), dtype)
        return Integer(real, dtype, *getattr(element, "bounds", ()))

    return each(value, array)


def labellings(problem: Problem, instance: Instance, elementwise: bool) -> Iterator[Inputs]:
    """The inputs, as variables. A definition indexes with its indices and masks, so those take each value in turn."""
    inputs, choices = {}, []
    for spec in problem.forward.inputs:
        domain, shape = instance.domains.get(spec.name), () if elementwise else instance.shapes[spec.name]
        inputs[spec.name] = spec.dtype, variables(spec.name, shape, spec.dtype, domain)
        if domain and domain.kind in ("index", "mask") and (domain.also or (problem.op and problem.op.definition)):
            values = [*range(int(domain.size) if domain.kind == "index" else 2), *domain.also]
            choices += [(each, values) for each in inputs[spec.name][1].flat]
    count, generator = prod(len(values) for _, values in choices), random.Random(0)
    if not count:
        raise UndecidedError(f"no value is valid for {choices[0][0].name}")
    if count <= MAX_LABELLINGS:
        every = generator.sample(list(product(*(values for _, values in choices))), count)
    else:
        every = [tuple(generator.choice(values) for _, values in choices) for _ in range(_SAMPLED_LABELLINGS)]
    for labels in every:
        chosen = dict(zip((variable for variable, _ in choices), labels, strict=True))
        yield {
            name: (dtype, each(lambda v, chosen=chosen: chosen.get(v, v), array))
            for name, (dtype, array) in inputs.items()
        }
    if count > MAX_LABELLINGS:
        raise UndecidedError(f"the indices and masks have more than the limit of {MAX_LABELLINGS:,} combinations")
