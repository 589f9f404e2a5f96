"""A rendered module, as callers receive it."""

from dataclasses import dataclass, field

from emit import files
from emit.ir.statements import Function, Port
from emit.ir.types import Shape, format_shape, public_size


@dataclass(frozen=True)
class TensorSpec:
    """A named argument or result. A dynamic size is a string: its name, or "?"."""

    name: str
    shape: Shape
    dtype: str

    def __str__(self) -> str:
        return f"{self.name}: {format_shape(self.shape)} {self.dtype}"


@dataclass(frozen=True)
class Module:
    """StableHLO text, and the signature of its entry function, `symbol`."""

    text: str = field(repr=False)
    inputs: tuple[TensorSpec, ...]
    outputs: tuple[TensorSpec, ...]
    symbol: str = "main"
    _functions: tuple[str, ...] = field(default=(), repr=False, compare=False)

    @property
    def functions(self) -> str:
        """The functions alone, to splice into a host module."""
        return "\n\n".join(self._functions) + "\n"

    def write(self, path: files.PathLike) -> bool:
        """Save the text atomically. Returns False, and touches nothing, if the file already holds it."""
        return files.write(path, self.text)

    def __str__(self) -> str:
        return self.text


def signature(function: Function) -> tuple[tuple[TensorSpec, ...], tuple[TensorSpec, ...]]:
    return tuple(map(_spec, function.arguments)), tuple(map(_spec, function.results))


def _spec(port: Port) -> TensorSpec:
    return TensorSpec(port.name, tuple(map(public_size, port.node.type.shape)), port.node.type.dtype)
