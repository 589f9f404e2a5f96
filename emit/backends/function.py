"""A back end that is one Python function."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.backends.protocol import WRONG, Backend, BackendError, refusal


class Function(Backend):
    """Calls `function(text, arrays)`. Arrays are copied both ways, since it may write to them or reuse them."""

    def __init__(self, function: Callable[[str, list[Array]], Any]) -> None:
        self._function = function

    def run(self, compiled: str, buffers: Sequence[Array]) -> list[Array]:
        try:
            results = self._function(compiled, [np.array(array) for array in buffers])
        except BackendError:
            raise
        except (Exception, SystemExit) as error:
            raise refusal(error) from error
        try:
            if isinstance(results, Mapping) or hasattr(results, "shape"):
                raise TypeError
            return [np.asarray(result).copy() for result in results]
        except (TypeError, ValueError):
            raise BackendError(f"it must return a list of arrays, not this {type(results).__name__}", WRONG) from None
