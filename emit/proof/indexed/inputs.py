"""The tensors that a proof starts from: inputs within their domains, and constants."""

import hashlib
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import combinations
from math import isfinite, prod

import numpy as np

from emit.arrays.types import Array
from emit.ir.types import ELEMENT_TYPES, FLOAT_TYPES, integer_range
from emit.mlir.tree import Block, Tree
from emit.proof import signs
from emit.proof.calculus import Expander
from emit.proof.expression import Pool
from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Element
from emit.proof.indexed.floats import Floats
from emit.proof.indexed.index import NOUGHT, Index, Shape
from emit.proof.indexed.sums import Sums
from emit.proof.indexed.tensor import Tensor, axes, pieces
from emit.proof.limits import UnmodelledError
from emit.proof.literals import Literals
from emit.proof.polynomial import constant, plus, total

_MAX_LISTED = 64  # A constant with more elements is an unknown table, equal only to itself.
_MAX_RANK = 6  # For the products of extents that a literal may stand for.
_SIGNS = {"positive": signs.POSITIVE, "non_negative": signs.NOT_NEGATIVE}


class NoValueError(Exception):
    """An input has elements and its domain is empty, so nothing is claimed."""


def unknown(
    terms: Sums, name: str, shape: Shape, dtype: str, kind: str = "any", size: Index = NOUGHT, also: Iterable[int] = ()
) -> Tensor:
    """An input. `kind`, `size` and `also` are as in a Domain."""
    if dtype not in ELEMENT_TYPES:
        raise UnmodelledError(f"takes {dtype}, which is not modelled")
    if NOUGHT in shape:
        return Tensor(shape, {})
    if dtype in FLOAT_TYPES and kind not in ("index", "mask"):
        known = _SIGNS.get(kind, signs.ANY)
        return Tensor(shape, terms.atom(Element(name, axes(shape), shape), known), known)
    if dtype == "i1" or kind == "mask":
        return Tensor(shape, terms.guard(ix.lookup(name, axes(shape), ix.whole(2)), 1, 1), signs.NOT_NEGATIVE)
    if kind != "index":
        least, most = integer_range(dtype)
        return _between(terms, name, shape, {"any": least, "positive": 1}.get(kind, 0), most)
    values = [ix.lookup(name, axes(shape), size)] if size != NOUGHT else []
    if not (values := [*values, *map(ix.whole, also)]):
        raise NoValueError
    which = ix.lookup(f"kind of {name}", axes(shape), ix.whole(len(values)))
    real = total(terms.product(terms.guard(which, n, n), terms.number(value)) for n, value in enumerate(values))
    return Tensor(shape, real, signs.between(min(ix.span(each)[0] for each in values), 1))


def _between(terms: Sums, name: str, shape: Shape, least: int, most: int) -> Tensor:
    real = plus(terms.number(ix.lookup(name, axes(shape), ix.whole(most - least + 1))), constant(least))
    return Tensor(shape, real, signs.between(least, most))


class Constants:
    """A literal may stand for one of `preferred`, or for a product of a tensor's sizes, or its inverse."""

    def __init__(self, floats: Floats, blocks: Iterable[tuple[Tree, Block]], preferred: Iterable[Fraction]) -> None:
        self._floats, self._terms, pool = floats, floats.terms, Pool(floats.terms.clock)
        shapes = {shape[-_MAX_RANK:] for tree, block in blocks for shape in _shapes(tree, block, set())}
        counts = sorted(
            {prod(some) for shape in shapes for n in range(len(shape)) for some in combinations(shape, n + 1)}
        )
        numbers = [*preferred, *(Fraction(1, n) for n in counts if n > 1), *(Fraction(n) for n in counts if n > 2**8)]
        self.literals, self._expand = Literals(pool, map(pool.number, numbers)), Expander(self._terms)

    def scalar(self, value: float, dtype: str) -> Tensor:
        if dtype not in FLOAT_TYPES:
            return Tensor((), constant(int(value)), signs.of(value))
        if not isfinite(value):
            return self._floats.not_finite(float(value))
        return Tensor((), self._expand(self.literals.read(float(value), dtype)), signs.of(value))

    def tensor(self, array: Array, dtype: str) -> Tensor:
        terms, shape = self._terms, tuple(map(ix.whole, array.shape))
        if not array.size:
            return Tensor(shape, {})
        core = array[tuple(slice(None) if stride else slice(1) for stride in array.strides)] if array.ndim else array
        core = np.asarray(core, float if dtype in FLOAT_TYPES else object if core.size <= _MAX_LISTED else None)
        for axis in range(core.ndim):
            core = core.take([0], axis) if (core == core.take([0], axis)).all() else core
        own = tuple(map(ix.whole, core.shape))
        if core.size == 1:
            return self.scalar(core.flat[0], dtype).mapped(lambda part: part, shape)
        if dtype not in (*FLOAT_TYPES, "i1") and (affine := _affine(core, own)) is not None:
            return Tensor(shape, terms.number(affine), signs.between(*ix.span(affine)))
        if core.size <= _MAX_LISTED:
            places = (
                (terms.same(axes(own), tuple(map(ix.whole, at))), core.item(at)) for at in np.ndindex(*core.shape)
            )
            return pieces(terms, shape, ((test, self.scalar(value, dtype), ()) for test, value in places))
        return self._table(core, own, dtype).mapped(lambda part: part, shape)

    def _table(self, array: Array, shape: Shape, dtype: str) -> Tensor:
        name = f"table {hashlib.sha256(repr((array.shape, dtype)).encode() + array.tobytes()).hexdigest()}"
        if dtype not in (*FLOAT_TYPES, "i1"):
            return _between(self._terms, name, shape, int(array.min()), int(array.max()))
        if not np.isfinite(array).all():
            raise UnmodelledError(f"has more than {_MAX_LISTED} elements and some that are not finite")
        kind = "positive" if array.min() > 0 else "non_negative" if array.min() == 0 else "any"
        return unknown(self._terms, name, shape, dtype, kind)


def _affine(array: Array, shape: Shape) -> Index | None:
    """The expression in its indices that a table of integers is, if it is affine."""
    first = int(array.flat[0])
    steps = [int(array.take([min(1, n - 1)], axis).flat[0]) - first for axis, n in enumerate(array.shape)]
    if max(map(abs, (first, *steps))) >= 2**31:
        return None
    grids = np.indices(array.shape, np.int64, sparse=True)
    if not np.all(first + sum(grids[axis] * step for axis, step in enumerate(steps)) == array):
        return None
    return sum((own * step for own, step in zip(axes(shape), steps, strict=True)), ix.whole(first))


def _shapes(tree: Tree, block: Block, seen: set[str]) -> Iterator[tuple[int, ...]]:
    for value in (*block.arguments, *(result for op in block.ops for result in op.results)):
        yield tuple(size for size in value.shape if size)
    for op in block.ops:
        if op.callee is not None and op.callee not in seen:
            seen.add(op.callee)
            yield from _shapes(tree, tree.functions[op.callee], seen)
