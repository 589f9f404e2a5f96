"""The loop schedule of a depthwise convolution. templates/ops/conv2d_taps.j2 holds the arithmetic."""

from dataclasses import dataclass
from typing import NamedTuple

from emit.ir.types import Size
from emit.ops.windows import Pair, Slide

_CACHE_LINE = 16  # In floats.
_MOST_BLOCKS = 8


class Tap(NamedTuple):
    """One kernel position."""

    offset: Pair  # Of the pixels that it meets, in the padded image.
    weights: int  # Where its weights start, in the flat kernel.


@dataclass(frozen=True)
class TapSchedule:
    """The order in which kernel positions and rows of the output are visited, channels last."""

    batch: Size
    channels: int
    slides: tuple[Slide, Slide]

    @property
    def count(self) -> int:
        return self.slides[0].kernel * self.slides[1].kernel

    @property
    def pitch(self) -> int:
        """From one tap's weights to the next: the least odd number of cache lines that holds them."""
        lines = -(-self.channels // _CACHE_LINE)
        return (lines | 1) * _CACHE_LINE

    @property
    def rows(self) -> list[list[Tap]]:
        """The taps, row by row. Each row has its own sum, so that the adds need not wait in one line."""
        down, across = self.slides
        return [
            [
                Tap((i * down.dilation, j * across.dilation), (i * across.kernel + j) * self.pitch)
                for j in range(across.kernel)
            ]
            for i in range(down.kernel)
        ]

    @property
    def flipped_rows(self) -> list[list[Tap]]:
        """The same offsets, with the weights in reverse order."""
        last = (self.count - 1) * self.pitch
        return [[Tap(tap.offset, last - tap.weights) for tap in row] for row in self.rows]

    @property
    def block_height(self) -> int:
        """The output's rows are cut into as many equal blocks as they divide into, up to a limit."""
        height = self.slides[0].output
        return height // max(count for count in range(1, _MOST_BLOCKS + 1) if height % count == 0)

    @property
    def block_shape(self) -> list[Size]:
        """The part of the padded image that one tap meets in a block, with the pixels that a stride skips."""
        down, across = self.slides
        return [self.batch, (self.block_height - 1) * down.stride + 1, across.span, self.channels]

    @property
    def block_starts(self) -> range:
        return range(0, self.slides[0].output, self.block_height)
