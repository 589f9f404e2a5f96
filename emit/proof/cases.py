"""A case is a set of inputs, given by the signs of some polynomials. Within it, conditions resolve."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

from emit.proof import line, linear, signs
from emit.proof.algebra import Algebra
from emit.proof.polynomial import (
    ONE,
    Monomial,
    Polynomial,
    constant,
    key,
    minus,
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
        while pending:
            a, allowed = pending.pop()
            with suppress(ArithmeticError):  # Leaving a constraint out only makes the case larger.
                a, is_flipped = algebra.boundary(case.simplify(a))
                if not (allowed := (signs.negated(allowed) if is_flipped else allowed) & case.signs(a)):
                    return None
                if allowed == ZERO and algebra.variables(a) and not algebra.is_piecewise(a):
                    case = case._with_equation(a, pending)
                elif algebra.variables(a):
                    case = Case(algebra, {**case.constraints, key(a): (a, allowed)}, case.solved, case.rules)
            if not pending:
                pending = [c for c in case.constraints.values() if algebra.is_piecewise(c[0]) and case._alters(c[0])]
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
                possible = sum(sign for sign in signs.EACH if sign & possible and self._may_hold([*related, (a, sign)]))
            self._signs[name] = possible
        return signs.negated(self._signs[name]) if is_flipped else self._signs[name]

    def _related(self, variables: frozenset[int]) -> list[Constraint]:
        while (wider := variables.union(*(scope for scope, _ in self._scopes if scope & variables))) != variables:
            variables = wider
        return [each for scope, each in self._scopes if scope & variables]

    def _may_hold(self, constraints: list[Constraint]) -> bool:
        algebra = self.algebra
        monomials = {monomial for a, _ in constraints for monomial in a if monomial}
        known = {number: allowed for a, allowed in constraints if (number := algebra.lone_symbol(a)) is not None}
        facts: list[Constraint] = [(term(each), algebra.signs_of_monomial(each, known)) for each in monomials]
        whole, is_linear = set(), True
        for monomial in monomials:
            symbol = algebra.symbols[monomial[0][0]]
            if symbol.kind != "variable" or monomial[1:] or monomial[0][1] != 1:
                is_linear = False
            elif symbol.data.bounds:
                whole.add(monomial)
                facts += _within(term(monomial), symbol.data.bounds)
        rows: list[linear.Row] = []
        for a, allowed in (*constraints, *facts):
            rows += [(a, not allowed & ZERO)] * (not allowed & NEGATIVE)
            rows += [] if allowed & POSITIVE else [(scaled(a, -1), not allowed & ZERO)]
        if not linear.may_hold(rows, whole):
            return False
        variables = algebra.variables(constraints[-1][0])
        return is_linear or len(variables) > 1 or bool(self.cells(min(variables), extra=constraints[-1:]))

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
                return algebra.any(arguments)
            case "maximum":
                return algebra.power(algebra.maximum(arguments, self.signs), 2 * exponent)
        return algebra.power((algebra.log if symbol.kind == "log" else algebra.erfc)(arguments[0]), 2 * exponent)

    def branches(self, number: int) -> Iterator[Branch]:
        """Parts that together cover this case, and go towards resolving a condition or a maximum."""
        kind, arguments = self.algebra.symbols[number][:2]
        if len(arguments) > 2:
            places = range(len(arguments))

            def above(top: int, rest: Signs, last: int = 0) -> list[Constraint]:
                others = (place for place in places if place != top)
                return [(minus(arguments[top], arguments[i]), POSITIVE if i < last else rest) for i in others]

            yield from (Branch(above(top, POSITIVE)) for top in places)
            for one, other in combinations(places, 2):
                wall = minus(arguments[one], arguments[other])
                tie = [each for each in above(one, NOT_NEGATIVE, other) if each[0] != wall]
                yield Branch([*tie, (wall, ZERO)], wall, [above(one, POSITIVE), above(other, POSITIVE)])
            return
        wall = self._plainer(minus(*arguments) if kind == "maximum" else arguments[0])
        sides = [[(wall, NEGATIVE)], [(wall, POSITIVE)]]
        yield from map(Branch, sides)
        yield Branch([(wall, ZERO)], wall, sides)

    def _plainer(self, wall: Polynomial) -> Polynomial:
        """x² − 4 is split first at x − 2, where the equation can be solved."""
        variables = self.algebra.variables(wall)
        curve = line.curve(self.algebra, wall, min(variables)) if len(variables) == 1 else None
        for root in curve.rational_roots if curve else ():
            factor = minus(term([(min(variables), 1)]), constant(root))
            if (possible := self.signs(factor)) & ZERO and possible & NOT_ZERO:
                return factor
        return wall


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
