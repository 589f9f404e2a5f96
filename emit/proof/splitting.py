"""Decides that a polynomial is zero throughout a case, by splitting on its conditions.

A claim about a derivative is excused on the forward's walls: the places where one of its conditions changes.
corners.py looks at those.
"""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

from emit.proof import numeric, signs
from emit.proof.algebra import Algebra
from emit.proof.calculus import beneath, factors, innermost, outermost
from emit.proof.cases import Case
from emit.proof.limits import UndecidedError
from emit.proof.polynomial import Monomial, Polynomial, term

MAX_CASES = 20_000
_MAX_INNER = 4
_MAX_ROOTS = 6


class Obligation(NamedTuple):
    """`residue` must be zero throughout `case`, except on those walls of `forward` that move with `variables`."""

    case: Case
    residue: Polynomial
    forward: Polynomial | None = None
    variables: frozenset[int] = frozenset()

    def within(self, case: Case) -> "Obligation":
        """Both polynomials are real numbers throughout the larger case, so an ArithmeticError means an empty one."""
        try:
            return self._replace(
                case=case, residue=case.simplify(self.residue), forward=self.forward and case.simplify(self.forward)
            )
        except ArithmeticError:
            raise UndecidedError("a case that the conditions leave open divides by zero") from None


def open_cases(obligation: Obligation, on_doubt: Callable[[], object] = lambda: None) -> Iterator[Obligation]:
    """The parts in which the residue has no condition left, and is still not zero. If there are none, it is proved.

    `on_doubt` is called when the only hope left for a part is that it is empty, which can be slow to find out.
    """
    algebra, pending = obligation.case.algebra, [obligation.within(obligation.case)]
    for _ in range(MAX_CASES):
        if not pending:
            return
        if algebra.vanishes((current := pending.pop()).residue):
            continue
        if (choice := _choose(current, outermost(algebra, current.residue) or _assumed(current))) is None:
            yield current
            continue
        if not algebra.is_piecewise(current.residue):
            on_doubt()
        parts = list(_split(current, *choice))
        # A term that is right in every part leaves the same rest in each, so a sum of n such terms takes n steps.
        if len(parts) > 1 and all(part.residue == parts[0].residue != current.residue for part in parts):
            parts = [current._replace(residue=parts[0].residue)]
        pending += reversed(parts)
    raise UndecidedError(f"the conditions split into more than the limit of {MAX_CASES:,} cases; use a smaller shape")


def holds(obligation: Obligation) -> bool:
    return next(open_cases(obligation), None) is None


def _split(obligation: Obligation, number: int, is_forwards: bool) -> Iterator[Obligation]:
    """On one condition, and then on the others that have the same variables."""
    case, algebra = obligation.case, obligation.case.algebra
    for constraints, wall, _ in case.branches(number, obligation.variables if is_forwards else frozenset()):
        algebra.clock.check()
        if is_forwards and wall and obligation.variables & algebra.variables(wall) and is_thin(algebra, wall):
            continue
        if (narrower := case.assume(constraints)) is None:
            continue
        part = obligation.within(narrower)
        if narrower.all_constraints() == case.all_constraints() and part[1:] == obligation[1:]:
            raise UndecidedError("a condition could not be resolved")
        scope = algebra.symbols[number].variables
        own = [each for each in outermost(algebra, part.residue) if algebra.symbols[each].variables == scope]
        if (choice := _choose(part, own)) and algebra.symbols[choice[0]].variables == scope:
            yield from _split(part, *choice)
        else:
            yield part


def _assumed(obligation: Obligation) -> list[int]:
    """The conditions in what the case assumes, which may yet prove impossible. The residue's variables come first."""
    algebra = obligation.case.algebra
    found = innermost(algebra, outermost(algebra, *(a for a, _ in obligation.case.constraints.values())))
    used = algebra.variables(obligation.residue)
    return sorted(found, key=lambda number: used.isdisjoint(algebra.symbols[number].variables))


def _choose(obligation: Obligation, own: list[int]) -> tuple[int, bool] | None:
    """What to split on to resolve `own`, and whether it is the forward's. Those come first, so that they can excuse."""
    algebra, symbols = obligation.case.algebra, obligation.case.algebra.symbols
    if not own:
        return None
    plain = innermost(algebra, own)
    moving = [n for n in outermost(algebra, obligation.forward or {}) if symbols[n].variables & obligation.variables]
    scopes = {symbols[number].variables for number in plain}
    related = [n for n in innermost(algebra, moving) if any(scope & symbols[n].variables for scope in scopes)]
    if related:
        return min(related, key=lambda number: symbols[number].variables not in scopes), True
    # A condition on many others is split as it stands, in the hope that it does not matter which way they go.
    first = min(own, key=lambda number: (number not in plain, symbols[number].kind != "maximum"))
    inner = innermost(algebra, [first])
    return inner[0] if len(inner) <= _MAX_INNER else first, False


def is_thin(algebra: Algebra, wall: Polynomial) -> bool:
    """Whether `wall` is surely zero on no open set of the real inputs, whatever the integer ones are."""
    symbols = [(number, algebra.symbols[number]) for number in beneath(algebra, [wall])]
    whole = {number for number, symbol in symbols if symbol.kind == "variable" and symbol.data.bounds}
    if all(symbol.kind == "variable" or not symbol.variables for _, symbol in symbols):
        reals = algebra.variables(wall) - whole
        coefficients: dict[Monomial, Polynomial] = {}
        for monomial, coefficient in wall.items():
            rest = tuple(factor for factor in monomial if factor[0] not in reals)
            coefficients.setdefault(tuple(f for f in monomial if f[0] in reals), {})[rest] = coefficient
        return any(not algebra.signs(each) & signs.ZERO for each in coefficients.values())
    # An analytic function on a connected set is thin if it is not zero somewhere. A root may cut the set in two, as in
    # √(x²) − x, but the product over both signs of every root is analytic throughout.
    roots = sorted({n for n, power in factors(algebra, wall) if algebra.symbols[n].kind == "base" and power % 2})
    logs = [symbol.arguments[0] for _, symbol in symbols if symbol.kind == "log" and symbol.variables]
    if whole or len(roots) > _MAX_ROOTS or not all(_has_one_branch(algebra, each, roots) for each in logs):
        return False

    def size(mp: Any, flips: tuple[int, ...]) -> numeric.Real:
        known = {n: mp.mpf(1) + mp.sqrt(place + 2) / 7 for place, n in enumerate(sorted(algebra.variables(wall)))}
        for number, flip in zip(roots, flips, strict=True):
            known[number] = flip * algebra.value(term([(number, 1)]), known, mp)
        is_inside = all(algebra.value(each, known, mp) > 0 for each in logs)
        return abs(algebra.value(wall, known, mp)) if is_inside else 0

    try:
        every = product((1, -1), repeat=len(roots))
        return all(numeric.sign_of(lambda mp, flips=flips: size(mp, flips)) == signs.POSITIVE for flips in every)  # type: ignore[misc]
    except (ArithmeticError, TypeError):  # The point is a pole, or the argument of a log is complex there.
        return False


def _has_one_branch(algebra: Algebra, argument: Polynomial, roots: list[int]) -> bool:
    """Whether the set on which the argument of a log is positive is convex."""
    inner = beneath(algebra, [argument])
    is_linear = all(algebra.symbols[number].kind == "variable" for number in inner) and all(
        sum(abs(exponent) for _, exponent in monomial) <= 1 and all(e > 0 for _, e in monomial) for monomial in argument
    )
    return is_linear or (algebra.signs(argument) == signs.POSITIVE and not set(inner) & set(roots))
