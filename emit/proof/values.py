"""One element of a tensor, and what each op does to it: IEEE 754 without rounding, and integers that wrap."""

from collections.abc import Callable
from fractions import Fraction
from math import inf

from emit.ir.types import integer_range
from emit.proof import expression as real
from emit.proof.expression import Expr, Pool, alike, both, either, opposite, select
from emit.proof.limits import UnmodelledError


class Float:
    """`real`, unless the condition `special` holds. Then NaN if `nan` holds, and otherwise +∞ or −∞, by `up`.

    `nan` holds only where `special` does. Zero has no sign here, so 1/0 is an infinity of unknown sign.
    """

    __slots__ = ("nan", "real", "special", "up")

    def __init__(self, value: Expr, special: Expr | None = None, nan: Expr | None = None, up: Expr | None = None):
        self.real, self.special = value, special or value.pool.zero
        self.nan = value.pool.zero if self.is_finite else nan or self.special
        self.up = value.pool.one if self.nan is self.special else up or value.pool.one

    @classmethod
    def not_finite(cls, pool: Pool, value: float) -> "Float":
        return cls(pool.zero, pool.one, pool.number(value != value), pool.number(value == inf))

    @property
    def parts(self) -> tuple[Expr, ...]:
        return self.real, self.special, self.nan, self.up

    @property
    def is_finite(self) -> bool:
        """At every input."""
        return self.special is self.real.pool.zero

    @property
    def infinite(self) -> Expr:
        return self.real.pool.zero if self.nan is self.special else both(self.special, opposite(self.nan))

    @property
    def zero(self) -> Expr:
        return both(opposite(self.special), self.real.apply("zero"))

    @property
    def negative(self) -> Expr:
        """Of NaN, either answer."""
        return select(self.infinite, opposite(self.up), self.real.apply("negative"))

    def __add__(self, other: "Float") -> "Float":
        if self.is_finite and other.is_finite:
            return Float(self.real + other.real)
        nan = either(self.nan, other.nan, both(self.infinite, other.infinite, opposite(alike(self.up, other.up))))
        up = select(self.special, self.up, other.up)
        return Float(self.real + other.real, either(self.special, other.special), nan, up)

    def __mul__(self, other: "Float") -> "Float":
        if self.is_finite and other.is_finite:
            return Float(self.real * other.real)
        nan = either(self.nan, other.nan, both(self.infinite, other.zero), both(other.infinite, self.zero))
        up = alike(self.negative, other.negative)
        return Float(self.real * other.real, either(self.special, other.special), nan, up)

    def __neg__(self) -> "Float":
        return Float(-self.real, self.special, self.nan, opposite(self.up))

    def __sub__(self, other: "Float") -> "Float":
        return self + -other

    def __truediv__(self, other: "Float") -> "Float":
        return self * power(other, Fraction(-1))

    def number(self, value: Fraction | int) -> "Float":
        return Float(self.real.pool.number(value))


def power(a: Float, exponent: Fraction) -> Float:
    """As `pow`, which differs from `sqrt` at −∞."""
    pool = a.real.pool
    if exponent == 0:
        return a.number(1)
    is_whole, value = exponent.denominator == 1, a.real**exponent
    nan = a.nan if is_whole else either(a.nan, both(opposite(a.special), a.real.apply("negative")))
    if exponent > 0:
        value = value if is_whole else select(real.less(pool.zero, a.real), value, pool.zero)
        return Float(value, either(a.special, nan), nan, a.up if is_whole and exponent % 2 else pool.one)
    is_signed = a.zero is not pool.zero and is_whole and exponent % 2
    up = pool.unknown_condition() if is_signed else pool.one
    return Float(select(a.infinite, pool.zero, value), either(nan, a.zero), nan, up)


def root(a: Float, sign: int) -> Float:
    """sqrt, or with a sign of −1, rsqrt."""
    result, below = power(a, Fraction(sign, 2)), both(a.infinite, opposite(a.up))
    up = a.real.pool.unknown_condition() if sign < 0 and a.zero is not a.real.pool.zero else result.up
    return Float(result.real, either(result.special, below), either(result.nan, below), up)


def exp(a: Float) -> Float:
    value = select(a.infinite, a.real.pool.zero, a.real.apply("exp"))
    return Float(value, either(a.nan, both(a.infinite, a.up)), a.nan)


def log(a: Float) -> Float:
    special = either(a.special, opposite(real.less(a.real.pool.zero, a.real)))
    return Float(real.log(a.real), special, either(a.nan, a.negative), a.special)


def erfc(a: Float) -> Float:
    pool = a.real.pool
    return Float(select(a.infinite, select(a.up, pool.zero, pool.number(2)), a.real.apply("erfc")), a.nan)


def logistic(a: Float) -> Float:
    return a.number(1) / (a.number(1) + exp(-a))


def tanh(a: Float) -> Float:
    return a.number(2) * logistic(a.number(2) * a) - a.number(1)


def maximum(a: Float, b: Float) -> Float:
    """NaN if either is."""
    value = select(a.infinite, b.real, select(b.infinite, a.real, real.maximum(a.real, b.real)))
    nan, up = either(a.nan, b.nan), either(both(a.infinite, a.up), both(b.infinite, b.up))
    return Float(value, either(nan, up, both(a.infinite, b.infinite)), nan, up)


def minimum(a: Float, b: Float) -> Float:
    return -maximum(-a, -b)


def absolute(a: Float) -> Float:
    return Float(real.maximum(a.real, -a.real), a.special, a.nan)


def sign(a: Float) -> Float:
    return Float((-a).negative - a.negative, a.nan)


def less(a: Float, b: Float) -> Expr:
    if a.is_finite and b.is_finite:
        return real.less(a.real, b.real)
    from_infinity = both(opposite(a.up), either(opposite(b.infinite), b.up))
    ordered = select(a.infinite, from_infinity, select(b.infinite, b.up, real.less(a.real, b.real)))
    return both(opposite(a.nan), opposite(b.nan), ordered)


def equal(a: Float, b: Float) -> Expr:
    if a.is_finite and b.is_finite:
        return real.equal(a.real, b.real)
    same_infinity = both(a.infinite, b.infinite, alike(a.up, b.up))
    return select(either(a.special, b.special), same_infinity, real.equal(a.real, b.real))


def chosen(condition: Expr, a: Float, b: Float) -> Float:
    # The real part of what is never finite is of no use, and would only leave the condition in the result.
    one = condition.pool.one
    value = b.real if a.special is one else a.real if b.special is one else select(condition, a.real, b.real)
    special, nan, up = (select(condition, *pair) for pair in zip(a.parts[1:], b.parts[1:], strict=True))
    return Float(value, special, nan, up)


class Integer:
    """A whole number from `low` to `high`. An i1 is a condition."""

    __slots__ = ("dtype", "high", "low", "real")

    def __init__(self, value: Expr, dtype: str, low: int = 0, high: int = 1) -> None:
        self.real, self.dtype = value, dtype
        self.low, self.high = (int(value.data),) * 2 if value.kind == "number" else (low, high)

    @classmethod
    def wrapped(cls, value: Expr, dtype: str, low: int = 0, high: int = 1) -> "Integer":
        least, greatest = integer_range(dtype)
        pool, period = value.pool, greatest - least + 1
        if value.kind == "number":
            return cls(pool.number((value.data - least) % period + least), dtype)
        if least <= low and high <= greatest:
            return cls(value, dtype, low, high)
        if low < least - period or high > greatest + period:
            raise UnmodelledError(f"may wrap around {dtype} more than once")
        over = real.less(pool.number(greatest), value) if high > greatest else pool.zero
        under = real.less(value, pool.number(least)) if low < least else pool.zero
        return cls(value + (under - over) * period, dtype, least, greatest)

    @property
    def known(self) -> int:
        if self.real.kind != "number":
            raise UnmodelledError("needs an integer that does not depend on the inputs")
        return self.low

    def __add__(self, other: "Integer") -> "Integer":
        if self.dtype == "i1":
            return Integer(either(self.real, other.real), "i1")
        return Integer.wrapped(self.real + other.real, self.dtype, self.low + other.low, self.high + other.high)

    def __sub__(self, other: "Integer") -> "Integer":
        return Integer.wrapped(self.real - other.real, self.dtype, self.low - other.high, self.high - other.low)

    def __neg__(self) -> "Integer":
        return Integer.wrapped(-self.real, self.dtype, -self.high, -self.low)

    def __mul__(self, other: "Integer") -> "Integer":
        if self.dtype == "i1":
            return Integer(both(self.real, other.real), "i1")
        ends = [a * b for a in (self.low, self.high) for b in (other.low, other.high)]
        return Integer.wrapped(self.real * other.real, self.dtype, min(ends), max(ends))

    def chosen(self, condition: Expr, other: "Integer") -> "Integer":
        """This where `condition` holds, and elsewhere `other`."""
        if condition.kind == "number":
            return self if condition.data else other
        value = select(condition, self.real, other.real)
        return Integer(value, self.dtype, min(self.low, other.low), max(self.high, other.high))

    def extreme(self, other: "Integer", pick: Callable[[int, int], int]) -> "Integer":
        """`pick` is max or min."""
        low, high = pick(self.low, other.low), pick(self.high, other.high)
        first, second = (self, other) if pick is max else (other, self)
        return Integer(select(real.less(first.real, second.real), other.real, self.real), self.dtype, low, high)


Value = Float | Integer


def as_float(value: Value) -> Float:
    return value if isinstance(value, Float) else Float(value.real)


def select_value(condition: Expr, a: Value, b: Value) -> Value:
    if condition.kind == "number":
        return a if condition.data else b
    if isinstance(a, Integer) and isinstance(b, Integer):
        return a.chosen(condition, b)
    return chosen(condition, as_float(a), as_float(b))
