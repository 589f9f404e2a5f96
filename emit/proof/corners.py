"""The forward's walls: where one of the conditions that survive in its normal form changes.

If the pieces join there with one value and one slope, the backward must give that slope. Any other wall is a corner,
which the report lists and the proof leaves out.
"""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

from emit.proof.calculus import SPLITS, beneath, derivative, innermost, outermost
from emit.proof.cases import Branch, Case
from emit.proof.polynomial import Polynomial, minus, scaled, term
from emit.proof.signs import ZERO
from emit.proof.splitting import Obligation, holds

_MAX_WALLS = 64  # For one element of a gradient. The rest are listed as corners without a look.


class Corner(NamedTuple):
    wall: Polynomial  # It is zero there; or this is a maximum of many, and the corner is where its largest tie.
    case: Case | None = None  # The corner itself, if it was looked at.


class Join(NamedTuple):
    """A wall at which the forward is smooth, and its slope there."""

    case: Case
    forward: Polynomial
    slope: Polynomial


def walls(case: Case, forward: Polynomial, variable: int) -> Iterator[Corner | Join]:
    """Those that moving `variable` crosses."""
    algebra, looked = case.algebra, count()

    def beneath_each(case: Case, holders: Sequence[Polynomial]) -> Iterator[Corner | Join]:
        by_inner: dict[int, list[int]] = {}
        for top in outermost(algebra, *map(case.simplify, holders)):
            if variable in algebra.symbols[top].variables:
                by_inner.setdefault(innermost(algebra, [top])[0], []).append(top)
        for inner, tops in by_inner.items():
            symbol = algebra.symbols[inner]
            if next(looked) >= _MAX_WALLS:
                nested = beneath(algebra, [term([(top, 1)]) for top in tops])
                yield from (Corner(_wall(case, n)) for n in nested if algebra.symbols[n].kind in SPLITS)
                continue
            is_listed = False  # One tie that is a corner stands for all those of its maximum.
            for branch in case.branches(inner, frozenset([variable])):
                if branch.wall and variable in algebra.variables(branch.wall):
                    if not is_listed and (wall := case.assume(branch.constraints)):
                        join = _join(case, wall, branch, forward, variable)
                        is_listed = join is None
                        yield join or Corner(branch.wall if len(symbol.arguments) < 3 else _wall(case, inner), wall)
                elif (tops != [inner] or len(symbol.variables) == 1) and (side := case.assume(branch.constraints)):
                    yield from beneath_each(side, [term([(top, 1)]) for top in tops])

    return beneath_each(case, [forward])


def _wall(case: Case, number: int) -> Polynomial:
    kind, arguments = case.algebra.symbols[number][:2]
    return term([(number, 1)]) if len(arguments) > 2 else minus(*arguments) if kind == "maximum" else arguments[0]


def _join(case: Case, wall: Case, branch: Branch, forward: Polynomial, variable: int) -> Join | None:
    algebra = case.algebra
    pieces = [side.simplify(forward) for constraints in branch.sides if (side := case.assume(constraints))]
    # A wall with one side is the edge of the domain, unless it is where a sum of squares touches zero.
    if len(pieces) < 2 and not any(algebra.squares(scaled(branch.wall or {}, sign)) for sign in (1, -1)):
        return None
    try:
        slopes = [wall.simplify(derivative(algebra, piece, variable)) for piece in pieces]
        values = [wall.simplify(piece) for piece in (*pieces, forward)]
        differences = [minus(each, same[0]) for same in (slopes, values) for each in same[1:]]
        if not pieces or not all(holds(Obligation(wall, each)) for each in differences):
            return None
        # Another condition that changes on this same wall would have been given its value there, not beside it.
        for number in beneath(algebra, pieces):
            symbol = algebra.symbols[number]
            if symbol.kind in SPLITS and variable in symbol.variables:
                top = _wall(case, number)
                gaps = [minus(top, each) for each in symbol.arguments] if len(symbol.arguments) > 2 else [top]
                if any(wall.signs(wall.simplify(gap)) == ZERO for gap in gaps):
                    return None
    except ArithmeticError:  # A piece, or its slope, is unbounded at the wall.
        return None
    return Join(wall, values[0], slopes[0])
