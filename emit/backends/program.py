"""Any module, ours or not, verified and with its signature read."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from emit import files
from emit.backends import mlir
from emit.errors import EmitError
from emit.module import Module, TensorSpec

# A Module, MLIR text, a portable artifact, or the path of a file that holds either.
Source = Module | str | bytes | os.PathLike[str]


@dataclass(frozen=True)
class Program:
    source: str | bytes = field(repr=False)
    label: str
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    partitions: int

    @property
    def is_dynamic(self) -> bool:
        return any(isinstance(size, str) for spec in self.inputs for size in spec.shape)

    def parsed(self) -> Any:
        """A fresh copy for passes to rewrite, with its entry called @main."""
        module = mlir.parse(self.source, self.label)
        mlir.name_entry_main(module)
        return module

    def static(self, shapes: list[tuple[int, ...]]) -> Any:
        module = self.parsed()
        if self.is_dynamic:
            mlir.refine(module, shapes)
        return module


def read_program(source: Source, label: str = "the module") -> Program:
    if isinstance(source, os.PathLike):
        label = str(source)
        is_artifact = files.read_bytes(source, len(mlir.BYTECODE_MAGIC)) == mlir.BYTECODE_MAGIC
        source = files.read_bytes(source) if is_artifact else files.read_text(source)
    if isinstance(source, str) and source.endswith((".mlir", ".mlirbc")) and "\n" not in source:
        raise EmitError(f"a str is read as MLIR text; for the file, give pathlib.Path({source!r})")
    content = source.text if isinstance(source, Module) else source
    module = mlir.parse(content, label)
    inputs, outputs = mlir.signature(mlir.entry(module, label))
    if isinstance(source, Module):  # It knows which dynamic sizes are the same, and the text does not.
        inputs, outputs = source.inputs, source.outputs
    return Program(content, label, inputs, outputs, mlir.partitions(module))


def read_file(file: files.PathLike | Module) -> Program:
    """For a `file` argument, where a str is a path."""
    return read_program(file if isinstance(file, Module) else Path(file), "the given module")


def to_ir(module: Module, context: Any = None) -> Any:
    """The module as a `jaxlib.mlir.ir.Module`, in `context`, or the active one, or a new one."""
    return mlir.parse(module.text, context=context or mlir.active_context())


def to_portable(module: Module, version: str = "current") -> bytes:
    """The module as a portable artifact that consumers of that StableHLO version can read."""
    return mlir.portable(mlir.parse(module.text), version)
