"""Our own NumPy evaluator, as a back end. It computes in the module's own types."""

from collections.abc import Sequence

import numpy as np

from emit.arrays.types import Array
from emit.backends.protocol import Backend
from emit.evaluator.evaluate import evaluate
from emit.mlir.tree import Tree, read_tree


class Evaluator(Backend):
    title = "the NumPy evaluator"
    version = f"NumPy {np.__version__}"

    def compile(self, text: str) -> Tree:
        return read_tree(text)

    def run(self, compiled: Tree, buffers: Sequence[Array]) -> list[Array]:
        return [np.array(result) for result in evaluate(compiled, buffers)]
