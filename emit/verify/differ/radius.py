"""Each element's worst case, carried from op to op.

These bounds are tight over a few ops, and grow without end through a network. An element that a near tie, an
overflow or an open result can reach has none, so a miss of one that has a bound has no excuse.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from math import prod, sqrt

import numpy as np

from emit.arrays.types import Array
from emit.evaluator.evaluate import Evaluator
from emit.evaluator.limits import Metered
from emit.mlir.walker import Region
from emit.stablehlo.allowances import allowance, is_widened
from emit.stablehlo.indexing import open_scatter
from emit.stablehlo.numbers import compact, is_inexact, largest, limits, magnitude, rounded, unit, widened, width
from emit.stablehlo.profile import IEEE, NEAREST, REDUCTION, Profile
from emit.stablehlo.record import Call, Kind, Nature
from emit.stablehlo.regions import combiner
from emit.stablehlo.registry import freedom, function_of, kind_of, nature, record_of
from emit.stablehlo.syntax import Block, Op, Tree, Value
from emit.verify.bounds import Expected
from emit.verify.differ import ties
from emit.verify.differ.balls import Ball, carried_through, least_of
from emit.verify.differ.cases import Case, uses
from emit.verify.differ.comparison import Signed

_REWRITES = 4  # A compiler may reorder a few ops, as in (a / b) / c = a / (b * c), and so round other values.
_EXACT_ON_WHOLE_NUMBERS = ("add", "subtract", "multiply", "divide", "square", "convert")
_MULTIPLICATIVE = ("multiply", "divide", "square", "power", "sqrt", "rsqrt", "log")


def expect(
    tree: Tree,
    case: Case,
    got: Sequence[Array] = (),
    profile: Profile = IEEE,
    *,
    is_extreme: bool = False,
    finds_gaps: bool = False,
) -> list[Expected]:
    """Where the specification allows a result several values, the one nearest to `got` is expected.

    `is_extreme` frees what a reordering could push out of the type's range. `finds_gaps` spends the time to tell
    which elements of an argmax or a sort are near a tie; without it, all are taken to be.
    """
    results = case.block.results
    answers = {value: widened(array, value.element) for value, array in zip(results, got, strict=False)}
    walker = _Balls(tree, profile, answers, case.is_one_op, is_extreme, finds_gaps)
    with np.errstate(all="ignore"):
        pairs = zip(case.inputs, case.block.arguments, strict=True)
        balls = walker.block(case.block, [walker.given(*pair) for pair in pairs])
        expected = [
            Expected(ball.centre, ball.reach() if ball.returned is None else ball.returned, value.element)
            for ball, value in zip(balls, results, strict=True)
        ]
        return [_with_signs(case, wanted, profile) for wanted in expected] if case.is_one_op else expected


def _with_signs(case: Case, expected: Expected, profile: Profile) -> Expected:
    """Not beside a constant, since compilers take x + 0 for x."""
    op, *others = case.block.ops
    is_fixed = kind_of(op) in (Kind.ELEMENTWISE, Kind.MOVE) and record_of(op).rounding.signs_zeros and not others
    if not is_fixed or expected.want.dtype.kind != "f" or not (zeros := expected.want == 0).any():
        return expected
    if expected.dtype.endswith("UZ"):  # Such a type has only one zero.
        return expected
    for array, value in zip(case.inputs, case.block.arguments, strict=True):
        if "complex" in value.element or (
            is_inexact(value.element) and _flushable(array, value.element, profile).any()
        ):
            return expected
    return Signed(expected.want, expected.bound, expected.dtype, zeros=zeros & np.isfinite(expected.bound))


def _flushable(array: Array, element: str, profile: Profile) -> Array:
    """The size of each subnormal that hardware may read as zero."""
    size = np.abs(widened(compact(array), element))
    return np.where(size < profile.floor(element), size, 0)


class _Balls(Metered[Ball]):
    def __init__(
        self,
        tree: Tree,
        profile: Profile,
        answers: Mapping[Value, Array],
        is_alone: bool,
        is_extreme: bool,
        finds_gaps: bool,
    ) -> None:
        super().__init__(tree)
        self._evaluator = Evaluator(tree, exact=True)
        self._profile = profile
        self._answers = answers
        self._is_alone = is_alone
        self._is_extreme = is_extreme and not is_alone
        self._finds_gaps = finds_gaps
        self._exponents: set[Value] = set()
        self._last_factors: set[Value] = set()  # No further product takes them.
        self._doubts = 0  # How many branches and loop ends a near tie has steered.

    def given(self, array: Array, value: Value) -> Ball:
        centre = self._evaluator.stored(array, value)
        if not is_inexact(value.element) or not (lost := _flushable(centre, value.element, self._profile)).any():
            return Ball(centre, is_given=True)
        return Ball(centre, np.broadcast_to(lost, centre.shape), is_given=True)

    def block(
        self, block: Block, arguments: Sequence[Ball], captured: Mapping[Value, Ball] | None = None
    ) -> list[Ball]:
        """A sum that only feeds an exponential, as in a softmax, has no further term to be regrouped with."""
        others = {*block.results, *(value for op in block.ops if op.kind != "exponential" for value in uses(op))}
        self._exponents |= {value for op in block.ops for value in op.results if value not in others}
        factors = {*block.results, *(value for op in block.ops if _may_multiply(op) for value in uses(op))}
        self._last_factors |= {value for op in block.ops for value in op.results if value not in factors}
        return super().block(block, arguments, captured)

    def integer(self, op: Op, value: Ball) -> int:
        self._doubts += bool(value.reach() > 0)
        return int(value.centre)

    def step(self, op: Op, operands: list[Ball], regions: list[Region[Ball]]) -> Sequence[Ball]:
        doubts = self._doubts
        results = super().step(op, operands, regions)
        return results if self._doubts == doubts or op.callee is not None else [_lost(ball) for ball in results]

    def apply(self, op: Op, operands: list[Ball], regions: list[Region[Ball]]) -> list[Ball]:
        if op.kind == "constant":
            return [self.given(op["value"], op.results[0])]
        if op.kind in ("tuple", "after_all", "create_token"):
            return [Ball(tuple(operands))]
        if op.kind == "get_tuple_element":
            return [operands[0].centre[op["index"]]]
        found, given = nature(op), [ball.is_given for ball in operands]
        if self._is_extreme and found.rounds:
            is_harmless = op.results[0] in self._last_factors and _only_shrinks(op, operands)
            operands = [_within_rewrites(op, *pair, is_harmless) for pair in zip(operands, op.operands, strict=True)]
        plain = [Region(r.block, {v: b.centre for v, b in r.captured.items()}, self._evaluator) for r in regions]
        is_exact = not any(ball.radius is not None and compact(ball.radius).any() for ball in operands)
        call = self._evaluator.called(op, [ball.centre for ball in operands], plain, is_exact, self._profile)
        if found is Nature.COMPOUND and _is_product_of_elements(call, operands):
            return [_product_of_elements(call, operands[0])]
        if found is Nature.COMPOUND and _rounds_once(call):
            return [_rounded_once(y, value.element, call) for y, value in zip(call.results, op.results, strict=True)]
        if found is Nature.COMPOUND or any(b.radius is not None for r in regions for b in r.captured.values()):
            return [_lost(Ball(result)) for result in call.results]

        radii: list[Array | None] = [None] * len(call.results)
        if any(ball.radius is not None for ball in operands):
            radii = list(carried_through(call, found, operands, self._finds_gaps))
        if op.kind == "bitcast_convert":
            radii[0] = _as_bits(call, radii[0])
        elif function_of(op) in ties.SMOOTH_DECISIONS and not self._is_alone:
            radii[0] = _or_flushed(call, radii[0])
        for number, result in enumerate(call.results):
            if radii[number] is None and not found.rounds and ties.remakes_nan(call, result):
                radii[number] = np.array(0.0)
        if free := freedom(call):
            centres = list(call.results)
            for number, (value, where) in enumerate(zip(op.results, free.where, strict=True)):
                radius = Ball(centres[number], radii[number]).reach()
                if value in self._answers and free.nearest and (is_exact or kind_of(op) is Kind.ELEMENTWISE):
                    centres[number] = np.where(where, free.nearest(number, self._answers[value]), centres[number])
                else:
                    radii[number] = np.where(where, np.inf, radius)
            call = replace(call, results=centres)
        least = least_of(call, operands)
        if found.rounds:
            return [self._rounded(call, radii[0], given, least)]
        is_given = kind_of(op) is Kind.MOVE and all(given)
        return [
            Ball(y, None if radius is None else np.broadcast_to(radius, y.shape), is_given=is_given, least=least)
            for y, radius in zip(call.results, radii, strict=True)
        ]

    def _rounded(self, call: Call, carried: Array | None, given: list[bool], least: Array | None) -> Ball:
        op, (y,) = call.op, call.results
        name, element = function_of(op), op.results[0].element
        is_plain = not is_widened(op, self._profile)
        own = allowance(call).bound
        if self._is_alone and is_plain and name == "convert" and op.operands[0].element in ("f32", "f16", "bf16"):
            # Here there is one right answer, ties included. From a wider type a back end may round twice.
            near = rounded(y, element).astype(y.dtype)
            is_normal = np.abs(y) >= float(limits(element).smallest_normal)
            y, own = np.where(is_normal, near, y), np.where(is_normal, 0, own)
        if not self._is_alone:
            if name in ("add", "subtract") and op.results[0] not in self._exponents:
                own = own + unit(element) * sum(map(magnitude, call.operands))
            # A narrow type leaves no room for the factor, and its ops are computed in float32 in any order.
            own = own * (1 if width(element) <= 16 else _REWRITES)
            if is_plain and (is_exact := _needs_no_rounding(call)).any():
                own = np.where(is_exact & (carried is None or carried == 0), 0, own)
            if name == "multiply":  # Compilers take a product with a computed mask for a selection.
                zeros = [array == 0 for array, is_given in zip(call.operands, given, strict=True) if not is_given]
                is_invalid = np.isnan(y) & reduce(np.logical_or, zeros, np.array(False))
                own = np.where(is_invalid, np.inf, own) if is_invalid.any() else own
        # The result that is rounded may be larger than the true one.
        radius = np.asarray(own if carried is None else own + carried * (1 + 8 * unit(element)))
        radius = np.broadcast_to(np.where(np.isnan(radius), np.inf, radius), y.shape)
        is_over = (magnitude(y) + radius > largest(element)) | ties.overflows_float64(call)
        if least is not None:
            least = np.asarray(np.fmax(least * (1 - 2 * own / y) - self._profile.floor(element), 0))
        if is_over.any():
            return Ball(y, np.where(is_over, np.inf, radius), radius, least=least)
        return Ball(y, radius, least=least)


def _is_product_of_elements(call: Call, operands: list[Ball]) -> bool:
    op = call.op
    if op.kind not in ("reduce", "reduce_window") or combiner(op.regions[0]) != "multiply":
        return False
    start = operands[1]
    return call.results[0].dtype.kind == "f" and start.centre == 1 and not start.reach().any() and not freedom(call)


def _product_of_elements(call: Call, factors: Ball) -> Ball:
    """Each factor adds one rounding, as long as no order of them leaves the type's normal range."""
    op, (y,) = call.op, call.results
    element = call.profile.accumulator(REDUCTION, op.results[0].element) or op.results[0].element
    sizes = magnitude(factors.centre)

    def over(array: Array) -> Array:
        return call.rerun([array, call.operands[1]])[0]

    count = prod(op["window_dimensions"]) if op.kind == "reduce_window" else sizes.size // max(1, y.size)
    step = unit(element) * (1 if call.profile.rounding == NEAREST else 2)
    most = over(sizes + factors.reach()) * (1 + step) ** (count + 1)
    is_normal = over(np.where(sizes > 0, np.minimum(sizes, 1), 1)) > 2 * float(limits(element).smallest_normal)
    is_normal &= over(np.maximum(sizes + factors.reach(), 1)) < largest(element) / 2
    return Ball(y, np.where(is_normal, most - magnitude(y), np.inf))


def _rounds_once(call: Call) -> bool:
    """A scatter that updates no place twice, with one operation for each result."""
    if call.op.kind != "scatter" or not call.is_exact or any(array.dtype.kind == "c" for array in call.results):
        return False
    (block,) = call.op.regions
    is_direct = all(
        op.kind in ("add", "subtract", "multiply") and set(op.operands) <= set(block.arguments) for op in block.ops
    )
    if not is_direct or combiner(block) or any(is_widened(op, call.profile) for op in block.ops):
        return False
    free = open_scatter(call)
    return not (free and any(where.any() for where in free.where))


def _rounded_once(y: Array, element: str, call: Call) -> Ball:
    if not is_inexact(element):
        return Ball(y)
    radius = np.asarray(2 * unit(element) * magnitude(y) + call.profile.floor(element))
    return Ball(y, np.where(magnitude(y) + radius > largest(element), np.inf, radius))


def _lost(ball: Ball) -> Ball:
    if isinstance(ball.centre, tuple):
        return Ball(tuple(map(_lost, ball.centre)))
    return Ball(ball.centre, np.broadcast_to(np.inf, ball.centre.shape))


def _as_bits(call: Call, carried: Array | None) -> Array | None:
    """Back ends move narrow floats by way of float32, which changes a NaN. What it makes may be a subnormal."""
    source = call.op.operands[0].element
    (x,), (y,) = call.operands, call.results
    if is_inexact(source) and width(source) <= 16 and np.isnan(x).any():
        return np.where(np.isnan(x) if x.shape == y.shape else True, np.inf, 0 if carried is None else carried)
    return _or_flushed(call, carried)


def _or_flushed(call: Call, carried: Array | None) -> Array | None:
    """An op that does not round can still make a subnormal, which the next may read as zero."""
    target = call.op.results[0].element
    if is_inexact(target) and (lost := _flushable(call.results[0], target, call.profile)).any():
        return lost if carried is None else np.asarray(lost + carried)
    return carried


def _needs_no_rounding(call: Call) -> Array:
    """Sums and products of small whole numbers are exact in any order, and so is their ratio to a power of two."""
    op, (y,) = call.op, call.results
    name, element = function_of(op), op.results[0].element
    is_real = all(array.dtype.kind != "c" for array in (*call.operands, y))
    if name not in _EXACT_ON_WHOLE_NUMBERS or not is_real or op.get("broadcast_dimensions"):
        return np.array(False)
    found, whole = np.array(True), [*call.operands, y]
    if name == "divide":
        fraction, exponent = np.frexp(compact(call.operands[1]))
        found, whole = (np.abs(fraction) == 0.5) & (np.abs(exponent) <= 4), whole[:1]
        found = found & (np.abs(y) * unit(element) <= 0.5) & (width(element) >= 16)
    for array in whole:
        if found.any():
            small = compact(array).astype(float, copy=False)
            found = found & (small == np.rint(small)) & (np.abs(small) * unit(element) <= 0.5)
    return np.asarray(found)


def _may_multiply(op: Op) -> bool:
    is_hidden = op.callee is not None or kind_of(op) in (Kind.PRODUCT, Kind.MOVE, Kind.CONTROL)
    return is_hidden or function_of(op) in _MULTIPLICATIVE


def _only_shrinks(op: Op, operands: list[Ball]) -> bool:
    """As attention's scale does. Wherever a compiler moves such a factor, nothing overflows for it."""
    given = [magnitude(compact(ball.centre)) if ball.is_given else np.array(np.nan) for ball in operands]
    if function_of(op) == "divide":
        return bool(np.all(given[1] >= 1))
    return function_of(op) == "multiply" and any(np.all(size <= 1) for size in given)


def _within_rewrites(op: Op, ball: Ball, value: Value, is_harmless: bool) -> Ball:
    """Frees the operands that could leave the type's range if a compiler reordered products or sums."""
    if not is_inexact(value.element) or op.kind == "exponential":
        return ball
    size, top = magnitude(ball.centre), largest(value.element)
    is_factor = function_of(op) in _MULTIPLICATIVE
    outside = size > (sqrt(top) if (is_factor and not is_harmless) or kind_of(op) is Kind.PRODUCT else top / 4)
    slack = np.where(outside, np.inf, 0)
    if is_factor:  # A small one may be lost to 0, which frees whatever divides by it.
        slack = np.where(size * sqrt(top) < 4, size, slack)
    return Ball(ball.centre, ball.reach() + slack, least=ball.least) if slack.any() else ball
