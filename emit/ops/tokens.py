"""The ops of a language model, attention apart: from ids to vectors, through the gated MLP, and back to ids."""

from collections.abc import Sequence
from typing import Any

from emit import parsers
from emit.errors import EmitError
from emit.ir.types import Shape, format_shape, integer_range, is_static
from emit.ops.axes import checked_axes, need_rank
from emit.ops.layers import AXIS, along_one_axis, layer
from emit.ops.record import Domain, Input, Output, Plan
from emit.ops.storage import GROUP, WEIGHTS, storage
from emit.options import Option, Options

IDS = Option("ids", parsers.further_shape("ids"), (1,), "the shape of the ids, such as 8x128")
PADDING_INDEX = Option("padding_index", parsers.integer, None, "a row that gets no gradient")
COLUMNS = Option("features", parsers.whole_number, None, "the columns of y; by default, as many as those of a")
TRANSPOSED = Option("transposed", parsers.flag, False, "b is [..., features, K], not [..., K, features]")


def _embedding(shape: Shape, options: Options, spelling: str) -> Plan:
    if len(shape) != 2 or shape[0] == 0:
        raise EmitError(f"embedding takes the shape of a table [rows, width] that has rows, not {format_shape(shape)}")
    (rows, width), ids, padding = shape, options["ids"], options["padding_index"]
    most = _countable(shape, 0)
    if padding is not None and not -most <= padding < most:
        raise EmitError(f"padding_index {padding} is no row of a table that has {rows}")
    if options["weights"] == "int4" and not is_static(ids):
        raise EmitError(f"an int4 table needs ids of a static shape, not {format_shape(ids)}")
    inputs = [*storage(rows, width, options["weights"], "table"), Input("ids", ids, False, "i32", Domain.index(rows))]
    variables = {"id_axes": tuple(range(len(ids))), "width": width, "group": GROUP}
    return Plan(inputs, variables, frozen_rows={} if padding is None else {"table": padding})


def _implied_by_ids(shapes: Sequence[Shape]) -> Options:
    """Only an int4 table has a scale for each group. Unless the caller gives the shape, the last group is full."""
    is_packed = len(shapes) == 3 and len(shapes[1]) == 2 and isinstance(shapes[1][1], int)
    return {"ids": shapes[-1], **({"shape": (shapes[1][0], shapes[1][1] * GROUP)} if is_packed else {})}


def _countable(shape: Shape, axis: int) -> int:
    """The size of an axis that i32 numbers count along, or the most that it may be."""
    size, most = shape[axis], integer_range("i32")[1]
    if isinstance(size, int) and size > most:
        raise EmitError(f"the size {size} is past what i32 can count")
    return size if isinstance(size, int) else most


def _swiglu(shape: Shape, options: Options, spelling: str) -> Plan:
    return Plan([Input("gate", shape), Input("up", shape)])


def _matmul(shape: Shape, options: Options, spelling: str) -> Plan:
    need_rank(shape, 2, "[..., M, K]")
    columns = shape[-1] if options["features"] is None else options["features"]
    matrix = (columns, shape[-1]) if options["transposed"] else (shape[-1], columns)
    return Plan([Input("a", shape), Input("b", (*shape[:-2], *matrix))])


def _implied_by_b(shapes: Sequence[Shape]) -> Options:
    """Where b fits either way round it is taken as it stands, and a transposed one needs its `features`."""
    if len(shapes) < 2 or min(map(len, shapes)) < 2:
        return {}
    summed, (rows, columns) = shapes[0][-1], shapes[1][-2:]
    features = columns if rows == summed else rows
    return {} if features == summed else {"features": features}


def _argmax(shape: Shape, options: Options, spelling: str) -> Plan:
    need_rank(shape, 1, "[..., classes]")
    (axis,) = checked_axes([options["axis"]], shape)
    if not _countable(shape, axis):
        raise EmitError(f"argmax needs at least one element along axis {axis}")
    return Plan([Input("x", shape)], outputs=[Output("y", "i32")])


_TRUTH: dict[str, Any] = {"reference": "emit.reference.tokens", "definitions": "emit.reference.token_definitions"}
OPS = [
    layer(
        "embedding",
        "y = table[ids]",
        _embedding,
        [IDS, PADDING_INDEX, WEIGHTS],
        [
            {"shape": (7, 5), "ids": (2, 6)},
            {"shape": (5, 3), "ids": (9,), "padding_index": -1, "weights": "bf16"},
            {"shape": (7, 5), "ids": (2, 3), "weights": "int8"},
            {"shape": (5, 70), "ids": (2, 3), "weights": "int4"},
        ],
        {"shape": (3, 2), "ids": (4,)},
        implied_options=_implied_by_ids,
        **_TRUTH,
    ),
    layer("swiglu", "y = swish(gate) * up", _swiglu, [], [{"shape": (2, 3, 5)}], {"shape": (2, 3)}, **_TRUTH),
    layer(
        "matmul",
        "y = a @ b, for each matrix of a batch",
        _matmul,
        [COLUMNS, TRANSPOSED],
        [{"shape": (2, 3, 5), "features": 7}, {"shape": (4, 6), "features": 3, "transposed": True}],
        {"shape": (2, 3, 4), "features": 5},
        implied_options=_implied_by_b,
        **_TRUTH,
    ),
    layer(
        "log_softmax",
        "y = x - log(sum(exp(x))), along one axis",
        along_one_axis,
        [AXIS],
        [{"shape": (3, 7)}, {"shape": (2, 5, 3), "axis": 1}],
        {"shape": (2, 3)},
        **_TRUTH,
    ),
    layer(
        "argmax",
        "y = the first place of the largest x, along one axis",
        _argmax,
        [AXIS],
        [{"shape": (3, 7)}, {"shape": (2, 5, 3), "axis": 1}],
        {"shape": (2, 3)},
        **_TRUTH,
    ),
]
