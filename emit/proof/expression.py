"""Exact real expressions, with shared subexpressions.

Every expression is a real number at every input. A root, a log or a reciprocal is taken only of what is known to
suit it, or of a `guard`. So the algebra needs no "wherever this is defined"; values.py tracks NaN and the infinities.
"""

from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from emit.proof import signs
from emit.proof.limits import Clock, UndecidedError
from emit.proof.signs import NEGATIVE, NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO, Signs

MAX_EXPRESSIONS = 1_000_000
ROUNDINGS = ("round", "round_fp8")
MAX_POWER = 64  # A higher one is left as exp(k·log x), and not multiplied out.


@dataclass(frozen=True, slots=True)
class Variable:
    """One element of an input."""

    name: str
    index: tuple[int, ...]
    dtype: str
    signs: Signs = signs.ANY
    bounds: tuple[int, int] | None = None  # Of an integer: its least and greatest value.

    def __str__(self) -> str:
        return f"{self.name}{list(self.index) if self.index else ''}"


class Expr:
    """One of:

    number, variable, pi     with no operands
    literal                  a float in the text, and the constant that it is read as
    add, multiply, maximum, power (to a multiple of ½), exp, log, erfc
    round, round_fp8         to the nearest whole number or f8E4M3FN, with ties to even
    negative, zero           conditions: 1 if the operand is so, and otherwise 0
    any                      the condition that one of two others holds
    select                   on a condition
    guard                    the second operand if it has the signs in `data`, which the first tests; otherwise 1
    """

    __slots__ = ("data", "is_constant", "kind", "operands", "order", "pool", "signs")

    def __init__(self, pool: "Pool", kind: str, operands: tuple["Expr", ...], data: Any, order: int) -> None:
        self.pool, self.kind, self.operands, self.data, self.order = pool, kind, operands, data, order
        self.is_constant: bool = kind != "variable" and all(each.is_constant for each in operands)
        self.signs: Signs = _signs(kind, operands, data)

    def __add__(self, other: "Expr | Fraction | int") -> "Expr":
        a, b = self._ordered(other)
        if a.kind == b.kind == "number":
            return self.pool.number(a.data + b.data)
        return b if a is self.pool.zero else self.pool.make("add", (a, b))

    def __mul__(self, other: "Expr | Fraction | int") -> "Expr":
        a, b = self._ordered(other)
        if a.kind == b.kind == "number":
            return self.pool.number(a.data * b.data)
        return a if a is self.pool.zero else b if a is self.pool.one else self.pool.make("multiply", (a, b))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Expr":
        if self.kind == "multiply" and self.operands[0] is self.pool.minus_one:
            return self.operands[1]
        return self * self.pool.minus_one

    def __sub__(self, other: "Expr | Fraction | int") -> "Expr":
        return self.pool.zero if other is self else self + -other

    def __rsub__(self, other: Fraction | int) -> "Expr":
        return -self + other

    def __pow__(self, exponent: Fraction | int) -> "Expr":
        """Where that power is no real number, this is some number."""
        power = Fraction(exponent)
        if power in (0, 1):
            return self if power else self.pool.one
        base = guard(self, POSITIVE) if power.denominator > 1 else guard(self, NOT_ZERO) if power < 0 else self
        if power.denominator > 2 or abs(power) > MAX_POWER:
            magnitude = (log(base if power.denominator > 1 else maximum(base, -base)) * power).apply("exp")
            if power.denominator > 1:
                return magnitude
            signed = select(less(base, self.pool.zero), -magnitude, magnitude) if power % 2 else magnitude
            return select(base.apply("zero"), self.pool.zero, signed)
        if base.kind == "number" and power.denominator == 1:
            return self.pool.number(base.data**power)
        return self.pool.make("power", (base,), power)

    def apply(self, function: str) -> "Expr":
        """exp, erfc, a rounding, negative or zero."""
        if function in ("negative", "zero"):
            wanted = NEGATIVE if function == "negative" else ZERO
            if self.signs == wanted or not self.signs & wanted:
                return self.pool.number(self.signs == wanted)
        return self.pool.make(function, (self,))

    def _ordered(self, other: "Expr | Fraction | int") -> tuple["Expr", "Expr"]:
        operand = other if isinstance(other, Expr) else self.pool.number(other)
        return (self, operand) if self.order <= operand.order else (operand, self)


def _signs(kind: str, operands: tuple[Expr, ...], data: Any) -> Signs:
    match kind, operands:
        case "add", (a, b):
            return signs.added(a.signs, b.signs)
        case "multiply", (a, b):
            return signs.squared(a.signs) if a is b else signs.multiplied(a.signs, b.signs)
        case "maximum", (a, b):
            is_absolute = b.kind == "multiply" and b.operands == (a.pool.minus_one, a)
            return signs.squared(a.signs) if is_absolute else signs.larger(a.signs, b.signs)
        case "power", (a,):
            return a.signs if data % 2 else signs.squared(a.signs)
        case "select", (_, a, b):
            return a.signs | b.signs
        case "literal", (a,):
            return a.signs
        case "guard", _:
            return int(data)
        case "number", _:
            return signs.of(data)
        case "variable", _:
            return int(data.signs)
    return POSITIVE if kind in ("exp", "erfc", "pi") else signs.ANY if kind in ("log", *ROUNDINGS) else NOT_NEGATIVE


class Pool:
    """Makes each expression once, and keeps the proof within its time and size."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self._made: dict[Hashable, Expr] = {}
        self._numbers: dict[Fraction | int, Expr] = {}
        # These come first, so they are always the first operand of a sum or a product.
        self.zero, self.one, self.minus_one = self.number(0), self.number(1), self.number(-1)

    def make(self, kind: str, operands: tuple[Expr, ...] = (), data: Hashable = None) -> Expr:
        key = (kind, operands, data)
        if (found := self._made.get(key)) is None:
            if len(self._made) > MAX_EXPRESSIONS:
                raise UndecidedError(f"the limit of {MAX_EXPRESSIONS:,} expressions was reached; use a smaller shape")
            self.clock.check()
            found = self._made[key] = Expr(self, kind, operands, data, len(self._made))
        return found

    def number(self, value: Fraction | int) -> Expr:
        if (found := self._numbers.get(value)) is None:
            found = self._numbers[value] = self.make("number", (), Fraction(value))
        return found

    def unknown_condition(self) -> Expr:
        """One that the proof must cover both ways, such as whether a zero is −0."""
        return self.unknown("i1", (0, 1)).apply("zero")

    def unknown(self, dtype: str, bounds: tuple[int, int]) -> Expr:
        """A whole number that is the back end's choice."""
        return self.make("variable", (), Variable("", (len(self._made),), dtype, signs.between(*bounds), bounds))


def less(a: Expr, b: Expr) -> Expr:
    return (a - b).apply("negative")


def equal(a: Expr, b: Expr) -> Expr:
    return (a - b).apply("zero")


def opposite(condition: Expr) -> Expr:
    if _is_opposite(condition):
        return condition.operands[0]
    return select(condition, condition.pool.zero, condition.pool.one)


def _is_opposite(condition: Expr) -> bool:
    return condition.kind == "select" and condition.operands[1:] == (condition.pool.zero, condition.pool.one)


def either(first: Expr, *others: Expr) -> Expr:
    pool = first.pool
    for other in others:
        a, b = (first, other) if first.order <= other.order else (other, first)
        if a is pool.zero or a is b:
            first = b
        elif a is pool.one or (_is_opposite(b) and b.operands[0] is a):
            return pool.one
        else:
            first = pool.make("any", (a, b))
    return first


def both(*conditions: Expr) -> Expr:
    return opposite(either(*map(opposite, conditions)))


def alike(a: Expr, b: Expr) -> Expr:
    """Both conditions hold, or neither."""
    return a.pool.one if a is b else select(a, b, opposite(b))


def select(condition: Expr, if_true: Expr, if_false: Expr) -> Expr:
    pool = condition.pool
    if condition.kind == "number" or if_true is if_false:
        return if_false if condition is pool.zero else if_true
    if _is_opposite(condition):
        return select(condition.operands[0], if_false, if_true)
    if if_true is pool.one and if_false is pool.zero:
        return condition
    return pool.make("select", (condition, if_true, if_false))


def maximum(a: Expr, b: Expr) -> Expr:
    if a is b or a.kind == b.kind == "number":
        return a if a is b or a.data > b.data else b
    return a.pool.make("maximum", (a, b) if a.order < b.order else (b, a))


def guard(a: Expr, allowed: Signs) -> Expr:
    """`allowed` is POSITIVE or NOT_ZERO."""
    condition = less(a.pool.zero, a) if allowed == POSITIVE else opposite(a.apply("zero"))
    if condition.kind == "number":
        return select(condition, a, a.pool.one)
    return a.pool.make("guard", (condition, a), a.signs & allowed | POSITIVE)


def log(a: Expr) -> Expr:
    """Of what is not positive, it is 0."""
    return a.pool.make("log", (guard(a, POSITIVE),))


def reachable(roots: Iterable[Expr], known: Container[Expr] = ()) -> list[Expr]:
    """The expressions beneath `roots`, operands first, going no further than those in `known`."""
    seen: set[Expr] = set()
    pending = list(roots)
    while pending:
        if (expr := pending.pop()) not in seen and expr not in known:
            seen.add(expr)
            pending += expr.operands
    return sorted(seen, key=lambda expr: expr.order)


def substituted(root: Expr, old: Expr, new: Expr) -> Expr:
    """For a rational function `root` of `old`: the very expression that the same ops would make of `new`."""
    rebuild: dict[str, Callable[..., Expr]] = {
        "add": lambda _, a, b: a + b,
        "multiply": lambda _, a, b: a * b,
        "power": lambda expr, a: a**expr.data,
        "guard": lambda _, condition, a: a,  # The power guards it again, if it needs to.
    }
    made = {old: new}
    for expr in reachable([root], made):
        operands = (made[each] for each in expr.operands)
        made[expr] = rebuild[expr.kind](expr, *operands) if expr.kind in rebuild else expr
    return made[root]


def structure(roots: Sequence[Expr]) -> tuple[Hashable, int]:
    """Equal for two lists of expressions that differ only in which elements their variables stand for; and its size."""
    places: dict[Expr, object] = {}
    steps: list[object] = []
    for expr in reachable(roots):
        if expr.is_constant:
            places[expr] = expr
            continue
        places[expr] = len(steps)
        data = (expr.data.name, expr.data.signs, expr.data.bounds) if expr.kind == "variable" else expr.data
        steps.append((expr.kind, data, *[places[each] for each in expr.operands]))
    return (tuple(steps), tuple(places[root] for root in roots)), len(steps)
