"""What a stored matrix stands for. It serves float64 arrays and arrays of SymPy's symbols alike."""

from typing import Any

import numpy as np

from emit.reference.arrays import Arrays

_HALF_GROUP = 16


def matrix(inputs: Arrays, name: str, weights: str, width: int) -> Any:
    stored = inputs[name]
    if weights == "int8":
        return stored * inputs[f"{name}_scale"][:, None]
    if weights != "int4":
        return stored
    rows, groups = (scales := inputs[f"{name}_scale"]).shape
    packed = stored.reshape(rows, groups, _HALF_GROUP)
    levels = np.concatenate([packed % 16, packed // 16], -1) - 8
    return (levels * scales[..., None]).reshape(rows, groups * 2 * _HALF_GROUP)[:, :width]
