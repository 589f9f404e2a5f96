"""A change of layout that can be undone, to put around a formula."""

from dataclasses import dataclass

from emit.ir.movement import inverse_permutation, reshape, transpose
from emit.ir.types import Axes, Shape
from emit.ir.value import Operand, Value


@dataclass(frozen=True)
class Layout:
    """A reshape from `outer` to `inner`, then a transpose by `order`. By default, neither.

    Both only permute elements, so the adjoint of `enter` is `leave`: a gradient enters and leaves
    exactly as the value does.
    """

    label: str = ""  # Ends the names of values in this layout: x_rows.
    outer: Shape = ()
    inner: Shape = ()
    order: Axes = ()

    def enter(self, value: Operand) -> Operand:
        if not isinstance(value, Value) or not value.shape:
            return value
        moved = reshape(value, self.inner) if self.outer != self.inner else value
        moved = transpose(moved, self.order) if self.order else moved
        if moved.node is value.node:
            return value
        if moved.node.name is None and (name := _root_name(value)):
            moved.node.name = f"{name}_{self.label}"
        return moved

    def leave(self, value: Operand) -> Operand:
        if not isinstance(value, Value) or not value.shape:
            return value
        moved = transpose(value, inverse_permutation(self.order)) if self.order else value
        moved = reshape(moved, self.outer) if self.outer != self.inner else moved
        if moved.node is not value.node and value.node.name and value.node.statement:
            value.node.name += f"_{self.label}"
        return moved


def _root_name(value: Value) -> str | None:
    """The name of a value, or of the argument that it widens."""
    node = value.node
    return node.name or (node.statement.operands[0].name if node.statement else None)
