"""Derivatives of indexed expressions, and the corners at which they have none."""

from collections import Counter
from collections.abc import Container, Hashable, Iterator
from functools import cache
from typing import Any

from emit.proof import calculus
from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Binder, Element, Opaque, Whole
from emit.proof.indexed.index import Shape
from emit.proof.indexed.sums import Sums
from emit.proof.polynomial import ONE, Monomial, Polynomial, minus, scaled, term, total
from emit.proof.signs import NEGATIVE, POSITIVE, ZERO


def derivative(terms: Sums, a: Polynomial, name: str, place: Shape) -> Polynomial:
    """By the element of the input `name` at `place`, wherever no condition in `a` is about to change."""
    slopes: dict[int, Polynomial] = {}
    taken = {variable: ix.of(variable) for variable in ix.variables_of(place)}

    def of(polynomial: Polynomial) -> Polynomial:
        parts = []
        for monomial, coefficient in polynomial.items():
            for number in sorted(terms.variables(term(monomial))):
                if name not in terms.contents(number).inputs:
                    continue
                if partial := calculus.derivative(terms, {monomial: coefficient}, number):
                    if number not in slopes:
                        slopes[number] = slope(number)
                    parts.append(terms.product(partial, slopes[number]))
        return total(parts)

    def slope(number: int) -> Polynomial:
        symbol = terms.symbols[number]
        if isinstance(symbol.data, Element):
            return terms.same(symbol.data.place, place)
        if isinstance(symbol.data, Opaque):
            assert symbol.data.kind != "round"  # No rounding is lifted where a gradient is claimed.
            is_sine = symbol.data.kind == "sine"
            other = terms.opaque("cosine" if is_sine else "sine", symbol.arguments[0])
            return terms.product(scaled(other, 1 if is_sine else -1), of(symbol.arguments[0]))
        bound, (body, *absent) = terms.opened(number, taken)
        if not absent:
            return terms.summed(bound, of(body))
        # The elements that tie for a maximum share its slope. Only on a corner do their own slopes differ.
        ties = terms.product(minus(ONE, absent[0]), terms.has_sign(minus(body, term([(number, 1)])), ZERO))
        return terms.product(
            terms.summed(bound, terms.product(ties, of(body))), terms.power(terms.summed(bound, ties), -2)
        )

    return of(a)


def unfolded(terms: Sums, a: Polynomial) -> Polynomial:
    """With each choice, and each maximum of two, written out in conditions. Those are lifted out of functions."""

    @cache
    def image(number: int, exponent: Any) -> Polynomial | None:
        return opened(number, exponent) if terms.symbols[number].is_piecewise else None

    def inside(each: Polynomial) -> Polynomial:
        return terms.rewritten(each, image)

    def opened(number: int, exponent: Any) -> Polynomial:
        symbol = terms.symbols[number]
        if symbol.kind == "choice":
            whole = terms.select(inside(symbol.arguments[0]), inside(symbol.arguments[1]), inside(symbol.arguments[2]))
        elif symbol.kind == "maximum" and len(symbol.arguments) == 2:
            first, second = map(inside, symbol.arguments)
            whole = terms.select(terms.has_sign(minus(first, second), NEGATIVE), second, first)
        elif symbol.kind in ("base", "log", "erfc") or isinstance(symbol.data, Opaque):
            argument = inside(symbol.arguments[0])
            return terms.lifted(lambda part: terms.rebuilt(number, exponent, lambda _: part), argument)
        else:
            return terms.rebuilt(number, exponent, inside)
        return terms.lifted(lambda part: terms.power(part, 2 * exponent), whole)

    return inside(a)


def splits(terms: Sums, polynomials: list[Polynomial]) -> Iterator[int]:
    """The conditions on float inputs, and the maxima, at any depth."""
    for number in calculus.beneath(terms, polynomials):
        symbol = terms.symbols[number]
        is_maximum = isinstance(symbol.data, Binder) and symbol.data.kind == "max"
        if (symbol.kind in calculus.SPLITS or is_maximum) and terms.contents(number).inputs:
            yield number


def is_thin(terms: Sums, wall: Polynomial) -> bool:
    """Whether `wall` is zero almost nowhere, whatever its indices. So it is if one of its terms cannot be cancelled."""
    products = {monomial: _factors(terms, monomial) for monomial in wall}
    for monomial, own in products.items():
        others = {each: products[each] for each in wall if each != monomial}
        if not own:
            continue
        elsewhere = terms.contents_of(*map(term, others)).inputs
        if any(count == 1 and name not in elsewhere for name, count in own.items()):
            return True
        is_polynomial = all(each is not None for each in others.values()) and not terms.is_piecewise(wall)
        alike = [each for each, factors in others.items() if factors == own]
        if is_polynomial and all(_are_apart(terms, monomial, each) for each in alike):
            return True
    return False


def _factors(terms: Sums, monomial: Monomial) -> Counter[str] | None:
    """How often each input occurs in a product, or a sum of products, of elements. None for anything else."""
    found: Counter[str] = Counter()
    for number, exponent in monomial:
        symbol = terms.symbols[number]
        if isinstance(symbol.data, Element) and exponent > 0:
            found[symbol.data.name] += exponent
        elif terms.is_sum(number) and exponent > 0 and (inner := _factors(terms, *symbol.arguments[0])) is not None:
            found.update({name: count * exponent for name, count in inner.items()})
        elif symbol.signs != POSITIVE or not (isinstance(symbol.data, Whole) or not symbol.variables):
            return None
    return found


def _are_apart(terms: Sums, first: Monomial, second: Monomial) -> bool:
    """Two elements that are never the same one."""
    a, b = (terms.symbols[each[0][0]].data if len(each) == 1 else None for each in (first, second))
    return isinstance(a, Element) and isinstance(b, Element) and not terms.same(a.place, b.place)


def outline(terms: Sums, wall: Polynomial) -> Hashable:
    """Equal for walls that differ only in their indices, and by a factor."""

    def of(number: int) -> Hashable:
        symbol = terms.symbols[number]
        name: object = type(symbol.data) if symbol.variables else number
        if isinstance(symbol.data, Element):
            name = symbol.data.name
        elif isinstance(symbol.data, Binder) and symbol.data.kind == "max":  # Guards may have cut its window short.
            return "max", tuple(each.extent for each in symbol.data.bound), outline(terms, symbol.arguments[0])
        return symbol.kind, name, frozenset(outline(terms, each) for each in symbol.arguments)

    largest = max(map(abs, wall.values()), default=1)
    shapes = [(frozenset((of(number), exponent) for number, exponent in m), c / largest) for m, c in wall.items()]
    return frozenset(frozenset((factors, c * sign) for factors, c in shapes) for sign in (1, -1))


def beside(terms: Sums, a: Polynomial, walls: Container[Hashable]) -> Polynomial:
    """`a` where no thin wall with one of these outlines is zero. That is almost everywhere."""

    @cache
    def image(number: int, exponent: Any) -> Polynomial | None:
        symbol = terms.symbols[number]
        if not symbol.is_piecewise:
            return None
        if symbol.kind == "zero" and outline(terms, *symbol.arguments) in walls and is_thin(terms, *symbol.arguments):
            return {}
        return terms.rebuilt(number, exponent, lambda each: terms.rewritten(each, image))

    return terms.rewritten(a, image)
