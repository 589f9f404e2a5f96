"""Turns a forward module, its backward modules and a definition into claims, and settles them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from math import prod

import numpy as np

from emit.arrays.types import Array
from emit.ir.types import FLOAT_TYPES, compute_type, format_shape
from emit.mlir.program import Program
from emit.ops.record import Op
from emit.options import Options
from emit.proof.algebra import Algebra
from emit.proof.claims import Claim, Findings, Setting, prove_at_shape, settle_each
from emit.proof.definition import Definition
from emit.proof.expression import Expr, Pool, UndecidedError
from emit.proof.lift import Lifter, NotElementwiseError, check_size
from emit.proof.literals import Literals
from emit.proof.regions import prove_on_line
from emit.proof.report import ProofReport, RefutedError

_MAX_LABELLINGS = 256

_IS_DEFINITION = "the forward equals the definition of {}"
_IS_DERIVATIVE = "{} equals the Jacobian of the forward, contracted with dy"


@dataclass(frozen=True)
class Problem:
    """The backward modules go by what to call them. Their arguments are the forward's inputs and results,
    and dy, by name. Their results are the forward's, or d and the name of an input."""

    subject: str
    forward: Program
    backwards: Mapping[str, Program]
    shapes: Mapping[str, tuple[int, ...]]  # Of the forward's inputs, with any dynamic sizes chosen.
    op: Op | None = None
    options: Options | None = None


def settle(problem: Problem, timeout: float) -> ProofReport:
    attempt = _Attempt(problem, Pool(timeout))
    try:
        with np.errstate(all="ignore"):  # A NaN literal sets a flag that NumPy would warn of.
            attempt.run()
    except RefutedError as refuted:
        return ProofReport(problem.subject, "refuted", literals=attempt.readings, counterexample=refuted.counterexample)
    except UndecidedError as undecided:
        return ProofReport(problem.subject, "undecided", reason=str(undecided))
    scope, corners = tuple(attempt.findings.scope), tuple(attempt.findings.corners)
    return ProofReport(problem.subject, "proved", tuple(attempt.statements), scope, corners, attempt.readings)


class _Attempt:
    def __init__(self, problem: Problem, pool: Pool) -> None:
        self._problem, self._pool = problem, pool
        self.findings = Findings()
        self.statements: dict[str, None] = {}
        self.readings: dict[str, str] = {}

    def run(self) -> None:
        problem, specs = self._problem, self._problem.forward.inputs
        try:
            if len(specs) > 1 or specs[0].shape != problem.forward.outputs[0].shape:
                raise NotElementwiseError
            if problem.op and problem.op.family != "activation":
                raise NotElementwiseError
            self._prove({specs[0].name: self._variables(specs[0].name, ())}, elementwise=True)
            extent = "Every real x and dy. The modules are elementwise, so the shape does not matter."
        except NotElementwiseError:
            for inputs in self._labellings():
                self._prove(inputs, elementwise=False)
            labels = "".join(f" and all valid {spec.name}" for spec in specs if spec.dtype not in FLOAT_TYPES)
            shape = format_shape(problem.shapes[specs[0].name])
            extent = f"All real values of the inputs and dy{labels}, at shape {shape}. Other shapes are not covered."
        self.findings.scope = {extent: None, **self.findings.scope}
        self.findings.scope["Exact arithmetic. Rounding is measured by check and sweep."] = None

    def _variables(self, name: str, shape: Sequence[int]) -> Array:
        check_size(shape)
        return np.array([self._pool.make("variable", (), (name, i)) for i in range(prod(shape))], dtype=object).reshape(
            shape
        )

    def _labellings(self) -> Iterator[dict[str, Array]]:
        """Float inputs are variables. An integer one holds classes of the first, and takes each value in turn."""
        shapes, specs = self._problem.shapes, self._problem.forward.inputs
        variables = {spec.name: self._variables(spec.name, shapes[spec.name]) for spec in specs}
        labels = [spec.name for spec in specs if spec.dtype not in FLOAT_TYPES]
        count, classes = sum(variables[name].size for name in labels), (1, *shapes[specs[0].name])[-1]
        if classes**count > _MAX_LABELLINGS:
            raise UndecidedError(f"the labels have more than the limit of {_MAX_LABELLINGS} combinations")
        for choice in product(range(classes), repeat=count):
            numbers = map(self._pool.number, choice)
            yield variables | {
                name: np.array([next(numbers) for _ in variables[name].flat], dtype=object).reshape(shapes[name])
                for name in labels
            }

    def _prove(self, inputs: dict[str, Array], elementwise: bool) -> None:
        problem, pool = self._problem, self._pool
        definition = None
        if problem.op and problem.op.definition:
            definition = Definition(pool, problem.op, problem.options or {}, inputs)
        elif problem.op:
            self.findings.scope[f"{problem.op.name} has no SymPy definition, so only the derivative is proved."] = None
        literals = Literals(pool, definition.constants if definition else ())
        self.readings = literals.readings

        def lift(program: Program, values: Mapping[str, Array]) -> dict[str, Array]:
            lifter = Lifter(pool, literals, program.parsed(), elementwise)
            results = lifter.main([values[spec.name] for spec in program.inputs])
            return {spec.name: result for spec, result in zip(program.outputs, results, strict=True)}

        forward = lift(problem.forward, inputs)
        dy = self._variables("dy", forward["y"].shape)
        claims = list(self._definition_claims(forward, definition))
        convention = definition.results["y"] if definition and definition.settles_corners else None
        for label, program in problem.backwards.items():
            for name, got in lift(program, {**forward, **inputs, "dy": dy}).items():
                if name in forward:
                    claims.append(Claim(f"{label} gives the forward's results", name, got, _flat(forward[name])))
                else:
                    variables = _flat(inputs[name[1:]])
                    statement = _IS_DERIVATIVE.format(f"each gradient of {label}")
                    claims.append(Claim(statement, name, got, _flat(forward["y"]), variables, convention))
        precision = compute_type(problem.forward.inputs[0].dtype)
        setting = Setting(Algebra(pool), {**inputs, "dy": dy}, precision, self.findings)
        self._settle_all(claims, setting, elementwise)

    def _definition_claims(self, forward: Mapping[str, Array], definition: Definition | None) -> Iterator[Claim]:
        if definition and self._problem.op:
            for name, want in definition.results.items():
                if name not in forward or len(want) != forward[name].size:
                    raise UndecidedError(f"the definition's {name} is not a result of the forward, at its size")
                yield Claim(_IS_DEFINITION.format(self._problem.op.name), name, forward[name], want)

    def _settle_all(self, claims: Sequence[Claim], setting: Setting, elementwise: bool) -> None:
        if not claims:
            raise UndecidedError("there is neither a definition nor a backward to compare the forward with")
        # The combined module mostly repeats the other two, expression for expression.
        distinct: dict[tuple[object, ...], Claim] = {}
        for claim in claims:
            self.statements[claim.statement] = None
            got, want = tuple(claim.got.flat), tuple(claim.want)
            if got and (claim.variables is not None or got != want):
                distinct.setdefault((got, want, *(claim.variables or ())), claim)
        method = prove_on_line if elementwise else prove_at_shape
        settle_each(partial(method, claim, setting) for claim in distinct.values())


def _flat(array: Array) -> list[Expr]:
    return list(array.flat)
