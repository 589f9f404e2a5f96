"""Turns a forward module, its backward modules and a definition into claims, and settles them."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import inf

import numpy as np

from emit.arrays.types import Array
from emit.ir.types import FLOAT_TYPES, FP8, format_shape
from emit.mlir.program import Program
from emit.proof import finiteness, line
from emit.proof.algebra import Algebra
from emit.proof.claims import Claim, Terms
from emit.proof.definition import Definition
from emit.proof.expression import Expr, Pool, both, either, opposite
from emit.proof.fits import Fits
from emit.proof.lift import Lifter, Lifting
from emit.proof.limits import Clock, UndecidedError
from emit.proof.literals import Literal, Literals, Reading
from emit.proof.problem import Instance, Problem, exact_values, labellings, variables
from emit.proof.report import (
    EXACT,
    IS_COMPOSITE,
    IS_DEFINITION,
    IS_DERIVATIVE,
    IS_FORWARD,
    Findings,
    ProofReport,
    RefutedError,
)
from emit.proof.settle import RereadError, Settler
from emit.proof.values import Float, as_float
from emit.proof.witness import Inputs

_MAX_REREADINGS = 8

Arrays = Mapping[str, Array]


def settle(subject: str, problem: Problem, clock: Clock, elementwise: bool = False) -> ProofReport:
    """With `elementwise`, on one element that stands for all, or else it raises NotElementwiseError."""
    readings: dict[Literal, Reading] = {}
    try:
        pool = Pool(clock)
        for _ in range(_MAX_REREADINGS):
            findings = Findings()
            try:
                with np.errstate(all="ignore"):  # A NaN literal sets a flag that NumPy would warn of.
                    extent = (_prove_one if elementwise else _prove)(problem, pool, readings, findings)
                scope, corners = (extent, *findings.scope, EXACT), tuple(findings.corners.values())
                return ProofReport(subject, "proved", tuple(findings.claims), scope, corners, findings.literals)
            except RereadError as error:
                readings |= error.readings
        reason = "no one reading of the rounded literals makes every claim exact"
    except RefutedError as refuted:
        return ProofReport(subject, "refuted", counterexample=refuted.counterexample)
    except UndecidedError as undecided:
        reason = str(undecided)
    except RecursionError:
        reason = "the modules' expressions nest too deeply"
    return ProofReport(subject, "undecided", reason=reason)


def _prove_one(problem: Problem, pool: Pool, readings: Mapping[Literal, Reading], findings: Findings) -> str:
    algebra, specs = Algebra(pool.clock), problem.forward.inputs
    for inputs in labellings(problem, problem.instances[0], elementwise=True):
        _Attempt(problem, problem.instances[0], inputs, algebra, pool, readings, findings, True).run()
    names = [spec.name for spec in specs] + [f"d{name}" for name in problem.differentiated]
    extent = _values(problem) if len(specs) > 1 else f"Every real {' and '.join(names)}"
    return f"{extent}. The modules are elementwise, so the shape does not matter."


def _prove(problem: Problem, pool: Pool, readings: Mapping[Literal, Reading], findings: Findings) -> str:
    """Gives the first line of the scope."""
    algebra = Algebra(pool.clock)
    stopped: list[UndecidedError] = []
    elements = 0
    for instance in problem.instances:
        for inputs in labellings(problem, instance, elementwise=False):
            with _deferring(stopped):
                elements += _Attempt(problem, instance, inputs, algebra, pool, readings, findings, False).run()
            if len(stopped) > 2:
                break
    if stopped:
        raise stopped[0]
    shapes = " and at ".join(_shapes(problem, instance) for instance in problem.instances)
    if not elements:
        return f"This proof is empty: at shape {shapes} the forward's results have no elements, so any would do."
    return f"{_values(problem)}, at shape {shapes}. Other shapes are not covered."


def _shapes(problem: Problem, instance: Instance) -> str:
    """The first input's, and those of any others whose sizes had to be chosen."""
    first, *others = problem.forward.inputs
    chosen = [spec for spec in others if not problem.op and spec.shape != instance.shapes[spec.name]]
    rest = ", ".join(f"{spec.name} {format_shape(instance.shapes[spec.name])}" for spec in chosen)
    return format_shape(instance.shapes[first.name]) + f" ({rest})" * bool(rest)


def _values(problem: Problem) -> str:
    domains, parts = problem.instances[0].domains, []
    for spec in problem.forward.inputs:
        if (domain := domains.get(spec.name)) and domain.kind != "any":
            parts.append(f"{spec.name} {domain}" if len(problem.instances) == 1 else f"every valid {spec.name}")
        elif spec.dtype not in (*FLOAT_TYPES, FP8):
            parts.append(f"{spec.name} any {spec.dtype}")
    cotangents = "".join(f" and d{name}" for name in problem.differentiated)
    return f"All real values of the inputs{cotangents}" + f", with {' and '.join(parts)}" * bool(parts)


@contextmanager
def _deferring(stopped: list[UndecidedError]) -> Iterator[None]:
    """A part of a proof that is undecided must not hide a later one that is false."""
    try:
        yield
    except UndecidedError as error:
        stopped.append(error)


class _Attempt:
    """The proof for one choice of sizes, of labels, and of readings."""

    def __init__(
        self,
        problem: Problem,
        instance: Instance,
        inputs: Inputs,
        algebra: Algebra,
        pool: Pool,
        readings: Mapping[Literal, Reading],
        findings: Findings,
        elementwise: bool,
    ) -> None:
        self._problem, self._pool, self._findings, self._inputs = problem, pool, findings, dict(inputs)
        self._values = {name: exact_values(pool, *each) for name, each in inputs.items()}
        op = problem.op
        self._definition = Definition(pool, op, instance.options, self._values) if op and op.definition else None
        literals = Literals(pool, self._definition.constants if self._definition else (), readings)
        self._lifting = Lifting(pool, literals, elementwise, may_round=not problem.backwards)
        self._lifting.divide = Fits(self._lifting).divide
        (dtype, first), *others = inputs.values()
        x = first.item() if elementwise and not others and dtype in FLOAT_TYPES else None
        self._settler = Settler(algebra, self._inputs, literals, findings, x)
        self._claims: list[Claim] = []
        self._stopped: list[UndecidedError] = []

    def run(self) -> int:
        """Gives the number of elements in the forward's results."""
        problem, settler = self._problem, self._settler
        forward, needs = self._lift(problem.forward, self._values)
        for spec in (spec for spec in problem.forward.outputs if spec.name in problem.differentiated):
            self._inputs[f"d{spec.name}"] = spec.dtype, variables(f"d{spec.name}", forward[spec.name].shape, spec.dtype)
            self._values[f"d{spec.name}"] = exact_values(self._pool, *self._inputs[f"d{spec.name}"])
        defined = self._define(forward)
        is_defined = bool(defined) and all(name in defined for name in problem.differentiated)
        truth = defined if is_defined else forward
        outputs = [as_float(y) for name in problem.differentiated or truth for y in truth[name].flat]
        given = opposite(either(self._pool.zero, *(y.special for y in outputs)))
        if not is_defined:
            given, needs = both(given, *needs), self._assume(needs)
        terms = self._terms(forward)
        for label, program in problem.backwards.items():
            with _deferring(self._stopped):
                results, more = self._lift(program, {**forward, **self._values})
                needs |= more
                self._claim_backward(label, program, results, forward, given, terms)
        if not self._findings.claims and not self._stopped:
            raise UndecidedError("there is neither a definition nor a backward to compare the forward with")
        given, is_everywhere = self._require(needs, given)
        settler.screen(self._claims)
        with _deferring(self._stopped):
            settler.settle([claim for claim in self._claims if claim.want])
        settler.has_convention = is_defined and bool(self._definition and self._definition.settles_corners)
        with _deferring(self._stopped):
            function = self._terms(truth) if not self._stopped else terms
            settler.settle([claim for claim in self._claims if not claim.want], function)
        if self._stopped:
            raise self._stopped[0]
        if not is_everywhere:
            self._state_domain(given, outputs, is_defined)
        self._note_saturation()
        self._findings.scope |= self._lifting.notes
        self._findings.literals |= self._lifting.literals.report()
        return sum(forward[name].size for name in problem.differentiated or forward)

    def _lift(self, program: Program, values: Arrays) -> tuple[dict[str, Array], dict[Expr, str]]:
        """The module's results, and the conditions under which they are modelled. Composites add a claim."""

        def lifted(lifter: Lifter) -> dict[str, Array]:
            results = lifter.main([values[spec.name] for spec in program.inputs])
            return {spec.name: result for spec, result in zip(program.outputs, results, strict=True)}

        tree = self._problem.trees[program]
        results = lifted(lifter := Lifter(tree, self._lifting))
        if lifter.composites:
            statement = IS_COMPOSITE.format(" and of ".join(lifter.composites))
            for name, want in lifted(Lifter(tree, self._lifting, as_consumer=True)).items():
                self._claim_equal(statement, program, name, results[name], want, both_ways=True)
        return results, {condition: f"{op} of {tree.label}" for condition, op in lifter.requirements.items()}

    def _define(self, forward: Arrays) -> Arrays:
        op, program = self._problem.op, self._problem.forward
        if op and not self._definition:
            self._findings.scope[f"{op.name} has no SymPy definition, so only the derivative is proved."] = None
        if not op or not self._definition:
            return {}
        for name, want in self._definition.results.items():
            if name not in forward or want.size != forward[name].size:
                raise UndecidedError(f"the definition's {name} is not a result of the forward, at its size")
            self._claim_equal(IS_DEFINITION.format(op.name), program, name, forward[name], want)
        if left := [name for name in forward if name not in self._definition.results and name not in op.residuals]:
            self._findings.scope[f"The definition says nothing of {' or '.join(left)}."] = None
        return self._definition.results

    def _claim_equal(
        self, statement: str, program: Program, name: str, got: Array, want: Array, both_ways: bool = False
    ) -> None:
        """Where `want` is finite, or is plainly NaN or infinite. With `both_ways`, also where `got` is finite."""
        self._findings.claims[statement] = None
        run = partial(self._problem.run, program, self._lifting.elementwise)
        for index, *pair in zip(np.ndindex(*got.shape), got.ravel().tolist(), want.ravel().tolist(), strict=True):
            own, wanted = map(as_float, pair)
            given = self._pool.one if wanted.special.kind == "number" else opposite(wanted.special)
            if own.parts != wanted.parts:
                self._claims.append(Claim(statement, name, index, run, own, given, wanted))
                if both_ways and given is not self._pool.one:
                    only_own = both(wanted.special, opposite(own.special))
                    never = Float.not_finite(self._pool, float("nan"))
                    self._claims.append(Claim(statement, name, index, run, own, only_own, never))

    def _claim_backward(
        self, label: str, program: Program, results: Arrays, forward: Arrays, given: Expr, terms: Terms
    ) -> None:
        statement = IS_DERIVATIVE.format(label, " and ".join(f"d{name}" for name in self._problem.differentiated))
        run = partial(self._problem.run, program, self._lifting.elementwise)
        for name, got in results.items():
            source = forward[name] if name in forward else self._values[name[1:]]
            if got.shape != source.shape:
                raise UndecidedError(f"{name} of {label} has the shape {got.shape}, and should have {source.shape}")
            if name in forward:
                self._claim_equal(IS_FORWARD.format(label), program, name, got, source)
                continue
            self._findings.claims[statement] = None
            for index, own, x in zip(
                np.ndindex(*got.shape), got.ravel().tolist(), source.ravel().tolist(), strict=True
            ):
                if x.real.kind != "variable" or x.real.data.bounds:
                    raise UndecidedError(f"{name[1:]} takes whole values only, and so has no derivative")
                if self._problem.is_frozen(name[1:], index, got.shape):
                    self._claims.append(Claim(statement, name, index, run, own, given, Float(self._pool.zero)))
                else:
                    self._claims.append(Claim(statement, name, index, run, own, given, None, terms, x.real))

    def _terms(self, outputs: Arrays) -> Terms:
        pairs = (zip(outputs[n].flat, self._values[f"d{n}"].flat, strict=True) for n in self._problem.differentiated)
        return [(y.real, dy.real) for each in pairs for y, dy in each]

    def _assume(self, needs: dict[Expr, str]) -> dict[Expr, str]:
        for condition, place in needs.items():
            if not finiteness.always(self._settler, condition):
                self._findings.scope[f"Only where the base of {place} is positive."] = None
        return {}

    def _require(self, needs: Mapping[Expr, str], given: Expr) -> tuple[Expr, bool]:
        for condition, place in needs.items():
            if not finiteness.always(self._settler, either(opposite(given), condition)):
                raise UndecidedError(f"{place} may have a base that is not positive, which is not modelled")
        return given, given is self._pool.one

    def _state_domain(self, given: Expr, outputs: list[Float], is_defined: bool) -> None:
        if finiteness.always(self._settler, given):
            return
        whose = "the definition" if is_defined else "the forward"
        if is_defined and given is self._pool.zero:  # The definition's own NaN or infinity has been matched.
            self._findings.scope["No gradient is judged where a result of the definition is not finite."] = None
            return
        finiteness.need_somewhere(self._settler, given, whose)
        such = "" if is_defined else finiteness.inherent_domain(self._settler, outputs)
        self._findings.scope[f"Only at inputs where {whose} is finite{f', as it is{such}' * bool(such)}."] = None

    def _note_saturation(self) -> None:
        if cells := self._settler.saturated:
            low = max((high for low, high in cells if low == -inf), default=-inf)
            high = min((low for low, high in cells if high == inf), default=inf)
            if low >= high:
                raise UndecidedError("the modules are close to what they should be, and nowhere exactly so")
            rest = " and ".join(line.describe(cell) for cell in ((-inf, low), (high, inf)) if cell[0] != cell[1])
            self._findings.scope[
                f"Exact for {line.describe((low, high))}. For {rest} a guard saturates, which the proof assumes to be "
                "harmless: no input tried shows a difference that the type could hold, and the rest is left to sweep."
            ] = None
