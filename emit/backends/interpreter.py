"""StableHLO's reference interpreter. It aborts on an op that it lacks, so it always runs in a worker."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from emit.arrays.types import Array, numpy_type
from emit.backends.protocol import Backend
from emit.mlir import bindings

_Compiled = tuple[Any, list[np.dtype[Any]]]


class Interpreter(Backend):
    title = "the interpreter"
    version = f"StableHLO {stablehlo.get_current_version()}, jaxlib {version('jaxlib')}"

    def compile(self, text: str) -> _Compiled:
        module = bindings.parse_for_one_device(text)
        types = [numpy_type(spec.dtype) for spec in bindings.signature(bindings.entry(module))[1]]
        bindings.inline_composites(module)
        bindings.lower_chlo(module)
        with module.context, ir.Location.unknown():
            _fold_empty_products(module)
            _return_bf16_as_bits(bindings.entry(module))
        return module, types

    def run(self, compiled: _Compiled, buffers: Sequence[Array]) -> list[Array]:
        module, types = compiled
        # A context keeps every attribute for good, so the tensors of each run go in one that is thrown away.
        module = bindings.parse(str(module), context=bindings.prepare_context())
        with module.context, ir.Location.unknown():
            results = stablehlo.eval_module(module, [_attribute(array) for array in buffers])
        return [np.array(y).reshape(y.type.shape).view(type) for y, type in zip(results, types, strict=True)]


def _attribute(array: Array) -> Any:
    if array.dtype == numpy_type("bf16"):
        return ir.DenseElementsAttr.get(array.view(np.uint16), type=ir.BF16Type.get())
    return ir.DenseElementsAttr.get(array, signless=array.dtype.kind != "u")


def _return_bf16_as_bits(function: Any) -> None:
    """The bindings cannot turn a bf16 attribute into an array."""
    results = bindings.results(function)
    with ir.InsertionPoint.at_block_terminator(bindings.body(function)):
        for index, value in enumerate(results):
            if isinstance(value.type.element_type, ir.BF16Type):
                bits = ir.RankedTensorType.get(value.type.shape, ir.IntegerType.get_signless(16))
                results[index] = stablehlo.bitcast_convert(bits, value)
    bindings.set_results(function, results)


def _fold_empty_products(module: Any) -> None:
    """A sum of no products is 0, and the interpreter aborts on one."""
    for op in bindings.all_ops(module):
        if op.name == "stablehlo.dot_general" and 0 in op.operands[0].type.shape:
            type = op.result.type
            with ir.InsertionPoint(op):
                zeros = stablehlo.constant(_attribute(np.zeros(type.shape, numpy_type(str(type.element_type)))))
            op.result.replace_all_uses_with(zeros)
            op.erase()
