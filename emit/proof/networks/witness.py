"""Looks for inputs at which an element of a gradient is not the slope of the loss, with the module run in float64."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import isfinite, isqrt, prod
from typing import Any

import ml_dtypes
import numpy as np

from emit.arrays.types import Array, numpy_type
from emit.errors import EmitError
from emit.evaluator.evaluate import Evaluator
from emit.mlir.tree import Block, Op, Tree, Value, block_of
from emit.mlir.walker import Region
from emit.proof.limits import Clock, UndecidedError
from emit.proof.networks.flow import Flow, is_discrete
from emit.proof.networks.pairs import slice_to
from emit.proof.networks.structure import is_splat, used_by
from emit.proof.report import Counterexample

_CLAIM = "each gradient is the derivative of the loss"

_MAX_BYTES = 2**30
_TEMPORARIES = 4
_MAX_SUSPECTS = 6
_MAX_LISTED = 20_000  # Elements of all inputs together. Beyond it, the report gives formulas for them.
_STEPS = (2.0**-16, 2.0**-19)
# A fitted function or a rounded literal moves a gradient by far less than this share of its largest element.
_SHARE = 1e-3
_FLOOR = 1e-8  # Of the loss. Rounding it to float64 moves a difference quotient by a hundredth of this.
_MARGIN = 16  # Over the measured noise.


@dataclass(frozen=True)
class Witness(Counterexample):
    """`inputs` has each argument's elements, or in a large network a NumPy expression for them."""

    def __str__(self) -> str:
        place = f"{self.result}{list(self.index) if self.index else ''}"
        return (
            f"  It is false that {self.claim}. On seeded inputs (--json gives them), in float64,\n"
            f"  {place} is {self.got}, and the slope of the loss is {self.want}."
        )


def find_witness(
    flow: Flow,
    names: Sequence[str],
    gradients: Mapping[str, tuple[Value, Value]],
    doubted: Sequence[Value],
    clock: Clock,
    max_bytes: int = _MAX_BYTES,
) -> Witness | None:
    """`names` are the arguments'. It tries the parameters nearest before the `doubted` values."""
    if not (suspects := _nearest(flow, gradients, doubted)):
        return None
    try:
        with np.errstate(all="ignore"):
            search = _Search(flow, suspects, clock, max_bytes)
            for seed in range(3):
                inputs = dict(zip(flow.arguments, _inputs(flow.arguments, seed), strict=True))
                if found := search.at({value: array for value, (array, _) in inputs.items()}):
                    is_small = sum(array.size for array, _ in inputs.values()) <= _MAX_LISTED
                    shown = [array.tolist() if is_small else formula for array, formula in inputs.values()]
                    (name, index, got, want), by_name = found, dict(zip(names, shown, strict=True))
                    return Witness(_CLAIM, name, index, by_name, f"{got:.6g}", f"{want:.6g}")
    except (UndecidedError, EmitError):  # Out of time or memory, or an op that cannot be run: there is no witness.
        pass
    return None


def _nearest(
    flow: Flow, gradients: Mapping[str, tuple[Value, Value]], doubted: Sequence[Value]
) -> dict[str, tuple[Value, Value]]:
    name_of = {parameter: name for name, (parameter, _) in gradients.items()}
    queue = list(dict.fromkeys(doubted))
    seen = set(queue)
    for value in queue:
        earlier = used_by(flow.maker[value]) if value in flow.maker else ()
        queue += [each for each in dict.fromkeys(earlier) if each not in seen]
        seen.update(earlier)
    names = [name_of[value] for value in queue if value in name_of and 0 not in value.shape]
    return {name: gradients[name] for name in names[:_MAX_SUSPECTS]}


def _inputs(arguments: Sequence[Value], seed: int) -> Iterator[tuple[Array, str]]:
    """Each array, and an expression for it. Those of one shape are views of one draw, so deep networks cost no more.

    Vectors are positive, as a variance must be. 0 and 1 are valid as labels, ids and masks alike.
    """
    drawn: dict[object, Array] = {}
    for offset, value in enumerate(arguments):
        shape = tuple(size or 0 for size in value.shape)
        size, random, spread = prod(shape), np.random.default_rng(seed), isqrt(prod(shape[1:])) or 1
        key, count = (shape, value.element), size + len(arguments)
        if is_discrete(value):
            formula = f"random({count}) < 0.75"
            drawn[key] = (random.random(count) < 0.75).astype(numpy_type(value.element))
        elif len(shape) < 2:
            formula, drawn[key] = f"uniform(0.25, 1, {count})", random.uniform(0.25, 1, count)
        else:
            formula = f"normal(0, 1 / {spread}, {count})"
            drawn[key] = drawn[key] if key in drawn else random.normal(0, 1 / spread, count)
        yield (
            drawn[key][offset : offset + size].reshape(shape),
            f"(numpy.random.default_rng({seed}).{formula})[{offset}:{offset + size}].reshape({shape})",
        )


class _Search:
    def __init__(self, flow: Flow, suspects: Mapping[str, tuple[Value, Value]], clock: Clock, max_bytes: int) -> None:
        self._flow, self._suspects, self._clock = flow, suspects, clock
        moved = {parameter for parameter, _ in suspects.values()}
        for op in flow.ops:
            moved.update(op.results if not moved.isdisjoint(used_by(op)) else ())
        # What no suspect moves is worked out once.
        tail = slice_to(flow, [flow.loss], lambda value: value not in moved)
        made = {value for op in tail for value in op.results}
        inputs = [value for value in (*(each for op in tail for each in used_by(op)), flow.loss) if value not in made]
        self._tail = block_of(list(dict.fromkeys(inputs)), tail, [flow.loss])
        results = [*(gradient for _, gradient in suspects.values()), flow.loss, *self._tail.arguments]
        self._whole = block_of(flow.arguments, slice_to(flow, results, lambda _: False), results)
        if _peak_bytes(flow.tree, self._whole) > max_bytes:
            raise UndecidedError("the network is too large to run")

    def at(self, inputs: Mapping[Value, Array]) -> tuple[str, tuple[int, ...], float, float] | None:
        """The gradient's name, the element's index, its value and the slope."""
        self._inputs, count = inputs, len(self._suspects)
        results = self._run(self._whole, inputs)
        self._gradients, self._loss = dict(zip(self._suspects, results, strict=False)), float(results[count])
        self._fixed = dict(zip(self._tail.arguments, results[count + 1 :], strict=True))
        if not isfinite(self._loss):
            return None
        # Most faults spoil every element. The others show along a random direction, which is then narrowed.
        for choose in (self._largest, self._narrowed):
            for name, gradient in self._gradients.items():
                if (at := choose(name)) is not None and (slope := self._confirmed(name, at)) is not None:
                    index = tuple(int(each) for each in np.unravel_index(at, gradient.shape))
                    return name, index, float(gradient[index]), slope
        return None

    def _largest(self, name: str) -> int:
        return int(np.abs(self._movable(name, self._gradients[name])).argmax())

    def _movable(self, name: str, array: Array) -> Array:
        """Zero in a frozen row, whose gradient is not meant to be the slope."""
        if (row := self._flow.frozen_rows.get(self._suspects[name][0])) is not None:
            array = array.copy()
            array[row] = 0
        return array

    def _narrowed(self, name: str) -> int | None:
        gradient = self._gradients[name].ravel()
        signs = self._movable(name, np.random.default_rng(0).choice([-1.0, 1.0], self._gradients[name].shape)).ravel()

        def error(start: int, stop: int) -> float:
            slope = sum(self._slopes(name, start, signs[start:stop], _STEPS[1])) / 2
            return slope - float(gradient[start:stop] @ signs[start:stop])

        start, stop, whole = 0, gradient.size, error(0, gradient.size)
        if not abs(whole) > self._tolerance(name, 0):
            return None
        while stop - start > 1:
            part = error(start, middle := (start + stop) // 2)
            rest = whole - part
            start, stop, whole = (start, middle, part) if abs(part) > abs(rest) else (middle, stop, rest)
        return start

    def _confirmed(self, name: str, at: int) -> float | None:
        """The slope, if it is the same from both sides and at two steps, and the gradient is far from it."""
        gradient = self._gradients[name]
        if self._flow.frozen_rows.get(self._suspects[name][0]) == at // prod(gradient.shape[1:]):
            return None
        got, one = float(gradient.flat[at]), np.ones(1)
        slope = sum(self._slopes(name, at, one, _STEPS[0])) / 2
        room = abs(got - slope) - self._tolerance(name, slope) if isfinite(got) else abs(slope) + _FLOOR
        if not room > 0 or not all(_MARGIN * abs(s - slope) < room for s in self._slopes(name, at, one, _STEPS[1])):
            return None
        # A proof reads a literal as the constant that it rounds, so that rounding must not explain the difference.
        shaken = self._run(self._whole, self._inputs, shake=True)[list(self._suspects).index(name)]
        noise = abs(float(shaken.flat[at]) - got)
        return slope if not isfinite(got) or _MARGIN * noise < room else None

    def _tolerance(self, name: str, slope: float) -> float:
        largest = float(np.abs(self._gradients[name]).max())
        return _SHARE * max(abs(slope), largest) + _FLOOR * max(1, abs(self._loss))

    def _slopes(self, name: str, start: int, direction: Array, step: float) -> tuple[float, float]:
        """Of the loss, on each side, as the elements from `start` move along `direction`."""
        parameter, slopes = self._suspects[name][0], []
        for signed in (-step, step):
            moved = self._inputs[parameter].copy()
            moved.flat[start : start + direction.size] += signed * direction
            slopes.append((float(self._run(self._tail, {**self._fixed, parameter: moved})[0]) - self._loss) / signed)
        return slopes[0], slopes[1]

    def _run(self, block: Block, values: Mapping[Value, Array], shake: bool = False) -> list[Array]:
        return _Run(self._flow, self._clock, shake).block(block, [values[value] for value in block.arguments])


class _Run(Evaluator):
    """With `shake`, each literal that may have been rounded is off by about a unit in its last place."""

    def __init__(self, flow: Flow, clock: Clock, shake: bool) -> None:
        super().__init__(flow.tree, exact=True)
        self._clock, self._random = clock, np.random.default_rng(0) if shake else None

    def apply(self, op: Op, operands: list[Any], regions: list[Region[Any]]) -> list[Any]:
        self._clock.check()
        if op.kind == "reduce_precision":  # It is a rounding, like a convert.
            return operands
        results = super().apply(op, operands, regions)
        if self._random is None or op.kind != "constant" or is_discrete(op.results[0]) or not is_splat(op["value"]):
            return results
        number, unit = results[0].flat[:1], float(ml_dtypes.finfo(op["value"].dtype).eps)
        if not number.size or np.frexp(number)[0] * 16 % 1 == 0:
            return results
        off = unit * self._random.uniform(0.5, 1) * self._random.choice([-1, 1])
        return [np.broadcast_to(number[0] * (1 + off), results[0].shape)]


def _peak_bytes(tree: Tree, block: Block) -> int:
    """In float64. An op's own temporaries are taken to be a few times its results."""

    def size(values: Sequence[Value]) -> int:
        return 8 * sum(prod(each or 0 for each in value.shape) for value in values)

    @cache
    def of_function(symbol: str) -> int:
        return beyond_arguments(tree.functions[symbol])

    def beyond_arguments(block: Block) -> int:
        live, peak, arguments = 0, 0, set(block.arguments)
        for op, dead in zip(block.ops, block.dead, strict=True):
            own = _TEMPORARIES * size(op.results) if op.callee is None else of_function(op.callee)
            peak = max(peak, live + own + max(map(beyond_arguments, op.regions), default=0))
            # In float64 a convert between floats copies nothing, and a parameter's outlives the forward.
            if op.kind == "convert" and op.operands[0] in arguments:
                arguments.update(op.results)
            else:
                live += size(op.results)
            live -= size([value for value in dead if value not in arguments])
        return peak

    drawn = {(value.shape, value.element): value for value in block.arguments}
    return size(list(drawn.values())) + beyond_arguments(block)
