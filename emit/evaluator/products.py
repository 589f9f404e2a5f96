"""Dots and convolutions, as matrix products. They serve arrays of any type, Python objects included."""

from math import prod
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.windows import sliding
from emit.mlir.tree import Op

_PATCH_ELEMENTS = 2**23  # A convolution copies its windows into a matrix, this many elements at a time.


def _matmul(left: Array, right: Array, zero: Any) -> Array:
    if not left.shape[-1]:
        return np.full((*left.shape[:-1], right.shape[-1]), zero, left.dtype)
    product: Array = left * right if left.shape[-1] == 1 else np.matmul(left, right)
    return product


def dot_axes(op: Op) -> list[tuple[tuple[int, ...], tuple[int, ...]]]:
    """The batch axes and the summed axes of each operand of a `dot_general` or a `dot`."""
    if op.kind == "dot":
        return [((), (len(op.operands[0].shape) - 1,)), ((), (0,))]
    return [(op[f"{side}_batching_dimensions"], op[f"{side}_contracting_dimensions"]) for side in ("lhs", "rhs")]


def dot(op: Op, left: Array, right: Array, zero: Any = 0) -> Array:
    matrices, sizes = [], []
    for array, (batch, summed) in zip((left, right), dot_axes(op), strict=True):
        groups = (batch, [axis for axis in range(array.ndim) if axis not in batch + summed], summed)
        sizes.append([[array.shape[axis] for axis in group] for group in groups])
        matrices.append(array.transpose([axis for group in groups for axis in group]).reshape(*map(prod, sizes[-1])))
    if sizes[0][::2] != sizes[1][::2]:
        raise ValueError(f"operands of shapes {left.shape} and {right.shape} do not fit each other")
    product = _matmul(matrices[0], matrices[1].swapaxes(1, 2), zero)
    return product.reshape([*sizes[0][0], *sizes[0][1], *sizes[1][1]])


def convolution(op: Op, image: Array, kernel: Array, zero: Any = 0, padding: Array | None = None) -> Array:
    """`padding` is the third operand of a `dynamic_conv`."""
    image = image.transpose(op["input_batch_dimension"], *op["input_spatial_dimensions"], op["input_feature_dimension"])
    kernel = kernel.transpose(
        op["kernel_output_feature_dimension"], *op["kernel_spatial_dimensions"], op["kernel_input_feature_dimension"]
    )
    features, *taps, channels = kernel.shape
    rank, groups = len(taps), op["feature_group_count"] * op["batch_group_count"]
    # The specification reverses the window of the image, which is to reverse the kernel.
    kernel = np.flip(kernel, tuple(1 + axis for axis, flag in enumerate(op.get("window_reversal", ())) if flag))
    if op["batch_group_count"] > 1:
        image = image.reshape(groups, len(image) // groups, *image.shape[1:])
    else:
        image = np.moveaxis(image.reshape(*image.shape[:-1], groups, channels), -2, 0)

    edges = np.zeros((rank + 3, 2), int)
    edges[2:-1] = op.get("padding", 0) if padding is None else padding
    steps = [(1, 1, *(op.get(name) or [1] * rank), 1) for name in ("window_strides", "lhs_dilation", "rhs_dilation")]
    view = sliding(image, zero, (1, 1, *taps, channels), edges, *steps)
    places, length = view.shape[1 : rank + 2], prod(taps) * channels
    weights = kernel.reshape(groups, features // groups, length).swapaxes(1, 2)

    result = np.full((groups, *places, features // groups), zero, image.dtype)
    # Blocks are cut along the batch and, if one sample is too large, along its first spatial axis.
    row = max(1, groups * prod(places[2:]) * length)
    samples = max(1, _PATCH_ELEMENTS // (row * max(1, prod(places[1:2]))))
    rows = max(1, _PATCH_ELEMENTS // row)
    for sample in range(0, places[0] if result.size and length else 0, samples):
        for first in range(0, prod(places[1:2]), rows):
            block = (slice(None), slice(sample, sample + samples), slice(first, first + rows))[: rank + 2]
            patches = view[block].reshape(groups, -1, length)
            result[block] = _matmul(patches, weights, zero).reshape(result[block].shape)
    result = np.moveaxis(result, 0, -2).reshape(*places, features)
    order = [op["output_batch_dimension"], *op["output_spatial_dimensions"], op["output_feature_dimension"]]
    return result.transpose(np.argsort(order))
