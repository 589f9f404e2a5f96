"""The values that templates compute with, and the one rule for broadcasting them."""

from collections.abc import Hashable
from fractions import Fraction

from emit.ir import sizes
from emit.ir.literals import Number
from emit.ir.statements import Builder, Node
from emit.ir.types import Axes, FormulaError, Shape, TensorType, format_shape, sizes_at


class Value:
    """A tensor that knows where it lies in a larger one.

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
        return self if other == 0 else binary("add", "{0}_plus_{1}", self, other)

    def __radd__(self, other: Number) -> "Value":
        return self if other == 0 else binary("add", "{0}_plus_{1}", other, self)

    def __sub__(self, other: "Operand") -> "Value":
        return self if other == 0 else binary("subtract", "{0}_minus_{1}", self, other)

    def __rsub__(self, other: Number) -> "Value":
        return binary("subtract", "{0}_minus_{1}", other, self)

    def __mul__(self, other: "Operand") -> "Value":
        hint = "{0}_sq" if other is self else "{0}_{1}"
        return self if other == 1 else binary("multiply", hint, self, other)

    def __rmul__(self, other: Number) -> "Value":
        return self if other == 1 else binary("multiply", "{0}_{1}", other, self)

    def __truediv__(self, other: "Operand") -> "Value":
        return self if other == 1 else binary("divide", "{0}_over_{1}", self, other)

    def __rtruediv__(self, other: Number) -> "Value":
        return binary("divide", "{0}_over_{1}", other, self)

    def __neg__(self) -> "Value":
        return elementwise("elementwise", "neg_{0}", self, op="negate")

    def __pow__(self, exponent: int) -> "Value":
        if not isinstance(exponent, int) or exponent < 1:
            raise FormulaError("a power needs a whole exponent of at least 1")
        return self if exponent == 1 else self ** (exponent - 1) * self

    def __lt__(self, other: "Operand") -> "Value":
        return compare("LT", self, other)

    def __le__(self, other: "Operand") -> "Value":
        return compare("LE", self, other)

    def __gt__(self, other: "Operand") -> "Value":
        return compare("GT", self, other)

    def __ge__(self, other: "Operand") -> "Value":
        return compare("GE", self, other)

    def __bool__(self) -> bool:
        raise FormulaError("a tensor is neither true nor false here; use select(...) and both(a, b)")


Operand = Value | Number


def elementwise(form: str, hint: str, *operands: Operand, dtype: str | None = None, **attributes: Hashable) -> Value:
    """Record an op on operands brought to one shape, which is the smallest that holds them all."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    if not values:
        raise FormulaError("at least one operand must be a tensor")
    builder = values[0].builder
    frame, dims = _common_place(values)
    dtypes = {value.dtype for value in values}
    if len(dtypes) > 1:
        dtypes.discard("i1")  # A select's condition.
    if len(dtypes) > 1:
        raise FormulaError(f"cannot combine {' and '.join(sorted(dtypes))}")
    type = TensorType(sizes_at(frame, dims), dtypes.pop())
    nodes = [_fit(builder, operand, type, dims) for operand in operands]
    result = TensorType(type.shape, dtype) if dtype else type
    return Value(builder, builder.record(form, nodes, result, hint, **attributes), frame, dims)


def binary(op: str, hint: str, left: Operand, right: Operand) -> Value:
    return elementwise("elementwise", hint, left, right, op=op)


def compare(direction: str, left: Operand, right: Operand) -> Value:
    return elementwise("compare", f"{{0}}_{direction.lower()}_{{1}}", left, right, dtype="i1", op=direction)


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
