"""Runs a network of reference layers in float64, and then runs it backwards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count
from typing import Any

import numpy as np

from emit.reference import activations, dropout, layers, norms, windows
from emit.reference.arrays import Array, Arrays, Options, Results, Scaled, largest, scaled

# Softmax ignores a shift of all keys, and a batch norm a shift of its input. So some biases have a true gradient of
# 0, and only noise to judge. One that is below this share of its terms is taken for such.
_CANCELLED = 1e-12
# One that nearly cancels still carries the rounding of its terms. In f32 this share of them allows for six roundings.
_LEAST_SHARE = 2.0**-8

_WORKING_ERROR = 2.0**-22  # Of a 16-bit layer's own work, which is in f32, as a share of its terms.
_NARROWING: ContextVar[tuple[int, np.random.Generator] | None] = ContextVar("narrowing", default=None)


@contextmanager
def keeping_digits(digits: int, random: np.random.Generator) -> Iterator[None]:
    """Within it, what passes between layers is rounded to so many binary digits, to learn what that does."""
    token = _NARROWING.set((digits, random))
    try:
        yield
    finally:
        _NARROWING.reset(token)


def _passed_on(array: Array, terms: float = 0) -> Array:
    """`terms` is the size of what was added up to make it. If they cancel, their error is all that is left."""
    if (narrowing := _NARROWING.get()) is None:
        return array
    digits, random = narrowing
    noise = _WORKING_ERROR * terms * random.uniform(-1, 1, np.shape(array)) if terms else 0
    fraction, exponent = np.frexp(array + noise)
    return np.asarray(np.ldexp(np.rint(fraction * 2**digits), exponent - digits))


class Variable:
    """An array that collects its gradient, and the size of the terms that made it."""

    def __init__(self, value: Array) -> None:
        self.value = value
        self.scale = 0.0
        self.gradient: Any = 0.0


class Recorder:
    """Runs reference layers, and can then run them backwards."""

    def __init__(self, weights: Arrays, seed: Array | None = None) -> None:
        """Without a seed there is no dropout."""
        self._seed, self._streams = seed, count()
        self.weights = {name: Variable(array) for name, array in weights.items()}
        self._undo: list[Callable[[], None]] = []

    def layer(self, function: Callable[[Arrays, Options], Results], options: Options, **inputs: Variable) -> Variable:
        arrays = {name: variable.value for name, variable in inputs.items()}
        output = Variable(_passed_on(scaled(function(arrays, options)["y"]).value))

        def backward() -> None:
            dy = np.broadcast_to(_passed_on(output.gradient, output.scale), output.value.shape)
            results = function({**arrays, "dy": dy}, options)
            for name, variable in inputs.items():
                if f"d{name}" in results:
                    gradient, size = scaled(results[f"d{name}"])
                    variable.gradient = variable.gradient + gradient
                    variable.scale += float(np.max(size, initial=0))

        self._undo.append(backward)
        return output

    def linear(self, x: Variable, forward: Callable[[Array], Array], adjoint: Callable[[Array], Array]) -> Variable:
        def function(inputs: Arrays, options: Options) -> Results:
            return {"dx": adjoint(inputs["dy"])} if "dy" in inputs else {"y": forward(inputs["x"])}

        return self.layer(function, {}, x=x)

    def gather(self, x: Variable, rearrange: Callable[[Array], Array]) -> Variable:
        """Any slicing, transposing or repeating. Doing it to the indices says where gradients go."""
        index = rearrange(np.arange(x.value.size).reshape(x.value.shape))
        return self.linear(
            x,
            lambda array: array.ravel()[index],
            lambda dy: np.bincount(index.ravel(), dy.ravel(), x.value.size).reshape(x.value.shape),
        )

    def add(self, a: Variable, b: Variable) -> Variable:
        return self.layer(
            lambda i, _: {"y": i["a"] + i["b"], "da": i.get("dy", i["a"]), "db": i.get("dy", i["b"])},
            {},
            a=a,
            b=b,
        )

    def multiply(self, a: Variable, b: Variable) -> Variable:
        return self.layer(
            lambda i, _: {"y": i["a"] * i["b"], "da": i.get("dy", 0) * i["b"], "db": i.get("dy", 0) * i["a"]},
            {},
            a=a,
            b=b,
        )

    def join(self, a: Variable, b: Variable) -> Variable:
        def function(inputs: Arrays, options: Options) -> Results:
            if "dy" in inputs:
                return dict(zip(("da", "db"), np.split(inputs["dy"], [a.value.shape[1]], 1), strict=True))
            return {"y": np.concatenate([inputs["a"], inputs["b"]], 1)}

        return self.layer(function, {}, a=a, b=b)

    def activation(self, name: str, x: Variable) -> Variable:
        value, slope, _ = getattr(activations, name)(x.value)
        return self.linear(x, lambda _: value, lambda dy: dy * slope)

    def times(self, x: Variable, factor: Array | float) -> Variable:
        return self.linear(x, lambda array: array * factor, lambda dy: dy * factor)

    def next_mask(self, shape: tuple[int, ...], rate: float) -> Array:
        """What dropout multiplies by. Each mask takes the next stream."""
        if self._seed is None or not rate:
            return np.ones([1] * len(shape))
        return dropout.kept(shape, int(self._seed), rate, next(self._streams)) / (1 - rate or 1)

    def dropout(self, x: Variable, rate: float) -> Variable:
        return self.times(x, self.next_mask(x.value.shape, rate)) if rate else x

    def drop_path(self, x: Variable, rate: float) -> Variable:
        return self.times(x, self.next_mask((len(x.value), *[1] * (x.value.ndim - 1)), rate)) if rate else x

    def attend(
        self,
        q: Variable,
        k: Variable,
        v: Variable,
        visible: Array,
        scale: float = 1,
        cap: float | None = None,
        rate: float = 0,
    ) -> Variable:
        """From [B, heads, T, d] to [B, T, heads·d]. `scale` multiplies the usual one."""
        options = {"visible": visible, "scale": scale / q.value.shape[3] ** 0.5, "cap": cap}
        options["mask"] = self.next_mask((*q.value.shape[:3], k.value.shape[2]), rate)
        mixed = self.layer(_attention, options, q=q, k=k, v=v)
        return self.gather(mixed, lambda a: a.swapaxes(1, 2).reshape(len(a), a.shape[2], -1))

    def heads(self, x: Variable, depth: int) -> Variable:
        """From [B, T, heads·d] to [B, heads, T, d]."""
        return self.gather(x, lambda a: a.reshape(*a.shape[:2], -1, depth).swapaxes(1, 2))

    def named(self, function: Callable[..., Results], name: str, x: Variable, **options: Any) -> Variable:
        """A layer with the checkpoint's NAME.weight and, if it has one, NAME.bias."""
        roles = ("gamma", "beta") if "eps" in options else ("weight", "bias")
        pairs = zip(roles, (f"{name}.weight", f"{name}.bias"), strict=True)
        return self.layer(
            function, options, x=x, **{role: self.weights[key] for role, key in pairs if key in self.weights}
        )

    def conv(self, name: str, x: Variable, stride: Sequence[int], padding: int = 0, groups: int = 1) -> Variable:
        options = {"stride": stride, "padding": (padding, padding), "groups": groups, "channels_last": False}
        return self.named(windows.conv2d, name, x, **options)

    def norm(self, name: str, x: Variable, eps: float, axis: int = -1) -> Variable:
        return self.named(norms.layer_norm, name, x, eps=eps, axes=(axis,))

    def dense(self, name: str, x: Variable) -> Variable:
        return self.named(layers.dense, name, x)

    def scale(self, name: str, x: Variable) -> Variable:
        return (
            self.layer(layers.layer_scale, {"axis": -1}, x=x, gamma=self.weights[name]) if name in self.weights else x
        )

    def gradients(self, loss: Variable, logits: Variable) -> dict[str, Scaled]:
        """The loss, and grad.NAME for each weight."""
        loss.gradient = np.ones(())
        while self._undo:
            self._undo.pop()()
        results = {"loss": Scaled(loss.value, max(float(loss.value), largest(logits.value)))}
        for name, weight in self.weights.items():
            gradient = np.broadcast_to(weight.gradient, weight.value.shape)
            size = largest(gradient)
            least = weight.scale * (1 if size < _CANCELLED * weight.scale else _LEAST_SHARE)
            results[f"grad.{name}"] = Scaled(gradient, max(size, least))
        return results


def _attention(inputs: Arrays, options: Options) -> Results:
    """Keys that no query sees may hold anything."""
    visible, mask, q = options["visible"], options["mask"], inputs["q"]
    k, v = (np.where(visible.any(2)[..., None], inputs[name], 0) for name in "kv")
    scores, slope = q @ k.mT * options["scale"], options["scale"]
    if cap := options["cap"]:
        scores, slope = cap * np.tanh(scores / cap), slope / np.cosh(scores / cap) ** 2
    scores = np.where(visible, scores, -np.inf)
    weights = np.exp(scores - np.nan_to_num(scores.max(-1, keepdims=True), neginf=0))
    weights /= np.maximum(weights.sum(-1, keepdims=True), 1)
    if "dy" not in inputs:
        return {"y": weights * mask @ v}
    terms = weights * mask * (inputs["dy"] @ v.mT)
    dscores = (terms - weights * terms.sum(-1, keepdims=True)) * slope
    return {"dq": dscores @ k, "dk": dscores.mT @ q, "dv": (weights * mask).mT @ inputs["dy"]}
