"""The elementwise ops on floats: exact arithmetic that follows the infinities, and marks what may be NaN."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import inf

from emit.proof import signs
from emit.proof.expression import MAX_POWER
from emit.proof.indexed.sums import Sums
from emit.proof.indexed.tensor import Tensor
from emit.proof.polynomial import ONE, Polynomial, constant, fraction, minus, plus, scaled, total
from emit.proof.signs import ANY, NEGATIVE, NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO, Signs

DIRECTIONS = {
    "LT": NEGATIVE, "LE": NEGATIVE | ZERO, "EQ": ZERO, "NE": NOT_ZERO, "GE": NOT_NEGATIVE, "GT": POSITIVE,
}  # fmt: skip


class Floats:
    """The operands have one shape. `place` names the op in hand, for the faults that it makes."""

    def __init__(self, terms: Sums) -> None:
        self.terms, self.place = terms, "the definition"

    def fault(self, where: Polynomial, what: str) -> Polynomial:
        return self.terms.product(where, self.terms.fault(f"{self.place} {what}")) if where else {}

    def number(self, value: Fraction | int, like: Tensor) -> Tensor:
        return Tensor(like.shape, constant(value), signs.of(value))

    def not_finite(self, value: float) -> Tensor:
        if value in (inf, -inf):
            return Tensor((), {}, ZERO, ONE if value < 0 else {}, ONE if value > 0 else {})
        return Tensor((), {}, ZERO, fault=self.fault(ONE, "is NaN"))

    def finite(self, a: Tensor) -> Tensor:
        """For an op that is modelled only on finite values."""
        if not a.up and not a.down:
            return a
        return Tensor(
            a.shape, a.real, a.signs, fault=plus(a.fault, self.fault(plus(a.up, a.down), "may meet infinity"))
        )

    def is_finite(self, a: Tensor) -> Tensor:
        return Tensor(a.shape, minus(ONE, plus(a.up, a.down)), NOT_NEGATIVE, fault=a.fault)

    def has_sign(self, a: Tensor, wanted: Signs) -> Polynomial:
        """Of the real part."""
        if a.signs & wanted in (0, a.signs):
            return ONE if a.signs & wanted else {}
        if a.signs & ~wanted == ZERO:
            return minus(ONE, self.terms.has_sign(a.real, ZERO))
        return self.terms.has_sign(a.real, ZERO if a.signs & wanted == ZERO else wanted)

    def negate(self, a: Tensor) -> Tensor:
        return Tensor(a.shape, scaled(a.real, -1), signs.negated(a.signs), a.up, a.down, a.fault)

    def add(self, a: Tensor, b: Tensor) -> Tensor:
        terms = self.terms
        clash = plus(terms.product(a.up, b.down), terms.product(a.down, b.up))
        fault = total([a.fault, b.fault, self.fault(clash, "may add opposite infinities")])
        down, up = terms.either(a.down, b.down), terms.either(a.up, b.up)
        return Tensor(a.shape, plus(a.real, b.real), signs.added(a.signs, b.signs), down, up, fault)

    def subtract(self, a: Tensor, b: Tensor) -> Tensor:
        return self.add(a, self.negate(b))

    def multiply(self, a: Tensor, b: Tensor) -> Tensor:
        a, b = (b, a) if b.up or b.down else (a, b)
        b = self.finite(b)
        a = a if b.signs in (POSITIVE, NEGATIVE) else self.finite(a)
        known = signs.squared(a.signs) if a.real == b.real else signs.multiplied(a.signs, b.signs)
        down, up = (a.down, a.up) if b.signs == POSITIVE else (a.up, a.down)
        return Tensor(a.shape, self.terms.product(a.real, b.real), known, down, up, plus(a.fault, b.fault))

    def divide(self, a: Tensor, b: Tensor) -> Tensor:
        return self.multiply(a, self.raised(b, -2))

    def _within(
        self, a: Tensor, domain: Signs, what: str, function: Callable[[Polynomial], Polynomial], known: Signs
    ) -> Tensor:
        """Outside its domain the function's value is some number, which a fault marks."""
        a = self.finite(a)
        outside = self.has_sign(a, ANY & ~domain)
        try:
            real = ONE if outside == ONE else self.terms.lifted(function, a.real)
        except ArithmeticError:
            real, outside = ONE, ONE
        return Tensor(a.shape, real, known, fault=plus(a.fault, self.fault(outside, what)))

    def raised(self, a: Tensor, halves: int) -> Tensor:
        terms = self.terms
        if halves % 2 == 0:
            known = (a.signs if halves % 4 else signs.squared(a.signs)) if halves else POSITIVE
            if halves >= 0:
                return replace(self.finite(a), real=terms.power(a.real, halves), signs=known)
            return self._within(
                a, NOT_ZERO, "may divide by zero", lambda p: terms.power(p, halves), known & NOT_ZERO or ANY
            )
        if halves < 0:
            what = "may divide by the root of what is not positive"
            return self._within(a, POSITIVE, what, lambda p: terms.power(p, halves), POSITIVE)
        what = "may take the root of a negative number"
        root = self._within(a, NOT_NEGATIVE, what, lambda p: terms.power(p, halves), NOT_NEGATIVE)
        zero = self.has_sign(a, ZERO)  # The algebra takes each root to be positive.
        return replace(root, real=terms.product(minus(ONE, zero), root.real), signs=NOT_NEGATIVE if zero else POSITIVE)

    def power(self, a: Tensor, b: Tensor) -> Tensor:
        b = self.finite(b)
        if b.real.keys() <= {()}:
            halves = 2 * fraction(b.real[()]) if b.real else Fraction(0)
            if halves.denominator == 1 and abs(halves) <= MAX_POWER:
                result = self.raised(a, int(halves))
                return replace(result, fault=plus(result.fault, b.fault))
        return self.exponential(self.multiply(b, self.log(a)))

    def exponential(self, a: Tensor) -> Tensor:
        real = self.terms.product(minus(ONE, a.down), self.terms.exp(a.real))
        return Tensor(a.shape, real, NOT_NEGATIVE if a.down else POSITIVE, {}, a.up, a.fault)

    def log(self, a: Tensor) -> Tensor:
        return self._within(a, POSITIVE, "may take the log of what is not positive", self.terms.log, ANY)

    def applied(self, a: Tensor, function: Callable[[Polynomial], Polynomial], known: Signs = ANY) -> Tensor:
        return replace(self.finite(a), real=self.terms.lifted(function, a.real), signs=known)

    def logistic(self, a: Tensor) -> Tensor:
        return self.raised(self.add(self.number(1, a), self.exponential(self.negate(a))), -2)

    def tanh(self, a: Tensor) -> Tensor:
        gate = self.logistic(self.add(a, a))
        return self.subtract(self.add(gate, gate), self.number(1, a))

    def maximum(self, a: Tensor, b: Tensor) -> Tensor:
        terms, gap = self.terms, signs.added(a.signs, signs.negated(b.signs))
        if ONE in (a.down, b.down):
            real = b.real if a.down == ONE else a.real
        else:
            real = b.real if not gap & POSITIVE else a.real if not gap & NEGATIVE else terms.maximum([a.real, b.real])
            real = terms.select(a.down, b.real, terms.select(b.down, a.real, real))
        known = signs.larger(a.signs, b.signs) | (b.signs if a.down else 0) | (a.signs if b.down else 0)
        down, up = terms.product(a.down, b.down), terms.either(a.up, b.up)
        return Tensor(a.shape, real, known, down, up, plus(a.fault, b.fault))

    def minimum(self, a: Tensor, b: Tensor) -> Tensor:
        return self.negate(self.maximum(self.negate(a), self.negate(b)))

    def abs(self, a: Tensor) -> Tensor:
        return replace(self.maximum(a, self.negate(a)), signs=signs.squared(a.signs))

    def sign(self, a: Tensor) -> Tensor:
        return replace(self.finite(a), real=minus(self.has_sign(a, POSITIVE), self.has_sign(a, NEGATIVE)))

    def compare(self, wanted: Signs, a: Tensor, b: Tensor) -> Tensor:
        terms = self.terms
        (a_finite, b_finite), gap = (self.is_finite(each).real for each in (a, b)), minus(a.real, b.real)
        outcomes = {
            NEGATIVE: plus(terms.product(a.down, minus(ONE, b.down)), terms.product(a_finite, b.up)),
            POSITIVE: plus(terms.product(b.down, minus(ONE, a.down)), terms.product(b_finite, a.up)),
            ZERO: plus(terms.product(a.down, b.down), terms.product(a.up, b.up)),
        }
        real = total(outcome for sign, outcome in outcomes.items() if sign & wanted)
        if both_finite := terms.product(a_finite, b_finite):
            difference = Tensor(a.shape, gap, signs.added(a.signs, signs.negated(b.signs)))
            real = plus(real, terms.product(both_finite, self.has_sign(difference, wanted)))
        return Tensor(a.shape, real, NOT_NEGATIVE, fault=plus(a.fault, b.fault))

    def select(self, condition: Tensor, a: Tensor, b: Tensor, is_float: bool = True) -> Tensor:
        terms, test = self.terms, condition.real
        down, up, fault = (terms.select(test, *pair) for pair in zip(a.parts[1:], b.parts[1:], strict=True))
        # The real part of what is never finite is of no use, and would only leave the condition in the result.
        if not test or self._is_never_finite(a):
            real, known = b.real, b.signs
        elif test == ONE or self._is_never_finite(b):
            real, known = a.real, a.signs
        else:
            known = a.signs | b.signs
            real = terms.select(test, a.real, b.real, known if is_float else ANY)
        return Tensor(a.shape, real, known, down, up, plus(condition.fault, fault))

    def _is_never_finite(self, a: Tensor) -> bool:
        return ONE in (a.down, a.up) or (bool(a.fault) and self.terms.signs(a.fault) == POSITIVE)


def _exp_pair(f: Floats, a: Tensor, sign: int) -> Tensor:
    other = f.multiply(f.exponential(f.negate(a)), f.number(sign, a))
    return f.multiply(f.add(f.exponential(a), other), f.number(Fraction(1, 2), a))


def _erfc(f: Floats, a: Tensor) -> Tensor:
    return f.applied(a, f.terms.erfc, POSITIVE)


ON_FLOATS: dict[str, Callable[..., Tensor]] = {
    **{name: getattr(Floats, name) for name in (
        "add", "subtract", "multiply", "divide", "negate", "abs", "sign", "maximum", "minimum", "power", "exponential",
        "log", "logistic", "tanh", "is_finite",
    )},
    "square": lambda f, a: f.multiply(a, a),
    "fma": lambda f, a, b, c: f.add(f.multiply(a, b), c),
    "clamp": lambda f, low, a, high: f.minimum(f.maximum(a, low), high),
    "sqrt": lambda f, a: f.raised(a, 1),
    "rsqrt": lambda f, a: f.raised(a, -1),
    "exponential_minus_one": lambda f, a: f.subtract(f.exponential(a), f.number(1, a)),
    "log_plus_one": lambda f, a: f.log(f.add(a, f.number(1, a))),
    "exp2": lambda f, a: f.power(f.number(2, a), a),
    "log2": lambda f, a: f.divide(f.log(a), f.log(f.number(2, a))),
    "sinh": lambda f, a: _exp_pair(f, a, -1),
    "cosh": lambda f, a: _exp_pair(f, a, 1),
    "erfc": _erfc,
    "erf": lambda f, a: f.subtract(f.number(1, a), _erfc(f, a)),
    "sine": lambda f, a: f.applied(a, lambda p: f.terms.opaque("sine", p)),
    "cosine": lambda f, a: f.applied(a, lambda p: f.terms.opaque("cosine", p)),
    "round_nearest_even": lambda f, a: f.applied(a, lambda p: f.terms.opaque("round", p)),
    "is_inf": lambda f, a: Tensor(a.shape, plus(a.up, a.down), NOT_NEGATIVE, fault=a.fault),
}  # fmt: skip
