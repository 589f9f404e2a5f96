"""The `stablehlo.composite` names and attributes that particular consumers match."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

from emit.errors import EmitError
from emit.ir.literals import literal
from emit.ir.statements import Builder, Function, Node
from emit.ir.types import is_static, sizes_at
from emit.layer.request import Request
from emit.ops.axes import channel_and_spatial, checked_axes

_MATCHED = {
    "tenstorrent": "gelu, gelu_erf, group_norm up to rank 5, and layer_norm and rms_norm over a static last axis "
    "(none with a scalar affine)",
    "litert": "gelu, gelu_erf, hard_swish, and rms_norm over the last axis with a gamma vector",
}


class Attribute(NamedTuple):
    name: str
    kind: str
    value: object


class Composite(NamedTuple):
    name: str
    settings: tuple[Attribute, ...] = ()

    def record(self, builder: Builder, operands: Sequence[Node], body: Function) -> Node:
        type = body.results[0].node.type
        return builder.record("composite", operands, type, "y", name=self.name, settings=self.settings, callee=body)


_ACTIVATIONS = {
    ("tenstorrent", "gelu"): Composite("tenstorrent.gelu_tanh"),
    ("tenstorrent", "gelu_erf"): Composite("tenstorrent.gelu"),
    ("litert", "gelu"): Composite("aten.gelu.default", (Attribute("approximate", "string", "tanh"),)),
    ("litert", "gelu_erf"): Composite("aten.gelu.default", (Attribute("approximate", "string", "none"),)),
    ("litert", "hard_swish"): Composite("aten.hardswish.default"),
}


def composite_for(request: Request) -> Composite | None:
    """What `request.composites` calls this op, if it takes it with these options and this shape."""
    composite = _named(request)
    return composite if composite and _is_taken(composite, request) else None


def demanded_composite(request: Request) -> Composite | None:
    """For a module of one op, which is refused if the consumer has no name for it."""
    if composite := composite_for(request):
        return composite
    consumer = str(request.composites)
    why = f"{consumer} has no composite for this {request.op.name}; it matches {_MATCHED[consumer]}"
    if _named(request) is None:
        raise EmitError(f"{why}. Leave out composites")
    warnings.warn(f"{why}. It is written as plain StableHLO", stacklevel=2)
    return None


def _is_taken(composite: Composite, request: Request) -> bool:
    """tt-mlir's attributes can describe more than its kernels take."""
    if composite.name == "tenstorrent.group_norm":
        return len(request.shape) <= 5
    if composite.name in ("tenstorrent.layer_norm", "tenstorrent.rms_norm"):
        return len(checked_axes(request.options["axes"], request.shape)) == 1
    return True


def _named(request: Request) -> Composite | None:
    consumer, op, options, shape = request.composites, request.op.name, request.options, request.shape
    if consumer is None or op not in ("layer_norm", "rms_norm", "group_norm"):
        return _ACTIVATIONS.get((consumer or "", op))
    if options["affine"] == "scalar" or not 1e-37 < options["eps"] < 1e38:
        return None
    epsilon = Attribute("epsilon", "f32", literal(options["eps"], "f32"))
    if op == "group_norm":
        channel, _ = channel_and_spatial(shape, options)
        settings = (
            Attribute("channel_dim", "i64", channel),
            epsilon,
            Attribute("num_groups", "i64", options["groups"]),
        )
        return Composite("tenstorrent.group_norm", settings) if consumer == "tenstorrent" else None
    axes = checked_axes(options["axes"], shape)
    if axes[0] != len(shape) - len(axes):
        return None
    if consumer == "litert":
        matched = op == "rms_norm" and len(axes) == 1 and options["affine"] != "none"
        return Composite("odml.rms_norm", (epsilon,)) if matched else None
    if not is_static(normalized := sizes_at(shape, axes)):
        return None
    return Composite(f"tenstorrent.{op}", (epsilon, Attribute("normalized_shape", "sizes", normalized)))
