"""Rows of a table, by number. Back ends clamp or drop a number that is out of range, so a formula tests it first."""

from emit.ir import sizes
from emit.ir.products import unwidened
from emit.ir.types import ELEMENT_TYPES, FormulaError, TensorType, format_shape, is_static
from emit.ir.value import Value, convert


def take(table: Value, ids: Value) -> Value:
    """table[ids]. Of a 16-bit table only the rows taken are widened."""
    _check(table, ids)
    builder, row = table.builder, table.shape[1:]
    source = unwidened(table).node
    type = TensorType((*ids.shape, *row), source.type.dtype)
    axes = {"rank": ids.rank, "window": tuple(range(ids.rank, len(type.shape)))}
    if 0 in type.shape:
        node = sizes.constant(builder, 0, type)
    elif is_static(row):
        node = builder.record("gather", (source, ids.node), type, "{0}_rows", **axes, sizes=(1, *row))
    else:
        operands = (source, ids.node, sizes.shape_operand(builder, (1, *row)))
        node = builder.record("dynamic_gather", operands, type, "{0}_rows", **axes)
    return convert(Value(builder, node), table.dtype)


def add_at(table: Value, ids: Value, rows: Value) -> Value:
    """`table`, with each of `rows` added to the row of its id: the adjoint of `take`."""
    _check(table, ids)
    if rows.node.type != (wanted := TensorType((*ids.shape, *table.shape[1:]), table.dtype)):
        got = f"{format_shape(rows.shape)} {rows.dtype}"
        raise FormulaError(f"the rows to add must be {format_shape(wanted.shape)} {wanted.dtype}, and are {got}")
    if 0 in rows.shape:
        return table
    operands = (table.node, ids.node, rows.node)
    axes = {"rank": ids.rank, "window": tuple(range(ids.rank, rows.rank))}
    node = table.builder.record("scatter_add", operands, table.node.type, "{0}_plus_{2}", **axes, dtype=table.dtype)
    return Value(table.builder, node)


def _check(table: Value, ids: Value) -> None:
    if not table.shape or table.shape[0] == 0:
        raise FormulaError(f"a table needs at least one row, and has shape {format_shape(table.shape)}")
    if ELEMENT_TYPES[ids.dtype].kind not in ("signed", "unsigned"):
        raise FormulaError(f"ids are integers, not {ids.dtype}; convert them first")
