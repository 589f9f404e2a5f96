"""Settles claims one element at a time: by algebra if it can, and otherwise by a counterexample."""

import random
import re
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice
from math import inf

import mpmath

from emit.proof import line, numeric, values
from emit.proof.algebra import Algebra
from emit.proof.calculus import Expander, derivative, describe
from emit.proof.cases import Case
from emit.proof.claims import Claim, Terms
from emit.proof.corners import Corner, walls
from emit.proof.expression import Expr, Variable, opposite, reachable, select, structure
from emit.proof.limits import UndecidedError
from emit.proof.literals import Literal, Literals, Reading
from emit.proof.points import Point, held, moved_into, on_line, random_points
from emit.proof.polynomial import Polynomial, minus, symbols_of, total
from emit.proof.report import Findings, RefutedError
from emit.proof.signs import POSITIVE
from emit.proof.splitting import Obligation, open_cases
from emit.proof.witness import Inputs, Probe, Sides, suspects

_MAX_OPEN_CASES = 8  # Of one claim, to search for a counterexample.
_MAX_UNDECIDED = 12  # Claims to go on past, in case a later one is false.
_TRIES = 16


class RereadError(Exception):
    """The proof should start again, with these readings of some literals."""

    def __init__(self, readings: dict[Literal, Reading]) -> None:
        self.readings = readings


class Settler:
    """`x` is the one variable of an elementwise function, if the modules are one."""

    def __init__(
        self, algebra: Algebra, inputs: Inputs, literals: Literals, findings: Findings, x: Variable | None
    ) -> None:
        self.algebra, self.inputs, self.literals, self.findings, self.x = algebra, inputs, literals, findings, x
        self.expand = Expander(algebra)
        self.saturated: set[line.Cell] = set()
        self.has_convention = False  # The function that is differentiated says which slope a corner takes.
        self._settled: set[Hashable] = set()
        self._moved: dict[int, dict[int, list[tuple[Expr, Expr]]]] = {}

    def screen(self, claims: Sequence[Claim]) -> None:
        for claim, point in islice(suspects(claims), 2) if claims else ():
            probe = Probe(claim, self.inputs, self.literals)
            if found := probe.search(chain([point], islice(random_points(probe.variables), 4))):
                raise RefutedError(found)

    def settle(self, claims: Sequence[Claim], terms: Terms = ()) -> None:
        """`terms` are what to differentiate: the forward's, or a definition's that it has been proved to equal."""
        stopped: list[UndecidedError] = []
        effort = size = 0
        for claim in claims:
            before, moved = self.algebra.products, self._terms_moved(terms, claim.variable)
            name: Hashable = (claim.got.parts, claim.given, claim.want and claim.want.parts, claim.variable)
            if effort >= size:  # Rows are alike, and where the algebra costs more than finding that out, one will do.
                roots = [*claim.got.parts, claim.given, *(claim.want.parts if claim.want else [claim.variable])]
                name, size = structure([*filter(None, roots), *chain(*moved)])
            if name in self._settled:
                continue
            self._settled.add(name)
            try:
                _Element(self, claim, moved).settle()
            except UndecidedError as error:  # One that is undecided must not hide a later one that is false.
                stopped.append(error)
                if len(stopped) >= _MAX_UNDECIDED:
                    break
            effort = max(effort // 2, self.algebra.products - before)
        if stopped:
            raise stopped[0]

    def _terms_moved(self, terms: Terms, variable: Expr | None) -> Terms:
        if variable is None:
            return ()
        if id(terms) not in self._moved:
            by_variable = self._moved[id(terms)] = {}
            for y, dy in terms:
                for number in self.algebra.variables(self.expand(y)):
                    by_variable.setdefault(number, []).append((y, dy))
        return self._moved[id(terms)].get(self.number(variable.data), [])

    def number(self, variable: Variable) -> int:
        (number,) = symbols_of(self.algebra.variable(variable))
        return number

    def where(self, condition: Expr) -> Case | None:
        return Case(self.algebra).assume([(self.expand(condition), POSITIVE)])

    def points(self, case: Case, variables: Sequence[Variable], constants: Sequence[Fraction] = ()) -> Iterator[Point]:
        """Some that lie in `case`, as far as they can be found."""
        generator, x = random.Random(0), self.x
        roots: dict[Hashable, list[Fraction]] = {}
        if x:
            for cell in case.cells(self.number(x)):
                yield from (dict.fromkeys(variables, Fraction(1)) | {x: held(x, each)} for each in on_line(cell))
        for point in islice(random_points(variables, constants), _TRIES):
            yield moved_into(case, point, generator, roots)


class _Element:
    def __init__(self, settler: Settler, claim: Claim, terms: Terms) -> None:
        self._settler, self._claim, self._terms, self._algebra = settler, claim, terms, settler.algebra
        self._has_looked = False

    @cached_property
    def _probe(self) -> Probe:
        return Probe(self._claim, self._settler.inputs, self._settler.literals)

    def settle(self) -> None:
        unproved: list[Obligation] = []
        try:
            for obligation in self._obligations():
                for part in open_cases(obligation, self._look_anywhere):
                    if self._saturates(part):
                        continue
                    self._refute(self._points(part.case))
                    unproved.append(part)
                    if len(unproved) >= _MAX_OPEN_CASES:
                        break
        except UndecidedError:
            self._look_anywhere()
            raise
        unproved = [part for part in unproved if not self._ends_saturation(part.case)]
        if unproved:
            self._look_anywhere()
            if readings := self._probe.rereading(self._points(unproved[0].case)):
                raise RereadError(readings)
            claim = self._claim
            raise UndecidedError(
                f"{claim.result}{list(claim.index) or ''} does not reduce to what it should be"
                f"{describe_case(unproved[0].case)}, yet no input tried shows a difference beyond rounding"
            )

    def _obligations(self) -> Iterator[Obligation]:
        claim, expand, algebra = self._claim, self._settler.expand, self._algebra
        if (case := self._settler.where(claim.given)) is None:
            return
        got, special = claim.got, claim.got.special
        if claim.want:
            if not claim.want.is_finite and claim.given.kind == "number":  # It is an infinity, or NaN.
                special = opposite(select(claim.want.nan, got.nan, values.equal(got, claim.want)))
            yield Obligation(case, expand(special))
            if claim.want.special.kind != "number" or claim.want.is_finite:
                yield Obligation(case, minus(expand(got.real), expand(claim.want.real)))
            return
        assert claim.variable
        variable = self._settler.number(claim.variable.data)
        forward = case.simplify(total(algebra.product(expand(y), expand(dy)) for y, dy in self._terms))
        slope, moving = derivative(algebra, forward, variable), frozenset([variable])
        yield Obligation(case, expand(special), forward, moving)
        yield Obligation(case, minus(expand(got.real), slope), forward, moving)
        for wall in walls(case, forward, variable):
            if isinstance(wall, Corner):
                self._list(wall, slope)
            else:  # The wall's equation may have taken the variable out, so any wall that is left may be its.
                moving = algebra.variables(wall.forward)
                yield Obligation(wall.case, expand(special), wall.forward, moving)
                yield Obligation(wall.case, minus(expand(got.real), wall.slope), wall.forward, moving)

    def _points(self, case: Case) -> Iterator[Point]:
        return self._settler.points(case, self._probe.variables, self._probe.constants)

    def _look_anywhere(self) -> None:
        if not self._has_looked:
            self._has_looked = True
            self._refute(islice(random_points(self._probe.variables, self._probe.constants), 3 * _TRIES))

    def _refute(self, points: Iterator[Point]) -> None:
        if found := self._probe.search(points):
            raise RefutedError(found)

    def _line(self, case: Case) -> list[line.Cell]:
        """The case's values of x, if it constrains nothing else."""
        x = self._settler.x
        if x is None or self._algebra.variables(*(a for a, _ in case.all_constraints())) - {self._settler.number(x)}:
            return []
        return case.cells(self._settler.number(x))

    def _saturates(self, part: Obligation) -> bool:
        """Whether a guard has made the result a polynomial, out to infinity, where it should be all but one."""
        algebra, cells, x = self._algebra, self._line(part.case), self._settler.x
        if not x or not cells or any((low == -inf) == (high == inf) for low, high in cells):
            return False
        got = part.case.simplify(self._settler.expand(self._claim.got.real))
        symbols = [algebra.symbols[number] for number in symbols_of(got)]
        is_polynomial = all(symbol.kind == "variable" or not symbol.variables for symbol in symbols)
        if not is_polynomial or all(algebra.symbols[n].kind == "variable" for n in symbols_of(part.residue)):
            return False
        if any(low < point < high for point in self._features(x) for low, high in cells):
            return False
        every = (self._sides_at(each) for cell in cells for each in on_line(cell))
        if any(sides and self._probe.is_visible(sides.gap, sides.want) for sides in every):
            return False
        self._settler.saturated.update(cells)
        return True

    def _features(self, x: Variable) -> Iterator[Fraction]:
        """Where the function may have a step or a bump too narrow for samples to find.

        That is where a polynomial under an exp, an erfc, a log or a power is zero, or turns.
        """
        algebra, number = self._algebra, self._settler.number(x)
        for expr in reachable([self._claim.target.real]):
            if expr.kind in ("exp", "erfc", "log", "power") and not expr.is_constant:
                inner = self._settler.expand(expr.operands[0])
                for each in (inner, derivative(algebra, inner, number)):
                    yield from curve.roots if (curve := line.curve(algebra, each, number)) else ()

    def _ends_saturation(self, case: Case) -> bool:
        """Whether the case is the point at which a guard sets in, with no visible difference there."""
        cells, ends = self._line(case), {end for cell in self._settler.saturated for end in cell}
        if not cells or any(low != high or low not in ends for low, high in cells):
            return False
        every = (self._sides_at(Fraction(low)) for low, _ in cells)
        return all(sides and not self._probe.is_visible(sides.gap, sides.want) for sides in every)

    def _sides_at(self, x: Fraction) -> Sides | None:
        assert self._settler.x
        return self._probe.sides(dict.fromkeys(self._probe.variables, Fraction(1)) | {self._settler.x: x}, literals={})

    def _list(self, corner: Corner, slope: Polynomial) -> None:
        algebra, corners = self._algebra, self._settler.findings.corners
        cells = self._line(corner.case) if corner.case else []
        if not corner.case or not cells or any(low != high for low, high in cells):
            number = algebra.lone_symbol(corner.wall)
            is_tie = number is not None and algebra.symbols[number].kind == "maximum"
            place = describe(algebra, corner.wall if is_tie else algebra.boundary(corner.wall)[0])
            text = f"where the largest entries of {place} tie" if is_tie else f"where {place} = 0"
            alike = ", and likewise at other indices" * ("[" in text)
            corners.setdefault(
                frozenset(re.findall(r"[^\W\d]\w*", text)), f"{text}{alike}, the gradient is not judged."
            )
            return
        if self._ends_saturation(corner.case):
            return
        self._refute(islice(self._points(corner.case), len(cells)))  # The corner may be too slight to be one.
        for x in (Fraction(low) for low, _ in cells):
            corners.setdefault(x, f"at x = {float(x):g} {self._at_corner(x, corner.case, slope)}.")
        self._settler.findings.corners = dict(sorted(corners.items(), key=lambda each: _place(each[0])))

    def _at_corner(self, x: Fraction, case: Case, slope: Polynomial) -> str:
        sides = self._sides_at(x)
        if not sides:
            return "the forward's domain ends, and the gradient is not judged"
        before, after, given = (
            mpmath.nstr(mpmath.chop(each, 1e-30), 9) for each in (sides.left, sides.want, sides.got)
        )
        is_steep = max(abs(sides.left), abs(sides.want)) > 10**15
        text = "the value jumps or the slope is unbounded" if is_steep else f"the slope goes from {before} to {after}"
        if self._settler.has_convention and not is_steep:
            ones = dict.fromkeys(self._algebra.variables(slope), 1)
            defined = self._algebra.value(case.simplify(slope), ones, numeric.context(30))
            if (wanted := mpmath.nstr(defined, 9)) != given:
                return f"{text}; the backward gives {given}, though the definition's convention is {wanted}"
        return f"{text}; the backward gives {given}, by convention"


def _place(name: Hashable) -> float:
    return float(name) if isinstance(name, Fraction) else inf


def describe_case(case: Case) -> str:
    relations = {1: "<", 2: "=", 3: "≤", 4: ">", 5: "≠", 6: "≥"}
    parts = [f"{describe(case.algebra, a)} {relations[s]} 0" for a, s in case.all_constraints() if s in relations]
    return f" where {' and '.join(parts[:3])}{' and …' * (len(parts) > 3)}" if parts else ""
