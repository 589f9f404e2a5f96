"""Weights on which 16-bit rounding does little to a network of batch norms and ReLUs.

With random weights each such layer amplifies a disturbance, and every unit that it takes across a corner changes the
gradient by a jump. A dozen layers on, a right gradient is no nearer to the truth than zeros are.
"""

from itertools import pairwise

import numpy as np

from emit.inputs.tokens import Arrays
from emit.models.network import Network

_WITH_CORNERS = ("relu", "relu6", "hard_swish")
# In spreads of a unit. A large one keeps most units on. A small one leaves enough off that a bias has a gradient.
BIASES = (1.6, 0.75, 2, 1.25, 1.6, 0.75, 2, 1.25)
_OTHER_TAPS = 1 / 4
_ROOTS_OF_EPS = 2  # With a variance this near its eps, the size of the weights before a norm has a gradient.


def has_corners(net: Network) -> bool:
    return any(call.op in _WITH_CORNERS for call in net.calls)


def is_chaotic(net: Network) -> bool:
    return has_corners(net) and any(call.op == "batch_norm" for call in net.calls)


def near_identity(drawn: Arrays, net: Network, bias: float) -> Arrays:
    """Each convolution before a batch norm mostly copies a channel, and the images differ by more than their noise."""
    made: Arrays = {}
    norms = {call.parameters[0]: call for call in net.calls if call.op == "batch_norm"}
    capped = {call for call, following in pairwise(net.calls) if following.op == "relu6"}
    for before, parameter in pairwise(net.parameters):
        if (norm := norms.get(parameter.name)) and len(before.shape) == 4:
            kernel = drawn[before.name] * _OTHER_TAPS
            outputs, inputs, height, width = kernel.shape
            kernel[np.arange(outputs), np.arange(outputs) % inputs, height // 2, width // 2] = 1
            made[before.name] = kernel * _ROOTS_OF_EPS * norm.options["eps"] ** 0.5
            gain, shift = norm.parameters
            made[gain] = 1 + np.tanh(4 * (drawn[gain] - 1)) / 8
            made[shift] = made[gain] * bias
            if norm in capped:  # Every other channel works at the upper corner.
                made[shift][1::2] = 6 - made[shift][1::2]
    for name in (name for name in net.inputs if drawn[name].ndim == 4):
        made[name] = drawn[name] / 2 + np.arange(len(drawn[name])).reshape(-1, 1, 1, 1) % 2
    return made
