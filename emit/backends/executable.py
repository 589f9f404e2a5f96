"""One way to run a module on any back end."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from emit import parsers
from emit.arrays import memory
from emit.arrays.binding import bind
from emit.arrays.types import Array, numpy_type
from emit.backends import BACKENDS, iree
from emit.errors import EmitError, UnsupportedError
from emit.ir.types import is_static, known_elements
from emit.mlir import bindings
from emit.mlir.program import Program, Source, read_program

Inputs = Mapping[str, Any] | Sequence[Any]
_Runner = Callable[[Sequence[Array]], list[Array]]


class Executable:
    """A module on a back end. Calling it checks the inputs, and gives the results by name.

    It compiles on the first call, and for each new size of a dynamic module (IREE only once).
    """

    def __init__(self, module: Source | Program, backend: str = "pjrt", device: str = "cpu") -> None:
        self._program = module if isinstance(module, Program) else read_program(module)
        self._backend = check_backend(backend, device)
        self._device = device
        self._runners: dict[tuple[tuple[int, ...], ...], _Runner] = {}
        self._dynamic_runner: _Runner | None = None
        self.inputs, self.outputs = self._program.inputs, self._program.outputs
        if self._program.partitions > 1 and self._backend != "pjrt":
            raise UnsupportedError(f"{backend} cannot run a data-parallel module; use pjrt")
        if device == "cpu":
            static = [spec for spec in (*self.inputs, *self.outputs) if is_static(spec.shape)]
            memory.require(sum(known_elements(s.shape) * numpy_type(s.dtype).itemsize for s in static), "this module")

    def __call__(self, inputs: Inputs) -> dict[str, Array]:
        arrays = bind(self.inputs, inputs)
        shapes = tuple(array.shape for array in arrays)
        if shapes not in self._runners:
            self._runners[shapes] = self._prepare(list(shapes))
        return {spec.name: y for spec, y in zip(self.outputs, self._runners[shapes](arrays), strict=True)}

    def _prepare(self, shapes: list[tuple[int, ...]]) -> _Runner:
        # Imported here, since PJRT brings in all of JAX and the other two do not need it.
        if self._backend == "pjrt":
            from emit.backends import pjrt

            return pjrt.prepare(self._program, shapes, self._device)
        if self._backend == "interpreter":
            from emit.backends import interpreter

            return interpreter.prepare(self._program, shapes)
        # Refining also checks that the sizes agree, which IREE's kernels take on trust.
        static = self._program.static(shapes)
        if not self._program.is_dynamic or "dynamic_reshape" in bindings.plain_text(self._program.parsed()):
            return iree.load(iree.compile_module(static), self._program)
        if self._dynamic_runner is None:
            self._dynamic_runner = iree.load(iree.compile_module(self._program.parsed()), self._program)
        return self._dynamic_runner


def check_backend(backend: str, device: str) -> str:
    name = parsers.one_of("backend", BACKENDS)(backend)
    if name != "pjrt" and device != "cpu":
        raise EmitError(f"{name} runs on the CPU only; leave out device, or use the pjrt backend")
    return name


def run(module: Source, inputs: Inputs, *, backend: str = "pjrt", device: str = "cpu") -> dict[str, Array]:
    """Run a module once. `inputs` are arrays, by name or in order. A str is MLIR text; a Path is a file."""
    return Executable(module, backend, device)(inputs)
