"""StableHLO's reference interpreter. It aborts on an op it lacks, so it runs in a process of its own."""

import atexit
import pickle
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from jaxlib.mlir import ir
from jaxlib.mlir.dialects import stablehlo

from emit.arrays.types import Array, numpy_type
from emit.errors import UnsupportedError
from emit.mlir import bindings
from emit.mlir.program import Program


class _Worker:
    """One child process, started when first needed and again after it dies."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()
        atexit.register(self._stop)

    def evaluate(self, text: str, arrays: Sequence[Array]) -> list[Array]:
        with self._lock:
            process = self._process or self._start()
            assert process.stdin and process.stdout
            try:
                pickle.dump((text, list(arrays)), process.stdin)
                process.stdin.flush()
                results: list[Array] = pickle.load(process.stdout)
            except (EOFError, OSError):
                process.wait()
                self._log.seek(0)
                lines = self._log.read().decode(errors="replace").strip().splitlines() or ["it aborted"]
                self._stop()
                cause = next((line for line in lines if "error" in line.lower()), lines[-1])
                raise UnsupportedError(f"the interpreter cannot run this module: {cause[:300]}") from None
            except BaseException:
                self._stop()  # Interrupted: its next answer would be to this question.
                raise
            return results

    def _start(self) -> "subprocess.Popen[bytes]":
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-m", __name__]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=self._log)
        return self._process

    def _stop(self) -> None:
        if self._process:
            with suppress(OSError), self._log, self._process:
                self._process.kill()
            self._process = None


_WORKER = _Worker()


def prepare(program: Program, shapes: list[tuple[int, ...]]) -> Callable[[Sequence[Array]], list[Array]]:
    module = program.static(shapes)
    bindings.inline_composites(module)
    if "chlo." in str(module):  # Only then, as lowering also simplifies, and we want the ops as written.
        bindings.lower_chlo(module)
    _return_bf16_as_bits(module)
    text, types = str(module), [numpy_type(spec.dtype) for spec in program.outputs]
    return lambda arrays: [y.view(type) for y, type in zip(_WORKER.evaluate(text, arrays), types, strict=True)]


def _return_bf16_as_bits(module: Any) -> None:
    """The bindings cannot turn a bf16 attribute into an array."""
    function = bindings.entry(module)
    block = bindings.body(function)
    end = list(block.operations)[-1]
    with module.context, ir.Location.unknown(), ir.InsertionPoint(end):
        for index, value in enumerate(end.operands):
            if isinstance(value.type.element_type, ir.BF16Type):
                bits = ir.RankedTensorType.get(value.type.shape, ir.IntegerType.get_signless(16))
                end.operands[index] = stablehlo.bitcast_convert(bits, value)
        type = ir.FunctionType.get([a.type for a in block.arguments], [value.type for value in end.operands])
        function.attributes["function_type"] = ir.TypeAttr.get(type)


def _serve() -> None:
    context = bindings.prepare_context()
    while True:  # Until the parent stops this process, or goes away and the read fails.
        text, arrays = pickle.load(sys.stdin.buffer)
        with context, ir.Location.unknown():
            module = ir.Module.parse(text)
            arguments = [
                ir.DenseElementsAttr.get(a.view(np.uint16), type=ir.BF16Type.get())
                if a.dtype == numpy_type("bf16")
                else ir.DenseElementsAttr.get(a)
                for a in arrays
            ]
            results = [np.array(y).reshape(y.type.shape) for y in stablehlo.eval_module(module, arguments)]
        pickle.dump(results, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    _serve()
