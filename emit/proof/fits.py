"""Recognises our fitted functions by their arithmetic, whatever they are called and wherever they stand."""

from collections.abc import Callable
from fractions import Fraction
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from emit.layer.emitter import generate
from emit.mlir.tree import Tree, read_tree
from emit.proof import values
from emit.proof.expression import Expr, Variable, opposite, reachable, substituted
from emit.proof.lift import Lifter, Lifting
from emit.proof.values import Float

_FEWEST_COEFFICIENTS = 9  # A proof with fewer inexact literals holds no fit, and need not render any.


def _erfcx(a: Expr) -> Expr:
    return (a * a).apply("exp") * a.apply("erfc")


def _normal_tail(a: Expr) -> Expr:
    half = a.pool.number(Fraction(1, 2))
    return half * (a * half ** Fraction(1, 2)).apply("erfc")


# What each of templates/fitted stands for, at arguments that are not negative.
_EXACT: dict[str, tuple[Callable[[Expr], Expr], str]] = {
    "erfcx": (_erfcx, "exp(a²)·erfc(a)"),
    "normal_tail": (_normal_tail, "Φ(−a)"),
}


class _Pattern(NamedTuple):
    name: str
    quotient: Expr
    coefficients: frozenset[Expr]  # Those that multiply the argument itself.


@cache
def _our_text(dtype: str) -> Tree:
    return read_tree(generate("gelu_erf", 1, dtype=dtype, spelling="fitted", direction="both").text)


class Fits:
    def __init__(self, lifting: Lifting) -> None:
        self._lifting = lifting
        self._argument = lifting.pool.make("variable", (), Variable("the argument", (), "f64"))

    @cached_property
    def _patterns(self) -> list[_Pattern]:
        pool, found = self._lifting.pool, []
        own = Lifting(pool, self._lifting.literals.alike(), elementwise=True)
        for tree in map(_our_text, ("f32", "f64")):
            for name in _EXACT:
                for body in (body for symbol, body in tree.functions.items() if symbol.startswith(f"fitted_{name}_")):
                    quotient = Lifter(tree, own).block(body, [np.array(Float(self._argument))])[0].item().real
                    products = (each.operands for each in reachable([quotient]) if each.kind == "multiply")
                    factors = {each for pair in products if self._argument in pair for each in pair}
                    found.append(_Pattern(name, quotient, frozenset(f for f in factors if f.kind == "literal")))
        return found

    def divide(self, numerator: Float, divisor: Float) -> Float:
        """Each fit ends in a division."""
        quotient = numerator / divisor
        is_finite = numerator.is_finite and divisor.is_finite
        if len(self._lifting.literals.inexact) < _FEWEST_COEFFICIENTS or not is_finite:
            return quotient
        products = [each.operands for each in reachable([quotient.real]) if each.kind == "multiply"]
        for pattern in self._patterns:
            pairs = (pair[::step] for pair in products for step in (1, -1))
            for argument in dict.fromkeys(other for one, other in pairs if one in pattern.coefficients):
                if substituted(pattern.quotient, self._argument, argument) is quotient.real:
                    return self._assumed(pattern.name, argument, quotient)
        return quotient

    def _assumed(self, name: str, argument: Expr, quotient: Float) -> Float:
        function, formula = _EXACT[name]
        self._lifting.notes[
            f"The modules hold our numerical fit of {name}, {formula}. For a ≥ 0 the proof assumes that it is that "
            "function; how close it comes rests on sweep."
        ] = None
        fits = opposite(argument.apply("negative"))
        return values.chosen(fits, Float(function(argument)), quotient)
