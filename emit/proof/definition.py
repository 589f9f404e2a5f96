"""Reads a SymPy definition into exact values."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from math import inf, nan
from typing import Any

import numpy as np
import sympy

from emit.arrays.types import Array
from emit.errors import blamed_on
from emit.ops.record import Op, resolve
from emit.options import Options
from emit.proof import elementwise, rounding, values
from emit.proof.expression import Expr, Pool, both, either, opposite
from emit.proof.limits import UndecidedError
from emit.proof.values import Float, Integer, Value, as_float


def _folded(pairwise: Callable[[Float, Float], Float]) -> Callable[..., Float]:
    return lambda *operands: reduce(pairwise, operands)


def _power(base: Float, exponent: Float) -> Float:
    """Where a general power is not modelled, the definition says nothing."""
    needs: list[Expr] = []
    result = elementwise.power(base, exponent, needs.append)
    return Float(result.real, opposite(needs[0])) if needs else result


def _comparison(direction: str) -> Callable[[Float, Float], Float]:
    return lambda a, b: Float(elementwise.COMPARISONS[direction](a, b))


_RULES: dict[str, Callable[..., Any]] = {
    "Add": _folded(operator.add), "Mul": _folded(operator.mul), "Pow": _power,
    **{name: elementwise.ON_FLOATS[name] for name in ("log", "erf", "erfc", "tanh", "sinh", "cosh", "sign")},
    "exp": values.exp, "Abs": values.absolute, "Max": _folded(values.maximum), "Min": _folded(values.minimum),
    "StrictLessThan": _comparison("LT"), "StrictGreaterThan": _comparison("GT"), "LessThan": _comparison("LE"),
    "GreaterThan": _comparison("GE"), "Equality": _comparison("EQ"), "Unequality": _comparison("NE"),
    "And": lambda *terms: Float(both(*(each.real for each in terms))),
    "Or": lambda *terms: Float(either(*(each.real for each in terms))),
    "Not": lambda a: Float(opposite(a.real)),
    "round": rounding.to_whole, "round_fp8": rounding.to_fp8,
    "ITE": lambda condition, a, b: values.chosen(condition.real, a, b),
}  # fmt: skip
_NOT_FINITE = {sympy.oo: inf, -sympy.oo: -inf, sympy.nan: nan}


class Translator:
    """Between exact values and SymPy's. A condition is the number 0 or 1."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.read: dict[Any, Float] = {}

    def symbols(self, array: Array) -> Array:
        return np.asarray(np.frompyfunc(self.symbol, 1, 1)(array), object)

    def symbol(self, value: Value) -> Any:
        if isinstance(value, Integer) and value.real.kind == "number":
            return value.known  # So that a definition can index with it.
        symbol = sympy.Symbol(f"v{len(self.read)}", real=True)
        self.read[symbol] = as_float(value)
        return symbol

    def values(self, formulas: Any) -> Array:
        lifted = np.frompyfunc(lambda each: self._lift(sympy.S(each)), 1, 1)(np.asarray(formulas, object))
        return np.asarray(lifted, object)

    def _lift(self, formula: Any) -> Float:
        if formula not in self.read:
            self.read[formula] = self._lift_new(formula)
        return self.read[formula]

    def _lift_new(self, formula: Any) -> Float:
        pool = self._pool
        if formula is sympy.true or formula is sympy.false:
            return Float(pool.number(bool(formula)))
        if formula.is_Rational or formula.is_Float:  # A Python float is read as the decimal that was typed.
            return Float(pool.number(Fraction(repr(float(formula)) if formula.is_Float else str(formula))))
        if formula in _NOT_FINITE:
            return Float.not_finite(pool, _NOT_FINITE[formula])
        if formula is sympy.pi or formula is sympy.E:
            return Float(pool.make("pi") if formula is sympy.pi else pool.one.apply("exp"))
        if isinstance(formula, sympy.Piecewise):
            result = Float.not_finite(pool, nan)
            for value, condition in reversed(formula.args):
                result = values.chosen(self._lift(condition).real, self._lift(value), result)
            return result
        if type(formula).__name__ not in _RULES:
            raise UndecidedError(f"the definition uses {type(formula).__name__}, which is not modelled")
        lifted: Float = _RULES[type(formula).__name__](*map(self._lift, formula.args))
        return lifted


class Definition:
    """The results that `op` is defined to give for these arrays of inputs."""

    def __init__(self, pool: Pool, op: Op, options: Options, inputs: Mapping[str, Array]) -> None:
        assert op.definition
        function, translator = resolve(op.definition), Translator(pool)
        symbols = {name: translator.symbols(array) for name, array in inputs.items()}
        exact = {key: sympy.Rational(repr(v)) if isinstance(v, float) else v for key, v in options.items()}
        with blamed_on(f"the definition of {op.name}"):
            if op.family == "activation":
                own = {option.name: exact[option.name] for option in op.options}
                results = {"y": np.frompyfunc(lambda x: function(x, **own), 1, 1)(symbols["x"])}
            else:
                results = function(symbols, exact)
            arrays = {name: np.asarray(array, object) for name, array in results.items()}
        self.results = {name: translator.values(array) for name, array in arrays.items()}
        # Piecewise says which side a corner belongs to, and so its slope there. Max, Min and Abs do not.
        self.settles_corners = not any(isinstance(each, sympy.Max | sympy.Min | sympy.Abs) for each in translator.read)
        # SymPy folds an option into the numbers around it, so the options are listed as they were given too.
        given = [pool.number(Fraction(repr(value))) for value in options.values() if isinstance(value, float)]
        found = (each.real for each in translator.read.values() if each.is_finite and each.real.is_constant)
        self.constants = [*given, *found]
