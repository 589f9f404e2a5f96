"""Counterexamples. One counts only if no rounding of the literals explains it, and running the module shows it."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, islice, product
from math import isclose
from typing import NamedTuple

import mpmath
import numpy as np

from emit.arrays.types import Array, stored_as
from emit.errors import EmitError
from emit.ir.types import FLOAT_TYPES, FP8, compute_type
from emit.proof import numeric
from emit.proof.claims import Claim
from emit.proof.expression import Expr, Variable, reachable
from emit.proof.literals import Literal, Literals, Reading
from emit.proof.numeric import Real, Values
from emit.proof.points import Point, held, random_points
from emit.proof.report import Counterexample
from emit.proof.values import Float

_DIGITS = 100
_UNIT_ROUNDOFF = {"f32": 2.0**-24, "f64": 2.0**-53}
# A difference is invisible if it is under this, or under the square of a rounding.
_INVISIBLE = {"f32": 2.0**-100, "f64": 2.0**-1000}
_MAX_FAINT = 6
_MAX_REREADINGS = 400

Inputs = Mapping[str, tuple[str, Array]]  # By name: the element type, and a Variable or a number for each element.


class Sides(NamedTuple):
    """Of a claim at one point. For a derivative, `want` is the slope on the right and `left` that on the left."""

    got: Real
    want: Real
    left: Real
    runs: tuple[Values, Values]  # Which way the conditions went, for each side.

    @property
    def gap(self) -> Real:
        if mpmath.isfinite(self.got) and mpmath.isfinite(self.want):
            return abs(self.got - self.want)
        return 0 if self.got == self.want or (self.got != self.got and self.want != self.want) else mpmath.inf

    @property
    def is_smooth(self) -> bool:
        return not abs(self.want - self.left) * 10**15 > 1 + abs(self.want)


def _extended(value: Float, values: Values) -> Real:
    if not values[value.special]:
        return values[value.real]
    return mpmath.nan if values[value.nan] else mpmath.inf if values[value.up] else -mpmath.inf


class Probe:
    """Evaluates both sides of one claim. Derivatives are differences of the forward itself, to many digits."""

    def __init__(self, claim: Claim, inputs: Inputs, literals: Literals) -> None:
        self._claim, self._inputs, self._literals = claim, inputs, literals
        self._got, self._want = reachable(claim.got.parts), reachable([*claim.target.parts, claim.given])
        every = list(dict.fromkeys([*self._got, *self._want, *filter(None, [claim.variable])]))
        self.variables: list[Variable] = [each.data for each in every if each.kind == "variable"]
        self._inexact = [each for each in every if each.kind == "literal"]
        self.constants = [Fraction(each.data.value) for each in self._inexact]
        self.constants += [abs(each.data) for each in every if each.kind == "number"]
        types = {compute_type(dtype) for dtype, _ in inputs.values()}
        self._precision = "f64" if "f64" in types else "f32"

    def sides(self, point: Point, digits: int = _DIGITS, literals: Values | None = None) -> Sides | None:
        """None where nothing is claimed. Literals are as the text has them, unless they are given."""
        claim, mp = self._claim, numeric.context(digits)
        literals = {each: mp.mpf(each.data.value) for each in self._inexact} if literals is None else literals
        own = numeric.evaluate(self._got, point, mp, literals)
        runs = [numeric.evaluate(self._want, each, mp, literals) for each in self._around(point, digits, (0, 1, -1))]
        if not all(run[claim.given] for run in runs):
            return None
        got, wants = _extended(claim.got, own), [_extended(claim.target, run) for run in runs]
        if claim.variable is None:
            return Sides(got, wants[0], wants[0], (own, runs[0]))
        step = numeric.rational(mp, self._step(point, digits))
        return Sides(got, (wants[1] - wants[0]) / step, (wants[0] - wants[2]) / step, (own, runs[1]))

    def _step(self, point: Point, digits: int) -> Fraction:
        assert self._claim.variable
        size = min(Fraction(1), abs(point[self._claim.variable.data]) or Fraction(1))
        return size / (1 << digits * 3 // 2)

    def _around(self, point: Point, digits: int, steps: Sequence[int]) -> list[Point]:
        if (variable := self._claim.variable) is None:
            return [point]
        return [point | {variable.data: point[variable.data] + n * self._step(point, digits)} for n in steps]

    def is_visible(self, gap: Real, size: Real) -> bool:
        floor = _INVISIBLE[self._precision] + _UNIT_ROUNDOFF[self._precision] ** 2 * abs(size)
        return bool(gap == mpmath.inf or gap > floor)

    def search(self, points: Iterable[Point]) -> Counterexample | None:
        """It prefers a difference that is plain to see in the module's own types."""
        faint: list[tuple[Real, Point, Sides]] = []
        for point in points:
            sides = self.sides(point)
            if not sides or not sides.is_smooth or not self.is_visible(sides.gap, sides.want):
                continue
            if sides.gap < abs(sides.want - sides.left) * 10**15:
                continue
            share = 1 if sides.gap == mpmath.inf else sides.gap / (abs(sides.got) + abs(sides.want))
            is_plain = share > 1e-3 and sides.gap > 1e-4 and self._shows(point, sides, exact=False)
            if is_plain and (found := self._confirmed(point, sides)):
                return found
            faint.append((share, point, sides))
        faint.sort(key=lambda each: -each[0])
        tried = faint[: _MAX_FAINT // 2] + faint[_MAX_FAINT // 2 :][:: max(1, len(faint) // _MAX_FAINT)]
        return next(filter(None, (self._confirmed(point, sides) for _, point, sides in tried)), None)

    def _confirmed(self, point: Point, sides: Sides) -> Counterexample | None:
        fine = self.sides(point, 2 * _DIGITS)
        if not fine or not fine.gap:
            return None
        if mpmath.isfinite(fine.want) and abs(fine.want - sides.want) * 10**9 > min(fine.gap, 1 + abs(fine.want)):
            return None
        if fine.gap != mpmath.inf and (
            abs(fine.gap - sides.gap) * 10**9 > fine.gap or fine.gap <= self._sensitivity(point, sides)
        ):
            return None
        if not self._shows(point, fine, exact=True) or self._rests_on_a_choice(point, sides):
            return None
        if self._underflows_to_right(point, fine):
            return None
        claim, inputs = self._claim, {name: array.tolist() for name, array in self._arrays(point).items()}
        digits = next((n for n in (17, 40) if mpmath.nstr(fine.got, n) != mpmath.nstr(fine.want, n)), 60)
        noise = 10.0**-_DIGITS * (1 if fine.gap == mpmath.inf else fine.gap)
        got, want = (mpmath.nstr(mpmath.chop(each, noise), digits) for each in fine[:2])
        return Counterexample(claim.statement, claim.result, claim.index, inputs, got, want)

    def _underflows_to_right(self, point: Point, sides: Sides) -> bool:
        """Whether 0 is right and the module gives it in its own types, as one does that lets a tail underflow."""
        return float(sides.want) == 0 and self._shows(point, sides._replace(got=mpmath.mpf(0)), exact=False)

    def _rests_on_a_choice(self, point: Point, sides: Sides) -> bool:
        """Whether the right value depends on an unknown, such as the sign of a zero. No run has confirmed that side."""
        unknowns = [each.data for each in self._want if each.kind == "variable" and not each.data.name]
        for some, end in product([*([each] for each in unknowns), unknowns] if unknowns else [], (0, 1)):
            other = self.sides({**point, **{each: Fraction(each.bounds[end]) for each in some}})
            if not other or other._replace(got=sides.want).gap * 10**9 > min(sides.gap, 1):
                return True
        return False

    def _sensitivity(self, point: Point, sides: Sides) -> Real:
        """How much of the gap could come from rounding each literal by half a unit."""
        claim, mp = self._claim, numeric.context(_DIGITS)
        written = {each: mp.mpf(each.data.value) for each in self._inexact}

        def difference(literals: Values) -> Real:
            got = numeric.evaluate(self._got, point, mp, literals, sides.runs[0])[claim.got.real]
            runs = (
                numeric.evaluate(self._want, p, mp, literals, sides.runs[1])
                for p in self._around(point, _DIGITS, (1, 2))
            )
            first, *second = (run[claim.target.real] for run in runs)
            return got - ((second[0] - first) / numeric.rational(mp, self._step(point, _DIGITS)) if second else first)

        try:
            moved = ({**written, each: written[each] + numeric.rational(mp, each.data.slack[1])} for each in written)
            plain = difference(written)
            return sum(abs(difference(each) - plain) for each in moved) * (1 + 2.0**-10)
        except (ArithmeticError, TypeError):
            return mpmath.inf

    def _arrays(self, point: Point) -> dict[str, Array]:
        def value(element: Variable | int) -> float | int:
            if not isinstance(element, Variable):
                return element
            number = point[element] if element in point else held(element, Fraction(1))
            return int(number) if element.dtype not in (*FLOAT_TYPES, FP8) else float(number)

        return {
            name: stored_as(np.frompyfunc(value, 1, 1)(array), "f64" if dtype in FLOAT_TYPES else dtype)
            for name, (dtype, array) in self._inputs.items()
        }

    def _shows(self, point: Point, sides: Sides, exact: bool) -> bool:
        """Whether running the module gives what the prover says that it gives."""
        try:
            actual = float(self._claim.run(self._arrays(point), exact)[self._claim.result][self._claim.index])
        except EmitError:
            return False
        if not mpmath.isfinite(sides.got):
            return not sides._replace(want=actual).gap
        room = sides.gap / 4 if exact else abs(sides.got) / 10**5
        return bool(abs(actual - sides.got) <= min(room, (1 + abs(sides.got)) / 100))

    def rereading(self, points: Iterable[Point]) -> dict[Literal, Reading] | None:
        """Other readings of a few literals, under which the two sides agree where they now differ."""
        mp, nodes = numeric.context(_DIGITS), {each.data: each for each in self._inexact}

        def differs(point: Point, choice: Mapping[Literal, Reading]) -> bool:
            sides = self.sides(point, literals={nodes[each]: mp.mpf(new.value) for each, new in choice.items()})
            return bool(sides and sides.is_smooth and sides.gap * 10**35 > abs(sides.got) + abs(sides.want))

        failing = list(islice((point for point in points if differs(point, {})), 2)) if nodes else []
        options = {each: self._literals.alternatives(each, list(nodes)) for each in nodes} if failing else {}
        choices = (
            dict(zip(some, readings, strict=True))
            for size in (1, 2, 3)
            for some in combinations(options, size)
            for readings in product(*(options[each] for each in some))
        )
        tried = islice(choices, _MAX_REREADINGS)
        return next((choice for choice in tried if not any(differs(point, choice) for point in failing)), None)


def suspects(claims: Sequence[Claim]) -> Iterator[tuple[Claim, Point]]:
    """A quick look in plain floats. A wrong module can be slow to expand, and is often wrong anywhere."""
    terms = next((claim.terms for claim in claims if claim.variable), ())
    total = sum((y * dy for y, dy in terms), claims[0].given.pool.zero)
    roots = [part for claim in claims for part in (claim.given, *claim.got.parts, *(claim.want or claim.got).parts)]
    every = reachable([*roots, total, *(claim.variable for claim in claims if claim.variable)])
    variables = [each.data for each in every if each.kind == "variable"]
    for point in islice(random_points(variables), 6 if any(each.bounds and each.name for each in variables) else 1):
        yield from ((claim, point) for claim in _suspects_at(claims, every, total, point))


def _suspects_at(claims: Sequence[Claim], every: Sequence[Expr], total: Expr, point: Point) -> Iterator[Claim]:
    generator = random.Random(0)
    with suppress(ArithmeticError, ValueError, TypeError):  # Floats overflow.
        values = numeric.evaluate(every, point, numeric.FLOATS)
        for claim in (claim for claim in claims if values[claim.given]):
            got = float(_extended(claim.got, values))
            want = float(_extended(claim.want, values)) if claim.want else values[claim.got.real]
            if not isclose(got, want, rel_tol=1e-9, abs_tol=1e-9):
                yield claim
        weights = {claim.variable: generator.uniform(1, 2) for claim in claims if claim.variable}
        forward = reachable([total])

        def is_wrong(some: Sequence[Claim]) -> bool:
            """Along one direction, which moves all of these claims' variables at once."""
            steps = {claim.variable.data: Fraction(weights[claim.variable] / 2**20) for claim in some if claim.variable}
            ends = ({**point, **{each: point[each] + way * step for each, step in steps.items()}} for way in (1, -1))
            up, down = (numeric.evaluate(forward, end, numeric.FLOATS, decided=values)[total] for end in ends)
            slopes = [values[claim.got.real] * weights[claim.variable] for claim in some if claim.variable]
            return bool(abs((up - down) * 2**19 - sum(slopes)) > 1e-7 * (sum(map(abs, slopes)) + abs(up) / 10))

        for statement in dict.fromkeys(claim.statement for claim in claims if claim.variable):
            some = [claim for claim in claims if claim.statement == statement and claim.variable]
            if is_wrong(some):
                while len(some) > 1:
                    first = some[: len(some) // 2]
                    some = first if is_wrong(first) else some[len(first) :]
                yield some[0]


def can_hold(condition: Expr, points: Iterable[Point]) -> bool:
    ordered, mp = reachable([condition]), numeric.context(_DIGITS)
    return any(numeric.evaluate(ordered, point, mp)[condition] for point in points)
