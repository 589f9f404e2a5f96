"""The ops that work on each element alone. Their operands come widened: floats as float64."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.movement import spread
from emit.evaluator.numbers import compact, is_inexact, limits, rounded, to_bits, total_order, wide_type, width
from emit.mlir.tree import Op

_Rule = Callable[..., Any]


def _special(name: str) -> _Rule:
    def function(*operands: Array) -> Any:
        from scipy import special  # It is slow to import, and most modules need none of it.

        return getattr(special, name)(*operands)

    return function


def _extreme(choose: np.ufunc, of_signs: np.ufunc) -> _Rule:
    """IEEE's maximum or minimum: a NaN wins, and -0 is below +0."""

    def function(a: Array, b: Array) -> Any:
        result = choose(a, b)
        if a.dtype.kind == "f" and (both_zero := (a == b) & (a == 0)).any():
            return np.where(both_zero, np.where(of_signs(np.signbit(a), np.signbit(b)), -0.0, 0.0), result)
        return result

    return function


_maximum, _minimum = _extreme(np.maximum, np.logical_and), _extreme(np.minimum, np.logical_or)


def _divide(a: Array, b: Array) -> Any:
    if a.dtype.kind in "fc":
        return a / b
    # The quotient is cut towards zero. Division by zero is the implementation's choice; XLA's sets every bit.
    safe = np.where(b == 0, np.ones_like(b), b)
    return np.where(b == 0, ~np.zeros_like(a), (a - np.fmod(a, safe)) // safe)


def _remainder(a: Array, b: Array) -> Any:
    return np.fmod(a, b) if a.dtype.kind == "f" else np.where(b == 0, a, np.fmod(a, b))


def _power(a: Array, b: Array) -> Any:
    if a.dtype.kind in "fc":
        return np.power(a, b)
    return np.where(b >= 0, np.power(a, np.maximum(b, 0)), np.where(np.abs(a) == 1, np.power(a, b & 1), 0))


def _sign(a: Array) -> Any:
    return np.where(a == 0, a, a / np.abs(a) if a.dtype.kind == "c" else np.sign(a))


def _round_away(a: Array) -> Any:
    whole = np.trunc(a)
    return np.where(np.abs(a - whole) >= 0.5, whole + np.sign(a), whole)


def _logistic(a: Array) -> Any:
    if a.dtype.kind == "c":
        return 1 / (1 + np.exp(-a))
    small = np.exp(-np.abs(a))
    return np.where(a < 0, small, 1) / (1 + small)


def _atan2(a: Array, b: Array) -> Any:
    return -1j * np.log((b + 1j * a) / np.sqrt(a * a + b * b)) if a.dtype.kind == "c" else np.arctan2(a, b)


def _complex(real: Array, imaginary: Array) -> Array:
    result = np.empty(np.broadcast_shapes(real.shape, imaginary.shape), np.complex128)
    result.real, result.imag = real, imaginary
    return result


def _digamma(a: Array) -> Any:
    return np.where(a == 0, np.nan, _special("digamma")(a))  # A pole, like the negative integers.


def _polygamma(order: Array, a: Array) -> Any:
    whole = (order >= 0) & (order == np.floor(order))
    value = _special("polygamma")(np.where(whole, order, 0), a)
    return np.where(whole, np.where(order == 0, _digamma(a), value), np.nan)


FUNCTIONS: dict[str, _Rule] = {
    "abs": np.abs, "add": np.add, "subtract": np.subtract, "multiply": np.multiply, "divide": _divide,
    "negate": np.negative, "remainder": _remainder, "power": _power, "square": np.square, "sign": _sign,
    "fma": lambda a, b, c: a * b + c, "maximum": _maximum, "minimum": _minimum,
    "clamp": lambda low, a, high: _minimum(_maximum(a, low), high), "select": np.where,
    "and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor, "not": np.invert,
    "ceil": np.ceil, "floor": np.floor, "round_nearest_even": np.rint, "round_nearest_afz": _round_away,
    "is_finite": np.isfinite, "is_inf": np.isinf, "is_neg_inf": np.isneginf, "is_pos_inf": np.isposinf,
    "complex": _complex, "real": np.real, "imag": np.imag, "conj": np.conj,
    "sqrt": np.sqrt, "rsqrt": lambda a: 1 / np.sqrt(a),
    "cbrt": lambda a: a ** (1 / 3) if a.dtype.kind == "c" else np.cbrt(a),
    "exponential": np.exp, "exponential_minus_one": np.expm1, "exp2": np.exp2, "logistic": _logistic,
    "log": np.log, "log2": np.log2,
    "log_plus_one": lambda a: _special("log1p")(a) if a.dtype.kind == "c" else np.log1p(a),
    "sine": np.sin, "cosine": np.cos, "tan": np.tan, "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
    "atan2": _atan2, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
    "asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh,
    "erf": _special("erf"), "erfc": _special("erfc"), "erf_inv": _special("erfinv"), "bessel_i1e": _special("i1e"),
    "lgamma": lambda a: np.where(np.isinf(a), np.inf, _special("gammaln")(a)),
    "digamma": _digamma, "polygamma": _polygamma, "zeta": _special("zeta"),
}  # fmt: skip

_DIRECTIONS = {
    "EQ": operator.eq, "NE": operator.ne, "LT": operator.lt, "LE": operator.le, "GT": operator.gt, "GE": operator.ge,
}  # fmt: skip


def _compare(op: Op, a: Array, b: Array) -> Any:
    if op.get("compare_type") == "TOTALORDER" and a.dtype.kind == "f":
        a, b = total_order(a, "f64"), total_order(b, "f64")
    return _DIRECTIONS[op["comparison_direction"]](a, b)


def converted(a: Array, element: str) -> Array:
    """A float that no integer of the type can hold is the implementation's choice. Like XLA, we saturate."""
    if element == "i1":
        return np.asarray(a != 0)
    if a.dtype.kind == "c" and not element.startswith("complex"):
        a = a.real
    if a.dtype.kind != "f" or is_inexact(element):
        return a.astype(wide_type(element), copy=False)
    low, high = limits(element).min, limits(element).max
    inside = np.where((a > low) & (a < high), a, 0).astype(wide_type(element))
    return np.where(a >= high, inside.dtype.type(high), np.where(a <= low, inside.dtype.type(low), inside))


def _shift(op: Op, a: Array, b: Array) -> Any:
    element, bits = op.results[0].element, width(op.results[0].element)
    value, count = to_bits(a, element), to_bits(b, element)
    within = np.minimum(count, bits - 1)
    if op.kind.endswith("arithmetic"):
        # Ones come in from the left of a value whose top bit is set, unsigned or not.
        ones = np.where(value >> (bits - 1), value.dtype.type(2**bits - 1), 0)
        return ((value ^ ones) >> within) ^ ones
    return np.where(count < bits, value << within if op.kind.endswith("left") else value >> within, 0)


def _leading_zeros(op: Op, a: Array) -> Any:
    bits = to_bits(a, op.results[0].element)
    for distance in (1, 2, 4, 8, 16, 32):
        bits = bits | bits >> distance
    return width(op.results[0].element) - np.bitwise_count(bits)


def _high_product(op: Op, a: Array, b: Array) -> Any:
    return np.asarray(a.astype(object) * b.astype(object) >> width(op.results[0].element), a.dtype)


def _reduce_precision(op: Op, a: Array) -> Any:
    kept, source = op["mantissa_bits"], limits(op.results[0].element)
    if kept < source.nmant:
        exponent = np.maximum(np.frexp(a)[1] - 1, source.minexp)
        units = np.ldexp(a, kept - exponent)
        # With no bit of the mantissa left, a tie goes to the even exponent field.
        to_lower = (kept == 0) & (np.abs(units) == 1.5) & (exponent % 2 == 1)
        a = np.ldexp(np.where(to_lower, np.trunc(units), np.rint(units)), exponent - kept)
    if op["exponent_bits"] < source.nexp:
        largest = 2 ** (op["exponent_bits"] - 1)
        a = np.where(np.abs(a) >= 2.0**largest, a * np.inf, np.where(np.abs(a) < 2.0 ** (2 - largest), a * 0, a))
    return a


def _next_after(op: Op, a: Array, b: Array) -> Any:
    element = op.results[0].element
    return np.where(a == b, b, np.nextafter(rounded(a, element), rounded(b, element)).astype(np.float64))


# These need the op's attributes or its types.
_TYPED: dict[str, _Rule] = {
    "compare": _compare,
    "convert": lambda op, a: converted(a, op.results[0].element),
    "count_leading_zeros": _leading_zeros,
    "mulhi": _high_product,
    "next_after": _next_after,
    "popcnt": lambda op, a: np.bitwise_count(to_bits(a, op.results[0].element)),
    "reduce_precision": _reduce_precision,
    "shift_left": _shift,
    "shift_right_arithmetic": _shift,
    "shift_right_logical": _shift,
}


def function_of(op: Op) -> str | None:
    """The elementwise function that an op computes, if it does: "add" for stablehlo.add and chlo.broadcast_add."""
    name = op.kind.removeprefix("broadcast_")
    if name == "custom_call" and op["call_target_name"].startswith("mhlo."):  # How older JAX stored CHLO.
        name = op["call_target_name"].removeprefix("mhlo.")
    return name if name in FUNCTIONS or name in _TYPED else None


def elementwise(op: Op, name: str, operands: list[Array]) -> Array:
    if axes := op.get("broadcast_dimensions"):
        rank = max(each.ndim for each in operands)
        sizes = [[a.shape[axes.index(i)] if i in axes else 1 for i in range(rank)] for a in operands if a.ndim < rank]
        operands = [a if a.ndim == rank else spread(a, axes, sizes[0]) for a in operands]
    shapes = {each.shape for each in operands}
    if op.name.startswith("stablehlo.") and len(shapes - {()}) > 1:
        raise ValueError(f"its operands have different shapes: {', '.join(map(str, sorted(shapes)))}")
    small = [compact(each) for each in operands]
    result = np.asarray(_TYPED[name](op, *small) if name in _TYPED else FUNCTIONS[name](*small))
    shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else shapes.pop()
    return result if result.shape == shape else np.broadcast_to(result, shape)
