"""Reads a float literal as an exact constant, but only as one that it is the correct rounding of."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from itertools import product
from typing import NamedTuple

import ml_dtypes
import mpmath

from emit.arrays.types import numpy_type
from emit.proof import numeric
from emit.proof.expression import Expr, Pool, log

_DIGITS = 60
_GELU_CUBIC = Fraction("0.044715")
_MULTIPLES = [Fraction(n) for n in ("1", "2", "1/2", "3", "4", "6", "1/4", "3/2")]


class Literal(NamedTuple):
    """A positive float as the text has it."""

    value: float
    dtype: str

    @property
    def slack(self) -> tuple[Fraction, Fraction]:
        """How far below and above it a number may lie, and still round to it."""
        info = ml_dtypes.finfo(numpy_type(self.dtype))
        mantissa, exponent = math.frexp(max(self.value, float(info.smallest_normal)))
        above = Fraction(2) ** (exponent - info.nmant - 2)
        return above / 2 if mantissa == 0.5 else above, above  # Floats lie closer beneath a power of two.

    def __str__(self) -> str:
        return str(numpy_type(self.dtype).type(self.value))


class Reading(NamedTuple):
    constant: Expr
    value: numeric.Real
    name: str = ""


class Literals:
    """`preferred` are tried first: the constants of an op's definition. `chosen` settles some literals outright."""

    def __init__(
        self, pool: Pool, preferred: Iterable[Expr] = (), chosen: Mapping[Literal, Reading] | None = None
    ) -> None:
        self._pool, self._mp, self.chosen = pool, numeric.context(_DIGITS), dict(chosen or {})
        self._preferred = self._readings([(each, "") for each in preferred])
        self._read: dict[Literal, Expr] = {}
        self.inexact: dict[Literal, Reading] = {}  # Those that may have been rounded, and how each is read.

    def read(self, value: float, dtype: str) -> Expr:
        """Of a finite float."""
        if value <= 0:
            return -self.read(-value, dtype) if value else self._pool.zero
        if (literal := Literal(value, dtype)) not in self._read:
            own = self.as_written(literal)
            numerator = own.constant.data.numerator
            is_round = numerator // (numerator & -numerator) < 16 or (value % 1 == 0 and literal.slack[1] <= 0.5)
            if is_round and all(each.value == own.value for each in self._fitting(literal, self._preferred)):
                self._read[literal] = own.constant
            else:
                first = own if is_round else next(self._fitting(literal, self._candidates(literal)), own)
                reading = self.inexact[literal] = self.chosen.get(literal, first)
                self._read[literal] = self._pool.make("literal", (reading.constant,), literal)
        return self._read[literal]

    def alike(self) -> "Literals":
        """One that reads literals as this does, without listing them here."""
        return Literals(self._pool, (each.constant for each in self._preferred), self.chosen)

    def as_written(self, literal: Literal) -> Reading:
        return self._rational(Fraction(literal.value))

    def report(self) -> dict[str, str]:
        """Each literal that stands for more than its digits."""
        return {
            str(literal): name or mpmath.nstr(value, 20)
            for literal, (constant, value, name) in self.inexact.items()
            if constant.kind != "number" or constant.data not in (Fraction(literal.value), Fraction(str(literal)))
        }

    def alternatives(self, literal: Literal, others: Sequence[Literal]) -> list[Reading]:
        """Other constants that round to it, among them those that a compiler would fold from `others`."""
        candidates = [*self._candidates(literal), self.as_written(literal)]
        parts = [self.inexact[each] for each in others if each != literal]
        wholes = [self._rational(Fraction(n)) for n in range(1, 9)]
        for a, b in (*product(parts, [*parts, *wholes]), *product(wholes, parts)):
            folded = (a.value * b.value, a.value / b.value, a.value + b.value, a.value - b.value)
            for way, value in enumerate(folded):
                if abs(value / literal.value - 1) < 0.01:
                    x, y = a.constant, b.constant
                    candidates.append(Reading((x * y, x * y**-1, x + y, x - y)[way], value))
        distinct = {mpmath.nstr(self.inexact[literal].value, 40): self.inexact[literal]}
        for each in self._fitting(literal, candidates):
            distinct.setdefault(mpmath.nstr(each.value, 40), each)
        return list(distinct.values())[1:]

    def _fitting(self, literal: Literal, candidates: Iterable[Reading]) -> Iterator[Reading]:
        below, above = (numeric.rational(self._mp, each) for each in literal.slack)
        return (each for each in candidates if -below < each.value - literal.value < above)

    def _readings(self, named: Sequence[tuple[Expr, str]]) -> list[Reading]:
        pairs = zip(named, numeric.constants([each for each, _ in named], self._mp), strict=True)
        return [Reading(each if value > 0 else -each, abs(value), name) for (each, name), value in pairs]

    def _rational(self, value: Fraction, name: str = "") -> Reading:
        return Reading(self._pool.number(value), numeric.rational(self._mp, value), name)

    @cached_property
    def _famous(self) -> list[Reading]:
        pool = self._pool
        root_two, root_pi, ln2 = (
            pool.number(2) ** Fraction(1, 2),
            pool.make("pi") ** Fraction(-1, 2),
            log(pool.number(2)),
        )
        irrationals = [(pool.one, ""), (root_two * root_pi, "√(2/π)"), (root_two, "√2"), (root_pi, "√(1/π)")]
        named = [
            (irrational * (multiple * cubic), "·".join(filter(None, (str(multiple) * (multiple != 1), text, name))))
            for multiple in _MULTIPLES
            for irrational, name in irrationals
            for cubic, text in ((Fraction(1), ""), (_GELU_CUBIC, "0.044715"))
        ]
        pi = pool.make("pi")
        turns = [(pi * 2, "2π"), (pi, "π"), (pi**-1 * Fraction(1, 2), "1/(2π)")]
        return self._readings([*named, (ln2, "ln 2"), (ln2**-1, "1/ln 2"), *turns])

    def _candidates(self, literal: Literal) -> Iterator[Reading]:
        """The simplest first."""
        yield from self._preferred
        yield from self._famous
        own, precision = Fraction(literal.value), ml_dtypes.finfo(numpy_type(literal.dtype)).precision
        short, long = (f"{literal.value:.{digits}g}" for digits in (min(precision, 4), precision))
        yield self._rational(Fraction(short), short)
        yield self._rational(own.limit_denominator(100), str(own.limit_denominator(100)))
        if 2**-16 < own < 1:  # Any smaller float is likely to be some 1/n by chance.
            yield self._rational(Fraction(1, round(1 / own)), f"1/{round(1 / own)}")
        for half, square in ((1, own**2), (-1, own**-2)):
            if 1 < (n := round(square)) <= 4096:
                root = self._pool.number(n) ** Fraction(half, 2)
                yield Reading(root, self._mp.sqrt(n) ** half, f"{'1/' * (half < 0)}√{n}")
        yield self._rational(Fraction(long), long)
