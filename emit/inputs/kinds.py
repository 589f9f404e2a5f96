"""The kinds of input that suit a tensor of any type: ordinary values, and those at which implementations go wrong."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import log, log2, prod, sqrt

import numpy as np

from emit.arrays.types import Array
from emit.inputs.assumptions import Interval
from emit.stablehlo.numbers import is_inexact, largest, limits, rounded, wide_type, widened
from emit.stablehlo.record import Use

ORDINARY, TIES, NON_FINITE, SIGNED_ZEROS = "ordinary", "ties", "non-finite", "signed zeros"
LARGE, TINY, INTEGERS, INDICES, SPARSE = "large", "tiny", "integers", "indices", "sparse"

FEW = 6  # Elements. An argument with fewer cannot hold every hard value in one set.
_NAN_ALONE, _LARGE_MEAN = 2, 4
# Variants that scale every value, and then add to it. Of the large ones, some give a softmax scores that overflow or
# underflow exp, yet keep a few digits. The tiny ones give a norm a variance near its eps.
UNIFORM: dict[str, dict[int, tuple[float, float]]] = {
    LARGE: {20: (128, 0), 21: (8, 0), 22: (-512, 0), 23: (24, 0), 25: (1, 8), 27: (1, -8)},
    TINY: {20: (2**-7, 0), 22: (2**-10, 0)},
}
# In a set of one of these, every other argument takes its opposite, so that all the products of two are negative.
OPPOSED = {25: 27, 27: 25}
SPECIAL_VARIANTS = {NON_FINITE: _NAN_ALONE, LARGE: _LARGE_MEAN}  # Each shows what the first two cannot.
_SMALL = 16  # An ordinary integer that indexes nothing is below this.
_MODERATE = 1e4
_NEAR_TIES = range(12, 20)  # The variants that only a result of integers or flags asks for.
_FLOAT64_REACH = 1e100  # Beyond it, the truth would overflow along with the module.


@dataclass(frozen=True)
class Layout:
    """Of indices. Transposed by `axes`, they are `rows` lists of vectors, and a promise holds within each list."""

    rows: int = 1
    components: int = 1
    axes: tuple[int, ...] | None = None


@dataclass(frozen=True)
class Slot:
    """A tensor to fill, and what is known of it."""

    shape: tuple[int, ...]
    element: str
    use: Use = field(default_factory=Use)
    within: Interval | None = None
    hard: Sequence[float] = ()  # Values that are hard for the ops which it may reach.
    layout: Layout = field(default_factory=Layout)

    @property
    def size(self) -> int:
        return prod(self.shape)

    @property
    def is_float(self) -> bool:
        return is_inexact(self.element) and not self.element.startswith("complex")

    @property
    def is_integer(self) -> bool:
        return not is_inexact(self.element) and self.element != "i1"


@dataclass(frozen=True)
class InputKind:
    suits: Callable[[Slot], bool]
    # Flat and widened, from ordinary values and a variant. Even variants change a few elements, and odd ones most.
    draw: Callable[[Slot, Array, np.random.Generator, int], Array]


def draw(kind: str, slot: Slot, random: np.random.Generator, variant: int = 0, ordinary: Array | None = None) -> Array:
    """Values in the slot's type, which keep its promises and its assumed range.

    A kind that does not suit the slot gives ordinary values. Those are drawn here, unless they are given.
    """
    with np.errstate(all="ignore"):
        plain = _ordinary(slot, random) if ordinary is None else widened(ordinary, slot.element).ravel()
        values = plain
        if slot.size and KINDS[kind].suits(slot):
            if uniform := UNIFORM.get(kind, {}).get(variant):
                values = np.clip(plain * uniform[0] + uniform[1], -largest(slot.element), largest(slot.element))
            else:
                values = KINDS[kind].draw(slot, plain, random, variant)
            if slot.use.is_positive and slot.is_float and not (kind == NON_FINITE and variant % 2):
                values = np.abs(values)
            if slot.within:
                values = widened(rounded(values, slot.element), slot.element)
                values = np.where(slot.within.holds(values), values, _in_place_of(values, plain, slot, kind))
        if slot.is_integer and slot.size:
            values = _as_promised(slot, values, random, kind)
        return rounded(np.asarray(values), slot.element).reshape(slot.shape)


def _ends(slot: Slot) -> tuple[float, float]:
    return (slot.within or Interval()).ends(slot.element)


def _in_place_of(outside: Array, plain: Array, slot: Slot, kind: str) -> Array:
    """The ends of an assumed range are its own hard values."""
    return np.clip(outside, *_ends(slot)) if kind in (LARGE, INDICES, INTEGERS) else plain


def _ordinary(slot: Slot, random: np.random.Generator) -> Array:
    """Standard normal floats, of which weights are scaled to keep their sums so; indices in range; small integers."""
    if not is_inexact(slot.element):
        least, most = map(int, _ends(slot))
        end = 2 if slot.element == "i1" else slot.use.below or _SMALL
        low, high = max(least, int(slot.use.is_positive and end > 1)), min(most, end - 1)
        if low > high:
            low, high = (least, min(most, least + _SMALL)) if least > 0 else (max(least, most - _SMALL), most)
        return np.asarray(random.integers(low, high, slot.size, wide_type(slot.element), endpoint=True))
    if not slot.is_float:
        values = random.standard_normal(slot.size) + 1j * random.standard_normal(slot.size)
    else:
        values = random.uniform(0.05, 0.95, slot.size) if slot.use.is_positive else random.standard_normal(slot.size)
    values /= sqrt(slot.use.fan_in or 1)
    if slot.use.is_dominant and len(slot.shape) > 1 and slot.shape[-1] == slot.shape[-2]:
        matrices = values.reshape(slot.shape) / (2 * sqrt(slot.shape[-1]))
        if slot.use.is_hermitian:
            matrices = matrices @ matrices.conj().swapaxes(-1, -2)
        values = (matrices + 2 * np.eye(slot.shape[-1])).ravel()
    if not slot.within:
        return np.asarray(values)
    first, last = _ends(slot)
    nearest = min(max(0.0, first), last)
    reach = max(2.0, abs(nearest))
    others = random.uniform(max(first, nearest - reach), min(last, nearest + reach), slot.size)
    return np.where((values >= first) & (values <= last), values, others)


def _as_promised(slot: Slot, indices: Array, random: np.random.Generator, kind: str) -> Array:
    """None is negative, since a front end wraps those around, which would break the promise after all."""
    if not (slot.use.is_unique or slot.use.is_sorted):
        return indices
    least, most = map(int, _ends(slot))
    first = min(max(least, 0), most)
    layout, window = slot.layout, slot.use.window
    axes = layout.axes or tuple(range(len(slot.shape)))
    moved = np.clip(indices, first, most).reshape(slot.shape).transpose(axes)
    rows = moved.reshape(layout.rows, -1, layout.components)
    if slot.use.is_unique:  # Their first components tell them apart.
        length = rows.shape[1]
        inside = -((first - (slot.use.below or 0)) // window)
        outside = max(2, length) * (kind == INDICES)  # Enough that some places inside are left out.
        count = min((most - first) // window + 1, max(length, inside) + outside)
        rows[..., 0] = [first + window * random.choice(count, length, replace=count < length) for _ in rows]
    rows = np.sort(rows, 1) if slot.use.is_sorted else rows
    return rows.reshape(moved.shape).transpose(np.argsort(axes)).ravel()


def _sprinkled(plain: Array, pool: Array, random: np.random.Generator, count: int) -> Array:
    """`count` elements take the pool's values in turn, from a place in it that is drawn."""
    values = plain.copy()
    places = random.choice(plain.size, min(plain.size, max(1, count)), replace=False)
    values[places] = np.resize(np.roll(pool, random.integers(len(pool))), len(places))
    return values


def _spread_over(low: float, high: float, count: int, random: np.random.Generator) -> Array:
    """Of either sign, and evenly over the exponents."""
    sizes = np.exp(random.uniform(log(low), log(max(low, high)), count))
    return np.asarray(np.minimum(sizes, high) * random.choice([-1.0, 1.0], count))


def _ties(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    if not is_inexact(slot.element):
        # Among large values, a maximum would hide its other operand or its start.
        return np.asarray(random.choice(np.unique(plain)[:3] if variant % 4 == 1 else plain[:3], slot.size))
    scale = 2.0 ** -round(log2(slot.use.fan_in or 1) / 2)
    pool = [-2.0, -1.0, 0.0, 1.0, 2.0, *(value for value in slot.hard if abs(value) < 4 and variant % 2)]
    if variant in _NEAR_TIES:  # Only all the digits tell these apart.
        pool += [1 + steps * float(limits(slot.element).eps) for steps in (1, 2, 3)]
    if slot.within:
        pool = [*(value for value in pool if slot.within.holds(np.array(value * scale))), *plain[:2] / scale]
    return np.asarray(random.choice(pool, slot.size) * scale, plain.dtype)


def _non_finite(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    pool = np.array([np.nan, np.inf, -np.inf])
    if slot.use.is_positive and variant % 2:  # A root or a logarithm makes its own NaN of these.
        plain = np.asarray(plain * random.choice([-4, 1], slot.size))
    if slot.size < FEW and variant < len(pool):  # Too few to hold them all, so each has its turn.
        return _sprinkled(plain, pool[[variant]], random, 1)
    if slot.size == 1 and random.random() < 0.3:  # Or two scalars would never meet a finite value.
        return plain
    count = slot.size * 2 // 3 if variant % 2 else min(3, slot.size // 2)
    # What an infinity reaches has no bound, so once the NaNs come without them.
    values = _sprinkled(plain, pool[:1] if variant == _NAN_ALONE else pool, random, count)
    if variant == 1:  # Tails get lost.
        values[-1] = np.nan
    return values


def _signed_zeros(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    zeros = random.choice([0.0, -0.0], slot.size)
    return np.asarray(zeros) if variant % 2 else _sprinkled(plain, np.array([0.0, -0.0]), random, slot.size * 2 // 3)


def _large(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    if variant == _LARGE_MEAN:  # Half the digits go to the mean, so that all are lost in a mean of squares.
        return np.asarray(plain + 2.0 ** (limits(slot.element).nmant // 2 + 1))
    top = min(largest(slot.element), _FLOAT64_REACH)
    points = [value for value in slot.hard if 4 <= abs(value) <= top] + [top, -top] * (variant % 2)
    count = max(1, slot.size // 2 if variant % 2 else slot.size // 4)
    # The third reach overflows a narrower type, and leaves room in this one for a product.
    reach = (min(_MODERATE, top), top, min(max(_MODERATE, top**0.25), top), top)[variant % 4]
    values = _sprinkled(plain, _spread_over(16, reach, count, random), random, count)
    if not points or (slot.size == 1 and random.random() < 0.5):
        return values
    return _sprinkled(values, random.permutation(points), random, min(len(points), slot.size // 2))


def _tiny(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    info = limits(slot.element)
    if variant % 2:  # Their squares are near the smallest normal number.
        return np.asarray(
            plain * sqrt(max(float(info.smallest_normal), 1 / _FLOAT64_REACH)) * 2.0 ** random.integers(-2, 12)
        )
    count = max(1, slot.size // 2)
    least = max(float(info.smallest_subnormal), 1 / _FLOAT64_REACH)
    return _sprinkled(plain, _spread_over(least, 2.0**-8, count, random), random, count)


def _integers(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    least, most = map(int, _ends(slot))
    values = np.asarray(random.integers(least, most, slot.size, plain.dtype, endpoint=True))
    if variant % 4 == 2 and most > 2**10:  # Of a middle size, since any few of the largest set every bit.
        return np.asarray(random.integers(0, 2 ** int(random.integers(8, most.bit_length())), slot.size, plain.dtype))
    if slot.size == 1 and not variant % 2:
        return values
    powers = (2**bits + step for bits in (3, 5, 7, 8, 15, 16, 24, 31, 53) for step in (-1, 0, 1))
    pool = [value for value in (least, most, least, most, -1, -1, 0, 1, 2, -2, *powers) if least <= value <= most]
    count = slot.size * 3 // 4 if variant % 2 else slot.size // 4
    values = _sprinkled(values, random.choice(np.array(pool, plain.dtype), slot.size), random, count)
    unit = (1, -1, 0)[variant % 3]
    has_turn = least <= unit <= most and (slot.size > 1 or variant % 4 == 1)
    return _sprinkled(values, np.array([unit], plain.dtype), random, 1) if has_turn else values


def _indices(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    least, most = Interval().ends(slot.element)
    size = slot.use.below or 1
    edges: tuple[float, ...] = (size, -1, size + 2, size - 1, 2 * size + 1, most, -2 * size - 1, 0, least)
    edges += (most // 2 + 1, least // 2 - 1)  # A narrower type takes these for 0 and -1.
    pool = np.array([min(max(edge, least), most) for edge in edges], plain.dtype)
    if slot.size == 1:  # Every other variant goes through the edges in turn, and the rest draw from them.
        return pool.take([int(random.integers(len(pool))) if variant % 2 else variant // 2 % len(pool)])
    values = plain.copy()
    places = random.choice(slot.size, slot.size if variant % 2 else (slot.size + 1) // 2, replace=False)
    values[places] = np.resize(np.roll(pool, -variant * len(places)), len(places))
    return values


def _sparse(slot: Slot, plain: Array, random: np.random.Generator, variant: int) -> Array:
    """Ones and twos, so few that the sum of their squares is exact in the type. Tails get lost, so each end has one."""
    count = min(slot.size // 2, 2 ** (limits(slot.element).nmant - 1) - 2)
    if slot.use.fan_in:
        count = min(slot.size // 2, 2 * slot.size // slot.use.fan_in)
    places = np.r_[random.choice(slot.size, max(0, count), replace=False), 0, -1]
    values = np.zeros_like(plain)
    values[places] = random.choice([1, 2, -1, -2] if variant % 2 else [1, 2], len(places))
    return values


def _is_index(slot: Slot) -> bool:
    return slot.is_integer and slot.use.below is not None


KINDS: dict[str, InputKind] = {
    ORDINARY: InputKind(lambda slot: True, lambda slot, plain, random, variant: plain),
    TIES: InputKind(lambda slot: slot.element != "i1", _ties),
    NON_FINITE: InputKind(lambda slot: slot.is_float and not slot.within, _non_finite),
    SIGNED_ZEROS: InputKind(lambda slot: slot.is_float, _signed_zeros),
    LARGE: InputKind(lambda slot: slot.is_float, _large),
    TINY: InputKind(lambda slot: slot.is_float, _tiny),
    INTEGERS: InputKind(lambda slot: slot.is_integer and not _is_index(slot), _integers),
    INDICES: InputKind(_is_index, _indices),
    SPARSE: InputKind(lambda slot: is_inexact(slot.element), _sparse),
}
