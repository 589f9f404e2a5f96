"""Primitives that work on each element alone."""

from collections.abc import Callable, Sequence

from emit.ir import sizes
from emit.ir.literals import Number, square_root
from emit.ir.types import TensorType
from emit.ir.value import Operand, Value, binary, compare, elementwise


def _unary(op: str, short: str, form: str = "elementwise") -> Callable[[Value], Value]:
    return lambda value: elementwise(form, short + "_{0}", value, op=op)


absolute = _unary("abs", "abs")
exp = _unary("exponential", "exp")
expm1 = _unary("exponential_minus_one", "expm1")
log = _unary("log", "log")
log1p = _unary("log_plus_one", "log1p")
logistic = _unary("logistic", "sigmoid")
tanh = _unary("tanh", "tanh")
rsqrt = _unary("rsqrt", "rsqrt")
erf = _unary("erf", "erf", "chlo")
erfc = _unary("erfc", "erfc", "chlo")


def sqrt(operand: Operand) -> Operand:
    if isinstance(operand, Value):
        return elementwise("elementwise", "sqrt_{0}", operand, op="sqrt")
    return square_root(operand)


def maximum(left: Operand, right: Operand) -> Value:
    return binary("maximum", "{0}_floored", left, right)


def minimum(left: Operand, right: Operand) -> Value:
    return binary("minimum", "{0}_capped", left, right)


def clamp(value: Value, low: Operand, high: Operand) -> Value:
    return elementwise("elementwise", "{1}_clamped", low, value, high, op="clamp")


def equal(left: Operand, right: Operand) -> Value:
    return compare("EQ", left, right)


def both(left: Value, right: Value) -> Value:
    return binary("and", "{0}_and_{1}", left, right)


def select(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    return elementwise("select", "{1}_or_{2}", condition, if_true, if_false)


def convert(value: Value, dtype: str) -> Value:
    if value.dtype == dtype:
        return value
    return elementwise("typed", "{0}_" + dtype, value, dtype=dtype, op="convert")


def constant_like(number: Number, like: Value) -> Value:
    """A number as a tensor, for when no other operand says what its type is."""
    return like.holding(sizes.constant(like.builder, number, like.node.type))


def indices(like: Value, axis: int) -> Value:
    """0, 1, 2, ... along one axis of `like`."""
    axis %= len(like.frame)
    return Value(like.builder, sizes.iota(like.builder, like.frame[axis]), like.frame, (axis,))


def size_of(like: Value, axis: int) -> Operand:
    """The size of one axis: a number, or an i32 scalar if it is dynamic."""
    size = like.frame[axis]
    return size if isinstance(size, int) else Value(like.builder, sizes.run_time_size(like.builder, size))


def barrier(value: Value) -> Value:
    """Stop the compiler from fusing the work that makes `value` into each of its users."""
    type: TensorType = value.node.type
    return value.holding(value.builder.record("barrier", (value.node,), type, "{0}_stored"))


def fence(value: Value) -> Value:
    """Round to the type that `value` already has. It changes nothing, and unlike a barrier it is still there
    when XLA chooses what to fuse into a reduction."""
    return elementwise("fence", "{0}_fenced", value, format={"f32": "e8m23", "f64": "e11m52"}[value.dtype])


def full(shape: Sequence[int], number: Number, like: Value) -> Value:
    """A constant of any shape, with the element type of `like`."""
    return Value(like.builder, sizes.constant(like.builder, number, TensorType(tuple(shape), like.dtype)))
