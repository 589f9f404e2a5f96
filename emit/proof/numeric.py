"""Evaluates expressions to many digits. This finds counterexamples; it never proves anything."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import mpmath

from emit.proof.expression import Expr, reachable

Point = Mapping[Expr, Fraction]
Real = Any  # An mpmath number.

_LARGEST_ARGUMENT = 1e150  # Past this, exp and erfc would take too long.


@cache
def context(digits: int) -> Any:
    """Private, so that mpmath's global precision stays the caller's."""
    private = mpmath.mp.clone()
    private.dps = digits
    return private


def evaluate(roots: Sequence[Expr], point: Point, digits: int, fitted: bool = False) -> list[Real]:
    """NaN where undefined. With `fitted`, a fit is evaluated as written, and not as the function it stands for."""
    mp = context(digits)
    values: dict[Expr, Real] = {}
    for expr in reachable(roots):
        expr.pool.check_time()
        if expr.kind in ("number", "variable"):
            exact = expr.data if expr.kind == "number" else point[expr]
            values[expr] = mp.mpf(exact.numerator) / exact.denominator
        elif expr.kind == "fit":
            values[expr] = values[expr.operands[int(fitted)]]
        else:
            values[expr] = _apply(mp, expr, [values[operand] for operand in expr.operands])
    return [values[root] for root in roots]


def _apply(mp: Any, expr: Expr, operands: list[Real]) -> Real:
    match expr.kind, operands:
        case "add", [a, b]:
            return a + b
        case "multiply", [a, b]:
            return a * b
        case "power", [a] if (a or expr.data > 0) and (a >= 0 or expr.data.denominator == 1):
            return (a if expr.data.denominator == 1 else mp.sqrt(a)) ** expr.data.numerator
        case "exp", [a]:
            return mp.exp(max(-_LARGEST_ARGUMENT, min(a, _LARGEST_ARGUMENT))) if a == a else a
        case "erfc", [a]:
            return _erfc(mp, max(-1e75, min(a, 1e75))) if a == a else a
        case "log", [a] if a > 0:
            return mp.log(a)
        case "negative", [a]:
            return mp.mpf(int(a < 0))
        case "zero", [a]:
            return mp.mpf(int(a == 0))
        case "select", [condition, a, b]:
            return a if condition else b
        case "pi", []:
            return +mp.pi
        case "infinity", []:
            return mp.inf * expr.data
    return mp.nan


@lru_cache(maxsize=1024)
def _erfc(mp: Any, argument: Real) -> Real:
    """Slow at many digits, and a saturated guard asks for the same one again and again."""
    return mp.erfc(argument)


def first_difference(
    got: Sequence[Expr], want: Sequence[Expr], point: Point, digits: int
) -> tuple[int, Real, Real] | None:
    """The first pair that differs at `point` by far more than rounding, at two precisions."""
    values = evaluate([*got, *want], point, digits)
    noise = context(digits).mpf(10) ** (-digits * 3 // 4)
    for index, (a, b) in enumerate(zip(values, values[len(got) :], strict=False)):
        if mpmath.isfinite(b) and not abs(a - b) <= noise * (1 + abs(b)):
            finer_a, finer_b = evaluate([got[index], want[index]], point, 2 * digits)
            if not mpmath.isfinite(finer_a) or abs((finer_a - finer_b) - (a - b)) < abs(a - b) / 10**6:
                return index, finer_a, finer_b
    return None
