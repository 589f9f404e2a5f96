"""A case is a set of inputs, given by the signs of some polynomials. Within it, conditions resolve."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import permutations
from typing import Any, NamedTuple

from emit.proof import line, linear, signs
from emit.proof.algebra import Algebra, Symbol
from emit.proof.polynomial import (
    ONE,
    Monomial,
    Polynomial,
    constant,
    key,
    minus,
    plus,
    scaled,
    symbols_of,
    term,
    total,
)
from emit.proof.signs import ANY, NEGATIVE, NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO, Signs

Constraint = tuple[Polynomial, Signs]


class Branch(NamedTuple):
    """One part of a case. If it is where `wall` is zero, `sides` are the parts that meet there."""

    constraints: Sequence[Constraint]
    wall: Polynomial | None = None
    sides: Sequence[Sequence[Constraint]] = ()


class Case:
    """An equation is kept as a rule: `solved` replaces a variable, and `rules` replace a monomial."""

    def __init__(
        self,
        algebra: Algebra,
        constraints: Mapping[Hashable, Constraint] | None = None,
        solved: Mapping[int, Polynomial] | None = None,
        rules: Mapping[Monomial, Polynomial] | None = None,
    ) -> None:
        self.algebra, self.constraints, self.solved, self.rules = algebra, constraints or {}, solved or {}, rules or {}
        self._factors: dict[tuple[int, Any], Polynomial] = {}
        self._signs: dict[Hashable, Signs] = {}

    @cached_property
    def _scopes(self) -> list[tuple[frozenset[int], Constraint]]:
        return [(self.algebra.variables(each[0]), each) for each in self.constraints.values()]

    @cached_property
    def _constrained(self) -> frozenset[int]:
        return frozenset().union(*(scope for scope, _ in self._scopes))

    @cached_property
    def _rewritten(self) -> frozenset[int]:
        return self.algebra.variables(*map(term, self.rules)).union(self.solved)

    def assume(self, constraints: Sequence[Constraint]) -> "Case | None":
        """None if they cannot hold here. A case that is returned may still be empty."""
        algebra, case, pending = self.algebra, self, list(constraints)
        revisited: list[Constraint] = []
        while pending:
            algebra.clock.check()
            a, allowed = pending.pop()
            with suppress(ArithmeticError):  # Leaving a constraint out only makes the case larger.
                a, is_flipped = algebra.boundary(case.simplify(a))
                if not (allowed := (signs.negated(allowed) if is_flipped else allowed) & case.signs(a)):
                    return None
                pending += _implied(algebra, a, allowed)
                if allowed == ZERO and algebra.variables(a) and not algebra.is_piecewise(a):
                    case = case._with_equation(a, pending)
                elif algebra.variables(a):
                    case = Case(algebra, {**case.constraints, key(a): (a, allowed)}, case.solved, case.rules)
            if not pending:  # What is now known may resolve conditions inside the other constraints.
                nested = (each for each in case.constraints.values() if algebra.is_piecewise(each[0]))
                pending = [each for each in nested if each not in revisited and case._alters(each[0])]
                revisited += pending
                case = case._without(pending) if pending else case
        return case

    def _alters(self, a: Polynomial) -> bool:
        try:
            return self.simplify(a) != a
        except ArithmeticError:
            return True

    def _without(self, dropped: Sequence[Constraint]) -> "Case":
        kept = {name: each for name, each in self.constraints.items() if each not in dropped}
        return Case(self.algebra, kept, self.solved, self.rules)

    def _with_equation(self, a: Polynomial, pending: list[Constraint]) -> "Case":
        """What the equation `a` = 0 changes goes back into `pending`."""
        algebra = self.algebra
        if len(forms := algebra.squares(a) or algebra.squares(scaled(a, -1)) or []) > 0:
            pending += [(form, ZERO) for form in forms]
            return self
        variables = algebra.variables(a)
        touched = [each for scope, each in self._scopes if scope & variables]
        pending += touched
        constraints = self._without(touched).constraints
        if (solution := self._solve(a)) is None:
            lead = max(a, key=lambda m: (bool(algebra.variables(term(m))), self._stands_alone(m, a), m))
            rule = minus(term(lead), scaled(a, 1 / a[lead]))
            return Case(algebra, constraints, self.solved, {**self.rules, lead: rule})
        number, value = solution
        variable, alone = algebra.symbols[number].data, Case(algebra, solved={number: value})
        pending += [(minus(term(lead), rule), ZERO) for lead, rule in self.rules.items()]
        pending += [(value, variable.signs), *_within(value, variable.bounds)]
        return Case(
            algebra, constraints, {n: alone.simplify(each) for n, each in self.solved.items()} | {number: value}
        )

    def _stands_alone(self, monomial: Monomial, a: Polynomial) -> bool:
        return symbols_of(term(monomial)).isdisjoint(symbols_of({m: c for m, c in a.items() if m != monomial}))

    def _solve(self, a: Polynomial) -> tuple[int, Polynomial] | None:
        """For a variable that `a` holds only as a multiple by a constant. A real one is taken before an integer."""
        algebra = self.algebra
        variables = [number for number in symbols_of(a) if algebra.symbols[number].kind == "variable"]
        for number in sorted(variables, key=lambda each: (algebra.symbols[each].data.bounds is not None, -each)):
            rest = {monomial: each for monomial, each in a.items() if (number, 1) not in monomial}
            slope = algebra.product(minus(a, rest), term([(number, -1)]))
            is_constant = slope and not algebra.variables(slope) and not algebra.signs(slope) & ZERO
            if is_constant and number not in algebra.variables(rest):
                return number, algebra.product(scaled(rest, -1), algebra.power(slope, -2))
        return None

    def signs(self, a: Polynomial) -> Signs:
        """Those that a simplified `a` can have here."""
        a, is_flipped = self.algebra.boundary(a)
        if (name := key(a)) not in self._signs:
            possible = self.algebra.signs(a) & self.constraints.get(name, (a, ANY))[1]
            if possible not in signs.EACH and (variables := self.algebra.variables(a)):
                related = self._related(variables)
                if len(variables) == 1 or not self._has_free_term(a, related):
                    possible = sum(s for s in signs.EACH if s & possible and self._may_hold([*related, (a, s)]))
            self._signs[name] = possible
        return signs.negated(self._signs[name]) if is_flipped else self._signs[name]

    def _has_free_term(self, a: Polynomial, related: list[Constraint]) -> bool:
        """A term that the constraints say nothing of lets `a` have any sign, so elimination would find nothing."""
        bound = {monomial for each, _ in related for monomial in each}
        lone = {monomial[0][0] for monomial in bound if len(monomial) == 1}
        symbols = ((number, self.algebra.symbols[number]) for number in symbols_of(a) - lone)
        free = {(number, 1) for number, symbol in symbols if symbol.signs == ANY and not _is_whole(symbol)}
        return any(monomial not in bound and not free.isdisjoint(monomial) for monomial in a)

    def _related(self, variables: frozenset[int]) -> list[Constraint]:
        while (wider := variables.union(*(scope for scope, _ in self._scopes if scope & variables))) != variables:
            variables = wider
        return [each for scope, each in self._scopes if scope & variables]

    def _may_hold(self, constraints: list[Constraint]) -> bool:
        algebra = self.algebra
        monomials = {monomial for a, _ in constraints for monomial in a if monomial}
        known = {number: allowed for a, allowed in constraints if (number := algebra.lone_symbol(a)) is not None}
        facts: list[Constraint] = [(term(each), algebra.signs_of_monomial(each, known)) for each in monomials]
        whole = set()
        for monomial in monomials:
            symbol = algebra.symbols[monomial[0][0]]
            if _is_whole(symbol) and not monomial[1:] and monomial[0][1] == 1:
                whole.add(monomial)
                facts += _within(term(monomial), symbol.data.bounds)
        rows: list[linear.Row] = []
        for a, allowed in (*constraints, *facts):
            rows += [(a, not allowed & ZERO)] * (not allowed & NEGATIVE)
            rows += [] if allowed & POSITIVE else [(scaled(a, -1), not allowed & ZERO)]
        if not linear.may_hold(rows, whole):
            return False
        # Elimination takes x and x², or x and √2·x, for unrelated.
        variable, *others = algebra.variables(constraints[-1][0])
        if others or not line.curve(algebra, constraints[-1][0], variable):
            return True
        plain = {(), ((variable, 1),)}
        curved = (a for a, _ in constraints if not a.keys() <= plain and line.curve(algebra, a, variable))
        return not any(curved) or bool(self.cells(variable, extra=constraints[-1:]))

    def cells(self, variable: int, extra: Sequence[Constraint] = ()) -> list[line.Cell]:
        """Parts of the line that hold every value which `variable` takes here."""
        own = term([(variable, 1)])
        constraints = [*self.all_constraints(), *extra, (own, self.algebra.symbols[variable].signs)]
        curves = ((line.curve(self.algebra, a, variable), allowed) for a, allowed in constraints if allowed != ANY)
        return line.cells([(each, allowed) for each, allowed in curves if each])

    def all_constraints(self) -> list[Constraint]:
        rules = [*self.rules.items(), *((((number, 1),), value) for number, value in self.solved.items())]
        return [*self.constraints.values(), *((minus(term(lead), rule), ZERO) for lead, rule in rules)]

    def simplify(self, a: Polynomial) -> Polynomial:
        """Equal to `a` throughout the case. Raises ArithmeticError if `a` is plainly no real number here."""
        algebra = self.algebra
        affected = {number for number in symbols_of(a) if self._affects(number)}
        if affected:
            groups: dict[Monomial, Polynomial] = {}
            for monomial, coefficient in a.items():
                changing = tuple(factor for factor in monomial if factor[0] in affected)
                groups.setdefault(changing, {})[tuple(f for f in monomial if f[0] not in affected)] = coefficient
            a = total(self._times(rest, changing) for changing, rest in groups.items())
        for lead, rule in self.rules.items():
            a = total(_replaced(algebra, monomial, coefficient, lead, rule) for monomial, coefficient in a.items())
        return a

    def _affects(self, number: int) -> bool:
        symbol = self.algebra.symbols[number]
        is_constrained = symbol.is_piecewise and not self._constrained.isdisjoint(symbol.variables)
        return is_constrained or not self._rewritten.isdisjoint(symbol.variables)

    def _times(self, a: Polynomial, monomial: Monomial) -> Polynomial:
        for factor in monomial:
            if factor not in self._factors:
                self._factors[factor] = self._factor(*factor)
            a = self.algebra.product(a, self._factors[factor])
        return a

    def _factor(self, number: int, exponent: Any) -> Polynomial:
        algebra, symbol = self.algebra, self.algebra.symbols[number]
        if symbol.kind == "variable":
            return algebra.power(self.solved.get(number, term([(number, 1)])), 2 * exponent)
        if symbol.kind == "choice":
            condition = self.simplify(symbol.arguments[0])
            a, b = (self.simplify(each) if condition != skip else {} for each, skip in _arms(symbol.arguments))
            return algebra.power(algebra.select(condition, a, b, symbol.signs), 2 * exponent)
        arguments = [self.simplify(each) for each in symbol.arguments]
        match symbol.kind:
            case "base":
                return algebra.power(arguments[0], exponent)
            case "exp":
                return algebra.exp(algebra.product(arguments[0], constant(exponent)))
            case "negative" | "zero":
                return algebra.has_sign(arguments[0], NEGATIVE if symbol.kind == "negative" else ZERO, self.signs)
            case "any":
                return algebra.any(each for each in arguments if self.signs(each) != ZERO)
            case "maximum":
                return algebra.power(algebra.maximum(arguments, self.signs), 2 * exponent)
            case "round" | "round_fp8":
                return algebra.power(algebra.rounded(symbol.kind, arguments[0]), 2 * exponent)
        return algebra.power((algebra.log if symbol.kind == "log" else algebra.erfc)(arguments[0]), 2 * exponent)

    def branches(self, number: int, moving: frozenset[int] = frozenset()) -> Iterator[Branch]:
        """Parts that together cover this case, and go towards resolving a condition or a maximum.

        In a maximum of many, only a tie that involves the variables in `moving` gets a part of its own.
        """
        algebra = self.algebra
        kind, arguments = algebra.symbols[number][:2]
        if len(arguments) > 2:
            places = range(len(arguments))
            gaps = {(i, j): minus(arguments[i], arguments[j]) for i, j in permutations(places, 2)}
            walls = {pair for pair, gap in gaps.items() if moving & algebra.variables(gap)}

            def largest(top: int) -> list[Constraint]:
                pairs = ((top, other) for other in places if other != top)
                return [(gaps[p], POSITIVE if p in walls or p[1] < top else NOT_NEGATIVE) for p in pairs]

            yield from (Branch(largest(top)) for top in places)
            for one, other in sorted(pair for pair in walls if pair[0] < pair[1]):
                tie = [(gaps[one, each], ZERO if each == other else NOT_NEGATIVE) for each in places if each != one]
                yield Branch(tie, gaps[one, other], [largest(one), largest(other)])
            return
        wall = minus(*arguments) if kind == "maximum" else arguments[0]
        wall, reach = self._plainer(wall) or (wall, None)
        sides = [[(wall, NEGATIVE)], [(wall, POSITIVE)]]
        yield from map(Branch, sides)
        near = [(plus(wall, reach), POSITIVE), (minus(wall, reach), NEGATIVE)] if reach else []
        yield Branch([(wall, ZERO)], wall, [side + near for side in sides])

    def _plainer(self, wall: Polynomial) -> tuple[Polynomial, Polynomial] | None:
        """x² − 4 is split first at x − 2, where the equation can be solved. Also how far off the next root is."""
        variables = self.algebra.variables(wall)
        curve = line.curve(self.algebra, wall, min(variables)) if len(variables) == 1 else None
        for root in curve.rational_roots if curve else ():
            factor = minus(term([(min(variables), 1)]), constant(root))
            if curve and (possible := self.signs(factor)) & ZERO and possible & NOT_ZERO:
                return factor, constant(min((abs(each - root) / 2 for each in curve.roots if each != root), default=0))
        return None


def _implied(algebra: Algebra, a: Polynomial, allowed: Signs) -> list[Constraint]:
    """A constraint on one condition, as constraints on its arguments. That saves splitting on it."""
    symbols = {number: algebra.symbols[number] for number in symbols_of(a)}
    kinds, arguments = {each.kind for each in symbols.values()}, [each.arguments for each in symbols.values()]

    def passes(holding: str) -> bool:
        holds = [each for monomial, each in a.items() if all(symbols[n].kind == holding for n, _ in monomial)]
        return bool(signs.of(sum(holds)) & allowed)

    if not symbols or any(each != arguments[0] for each in arguments):
        return []
    if kinds <= {"negative", "zero"}:
        cases = {NEGATIVE: "negative", ZERO: "zero", POSITIVE: ""}
        return [(arguments[0][0], sum(sign for sign, kind in cases.items() if passes(kind)))]
    return [(each, ZERO) for each in arguments[0]] if kinds == {"any"} and passes("") and not passes("any") else []


def _is_whole(symbol: Symbol) -> bool:
    return symbol.kind == "variable" and symbol.data.bounds is not None


def _arms(choice: Sequence[Polynomial]) -> list[tuple[Polynomial, Polynomial]]:
    """Each arm, and the value of the condition at which it is not taken."""
    return [(choice[1], {}), (choice[2], ONE)]


def _within(a: Polynomial, bounds: tuple[int, int] | None) -> list[Constraint]:
    if bounds is None:
        return []
    return [(minus(a, constant(bounds[0])), NOT_NEGATIVE), (minus(constant(bounds[1]), a), NOT_NEGATIVE)]


def _replaced(algebra: Algebra, monomial: Monomial, coefficient: Any, lead: Monomial, rule: Polynomial) -> Polynomial:
    exponents = dict(monomial)
    times = int(min(exponents.get(number, 0) // exponent for number, exponent in lead))
    if times < 1:
        return {monomial: coefficient}
    for number, exponent in lead:
        exponents[number] -= times * exponent
    rest = tuple(factor for factor in exponents.items() if factor[1])
    return algebra.product({rest: coefficient}, algebra.power(rule, 2 * times))
