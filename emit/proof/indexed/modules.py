"""Proves a forward module, its backward modules and a definition, at their own sizes or at all sizes."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction

import numpy as np
import sympy

from emit.errors import EmitError
from emit.ir.types import FLOAT_TYPES, Shape, Size, format_shape
from emit.layer.request import Request
from emit.mlir.program import Program
from emit.ops.record import Domain, resolve
from emit.proof.indexed import index as ix
from emit.proof.indexed import movement
from emit.proof.indexed.arrays import Formulas
from emit.proof.indexed.claims import Claims, MismatchError, Result
from emit.proof.indexed.floats import Floats
from emit.proof.indexed.inputs import unknown
from emit.proof.indexed.integers import Integers
from emit.proof.indexed.lift import RefusesSizesError, StoppedError
from emit.proof.indexed.sizes import Sizes, cover, positive, tied_by
from emit.proof.indexed.sums import Sums
from emit.proof.indexed.tensor import DependsOnSizeError, Tensor
from emit.proof.limits import Clock, UndecidedError, stopping
from emit.proof.problem import Problem
from emit.proof.report import EXACT, IS_DEFINITION, IS_DERIVATIVE, IS_FORWARD, Findings, ProofReport


class ElementByElementError(UndecidedError):
    """The op's definition cannot run on symbolic arrays."""


def grouped_size(request: Request) -> Size | None:
    """The channels, if the op has groups that must divide them."""
    if not isinstance(request.options.get("groups"), int) or len(request.shape) < 2:
        return None
    return request.shape[-1 if request.options.get("channels_last") else 1]


class Proof:
    """`request` is the op that the forward should be, if there is one. `domains` are by input."""

    def __init__(self, problem: Problem, request: Request | None, domains: Mapping[str, Domain], clock: Clock) -> None:
        self.problem, self.request, self.domains = problem, request, domains
        self.terms, self._findings = Sums(clock), Findings()
        self._in_forward = True
        self._exempt: dict[str, None] = {}
        self.shapes: dict[str, Shape] = {
            spec.name: tuple(f"{spec.name}.shape[{n}]" if size == "?" else size for n, size in enumerate(spec.shape))
            for spec in (request.plan.inputs if request else problem.forward.inputs)
        }

    def settle(self, subject: str) -> ProofReport:
        """Raises UndecidedError unless it is proved."""
        sizes = positive(size for shape in self.shapes.values() for size in shape if isinstance(size, str))
        with stopping():
            if self.request and isinstance(channels := grouped_size(self.request), str):
                groups = self.request.options["groups"]
                sizes = sizes.tying(channels, groups, f"{channels}/{groups}") if groups > 1 else sizes
            elif not self.request and sizes.ranges:
                sizes = tied_by(sizes, self._forward)
            cover(sizes, self._prove, self._is_exempt)
        found = self._findings
        if not found.claims:
            raise UndecidedError("there is neither a definition nor a backward to compare the forward with")
        scope = (self._extent(sizes), *self._exempt, *found.scope, EXACT)
        return ProofReport(subject, "proved", tuple(found.claims), scope, tuple(found.corners.values()), found.literals)

    def _extent(self, sizes: Sizes) -> str:
        parts = []
        for spec in self.problem.forward.inputs:
            if (domain := self.domains.get(spec.name)) and domain.kind != "any":
                parts.append(f"{spec.name} {domain}")
            elif spec.dtype not in FLOAT_TYPES:
                parts.append(f"{spec.name} any {spec.dtype}")
        cotangents = "".join(f" and d{name}" for name in self.problem.differentiated)
        values = f"All real values of the inputs{cotangents}" + f", with {' and '.join(parts)}" * bool(parts)
        shape = format_shape(next(iter(self.shapes.values())))
        if not sizes.ranges and not sizes.tied:
            if all(0 in spec.shape for spec in self.problem.forward.outputs[:1]):
                return f"This proof is empty: at shape {shape} the forward's results have no elements, so any would do."
            return f"{values}, at shape {shape}. Other shapes are not covered."
        conditions = ["the product of each input's sizes above 0 fits i32"]
        for name, (factor, other) in sizes.tied.items():
            is_multiple = other == f"{name}/{factor}"
            conditions.append(f"{factor} divides {name}" if is_multiple else f"{name} is {sizes[name]}")
        return f"{values}, at every size of {shape} from 0 up, provided that {' and '.join(conditions)}."

    def _is_exempt(self, sizes: Sizes, error: UndecidedError) -> bool:
        """Sizes that the op refuses; or that the forward asserts against, which for an op may only be sizes of 0."""
        is_refused = isinstance(error, StoppedError) and isinstance(error.cause, RefusesSizesError)
        if is_refused and self._in_forward and any(most == 0 for _, most in sizes.ranges.values()):
            self._exempt["Not at the sizes of 0 that the forward asserts it never gets."] = None
            return True
        fixed = {name for name, (least, most) in sizes.ranges.items() if least == most}
        if not fixed or not all(self._accepts(sizes, n, fixed) and not self._accepts(sizes, n, set()) for n in (1, 6)):
            return False
        self._exempt[f"Not at {sizes}, which the op refuses."] = None
        return True

    def _accepts(self, sizes: Sizes, step: int, moved: set[str]) -> bool:
        """Whether the op takes sizes that lie `step` above the least of each range, or of each size in `moved`."""
        if not self.request:
            return True
        ranges = sizes.ranges.items()
        chosen = {name: low + step if name in moved else min(low + step, high) for name, (low, high) in ranges}
        one = Sizes({name: (n, n) for name, n in chosen.items()}, sizes.tied)
        try:
            _ = self.request.at({size: one[size].offset for size in self.request.shape}).plan
        except EmitError:
            return False
        return True

    def _inputs(self, sizes: Sizes) -> dict[str, Tensor]:
        inputs = {}
        for spec in self.problem.forward.inputs:
            shape, domain = tuple(sizes[each] for each in self.shapes[spec.name]), self.domains.get(spec.name, Domain())
            inputs[spec.name] = unknown(
                self.terms, spec.name, shape, spec.dtype, domain.kind, sizes[domain.size], domain.also
            )
        return inputs

    def _run(self, claims: Claims, program: Program, values: Mapping[str, Tensor]) -> dict[str, Result]:
        tree, self._in_forward = self.problem.trees[program], program is self.problem.forward
        arguments, names = [values[spec.name] for spec in program.inputs], [spec.name for spec in program.outputs]
        return {each.name: each for each in claims.run(tree, tree.main, arguments, names)}

    def _claims(self, integers: Integers, preferred: Mapping[Fraction, None]) -> Claims:
        blocks = [(tree, tree.main) for tree in self.problem.trees.values()]
        return Claims(integers, blocks, preferred, self._findings, may_round=not self.problem.backwards)

    def _forward(self, sizes: Sizes) -> None:
        self._run(self._claims(Integers(Floats(self.terms)), {}), self.problem.forward, self._inputs(sizes))

    @contextmanager
    def _claiming(self, statement: str, program: Program) -> Iterator[None]:
        self._findings.claims[statement] = None
        try:
            yield
        except MismatchError as error:
            error.statement, error.program = statement, program
            raise

    def _prove(self, sizes: Sizes) -> None:
        problem, inputs, op = self.problem, self._inputs(sizes), self.problem.op
        formulas = Formulas(Integers(Floats(self.terms)))
        defined = self._defined(formulas, inputs, sizes)
        claims = self._claims(formulas.integers, formulas.numbers)
        forward = self._run(claims, problem.forward, inputs)
        for name, want in defined.items():
            if name not in forward or ix.count(want.shape) != ix.count(forward[name].tensor.shape):
                raise UndecidedError(f"the definition's {name} is not a result of the forward, at its size")
            with self._claiming(IS_DEFINITION.format(op and op.name), problem.forward):
                claims.equal(forward[name], movement.reshape(self.terms, want, forward[name].tensor.shape))
        if op and not op.definition:
            self._findings.scope[f"{op.name} has no SymPy definition, so only the derivative is proved."] = None
        elif op and (left := [name for name in forward if name not in defined and name not in op.residuals]):
            self._findings.scope[f"The definition says nothing of {' or '.join(left)}."] = None
        values = {name: each.tensor for name, each in forward.items()} | inputs
        for spec in (spec for spec in problem.forward.outputs if spec.name in problem.differentiated):
            values[f"d{spec.name}"] = unknown(self.terms, f"d{spec.name}", forward[spec.name].tensor.shape, spec.dtype)
        outputs = [(forward[name].tensor, values[f"d{name}"]) for name in problem.differentiated]
        done: list[tuple[str, Tensor]] = []  # The combined module mostly repeats the other two.
        for label, program in problem.backwards.items():
            statement = IS_DERIVATIVE.format(label, " and ".join(f"d{name}" for name in problem.differentiated))
            with self._claiming(statement, problem.forward):
                for name in problem.differentiated:
                    claims.finite(forward[name])
            for name, got in self._run(claims, program, values).items():
                with self._claiming(IS_FORWARD.format(label) if name in forward else statement, program):
                    if name in forward:
                        claims.equal(got, forward[name].tensor)
                    elif (name, got.tensor) not in done:
                        claims.gradient(got, name[1:], inputs[name[1:]], outputs, problem.frozen_rows.get(name[1:]))
                        done.append((name, got.tensor))
        claims.finish(inputs.values())

    def _defined(self, formulas: Formulas, inputs: Mapping[str, Tensor], sizes: Sizes) -> dict[str, Tensor]:
        request, op = self.request, self.problem.op
        if not request or not op or not op.definition:
            return {}
        options = {name: sympy.Rational(repr(v)) if isinstance(v, float) else v for name, v in request.options.items()}
        formulas.numbers |= {Fraction(repr(v)): None for v in request.options.values() if isinstance(v, float)}
        arrays, function = {name: formulas.array(each) for name, each in inputs.items()}, resolve(op.definition)
        try:
            if op.family == "activation":
                own = {option.name: options[option.name] for option in op.options}
                results = {"y": np.frompyfunc(lambda x: function(x, **own), 1, 1)(arrays["x"])}
            else:
                results = function(arrays, {**options, "shape": formulas.sizes(tuple(sizes[n] for n in request.shape))})
            return {name: formulas.tensor(value) for name, value in results.items()}
        except DependsOnSizeError as error:
            raise StoppedError(f"the definition of {op.name} {error}", error) from None
        except UndecidedError:
            raise
        except Exception as error:  # A plug-in's definition may fail in any way on what is no NumPy array.
            message = f"the definition of {op.name} does not run on symbolic arrays ({error})"
            raise ElementByElementError(message) from None
