"""Products, factorisations, transforms, batch norm and top-k. Their operands come widened: floats as float64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.evaluator import products
from emit.evaluator.elementwise import converted
from emit.evaluator.numbers import total_order
from emit.mlir.tree import Op

_EXACT_IN_FLOAT64 = 2**53


def multiplied(op: Op, left: Array, right: Array, padding: Array | None = None) -> Array:
    """A dot, an einsum or a convolution."""
    if op.kind == "einsum":
        return np.asarray(np.einsum(op["einsum_config"], left, right, optimize=True))
    if op.kind.startswith("dot"):
        return products.dot(op, left, right)
    return products.convolution(op, left, right, padding=padding)


def _product(op: Op, operands: list[Array]) -> list[Array]:
    left, right = (
        each if each.dtype == np.float32 else converted(each, op.results[0].element) for each in operands[:2]
    )
    if left.dtype.kind in "iu" and left.size and right.size:
        # NumPy multiplies integer matrices slowly, so BLAS does it wherever float64 is exact.
        largest = [max(int(each.max()), -int(each.min())) for each in (left, right)]
        if largest[0] * largest[1] * right.size < _EXACT_IN_FLOAT64:
            return [multiplied(op, left.astype(float), right.astype(float), *operands[2:]).astype(np.int64)]
    return [multiplied(op, left, right, *operands[2:])]


def _adjoint(matrix: Array) -> Array:
    return np.conj(matrix.swapaxes(-1, -2))


def _cholesky(op: Op, operands: list[Array]) -> list[Array]:
    """The other triangle is zero. A matrix that is not positive definite gives NaN."""
    matrices = operands[0] if op.get("lower") else _adjoint(operands[0])
    factors = np.empty_like(matrices)
    for index in np.ndindex(*matrices.shape[:-2]):
        try:
            factors[index] = np.linalg.cholesky(matrices[index])
        except np.linalg.LinAlgError:
            factors[index] = np.nan
    return [factors if op.get("lower") else _adjoint(factors)]


def _triangular_solve(op: Op, operands: list[Array]) -> list[Array]:
    (a, b), lower = operands, op["lower"]
    if op["transpose_a"] != "NO_TRANSPOSE":
        a, lower = _adjoint(a) if op["transpose_a"] == "ADJOINT" else a.swapaxes(-1, -2), not lower
    if not op["left_side"]:
        a, b, lower = a.swapaxes(-1, -2), b.swapaxes(-1, -2), not lower
    x, size = np.zeros(b.shape, b.dtype), a.shape[-1]
    for row in range(size) if lower else reversed(range(size)):
        known = slice(0, row) if lower else slice(row + 1, size)
        rest = b[..., row, :] - (a[..., row, None, known] @ x[..., known, :])[..., 0, :]
        x[..., row, :] = rest if op["unit_diagonal"] else rest / a[..., row, row, None]
    return [x if op["left_side"] else x.swapaxes(-1, -2)]


def _fft(op: Op, operands: list[Array]) -> list[Array]:
    transforms: dict[str, Any] = {
        "FFT": np.fft.fftn,
        "IFFT": np.fft.ifftn,
        "RFFT": np.fft.rfftn,
        "IRFFT": np.fft.irfftn,
    }
    if not operands[0].size:
        return [np.zeros([size or 0 for size in op.results[0].shape])]
    lengths = op["fft_length"]
    return [transforms[op["fft_type"]](operands[0], lengths, range(-len(lengths), 0))]


def _batch_norm(op: Op, operands: list[Array]) -> list[Array]:
    axes = tuple(axis for axis in range(operands[0].ndim) if axis != op["feature_index"])
    x, scale, *rest = (np.expand_dims(each, axes) if each.ndim == 1 else each for each in operands)
    if op.kind == "batch_norm_grad":
        mean, variance, dy = rest
        deviation = np.sqrt(variance + op["epsilon"])
        normal = (x - mean) / deviation
        dx = dy - dy.mean(axes, keepdims=True) - normal * (dy * normal).mean(axes, keepdims=True)
        return [dx * scale / deviation, (dy * normal).sum(axes), dy.sum(axes)]
    mean, variance = rest[1:] or (x.mean(axes, keepdims=True), x.var(axes, keepdims=True))
    y = (x - mean) / np.sqrt(variance + op["epsilon"]) * scale + rest[0]
    return [y, mean.ravel(), variance.ravel()][: len(op.results)]


def top_k(array: Array, k: int) -> list[Array]:
    """Floats are in their total order, and the first of equal elements comes first."""
    keys = total_order(array, "f64") if array.dtype.kind == "f" else array
    order = np.argsort(~keys, axis=-1, kind="stable")[..., :k]
    return [np.take_along_axis(array, order, -1), order]


PRODUCTS = ("dot", "dot_general", "einsum", "convolution", "dynamic_conv")
ALGEBRA: dict[str, Callable[[Op, list[Array]], list[Array]]] = {
    **dict.fromkeys(PRODUCTS, _product),
    **dict.fromkeys(("batch_norm_grad", "batch_norm_inference", "batch_norm_training"), _batch_norm),
    "cholesky": _cholesky,
    "fft": _fft,
    "top_k": lambda op, operands: top_k(operands[0], op["k"]),
    "triangular_solve": _triangular_solve,
    "unary_einsum": lambda op, operands: [np.asarray(np.einsum(op["einsum_config"], operands[0]))],
}
