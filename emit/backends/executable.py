"""One way to run a module on any back end."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from emit.arrays import memory
from emit.arrays.binding import check_signature, fitted, in_order, misfit, native
from emit.arrays.types import Array, numpy_type
from emit.backends.protocol import WRONG, BackendError, guarded
from emit.backends.runner import BackendChoice, Runner, choose
from emit.errors import EmitError
from emit.ir.types import is_static, known_elements
from emit.mlir import bindings
from emit.mlir.program import Program, Source, read_program
from emit.text.module import TensorSpec

Inputs = Mapping[str, Any] | Sequence[Any]
_Shapes = tuple[tuple[int, ...], ...]


class Buffer:
    """A tensor that stays on a back end's device. `get` or `numpy.asarray` copies it out."""

    def __init__(self, runner: Runner, held: Any, spec: TensorSpec) -> None:
        self._runner, self._held, self._spec = runner, held, spec
        self._donated = False
        self.dtype = numpy_type(spec.dtype)
        # Refining leaves a size open only where it depends on the data.
        self.shape: tuple[Any, ...] = spec.shape if is_static(spec.shape) else self._fetch().shape

    def get(self) -> Array:
        return self._fetch().copy()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.get(), dtype)

    def __repr__(self) -> str:
        return f"<Buffer {self._spec}, on {self._runner}>"

    def _use(self) -> Any:
        if self._donated:
            raise EmitError(f"the buffer {self._spec.name!r} was donated to an earlier run; use that run's result")
        return self._held

    def _fetch(self) -> Array:
        held = self._use()
        with _blamed(self._runner, "run"):
            array = native(np.asarray(self._runner.backend.get(held)), self.dtype)
            if fault := misfit(self._spec, array, {}):
                raise BackendError(f"result {fault}", WRONG)
        return array


class Executable:
    """A module on a back end. Calling it checks the inputs, and gives the results by name, as NumPy arrays.

    `put` and `run` do the same with buffers that stay on the device. It compiles on the first call, and for
    each new size of a dynamic module unless the back end takes dynamic sizes.
    """

    def __init__(
        self,
        module: Source | Program,
        backend: BackendChoice = "pjrt",
        device: str = "cpu",
        *,
        backend_command: str | None = None,
        timeout: float | None = None,
    ) -> None:
        self._program = module if isinstance(module, Program) else read_program(module)
        self._runner = choose(backend, device, backend_command, timeout)
        self._compiled: dict[_Shapes, tuple[Any, tuple[TensorSpec, ...]]] = {}
        self._dynamic: list[Any] | None = None  # The one compilation for all sizes; empty if there is none.
        self.inputs, self.outputs = self._program.inputs, self._program.outputs
        if self._runner.device == "cpu":
            static = [spec for spec in (*self.inputs, *self.outputs) if is_static(spec.shape)]
            memory.require(sum(known_elements(s.shape) * numpy_type(s.dtype).itemsize for s in static), "this module")

    def __call__(self, inputs: Inputs) -> dict[str, Array]:
        return {name: buffer._fetch() for name, buffer in self.run(inputs).items()}

    def put(self, inputs: Mapping[str, Any]) -> dict[str, Buffer]:
        """Copy to the device those of `inputs` that the module takes. Any module on this back end can use them."""
        buffers = {}
        for spec in (spec for spec in self.inputs if spec.name in inputs):
            value = self._usable(spec, inputs[spec.name])
            check_signature([spec], [value])
            if not isinstance(value, Buffer):  # A copy, since a back end on the CPU may keep the array's own memory.
                value = Buffer(self._runner, self._put(value.copy()), TensorSpec(spec.name, value.shape, spec.dtype))
            buffers[spec.name] = value
        return buffers

    def run(self, inputs: Inputs) -> dict[str, Buffer]:
        """Run on buffers, arrays or both. A buffer given for a donated argument cannot be used again."""
        values = [
            self._usable(spec, each) for spec, each in zip(self.inputs, in_order(self.inputs, inputs), strict=True)
        ]
        check_signature(self.inputs, values)
        donated = [each for index in self._program.donated if isinstance(each := values[index], Buffer)]
        for buffer in donated:
            if sum(each is buffer for each in values) > 1:
                raise EmitError(f"the buffer {buffer._spec.name!r} is donated, and so can be given only once")
        compiled, specs = self._compile(tuple(value.shape for value in values))
        held = [value._use() if isinstance(value, Buffer) else self._put(value) for value in values]
        for buffer in donated:
            buffer._donated, buffer._held = True, None
        with _blamed(self._runner, "run"):
            results = list(self._runner.backend.run(compiled, held))
            if len(results) != len(specs):
                raise BackendError(f"it gave {len(results)} results, and the module has {len(specs)}", WRONG)
        return {spec.name: Buffer(self._runner, result, spec) for spec, result in zip(specs, results, strict=True)}

    def _usable(self, spec: TensorSpec, value: Any) -> Array | Buffer:
        """A buffer of another back end goes through the host."""
        if isinstance(value, Buffer) and value._runner.home == self._runner.home:
            value._use()
            return value
        return fitted(spec, value)

    def _put(self, array: Array) -> Any:
        with _blamed(self._runner, "run"):
            return self._runner.backend.put(array)

    def _compile(self, shapes: _Shapes) -> tuple[Any, tuple[TensorSpec, ...]]:
        if shapes not in self._compiled:
            # Refining also checks that the sizes agree, which dynamic kernels take on trust.
            static = self._program.static(list(shapes))
            refined = bindings.signature(bindings.entry(static))[1]
            specs = tuple(TensorSpec(a.name, b.shape, b.dtype) for a, b in zip(self.outputs, refined, strict=True))
            (compiled,) = self._compile_dynamic() or [self._compile_text(str(static))]
            self._compiled[shapes] = compiled, specs
        return self._compiled[shapes]

    def _compile_dynamic(self) -> list[Any]:
        if self._dynamic is None:
            self._dynamic = []
            if self._program.is_dynamic and self._runner.backend.takes_dynamic_sizes:
                with suppress(BackendError):
                    self._dynamic = [self._compile_text(str(self._program.parsed()))]
        return self._dynamic

    def _compile_text(self, text: str) -> Any:
        with _blamed(self._runner, "compile"):
            return self._runner.backend.compile(text)


@contextmanager
def _blamed(runner: Runner, action: str) -> Iterator[None]:
    """Name the back end in its failure, and keep what it printed."""
    backend = runner.backend
    try:
        with guarded():
            yield
    except BackendError as error:
        failed = "gave wrong results" if error.outcome == WRONG else f"cannot {action} this module"
        message = f"{backend.title or runner.name} {failed}: {error}"
        raise BackendError(message, error.outcome, error.output or backend.output) from error.__cause__


def check_backend(backend: str, device: str) -> str:
    return choose(backend, device).name


def run(
    module: Source,
    inputs: Inputs,
    *,
    backend: BackendChoice = "pjrt",
    device: str = "cpu",
    backend_command: str | None = None,
    timeout: float | None = None,
) -> dict[str, Array]:
    """Run a module once. `inputs` are arrays, by name or in order. A str is MLIR text; a Path is a file."""
    return Executable(module, backend, device, backend_command=backend_command, timeout=timeout)(inputs)
