"""Evaluates expressions to many digits. This finds counterexamples and the signs of constants, and nothing else."""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

import mpmath

from emit.proof import signs
from emit.proof.expression import Expr, Variable, reachable
from emit.proof.signs import Signs

Point = Mapping[Variable, Fraction]
Real = Any  # An mpmath number, or a float.
Values = dict[Expr, Real]

FLOATS = mpmath.fp  # A context of plain floats, for a quick look.
_LARGEST_ARGUMENT = 1e75  # Past this, exp and erfc would take too long.


@cache
def context(digits: int) -> Any:
    """Private, so that mpmath's global precision stays the caller's."""
    private = mpmath.mp.clone()
    private.dps = digits
    return private


def rational(mp: Any, number: Any) -> Real:
    return mp.mpf(int(number.numerator)) / int(number.denominator)


def as_fraction(number: Real) -> Fraction:
    return Fraction(*mpmath.libmp.to_rational(number._mpf_)) if hasattr(number, "_mpf_") else Fraction(number)


def sign_of(value: Callable[[Any], Real]) -> Signs:
    """Of a constant, which `value` works out in a given context. It is known once two precisions agree on it."""
    for digits in (60, 600):
        rough, fine = value(context(digits)), value(context(2 * digits))
        if fine.imag:  # The root or the log of a negative number, in a case that cannot occur.
            raise ArithmeticError
        if abs(fine - rough) < abs(fine) / 10**20:
            return signs.of(fine.real)
    return signs.ANY


def evaluate(
    ordered: Sequence[Expr], point: Point, mp: Any, literals: Values | None = None, decided: Values | None = None
) -> Values:
    """Each of `ordered`, which lists operands first.

    A literal has its value in `literals`, or else the one that it is read as. With `decided`, the values of an earlier
    run, every condition and maximum goes as it did then.
    """
    values: Values = {}
    if ordered:
        ordered[0].pool.clock.check()
    for expr in ordered:
        kind, operands = expr.kind, expr.operands
        if kind == "add":
            value = values[operands[0]] + values[operands[1]]
        elif kind == "multiply":
            value = values[operands[0]] * values[operands[1]]
        elif kind in ("number", "variable"):
            value = rational(mp, expr.data if kind == "number" else point[expr.data])
        elif kind == "literal":
            value = (literals or {}).get(expr, values[operands[0]])
        elif kind == "power":
            base, exponent = values[operands[0]], expr.data
            value = (base if exponent.denominator == 1 else mp.sqrt(base)) ** exponent.numerator
        elif kind == "maximum":
            judged = decided or values
            value = values[operands[int(judged[operands[0]] < judged[operands[1]])]]
        elif decided and kind in ("negative", "zero"):
            value = decided[expr]
        elif kind in ("select", "guard"):
            value = values[operands[1]] if values[operands[0]] else values[operands[2]] if operands[2:] else mp.mpf(1)
        else:
            value = symbol_value(mp, kind, [values[each] for each in operands]) if operands else +mp.pi
        values[expr] = value
    return values


def constants(roots: Sequence[Expr], mp: Any) -> list[Real]:
    values = evaluate(reachable(roots), {}, mp)
    return [values[root] for root in roots]


def symbol_value(mp: Any, kind: str, arguments: Sequence[Real]) -> Real:
    """Of a symbol of the algebra. One that counts its exponents in halves stands for its root."""
    a = arguments[0]
    match kind:
        case "exp":
            return mp.exp(_bounded(a))
        case "erfc":
            return _erfc(mp, _bounded(a))
        case "log":
            return mp.log(a)
        case "round" | "round_fp8":
            return rational(mp, rounded(kind, as_fraction(_bounded(a))))
        case "base" | "prime":
            return mp.sqrt(a)
        case "negative" | "zero":
            return mp.mpf(int(a < 0 if kind == "negative" else a == 0))
        case "any":
            return mp.mpf(int(any(arguments)))
        case "maximum":
            return max(arguments)
        case "choice":
            return arguments[1] if a else arguments[2]
    return mp.sqrt(mp.pi)


def rounded(kind: str, a: Fraction) -> Fraction:
    """An f8E4M3FN has eight steps between powers of two, from 2⁻⁶ to 2⁹."""
    step = Fraction(1) if kind == "round" else Fraction(1, 512) * 2 ** sum(abs(a) * 64 >= 2**k for k in range(1, 15))
    return Fraction(round(a / step) * step)


def _bounded(a: Real) -> Real:
    return a if abs(a) < _LARGEST_ARGUMENT else a / abs(a) * _LARGEST_ARGUMENT


@lru_cache(maxsize=1024)
def _erfc(mp: Any, argument: Real) -> Real:
    """Slow at many digits, and a saturated guard asks for the same one again and again."""
    return mp.erfc(argument)
