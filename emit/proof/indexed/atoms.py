"""What the variables of the polynomial algebra stand for, when they come from tensors of any size."""

from dataclasses import dataclass
from functools import lru_cache
from math import gcd

from emit.proof.indexed.index import Atom, Index, Shape, span


@dataclass(frozen=True)
class Element:
    """Of a float input. Beyond the input's edge it is some number, which a guard always multiplies by 0."""

    name: str
    place: Shape
    shape: Shape

    def __str__(self) -> str:
        return f"{self.name}[{', '.join(map(str, self.place))}]" if self.place else self.name


@dataclass(frozen=True)
class Whole:
    """An index or a size, as a real number."""

    atom: Atom

    def __str__(self) -> str:
        return self.atom.label


@dataclass(frozen=True)
class Guard:
    """1 where low ≤ form ≤ high, and otherwise 0."""

    form: Index
    low: int
    high: int

    def __str__(self) -> str:
        return f"[{self.form} = {self.low}]" if self.low == self.high else f"[{self.low} ≤ {self.form} ≤ {self.high}]"


@dataclass(frozen=True)
class Binder:
    """The "sum" of one argument over `bound`; or the "max" of the first argument, wherever the second is 0."""

    kind: str
    bound: tuple[Atom, ...]

    def __str__(self) -> str:
        return self.kind


@dataclass(frozen=True)
class Opaque:
    """The "sine", "cosine" or "round" of one argument. The algebra knows only that it is odd or even."""

    kind: str

    def __str__(self) -> str:
        return self.kind


@dataclass(frozen=True)
class Fault:
    """Marks elements that may be NaN, or that the prover does not model. It is a positive number."""

    reason: str


@lru_cache(2**14)
def guard(index: Index, low: int | None, high: int | None) -> Guard | bool:
    """One guard for every way to write low ≤ index ≤ high; or its value, if the ranges settle it."""
    least, most = span(index)
    low, high = least if low is None else max(low, least), most if high is None else min(high, most)
    if low > high or (low, high) == (least, most):
        return low <= high
    form, low, high = index - index.offset, low - index.offset, high - index.offset
    if form.terms[-1][1] < 0:
        form, low, high = form * -1, -high, -low
    if (common := gcd(*(coefficient for _, coefficient in form.terms))) > 1:
        return guard(Index((atoms, c // common) for atoms, c in form.terms), -(-low // common), high // common)
    if (atom := form.lone) and atom.kind == "floor" and (divisor := atom.parts[1].number):
        return guard(atom.parts[0], low * divisor, high * divisor + divisor - 1)
    return Guard(form, low, high)
