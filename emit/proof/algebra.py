"""Decides that an expression is zero, as a polynomial identity.

Each transcendental or irrational part becomes a symbol, in a form that makes equal parts the same symbol:

    exp(Σ cₘ·m)   is Π exp(m)^cₘ, with one symbol for each monomial m; and exp(k·log P) is Pᵏ
    Pᵏ            for negative or half k, is a power of a symbol that stands for P without its common factor
    erfc(−P)      is 2 − erfc(P)
    a condition   is a symbol c with c² = c

Every rule is an identity wherever the expression is defined, so a zero found here is a true zero.
SymPy's polynomial rings allow neither the negative and fractional exponents nor new symbols on the way.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable
from fractions import Fraction
from typing import Any, NamedTuple

from sympy import QQ, factorint

from emit.proof.expression import MAX_POWER, Expr, Pool, UndecidedError, reachable

# Pairs of a symbol's number and its exponent, in order. A base, a prime and pi count their exponents in halves.
Monomial = tuple[tuple[int, Any], ...]
Polynomial = dict[Monomial, Any]

MAX_PRODUCTS = 2_000_000

_ONE: Polynomial = {(): QQ(1)}


class Symbol(NamedTuple):
    kind: str
    argument: Any
    is_constant: bool


class Algebra:
    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self.symbols: list[Symbol] = []
        self._numbers: dict[Hashable, int] = {}
        self._expanded: dict[Expr, Polynomial] = {}

    def is_zero(self, expr: Expr) -> bool:
        return self._vanishes(self.expand(expr))

    def expand(self, root: Expr) -> Polynomial:
        for expr in reachable([root], self._expanded):
            # A chain of maxima doubles in size at each link, so a condition on one is left unexpanded.
            if expr.kind in ("negative", "zero") and expr.has_select:
                self._expanded[expr] = self._symbol(expr.kind, expr.operands[0], is_constant=False)
        for expr in reachable([root], self._expanded):
            self._expanded[expr] = self._expand(expr, [self._expanded[operand] for operand in expr.operands])
        return self._expanded[root]

    def _expand(self, expr: Expr, operands: list[Polynomial]) -> Polynomial:
        match expr.kind, operands:
            case "number", []:
                return _scaled(_ONE, QQ(expr.data.numerator, expr.data.denominator))
            case "variable", []:
                return self._symbol("variable", expr, is_constant=False)
            case "pi", []:
                return self._symbol("pi", None, 2)
            case "add", [a, b]:
                return _sum(a, b)
            case "multiply", [a, b]:
                return self._product(a, b)
            case "power", [a]:
                return self._power(a, int(2 * expr.data))
            case "exp", [a]:
                return self._exp(a)
            case "log", [a]:
                return self._log(a)
            case "erfc", [a]:
                return self._odd("erfc", a, _ONE, lambda own: _sum(_scaled(_ONE, 2), _scaled(own, -1)))
            case "zero", [a]:
                return self._odd("zero", a, _ONE, lambda own: own)
            case "negative", [a]:
                tie = self._odd("zero", a, _ONE, lambda own: own)
                return self._odd("negative", a, {}, lambda own: _sum(_ONE, _scaled(_sum(own, tie), -1)))
            case "select", [condition, a, b]:
                return _sum(b, self._product(condition, _sum(a, _scaled(b, -1))))
            case "fit", [exact, _, _]:
                return exact
        raise UndecidedError(f"the modules do arithmetic on {expr.kind}, which is no real number")

    def _number(self, kind: str, argument: Any, is_constant: bool = True) -> int:
        key = (kind, frozenset(argument.items()) if isinstance(argument, dict) else argument)
        if key not in self._numbers:
            if isinstance(argument, dict):
                is_constant = all(self.symbols[symbol].is_constant for m in argument for symbol, _ in m)
            self._numbers[key] = len(self.symbols)
            self.symbols.append(Symbol(kind, argument, is_constant))
        return self._numbers[key]

    def _symbol(self, kind: str, argument: Any, exponent: int = 1, is_constant: bool = True) -> Polynomial:
        return {((self._number(kind, argument, is_constant), exponent),): QQ(1)}

    def _odd(
        self,
        kind: str,
        argument: Polynomial,
        at_zero: Polynomial,
        mirrored: Callable[[Polynomial], Polynomial],
    ) -> Polynomial:
        """A function whose value at −P follows from its value at P, so that both share a symbol."""
        if not argument:
            return at_zero
        if argument[min(argument)] > 0:
            return self._symbol(kind, argument)
        return mirrored(self._symbol(kind, _scaled(argument, -1)))

    def _product(self, a: Polynomial, b: Polynomial) -> Polynomial:
        if len(a) * len(b) > MAX_PRODUCTS:
            raise UndecidedError(f"a polynomial passed the limit of {MAX_PRODUCTS:,} terms; use a smaller shape")
        result: Polynomial = {}
        for left, left_coefficient in a.items():
            self._pool.check_time()
            for right, right_coefficient in b.items():
                monomial, coefficient = self._times(left, right, left_coefficient * right_coefficient)
                result[monomial] = result[monomial] + coefficient if monomial in result else coefficient
        return {monomial: coefficient for monomial, coefficient in result.items() if coefficient}

    def _times(self, left: Monomial, right: Monomial, coefficient: Any) -> tuple[Monomial, Any]:
        if not left or not right:
            return left or right, coefficient
        exponents = dict(left)
        for number, exponent in right:
            if number in exponents:
                symbol, exponent = self.symbols[number], exponent + exponents.pop(number)
                if symbol.kind == "prime":
                    coefficient, exponent = coefficient * symbol.argument, 0
                elif symbol.kind in ("negative", "zero"):
                    exponent = 1
            if exponent:
                exponents[number] = exponent
        return tuple(sorted(exponents.items())), coefficient

    def _common_factor(self, a: Polynomial, kinds: tuple[str, ...]) -> tuple[Monomial, Polynomial]:
        """The lowest power in `a` of each symbol of these kinds, and what remains of `a` without them."""
        terms = [dict(monomial) for monomial in a]
        numbers = sorted({number for term in terms for number in term if self.symbols[number].kind in kinds})
        factor = tuple((n, lowest) for n in numbers if (lowest := min(term.get(n, 0) for term in terms)))
        return factor, self._product(a, {tuple((number, -exponent) for number, exponent in factor): QQ(1)})

    def _power(self, a: Polynomial, halves: int) -> Polynomial:
        if halves > 0 and halves % 2 == 0:
            return a if halves == 2 else self._product(a, self._power(a, halves - 2))
        if not a:
            raise UndecidedError("the modules divide by zero, or take its root")
        is_root = halves % 2 == 1
        if len(a) == 1 and all(self.symbols[n].kind == "pi" and e % 2 == 0 for n, e in min(a)):
            factor, rest = self._common_factor(a, ("pi",))
        else:  # Only what is surely positive may leave a root.
            factor, rest = self._common_factor(
                a, ("exp",) if is_root else ("exp", "variable", "base", "pi", "log", "erfc")
            )
        scale = abs(rest[min(rest)]) if is_root else rest[min(rest)]
        rest = _scaled(rest, 1 / scale)
        raised = tuple((n, e * halves / 2 if self.symbols[n].kind == "exp" else e * halves // 2) for n, e in factor)
        result = {raised: scale ** (halves // 2)}
        result = self._product(result, self._root(scale)) if is_root else result
        if rest == _ONE:
            return result
        if len(rest) == 1 and not is_root and all(self.symbols[number].kind == "prime" for number, _ in min(rest)):
            square = self._product(rest, rest)[()]  # 1/√p is √p/p.
            return self._product(result, self._power(_scaled(rest, 1 / square), -halves))
        return self._product(result, self._symbol("base", rest, halves))

    def _root(self, rational: Any) -> Polynomial:
        result = _scaled(_ONE, QQ(1, rational.denominator))
        # A factor left unsplit by the limit acts as a prime, which is sound: its root squared is itself.
        for prime, count in factorint(int(rational.numerator * rational.denominator), limit=2**12).items():
            result = _scaled(result, int(prime) ** (count // 2))
            result = self._product(result, self._symbol("prime", int(prime))) if count % 2 else result
        return result

    def _exp(self, a: Polynomial) -> Polynomial:
        result = _ONE
        for monomial, coefficient in a.items():
            is_log = len(monomial) == 1 and monomial[0][1] == 1 and self.symbols[monomial[0][0]].kind == "log"
            if is_log and coefficient.denominator <= 2 and abs(coefficient) <= MAX_POWER:
                factor = self._power(self.symbols[monomial[0][0]].argument, int(2 * coefficient))
            else:
                factor = self._symbol("exp", {monomial: QQ(1)}, coefficient)
            result = self._product(result, factor)
        return result

    def _log(self, a: Polynomial) -> Polynomial:
        factor, rest = self._common_factor(a, ("exp",))
        result = {} if rest == _ONE else self._symbol("log", rest)
        for number, exponent in factor:
            result = _sum(result, _scaled(self.symbols[number].argument, exponent))
        return result

    def _vanishes(self, a: Polynomial) -> bool:
        """Clears the newest base from the denominators, and puts its polynomial back."""
        bases = [number for monomial in a for number, _ in monomial if self.symbols[number].kind == "base"]
        if not bases:
            return not a
        base = max(bases)
        by_exponent: dict[int, Polynomial] = defaultdict(dict)
        for monomial, coefficient in a.items():
            others = dict(monomial)
            exponent = others.pop(base, 0)
            by_exponent[exponent][tuple(others.items())] = coefficient
        for parity in (0, 1):  # The part with the base's root, and the part without, must each vanish.
            exponents = [exponent for exponent in by_exponent if exponent % 2 == parity]
            total: Polynomial = {}
            for exponent in range(max(exponents, default=0), min(exponents, default=0) - 1, -2) if exponents else ():
                total = _sum(self._product(total, self.symbols[base].argument), by_exponent.get(exponent, {}))
            if not self._vanishes(total):
                return False
        return True

    def as_polynomial(self, expr: Expr, variable: Expr) -> dict[int, Polynomial] | None:
        """The constant coefficient of each power of `variable`, if `expr` is a polynomial in it alone."""
        own = self._number("variable", variable, is_constant=False)
        coefficients: dict[int, Polynomial] = defaultdict(dict)
        for monomial, coefficient in self.expand(expr).items():
            others = dict(monomial)
            degree = others.pop(own, 0)
            if degree < 0 or not all(self.symbols[number].is_constant for number in others):
                return None
            coefficients[degree][tuple(others.items())] = coefficient
        return coefficients

    def as_expression(self, a: Polynomial) -> Expr:
        total = self._pool.number(0)
        for monomial, coefficient in a.items():
            term = self._pool.number(_fraction(coefficient))
            for number, exponent in monomial:
                kind, argument, _ = self.symbols[number]
                inner = self.as_expression(argument) if isinstance(argument, dict) else argument
                if kind == "exp":
                    term *= (inner * _fraction(exponent)).apply("exp")
                elif kind in ("base", "prime", "pi"):
                    base = self._pool.make("pi") if kind == "pi" else self._pool.number(0) + inner
                    term *= base ** Fraction(exponent, 2)
                else:
                    term *= (inner if kind == "variable" else inner.apply(kind)) ** exponent
            total += term
        return total


def _fraction(rational: Any) -> Fraction:
    return Fraction(int(rational.numerator), int(rational.denominator))


def _scaled(a: Polynomial, factor: Any) -> Polynomial:
    return {monomial: coefficient * factor for monomial, coefficient in a.items()} if factor else {}


def _sum(a: Polynomial, b: Polynomial) -> Polynomial:
    result, smaller = (dict(a), b) if len(a) > len(b) else (dict(b), a)
    for monomial, coefficient in smaller.items():
        if total := result.pop(monomial) + coefficient if monomial in result else coefficient:
            result[monomial] = total
    return result
