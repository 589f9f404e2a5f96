"""2-D convolution: its record, and the arithmetic of its sizes."""

from collections.abc import Sequence
from dataclasses import dataclass

from emit import parsers
from emit.errors import EmitError
from emit.ir.layout import Layout
from emit.ir.types import Axes, Shape, format_shape, is_static, static_sizes
from emit.ops.axes import CHANNELS_LAST
from emit.ops.layers import BIAS, FEATURES, implied_by_weight
from emit.ops.record import ON_XLA_CPU, Input, Op, Plan, Spelling
from emit.ops.taps import Pair, TapSchedule
from emit.options import Option, Options

Padding = list[tuple[int, int]]

_MOST_TAPS = 121  # Each is several lines of text.


@dataclass(frozen=True)
class ConvGeometry:
    """The sizes of one convolution, and of the two that make its gradients."""

    batch: int
    channels: int
    image: Pair
    features: int
    kernel: Pair
    stride: Pair
    padding: Pair
    groups: int
    channels_last: bool

    @property
    def layout(self) -> str:
        return "b01f" if self.channels_last else "bf01"

    @property
    def channel_axis(self) -> int:
        return self.layout.index("f")

    @property
    def output(self) -> list[int]:
        return [self._slack(axis) // self.stride[axis] + 1 for axis in (0, 1)]

    @property
    def weight_shape(self) -> Shape:
        return (self.features, self.channels // self.groups, *self.kernel)

    @property
    def forward_padding(self) -> Padding:
        return [(size, size) for size in self.padding]

    @property
    def grouped_weight_shape(self) -> Shape:
        if self.groups == 1:
            return self.weight_shape
        return (self.groups, self.features // self.groups, *self.weight_shape[1:])

    @property
    def group_swap(self) -> Axes:
        return (0, 1, 2, 3) if self.groups == 1 else (1, 0, 2, 3, 4)

    @property
    def adjoint_weight_shape(self) -> Shape:
        return (self.features // self.groups, self.channels, *self.kernel)

    @property
    def input_gradient_padding(self) -> Padding:
        before = [self.kernel[axis] - 1 - self.padding[axis] for axis in (0, 1)]
        return [(before[axis], before[axis] + self._unreached(axis)) for axis in (0, 1)]

    @property
    def weight_gradient_padding(self) -> Padding:
        return [(self.padding[axis], self.padding[axis] - self._unreached(axis)) for axis in (0, 1)]

    @property
    def weight_gradient_layouts(self) -> tuple[str, str, str]:
        """The batch is summed over, so it plays the features' part; dy plays the kernel's."""
        return ("f01b", "i01o", "bf01") if self.channels_last else ("fb01", "io01", "bf01")

    @property
    def nhwc(self) -> Layout:
        return Layout() if self.channels_last else Layout("nhwc", order=(0, 2, 3, 1))

    @property
    def taps(self) -> TapSchedule:
        height, width = self.output
        return TapSchedule(self.batch, self.channels, self.kernel, self.padding, (height, width))

    def _slack(self, axis: int) -> int:
        return self.image[axis] + 2 * self.padding[axis] - self.kernel[axis]

    def _unreached(self, axis: int) -> int:
        """The padded rows or columns past the last window."""
        return self._slack(axis) % self.stride[axis]


def geometry(shape: Shape, options: Options) -> ConvGeometry:
    if len(shape) != 4 or not is_static(shape):
        form = "[N, H, W, C]" if options["channels_last"] else "[N, C, H, W]"
        raise EmitError(f"conv2d takes a static shape {form}, not {format_shape(shape)}")
    batch, *rest = static_sizes(shape)
    channels, height, width = (rest[2], *rest[:2]) if options["channels_last"] else rest
    if 0 in rest:
        raise EmitError(f"conv2d needs at least one channel, row and column, and got {format_shape(shape)}")
    conv = ConvGeometry(
        batch, channels, (height, width), options["features"] or channels,
        options["kernel"], options["stride"], options["padding"], options["groups"], options["channels_last"],
    )  # fmt: skip
    if conv.channels % conv.groups or conv.features % conv.groups:
        raise EmitError(
            f"groups must divide the {conv.channels} channels and the {conv.features} features, and is {conv.groups}"
        )
    if min(conv.output) < 1:
        raise EmitError(
            f"the {format_shape(conv.kernel)} kernel is larger than the padded "
            f"{format_shape(conv.image)} image; use a smaller kernel or more padding"
        )
    return conv


def _plan(shape: Shape, options: Options, spelling: str) -> Plan:
    conv = geometry(shape, options)
    bias = [Input("bias", (conv.features,))] if options["bias"] else []
    return Plan([Input("x", shape), Input("weight", conv.weight_shape), *bias], {"conv": conv}, {"bias": 0})


def _implied(shapes: Sequence[Shape]) -> Options:
    return {**implied_by_weight(shapes), "kernel": shapes[1][2:]} if shapes[1:] and len(shapes[1]) == 4 else {}


def _is_depthwise(shape: Shape, dtype: str, options: Options) -> bool:
    conv = geometry(shape, options)
    return (
        conv.groups == conv.channels == conv.features
        and conv.stride == (1, 1)
        and conv.batch > 0
        and conv.taps.count <= _MOST_TAPS
    )


def _is_patchify(shape: Shape, dtype: str, options: Options) -> bool:
    conv = geometry(shape, options)
    return conv.kernel == conv.stride and conv.padding == (0, 0) and conv.groups == 1


_SPELLINGS = [
    Spelling("convolution", "ops/conv2d.j2", "stablehlo.convolution"),
    Spelling(
        "patches",
        "ops/conv2d_patches.j2",
        "a matrix product over the patches",
        needs="a stride equal to the kernel, no padding and one group",
        applies=_is_patchify,
        chosen_by=ON_XLA_CPU,
        proof_case={"shape": (2, 4, 7, 5), "stride": (3, 2), "padding": 0, "groups": 1},
    ),
    Spelling(
        "taps",
        "ops/conv2d_taps.j2",
        "one shifted multiply-add for each kernel position",
        needs=f"a depthwise kernel of at most {_MOST_TAPS} positions, stride 1 and a batch above 0",
        applies=_is_depthwise,
        chosen_by=ON_XLA_CPU,
        proof_case={"shape": (2, 4, 6, 5), "features": 4, "stride": 1, "groups": 4},
    ),
]

OPS = [
    Op(
        name="conv2d",
        summary="y = the 2-D cross-correlation of x with weight, + bias",
        plan=_plan,
        options=[
            FEATURES,
            Option("kernel", parsers.pair(1), (3, 3), "the window, such as 7 or 3x5"),
            Option("stride", parsers.pair(1), (1, 1), "the step between windows"),
            Option("padding", parsers.pair(0), (0, 0), "zeros added on each side"),
            Option("groups", parsers.positive_integer, 1, "how many groups the channels form"),
            BIAS,
            CHANNELS_LAST,
        ],
        spellings=_SPELLINGS,
        reference="emit.reference.layers:conv2d",
        definition="emit.reference.definitions:conv2d",
        aliases=["conv"],
        implied_options=_implied,
        samples=[
            {"shape": (2, 4, 8, 7), "features": 6, "kernel": (3, 2), "stride": 2, "padding": 1, "groups": 2},
            {"shape": (2, 3, 8, 13), "features": 5, "kernel": 4, "stride": 4},
            {"shape": (2, 6, 5, 4), "kernel": 3, "padding": 1, "groups": 4, "channels_last": True},
        ],
        proof_case={
            "shape": (2, 4, 5, 3), "features": 6, "kernel": (3, 2), "stride": (2, 1), "padding": 1, "groups": 2,
        },
    )
]  # fmt: skip
