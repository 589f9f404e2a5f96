"""Races single layers. A backward takes the inputs and dy, so every contestant recomputes what it needs."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import jax
import numpy as np

import emit
from benchmarks.frameworks import JAX_STYLES, Torch
from benchmarks.timing import Contestant, Race, from_jax, from_module, race, require_agreement

Formula = Callable[..., Any]  # Of a framework, then the op's inputs.


class Layer(NamedTuple):
    op: str
    shape: str
    formula: Formula
    options: dict[str, Any] = {}  # noqa: RUF012
    mean: float = 0  # Of x.

    @property
    def name(self) -> str:
        return f"{'depthwise 7×7' if self.op == 'conv2d' else self.op} {self.shape}" + f", mean {self.mean:g}" * bool(
            self.mean
        )


def _transposing(f: Any, x: Any, gamma: Any, beta: Any) -> Any:
    return f.permute(f.norm(f.permute(x, 0, 2, 3, 1), gamma, beta), 0, 3, 1, 2)


# The set that the geometric means are over.
HEADLINE = [
    *(Layer("layer_norm", shape, lambda f, *a: f.norm(*a)) for shape in ("8x197x768", "12x257x384", "25088x96")),
    Layer("channel_layer_norm", "8x96x56x56", lambda f, *a: f.norm(*a, axis=1)),
    Layer("gelu", "1576x3072", lambda f, x: f.gelu(x)),
    Layer("gelu_erf", "1576x3072", lambda f, x: f.gelu_erf(x)),
]
# A mean above the spread sends the dots spelling down its slower branch.
LARGE_MEAN = Layer("layer_norm", "8x197x768", lambda f, *a: f.norm(*a), mean=3)
DEPTHWISE = [
    Layer(
        "conv2d",
        f"4x{side}x{side}x{channels}",
        lambda f, *a: f.conv(*a, 1, 3),
        {"kernel": 7, "padding": 3, "groups": channels, "channels_last": True},
    )
    for side, channels in ((56, 96), (28, 192), (14, 384), (7, 768))
]


def races(rounds: int, device: str, torch: Torch | None) -> Iterator[Race]:
    for layer in (*HEADLINE, LARGE_MEAN, *DEPTHWISE):
        for direction in ("forward", "backward"):
            work, contestants = f"{layer.name} {direction}", _contestants(layer, direction, device, torch)
            require_agreement(work, contestants)
            yield race(work, contestants, max(rounds // 3, 1) if layer in DEPTHWISE else rounds)


def _contestants(layer: Layer, direction: str, device: str, torch: Torch | None) -> dict[str, Contestant]:
    targets = ("xla-cpu", "generic") if device == "cpu" else ("generic",)
    modules = {t: emit.generate(layer.op, layer.shape, direction=direction, target=t, **layer.options) for t in targets}
    random = np.random.default_rng(0)
    inputs = {
        spec.name: random.standard_normal(tuple(map(int, spec.shape)), np.float32) for spec in modules["generic"].inputs
    }
    inputs["x"] += layer.mean
    arrays = list(inputs.values())

    def in_jax(formula: Formula) -> Contestant:
        backward = lambda *a: jax.vjp(formula, *a[:-1])[1](a[-1])  # noqa: E731
        return from_jax(formula if direction == "forward" else backward, arrays, device)

    contestants = {target: from_module(module, inputs, device) for target, module in modules.items()}
    styles = dict(list(JAX_STYLES.items())[: 1 if layer.op == "conv2d" else None])
    contestants |= {name: in_jax(partial(layer.formula, style)) for name, style in styles.items()}
    if layer.op == "channel_layer_norm":
        contestants |= {f"transposing {name}": in_jax(partial(_transposing, style)) for name, style in styles.items()}
    if torch:
        contestants["pytorch"] = _in_torch(torch, layer.formula, arrays, direction)
    large = [inputs[name] for name in ("x", "dy") if name in inputs]
    contestants["limit"] = from_jax(lambda *a: sum(a) + 1, large, device)
    return contestants


def _in_torch(f: Torch, formula: Formula, arrays: list[Any], direction: str) -> Contestant:
    tensors = [f.torch.from_numpy(array) for array in arrays]
    if direction == "forward":
        return Contestant(lambda: formula(f, *tensors).contiguous())
    leaves = [tensor.requires_grad_() for tensor in tensors[:-1]]
    return Contestant(lambda: f.torch.autograd.grad(formula(f, *leaves), leaves, tensors[-1]))
