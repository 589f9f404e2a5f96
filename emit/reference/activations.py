"""Each activation as (f, f′, f″). The second derivative sets the error bound of the first."""

import numpy as np
from scipy.special import erfcx, expit

from emit.reference.arrays import Array

Derivatives = tuple[Array, Array, Array]


def _finite(x: Array) -> Array:
    """Every gate is 0 or 1 in float64 long before this, and the limits at ±inf then come out right."""
    return np.clip(x, -1e4, 1e4)


def _gated(x: Array, gate: Array, gate_1: Array, gate_2: Array) -> Derivatives:
    """The product rule for x·gate(x), from the gate and its two derivatives."""
    z = _finite(x)
    return np.where(x > 0, x, z) * gate, gate + z * gate_1, 2 * gate_1 + z * gate_2


def sigmoid(x: Array) -> Derivatives:
    rising, falling = expit(x), expit(-x)
    slope = rising * falling
    return rising, slope, slope * (falling - rising)


def swish(x: Array) -> Derivatives:
    return _gated(x, *sigmoid(x))


def gelu(x: Array) -> Derivatives:
    z, c, k = _finite(x), np.sqrt(8 / np.pi), 0.044715
    square = z * z
    inner_1 = c * (1 + 3 * k * square)
    outer, outer_1, outer_2 = sigmoid(c * z * (1 + k * square))
    return _gated(x, outer, outer_1 * inner_1, outer_2 * inner_1 * inner_1 + outer_1 * (6 * c * k) * z)


def gelu_erf(x: Array) -> Derivatives:
    z = _finite(x)
    gaussian = np.exp(-z * z / 2)
    # Not ndtr, which forms 1 − erf near x = −1.4, and there uses up most of the f64 bound by itself.
    tail, density = gaussian * erfcx(np.abs(z) / np.sqrt(2)) / 2, gaussian / np.sqrt(2 * np.pi)
    return _gated(x, np.where(z < 0, tail, 1 - tail), density, -z * density)


def tanh(x: Array) -> Derivatives:
    decay = np.exp(-2 * np.abs(_finite(x)))
    value, slope = np.tanh(x), 4 * decay / (1 + decay) ** 2
    return value, slope, -2 * value * slope


def _between(x: Array, low: float, high: float) -> Array:
    return np.asarray((x > low) & (x < high), dtype=np.float64)


def relu(x: Array) -> Derivatives:
    return np.maximum(x, 0), np.asarray(x > 0, dtype=np.float64), np.zeros_like(x)


def relu6(x: Array) -> Derivatives:
    return np.clip(x, 0, 6), _between(x, 0, 6), np.zeros_like(x)


def hard_sigmoid(x: Array) -> Derivatives:
    return np.clip(x + 3, 0, 6) / 6, _between(x, -3, 3) / 6, np.zeros_like(x)


def hard_swish(x: Array) -> Derivatives:
    return _gated(x, *hard_sigmoid(x))
