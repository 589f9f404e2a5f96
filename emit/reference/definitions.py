"""What each op is, in SymPy, for `prove`. These are the textbook forms, with no care for rounding.

An activation takes one symbol. Where it has a corner, the point belongs to the piece whose slope the backward
gives there. The other ops take whole arrays: NumPy arrays of symbols, or the prover's arrays of any size, whose
sizes may be symbols too. So they do not loop over elements.
"""

from functools import partial
from math import prod
from typing import Any

import numpy as np
import sympy
from numpy.lib.stride_tricks import sliding_window_view
from sympy import Piecewise, Rational, exp, pi, sqrt

from emit.reference import stored
from emit.reference.arrays import Array, Arrays, Options, all_but, channel_axis
from emit.reference.windows import conv_padding, pool_sizes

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
    return array.sum(axes, keepdims=True) / sympy.S(prod(array.shape[axis] for axis in axes) or 1)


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
    x, channel, groups = inputs["x"], channel_axis(inputs["x"], options), options["groups"]
    grouped = x.reshape(*x.shape[:channel], groups, x.shape[channel] // groups, *x.shape[channel + 1 :])
    xhat = _standardised(grouped, all_but(grouped, 0, channel), options)
    return _affine(inputs, xhat.reshape(x.shape), (channel,))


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
        variance = ((x - _mean(x, axes)) ** 2).sum(axes) / sympy.S(prod(x.shape[axis] for axis in axes) - 1)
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
    weight = stored.matrix(inputs, "weight", options["weights"], inputs["x"].shape[-1])
    return {"y": inputs["x"] @ weight.T + inputs.get("bias", 0)}


def layer_scale(inputs: Arrays, options: Options) -> Results:
    return _affine(inputs, inputs["x"], (options["axis"] % inputs["x"].ndim,))


def global_average_pool(inputs: Arrays, options: Options) -> Results:
    return {"y": _mean(inputs["x"], all_but(inputs["x"], 0, channel_axis(inputs["x"], options)))}


def softmax(inputs: Arrays, options: Options) -> Results:
    weights = _each(exp, inputs["x"])
    return {"y": weights / weights.sum(options["axis"], keepdims=True)}


def softmax_cross_entropy(inputs: Arrays, options: Options) -> Results:
    x, labels = inputs["x"], inputs["labels"].astype(int)[..., None]
    ignored, smoothing = options["ignore_index"], options["label_smoothing"]
    own = np.take_along_axis(x, labels if ignored is None else np.where(labels == ignored, 0, labels), -1)
    target = own * (1 - smoothing) + _mean(x, (x.ndim - 1,)) * smoothing if smoothing else own
    losses = _each(sympy.log, _each(exp, x).sum(-1, keepdims=True)) - target
    if ignored is None:
        return {"y": _mean(losses, all_but(losses))}
    counts = np.where(labels == ignored, 0, 1)
    return {"y": (losses * counts).sum() / np.maximum(counts.sum(), 1)}


def attention(inputs: Arrays, options: Options) -> Results:
    heads, width = options["heads"], inputs["q"].shape[-1] // options["heads"]
    q, k, v = (inputs[name].reshape(*inputs[name].shape[:2], heads, width).swapaxes(1, 2) for name in "qkv")
    mixed = softmax({"x": q @ k.mT / sqrt(width)}, {"axis": -1})["y"] @ v
    return {"y": mixed.swapaxes(1, 2).reshape(inputs["q"].shape)}


def conv2d(inputs: Arrays, options: Options) -> Results:
    x = np.moveaxis(inputs["x"], channel_axis(inputs["x"], options), 1)
    weight, (down, across), gaps = inputs["weight"], options["stride"], options["dilation"]
    groups, (features, depth, *kernel) = options["groups"], weight.shape
    padded = np.pad(x, [(0, 0), (0, 0), *conv_padding(x.shape[2:], kernel, options)])
    reach = [(size - 1) * gap + 1 for size, gap in zip(kernel, gaps, strict=True)]
    windows = sliding_window_view(padded, reach, (2, 3))[:, :, ::down, ::across, :: gaps[0], :: gaps[1]]
    batch, _, rows, columns = windows.shape[:4]
    windows = windows.reshape(batch, groups, depth, rows, columns, *kernel)
    y = np.einsum("ngcijuv,gfcuv->ngfij", windows, weight.reshape(groups, features // groups, depth, *kernel))
    y = y.reshape(batch, features, rows, columns)
    return {"y": np.moveaxis(y + _along(inputs, "bias", y, (1,)), 1, channel_axis(y, options))}


def extreme(kind: Any, array: Array, axis: int) -> Any:
    """`kind` is SymPy's Max or Min. The axis is kept."""
    return np.frompyfunc(partial(kind, evaluate=False), 2, 1).reduce(array, axis=axis, keepdims=True)


def _pool_windows(inputs: Arrays, options: Options, padding: Any) -> Any:
    """[N, C, rows, columns, a window's rows, its columns]."""
    x = np.moveaxis(inputs["x"], channel_axis(inputs["x"], options), 1)
    rows, columns = pool_sizes(x.shape[2:], options)
    kernel, (down, across) = options["kernel"], options["stride"] or options["kernel"]
    edges = [(before, before + stride) for before, stride in zip(options["padding"], (down, across), strict=True)]
    windows = sliding_window_view(np.pad(x, [(0, 0), (0, 0), *edges], constant_values=padding), kernel, (2, 3))
    return windows[:, :, : rows * down : down, : columns * across : across]


def max_pool(inputs: Arrays, options: Options) -> Results:
    y = extreme(sympy.Max, extreme(sympy.Max, _pool_windows(inputs, options, -sympy.oo), 5), 4)
    return {"y": np.moveaxis(y.reshape(y.shape[:4]), 1, channel_axis(inputs["x"], options))}


def avg_pool(inputs: Arrays, options: Options) -> Results:
    x, y = inputs["x"], _pool_windows(inputs, options, 0).sum((4, 5))
    image = [x.shape[axis] for axis in all_but(x, 0, channel_axis(x, options))]
    sides = zip(image, options["kernel"], options["stride"] or options["kernel"], options["padding"], strict=True)
    for axis, (size, kernel, stride, padding) in enumerate(sides, 2):
        margin = padding if options["count_include_pad"] else 0
        start = np.arange(y.shape[axis], like=x).astype(object) * stride - padding
        count = np.minimum(start + kernel, size + margin) - np.maximum(start, -margin)
        y = y / (np.expand_dims(count, all_but(y, axis)) * sympy.S.One)
    return {"y": np.moveaxis(y, 1, channel_axis(x, options))}
