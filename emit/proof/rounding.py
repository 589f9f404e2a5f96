"""Rounding to a whole number or to fp8, and the conversions that a quantiser makes.

A rounding is a symbol of which nothing is known but its argument. That is enough to compare a forward with a
definition. Its jumps are not conditions, so no corner would be listed: these rules are not for a proof of gradients.
"""

from collections.abc import Callable
from math import inf

from emit.ir.types import ELEMENT_TYPES, FLOAT_TYPES, FP8, integer_range
from emit.mlir.tree import Op
from emit.proof import elementwise
from emit.proof.expression import Expr, reachable, select
from emit.proof.limits import UnmodelledError
from emit.proof.values import Float, Integer, Value

_LARGEST_FP8 = 448
Span = tuple[float, float]


def rule(op: Op) -> Callable[..., Value] | None:
    """For an op that only this file models."""
    if op.kind not in ("round_nearest_even", "convert"):
        return None
    source, target = op.operands[0].element, op.results[0].element
    if source in FLOAT_TYPES and op.kind != "convert":
        return to_whole
    if source in FLOAT_TYPES and target == FP8:
        return to_fp8
    if source in FLOAT_TYPES and target in ELEMENT_TYPES and target not in (*FLOAT_TYPES, "i1"):
        return lambda a: _to_integer(a, target)
    return (lambda a: a) if source == FP8 and target in FLOAT_TYPES else None


def to_whole(a: Float) -> Float:
    return Float(a.real.apply("round"), a.special, a.nan, a.up)


def to_fp8(a: Float) -> Float:
    """Back ends differ on what is past the largest level. An infinity is taken to give NaN, which no claim survives."""
    low, high = _span(a.real, whole=False)
    if low < -_LARGEST_FP8 or high > _LARGEST_FP8:
        raise UnmodelledError(f"converts to {FP8} what is not clamped to ±{_LARGEST_FP8}")
    return Float(a.real.apply("round_fp8"), a.special)


def _to_integer(a: Float, dtype: str) -> Value:
    (low, high), (least, greatest) = _span(a.real, whole=True), integer_range(dtype)
    if a.real.is_constant or not least <= low <= high <= greatest:
        return elementwise.converted(a, dtype)
    # What NaN or an infinity becomes is the back end's choice.
    return Integer(select(a.special, a.real.pool.unknown(dtype, (least, greatest)), a.real), dtype, least, greatest)


def _span(root: Expr, whole: bool) -> Span:
    """The least and the greatest that `root` can be, by its form. With `whole`, unbounded unless it is whole."""
    spans: dict[Expr, Span] = {}
    wholes: set[Expr] = set()
    for expr in reachable([root]):
        parts = expr.operands[1:] if expr.kind == "select" else expr.operands
        lows, highs = ([spans[each][side] for each in parts] for side in (0, 1))
        span, is_whole = (-inf, inf), wholes.issuperset(parts)
        match expr.kind:
            case "number":
                span, is_whole = (expr.data, expr.data), expr.data.denominator == 1
            case "variable" if expr.data.bounds:
                span = expr.data.bounds
            case "round":
                is_whole = True
            case "add":
                span = sum(lows), sum(highs)
            case "multiply" if parts[0] is expr.pool.minus_one:
                span = -highs[1], -lows[1]
            case "maximum":
                span = max(lows), max(highs)
            case "select" | "literal":
                span = min(lows), max(highs)
            case _:
                is_whole = False
        spans[expr] = span
        if is_whole:
            wholes.add(expr)
    return spans[root] if root in wholes or not whole else (-inf, inf)
