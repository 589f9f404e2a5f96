"""A value with a radius, and how far the radii of an op's operands can move its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from math import sqrt
from typing import Any

import numpy as np

from emit.arrays.types import Array
from emit.stablehlo.numbers import is_inexact, largest, magnitude
from emit.stablehlo.record import Call, Kind, Nature
from emit.stablehlo.regions import combiner
from emit.stablehlo.registry import function_of, kind_of, record_of
from emit.stablehlo.syntax import Op
from emit.verify.differ import ties

_OF_POSITIVE = {"divide": 1, "log": 0}  # The operand that is a softmax's sum.


@dataclass(frozen=True)
class Ball:
    """`radius` is None if every right back end has the very bits, and infinite where nothing is promised."""

    centre: Any  # An array; or for a tuple, its balls.
    radius: Array | None = None
    # Where it overflows, a further op may get the true value or infinity. As a result, it must be within this.
    returned: Array | None = None
    is_given: bool = False  # An argument or a constant, at most moved about.
    # An exponential, or a sum of them, is at least this, even where its radius reaches below 0.
    least: Array | None = None

    def reach(self) -> Array:
        return np.broadcast_to(0.0, self.centre.shape) if self.radius is None else self.radius


def carried_through(call: Call, found: Nature, operands: list[Ball], finds_gaps: bool) -> Sequence[Array]:
    """How far the operands' own errors can move each result."""
    op = call.op
    kind, reaches = kind_of(op), [ball.radius for ball in operands]
    if kind is Kind.ELEMENTWISE:
        return [_through_function(call, found, operands)]
    lost = [np.array(np.inf)] * len(call.results)
    floats = [number for number, value in enumerate(op.operands) if is_inexact(value.element)]
    holders = [number for number in floats if found is not Nature.SUM or number in _terms(op)]
    is_steered = any(ball.reach().any() for number, ball in enumerate(operands) if number not in holders)
    if found is Nature.DECISION or (is_steered and op.kind == "select_and_scatter"):
        if kind is not Kind.BITCAST and not finds_gaps and not call.is_exact:
            return lost
        if any(ball.reach().any() for number, ball in enumerate(operands) if number not in floats):
            return lost
        masks = ties.unsettled(call, reaches)
        return [
            np.where(where, np.inf, _picked(call, operands, y)) for where, y in zip(masks, call.results, strict=True)
        ]
    if kind is Kind.MOVE and not is_inexact(op.results[0].element) and op.kind != "get_dimension_size":
        return [_moved_integers(call, operands)]
    if is_steered or call.results[0].dtype.kind not in "fc":
        return [np.array(np.inf if is_steered or not call.is_exact else 0.0)] * len(call.results)
    if kind is Kind.PRODUCT:
        return [_through_product(call, *operands[:2])]
    moved = [ball.reach() if number in holders else ball.centre for number, ball in enumerate(operands)]
    if kind in (Kind.MOVE, Kind.COLLECTIVE) or found is Nature.SUM or (op.regions and not op.regions[0].ops):
        return [np.abs(result) for result in call.rerun(moved)]
    if op.regions and combiner(op.regions[0]):  # A maximum or a minimum.
        ends = (
            [_end(b, way) if number in floats else b.centre for number, b in enumerate(operands)] for way in (-1, 1)
        )
        low, high = (call.rerun(end)[0] for end in ends)
        radius = np.maximum(ties.apart(low, call.results[0]), ties.apart(high, call.results[0]))
        if np.isinf(call.results[0]).any():  # An element with no bound may be NaN, which outweighs an infinity.
            unknown = [np.where(np.isinf(b.reach()), np.nan, b.centre) for b in operands]
            radius = np.maximum(radius, ties.apart(call.rerun(unknown)[0], call.results[0]))
        return [radius]
    return lost


def _through_function(call: Call, found: Nature, operands: list[Ball]) -> Array:
    name, (y,) = function_of(call.op), call.results
    reaches = [ball.radius for ball in operands]
    if name == "select":
        chooser, first, second = operands
        return np.where(chooser.reach() > 0, np.inf, np.where(chooser.centre, first.reach(), second.reach()))
    is_lost: Any = False
    for ball in operands:
        if ball.radius is not None:
            is_lost = is_lost | (np.isinf(ball.radius) if ball.centre.dtype.kind in "fc" else ball.radius > 0)
    if all(ball.radius is None or ball.centre.dtype.kind not in "fc" for ball in operands):
        return np.where(is_lost, np.inf, 0)
    if name in ("add", "subtract"):
        return np.asarray(operands[0].reach() + operands[1].reach())
    if name == "multiply" and np.isfinite(y).all():
        a, b = operands
        total = magnitude(a.centre) * b.reach() + (magnitude(b.centre) + b.reach()) * a.reach()
        return np.where(is_lost, np.inf, total)
    if found is Nature.DECISION and name not in ties.SMOOTH_DECISIONS:
        return np.where(is_lost | ties.unsettled(call, reaches)[0], np.inf, 0)
    moved: Any = 0
    for result in ties.corners(call, reaches):
        moved = np.maximum(moved, ties.apart(result, y))
    if name in ("sine", "cosine", "tan"):  # A crest may lie between the ends.
        is_lost, moved = is_lost | (operands[0].reach() > 0.1), moved + operands[0].reach() ** 2
    if name == "next_after":
        is_lost = is_lost | (moved > 0)
    moved = np.where(ties.near_jump(call, reaches), np.inf, moved)
    if name in _OF_POSITIVE and (least := operands[_OF_POSITIVE[name]].least) is not None:
        moved = np.minimum(moved, _clear_of_zero(call, operands, _OF_POSITIVE[name], least))
    return np.where(is_lost, np.inf, moved)


def least_of(call: Call, operands: list[Ball]) -> Array | None:
    """The `least` of an op's result, before its own rounding."""
    op, name = call.op, function_of(call.op)
    if not operands or len(call.results) != 1 or call.results[0].dtype.kind != "f":
        return None
    first = operands[0]
    if name == "exponential":
        return np.asarray(np.exp(_end(first, -1)))
    is_sum = (
        op.kind == "reduce" and combiner(op.regions[0]) == "add" and operands[1].is_given and not operands[1].centre
    )
    is_same = name == "convert" or op.kind in ("broadcast_in_dim", "reshape", "transpose")
    return call.rerun([first.least, *call.operands[1:]])[0] if first.least is not None and (is_sum or is_same) else None


def _clear_of_zero(call: Call, operands: list[Ball], place: int, least: Array) -> Array:
    """The radius of a quotient or a logarithm, from the true ends of the operand at `place`."""
    ends = [[_end(ball, -1), _end(ball, 1)] for ball in operands]
    ends[place][0] = np.maximum(ends[place][0], least)
    moved = np.max([ties.apart(call.rerun(list(corner))[0], call.results[0]) for corner in product(*ends)], 0)
    # A smaller divisor could leave the range if a compiler reordered the factors.
    return np.where(least * sqrt(largest(call.op.operands[place].element)) >= 4, moved, np.inf)


def _end(ball: Ball, way: int) -> Array:
    """One with no bound may be anything, even if its centre is NaN."""
    return np.where(np.isinf(ball.reach()), way * np.inf, ball.centre + way * ball.reach())


def _through_product(call: Call, a: Ball, b: Ball) -> Array:
    sides = [[a.radius, magnitude(b.centre) + b.reach()]] if a.radius is not None else []
    sides += [[magnitude(a.centre), b.radius]] if b.radius is not None else []
    total = np.asarray(sum(np.abs(call.rerun([*side, *call.operands[2:]])[0]) for side in sides))
    is_settled = np.isfinite(call.results[0]) | call.is_exact
    if is_settled.all():
        return total
    # An infinity meets a value whose sign, or whose being 0, may be in doubt.
    return np.where(is_settled, total, np.where(_meets_nan(call, a, b), 0, np.inf))


def _meets_nan(call: Call, a: Ball, b: Ball) -> Array:
    """Where a product has a term that is surely NaN. A computed 0 may be a mask, and hide one."""
    nans = [np.isnan(ball.centre) & np.isfinite(ball.reach()) for ball in (a, b)]
    others = [nan | (np.abs(x.centre) > x.reach()) | x.is_given for nan, x in zip(nans, (a, b), strict=True)]
    sides = ((nans[0], others[1]), (others[0], nans[1]))
    counts = (call.rerun([x.astype(a.centre.dtype), y.astype(b.centre.dtype), *call.operands[2:]]) for x, y in sides)
    return np.asarray(sum(count for (count,) in counts) != 0)


def _terms(op: Op) -> tuple[int, ...]:
    return record_of(op).rounding.terms or ()


def _picked(call: Call, operands: list[Ball], result: Array) -> Array | float:
    """The error of a float that an ordering picks, or that a select_and_scatter sums."""
    if result.dtype.kind not in "fc":
        return 0.0
    if call.op.kind == "select_and_scatter":
        return np.asarray(np.abs(call.rerun([operands[0].centre, *(ball.reach() for ball in operands[1:])])[0]))
    return max(float(ball.reach().max(initial=0)) for ball in operands)


def _moved_integers(call: Call, operands: list[Ball]) -> Array:
    """An integer is right or unknown, and the unknown ones move with the rest."""
    indices = record_of(call.op).uses(call.op)
    if any(operands[number].reach().any() for number in indices) or call.op.kind.startswith(("dynamic_", "real_")):
        return np.array(0.0 if call.is_exact else np.inf)
    flags = [
        ball.centre if number in indices else (ball.reach() > 0).astype(ball.centre.dtype)
        for number, ball in enumerate(operands)
    ]
    return np.where(call.rerun(flags)[0] != 0, np.inf, 0)
