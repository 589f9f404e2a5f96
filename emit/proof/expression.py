"""Exact real expressions, with shared subexpressions, and their derivatives."""

import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import Any

MAX_EXPRESSIONS = 1_000_000
MAX_POWER = 64  # A higher one is left as exp(k·log x), and not multiplied out.


class UndecidedError(Exception):
    """An op or a limit stopped the proof."""


class Expr:
    """One of:

    number, variable, pi, infinity (of a sign), nan   with no operands
    add, multiply, power (to a multiple of ½), exp, log, erfc
    negative, zero     1 if the operand is so, and otherwise 0
    select             on such a 0 or 1
    fit                an exact function, the fit that stands in for it, and their argument
    """

    __slots__ = ("data", "has_select", "is_constant", "kind", "operands", "order", "pool")

    def __init__(self, pool: "Pool", kind: str, operands: tuple["Expr", ...], data: Any, order: int) -> None:
        self.pool, self.kind, self.operands, self.data, self.order = pool, kind, operands, data, order
        self.is_constant: bool = kind != "variable" and all(each.is_constant for each in operands)
        self.has_select: bool = kind == "select" or any(each.has_select for each in operands)

    def equals(self, number: int) -> bool:
        return self.kind == "number" and self.data == number

    def __add__(self, other: "Expr | Fraction | int") -> "Expr":
        a, b = self._ordered(other)
        if a.kind == b.kind == "number":
            return self.pool.number(a.data + b.data)
        return b if a.equals(0) else a if b.equals(0) else self.pool.make("add", (a, b))

    def __mul__(self, other: "Expr | Fraction | int") -> "Expr":
        a, b = self._ordered(other)
        if a.kind == b.kind == "number":
            return self.pool.number(a.data * b.data)
        return b if a.equals(1) else a if b.equals(1) else self.pool.make("multiply", (a, b))

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Expr":
        return self.pool.make("infinity", (), -self.data) if self.kind == "infinity" else self * -1

    def __sub__(self, other: "Expr | Fraction | int") -> "Expr":
        return self + -other

    def __rsub__(self, other: Fraction | int) -> "Expr":
        return -self + other

    def __truediv__(self, other: "Expr") -> "Expr":
        return self * other**-1

    def __pow__(self, exponent: Fraction | int) -> "Expr":
        if Fraction(exponent).denominator > 2 or abs(Fraction(exponent)) > MAX_POWER:
            return (self.apply("log") * exponent).apply("exp")
        if self.kind == "number" and Fraction(exponent).denominator == 1 and (self.data or exponent >= 0):
            return self.pool.number(self.data**exponent)
        if exponent in (0, 1):
            return self if exponent else self.pool.number(1)
        return self.pool.make("power", (self,), Fraction(exponent))

    def apply(self, function: str) -> "Expr":
        if self.kind == "number" and function in ("negative", "zero"):
            return self.pool.number(int(self.data < 0 if function == "negative" else self.data == 0))
        return self.pool.make(function, (self,))

    def _ordered(self, other: "Expr | Fraction | int") -> tuple["Expr", "Expr"]:
        operand = other if isinstance(other, Expr) else self.pool.number(other)
        return (self, operand) if self.order <= operand.order else (operand, self)


class Pool:
    """Makes each expression once, and keeps the proof within its time and size."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds
        self._made: dict[Hashable, Expr] = {}

    def make(self, kind: str, operands: tuple[Expr, ...] = (), data: Hashable = None) -> Expr:
        key = (kind, operands, data)
        if (found := self._made.get(key)) is None:
            if len(self._made) > MAX_EXPRESSIONS:
                raise UndecidedError(f"the limit of {MAX_EXPRESSIONS:,} expressions was reached; use a smaller shape")
            self.check_time()
            found = self._made[key] = Expr(self, kind, operands, data, len(self._made))
        return found

    def number(self, value: Fraction | int) -> Expr:
        return self.make("number", (), Fraction(value))

    def check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise UndecidedError(f"the time limit of {self._seconds:g} s was reached; use a smaller shape")


def less(a: Expr, b: Expr) -> Expr:
    if a is b or "nan" in (a.kind, b.kind):
        return a.pool.number(0)
    if "infinity" in (a.kind, b.kind):  # Every other expression is a real number.
        return a.pool.number(int(a.data < 0 if a.kind == "infinity" else b.data > 0))
    return (a - b).apply("negative")


def equal(a: Expr, b: Expr) -> Expr:
    if a is b or {a.kind, b.kind} & {"infinity", "nan"}:
        return a.pool.number(int(a is b and a.kind != "nan"))
    return (a - b).apply("zero")


def select(condition: Expr, if_true: Expr, if_false: Expr) -> Expr:
    if condition.kind == "number" or if_true is if_false:
        return if_false if condition.equals(0) else if_true
    return condition.pool.make("select", (condition, if_true, if_false))


def maximum(a: Expr, b: Expr) -> Expr:
    return select(less(a, b), b, a)


def minimum(a: Expr, b: Expr) -> Expr:
    return select(less(b, a), b, a)


def power(base: Expr, exponent: Expr) -> Expr:
    return base ** Fraction(exponent.data) if exponent.kind == "number" else (exponent * base.apply("log")).apply("exp")


def absolute(a: Expr) -> Expr:
    return maximum(a, -a)


def sign(a: Expr) -> Expr:
    return (-a).apply("negative") - a.apply("negative")


def ln2(pool: Pool) -> Expr:
    return pool.number(2).apply("log")


def logistic(a: Expr) -> Expr:
    return (1 + (-a).apply("exp")) ** -1


def tanh(a: Expr) -> Expr:
    return 2 * logistic(2 * a) - 1


def reachable(roots: Iterable[Expr], known: Any = ()) -> list[Expr]:
    """The expressions beneath `roots`, operands first, going no further than those in `known`."""
    seen: set[Expr] = set()
    pending = list(roots)
    while pending:
        if (expr := pending.pop()) not in seen and expr not in known:
            seen.add(expr)
            pending += expr.operands
    return sorted(seen, key=lambda expr: expr.order)


def rewritten(roots: Sequence[Expr], replace: Callable[[Expr], Expr]) -> list[Expr]:
    """Rebuild from the leaves up, passing each rebuilt expression through `replace`."""
    new: dict[Expr, Expr] = {}
    for expr in reachable(roots):
        new[expr] = replace(_rebuilt(expr, [new[operand] for operand in expr.operands]))
    return [new[root] for root in roots]


def _rebuilt(expr: Expr, operands: list[Expr]) -> Expr:
    match expr.kind:
        case "add":
            return operands[0] + operands[1]
        case "multiply":
            return operands[0] * operands[1]
        case "power":
            return operands[0] ** Fraction(expr.data)
        case "select":
            return select(*operands)
        case "negative" | "zero":
            return operands[0].apply(expr.kind)
    return expr.pool.make(expr.kind, tuple(operands), expr.data)


def gradient(outputs: Sequence[Expr], weights: Sequence[Expr], variables: Sequence[Expr]) -> list[Expr]:
    """The derivative of Σ weight·output by each variable: the Jacobian contracted with the weights."""
    adjoints: dict[Expr, Expr] = {}

    def add(expr: Expr, share: Expr) -> None:
        adjoints[expr] = adjoints[expr] + share if expr in adjoints else share

    for output, weight in zip(outputs, weights, strict=True):
        add(output, weight)
    for expr in reversed(reachable(outputs)):
        if expr in adjoints and not expr.is_constant:
            for operand, share in _chain_rule(expr, adjoints[expr]):
                add(operand, share)
    return [adjoints.get(variable, variable.pool.number(0)) for variable in variables]


def _chain_rule(expr: Expr, adjoint: Expr) -> list[tuple[Expr, Expr]]:
    zero = expr.pool.number(0)
    match expr.kind, expr.operands:
        case "add", (a, b):
            return [(a, adjoint), (b, adjoint)]
        case "multiply", (a, b):
            return [(a, adjoint * b), (b, adjoint * a)]
        case "power", (a,):
            return [(a, adjoint * (expr.data * a ** (expr.data - 1)))]
        case "exp", (a,):
            return [(a, adjoint * expr)]
        case "log", (a,):
            return [(a, adjoint / a)]
        case "erfc", (a,):
            return [(a, adjoint * (-2 * expr.pool.make("pi") ** Fraction(-1, 2) * (-(a * a)).apply("exp")))]
        case "select", (condition, a, b):
            return [(a, select(condition, adjoint, zero)), (b, select(condition, zero, adjoint))]
        case "fit", (exact, _, _):
            return [(exact, adjoint)]
    return []  # Variables, and conditions, which are constant between corners.


def unproven_divisors(roots: Iterable[Expr]) -> int:
    """How many divisors, radicands and arguments of log are not positive by their very form."""
    positive: set[Expr] = set()
    not_negative: set[Expr] = set()
    doubtful = set()
    for expr in reachable(roots):
        kind, operands = expr.kind, set(expr.operands[1:] if expr.kind == "select" else expr.operands)
        is_square = (kind == "multiply" and len(operands) == 1) or (kind == "power" and expr.data % 2 == 0)
        closed = kind in ("add", "multiply", "power", "select")
        if (
            kind in ("exp", "erfc", "pi")
            or (kind == "number" and expr.data > 0)
            or (closed and operands <= positive)
            or (kind == "add" and operands <= not_negative and operands & positive)
        ):
            positive.add(expr)
        if expr in positive or is_square or expr.equals(0) or (closed and operands <= not_negative):
            not_negative.add(expr)
        restricts = kind == "log" or (kind == "power" and (expr.data < 0 or expr.data.denominator > 1))
        if restricts and not expr.is_constant and not operands <= positive:
            doubtful |= operands
    return len(doubtful)
