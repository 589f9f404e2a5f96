"""The values that each input of an op may take: as its record declares, or else as its reference accepts."""

import numpy as np

from emit.ir.types import FLOAT_TYPES, static_sizes
from emit.layer.emitter import emit_op
from emit.layer.request import Request
from emit.ops.record import Domain, Input, resolve

# Before inputs had domains, plug-ins got positive values by these names.
_POSITIVE = ("var", "running_var")


def domains(request: Request) -> dict[str, Domain]:
    """By input, for a static request."""
    return {spec.name: spec.domain or _inferred(spec, request) for spec in request.plan.inputs}


def _inferred(spec: Input, request: Request) -> Domain:
    if (spec.dtype or request.dtype) in FLOAT_TYPES:
        return Domain.positive() if spec.name in _POSITIVE else Domain()
    if spec.dtype == "i1":
        return Domain.mask()
    # An index counts along some axis, of an input or of a result. The longest that the reference takes is meant.
    module = emit_op(request.going(request.directions[-1]))
    shapes = {each.name: static_sizes(each.shape) for each in module.inputs}
    sizes = {size for each in (*module.inputs, *module.outputs) for size in static_sizes(each.shape) if size}
    accepted = (size for size in sorted(sizes, reverse=True) if _accepts(request, shapes, spec.name, size - 1))
    return Domain.index(next(accepted, 1))


def _accepts(request: Request, shapes: dict[str, tuple[int, ...]], name: str, value: int) -> bool:
    integers = [spec.name for spec in request.plan.inputs if (spec.dtype or request.dtype) not in FLOAT_TYPES]
    inputs = {each: np.full(shape, float(each not in integers)) for each, shape in shapes.items()}
    inputs[name][...] = value
    try:
        with np.errstate(all="ignore"):
            results = resolve(request.op.reference)(inputs, {**request.options, "shape": request.shape})
    except Exception:  # A plug-in may refuse an index in any way.
        return False
    return not any(np.isnan(np.asarray(getattr(y, "value", y), float)).any() for y in results.values())
