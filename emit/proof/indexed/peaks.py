"""Names the place of a window's one largest element, so that comparisons with the maximum become guards on indices."""

from collections.abc import Iterable
from functools import cache
from typing import Any

from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Binder, Element
from emit.proof.indexed.index import Atom, Shape
from emit.proof.indexed.sums import Bound, Sums
from emit.proof.polynomial import ONE, Polynomial, minus, plus, term, total
from emit.proof.signs import NOT_ZERO, ZERO

Members = tuple[Bound, Polynomial, Element]  # An element at each value of the variables where the condition holds.


def _members(terms: Sums, number: int, taken: Iterable[Atom] = ()) -> Members | None:
    """Of a symbol that is an input's element, or a maximum of such. The variables are none of `taken`."""
    data = terms.symbols[number].data
    if isinstance(data, Element):
        return (), ONE, data
    if not isinstance(data, Binder) or data.kind != "max":
        return None
    bound, (body, absent) = terms.opened(number, {v: ix.of(v) for v in taken})
    element = None if (lone := terms.lone_symbol(body)) is None else terms.symbols[lone].data
    if not isinstance(element, Element) or terms.contents_of(absent).inputs:
        return None
    return bound, minus(ONE, absent), element


def is_never_empty(terms: Sums, top: int) -> bool:
    found = _members(terms, top)
    return found is not None and not terms.has_sign(terms.summed(*found[:2]), ZERO)


def peaking(terms: Sums, a: Polynomial, top: int, taps: Shape) -> Polynomial:
    """`a` if the maximum `top` is reached at `taps`, and at no other element. It is 0 if that tap is absent."""
    window = _members(terms, top)
    assert window
    values = dict(zip(window[0], taps, strict=True))
    name, best = window[2].name, tuple(ix.substituted(index, values) for index in window[2].place)

    taken = terms.contents(top).free.union(ix.variables_of(taps))

    def somewhere(bound: Bound, condition: Polynomial) -> Polynomial:
        return terms.has_sign(terms.summed(bound, condition), NOT_ZERO) if bound else condition

    @cache
    def level(number: int) -> tuple[Polynomial, Polynomial]:
        """Where a symbol is known to equal the maximum, and where to lie below it."""
        if number == top:
            return ONE, {}
        if (found := _members(terms, number, taken)) is None or found[2].name != name:
            return {}, {}
        bound, present, element = found
        own = _members(terms, top, (*bound, *ix.variables_of(element.place)))
        assert own
        is_member = somewhere(own[0], terms.product(own[1], terms.same(own[2].place, element.place)))
        is_part = minus(ONE, somewhere(bound, terms.product(present, minus(ONE, is_member))))
        has_best = somewhere(bound, terms.product(present, terms.same(element.place, best)))
        return terms.product(is_part, has_best), terms.times([is_part, somewhere(bound, present), minus(ONE, has_best)])

    @cache
    def image(number: int, exponent: Any) -> Polynomial | None:
        symbol = terms.symbols[number]
        if not symbol.is_piecewise:
            return None
        if symbol.kind not in ("zero", "negative"):
            return terms.rebuilt(number, exponent, lambda each: terms.rewritten(each, image))
        sides = {c: terms.lone_symbol(term(monomial)) for monomial, c in symbol.arguments[0].items()}
        if len(symbol.arguments[0]) != 2 or (first := sides.get(1)) is None or (second := sides.get(-1)) is None:
            return None
        (first_is_top, first_is_below), (second_is_top, second_is_below) = level(first), level(second)
        outcomes = {
            "zero": terms.product(first_is_top, second_is_top),
            "negative": terms.product(first_is_below, second_is_top),
            "positive": terms.product(first_is_top, second_is_below),
        }
        unknown = minus(ONE, total(outcomes.values()))
        return plus(outcomes[symbol.kind], terms.product(unknown, term([(number, 1)])))

    return terms.product(terms.substituted(window[1], values), terms.rewritten(a, image))
