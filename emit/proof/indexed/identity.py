"""Shows that an indexed expression is zero at all indices and inputs, where its normal form alone does not.

Each step replaces the claim by claims that together imply it:

- a polynomial in one input is zero if its constant term and its derivative are. That opens the sums over that input,
  so two convolutions are compared entry by entry of their Jacobians;
- an index that is divided becomes a quotient and a remainder;
- a guard, or a condition on data, is taken each way;
- a maximum whose ties are listed corners is reached at one place, which becomes an index;
- a case whose assumptions contradict each other is dropped.
"""

from collections.abc import Container, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import count, islice, pairwise, product

from emit.proof import linear
from emit.proof.calculus import beneath
from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Binder, Element, Guard, guard
from emit.proof.indexed.calculus import derivative, outline
from emit.proof.indexed.index import Atom, Index, Shape, Substitution
from emit.proof.indexed.peaks import is_never_empty, peaking
from emit.proof.indexed.sums import Bound, Sums
from emit.proof.polynomial import ONE, Monomial, Polynomial, minus, scaled, symbols_of, term
from emit.proof.signs import POSITIVE, ZERO

_MAX_DEPTH = 100
_MAX_PLACES = 64  # That are tried for an element of an empty row.
_FEW = 4  # As a last resort, an index with no more values than this is given each in turn.


@dataclass(frozen=True)
class Case:
    """`rest` should be zero wherever all of `known` hold. `places` says which elements the case is about."""

    rest: Polynomial
    known: Mapping[Index, Guard] = field(default_factory=dict)  # By form.
    places: Mapping[str, Shape] = field(default_factory=dict)
    untied: Container[Hashable] = ()  # The outlines of the maxima that may be taken to have no tie.
    rows: tuple[linear.Row, ...] = ()  # What has been assumed of the data, since the indices last changed.


class Identities:
    def __init__(self, terms: Sums) -> None:
        self._terms, self._names = terms, count()

    def failure(self, case: Case, depth: int = 0) -> Case | None:
        """None if the claim holds; otherwise a case that could not be closed."""
        terms = self._terms
        terms.clock.check()
        if terms.vanishes(case.rest):
            return None
        steps = self._by_input, self._by_count, self._by_floor, self._by_guard, self._by_feasibility, self._by_peak
        for step in (*steps, self._by_data, self._by_value):
            if depth < _MAX_DEPTH and (parts := step(case)) is not None:
                try:
                    return next(filter(None, (self.failure(part, depth + 1) for part in parts if part)), None)
                except ArithmeticError:  # It divides by zero in a case that may not occur.
                    break
        return case

    def _new(self, extent: Index) -> Index:
        return ix.variable(f"n{next(self._names)}", extent)

    def _by_input(self, case: Case) -> Iterator[Case] | None:
        terms = self._terms
        summed = terms.contents_of(*(term([(n, 1)]) for n in symbols_of(case.rest) if terms.is_sum(n))).inputs
        names = sorted(summed - self._not_polynomial(case.rest), key=lambda name: (not name.startswith("d"), name))
        if not names:
            return None
        elements = (terms.symbols[number].data for number in beneath(terms, [case.rest]))
        shape = next(each.shape for each in elements if isinstance(each, Element) and each.name == names[0])
        place = tuple(map(self._new, shape))
        without = {m: c for m, c in case.rest.items() if names[0] not in terms.contents_of(term(m)).inputs}
        slope = derivative(terms, case.rest, names[0], place)
        return iter([replace(case, rest=without), replace(case, rest=slope, places={**case.places, names[0]: place})])

    def _not_polynomial(self, a: Polynomial) -> frozenset[str]:
        """The inputs that occur in `a` in any way but through sums and products."""
        terms, found = self._terms, set[str]()
        for number, exponent in {factor for monomial in a for factor in monomial}:
            if exponent > 0 and terms.is_sum(number):
                found |= self._not_polynomial(terms.symbols[number].arguments[0])
            elif exponent < 0 or not isinstance(terms.symbols[number].data, Element):
                found |= terms.contents(number).inputs
        return frozenset(found)

    def _by_floor(self, case: Case) -> Iterator[Case | None] | None:
        contents = self._terms.contents_of(case.rest)
        indices = [*(index for _, index in contents.uses), *(each for form in case.known for each in ix.beneath(form))]
        free = contents.free.union(ix.variables_of(case.known))
        floors = {atom for index in indices for atom in index.atoms if atom.kind == "floor" and atom.free <= free}
        for atom in sorted(floors, key=lambda each: (len(each.parts[0].terms), each)):
            if solved := _solved(atom.parts[0]):
                variable, sign, rest = solved
                value = (self._new(atom.extent) * atom.parts[1] + self._new(atom.parts[1]) - rest) * sign
                return iter([self._substituted(case, {variable: value})])
        return None

    def _by_guard(self, case: Case) -> Iterator[Case | None] | None:
        terms, free = self._terms, self._terms.free(case.rest)
        for numbers in (symbols_of(case.rest), beneath(terms, [case.rest])):
            found = (terms.symbols[number].data for number in numbers)
            if guards := [each for each in found if isinstance(each, Guard) and each.form.free <= free]:
                break
        else:
            return None
        first = min(guards, key=lambda g: (g.low != g.high, len(g.form.terms), repr(g.form), g.low))
        whole = case.known.get(first.form) or Guard(first.form, *ix.span(first.form))
        cuts = {end for each in guards if each.form == first.form for end in (each.low, each.high + 1)}
        ends = sorted({whole.low, whole.high + 1, *(cut for cut in cuts if whole.low < cut <= whole.high)})
        return (self._assuming(case, Guard(first.form, low, high - 1)) for low, high in pairwise(ends))

    def _assuming(self, case: Case, fact: Guard) -> Case | None:
        """Every guard on the same form that `fact` settles is settled."""
        terms = self._terms

        def settled(numbers: list[int] | set[int]) -> dict[int, Polynomial]:
            found = ((number, terms.symbols[number].data) for number in numbers)
            guards = [(number, g) for number, g in found if isinstance(g, Guard) and g.form == fact.form]
            never: dict[int, Polynomial] = {n: {} for n, g in guards if g.high < fact.low or fact.high < g.low}
            return never | {n: ONE for n, g in guards if g.low <= fact.low and fact.high <= g.high}

        rest = terms.replaced(case.rest, settled(symbols_of(case.rest)))
        rest = terms.everywhere(rest, deeper) if (deeper := settled(beneath(terms, [rest]))) else rest
        return self._tidied(replace(case, rest=rest, known={**case.known, fact.form: fact})) if rest else None

    def _tidied(self, case: Case) -> Case | None:
        """With each equation solved, and each index's range narrowed."""
        for form, fact in case.known.items():
            if (atom := form.lone) and atom.kind == "variable" and atom.extent.number:
                return self._substituted(case, {atom: self._new(ix.whole(fact.high - fact.low + 1)) + fact.low})
        for form, fact in case.known.items():
            if fact.low == fact.high and (solved := _solved(form)):
                variable, sign, rest = solved
                return self._substituted(case, {variable: (ix.whole(fact.low) - rest) * sign})
            for variable in sorted(form.free):
                if (value := _forced(fact, variable)) is not None:
                    return self._substituted(case, {variable: ix.whole(value)})
        return case

    def _substituted(self, case: Case, values: Substitution) -> Case | None:
        """None if the case is then plainly empty."""
        facts = [guard(ix.substituted(form, values), fact.low, fact.high) for form, fact in case.known.items()]
        for variable, value in values.items():
            facts += [guard(value, 0, None), guard(value - variable.extent, None, -1)]
        known: dict[Index, Guard] = {}
        for fact in facts:
            if isinstance(fact, Guard) and (other := known.get(fact.form)):
                fact = guard(fact.form, max(fact.low, other.low), min(fact.high, other.high))
            if not fact:
                return None
            known |= {fact.form: fact} if isinstance(fact, Guard) else {}
        places = {name: tuple(ix.substituted(each, values) for each in place) for name, place in case.places.items()}
        rest = self._terms.substituted(case.rest, values)
        return self._tidied(Case(rest, known, places, case.untied)) if rest else None

    def _by_feasibility(self, case: Case) -> Iterator[Case] | None:
        atoms = {atom for form in case.known for each in ix.beneath(form) for atom in each.atoms}
        gaps = [gap for form, fact in case.known.items() for gap in (form - fact.low, ix.whole(fact.high) - form)]
        for atom in sorted(atoms):
            gaps += [ix.of(atom) - ix.span(ix.of(atom))[0], atom.extent - 1 - ix.of(atom)]
            if atom.kind == "floor":
                remainder = atom.parts[0] - atom.parts[1] * ix.of(atom)
                gaps += [remainder, atom.parts[1] - 1 - remainder]
        rows = [self._terms.number(gap) for gap in gaps]
        is_possible = linear.may_hold(((row, False) for row in rows), {monomial for row in rows for monomial in row})
        return None if is_possible else iter([])

    def _by_count(self, case: Case) -> Iterator[Case | None] | None:
        """Whether a row has any element comes first, while the guards that say which are still there."""
        terms = self._terms
        zeros = (number for number in symbols_of(case.rest) if terms.symbols[number].kind == "zero")
        test = max((number for number in zeros if terms.counted(*terms.symbols[number].arguments)), default=None)
        return None if test is None else self._each_way(case, test)

    def _by_peak(self, case: Case) -> Iterator[Case] | None:
        terms, free = self._terms, self._terms.free(case.rest)
        for number in beneath(terms, [case.rest]) if case.untied else ():
            data = terms.symbols[number].data
            is_open = isinstance(data, Binder) and data.kind == "max" and terms.contents(number).free <= free
            if is_open and outline(terms, term([(number, 1)])) in case.untied and is_never_empty(terms, number):
                taps = tuple(self._new(each.extent) for each in data.bound)
                return iter([replace(case, rest=peaking(terms, case.rest, number, taps), untied=())])
        return None

    def _by_data(self, case: Case) -> Iterator[Case | None] | None:
        terms, free = self._terms, self._terms.free(case.rest)
        for numbers in (symbols_of(case.rest), beneath(terms, [case.rest])):
            tests = (n for n in numbers if terms.symbols[n].kind in ("negative", "zero"))
            if found := [n for n in tests if terms.contents(n).free <= free]:
                return self._each_way(case, max(found, key=lambda n: (self._fixes_an_element(n), n)))
        return None

    def _fixes_an_element(self, test: int) -> bool:
        """Such a test comes first, since its value cannot be put into what has been assumed before."""
        terms, symbol = self._terms, self._terms.symbols[test]
        lone = terms.lone_symbol(symbol.arguments[0]) if symbol.kind == "zero" else None
        return lone is not None and isinstance(terms.symbols[lone].data, Element)

    def _each_way(self, case: Case, test: int) -> Iterator[Case | None]:
        terms = self._terms
        (wall,) = terms.symbols[test].arguments
        alike = {
            terms.symbols[n].kind: n for n in beneath(terms, [case.rest]) if terms.tests.get(n) == terms.tests[test]
        }

        facts: dict[str, list[linear.Row]] = {
            "negative": [(scaled(wall, -1), True)],
            "zero": [(wall, False), (scaled(wall, -1), False)],
            "neither": [(wall, "zero" in alike)] * ("negative" in alike),
        }
        positives = [(term(each), True) for each in wall if each and terms.signs_of_monomial(each) == POSITIVE]

        def part(outcome: str) -> Case | None:
            if not linear.may_hold(rows := (*case.rows, *facts[outcome], *positives)):
                return None
            rest = terms.everywhere(case.rest, {n: ONE if kind == outcome else {} for kind, n in alike.items()})
            return replace(case, rest=self._on_wall(rest, wall) if outcome == "zero" else rest, rows=rows)

        return map(part, [*alike, "neither"])

    def _implies(self, monomial: Monomial, bound: Bound, condition: Polynomial) -> bool:
        """Whether the product is 0 unless `condition` holds at some value of `bound`."""
        terms = self._terms
        tests = term(factor for factor in monomial if factor[0] in terms.tests)
        uses = terms.contents_of(tests)
        indices = sorted({*map(ix.of, uses.free), *(index for _, index in uses.uses)}, key=repr)
        candidates = ([index for index in indices if ix.is_within(index, variable.extent)] for variable in bound)
        for values in islice(product(*candidates), _MAX_PLACES):
            holds = terms.substituted(condition, dict(zip(bound, values, strict=True)))
            if not terms.product(tests, minus(ONE, holds)):
                return True
        taken = {each: ix.of(each) for each in terms.free(term(monomial), condition)}
        bodies = (terms.opened(n, taken)[1][0] for n, exponent in monomial if exponent > 0 and terms.is_sum(n))
        return any(all(self._implies(each, bound, condition) for each in terms.product(tests, body)) for body in bodies)

    def _on_wall(self, a: Polynomial, wall: Polynomial) -> Polynomial:
        """`a`, simplified by the fact that `wall` is 0."""
        terms = self._terms
        if counted := terms.counted(wall):
            return {monomial: c for monomial, c in a.items() if not self._implies(monomial, *counted)}
        for monomial, coefficient in sorted(wall.items(), reverse=True):
            number, others = terms.lone_symbol(term(monomial)), {m: c for m, c in wall.items() if m != monomial}
            if number is None or terms.symbols[number].kind != "variable" or not terms.symbols[number].signs & ZERO:
                continue
            is_variance = terms.variances(wall)[1] or terms.variances(scaled(wall, -1))[1]
            if number not in beneath(terms, [others]) and not is_variance:
                return terms.everywhere(a, {number: scaled(others, -1 / coefficient)})
        for flip in (1, -1):  # Where a variance is 0, each element is the mean.
            left, spreads = terms.variances(scaled(wall, flip))
            for bound, f in spreads if not left else ():
                mean = terms.product(
                    terms.summed(bound, f), terms.power(terms.number(ix.count(v.extent for v in bound)), -2)
                )
                a = terms.replaced(a, {n: mean for n in symbols_of(a) if self._is_among(n, f, bound)})
        return a

    def _is_among(self, number: int, f: Polynomial, bound: tuple[Atom, ...]) -> bool:
        """Whether a symbol is the element `f`, at some values of `bound`."""
        terms, values = self._terms, dict[Atom, Index]()
        own, pattern = (None if n is None else terms.symbols[n].data for n in (number, terms.lone_symbol(f)))
        if not isinstance(own, Element) or not isinstance(pattern, Element) or own.name != pattern.name:
            return False
        for index, wanted in zip(pattern.place, own.place, strict=True):
            values |= {variable: wanted - (index - ix.of(variable)) for variable in index.free.intersection(bound)}
        is_inside = all(ix.is_within(value, variable.extent) for variable, value in values.items())
        return is_inside and not minus(terms.substituted(f, values), term([(number, 1)]))

    def _by_value(self, case: Case) -> Iterator[Case | None] | None:
        for variable in ix.variables_of(case.known):
            if (extent := variable.extent.number) and extent <= _FEW:
                return (self._substituted(case, {variable: ix.whole(value)}) for value in range(extent))
        return None


def _forced(fact: Guard, variable: Atom) -> int | None:
    """The one number that `fact` leaves `variable`, as 0 ≤ 32·a + b ≤ 31 does a."""
    if (found := fact.form.linear_in(variable)) is None or not (slope := found[0].number):
        return None
    least, most = ix.span(found[1])
    low, high = (fact.low - most, fact.high - least) if slope > 0 else (least - fact.high, most - fact.low)
    first, last = max(-(-low // abs(slope)), 0), min(high // abs(slope), ix.span(ix.of(variable))[1])
    return first if first >= last else None  # If it leaves none, the case is empty, and any number shows that.


def _solved(index: Index) -> tuple[Atom, int, Index] | None:
    """`index` as ±variable + rest, for the variable with the most values."""
    for variable in sorted(index.free, key=lambda each: (-ix.span(each.extent)[1], each)):
        if (found := index.linear_in(variable)) and (sign := found[0].number) in (1, -1) and sign:
            return variable, sign, found[1]
    return None
