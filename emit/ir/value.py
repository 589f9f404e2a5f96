"""The values that templates compute with, and the one rule for broadcasting them."""

from collections.abc import Hashable, Sequence
from fractions import Fraction

from emit.ir import sizes
from emit.ir.literals import Number
from emit.ir.statements import Builder, Node
from emit.ir.types import ELEMENT_TYPES, Axes, FormulaError, Shape, TensorType, format_shape, sizes_at


class Value:
    """A tensor, with the axes of a larger one that it broadcasts along.

    Its axes are the axes `dims` of a tensor of shape `frame`. A row mean of x keeps x's frame and
    lacks the last dim, so it broadcasts back the way it came. Sizes are never matched up, because
    on a square shape that would hide a wrong axis.
    """

    __slots__ = ("builder", "dims", "frame", "node")

    def __init__(self, builder: Builder, node: Node, frame: Shape | None = None, dims: Axes = ()) -> None:
        self.builder = builder
        self.node = node
        self.frame: Shape = node.type.shape if frame is None else frame
        self.dims: Axes = tuple(range(len(self.frame))) if frame is None else dims

    @property
    def shape(self) -> Shape:
        return self.node.type.shape

    @property
    def dtype(self) -> str:
        return self.node.type.dtype

    @property
    def rank(self) -> int:
        return len(self.node.type.shape)

    def holding(self, node: Node) -> "Value":
        """Another node in this value's place."""
        return Value(self.builder, node, self.frame, self.dims)

    # Adding 0 and multiplying by 1 vanish, so an absent beta or gamma needs no flag in a template.
    def __add__(self, other: "Operand") -> "Value":
        return self if _is(other, 0) else binary("add", "{0}_plus_{1}", self, other)

    def __radd__(self, other: Number) -> "Value":
        return self if _is(other, 0) else binary("add", "{0}_plus_{1}", other, self)

    def __sub__(self, other: "Operand") -> "Value":
        return self if _is(other, 0) else binary("subtract", "{0}_minus_{1}", self, other)

    def __rsub__(self, other: Number) -> "Value":
        return binary("subtract", "{0}_minus_{1}", other, self)

    def __mul__(self, other: "Operand") -> "Value":
        hint = "{0}_sq" if other is self else "{0}_{1}"
        return self if _is(other, 1) else binary("multiply", hint, self, other)

    def __rmul__(self, other: Number) -> "Value":
        return self if _is(other, 1) else binary("multiply", "{0}_{1}", other, self)

    def __truediv__(self, other: "Operand") -> "Value":
        return self if _is(other, 1) else binary("divide", "{0}_over_{1}", self, other)

    def __rtruediv__(self, other: Number) -> "Value":
        return binary("divide", "{0}_over_{1}", other, self)

    def __mod__(self, other: "Operand") -> "Value":
        """With the sign of the divisor, as in Python. StableHLO's has the sign of the dividend."""
        return _floored_remainder(self, other)

    def __rmod__(self, other: Number) -> "Value":
        return _floored_remainder(other, self)

    def __neg__(self) -> "Value":
        return elementwise("elementwise", "neg_{0}", self, op="negate")

    def __pow__(self, exponent: int) -> "Value":
        if not isinstance(exponent, int) or exponent < 1:
            raise FormulaError("a power needs a whole exponent of at least 1; for any other, use power(a, b)")
        if exponent > 3:
            root = self ** (exponent // 2)
            return root * root * (self if exponent % 2 else 1)
        return self if exponent == 1 else self ** (exponent - 1) * self

    def __lt__(self, other: "Operand") -> "Value":
        return compare("LT", self, other)

    def __le__(self, other: "Operand") -> "Value":
        return compare("LE", self, other)

    def __gt__(self, other: "Operand") -> "Value":
        return compare("GT", self, other)

    def __ge__(self, other: "Operand") -> "Value":
        return compare("GE", self, other)

    def __eq__(self, other: object) -> "Value":  # type: ignore[override]
        return compare("EQ", self, other) if isinstance(other, Operand) else NotImplemented

    def __ne__(self, other: object) -> "Value":  # type: ignore[override]
        return compare("NE", self, other) if isinstance(other, Operand) else NotImplemented

    __hash__ = object.__hash__

    def __bool__(self) -> bool:
        raise FormulaError("a tensor is neither true nor false here; use select(...) and both(a, b)")


Operand = Value | Number

_ON_BOOLEANS = frozenset(("add", "multiply", "maximum", "minimum", "and", "or", "not", "convert"))


def _is(operand: Operand, number: int) -> bool:
    return not isinstance(operand, Value) and operand == number


def _floored_remainder(dividend: Operand, divisor: Operand) -> Value:
    rest = binary("remainder", "{0}_mod_{1}", dividend, divisor)
    if isinstance(divisor, Value):
        is_off = ((rest < 0) != (divisor < 0)) * (rest != 0)
    else:
        is_off = rest < 0 if divisor > 0 else rest > 0
    return select(is_off, rest + divisor, rest)


def elementwise(form: str, hint: str, *operands: Operand, dtype: str | None = None, **attributes: Hashable) -> Value:
    """Record an op on operands brought to one shape, which is the smallest that holds them all."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    if not values:
        raise FormulaError("at least one operand must be a tensor")
    builder = values[0].builder
    frame, dims = _common_place(values)
    conditions = operands[: form == "select"]
    data = operands[len(conditions) :]
    type = TensorType(sizes_at(frame, dims), _common_type(data) or builder.float_type)
    if type.dtype == "i1" and form == "elementwise" and attributes["op"] not in _ON_BOOLEANS:
        raise FormulaError(f"cannot {attributes['op']} Booleans; convert them to numbers first")
    promoted = [stored_as(each, type.dtype) if isinstance(each, Value) else each for each in data]
    nodes = [_fit(builder, operand, type, dims) for operand in (*conditions, *promoted)]
    result = TensorType(type.shape, dtype) if dtype else type
    return Value(builder, builder.record(form, nodes, result, hint, **attributes), frame, dims)


def binary(op: str, hint: str, left: Operand, right: Operand) -> Value:
    return elementwise("elementwise", hint, left, right, op=op)


def compare(direction: str, left: Operand, right: Operand) -> Value:
    return elementwise("compare", f"{{0}}_{direction.lower()}_{{1}}", left, right, dtype="i1", op=direction)


def select(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    need_boolean("select", condition)
    return elementwise("select", "{1}_or_{2}", condition, if_true, if_false)


def convert(value: Value, dtype: str) -> Value:
    if not isinstance(value, Value) or dtype not in ELEMENT_TYPES:
        raise FormulaError(f"convert takes a tensor, and one of {', '.join(ELEMENT_TYPES)}")
    return stored_as(value, dtype)


def stored_as(value: Value, dtype: str) -> Value:
    """`convert`, also to a type that only a result may have."""
    if value.node.type.dtype == dtype:
        return value
    return elementwise("typed", "{0}_" + dtype, value, dtype=dtype, op="convert")


def need_boolean(word: str, *operands: object) -> None:
    for operand in operands:
        if not isinstance(operand, Value) or operand.dtype != "i1":
            got = f"a tensor of {operand.dtype}" if isinstance(operand, Value) else operand
            raise FormulaError(f"{word} needs a Boolean tensor, such as %x > 0, and got {got}")


def _common_type(operands: Sequence[Operand]) -> str | None:
    """A Boolean counts as 0 or 1 of any other type. No other conversion is made unasked."""
    common = None
    for operand in operands:
        if isinstance(operand, Value) and (dtype := operand.node.type.dtype) != common:
            if common is None or common == "i1":
                common = dtype
            elif dtype != "i1":
                raise FormulaError(f"cannot combine {' and '.join(sorted((common, dtype)))}; convert one of them")
    return common


def _common_place(values: list[Value]) -> tuple[Shape, Axes]:
    placed = [value for value in values if value.dims] or values[:1]
    frame, dims = placed[0].frame, placed[0].dims
    for value in placed[1:]:
        if value.frame != frame:
            raise FormulaError(
                f"cannot combine shapes {format_shape(placed[0].shape)} and {format_shape(value.shape)}; "
                "say where the smaller lies with along(value, like, axes)"
            )
        if value.dims != dims:
            dims = tuple(sorted({*dims, *value.dims}))
    return frame, dims


def _fit(builder: Builder, operand: Operand, type: TensorType, dims: Axes) -> Node:
    if isinstance(operand, Value):
        if operand.dims == dims:
            return operand.node
        return sizes.broadcast(builder, operand.node, type.shape, tuple(map(dims.index, operand.dims)))
    if not isinstance(operand, int | float | Fraction):
        raise FormulaError(f"{operand} is neither a tensor nor a number")
    return sizes.constant(builder, operand, type)
