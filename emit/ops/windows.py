"""The arithmetic of a window that slides over an image, for convolutions and pools."""

from typing import NamedTuple

from emit.errors import EmitError
from emit.ir.types import Shape, Size, format_shape, is_static, static_sizes

Pair = tuple[int, int]


class Slide(NamedTuple):
    """A window's way along one axis."""

    size: int
    kernel: int
    stride: int
    before: int  # The padding on each side.
    after: int
    dilation: int = 1

    @property
    def reach(self) -> int:
        """From a window's first pixel to its last."""
        return (self.kernel - 1) * self.dilation + 1

    @property
    def output(self) -> int:
        return (self.before + self.size + self.after - self.reach) // self.stride + 1

    @property
    def span(self) -> int:
        """From the first window's first pixel to the last window's first."""
        return (self.output - 1) * self.stride + 1

    @property
    def padding(self) -> Pair:
        return self.before, self.after

    @property
    def reached_padding(self) -> Pair:
        """Up to the end of the last window. It is negative where that lies within the image."""
        return self.before, self.span + self.reach - 1 - self.before - self.size

    @property
    def adjoint_padding(self) -> Pair:
        """Around dy, spread out by the stride, so that a window of stride 1 gives one result for each pixel."""
        return self.reach - 1 - self.before, self.before + self.size - self.span


def image_sizes(op: str, shape: Shape, channels_last: bool) -> tuple[Size, int, Pair]:
    """The batch, the channels, and the height and width."""
    if len(shape) != 4 or not is_static(shape[1:]):
        form = "[N, H, W, C]" if channels_last else "[N, C, H, W]"
        raise EmitError(f"{op} takes a shape {form} that is static but for N, not {format_shape(shape)}")
    rest = static_sizes(shape[1:])
    if 0 in rest:
        raise EmitError(f"{op} needs at least one channel, row and column, and got {format_shape(shape)}")
    channels, height, width = (rest[2], *rest[:2]) if channels_last else rest
    return shape[0], channels, (height, width)


def need_a_window(rows: Slide, columns: Slide) -> None:
    if min(rows.output, columns.output) < 1:
        dilated = (rows.reach, columns.reach) != (rows.kernel, columns.kernel)
        padded = "x".join(str(each.size + sum(each.padding)) for each in (rows, columns))
        raise EmitError(
            f"the {rows.kernel}x{columns.kernel} kernel{f', dilated to {rows.reach}x{columns.reach},' * dilated} is "
            f"larger than the padded {rows.size}x{columns.size} image, which is {padded}; "
            "use a smaller kernel or more padding"
        )
