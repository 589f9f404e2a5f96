"""Matrices to and from the forms that `ops/storage.py` describes."""

from collections.abc import Sequence

import numpy as np

from emit.arrays.types import Array, numpy_type, stored_as
from emit.ir.types import static_sizes
from emit.ops.storage import GROUP, storage

_BLOCK = 2**16  # Elements at a time, so that every temporary stays in the cache.
# The levels at which a group's largest weight is tried. Past -8 it is clipped, which buys the others finer steps.
_REACHES = (-8.0, -7.0, -7.5, -8.5, -9.0)


def stored_matrix(matrix: Array, weights: str) -> list[Array]:
    """[outputs, inputs] as `weights` stores it. A weight that is not finite makes NaN of the scale that it shares."""
    if weights not in ("int8", "int4"):
        return [stored_as(matrix, weights)]
    outputs, inputs = matrix.shape
    specs = storage(outputs, inputs, weights)
    levels, scales = (np.zeros(static_sizes(spec.shape), numpy_type(spec.dtype or "f32")) for spec in specs)
    quantize, rows = _int8 if weights == "int8" else _int4, max(1, _BLOCK // (inputs or 1))
    with np.errstate(all="ignore"):
        for start in range(0, outputs if inputs else 0, rows):
            block = slice(start, start + rows)
            levels[block], scales[block] = quantize(np.ascontiguousarray(matrix[block], np.float32))
    return [levels, scales]


def restored_matrix(parts: Sequence[Array], weights: str, inputs: int) -> Array:
    """The float64 matrix that the stored `parts` stand for."""
    if weights == "int8":
        return np.asarray(parts[0] * parts[1].astype(np.float64)[:, None])
    if weights == "int4":
        outputs, groups = parts[1].shape
        packed = parts[0].reshape(outputs, groups, GROUP // 2)
        levels = np.concatenate([packed & 15, packed >> 4], axis=-1).astype(np.int8) - 8
        whole = levels * parts[1].astype(np.float64)[..., None]
        return np.asarray(whole.reshape(outputs, groups * GROUP)[:, :inputs])
    return parts[0].astype(np.float64)


def _int8(rows: Array) -> tuple[Array, Array]:
    scales = _finite_or_nan(np.abs(rows).max(axis=1) / 127)
    return _levels(rows, scales[:, None], -127, 127), scales


def _int4(rows: Array) -> tuple[Array, Array]:
    """Each group takes the scale, of either sign, with the least squared error among a few least-squares fits."""
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % GROUP)))
    groups = np.ascontiguousarray(padded.reshape(-1, GROUP).T)  # NumPy is slow along a short last axis.
    low, high = groups.min(axis=0), groups.max(axis=0)
    peak = np.where(-low > high, low, high)
    unit = groups / np.where(peak == 0, 1, peak)
    best, step = np.zeros_like(peak), np.zeros_like(peak)
    for reach in _REACHES:
        levels = np.rint(unit * reach).clip(-8, 7)
        overlap = np.einsum("ig,ig->g", levels, unit)
        fit = overlap / np.einsum("ig,ig->g", levels, levels)
        better = fit * overlap > best
        best, step = np.where(better, fit * overlap, best), np.where(better, fit, step)
    scales = stored_as(_finite_or_nan(step * peak), "bf16")
    nibbles = (_levels(groups, scales.astype(np.float32), -8, 7) + 8).astype(np.uint8)
    packed = nibbles[: GROUP // 2] | nibbles[GROUP // 2 :] << 4
    return packed.T.reshape(len(rows), -1), scales.reshape(len(rows), -1)


def _levels(values: Array, scales: Array, least: int, greatest: int) -> Array:
    """Where the scale is 0 or NaN, any level will do."""
    usable = np.abs(scales) > 0
    levels: Array = np.rint(values / np.where(usable, scales, 1)).clip(least, greatest)
    return levels if usable.all() else np.where(usable, levels, 0)


def _finite_or_nan(scales: Array) -> Array:
    return np.where(np.isfinite(scales), scales, np.nan)
