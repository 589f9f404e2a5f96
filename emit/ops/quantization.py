"""From floats to a few levels and back. storage.py has the packed forms in which `dense` reads a matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from emit import parsers
from emit.errors import EmitError
from emit.ir.types import FP8, Shape, format_shape, is_static
from emit.ops.axes import checked_axes
from emit.ops.layers import layer
from emit.ops.record import Domain, Input, Output, Plan
from emit.options import Option, Options


class _Levels(NamedTuple):
    dtype: str
    least: int
    greatest: int


# As in PyTorch, each int4 has a byte to itself: few runtimes can pass a tensor of i4.
_LEVELS = {"int8": _Levels("i8", -128, 127), "int4": _Levels("i8", -8, 7), "fp8": _Levels(FP8, -448, 448)}

LEVELS = Option("levels", parsers.one_of("levels", list(_LEVELS)), "int8", "int8, int4 (held in i8) or fp8 (f8E4M3FN)")
AXIS = Option("axis", parsers.integer, None, "a scale for each channel along this axis; by default, one for the tensor")
GROUP_SIZE = Option("group_size", parsers.positive_integer, None, "a scale for so many along --axis, or the last axis")
ZERO_POINT = Option("zero_point", parsers.flag, False, "take an i8 zero point beside each scale")
ABSMAX = Option("absmax", parsers.flag, False, "return scales that put the largest magnitude at the top level")


def _sharing(shape: Shape, options: Options) -> tuple[list[Input], dict[str, Any]]:
    """The scale and any zero point; and for the template, which elements share them."""
    axis, size, rank = options["axis"], options["group_size"], len(shape)
    if options["zero_point"] and options["levels"] == "fp8":
        raise EmitError("fp8 has no zero point; leave out zero_point")
    axes = () if axis is None and size is None else checked_axes([-1 if axis is None else axis], shape)
    scales, variables = tuple(shape[each] for each in axes), {"grouped": shape, "scale_axes": axes, "filling": 0}
    if size:
        (axis,), length = axes, scales[0]
        if not isinstance(length, int) or (length % size and not is_static(shape)):
            raise EmitError(
                f"groups of {size} along axis {axis} of {format_shape(shape)} need a static shape, "
                "or a static size there that they divide"
            )
        size = min(size, length or 1)
        scales = (*shape[:axis], -(-length // size), *shape[axis + 1 :])
        variables = {
            "grouped": (*scales[: axis + 1], size, *scales[axis + 1 :]),
            "scale_axes": tuple(each for each in range(rank + 1) if each != axis + 1),
            "filling": -length % size,
            "axis": axis,
        }
    scale = Input("scale", scales, False, "f32", Domain.positive())
    return [scale, *[Input("zero_point", scales, False, "i8", Domain())] * options["zero_point"]], variables


def _quantize(shape: Shape, options: Options, spelling: str) -> Plan:
    if options["absmax"] and options["zero_point"]:
        raise EmitError("absmax is symmetric about 0; leave out absmax or zero_point")
    (given, variables), levels = _sharing(shape, options), _LEVELS[options["levels"]]
    return Plan(
        [Input("x", shape, False), *([] if options["absmax"] else given)],
        {**variables, "least": levels.least, "greatest": levels.greatest},
        outputs=[Output("y", levels.dtype), *[Output("scale", "f32")] * options["absmax"]],
    )


def _dequantize(shape: Shape, options: Options, spelling: str) -> Plan:
    given, variables = _sharing(shape, options)
    return Plan([Input("x", shape, False, _LEVELS[options["levels"]].dtype, Domain()), *given], variables)


def _implied_by_count(shapes: Sequence[Shape]) -> Options:
    return {"zero_point": len(shapes) > 2}


_SAMPLES: list[Options] = [
    {"shape": (3, 7), "axis": 0, "zero_point": True},
    {"shape": (2, 7, 3), "levels": "int4", "axis": 1, "group_size": 4},
    {"shape": (3, 7), "levels": "fp8"},
]
_COMMON: dict[str, Any] = {
    "family": "quantizer",
    "reference": "emit.reference.quantization",
    "definitions": "emit.reference.quantization_definitions",
    "implied_options": _implied_by_count,
}
OPS = [
    layer(
        "quantize",
        "y = clamp(round(x / scale) + zero_point), with ties to even",
        _quantize,
        [LEVELS, AXIS, GROUP_SIZE, ZERO_POINT, ABSMAX],
        [*_SAMPLES, {"shape": (3, 8), "group_size": 4, "absmax": True}],
        {"shape": (2, 3)},
        **_COMMON,
    ),
    layer(
        "dequantize",
        "y = (x - zero_point) * scale",
        _dequantize,
        [LEVELS, AXIS, GROUP_SIZE, ZERO_POINT],
        _SAMPLES,
        {"shape": (2, 3)},
        **_COMMON,
    ),
]
