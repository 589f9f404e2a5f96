"""The private functions of a network: one set for each distinct layer, however often it is used."""

from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from emit.ir.statements import Function
from emit.layer.composites import composite_for
from emit.layer.request import Request
from emit.layer.trace import trace
from emit.text.naming import identifier

_SHORT = {
    "features": "to",
    "kernel": "k",
    "stride": "s",
    "padding": "p",
    "groups": "g",
    "channels_last": "nhwc",
}


def layer_name(request: Request, usual_dtype: str) -> str:
    """Made from the op, shape and options and not from a counter, so a new layer renames no other."""
    words = [request.op.name, "x".join(map(str, request.shape))]
    for option in request.op.options:
        value = request.options[option.name]
        if value != option.default:
            text = "x".join(map(str, value)) if isinstance(value, tuple) else str(value)
            name = _SHORT.get(option.name, option.name)
            words.append((name if value else f"no_{name}") if option.is_switch else name + text.replace("-", "m"))
    words += [request.dtype] if request.dtype != usual_dtype else []
    words += [request.named_spelling.name] if request.named_spelling else []
    return identifier("_".join(filter(None, words)))


class LayerFunctions:
    """All are slices of one trace of the op's template."""

    def __init__(self, request: Request, name: str) -> None:
        self.name = name
        self.composite = composite_for(request)
        self.recomputes = request.spelling.recomputes
        # A composite has one result, so it can save nothing.
        saves = self.composite is None and not self.recomputes
        self.trace = trace(replace(request, direction="backward", residuals=saves))
        self._gradients: dict[tuple[str, ...], Function] = {}

    @cached_property
    def forward(self) -> Function:
        return self.trace.builder.function(self.name, self.trace.inputs, self.trace.outputs)

    @cached_property
    def saving_forward(self) -> Function:
        """Also returns what the backward needs."""
        return self.trace.function(f"{self.name}.save", "forward") if self.trace.saved else self.forward

    def gradients(self, wanted: Collection[str]) -> Function:
        names = tuple(name for name in self.trace.gradients if name in wanted)
        if names not in self._gradients:
            subset = () if len(names) == len(self.trace.gradients) else names
            self._gradients[names] = self.trace.gradient_function("_".join((f"{self.name}.grad", *subset)), names)
        return self._gradients[names]
