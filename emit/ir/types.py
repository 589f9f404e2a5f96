"""Element types, shapes and tensor types."""

from collections.abc import Iterable
from math import prod
from typing import NamedTuple

# A size is a number, or a symbol that stands for a size known only at run time.
Size = int | str
Shape = tuple[Size, ...]
Axes = tuple[int, ...]

FLOAT_TYPES = ("f32", "f16", "bf16", "f64")
NARROW_TYPES = ("f16", "bf16")


class FormulaError(Exception):
    """A template asked for something that has no meaning, such as adding unrelated shapes."""


class TensorType(NamedTuple):
    shape: Shape
    dtype: str


def compute_type(dtype: str) -> str:
    """The type that arithmetic on `dtype` is done in."""
    return "f32" if dtype in NARROW_TYPES else dtype


def is_static(shape: Iterable[Size]) -> bool:
    return all(isinstance(size, int) for size in shape)


def static_sizes(shape: Iterable[Size]) -> tuple[int, ...]:
    """The sizes of a shape that has to be static."""
    sizes = tuple(shape)
    numbers = tuple(size for size in sizes if isinstance(size, int))
    if len(numbers) != len(sizes):
        raise FormulaError(f"this step needs static sizes, and got {format_shape(sizes)}")
    return numbers


def known_elements(shape: Iterable[Size]) -> int:
    """The product of the sizes that are numbers."""
    return prod(size for size in shape if isinstance(size, int))


def anonymous_size(axis: int) -> str:
    """The symbol for a `?`. Each axis gets its own, since two `?` need not be equal."""
    return f"?{axis}"


def public_size(size: Size) -> Size:
    return "?" if isinstance(size, str) and size.startswith("?") else size


def format_shape(shape: Iterable[Size]) -> str:
    """A shape as `--shape` takes it."""
    sizes = [str(public_size(size)) for size in shape]
    if not sizes:
        return "[]"
    return ("," if any(size[0].isalpha() for size in sizes) else "x").join(sizes)


def other_axes(rank: int, axes: Iterable[int]) -> Axes:
    excluded = set(axes)
    return tuple(axis for axis in range(rank) if axis not in excluded)


def sizes_at(shape: Shape, axes: Iterable[int]) -> Shape:
    return tuple(shape[axis] for axis in axes)
