"""Inputs to try in the search for a counterexample. Each is a value that its element type can hold."""

import random
from collections.abc import Hashable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import count, pairwise
from math import inf

import ml_dtypes

from emit.arrays.types import numpy_type, stored_as
from emit.proof import line, numeric, signs
from emit.proof.algebra import Algebra
from emit.proof.cases import Case, Constraint
from emit.proof.expression import Variable

Point = dict[Variable, Fraction]

_DIGITS = 60
_SCALES = [Fraction(2) ** power for power in (0, 0, 0, 0, 4, -4, 12, -12, 40, -40)]
_GRID = sorted(sign * Fraction(4) ** power for sign in (1, -1) for power in (*range(-6, 7), -20, -10, 10, 20, 50))
_REPAIRS = 12


def held(variable: Variable, value: Fraction) -> Fraction:
    """The nearest value that the input may take."""
    if variable.bounds:
        return Fraction(min(max(round(value), variable.bounds[0]), variable.bounds[1]))
    if not signs.of(value) & variable.signs:
        value = abs(value) or Fraction(1)
    largest = _largest(variable.dtype)
    rounded = Fraction(float(stored_as(float(min(max(value, -largest), largest)), variable.dtype)))
    return rounded if signs.of(rounded) & variable.signs else Fraction(1)


@cache
def _largest(dtype: str) -> Fraction:
    return Fraction(float(ml_dtypes.finfo(numpy_type(dtype)).max))


def random_points(variables: Sequence[Variable], constants: Sequence[Fraction] = ()) -> Iterator[Point]:
    """Plain ones first. Then at every scale that a module compares with, and small whole numbers, which tie."""
    generator = random.Random(0)
    scales = _SCALES + [Fraction(2) ** (c.numerator.bit_length() - c.denominator.bit_length()) for c in constants if c]
    for turn in count():
        chosen = {each.name: generator.choice(scales) if turn > 5 and turn % 2 else 1 for each in variables}
        low, high, step = (-2, 2, 1) if turn % 4 == 2 else (1 if turn % 5 == 0 else -127, 127, 32)
        point = {each: Fraction(generator.randint(low, high), step) for each in variables}
        if turn % 3 == 1:  # A module may branch on whether its slices' means are small.
            point = _centred(point)
        for each in variables:
            ends = each.bounds and generator.choice([each.bounds, (-1, 2), (-1, 8), (0, 8)] if turn else [(0, 1)])
            point[each] = Fraction(generator.randint(*ends)) if ends else point[each] * chosen[each.name]
        yield {each: held(each, value) for each, value in point.items()}


def _centred(point: Point) -> Point:
    for axis in range(max((len(each.index) for each in point), default=0)):
        rows: dict[object, list[Variable]] = {}
        for each in point:
            rows.setdefault((each.name, each.index[:axis], each.index[axis + 1 :]), []).append(each)
        for row in (row for row in rows.values() if len(row) > 1):
            mean = Fraction(round(32 * sum(point[each] for each in row) / len(row)), 32)
            point = point | {each: point[each] - mean for each in row}
    return point


def on_line(cell: line.Cell) -> list[Fraction]:
    """Points of a cell: the plainest first, then near its ends and far out."""
    low, high = cell
    points = [Fraction(n, 2) for n in (2, -2, 1, -1, 0, 4, -4, 8, -8)]
    steps = [Fraction(2) ** power for power in (0, -3, 3, -10, 10, 30, 100)]
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        points += [low + (high - low) * Fraction(n, 4) for n in (2, 1, 3)]
    for end, direction in ((low, 1), (high, -1)):
        if isinstance(end, Fraction):
            points += [end + direction * step * max(Fraction(1), abs(end) / 2**10) for step in steps]
    points += [sign * step for step in steps[3:] for sign in (1, -1)]
    return [point for point in dict.fromkeys(points) if low < point < high or low == point == high]


def moved_into(case: Case, point: Point, generator: random.Random, known: dict[Hashable, list[Fraction]]) -> Point:
    """`point`, changed one variable at a time towards meeting the case's constraints. It may not get there.

    `known` keeps the roots that have been found for this case.
    """
    algebra, constraints = case.algebra, case.all_constraints()
    numbers = algebra.variables(*(a for a, _ in constraints))
    values = {number: point.get(algebra.symbols[number].data, Fraction(1)) for number in numbers}
    for _ in range(min(_REPAIRS, 3 * len(numbers)) + len(constraints)):
        broken = [each for each in constraints if not _meets(algebra, each, values)]
        if not broken:
            break
        number = generator.choice(sorted(algebra.variables(generator.choice(broken)[0])))
        own = [each for each in constraints if number in algebra.variables(each[0])]
        others = algebra.variables(*(a for a, _ in own)) - {number}
        if (name := (number, *(values[each] for each in sorted(others)))) not in known:
            known[name] = sorted({root for each in own for root in _roots(algebra, each, values, number)})
        roots = known[name]
        ends: list[line.End] = [-inf, *roots, inf]
        cells = [*pairwise(ends), *((root, root) for root in roots)]
        options = [held(algebra.symbols[number].data, generator.choice(on_line(cell)[:3])) for cell in cells]
        generator.shuffle(options)
        values[number] = max(options, key=lambda x: sum(_meets(algebra, each, values | {number: x}) for each in own))
    return point | {algebra.symbols[number].data: value for number, value in values.items()}


def _value(algebra: Algebra, constraint: Constraint, values: dict[int, Fraction]) -> Fraction | None:
    mp = numeric.context(_DIGITS)
    algebra.clock.check()
    try:
        found = algebra.value(constraint[0], {number: numeric.rational(mp, x) for number, x in values.items()}, mp)
    except (ArithmeticError, TypeError):  # Outside the case it need not be a real number.
        return None
    if not isinstance(found, mp.mpf) or not mp.isfinite(found):
        return None
    return numeric.as_fraction(found if abs(mp.mag(found or 1)) < 2000 else mp.sign(found))


def _meets(algebra: Algebra, constraint: Constraint, values: dict[int, Fraction]) -> bool:
    value = _value(algebra, constraint, values)
    return value is not None and bool(signs.of(value) & constraint[1])


def _roots(algebra: Algebra, constraint: Constraint, values: dict[int, Fraction], number: int) -> list[Fraction]:
    """Where it changes sign as one variable moves."""

    def at(x: Fraction) -> Fraction | None:
        return _value(algebra, constraint, values | {number: x})

    one, two, five = at(Fraction(1)), at(Fraction(2)), at(Fraction(5))
    if one is not None and two is not None and five is not None and abs(five - 4 * two + 3 * one) * 10**40 <= abs(five):
        return [1 - one / (two - one)] if one != two else []
    found = []
    samples = [(x, value) for x in sorted([*_GRID, Fraction(0)]) if (value := at(x)) is not None]
    for (low, first), (high, second) in pairwise(samples):
        for _ in range(60 if first * second < 0 else 0):
            middle = (low + high) / 2
            low, high = (middle, high) if (at(middle) or 0) * first > 0 else (low, middle)
        found += [high] * (first * second < 0 or (first != 0 == second))
    return found
