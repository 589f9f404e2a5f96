"""The allow-list of ops that work on each element alone, by the element type that they take."""

import operator
from collections.abc import Callable
from fractions import Fraction

from emit.ir.types import FLOAT_TYPES
from emit.proof import expression as real
from emit.proof import values
from emit.proof.expression import Expr, alike, both, either, opposite
from emit.proof.limits import UnmodelledError
from emit.proof.values import Float, Integer, Value, as_float


def _ln2(a: Float) -> Float:
    return values.log(a.number(2))


def _truth(condition: Expr) -> Integer:
    return Integer(condition, "i1")


def _sinh(a: Float, sign: int) -> Float:
    return (values.exp(a) + values.exp(-a) * a.number(sign)) * a.number(Fraction(1, 2))


ON_FLOATS: dict[str, Callable[..., Value]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv,
    "negate": operator.neg, "abs": values.absolute, "sign": values.sign, "square": lambda a: a * a,
    "fma": lambda a, b, c: a * b + c, "maximum": values.maximum, "minimum": values.minimum,
    "clamp": lambda low, a, high: values.minimum(values.maximum(a, low), high),
    "sqrt": lambda a: values.root(a, 1), "rsqrt": lambda a: values.root(a, -1),
    "exponential": values.exp, "exponential_minus_one": lambda a: values.exp(a) - a.number(1),
    "log": values.log, "log_plus_one": lambda a: values.log(a + a.number(1)),
    "exp2": lambda a: values.exp(a * _ln2(a)), "log2": lambda a: values.log(a) / _ln2(a),
    "logistic": values.logistic, "tanh": values.tanh, "sinh": lambda a: _sinh(a, -1), "cosh": lambda a: _sinh(a, 1),
    "erfc": values.erfc, "erf": lambda a: a.number(1) - values.erfc(a),
    "is_finite": lambda a: _truth(opposite(a.special)), "is_inf": lambda a: _truth(a.infinite),
}  # fmt: skip


def _known(function: Callable[..., int]) -> Callable[..., Integer]:
    """An op that is modelled only on constants."""

    def rule(*operands: Integer) -> Integer:
        return Integer.wrapped(operands[0].real.pool.number(function(*(a.known for a in operands))), operands[0].dtype)

    return rule


def _quotient(a: int, b: int) -> int:
    if not b:
        raise UnmodelledError("divides an integer by zero, which back ends do differently")
    return int(Fraction(a, b))


ON_INTEGERS: dict[str, Callable[..., Value]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "negate": operator.neg,
    "maximum": lambda a, b: a.extreme(b, max), "minimum": lambda a, b: a.extreme(b, min),
    "clamp": lambda low, a, high: a.extreme(low, max).extreme(high, min),
    "abs": lambda a: (-a).chosen(a.real.apply("negative"), a),
    "sign": lambda a: Integer(values.sign(as_float(a)).real, a.dtype, -1, 1),
    "divide": _known(_quotient), "remainder": _known(lambda a, b: a - b * _quotient(a, b)),
    "and": _known(operator.and_), "or": _known(operator.or_), "xor": _known(operator.xor),
    "not": _known(operator.invert),
}  # fmt: skip

ON_TRUTHS: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("or", "maximum"), operator.add),
    **dict.fromkeys(("and", "minimum", "multiply"), operator.mul),
    "xor": lambda a, b: _truth(opposite(alike(a.real, b.real))),
    "not": lambda a: _truth(opposite(a.real)),
}


def at_most(a: Float, b: Float) -> Expr:
    return both(opposite(either(a.nan, b.nan)), opposite(values.less(b, a)))


COMPARISONS: dict[str, Callable[[Float, Float], Expr]] = {
    "LT": values.less, "GT": lambda a, b: values.less(b, a), "LE": at_most, "GE": lambda a, b: at_most(b, a),
    "EQ": values.equal, "NE": lambda a, b: opposite(values.equal(a, b)),
}  # fmt: skip


def converted(a: Value, dtype: str) -> Value:
    """Rounding is not modelled. A float becomes an integer only if it is a constant that fits."""
    if dtype in FLOAT_TYPES:
        return as_float(a)
    if dtype == "i1":
        return a if isinstance(a, Integer) and a.dtype == "i1" else _truth(opposite(as_float(a).zero))
    if isinstance(a, Integer):
        return Integer.wrapped(a.real, dtype, a.low, a.high)
    if a.is_finite and a.real.kind == "number":
        whole = Integer.wrapped(a.real.pool.number(int(a.real.data)), dtype)
        if whole.known == int(a.real.data):
            return whole
    raise UnmodelledError(f"cuts a float to {dtype}, which is modelled only for an exact constant that fits")


def power(base: Float, exponent: Float, require: Callable[[Expr], None]) -> Float:
    """Unless the exponent is a rational constant, this holds only under the condition that it hands to `require`."""
    pool, rational = base.real.pool, _rational(exponent.real)
    if exponent.is_finite and rational is not None and rational.denominator <= 2:
        return values.power(base, rational)
    if exponent.is_finite and rational is not None:  # The literal stays in the result, so that it can be read again.
        result = values.power(base, rational)
        smooth = (exponent.real * real.log(base.real)).apply("exp")
        is_plain = both(opposite(base.infinite), real.less(pool.zero, base.real))
        return Float(real.select(is_plain, smooth, pool.zero), *result.parts[1:])
    is_positive = both(opposite(base.special), real.less(pool.zero, base.real))
    require(both(is_positive, opposite(exponent.special)))
    return Float((exponent.real * real.log(base.real)).apply("exp"))


def _rational(expr: Expr) -> Fraction | None:
    if expr.kind == "number":
        return Fraction(expr.data)
    parts = [_rational(each) for each in expr.operands] if expr.kind in ("literal", "add", "multiply") else [None]
    known = [each for each in parts if each is not None]
    if len(known) < len(parts):
        return None
    return known[0] if expr.kind == "literal" else known[0] + known[1] if expr.kind == "add" else known[0] * known[1]
