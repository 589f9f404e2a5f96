"""The elementwise ops on integers and Booleans. An integer that may wrap around is a fault."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from math import inf, lcm, prod

from emit.ir.types import integer_range
from emit.proof import signs
from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Binder, Opaque, Whole
from emit.proof.indexed.floats import Floats
from emit.proof.indexed.index import Index
from emit.proof.indexed.sums import Sums
from emit.proof.indexed.tensor import Tensor
from emit.proof.limits import UnmodelledError
from emit.proof.polynomial import ONE, Polynomial, constant, fraction, minus, plus, scaled, term, total
from emit.proof.signs import NEGATIVE, NOT_NEGATIVE

LARGEST_SIZE = 2**31 - 1


def index_cases(terms: Sums, *values: Polynomial) -> Iterator[tuple[Polynomial, list[Index]]]:
    """Conditions of which exactly one holds, and the index expressions that the values then are."""
    for weight, parts in terms.cases(*values):
        indices = [index for part in parts if (index := terms.index(part)) is not None]
        if len(indices) < len(parts):
            raise UnmodelledError("needs an integer that is a function of indices, sizes and integer inputs")
        yield weight, indices


def _magnitude(terms: Sums, a: Polynomial) -> int:
    """No value of an integer is larger in size."""

    def of(number: int) -> int:
        symbol = terms.symbols[number]
        if isinstance(symbol.data, Whole):
            return ix.span(ix.of(symbol.data.atom))[1]
        if isinstance(symbol.data, Opaque):  # It was a float, and fits some integer type.
            return 2**64
        if isinstance(symbol.data, Binder):
            times = ix.count(each.extent for each in symbol.data.bound if terms.is_sum(number))
            return ix.span(times)[1] * _magnitude(terms, symbol.arguments[0])
        return max((_magnitude(terms, each) for each in symbol.arguments if number not in terms.tests), default=1)

    return sum(abs(int(c.numerator)) * prod(of(number) ** n for number, n in monomial) for monomial, c in a.items())


def _is_whole(terms: Sums, a: Polynomial) -> bool:
    """By its form."""

    def of(number: int) -> bool:
        symbol = terms.symbols[number]
        if symbol.kind == "maximum":
            return all(_is_whole(terms, each) for each in symbol.arguments)
        return number in terms.tests or isinstance(symbol.data, Whole) or symbol.data == Opaque("round")

    return all(c.denominator == 1 and all(n > 0 and of(number) for number, n in monomial) for monomial, c in a.items())


def _least(terms: Sums, a: Polynomial) -> Fraction | float:
    """No value is less, by its maxima with constants."""
    low: Fraction | float = Fraction(0)
    for monomial, coefficient in a.items():
        if not monomial:
            low += fraction(coefficient)
        elif (number := terms.lone_symbol(term(monomial))) is not None and terms.symbols[number].kind == "maximum":
            ends = [_least(terms, scaled(each, coefficient)) for each in terms.symbols[number].arguments]
            low += max(ends) if coefficient > 0 else min(ends)
        else:
            return -inf
    return low


class Integers:
    def __init__(self, floats: Floats) -> None:
        self.floats, self.terms = floats, floats.terms
        self.large: dict[Index, str] = {}  # Functions of the sizes that must fit i32, and the op that needs it.

    def of(self, index: Index) -> Tensor:
        return Tensor((), self.terms.number(index), signs.between(*ix.span(index)))

    def fitted(self, a: Tensor, dtype: str) -> Tensor:
        """`a` as a value of the type."""
        terms, (least, most) = self.terms, integer_range(dtype)
        if a.real.keys() <= {()}:
            value = (int(a.real.get((), 0)) - least) % (most - least + 1) + least
            return replace(a, real=constant(value), signs=signs.of(value))
        if _magnitude(terms, a.real) <= most and (least < 0 or not a.signs & NEGATIVE):
            return a
        outside = []
        for weight, (index,) in index_cases(terms, a.real):
            top, (low, high) = ix.bounds(index)[1], ix.span(index)
            if least <= low and most >= LARGEST_SIZE and high > most and top.number is None:
                self.large.setdefault(top, self.floats.place)
            else:
                outside.append(terms.product(weight, minus(ONE, terms.guard(index, least, most))))
        return replace(a, fault=plus(a.fault, self.floats.fault(total(outside), f"may wrap around {dtype}")))

    def from_float(self, a: Tensor, dtype: str) -> Tensor:
        """What a value that does not fit becomes is the back end's choice."""
        a, (least, most) = self.floats.finite(a), integer_range(dtype)
        is_clamped = least <= _least(self.terms, a.real) and -_least(self.terms, scaled(a.real, -1)) <= most
        if not is_clamped or not _is_whole(self.terms, a.real):
            raise UnmodelledError(f"converts to {dtype} what is not rounded and clamped to its range")
        return a

    def divide(self, a: Tensor, b: Tensor) -> Tensor:
        """Towards zero."""
        terms, parts = self.terms, []
        for weight, (top, bottom) in index_cases(terms, a.real, b.real):
            if len(bottom.terms) != 1 or not bottom.is_size or ix.span(bottom)[0] < 1:
                raise UnmodelledError("is modelled only when it divides by a positive number or a product of sizes")
            for sign, side in ((1, terms.guard(top, 0, None)), (-1, terms.guard(top, None, -1))):
                parts += (
                    [terms.times([weight, side, terms.number(ix.floor(top * sign, bottom) * sign)])] if side else []
                )
        return Tensor(a.shape, total(parts), a.signs | signs.ZERO, fault=plus(a.fault, b.fault))

    def floor(self, a: Tensor) -> Tensor:
        """Of a float that is an integer over a constant."""
        terms, a = self.terms, self.floats.finite(a)
        divisor = lcm(*(int(coefficient.denominator) for coefficient in a.real.values()))
        cases = index_cases(terms, scaled(a.real, divisor))
        real = total(terms.product(weight, terms.number(ix.floor(top, ix.whole(divisor)))) for weight, (top,) in cases)
        return Tensor(a.shape, real, a.signs | signs.ZERO, fault=a.fault)

    def remainder(self, a: Tensor, b: Tensor) -> Tensor:
        return self.floats.subtract(a, self.floats.multiply(b, self.divide(a, b)))

    def maximum(self, a: Tensor, b: Tensor) -> Tensor:
        return self.floats.select(self.floats.compare(NEGATIVE, a, b), b, a, is_float=False)

    def minimum(self, a: Tensor, b: Tensor) -> Tensor:
        return self.floats.select(self.floats.compare(NEGATIVE, b, a), b, a, is_float=False)

    def clamp(self, low: Tensor, a: Tensor, high: Tensor) -> Tensor:
        return self.minimum(self.maximum(a, low), high)


def _as_floats(name: str) -> Callable[..., Tensor]:
    return lambda integers, *operands: getattr(integers.floats, name)(*operands)


ON_INTEGERS: dict[str, Callable[..., Tensor]] = {
    **{name: _as_floats(name) for name in ("add", "subtract", "multiply", "negate", "sign")},
    **{name: getattr(Integers, name) for name in ("divide", "remainder", "maximum", "minimum", "clamp")},
    "abs": lambda integers, a: integers.maximum(a, integers.floats.negate(a)),
}


def _truth(function: Callable[..., Polynomial]) -> Callable[..., Tensor]:
    def rule(integers: Integers, *operands: Tensor) -> Tensor:
        real = function(integers.terms, *(each.real for each in operands))
        return Tensor(operands[0].shape, real, NOT_NEGATIVE, fault=total(each.fault for each in operands))

    return rule


ON_TRUTHS: dict[str, Callable[..., Tensor]] = {
    **dict.fromkeys(("or", "maximum"), _truth(Sums.either)),
    **dict.fromkeys(("and", "minimum", "multiply"), _truth(Sums.product)),
    "xor": _truth(lambda terms, a, b: minus(terms.either(a, b), terms.product(a, b))),
    "not": _truth(lambda terms, a: minus(ONE, a)),
}
