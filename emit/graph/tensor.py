"""The symbolic tensors of a graph, and the few steps between layers, each beside its adjoint."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

from emit import parsers
from emit.errors import EmitError
from emit.ir import movement, pointwise, reductions
from emit.ir.literals import exact
from emit.ir.statements import Builder, Origin
from emit.ir.types import FLOAT_TYPES, FormulaError, compute_type, format_shape, static_sizes
from emit.ir.value import Value

# From the gradient of a step's result, the gradients of its operands at these positions.
Adjoint = Callable[[Value, Sequence[int]], Mapping[int, Value]]


@dataclass(frozen=True)
class Step:
    result: "Tensor"
    operands: Sequence["Tensor"]
    adjoint: Adjoint
    scope: str


@dataclass
class Tape:
    """The steps of one graph, in order."""

    builder: Builder = field(default_factory=Builder)
    steps: list[Step] = field(default_factory=list)
    parameter_names: dict["Tensor", str] = field(default_factory=dict)  # For their conversions too.
    scope: str = ""
    _announced: str = ""

    def record(self, name: str, value: Value, operands: Sequence["Tensor"], adjoint: Adjoint) -> "Tensor":
        result = Tensor(self, value)
        self.explain(value, name, self.scope)
        self.steps.append(Step(result, operands, adjoint, self.scope))
        return result

    def explain(self, value: Value, name: str, heading: str) -> None:
        """Name a new value, and open its part of the text with a comment if the heading has changed."""
        value.node.name = value.node.name or name
        comments = (heading,) if heading and heading != self._announced else ()
        if self.builder.attribute_to(Origin(name, value.node, comments)):
            self._announced = heading

    def scoped(self, name: str) -> str:
        return f"{self.scope}.{name}" if self.scope else name

    def own(self, tensor: object) -> "Tensor":
        if not isinstance(tensor, Tensor) or tensor._tape is not self:
            raise EmitError(f"expected a tensor of this graph, and got {tensor!r}")
        return tensor


@contextmanager
def _as_bad_input() -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise EmitError(str(error)) from None


class Tensor:
    """A value in a `Graph`. Arithmetic takes a number, or a tensor of the same shape and dtype.

    Its underscored attributes, like those of `Graph`, are hidden from users and shared within this package.
    """

    def __init__(self, tape: Tape, value: Value) -> None:
        self._tape, self._value = tape, Value(value.builder, value.node)

    @property
    def shape(self) -> tuple[int, ...]:
        return static_sizes(self._value.shape)

    @property
    def dtype(self) -> str:
        return self._value.dtype

    def __repr__(self) -> str:
        return f"Tensor({self._value.node.name}: {format_shape(self.shape)} {self.dtype})"

    def __add__(self, other: "Tensor | float") -> "Tensor":
        if not isinstance(other, Tensor):
            return self._step("shifted", lambda x: _widely(lambda w: w + exact(parsers.real(other)), x), lambda dy: dy)
        total = self._value + self._like_self(other)
        return self._tape.record(self._tape.scoped("sum"), total, (self, other), lambda dy, at: dict.fromkeys(at, dy))

    def __mul__(self, other: "Tensor | float") -> "Tensor":
        if not isinstance(other, Tensor):

            def scale(x: Value) -> Value:
                return _widely(lambda wide: wide * exact(parsers.real(other)), x)

            return self._step("scaled", scale, scale)
        partners = (self._like_self(other), self._value)
        name, product = self._tape.scoped("product"), partners[1] * partners[0]
        return self._tape.record(name, product, (self, other), lambda dy, at: {i: dy * partners[i] for i in at})

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Tensor":
        return self._step("negated", lambda x: -x, lambda dy: -dy)

    def __sub__(self, other: "Tensor | float") -> "Tensor":
        return self + -other

    def __rsub__(self, other: float) -> "Tensor":
        return -self + other

    def reshape(self, *shape: Any) -> "Tensor":
        sizes = _integers(shape)
        if min(sizes, default=0) < 0:
            raise EmitError(f"reshape needs every size, and got {list(sizes)}")
        return self._step("reshaped", lambda x: movement.reshape(x, sizes), lambda dy: movement.reshape(dy, self.shape))

    def transpose(self, *order: Any) -> "Tensor":
        with _as_bad_input():
            axes = movement.normal_axes(_integers(order), len(self.shape))
        undo = movement.inverse_permutation(axes)
        return self._step("transposed", lambda x: movement.transpose(x, axes), lambda dy: movement.transpose(dy, undo))

    def slice(self, axis: int, start: int, stop: int) -> "Tensor":
        if not -len(self.shape) <= axis < len(self.shape) or not 0 <= start <= stop <= self.shape[axis]:
            raise EmitError(f"cannot take {start}:{stop} along axis {axis} of {format_shape(self.shape)}")
        return self._step(
            "part",
            lambda x: movement.window(x, [axis], [start], [stop - start]),
            lambda dy: movement.pad(dy, [axis], [start], [self.shape[axis] - stop]),
        )

    def repeat(self, count: int) -> "Tensor":
        """`count` copies along a new first axis."""
        frame, dims = (parsers.whole_number(count), *self.shape), tuple(range(1, len(self.shape) + 1))
        return self._step(
            "repeated",
            lambda x: movement.expand(Value(x.builder, x.node, frame, dims)),
            lambda dy: _widely(lambda wide: reductions.total(wide, 0), dy),
        )

    def astype(self, dtype: Any) -> "Tensor":
        to = parsers.dtype(dtype)
        if to == self.dtype:
            return self
        name, converted = f"{self._value.node.name}_{to}", pointwise.convert(self._value, to)
        result = self._tape.record(name, converted, (self,), lambda dy, at: {0: pointwise.convert(dy, self.dtype)})
        if self in self._tape.parameter_names:
            self._tape.parameter_names[result] = self._tape.parameter_names[self]
        return result

    def _step(self, name: str, forward: Callable[[Value], Value], adjoint: Callable[[Value], Value]) -> "Tensor":
        with _as_bad_input():
            value = forward(self._value)
        return self._tape.record(self._tape.scoped(name), value, (self,), lambda dy, at: {0: adjoint(dy)})

    def _like_self(self, other: "Tensor") -> Value:
        if (self._tape.own(other).shape, other.dtype) != (self.shape, self.dtype):
            raise EmitError(f"cannot combine {self!r} and {other!r}; use repeat, reshape or astype first")
        return other._value


def concatenate(tape: Tape, tensors: Sequence[Tensor], axis: int) -> Tensor:
    if not tensors:
        raise EmitError("concatenate needs at least one tensor")
    with _as_bad_input():
        joined = movement.concatenate([tape.own(tensor)._value for tensor in tensors], axis)
    lengths = [tensor.shape[axis] for tensor in tensors]
    starts = list(accumulate(lengths, initial=0))

    def adjoint(dy: Value, at: Sequence[int]) -> dict[int, Value]:
        return {i: movement.window(dy, [axis], [starts[i]], [lengths[i]]) for i in at}

    return tape.record(tape.scoped("joined"), joined, tuple(tensors), adjoint)


def _widely(function: Callable[[Value], Value], value: Value) -> Value:
    """Constants and sums never live in a 16-bit type."""
    if value.dtype not in FLOAT_TYPES:
        raise EmitError(f"arithmetic with a number needs a float tensor, not {value.dtype}; use astype first")
    return pointwise.convert(function(pointwise.convert(value, compute_type(value.dtype))), value.dtype)


def _integers(arguments: tuple[Any, ...]) -> tuple[int, ...]:
    """f(2, 3) and f((2, 3)) alike."""
    return parsers.integers(arguments[0] if len(arguments) == 1 else arguments)
