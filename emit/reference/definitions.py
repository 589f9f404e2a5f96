"""What each op is, in SymPy, for `prove`. These are the textbook forms, with no care for rounding.

An activation takes one symbol. Where it has a corner, the point belongs to the piece whose slope the backward
gives there. The other ops take NumPy arrays of symbols.
"""

from itertools import product
from typing import Any

import numpy as np
import sympy
from sympy import Piecewise, Rational, exp, pi, sqrt

from emit.reference.arrays import Array, Arrays, Options, all_but, channel_axis

Results = dict[str, Any]
Axes = tuple[int, ...]


def gelu(x: Any) -> Any:
    return x / 2 * (1 + sympy.tanh(sqrt(2 / pi) * (x + Rational("0.044715") * x**3)))


def gelu_erf(x: Any) -> Any:
    return x * sympy.erfc(-x / sqrt(2)) / 2


def sigmoid(x: Any) -> Any:
    return 1 / (1 + exp(-x))


def swish(x: Any) -> Any:
    return x * sigmoid(x)


def tanh(x: Any) -> Any:
    return sympy.tanh(x)


def relu(x: Any) -> Any:
    return Piecewise((0, x <= 0), (x, True))


def relu6(x: Any) -> Any:
    return Piecewise((0, x <= 0), (6, x >= 6), (x, True))


def hard_sigmoid(x: Any) -> Any:
    return Piecewise((0, x <= -3), (1, x >= 3), ((x + 3) / 6, True))


def hard_swish(x: Any) -> Any:
    return x * hard_sigmoid(x)


def _each(function: Any, array: Any) -> Any:
    return np.frompyfunc(function, 1, 1)(array)


def _mean(array: Array, axes: Axes) -> Any:
    return array.sum(axes, keepdims=True) * Rational(1, max(int(np.prod([array.shape[i] for i in axes])), 1))


def _along(inputs: Arrays, name: str, x: Array, axes: Axes, absent: int = 0) -> Any:
    vector = inputs.get(name, np.array(absent, dtype=object))
    return np.expand_dims(vector, all_but(x, *axes)) if vector.ndim else vector.item()


def _standardised(x: Array, axes: Axes, options: Options, centre: bool = True) -> Any:
    deviation = x - _mean(x, axes) if centre else x
    return deviation / _each(sqrt, _mean(deviation**2, axes) + options["eps"])


def _affine(inputs: Arrays, xhat: Array, axes: Axes) -> Results:
    return {"y": xhat * _along(inputs, "gamma", xhat, axes, 1) + _along(inputs, "beta", xhat, axes)}


def layer_norm(inputs: Arrays, options: Options, centre: bool = True) -> Results:
    axes = tuple(sorted(axis % inputs["x"].ndim for axis in options["axes"]))
    return _affine(inputs, _standardised(inputs["x"], axes, options, centre), axes)


def rms_norm(inputs: Arrays, options: Options) -> Results:
    return layer_norm(inputs, options, centre=False)


def group_norm(inputs: Arrays, options: Options) -> Results:
    channel = channel_axis(inputs["x"], options)
    groups = np.split(inputs["x"], options["groups"], channel)
    xhat = np.concatenate([_standardised(group, all_but(group, 0), options) for group in groups], channel)
    return _affine(inputs, xhat, (channel,))


def instance_norm(inputs: Arrays, options: Options) -> Results:
    x, channel = inputs["x"], channel_axis(inputs["x"], options)
    return _affine(inputs, _standardised(x, all_but(x, 0, channel), options), (channel,))


def batch_norm(inputs: Arrays, options: Options) -> Results:
    x, channel, momentum = inputs["x"], channel_axis(inputs["x"], options), options["momentum"]
    axes = all_but(x, channel)
    results = _affine(inputs, _standardised(x, axes, options), (channel,))
    if momentum is not None and not x.size:  # With no samples the statistics stay as they were.
        results |= {name: inputs[name] for name in ("running_mean", "running_var")}
    elif momentum is not None:
        variance = ((x - _mean(x, axes)) ** 2).sum(axes) * Rational(1, x.size // x.shape[channel] - 1)
        for name, new in (("running_mean", _mean(x, axes).ravel()), ("running_var", variance)):
            results[name] = inputs[name] * (1 - momentum) + new * momentum
    return results


def batch_norm_inference(inputs: Arrays, options: Options) -> Results:
    x, axes = inputs["x"], (channel_axis(inputs["x"], options),)
    deviation = _each(sqrt, _along(inputs, "var", x, axes) + options["eps"])
    return _affine(inputs, (x - _along(inputs, "mean", x, axes)) / deviation, axes)


def channel_layer_norm(inputs: Arrays, options: Options) -> Results:
    x = inputs["x"].reshape(options["shape"])
    axes = (channel_axis(x, options),)
    return _affine(inputs, _standardised(x, axes, options), axes)


def dense(inputs: Arrays, options: Options) -> Results:
    return {"y": inputs["x"] @ inputs["weight"].T + inputs.get("bias", 0)}


def layer_scale(inputs: Arrays, options: Options) -> Results:
    return _affine(inputs, inputs["x"], (options["axis"] % inputs["x"].ndim,))


def global_average_pool(inputs: Arrays, options: Options) -> Results:
    return {"y": _mean(inputs["x"], all_but(inputs["x"], 0, channel_axis(inputs["x"], options)))}


def softmax(inputs: Arrays, options: Options) -> Results:
    weights = _each(exp, inputs["x"])
    return {"y": weights / weights.sum(options["axis"], keepdims=True)}


def softmax_cross_entropy(inputs: Arrays, options: Options) -> Results:
    rows = zip(inputs["x"].reshape(-1, inputs["x"].shape[-1]), inputs["labels"].ravel(), strict=True)
    losses = [sympy.log(sum(map(exp, logits))) - logits[label] for logits, label in rows]
    return {"y": sum(losses) * Rational(1, max(len(losses), 1))}


def attention(inputs: Arrays, options: Options) -> Results:
    heads = zip(*(np.split(inputs[name], options["heads"], -1) for name in "qkv"), strict=True)
    mixed = [softmax({"x": q @ k.mT / sqrt(q.shape[-1])}, {"axis": -1})["y"] @ v for q, k, v in heads]
    return {"y": np.concatenate(mixed, -1)}


def conv2d(inputs: Arrays, options: Options) -> Results:
    x = np.moveaxis(inputs["x"], channel_axis(inputs["x"], options), 1)
    weight, (top, left), (down, across) = inputs["weight"], options["padding"], options["stride"]
    features, depth, height, width = weight.shape
    padded = np.pad(x, [(0, 0), (0, 0), (top, top), (left, left)])
    rows, columns = (
        range(0, padded.shape[2] - height + 1, down),
        range(0, padded.shape[3] - width + 1, across),
    )
    y = np.empty((len(x), features, len(rows), len(columns)), dtype=object)
    for n, f, i, j in product(*map(range, y.shape)):
        first = f // (features // options["groups"]) * depth
        window = padded[n, first : first + depth, rows[i] : rows[i] + height, columns[j] : columns[j] + width]
        y[n, f, i, j] = (window * weight[f]).sum() + (inputs["bias"][f] if "bias" in inputs else 0)
    return {"y": np.moveaxis(y, 1, channel_axis(y, options))}
