"""Into the normal form, and what is done there: derivatives, finding conditions, and printing."""

from collections.abc import Iterable, Iterator
from typing import Any

from emit.proof.algebra import IN_HALVES, Algebra
from emit.proof.expression import Expr, reachable
from emit.proof.polynomial import ONE, Polynomial, constant, fraction, minus, plus, scaled, symbols_of, term, total
from emit.proof.signs import NEGATIVE, ZERO

SPLITS = ("negative", "zero", "maximum")  # The symbols that a case resolves.
_LONGEST = 4  # Terms or arguments to print.


class Expander:
    """Turns expressions into polynomials. `unguarded` takes each guard to pass, as it would on paper."""

    def __init__(self, algebra: Algebra, unguarded: bool = False) -> None:
        self.algebra, self._unguarded = algebra, unguarded
        self._expanded: dict[Expr, Polynomial] = {}

    def __call__(self, root: Expr) -> Polynomial:
        for expr in reachable([root], self._expanded):
            self._expanded[expr] = self._expand(expr, [self._expanded[operand] for operand in expr.operands])
        return self._expanded[root]

    def _expand(self, expr: Expr, operands: list[Polynomial]) -> Polynomial:
        algebra = self.algebra
        match expr.kind:
            case "add":
                return plus(*operands)
            case "multiply":
                return algebra.product(*operands)
            case "number":
                return constant(expr.data)
            case "variable":
                return algebra.variable(expr.data)
            case "literal":
                return operands[0]
            case "power":
                return algebra.power(operands[0], int(2 * expr.data))
            case "negative" | "zero":
                return algebra.has_sign(operands[0], NEGATIVE if expr.kind == "negative" else ZERO)
            case "select":
                return algebra.select(operands[0], operands[1], operands[2], expr.signs)
            case "guard":
                return algebra.select(ONE if self._unguarded else operands[0], operands[1], ONE, expr.signs)
            case "round" | "round_fp8":
                return algebra.rounded(expr.kind, operands[0])
            case "any" | "maximum":
                operands = [operands]  # type: ignore[list-item]
        result: Polynomial = getattr(algebra, expr.kind)(*operands)
        return result


def derivative(algebra: Algebra, a: Polynomial, variable: int) -> Polynomial:
    """By the symbol `variable`, wherever the conditions in `a` are not about to change."""
    slopes: dict[int, Polynomial] = {}

    def of(polynomial: Polynomial) -> Polynomial:
        partials: dict[int, Polynomial] = {}
        for monomial, coefficient in polynomial.items():
            for place, (number, exponent) in enumerate(monomial):
                symbol = algebra.symbols[number]
                if variable in symbol.variables:
                    # An exp keeps its exponent, and a base loses two halves.
                    lowered = exponent - {"exp": 0, "base": 2}.get(symbol.kind, 1)
                    rest = (*monomial[:place], *[(number, lowered)] * bool(lowered), *monomial[place + 1 :])
                    factor = constant(exponent)[()] / (2 if symbol.kind == "base" else 1)
                    partials.setdefault(number, {})[rest] = coefficient * factor
        return total(algebra.product(partial, slope(number)) for number, partial in partials.items())

    def slope(number: int) -> Polynomial:
        if number not in slopes:
            slopes[number] = chain_rule(number)
        return slopes[number]

    def chain_rule(number: int) -> Polynomial:
        kind, arguments = algebra.symbols[number][:2]
        match kind, arguments:
            case "variable", _:
                return ONE
            case "exp" | "base", (inner,):
                return of(inner)
            case "log", (inner,):
                return algebra.product(of(inner), algebra.power(inner, -2))
            case "erfc", (inner,):
                gaussian = algebra.exp(scaled(algebra.product(inner, inner), -1))
                return algebra.product(
                    scaled(of(inner), -2), algebra.product(gaussian, algebra.power(algebra.pi(), -1))
                )
            case "choice", (condition, first, second):
                return algebra.select(condition, of(first), of(second))
            case "maximum", (first, second):
                return algebra.select(algebra.has_sign(minus(first, second), NEGATIVE), of(second), of(first))
            case "maximum", _:
                tops = [algebra.has_sign(minus(each, term([(number, 1)])), ZERO) for each in arguments]
                return total(
                    algebra.product(algebra.product(tops[place], minus(ONE, algebra.any(tops[:place]))), own)
                    for place, each in enumerate(arguments)
                    if (own := of(each))
                )
        return {}

    return of(a)


def beneath(algebra: Algebra, polynomials: Iterable[Polynomial], stop: tuple[str, ...] = ()) -> list[int]:
    """The symbols of `polynomials` at any depth, oldest first. It does not look inside the kinds in `stop`."""
    seen: set[int] = set()
    pending = [number for each in polynomials for number in symbols_of(each)]
    while pending:
        if (number := pending.pop()) not in seen:
            seen.add(number)
            if (symbol := algebra.symbols[number]).kind not in stop:
                pending += [inner for each in symbol.arguments for inner in symbols_of(each)]
    return sorted(seen)


def factors(algebra: Algebra, a: Polynomial) -> Iterator[tuple[int, Any]]:
    """Each symbol with each exponent that it has in `a`, at any depth."""
    for each in (a, *(inner for number in beneath(algebra, [a]) for inner in algebra.symbols[number].arguments)):
        yield from (factor for monomial in each for factor in monomial)


def outermost(algebra: Algebra, *polynomials: Polynomial) -> list[int]:
    """The conditions and maxima that lie inside no other."""
    return [number for number in beneath(algebra, polynomials, SPLITS) if algebra.symbols[number].kind in SPLITS]


def innermost(algebra: Algebra, numbers: Iterable[int]) -> list[int]:
    """The conditions and maxima, among and beneath these symbols, that hold no other."""
    found = beneath(algebra, (term([(number, 1)]) for number in numbers))
    symbols = ((number, algebra.symbols[number]) for number in found)
    return [n for n, symbol in symbols if symbol.kind in SPLITS and not algebra.is_piecewise(*symbol.arguments)]


def describe(algebra: Algebra, a: Polynomial, depth: int = 2) -> str:
    """For a reader, so what is long is cut short."""
    text = ""
    monomials = sorted(a, key=lambda monomial: (not monomial, monomial))
    for monomial in monomials[:_LONGEST]:
        size = abs(fraction(a[monomial]))
        words = [f"{float(size):g}"] * (size != 1 or not monomial)
        words += [_describe_factor(algebra, number, exponent, depth) for number, exponent in monomial]
        text += (" - " if a[monomial] < 0 else " + ") + "·".join(words)
    text = text[3:] if text.startswith(" + ") else f"-{text[3:]}"
    return (text + " + …" * (len(monomials) > _LONGEST)) if a else "0"


def _describe_factor(algebra: Algebra, number: int, exponent: Any, depth: int) -> str:
    kind, arguments, data = algebra.symbols[number][:3]
    inside = [describe(algebra, each, depth - 1) for each in arguments[:_LONGEST]] if depth else ["…"]
    inside += ["…"] * (depth > 0 and len(arguments) > _LONGEST)
    name = {"base": "", "maximum": "max", "variable": str(data)}.get(kind, kind)
    text = f"{name}({', '.join(inside)})" if arguments else str(data or "π")
    power = exponent / 2 if kind in IN_HALVES else exponent
    return text if power == 1 else f"{text}^{float(power):g}"
