"""Convolution and pooling in float64. Each gives its gradients too when `inputs` holds dy."""

from collections.abc import Iterator, Sequence
from itertools import product
from math import ceil, floor
from typing import Any

import numpy as np

from emit.reference.arrays import Array, Arrays, Options, Results, Scaled, largest, summed


def conv_padding(image: Sequence[int], kernel: Sequence[int], options: Options) -> list[tuple[int, int]]:
    """Above and below, and left and right."""
    padding = options["padding"]
    if padding != "same":
        top, bottom, left, right = np.repeat(padding, 4 // len(padding)).tolist()
        return [(top, bottom), (left, right)]
    sides = zip(image, kernel, options["stride"], options.get("dilation", (1, 1)), strict=True)
    lacking = [max((ceil(n / s) - 1) * s + d * (k - 1) + 1 - n, 0) for n, k, s, d in sides]
    return [(floor(total / 2), ceil(total / 2)) for total in lacking]


def conv2d(inputs: Arrays, options: Options) -> Results:
    to_nhwc, from_nhwc = ((0, 1, 2, 3),) * 2 if options["channels_last"] else ((0, 2, 3, 1), (0, 3, 1, 2))
    arrays = {name: inputs[name].transpose(to_nhwc) for name in ("x", "dy") if name in inputs}
    arrays["weight"] = inputs["weight"]
    values = _correlate(arrays, options)
    sizes = _correlate({name: np.abs(array) for name, array in arrays.items()}, options)
    bias = inputs.get("bias", np.zeros(()))
    results: Results = {"y": Scaled((values["y"] + bias).transpose(from_nhwc), largest(sizes["y"]) + largest(bias))}
    if "dy" in inputs:
        results["dx"] = Scaled(values["dx"].transpose(from_nhwc), largest(sizes["dx"]))
        results["dweight"] = Scaled(values["dweight"], largest(sizes["dweight"]))
        results["dbias"] = summed(arrays["dy"], (0, 1, 2))
    return results


def _correlate(arrays: Arrays, options: Options) -> dict[str, Array]:
    """One kernel position at a time, on [N, H, W, group, channel]. Gradients scatter back the same way."""
    x, weight, groups = arrays["x"], arrays["weight"], options["groups"]
    (batch, height, width, channels), dilation = x.shape, options.get("dilation", (1, 1))
    (top, bottom), (left, right) = conv_padding(x.shape[1:3], weight.shape[2:], options)
    padded = np.pad(x, [(0, 0), (top, bottom), (left, right), (0, 0)])
    padded = padded.reshape(*padded.shape[:3], groups, channels // groups)
    kernel = weight.reshape(groups, len(weight) // groups, *weight.shape[1:])
    taps = list(_taps(padded.shape[1:3], weight.shape[2:], options["stride"], dilation))
    # BLAS pays off unless each group has a single channel.
    plan = channels > groups
    y: Any = sum(np.einsum("nhwgi,goi->nhwgo", padded[seen], kernel[..., i, j], optimize=plan) for i, j, seen in taps)
    results = {"y": y.reshape(*y.shape[:3], len(weight))}
    if "dy" in arrays:
        dy, dpadded, dkernel = arrays["dy"].reshape(y.shape), np.zeros(padded.shape), np.zeros(kernel.shape)
        for i, j, seen in taps:
            dpadded[seen] += np.einsum("nhwgo,goi->nhwgi", dy, kernel[..., i, j], optimize=plan)
            dkernel[..., i, j] = np.einsum("nhwgo,nhwgi->goi", dy, padded[seen], optimize=plan)
        results["dx"] = dpadded[:, top : top + height, left : left + width].reshape(batch, *x.shape[1:])
        results["dweight"] = dkernel.reshape(weight.shape)
    return results


def _taps(
    image: Sequence[int], kernel: Sequence[int], stride: Sequence[int], dilation: Sequence[int]
) -> Iterator[tuple[int, int, tuple[slice, ...]]]:
    """Each kernel position, and the pixels that it meets."""
    for i, j in product(*map(range, kernel)):
        sides = zip((i, j), image, kernel, stride, dilation, strict=True)
        yield i, j, (slice(None), *(slice(at * d, n - (k - 1 - at) * d, s) for at, n, k, s, d in sides))


def _pool_sides(image: Sequence[int], options: Options) -> Iterator[tuple[int, int, int, int]]:
    return zip(image, options["kernel"], options["stride"] or options["kernel"], options["padding"], strict=True)


def pool_sizes(image: Sequence[int], options: Options) -> list[int]:
    """How many windows there are, down and across. None starts past the image."""
    rounded = ceil if options["ceil_mode"] else floor
    return [min(rounded((n + 2 * p - k) / s) + 1, ceil((n + p) / s)) for n, k, s, p in _pool_sides(image, options)]


def pool_windows(image: Sequence[int], options: Options) -> list[list[tuple[slice, int]]]:
    """Down and across: the pixels of each window, and what an average divides by."""
    found = []
    for count, (n, k, s, p) in zip(pool_sizes(image, options), _pool_sides(image, options), strict=True):
        starts = [index * s - p for index in range(count)]
        counted = (-p, n + p) if options.get("count_include_pad") else (0, n)
        found.append([(slice(max(a, 0), min(a + k, n)), min(a + k, counted[1]) - max(a, counted[0])) for a in starts])
    return found


def _images(array: Array, options: Options) -> Array:
    """As [N, C, H, W]."""
    return np.moveaxis(array, 3, 1) if options["channels_last"] else array


def _as_given(array: Array, options: Options) -> Array:
    return np.moveaxis(array, 1, 3) if options["channels_last"] else array


def max_pool(inputs: Arrays, options: Options) -> Results:
    x = _images(inputs["x"], options)
    down, across = pool_windows(x.shape[2:], options)
    y, dx, terms = np.zeros((*x.shape[:2], len(down), len(across))), np.zeros(x.shape), np.zeros(x.shape)
    dy, (sample, channel) = _images(inputs["dy"], options) if "dy" in inputs else None, np.indices(x.shape[:2])
    for (i, (rows, _)), (j, (columns, _)) in product(enumerate(down), enumerate(across)):
        window = x[:, :, rows, columns]
        first = window.reshape(*x.shape[:2], window.shape[2] * window.shape[3]).argmax(-1)
        place = sample, channel, rows.start + first // window.shape[3], columns.start + first % window.shape[3]
        y[:, :, i, j] = x[place]
        if dy is not None:
            dx[place] += dy[:, :, i, j]
            terms[place] += np.abs(dy[:, :, i, j])
    # Nothing is rounded in y, so its scale is 0 and it must be exact.
    return {"y": Scaled(_as_given(y, options), 0), "dx": Scaled(_as_given(dx, options), largest(terms))}


def avg_pool(inputs: Arrays, options: Options) -> Results:
    x = _images(inputs["x"], options)
    down, across = pool_windows(x.shape[2:], options)
    # Each array is stacked with its magnitudes, whose results are the sizes of the terms.
    x = np.stack([x, np.abs(x)])
    y, dx = np.zeros((*x.shape[:3], len(down), len(across))), np.zeros(x.shape)
    dy = np.stack([each := _images(inputs["dy"], options), np.abs(each)]) if "dy" in inputs else None
    for (i, (rows, height)), (j, (columns, width)) in product(enumerate(down), enumerate(across)):
        y[..., i, j] = x[..., rows, columns].sum((-2, -1)) / (height * width)
        if dy is not None:
            dx[..., rows, columns] += dy[..., i, j, None, None] / (height * width)
    return {name: Scaled(_as_given(both[0], options), largest(both[1])) for name, both in (("y", y), ("dx", dx))}
