"""Reads an op's SymPy definition into exact expressions."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
import sympy

from emit.arrays.types import Array
from emit.errors import blamed_on
from emit.ops.record import Op, resolve
from emit.options import Options
from emit.proof import expression as real
from emit.proof.expression import Expr, Pool, UndecidedError


def _folded(pairwise: Callable[[Expr, Expr], Expr]) -> Callable[..., Expr]:
    return lambda *operands: reduce(pairwise, operands)


_RULES: dict[str, Callable[..., Any]] = {
    "Add": _folded(operator.add),
    "Mul": _folded(operator.mul),
    "Pow": real.power,
    "exp": lambda a: a.apply("exp"),
    "log": lambda a: a.apply("log"),
    "erfc": lambda a: a.apply("erfc"),
    "erf": lambda a: 1 - a.apply("erfc"),
    "tanh": real.tanh,
    "Abs": real.absolute,
    "sign": real.sign,
    "Max": _folded(real.maximum),
    "Min": _folded(real.minimum),
    "StrictLessThan": real.less,
    "StrictGreaterThan": lambda a, b: real.less(b, a),
    "LessThan": lambda a, b: 1 - real.less(b, a),
    "GreaterThan": lambda a, b: 1 - real.less(a, b),
    "Equality": real.equal,
    "And": _folded(operator.mul),
    "Or": _folded(lambda a, b: a + b - a * b),
}


class Definition:
    """The results that `op` is defined to give for these arrays of variables."""

    def __init__(self, pool: Pool, op: Op, options: Options, inputs: Mapping[str, Array]) -> None:
        assert op.definition
        function = resolve(op.definition)
        self._pool = pool
        self._read: dict[Any, Expr] = {}
        symbols = {name: np.frompyfunc(self._symbol, 1, 1)(array) for name, array in inputs.items()}
        exact = {key: sympy.Rational(repr(v)) if isinstance(v, float) else v for key, v in options.items()}
        with blamed_on(f"the definition of {op.name}"):
            if op.family == "activation":
                own = {option.name: exact[option.name] for option in op.options}
                results = {"y": np.frompyfunc(lambda x: function(x, **own), 1, 1)(symbols["x"])}
            else:
                results = function({n: np.asarray(a, dtype=object) for n, a in symbols.items()}, exact)
            arrays = {name: np.asarray(array, dtype=object) for name, array in results.items()}
        self.results = {n: [self._lift(sympy.S(each)) for each in a.ravel()] for n, a in arrays.items()}
        # Piecewise says which side a corner belongs to, and so its slope there. Max, Min and Abs do not.
        self.settles_corners = not any(isinstance(each, sympy.Max | sympy.Min | sympy.Abs) for each in self._read)
        # SymPy folds an option into the numbers around it, so the options are listed as they were given too.
        given = [pool.number(Fraction(repr(value))) for value in options.values() if isinstance(value, float)]
        self.constants = [*given, *(expr for expr in self._read.values() if expr.is_constant)]

    def _symbol(self, expr: Expr) -> Any:
        if expr.kind == "number":
            return int(expr.data)  # A label.
        symbol = sympy.Symbol(f"v{expr.order}", real=True)
        self._read[symbol] = expr
        return symbol

    def _lift(self, formula: Any) -> Expr:
        if formula not in self._read:
            self._read[formula] = self._lift_new(formula)
        return self._read[formula]

    def _lift_new(self, formula: Any) -> Expr:
        if formula is sympy.true or formula is sympy.false:
            return self._pool.number(int(bool(formula)))
        if formula.is_Rational or formula.is_Float:  # A Python float is read as the decimal that was typed.
            return self._pool.number(Fraction(repr(float(formula)) if formula.is_Float else str(formula)))
        if formula is sympy.pi:
            return self._pool.make("pi")
        if isinstance(formula, sympy.Piecewise):
            result = self._pool.make("nan")
            for value, condition in reversed(formula.args):
                result = real.select(self._lift(condition), self._lift(value), result)
            return result
        if type(formula).__name__ not in _RULES:
            raise UndecidedError(f"the definition uses {type(formula).__name__}, which is not supported")
        lifted: Expr = _RULES[type(formula).__name__](*map(self._lift, formula.args))
        return lifted
