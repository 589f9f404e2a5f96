"""Proves a claim about an elementwise function, one region of the line at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import pairwise
from math import inf

import mpmath
import sympy

from emit.proof import numeric
from emit.proof.algebra import Algebra
from emit.proof.claims import UNIT_ROUNDOFF, Claim, Setting, settle_each
from emit.proof.expression import Expr, UndecidedError, gradient, reachable, rewritten

_DIGITS = {"f32": 60, "f64": 420}  # Enough to see any difference that the type could hold.
_MAX_REGIONS = 256
_MAX_DEGREE = 32
# Where a guard saturates, the difference that it makes must be under this, or under the square of a rounding.
_INVISIBLE = {"f32": 2.0**-100, "f64": 2.0**-1000}
_WEIGHTS = (Fraction(1), Fraction(-3, 2))  # Values of dy to try.

End = Fraction | float  # A float only if infinite.


@dataclass(frozen=True)
class Region:
    """An open interval, and what each side of a claim is within it."""

    low: End
    high: End
    sides: Sequence[Expr]

    def __str__(self) -> str:
        return _interval(self.low, self.high)


class _SplitError(Exception):
    def __init__(self, points: list[Fraction]) -> None:
        self.points = points


def prove_on_line(claim: Claim, setting: Setting) -> None:
    x, dy = (array.item() for array in setting.inputs.values())
    got, function = claim.got.item(), claim.want[0]
    regions = list(_split([got, function], x, setting.algebra))
    outcomes = settle_each(partial(_prove_region, claim, setting, region, x, dy) for region in regions)
    saturated = [region for region, is_exact in zip(regions, outcomes, strict=True) if not is_exact]
    if len(saturated) == len(regions):
        raise UndecidedError(f"{claim.result} is close to what it should be, and nowhere exactly so")
    if saturated:
        exact, rest = (_ranges([r for r in regions if (r in saturated) == wanted]) for wanted in (False, True))
        setting.findings.scope[
            f"Exact for {exact}. For {rest} a guard saturates: no input tried shows a difference that "
            f"{setting.precision} could hold, and the rest is left to sweep."
        ] = None
    for left, right in pairwise(regions):
        if isinstance(left.high, Fraction) and left.high == Fraction(float(left.high)):  # Or it is no input.
            _prove_point(claim, setting, left, right, x, dy, left in saturated or right in saturated)


def _split(roots: Sequence[Expr], x: Expr, algebra: Algebra) -> Iterator[Region]:
    """From left to right, the intervals on which no condition changes, with the selects resolved."""
    pending: list[tuple[End, End]] = [(-inf, inf)]
    for _ in range(_MAX_REGIONS):
        if not pending:
            return
        low, high = pending.pop()

        def decided(expr: Expr, low: End = low, high: End = high) -> Expr:
            if expr.kind not in ("negative", "zero") or (zeros := _zeros(expr.operands[0], x, algebra)) is None:
                return expr  # One that is no polynomial in x stays a symbol, so both cases must hold.
            if inside := [zero for zero in zeros if low < zero < high]:
                raise _SplitError(inside)
            return _truth(expr, {x: _samples(low, high)[0]}, algebra)

        try:
            yield Region(low, high, rewritten(roots, decided))
        except _SplitError as split:
            pending += reversed(list(pairwise([low, *split.points, high])))
    raise UndecidedError(f"the line splits into more than the limit of {_MAX_REGIONS} regions")


def _truth(condition: Expr, point: numeric.Point, algebra: Algebra) -> Expr:
    """Expanded first, so that what cancels exactly is not decided by rounding."""
    tidy = algebra.as_expression(algebra.expand(condition.operands[0])).apply(condition.kind)
    return condition.pool.number(int(numeric.evaluate([tidy], point, _DIGITS["f64"])[0]))


def _zeros(expr: Expr, x: Expr, algebra: Algebra) -> list[Fraction] | None:
    """The real zeros of a polynomial in x: exact if rational, and otherwise to far more digits than an input has."""
    coefficients = algebra.as_polynomial(expr, x)
    if coefficients is None or max(coefficients, default=0) > _MAX_DEGREE:
        return None
    factors = {monomial for each in coefficients.values() for monomial in each}
    if len(factors) == 1:  # A constant that all terms share moves no zero.
        exact = {degree: sympy.Rational(str(*each.values())) for degree, each in coefficients.items()}
    else:
        values = numeric.evaluate([algebra.as_expression(each) for each in coefficients.values()], {}, 100)
        if not all(mpmath.isfinite(value) and abs(mpmath.mag(value or 1)) < 4096 for value in values):
            return None
        exact = {degree: sympy.Rational(str(value)) for degree, value in zip(coefficients, values, strict=True)}
    polynomial = sympy.Poly.from_dict({(degree,): value for degree, value in exact.items()}, sympy.Dummy(), domain="QQ")
    roots = polynomial.real_roots() if polynomial.degree() > 0 else []
    return sorted({Fraction(str(root if root.is_Rational else root.evalf(60))) for root in roots})


def _samples(low: End, high: End) -> list[Fraction]:
    """Points of an interval, the plainest first, then near its ends and far out."""
    points = [Fraction(n, 2) for n in (2, -2, 0, 1, -1, 4, -4, 8, -8)]
    steps = [Fraction(2) ** power for power in (0, -3, 3, -10, 10, 30, 100)]
    for end, direction in ((low, 1), (high, -1)):
        if isinstance(end, Fraction):
            points += [
                Fraction(float(end + direction * step * max(Fraction(1), abs(end) / 2**10)))
                for step in steps
                if abs(end) < 1e270
            ]
            points.append(end + direction)
    points += [sign * step for step in steps for sign in (1, -1)]
    if isinstance(low, Fraction) and isinstance(high, Fraction):
        points += [low + (high - low) * Fraction(n, 4) for n in (2, 1, 3)]
    return [point for point in dict.fromkeys(points) if low < point < high]


def _prove_region(claim: Claim, setting: Setting, region: Region, x: Expr, dy: Expr) -> bool:
    """True if exact, and False if a guard has saturated there."""
    got, function = region.sides
    want = function if claim.variables is None else gradient([function], [dy], [x])[0]
    points = [{x: sample, dy: weight} for sample in _samples(region.low, region.high) for weight in _WEIGHTS]
    try:
        is_exact = setting.algebra.is_zero(got - want)
    except UndecidedError:
        _refute(claim, setting, got, want, points)
        raise
    if is_exact:
        if unresolved := [expr for expr in reachable([function]) if expr.kind == "select"]:
            setting.findings.corners[
                f"{len(unresolved)} selects test no polynomial of x; the proof holds between their corners."
            ] = None
        # Algebra cancels x/x, which is NaN at 0.
        _refute(claim, setting, got, want, [point for point in points if point[x] == 0])
        grid = [{x: Fraction(n, 4), dy: Fraction(1)} for n in range(-160, 161) if region.low < n / 4 < region.high]
        setting.check_fits(claim, [got], [function], grid)
        setting.note_divisors([got])
        return True
    (at_one,) = rewritten([got], lambda expr: expr.pool.number(1) if expr is dy else expr)
    is_guarded = setting.algebra.as_polynomial(at_one, x) is not None and setting.algebra.is_zero(
        got - (at_one if claim.variables is None else at_one * dy)
    )
    if not is_guarded:
        points += [{x: s, dy: w} for s in _samples(region.low, region.high)[:3] for w in _far_weights(got)]
    _refute(claim, setting, got, want, points, is_guarded)
    if not is_guarded:
        raise UndecidedError(
            f"for {region}, {claim.result} does not reduce to what it should be, yet no input tried shows a difference"
        )
    return False


def _far_weights(got: Expr) -> list[Fraction]:
    """Values of dy at and beyond the module's constants, in case it tests dy against one."""
    constants = {expr.data for expr in reachable([got]) if expr.kind == "number" and abs(expr.data) < 1e300}
    return sorted(constant * factor for constant in constants for factor in (1, -1, 2, -2))


def _difference(
    setting: Setting, got: Expr, want: Expr, point: numeric.Point, is_guarded: bool
) -> tuple[int, numeric.Real, numeric.Real] | None:
    difference = numeric.first_difference([got], [want], point, _DIGITS[setting.precision])
    if difference and is_guarded:
        _, a, b = difference
        if abs(a - b) <= _INVISIBLE[setting.precision] + UNIT_ROUNDOFF[setting.precision] ** 2 * abs(b):
            return None
    return difference


def _refute(
    claim: Claim,
    setting: Setting,
    got: Expr,
    want: Expr,
    points: Sequence[numeric.Point],
    is_guarded: bool = False,
) -> None:
    for point in points:
        if difference := _difference(setting, got, want, point, is_guarded):
            raise setting.refutation(claim, point, *difference)


def _prove_point(
    claim: Claim, setting: Setting, left: Region, right: Region, x: Expr, dy: Expr, at_guard: bool
) -> None:
    where = Fraction(left.high)
    points = [{x: where, dy: weight} for weight in _WEIGHTS]

    def here(expr: Expr) -> Expr:
        def replace(each: Expr) -> Expr:
            if each.kind in ("negative", "zero") and each.is_constant:
                return _truth(each, {}, setting.algebra)
            return each.pool.number(where) if each is x else each

        return rewritten([expr], replace)[0]

    def slope(function: Expr) -> Expr:
        return here(gradient([function], [dy], [x])[0])

    def require(got: Expr, want: Expr) -> None:
        _refute(claim, setting, got, want, points, at_guard)
        if not at_guard and not setting.algebra.is_zero(got - want):
            raise UndecidedError(f"at x = {float(where):g}, {claim.result} does not reduce to what it should be")

    got = here(claim.got.item())
    if claim.variables is None:
        return require(got, here(claim.want[0]))
    values = [here(function) for function in (left.sides[1], claim.want[0], right.sides[1])]
    slopes = [slope(left.sides[1]), slope(right.sides[1])]
    jumps = any(_difference(setting, a, b, points[0], at_guard) for a, b in pairwise(values))
    if not jumps and not _difference(setting, slopes[0], slopes[1], points[0], at_guard):
        return require(got, slopes[0])
    if claim.convention:
        require(got, slope(claim.convention[0]))
    before, after, given = (mpmath.nstr(each, 9) for each in numeric.evaluate([*slopes, got], points[0], 30))
    setting.findings.corners[
        f"at x = {float(where):g} the slope goes from {before} to {after}{' and the value jumps' if jumps else ''}; "
        f"the backward gives {given}, by convention."
    ] = None
    return None


def _ranges(regions: Sequence[Region]) -> str:
    spans: list[tuple[End, End]] = []
    for region in regions:
        joins = spans and spans[-1][1] == region.low
        spans.append((spans.pop()[0] if joins else region.low, region.high))
    return " and ".join(_interval(*span) for span in spans)


def _interval(low: End, high: End) -> str:
    if low == -inf:
        return "all x" if high == inf else f"x < {float(high):g}"
    return f"x > {float(low):g}" if high == inf else f"{float(low):g} < x < {float(high):g}"
