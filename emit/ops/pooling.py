"""2-D max and average pooling, with PyTorch's geometry."""

from collections.abc import Sequence
from functools import partial

from emit import parsers
from emit.errors import EmitError
from emit.ir.types import Shape, format_shape, is_static
from emit.ops.axes import CHANNELS_LAST
from emit.ops.record import Input, Op, Plan, Spelling
from emit.ops.windows import Slide, image_sizes, need_a_window
from emit.options import Option, Options

# Where each row and column of the kernel is written out. A maximum's backward also compares each with each.
_LONGEST_KERNEL = {"max_pool": 64, "avg_pool": 1024}


def _slides(op: str, shape: Shape, options: Options) -> list[Slide]:
    """Down and across. With `ceil_mode`, the padding after the image grows to hold a last, partial window."""
    _, _, image = image_sizes(op, shape, options["channels_last"])
    kernel, padding, slides = options["kernel"], options["padding"], []
    if any(2 * pad > length for pad, length in zip(padding, kernel, strict=True)):
        raise EmitError(f"padding {format_shape(padding)} is more than half of the {format_shape(kernel)} kernel")
    for size, length, stride, pad in zip(image, kernel, options["stride"] or kernel, padding, strict=True):
        slide = Slide(size, length, stride, pad, pad)
        longer = slide._replace(after=pad + (length - size - 2 * pad) % stride)
        # A window that would start past the image is left out.
        slides.append(longer if options["ceil_mode"] and longer.span <= pad + size else slide)
    need_a_window(*slides)
    return slides


def _plan(op: str, shape: Shape, options: Options, spelling: str) -> Plan:
    slides = _slides(op, shape, options)
    if (op == "max_pool" or not is_static(shape)) and max(options["kernel"]) > _LONGEST_KERNEL[op]:
        raise EmitError(f"the {format_shape(options['kernel'])} kernel has a side over {_LONGEST_KERNEL[op]}")
    if max(slide.before + slide.size + slide.after + slide.stride for slide in slides) >= 2**31:
        raise EmitError(f"the padded image and one stride must fit an i32, and the shape is {format_shape(shape)}")
    variables = {
        "axes": (1, 2) if options["channels_last"] else (2, 3),
        "slides": slides,
        "stride": [slide.stride for slide in slides],
    }
    return Plan([Input("x", shape)], variables)


def _pool(name: str, summary: str, more: Sequence[Option], samples: Sequence[Options], proof_case: Options) -> Op:
    return Op(
        name=name,
        summary=summary,
        plan=partial(_plan, name),
        options=[
            Option("kernel", parsers.pair(1), (2, 2), "the window, such as 3 or 3x2"),
            Option("stride", parsers.pair(1), None, "the step between windows; by default, the kernel"),
            Option("padding", parsers.pair(0), (0, 0), "added on each side, and at most half the kernel"),
            Option("ceil_mode", parsers.flag, False, "keep a last window that hangs over the edge"),
            *more,
            CHANNELS_LAST,
        ],
        spellings=[Spelling("plain", f"ops/{name}.j2")],
        reference=f"emit.reference.windows:{name}",
        definition=f"emit.reference.definitions:{name}",
        aliases=[f"{name}2d"],
        samples=samples,
        proof_case=proof_case,
    )


_OVERLAPPING = {"shape": (2, 3, 7, 6), "kernel": 3, "stride": 2, "padding": 1}
_HANGING_OVER = {"shape": (2, 6, 7, 3), "kernel": (3, 2), "stride": 2, "padding": (1, 0), "ceil_mode": True}
_SMALL = {"shape": (1, 2, 4, 3), "kernel": (3, 2), "stride": 2, "padding": (1, 0), "ceil_mode": True}

OPS = [
    _pool(
        "max_pool",
        "y = the largest x in each window; the first of tied maxima takes the gradient",
        [],
        [_OVERLAPPING, _HANGING_OVER | {"channels_last": True}],
        _SMALL,
    ),
    _pool(
        "avg_pool",
        "y = the mean of x over each window",
        [Option("count_include_pad", parsers.flag, True, "divide by the number of pixels alone, without the padding")],
        [_OVERLAPPING | {"count_include_pad": False}, _HANGING_OVER | {"channels_last": True}],
        _SMALL,
    ),
]
