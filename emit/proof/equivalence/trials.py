"""The inputs that `equiv` tries: where a step of the proof was left open, and then the kinds that every judge draws."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from math import prod

import numpy as np

from emit.arrays.types import Array
from emit.errors import EmitError
from emit.evaluator.limits import cost
from emit.inputs import kinds
from emit.inputs.arguments import Seeder
from emit.inputs.assumptions import Interval
from emit.proof.equivalence.cuts import Failure
from emit.proof.equivalence.search import MODERATE
from emit.proof.networks.structure import used_by
from emit.proof.networks.witness import network_inputs
from emit.proof.refute.search import points
from emit.stablehlo.numbers import is_inexact, largest, rounded, widened
from emit.stablehlo.syntax import Block, Tree, Value

_MAX_AIMED = 16
_MAX_SEEDED = 2**23  # Elements of all arguments. Beyond it, arguments of one shape share a few draws.
_MAX_APART = 4
_MAX_EARLY = 2**27  # Of work. A larger network gets its hard integers only if its proof fails.
_LAST_INDEX = 6  # The variant that gives a lone index its last valid value.
_SMALL_SIZES = ((3, 2, 4), (1, 1, 1), (2, 5, 3))

Arrays = list[Array]


class Trials:
    """`ties` gives each dynamic size of the arguments its name, which is the same for sizes that must be equal."""

    def __init__(self, tree: Tree, assumed: Mapping[int, Interval], ties: Sequence[Sequence[int | str]]) -> None:
        self._tree = tree
        self._arguments = tree.main.arguments
        self._assumed = assumed
        self._ties = ties
        self._seeders: dict[object, Seeder] = {}
        self._names = list(dict.fromkeys(size for shape in ties for size in shape if isinstance(size, str)))
        self.is_dynamic = bool(self._names)
        self.is_large = sum(prod(size or 1 for size in value.shape) for value in self._arguments) > _MAX_SEEDED

    def _shapes(self, variant: int) -> tuple[tuple[int, ...], ...]:
        row = _SMALL_SIZES[variant % len(_SMALL_SIZES)]
        return tuple(
            tuple(row[self._names.index(n) % 3] if isinstance(n, str) else n for n in shape) for shape in self._ties
        )

    def _seeder(self, shapes: Sequence[tuple[int, ...]]) -> Seeder:
        if (key := tuple(shapes)) not in self._seeders:
            self._seeders[key] = Seeder(self._tree, assumed=self._assumed, shapes=shapes)
        return self._seeders[key]

    def draw(self, kind: str = kinds.ORDINARY, variant: int = 0) -> Arrays:
        return self.tame(variant) if self.is_large else self._seeder(self._shapes(variant)).draw(kind, variant)

    def tame(self, variant: int) -> Arrays:
        """Inputs on which a network stays finite. Its sizes must be static."""
        drawn = enumerate(network_inputs(self._arguments, variant))
        return [
            (own.within(*self._assumed[n].ends(own.element)) if n in self._assumed else own).array for n, own in drawn
        ]

    def unmasked(self) -> Arrays:
        """Tame inputs on which every row has a gradient: the indices vary, and any other integer is 1."""
        arrays, drawn = self.tame(0), self.draw(variant=1)
        for place, slot in self._seeder(self._shapes(0)).slots.items():
            if not is_inexact(slot.element):
                ones = np.ones_like(arrays[place])
                arrays[place] = ones if not slot.use.below and self.is_valid(place, ones) else drawn[place]
        return arrays

    def is_valid(self, place: int, array: Array) -> bool:
        within = self._assumed.get(place)
        return not within or bool(within.holds(widened(array, self._arguments[place].element)).all())

    def aimed(self, failure: Failure) -> Iterator[Arrays]:
        """The arguments among a step's inputs take the values that leave it open."""
        places = {f"input{n}": self._arguments.index(v) for n, v in enumerate(failure.inputs) if v in self._arguments}
        for point in islice(points(failure.outcome.gap), _MAX_AIMED) if failure.outcome.gap and places else ():
            with suppress(EmitError, ArithmeticError):
                own = {
                    place: rounded(point[name].array, self._arguments[place].element) for name, place in places.items()
                }
                sizes = {n: size for p, a in own.items() for n, size in zip(self._ties[p], a.shape, strict=True)}
                shapes = [tuple(sizes.get(n, 2) if isinstance(n, str) else n for n in shape) for shape in self._ties]
                others = self.draw() if self.is_large else self._seeder(shapes).draw()
                yield [own.get(place, array) for place, array in enumerate(others)]

    def first(self) -> Iterator[Arrays]:
        """The few that are tried before a network's proof: ordinary, small, and with integers at their ends."""
        yield (arrays := self.draw())
        # There an eps shows, and a network does not magnify its rounding.
        is_free = (is_inexact(value.element) and n not in self._assumed for n, value in enumerate(self._arguments))
        yield [(a / 64).astype(a.dtype) if free else a for a, free in zip(arrays, is_free, strict=True)]
        suitable = self._kinds() if cost(self._tree).work <= _MAX_EARLY else ()
        for kind in (kind for kind in (kinds.INDICES, kinds.INTEGERS) if kind in suitable):
            yield from (self.draw(kind, variant) for variant in range(2))
        yield from self._one_index_at_a_time([_LAST_INDEX] * (kinds.INDICES in suitable))

    def _one_index_at_a_time(self, variants: Sequence[int]) -> Iterator[Arrays]:
        """A token that is out of range gives NaN, and would hide what a position at its end does."""
        seeder = self._seeder(self._shapes(0)) if variants else None
        places = seeder.varied(kinds.INDICES) if seeder else []
        for variant in variants if seeder and 1 < len(places) <= _MAX_APART else ():
            plain, hard = self.draw(), self._seeder(self._shapes(0)).draw(kinds.INDICES, variant)
            yield from ([*plain[:place], hard[place], *plain[place + 1 :]] for place in places)

    def finite(self) -> Iterator[Arrays]:
        """Of every kind that has no NaN or infinity."""
        if self.is_large:
            yield self.draw(variant=1)
            return
        yield from self._with_integers(-1)
        suitable = [kind for kind in self._kinds() if kind != kinds.NON_FINITE]
        for variant in range(1, 7):
            yield from (
                self.draw(kind, variant - (kind != kinds.ORDINARY))
                for kind in suitable
                if variant < 3 or kind == kinds.INDICES
            )
        yield from self._with_integers(0)
        yield from self._one_index_at_a_time([0, 2, _LAST_INDEX, 10])

    def _with_integers(self, value: int) -> Iterator[Arrays]:
        """A scalar may count a loop's turns, and those are otherwise always drawn positive."""
        arrays = self.draw()
        for place, array in enumerate(arrays):
            if (
                array.dtype.kind == "i"
                and not array.ndim
                and self.is_valid(place, other := np.array(value, array.dtype))
            ):
                yield [*arrays[:place], other, *arrays[place + 1 :]]

    def with_zeros(self) -> Iterator[Arrays]:
        """Where a division by zero is likeliest: with all floats 0, and then each of the first few arguments."""
        arrays = self.draw()
        zeros = {n: np.zeros_like(a) for n, a in enumerate(arrays) if is_inexact(self._arguments[n].element)}
        places = [place for place, zero in zeros.items() if self.is_valid(place, zero)]
        for chosen in dict.fromkeys([tuple(places), *((place,) for place in places[:_MAX_APART])]):
            yield [zeros[place] if place in chosen else array for place, array in enumerate(arrays)]

    def bad_indices(self) -> Iterator[Arrays]:
        yield from (self.draw(kind) for kind in (kinds.INDICES, kinds.INTEGERS) if kind in self._kinds())

    def _kinds(self) -> Sequence[str]:
        return () if self.is_large else self._seeder(self._shapes(0)).kinds()

    def special(self, count: int = 4) -> Iterator[Arrays]:
        """With NaN, infinities and signed zeros."""
        suitable = self._kinds()
        for kind in (kind for kind in (kinds.NON_FINITE, kinds.SIGNED_ZEROS) if kind in suitable):
            yield from (self.draw(kind, variant) for variant in range(count))

    def moderate(self) -> Iterator[Arrays]:
        yield from moderate(self.draw(), self._arguments, self._assumed)

    def large_integers(self) -> Iterator[Arrays]:
        yield from large_integers(self.draw, self._tree.main, self._assumed)


def large_integers(draw: Callable[[], Arrays], block: Block, assumed: Mapping[int, Interval]) -> Iterator[Arrays]:
    """Ordinary inputs, but the integers that become floats have more digits than a short float holds."""
    converted = set[Value]()
    for op in reversed(block.ops):
        if (op.kind == "convert" and is_inexact(op.results[0].element)) or not converted.isdisjoint(op.results):
            converted.update(value for value in used_by(op) if not is_inexact(value.element))
    places = [place for place, value in enumerate(block.arguments) if value in converted and value.element != "i1"]
    random = np.random.default_rng(0)
    for most in (MODERATE, 2200) if places else ():  # Just past 2048, f16 is at its coarsest.
        arrays = list(draw())
        for place in (place for place in places if arrays[place].dtype.kind in "iu"):
            element, like = block.arguments[place].element, arrays[place]
            held = np.iinfo(like.dtype)
            low, high = assumed[place].ends(element) if place in assumed else (held.min, held.max)
            odd = random.integers(int(0.94 * most), int(most), like.shape) | 1
            arrays[place] = rounded(np.asarray(np.clip(odd, max(low, -most), max(low, min(high, most)))), element)
        yield arrays


def moderate(arrays: Arrays, arguments: Sequence[Value], assumed: Mapping[int, Interval]) -> Iterator[Arrays]:
    """Ordinary inputs made large, small, or close together and far from 0. That is where accuracy goes."""
    floats = [place for place, value in enumerate(arguments) if is_inexact(value.element)]
    forms = ((1, 0), (2000, 0), (2.0**-4, 9000), (2.0**-20, 0), (100, 0), (2.0**-4, -9000), (1, 100), (2.0**-12, 1))
    for chosen in dict.fromkeys((tuple(floats[:1]), tuple(floats), tuple(floats[-1:]))):
        for scale, offset in forms[chosen != tuple(floats[:1]) :] if chosen else forms[:1]:
            changed = list(arrays)
            for place in chosen:
                element = arguments[place].element
                wide, most = widened(arrays[place], element), min(MODERATE, largest(element))
                low, high = assumed[place].ends(element) if place in assumed else (-most, most)
                parts = (
                    np.clip(part * scale + offset, max(low, -most), max(low, min(high, most)))
                    for part in (wide.real, wide.imag)
                )
                changed[place] = rounded(
                    next(parts) + 1j * next(parts) if wide.dtype.kind == "c" else next(parts), element
                )
            yield changed
