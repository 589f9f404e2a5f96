"""The elementwise ops on integers and Booleans. Integers wrap around."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise, product
from math import lcm, prod

from emit.ir.types import integer_range
from emit.proof.lift.floats import Floats
from emit.proof.lift.tensor import Tensor
from emit.proof.limits import UnmodelledError
from emit.proof.terms import index as ix
from emit.proof.terms import signs
from emit.proof.terms.atoms import Applied, Binder, Guard, Opaque, Whole
from emit.proof.terms.index import Index
from emit.proof.terms.polynomial import (
    ONE,
    Polynomial,
    constant,
    fraction,
    minus,
    plus,
    scaled,
    symbols_of,
    term,
    total,
)
from emit.proof.terms.signs import NEGATIVE, NOT_NEGATIVE
from emit.proof.terms.sums import Sums
from emit.proof.terms.words import word

LARGEST_SIZE = 2**31 - 1
_MAX_PIECES = 64


def index_cases(terms: Sums, *values: Polynomial) -> Iterator[tuple[Polynomial, list[Index]]]:
    """Conditions of which exactly one holds, and the index expressions that the values then are."""
    for weight, parts in terms.cases(*values):
        indices = [index for part in parts if (index := terms.index(part)) is not None]
        if len(indices) < len(parts):
            raise UnmodelledError("needs an integer that is a function of indices, sizes and integer inputs")
        yield weight, indices


def magnitude(terms: Sums, a: Polynomial) -> int:
    """No value of an integer is larger in size."""

    def of(number: int) -> int:
        symbol = terms.symbols[number]
        if number in terms.tests:
            return 1
        if isinstance(symbol.data, Whole):
            return ix.span(ix.of(symbol.data.atom))[1]
        if isinstance(symbol.data, Opaque | Applied):
            return 2**256
        if isinstance(symbol.data, Binder):
            times = ix.count(each.extent for each in symbol.data.bound if terms.is_sum(number))
            return ix.span(times)[1] * magnitude(terms, symbol.arguments[0])
        return max((magnitude(terms, argument) for argument in symbol.arguments), default=1)

    return sum(abs(int(c.numerator)) * prod(of(number) ** n for number, n in monomial) for monomial, c in a.items())


def _piecewise_span(terms: Sums, a: Polynomial) -> tuple[int, int] | None:
    """Of an index with guards on a few of its atoms. A clamped index is small, though each of its terms is large."""
    guards: dict[Index, dict[int, Guard]] = defaultdict(dict)
    for number in symbols_of(a):
        if isinstance(guard := terms.symbols[number].data, Guard):
            guards[guard.form][number] = guard
    pieces = []
    for form, own in guards.items():
        least, most = ix.span(form)
        starts = sorted({least, most + 1, *(end for guard in own.values() for end in (guard.low, guard.high + 1))})
        pieces.append([(form, low, after - 1) for low, after in pairwise(starts)])
    if not guards or not all(form.lone for form in guards) or prod(map(len, pieces)) > _MAX_PIECES:
        return None
    ends: list[int] = []
    for piece in product(*pieces):
        held = {n: ONE if g.low <= low <= g.high else {} for form, low, _ in piece for n, g in guards[form].items()}
        if (rest := terms.index(terms.replaced(a, held))) is None:
            return None
        ranges = []
        for form, low, high in piece:
            slope = rest.slope(form.atoms[0]).number or 0
            rest -= form * slope
            ranges.append(sorted((slope * low, slope * high)))
        ends += map(sum, zip(ix.span(rest), *ranges, strict=True))
    return min(ends), max(ends)


def is_whole(terms: Sums, a: Polynomial) -> bool:
    """By its form."""

    def of(number: int) -> bool:
        symbol = terms.symbols[number]
        if symbol.kind == "maximum":
            return all(is_whole(terms, each) for each in symbol.arguments)
        return number in terms.tests or isinstance(symbol.data, Whole) or symbol.data == Opaque("round")

    return all(c.denominator == 1 and all(n > 0 and of(number) for number, n in monomial) for monomial, c in a.items())


class Integers:
    def __init__(self, floats: Floats) -> None:
        self.floats, self.terms = floats, floats.terms
        self.large: dict[Index, str] = {}  # Functions of the sizes that must fit i32, and the op that needs it.
        self.reads: list[tuple[Tensor, Sequence[Tensor], Tensor]] = []  # Each dynamic slice, with what it was cut from.

    def of(self, index: Index) -> Tensor:
        return Tensor((), self.terms.number(index), signs.between(*ix.span(index)))

    def fitted(self, a: Tensor, dtype: str) -> Tensor:
        """`a` as a value of the type."""
        terms, (least, most) = self.terms, integer_range(dtype)
        if a.real.keys() <= {()}:
            value = (int(a.real.get((), 0)) - least) % (most - least + 1) + least
            return replace(a, real=constant(value), signs=signs.of(value))
        if magnitude(terms, a.real) <= most and (least < 0 or not a.signs & NEGATIVE):
            return a
        if (ends := _piecewise_span(terms, a.real)) and least <= ends[0] and ends[1] <= most:
            return a
        parts, period = [], most - least + 1
        # Whole turns drop out, an operand's own among them. So the form is the same however the ops were grouped.
        reduced = ((monomial, (int(c) + period // 2) % period - period // 2) for monomial, c in a.real.items())
        real = total(scaled(term(monomial), c) for monomial, c in reduced)
        if (whole := terms.index(real)) is not None and ix.bounds(whole)[1].number is not None:
            real = minus(real, constant((sum(ix.span(whole)) // 2 - least) // period * period))
        if real != a.real:
            a = replace(a, real=real, signs=signs.ANY)
        for weight, (part,) in terms.cases(a.real):
            if (index := terms.index(part)) is None:  # Such as a sum.
                parts.append(terms.product(weight, terms.applied(Applied(f"turns of {dtype}"), [part])))
                continue
            top, (low, high) = ix.bounds(index)[1], ix.span(index)
            if least <= low and most >= LARGEST_SIZE and high > most and top.number is None:
                self.large.setdefault(top, self.floats.place)
            elif least - period <= low and high <= most + period:
                turns = minus(terms.guard(index, most + 1, None), terms.guard(index, None, least - 1))
                parts.append(terms.product(weight, turns))
            else:
                parts.append(terms.product(weight, terms.number(ix.floor(index - least, ix.whole(period)))))
        if not (turns := total(parts)):
            return replace(a, signs=a.signs & signs.between(least, most))
        return replace(a, real=minus(a.real, scaled(turns, period)), signs=signs.between(least, most))

    def from_float(self, a: Tensor, dtype: str, may_round: bool) -> Tensor:
        """What a value that does not fit becomes is the back end's choice."""
        a, (least, most) = self.floats.modelled(a), integer_range(dtype)
        if a.real.keys() <= {()} and least <= (value := int(fraction(a.real.get((), 0)))) <= most:
            return replace(a, real=constant(value), signs=signs.of(value))
        if not may_round:
            raise UnmodelledError(f"cuts a float to {dtype}, which is not modelled")
        low, high = self.terms.span(a.real)
        if low < least or high > most or not is_whole(self.terms, a.real):
            raise UnmodelledError(f"converts to {dtype} what is not rounded and clamped to its range")
        return a

    def bitwise(self, kind: str, dtype: str, *operands: Tensor) -> Tensor:
        """What is no polynomial in its operands is a lookup."""
        terms, (least, most), parts = self.terms, integer_range(dtype), []
        for weight, indices in index_cases(terms, *(operand.real for operand in operands)):
            parts.append(terms.product(weight, terms.number(word(kind, least, most, indices))))
        fault = total(operand.fault for operand in operands)
        return Tensor(operands[0].shape, total(parts), signs.between(least, most), fault=fault)

    def shift_left(self, dtype: str, a: Tensor, by: Tensor) -> Tensor:
        if (places := _amount(by, dtype)) is None:
            return self.bitwise("shift_left", dtype, a, by)
        return self.floats.multiply(a, self.floats.number(2**places, a))

    def shift_right(self, kind: str, dtype: str, a: Tensor, by: Tensor) -> Tensor:
        if (places := _amount(by, dtype)) is None:
            return self.bitwise(kind, dtype, a, by)
        width = dtype.lstrip("ui")
        a = self.fitted(a, f"ui{width}" if kind.endswith("logical") else f"i{width}")
        return self.floor(self.floats.multiply(a, self.floats.number(Fraction(1, 2**places), a)))

    def divide(self, a: Tensor, b: Tensor) -> Tensor:
        """Towards zero."""
        terms, parts, known = self.terms, [], signs.multiplied(a.signs, b.signs) | signs.ZERO
        for weight, (top, bottom) in index_cases(terms, a.real, b.real):
            top, bottom = (top * -1, bottom * -1) if (bottom.number or 0) < 0 else (top, bottom)
            if len(bottom.terms) != 1 or not bottom.is_size or ix.span(bottom)[0] < 1:
                raise UnmodelledError("is modelled only when it divides by a number other than 0 or a product of sizes")
            for sign, side in ((1, terms.guard(top, 0, None)), (-1, terms.guard(top, None, -1))):
                parts += (
                    [terms.times([weight, side, terms.number(ix.floor(top * sign, bottom) * sign)])] if side else []
                )
        return Tensor(a.shape, total(parts), known, fault=plus(a.fault, b.fault))

    def floor(self, a: Tensor) -> Tensor:
        """Of a float that is an integer over a constant."""
        terms, a = self.terms, self.floats.modelled(a)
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


def _bitwise(kind: str) -> Callable[..., Tensor]:
    return lambda integers, dtype, *operands: integers.bitwise(kind, dtype, *operands)


def _untyped(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    return lambda integers, dtype, *operands: function(integers, *operands)


def _amount(by: Tensor, dtype: str) -> int | None:
    """Of a shift, if it is one constant within the width."""
    is_plain = by.real.keys() <= {()} and not by.fault and 0 <= by.real.get((), 0) < int(dtype.lstrip("ui"))
    return int(by.real.get((), 0)) if is_plain else None


# Each takes the type and the operands. Its result has yet to wrap around.
ON_INTEGERS: dict[str, Callable[..., Tensor]] = {
    **{name: _untyped(_as_floats(name)) for name in ("add", "subtract", "multiply", "negate", "sign")},
    **{name: _untyped(getattr(Integers, name)) for name in ("divide", "remainder", "maximum", "minimum", "clamp")},
    **{name: _bitwise(name) for name in ("and", "or", "xor")},
    "not": lambda integers, dtype, a: integers.floats.subtract(integers.floats.number(-1, a), a),
    "abs": lambda integers, dtype, a: integers.maximum(a, integers.floats.negate(a)),
    "shift_left": Integers.shift_left,
    "shift_right_logical": lambda integers, *rest: integers.shift_right("shift_right_logical", *rest),
    "shift_right_arithmetic": lambda integers, *rest: integers.shift_right("shift_right_arithmetic", *rest),
}


def _truth(function: Callable[..., Polynomial]) -> Callable[..., Tensor]:
    def rule(integers: Integers, dtype: str, *operands: Tensor) -> Tensor:
        real = function(integers.terms, *(each.real for each in operands))
        return Tensor(operands[0].shape, real, NOT_NEGATIVE, fault=total(each.fault for each in operands))

    return rule


ON_TRUTHS: dict[str, Callable[..., Tensor]] = {
    **dict.fromkeys(("or", "maximum", "add"), _truth(Sums.either)),
    **dict.fromkeys(("and", "minimum", "multiply"), _truth(Sums.product)),
    "xor": _truth(lambda terms, a, b: minus(terms.either(a, b), terms.product(a, b))),
    "not": _truth(lambda terms, a: minus(ONE, a)),
}
