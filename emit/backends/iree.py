"""Compiles with IREE for this CPU. Dynamic sizes stay dynamic, so one compilation serves them all."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from emit.arrays.types import Array, numpy_type
from emit.errors import UnsupportedError, import_extra
from emit.mlir import bindings
from emit.mlir.program import Program

# By default IREE turns f64 into f32, signature and all.
FLAGS = ("--iree-llvmcpu-target-cpu=host", "--iree-input-demote-f64-to-f32=false")


def compile_module(module: Any) -> bytes:
    compiler = import_extra("iree.compiler", "iree")
    bindings.inline_composites(module)
    try:
        return bytes(
            compiler.compile_str(
                str(module), input_type="stablehlo", target_backends=["llvm-cpu"], extra_args=list(FLAGS)
            )
        )
    except compiler.CompilerToolError as error:
        cause = re.search(r"error: (.{1,200})", str(error))
        raise UnsupportedError(f"IREE cannot compile this module: {cause[1] if cause else 'it crashed'}") from None


@cache
def _config() -> Any:
    return import_extra("iree.runtime", "iree").Config("local-sync")


def load(binary: bytes, program: Program) -> Callable[[Sequence[Array]], list[Array]]:
    runtime = import_extra("iree.runtime", "iree")
    context = runtime.SystemContext(config=_config())
    module = runtime.VmModule.copy_buffer(context.instance, binary)
    context.add_vm_module(module)

    def run(arrays: Sequence[Array]) -> list[Array]:
        try:
            results = context.modules[module.name]["main"](*arrays)
            results = results if isinstance(results, tuple | list) else [results]
            return [_copied(result, spec.dtype) for result, spec in zip(results, program.outputs, strict=True)]
        except (RuntimeError, ValueError, IndexError) as error:
            raise UnsupportedError(f"IREE cannot run this module: {str(error).splitlines()[0]}") from None

    return run


def _copied(result: Any, dtype: str) -> Array:
    return np.array(result.to_host()) if all(result.shape) else np.empty(result.shape, numpy_type(dtype))
