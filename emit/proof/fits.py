"""What a function called @fitted_NAME_... stands for, and how closely."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import NamedTuple

from emit.proof.expression import Expr


class Fit(NamedTuple):
    exact: Callable[[Expr], Expr]
    reach: Mapping[str, float]  # The largest argument that it must fit, by compute type.
    units: Callable[[float], float]  # By how many units of rounding it may miss, at an argument.


def _erfcx(a: Expr) -> Expr:
    return (a * a).apply("exp") * a.apply("erfc")


def _normal_tail(a: Expr) -> Expr:
    half = a.pool.number(Fraction(1, 2))
    return half * (a * half ** Fraction(1, 2)).apply("erfc")


FITS = {
    "erfcx": Fit(_erfcx, {"f32": 10, "f64": 27}, lambda a: 4),
    # A tail is only as exact as its argument, whose rounding it magnifies by about a².
    "normal_tail": Fit(_normal_tail, {"f32": 10.5, "f64": 37}, lambda a: 16 + 8 * a * a),
}
