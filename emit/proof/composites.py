"""What a consumer runs for a `stablehlo.composite`: it goes by the name and attributes, and drops the decomposition."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from emit.mlir.tree import Op
from emit.proof.limits import UnmodelledError
from emit.reference import definitions

# By name and by the attribute `approximate`.
_ACTIVATIONS = {
    ("tenstorrent.gelu", None): definitions.gelu_erf,
    ("tenstorrent.gelu_tanh", None): definitions.gelu,
    ("aten.gelu.default", "none"): definitions.gelu_erf,
    ("aten.gelu.default", "tanh"): definitions.gelu,
    ("aten.hardswish.default", None): definitions.hard_swish,
}
# The definition, the attributes beside epsilon, and the operands.
_NORMS: dict[str, tuple[Callable[..., Any], set[str], tuple[str, ...]]] = {
    "tenstorrent.layer_norm": (definitions.layer_norm, {"normalized_shape"}, ("x", "gamma", "beta")),
    "tenstorrent.rms_norm": (definitions.rms_norm, {"normalized_shape"}, ("x", "gamma", "beta")),
    "tenstorrent.group_norm": (definitions.group_norm, {"channel_dim", "num_groups"}, ("x", "gamma", "beta")),
    "odml.rms_norm": (definitions.rms_norm, set(), ("x", "gamma")),
}
_CONSUMERS = ("tenstorrent.", "odml.", "aten.")


class Meaning(NamedTuple):
    """`function` takes the operands and epsilon as a definition takes them. `epsilon` is a literal and its type."""

    function: Callable[[Sequence[Any], Any], Any]
    epsilon: tuple[float, str] | None = None

    @property
    def is_elementwise(self) -> bool:
        return self.epsilon is None


def meaning(op: Op) -> Meaning | None:
    """None for a composite with no attributes and a name that no known consumer matches."""
    name, attributes = op["name"], op.get("composite_attributes", {})
    if not attributes and not name.startswith(_CONSUMERS):
        return None
    if len(op.results) == 1 and not op.get("version"):
        approximate = attributes.get("approximate")
        function = _ACTIVATIONS.get((name, approximate if isinstance(approximate, str) else None))
        if function and len(op.operands) == 1 and len(attributes) == isinstance(approximate, str):
            return Meaning(lambda operands, _: np.frompyfunc(function, 1, 1)(operands[0]))
        has_epsilon = isinstance(epsilon := attributes.get("epsilon"), float) and np.isfinite(epsilon)
        if name in _NORMS and has_epsilon and attributes.keys() - {"epsilon"} == _NORMS[name][1]:
            return Meaning(partial(_norm, op), (epsilon, "f32" if float(np.float32(epsilon)) == epsilon else "f64"))
    raise UnmodelledError(f"is {name!r} with the attributes {sorted(attributes)}, whose meaning is not modelled")


def _norm(op: Op, operands: Sequence[Any], eps: Any) -> Any:
    (function, _, names), attributes, shape = _NORMS[op["name"]], op["composite_attributes"], operands[0].shape
    options = {"eps": eps}
    if "num_groups" in attributes:
        channel, groups = attributes["channel_dim"], attributes["num_groups"]
        sizes = shape[channel:][:1] if channel in (1, len(shape) - 1) else ()
        fits = bool(sizes) and isinstance(groups, int) and groups > 0 and sizes[0] % groups == 0
        options |= {"groups": groups, "channels_last": channel != 1}
    else:
        sizes = tuple(np.ravel(attributes.get("normalized_shape", shape[-1:])).tolist())
        fits = bool(sizes) and shape[-len(sizes) :] == sizes
        options["axes"] = range(-len(sizes), 0)
    if not fits or len(operands) > len(names) or any(each.shape != sizes for each in operands[1:]):
        raise UnmodelledError(f"has attributes that do not fit its operands, of shape {shape}")
    return function(dict(zip(names, operands, strict=False)), options)["y"]
