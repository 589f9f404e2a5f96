"""Converts with LiteRT, and runs on its CPU interpreter. It has an MLIR of its own, so it always runs in a worker."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.backends.protocol import Backend
from emit.errors import import_extra
from emit.mlir import bindings

_Compiled = tuple[Any, list[str], list[str]]


class LiteRt(Backend):
    title = "LiteRT"

    def __init__(self) -> None:
        # The public converter starts from PyTorch or TensorFlow. This is the layer beneath it.
        self._converter = import_extra("litert_converter.mlir._mlir_libs.converter_api_ext", "litert")
        self._ir = import_extra("litert_converter.mlir.ir", "litert")
        self._passes = import_extra("litert_converter.mlir.passmanager", "litert")
        self._runtime = import_extra("ai_edge_litert.interpreter", "litert")
        self.version = f"LiteRT {version('ai-edge-litert')}, converter {version('litert-converter')}"

    def compile(self, text: str) -> _Compiled:
        ours = bindings.parse_for_one_device(text)
        inputs, outputs = bindings.signature(bindings.entry(ours))
        names = [f"in{i}" for i in range(len(inputs))], [f"out{i}" for i in range(len(outputs))]
        config = self._converter.ConvertToTFLConfig()
        config.canonicalizing_inf_as_min_max_float = False  # Or an infinity becomes the largest number.
        context = self._ir.Context()
        self._converter.prepare_mlir_context(context)
        with context, self._ir.Location.unknown():
            module = self._ir.Module.parse(text)
            self._converter.set_signature(module.operation, "main", *names)
            self._converter.run_convert_to_tfl_passes(module, self._passes.PassManager(), config)
            flatbuffer = self._converter.export_flatbuffer_to_bytes(module.operation)
        return self._runtime.Interpreter(model_content=flatbuffer).get_signature_runner("main"), *names

    def run(self, compiled: _Compiled, buffers: Sequence[Array]) -> list[Array]:
        function, inputs, outputs = compiled
        results = function(**dict(zip(inputs, buffers, strict=True)))
        return [np.array(results[name]) for name in outputs]
