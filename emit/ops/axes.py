"""The options and checks on axes that several families share."""

from collections.abc import Sequence

from emit import parsers
from emit.errors import EmitError
from emit.ir.types import Axes, Shape, format_shape, other_axes
from emit.options import Option, Options

CHANNELS_LAST = Option("channels_last", parsers.flag, False, "channels are the last axis, not axis 1")


def need_rank(shape: Shape, least: int, form: str) -> None:
    if len(shape) < least:
        raise EmitError(f"the shape must be {form}, with at least {least} axes, and is {format_shape(shape)}")


def checked_axes(axes: Sequence[int], shape: Shape) -> Axes:
    """Axes counted from 0, in order."""
    rank = len(shape)
    if not axes:
        raise EmitError("axes is empty; name at least one axis")
    for axis in axes:
        if not -rank <= axis < rank:
            mend = f"use {-rank} to {rank - 1}" if rank else "a scalar has no axes"
            raise EmitError(f"axis {axis} is out of range for shape {format_shape(shape)}; {mend}")
    counted = sorted(axis % rank for axis in axes)
    if len(set(counted)) != len(counted):
        raise EmitError(f"axes {','.join(map(str, axes))} repeat an axis; name each once")
    return tuple(counted)


def channel_and_spatial(shape: Shape, options: Options) -> tuple[int, Axes]:
    need_rank(shape, 2, "[N, ..., C]" if options["channels_last"] else "[N, C, ...]")
    channel = len(shape) - 1 if options["channels_last"] else 1
    return channel, other_axes(len(shape), (0, channel))
