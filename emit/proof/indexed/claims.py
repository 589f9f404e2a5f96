"""The claims of a proof over indexed tensors, at one choice of ranges for the sizes."""

from collections.abc import Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from emit.mlir.program import Program
from emit.mlir.tree import Block, Tree
from emit.proof.calculus import beneath, describe
from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Fault
from emit.proof.indexed.calculus import beside, derivative, outline, splits, unfolded
from emit.proof.indexed.identity import Case, Identities
from emit.proof.indexed.inputs import Constants
from emit.proof.indexed.integers import Integers
from emit.proof.indexed.lift import Lifter, Lifting, StoppedError, filled
from emit.proof.indexed.tensor import Tensor, at, axes
from emit.proof.limits import UndecidedError
from emit.proof.polynomial import ONE, Polynomial, minus, plus, term, total
from emit.proof.report import IS_COMPOSITE, Findings


@dataclass(frozen=True)
class Result:
    """A result of a module."""

    tensor: Tensor
    name: str
    index: int
    line: int
    label: str  # The module's.

    def __str__(self) -> str:
        return f"{self.name} of {self.label}" + f", from line {self.line}," * bool(self.line)


class MismatchError(UndecidedError):
    """A result does not reduce to what it should be. That alone does not show it to be wrong.

    `kind` is that of the claim: "finite", "equal" or "gradient".
    """

    def __init__(self, message: str, kind: str, subject: Result, case: Case) -> None:
        super().__init__(message)
        self.kind, self.subject, self.case = kind, subject, case
        self.result, self.line = subject.index, subject.line
        self.statement = ""
        self.program: Program | None = None  # The module that has the result, if it is a whole one.


class Claims:
    def __init__(
        self,
        integers: Integers,
        blocks: Iterable[tuple[Tree, Block]],
        preferred: Iterable[Fraction],
        findings: Findings,
        may_round: bool = False,
    ) -> None:
        self.terms, self.findings = integers.terms, findings
        self._lifting = Lifting(integers, Constants(integers.floats, blocks, preferred), may_round)
        self._identities = Identities(self.terms)

    def run(self, tree: Tree, block: Block, arguments: Sequence[Tensor], names: Sequence[str]) -> list[Result]:
        lines = {value: op.line for op in block.ops for value in op.results}
        tensors = Lifter(tree, block, self._lifting).block(block, arguments)
        while self._lifting.composites:
            op, got, want = self._lifting.composites.pop()
            self.findings.claims[IS_COMPOSITE.format(op["name"])] = None
            try:
                self.equal(Result(got, op["name"], 0, op.line, tree.label), want)
            except MismatchError:
                raise StoppedError(
                    f"{op} of {tree.label} does not reduce to what its name and attributes say"
                ) from None
        results = zip(tensors, names, block.results, strict=True)
        return [Result(a, name, n, lines.get(value, 0), tree.label) for n, (a, name, value) in enumerate(results)]

    def _failure(self, gap: Polynomial, subject: Result, untied: Container[Hashable] = ()) -> Case | None:
        if not gap or subject.tensor.is_empty:
            return None
        return self._identities.failure(Case(gap, {}, {"": axes(subject.tensor.shape)}, untied))

    def modelled(self, subject: Result, tensor: Tensor | None = None) -> None:
        """No element is NaN, or beyond what the prover models."""
        if case := self._failure(unfolded(self.terms, (tensor or subject.tensor).fault), subject):
            found = (self.terms.symbols[number].data for number in beneath(self.terms, [case.rest]))
            reason = next((each.reason for each in found if isinstance(each, Fault)), "an op may give NaN")
            raise MismatchError(f"{reason}, and that may reach {subject.name}", "finite", subject, case)

    def finite(self, subject: Result) -> None:
        self.modelled(subject)
        if case := self._failure(unfolded(self.terms, plus(subject.tensor.up, subject.tensor.down)), subject):
            raise MismatchError(f"{subject} may be infinite", "finite", subject, case)

    def equal(self, subject: Result, want: Tensor) -> None:
        terms, got = self.terms, subject.tensor
        if got.shape != want.shape:
            shapes = ["x".join(map(str, each.shape)) for each in (got, want)]
            raise UndecidedError(f"{subject} has the shape {shapes[0]}, and should have {shapes[1]}")
        self.modelled(subject)
        self.modelled(subject, want)
        finite = minus(ONE, plus(want.up, want.down))
        for gap in (
            minus(got.up, want.up),
            minus(got.down, want.down),
            terms.product(finite, minus(got.real, want.real)),
        ):
            self._require_zero(unfolded(terms, gap), "equal", subject)

    def _require_zero(self, gap: Polynomial, kind: str, subject: Result, untied: Container[Hashable] = ()) -> None:
        if case := self._failure(gap, subject, untied):
            left = describe(self.terms, dict([min(case.rest.items())]), 1) + " + …" * (len(case.rest) > 1)
            raise MismatchError(f"{subject} does not reduce to what it should be: {left} is left", kind, subject, case)

    def gradient(
        self,
        subject: Result,
        name: str,
        source: Tensor,
        outputs: Sequence[tuple[Tensor, Tensor]],
        frozen_row: int | None = None,
    ) -> None:
        """`subject` is the derivative by the input `name` of Σ dy·y, over the pairs (y, dy) of `outputs`.

        In `frozen_row` it is 0 instead.
        """
        terms, shape = self.terms, source.shape
        if subject.tensor.shape != shape:
            raise UndecidedError(f"{subject} does not have the shape of {name}")
        self.finite(subject)
        if source.is_empty:
            return
        if terms.contents_of(source.real).inputs != {name}:
            raise UndecidedError(f"{name} takes whole values only, and so has no derivative")
        parts, forwards = [], []
        for y, dy in (pair for pair in outputs if not pair[0].is_empty):
            place = ix.fresh(y.shape, ())
            forwards.append(unfolded(terms, y.real))
            own, weight = (at(terms, Tensor(y.shape, each), place, shape).real for each in (forwards[-1], dy.real))
            slope = unfolded(terms, derivative(terms, own, name, axes(shape)))
            parts.append(terms.summed(ix.variables_of(place), terms.product(weight, slope)))
        if frozen_row is not None:
            row = axes(shape)[0] - shape[0] if frozen_row < 0 else axes(shape)[0]
            parts = [terms.product(minus(ONE, terms.guard(row, frozen_row, frozen_row)), part) for part in parts]
        gap, walls = minus(unfolded(terms, subject.tensor.real), total(parts)), self._corners(forwards, name)
        self._require_zero(beside(terms, gap, walls) if walls else gap, "gradient", subject, walls)

    def _corners(self, forwards: list[Polynomial], name: str) -> set[Hashable]:
        """Lists the conditions that are left in the forward's normal form, and gives their outlines."""
        terms, walls = self.terms, set[Hashable]()
        for number in splits(terms, forwards):
            symbol = terms.symbols[number]
            wall = symbol.arguments[0] if number in terms.tests else term([(number, 1)])
            walls.add(key := outline(terms, wall))
            if name in terms.contents(number).inputs:
                where = (
                    f"{describe(terms, wall)} is 0" if number in terms.tests else f"{describe(terms, wall)} is a tie"
                )
                text = f"where {where}, at any indices, the forward changes piece. Gradients are not judged there."
                self.findings.corners.setdefault(key, text)
        return walls

    def finish(self, inputs: Iterable[Tensor]) -> None:
        """An integer made of sizes is taken to fit i32 if it is at most the number of elements of some tensor."""
        given = [filled(each.shape) for each in inputs]
        for value, place in self._lifting.integers.large.items():
            fits = (each for each in (*given, *self._lifting.counts) if ix.span(each - value)[0] >= 0)
            if (count := next(fits, None)) is None:
                raise UndecidedError(f"{place} may wrap around, since it reaches {value}")
            if not any(ix.span(each - count)[0] >= 0 for each in given):
                self.findings.scope[f"Only at sizes where {count} fits i32, as {place} needs."] = None
        self.findings.scope |= self._lifting.notes
        self.findings.literals |= self._lifting.constants.literals.report()
