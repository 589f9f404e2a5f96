"""Reads a float literal as an exact constant, but only as one that it is the correct rounding of."""

import math
from collections.abc import Iterable, Iterator
from fractions import Fraction

import ml_dtypes
import mpmath

from emit.arrays.types import numpy_type
from emit.proof import numeric
from emit.proof.expression import Expr, Pool, ln2

_DIGITS = 60
_GELU_CUBIC = Fraction("0.044715")
_MULTIPLES = [Fraction(n) for n in ("1", "2", "1/2", "3", "4", "6", "1/4", "3/2")]


class Literals:
    """`preferred` are tried first: the constants of an op's definition."""

    def __init__(self, pool: Pool, preferred: Iterable[Expr] = ()) -> None:
        self._pool = pool
        root_two, root_pi = pool.number(2) ** Fraction(1, 2), pool.make("pi") ** Fraction(-1, 2)
        irrationals = [
            (pool.number(1), ""),
            (root_two * root_pi, "√(2/π)"),
            (root_two, "√2"),
            (root_pi, "√(1/π)"),
        ]
        named = [
            (
                irrational * (multiple * cubic),
                "·".join(filter(None, (str(multiple) * (multiple != 1), text, name))),
            )
            for multiple in _MULTIPLES
            for irrational, name in irrationals
            for cubic, text in ((Fraction(1), ""), (_GELU_CUBIC, "0.044715"))
        ]
        known = [*((constant, "") for constant in preferred), *named, (ln2(pool), "ln 2"), (ln2(pool) ** -1, "1/ln 2")]
        values = numeric.evaluate([constant for constant, _ in known], {}, _DIGITS)
        self._known = [(*pair, value) for pair, value in zip(known, values, strict=True) if mpmath.isfinite(value)]
        self._read: dict[tuple[float, str], Expr] = {}
        self.readings: dict[str, str] = {}  # Each literal that stands for more than its digits.

    def read(self, literal: float, dtype: str) -> Expr:
        if not math.isfinite(literal):
            return (
                self._pool.make("nan")
                if literal != literal
                else self._pool.make("infinity", (), 1 if literal > 0 else -1)
            )
        if literal < 0:
            return -self.read(-literal, dtype)
        if (literal, dtype) not in self._read:
            self._read[literal, dtype] = self._recognise(literal, dtype)
        return self._read[literal, dtype]

    def _recognise(self, literal: float, dtype: str) -> Expr:
        own = Fraction(literal)
        info = ml_dtypes.finfo(numpy_type(dtype))
        if own.numerator < 16 or (own.denominator == 1 and own < 2 ** (info.nmant + 1)):
            return self._pool.number(own)
        mantissa, exponent = math.frexp(max(literal, float(info.smallest_normal)))
        above = numeric.context(_DIGITS).ldexp(1, exponent - info.nmant - 2)
        below = above / 2 if mantissa == 0.5 else above  # Floats lie closer beneath a power of two.
        for constant, name, value in self._candidates(literal, info.precision):
            if -below < abs(value) - literal < above:
                printed = str(numpy_type(dtype).type(literal))
                if constant.kind != "number" or abs(constant.data) not in (own, Fraction(printed)):
                    self.readings[printed] = name or mpmath.nstr(abs(value), 20)
                return constant if value > 0 else -constant
        return self._pool.number(own)

    def _candidates(self, literal: float, precision: int) -> Iterator[tuple[Expr, str, numeric.Real]]:
        """The simplest first."""
        yield from self._known
        own, mp = Fraction(literal), numeric.context(_DIGITS)
        short, long = (f"{literal:.{digits}g}" for digits in (min(precision, 4), precision))
        rationals = [(Fraction(short), short), (own.limit_denominator(100), "")]
        if 2**-16 < own < 1:  # Any smaller float is likely to be some 1/n by chance.
            rationals.append((Fraction(1, round(1 / own)), ""))
        for rational, text in rationals:
            yield (
                self._pool.number(rational),
                text or str(rational),
                mp.mpf(rational.numerator) / rational.denominator,
            )
        for half, square in ((1, own**2), (-1, own**-2)):
            if 1 < (n := round(square)) <= 4096:
                yield (
                    self._pool.number(n) ** Fraction(half, 2),
                    f"{'1/' * (half < 0)}√{n}",
                    mp.sqrt(n) ** half,
                )
        yield self._pool.number(Fraction(long)), long, mp.mpf(long)
