"""Where a forward is NaN or infinite, when no definition says where it may be."""

from collections.abc import Sequence
from itertools import islice

from emit.proof.algebra import Algebra
from emit.proof.calculus import Expander, beneath, factors
from emit.proof.cases import Case, Constraint
from emit.proof.expression import Expr, reachable
from emit.proof.limits import UndecidedError
from emit.proof.points import random_points
from emit.proof.polynomial import ONE, Polynomial, minus, scaled, term
from emit.proof.settle import Settler, describe_case
from emit.proof.signs import NOT_ZERO, POSITIVE
from emit.proof.splitting import Obligation, holds, open_cases
from emit.proof.values import Float
from emit.proof.witness import can_hold


def always(settler: Settler, condition: Expr) -> bool:
    return holds(Obligation(Case(settler.algebra), minus(ONE, settler.expand(condition))))


def need_somewhere(settler: Settler, condition: Expr, whose: str) -> None:
    """A claim about the inputs where `condition` holds says nothing unless there are some."""
    variables = [each.data for each in reachable([condition]) if each.kind == "variable"]
    if can_hold(condition, islice(random_points(variables), 8)):
        return
    case = settler.where(condition)
    parts = islice(open_cases(Obligation(case, term(()))), 4) if case else ()
    if not any(can_hold(condition, settler.points(part.case, variables)) for part in parts):
        raise UndecidedError(f"no input was found at which {whose} is finite")


def inherent_domain(settler: Settler, outputs: Sequence[Float]) -> str:
    """Where the outputs are finite, in words. Raises if one is NaN or infinite though its formula has a value.

    log(x) has a domain of its own, and a bad index may give NaN. √x·√x is x, and has no business being NaN.
    """
    algebra, on_paper, described = settler.algebra, Expander(settler.algebra, unguarded=True), ""
    for output in (each for each in outputs if not each.is_finite):
        try:
            case = Case(algebra).assume(_restrictions(algebra, on_paper(output.real)))
        except ArithmeticError:
            case = None
        case, special = case or Case(algebra), settler.expand(output.special)
        described = described or describe_case(case)
        number = algebra.lone_symbol(special)
        is_several = number is not None and algebra.symbols[number].kind == "any"
        for reason in algebra.symbols[number or 0].arguments if is_several else [special]:
            variables = [algebra.symbols[each].data for each in algebra.variables(reason)]
            if variables and all(each.bounds and each.name for each in variables):
                continue
            for part in open_cases(Obligation(case, reason)):
                raise UndecidedError(
                    f"the forward may be NaN or infinite{describe_case(part.case)}, where its formula has a value"
                )
    return described


def _restrictions(algebra: Algebra, a: Polynomial) -> list[Constraint]:
    """What the roots, logs and divisions that survive in `a` ask of their arguments."""
    found = [
        (algebra.symbols[n].arguments[0], POSITIVE) for n in beneath(algebra, [a]) if algebra.symbols[n].kind == "log"
    ]
    for number, exponent in dict.fromkeys(factors(algebra, a)):
        symbol = algebra.symbols[number]
        if symbol.kind == "base" and exponent < 0 and not exponent % 2 and _cancels(algebra, a, number):
            continue
        if symbol.kind == "base" and (exponent % 2 or exponent < 0):
            found.append((symbol.arguments[0], POSITIVE if exponent % 2 else NOT_ZERO))
        elif exponent < 0:
            found.append((term([(number, 1)]), NOT_ZERO))
    return found


def _cancels(algebra: Algebra, a: Polynomial, base: int) -> bool:
    """Whether `a` divides once by a base that also divides its numerator, as (x − 3)/(x − 3) does."""
    (divisor,) = algebra.symbols[base].arguments
    if any(number == base and exponent < -2 for number, exponent in factors(algebra, a)):
        return False
    numerator = {monomial: each for monomial, each in a.items() if (base, -2) in monomial}
    lead = max(divisor, key=lambda monomial: sum(exponent for _, exponent in monomial))
    if not numerator or not lead:
        return False
    rules = {lead: minus(term(lead), scaled(divisor, 1 / divisor[lead]))}
    return not Case(algebra, rules=rules).simplify(algebra.product(numerator, term([(base, 2)])))
