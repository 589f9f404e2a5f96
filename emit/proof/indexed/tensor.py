"""A tensor as one expression in its indices."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from operator import or_

from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Guard, guard
from emit.proof.indexed.index import NOUGHT, Index, Shape
from emit.proof.indexed.sums import Sums
from emit.proof.limits import UnmodelledError
from emit.proof.polynomial import Polynomial, total
from emit.proof.signs import ANY, Signs


@dataclass(frozen=True)
class Tensor:
    """Each polynomial is in the variables `axes(shape)`. A Boolean is the number 0 or 1.

    An element is −∞ where `down` is 1, +∞ where `up` is, and otherwise `real`, which then has one of `signs`.
    All that holds only where `fault`, which is never negative, is 0.
    """

    shape: Shape
    real: Polynomial
    signs: Signs = ANY
    down: Polynomial = field(default_factory=dict)
    up: Polynomial = field(default_factory=dict)
    fault: Polynomial = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return NOUGHT in self.shape

    @property
    def parts(self) -> tuple[Polynomial, ...]:
        return self.real, self.down, self.up, self.fault

    def mapped(self, function: Callable[[Polynomial], Polynomial], shape: Shape | None = None) -> "Tensor":
        real, *others = (function(part) if part else part for part in self.parts)
        return Tensor(self.shape if shape is None else shape, real, self.signs, *others)


class SizesDifferError(UnmodelledError):
    def __init__(self, first: Index, second: Index) -> None:
        super().__init__(f"needs the sizes {first} and {second} to be equal")
        self.sizes = first, second


class DependsOnSizeError(UnmodelledError):
    """What an op does depends on `test`, which holds at some of the sizes in hand and not at others."""

    def __init__(self, test: Guard) -> None:
        super().__init__(f"depends on whether {test}")
        self.test = test


def agree(first: Iterable[Index], second: Iterable[Index]) -> None:
    for a, b in zip(first, second, strict=True):
        if a != b:
            raise SizesDifferError(a, b)


def holds(sizes: Index, low: int | None, high: int | None) -> bool:
    if isinstance(found := guard(sizes, low, high), Guard):
        raise DependsOnSizeError(found)
    return found


def checked(shape: Iterable[Index]) -> Shape:
    """A shape whose every extent is either 0 or never 0."""
    shape = tuple(shape)
    for extent in shape:
        if not extent.is_size:
            raise UnmodelledError("has a shape that is no polynomial in the inputs' sizes")
        if extent != NOUGHT and not holds(extent, 1, None):
            raise UnmodelledError(f"has the size {extent}")
    return shape


@lru_cache(2**10)
def axes(shape: Shape) -> Shape:
    return tuple(NOUGHT if n == NOUGHT else ix.variable(f"i{axis}", n) for axis, n in enumerate(shape))


def at(terms: Sums, tensor: Tensor, place: Iterable[Index], shape: Shape) -> Tensor:
    """The tensor of `shape` that has the element of `tensor` at `place`."""
    values = {own.atoms[0]: index for own, index in zip(axes(tensor.shape), place, strict=True) if own.atoms}
    return tensor.mapped(lambda part: terms.substituted(part, values), shape)


def pieces(terms: Sums, shape: Shape, parts: Iterable[tuple[Polynomial, Tensor, Iterable[Index]]]) -> Tensor:
    """Where a condition holds, the element of a tensor at a place. Where none does it is 0, whatever `signs` says."""
    found = [(test, at(terms, tensor, place, shape)) for test, tensor, place in parts if test and not tensor.is_empty]
    real, down, up, fault = (total(terms.product(test, each.parts[n]) for test, each in found) for n in range(4))
    return Tensor(shape, real, reduce(or_, (each.signs for _, each in found), 0) or ANY, down, up, fault)
