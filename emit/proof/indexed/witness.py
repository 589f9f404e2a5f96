"""Looks for inputs at which a claim fails, by running the modules in float64 at their real size.

What the proof left over says where to look. A difference counts only if it is far larger than what the rounding of the
literals, and of float64, can explain.
"""

import random
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import ml_dtypes
import numpy as np

from emit.arrays.types import Array, numpy_type
from emit.errors import EmitError
from emit.evaluator.evaluate import Evaluator
from emit.ir.types import FLOAT_TYPES
from emit.mlir.program import Program
from emit.mlir.tree import Op, Tree
from emit.mlir.walker import Region
from emit.ops.record import Domain, resolve
from emit.proof.calculus import SPLITS, beneath
from emit.proof.indexed import index as ix
from emit.proof.indexed.claims import MismatchError
from emit.proof.indexed.index import Atom, Index
from emit.proof.indexed.modules import Proof
from emit.proof.indexed.sizes import Sizes
from emit.proof.limits import Clock
from emit.proof.report import Counterexample
from emit.reference.arrays import scaled

MAX_ELEMENTS = 12_000_000  # In one tensor. A dozen of them in float64 stay within 2 GB.
_MAX_LISTED = 4096  # A larger input is reported as the NumPy expression that makes it.
_MARGIN = 32
_STEP = 2.0**-14  # Of the finite differences, relative to the inputs.

Arrays = Mapping[str, Array]
Place = tuple[int, ...]


@dataclass(frozen=True)
class Draw:
    """An input, in a form short enough to print: normal values, whole numbers below `top`, or a single 1."""

    seed: int
    shape: tuple[int, ...]
    dtype: str
    scale: float = 1
    offset: float = 0
    top: int | None = None
    is_positive: bool = False
    one: Place | None = None

    @property
    def array(self) -> Array:
        generator = np.random.default_rng(self.seed)
        values: Array
        if self.one is not None:
            values = np.eye(1, prod(self.shape), self._flat).reshape(self.shape)
        elif self.top is not None:
            values = generator.integers(self.top, size=self.shape) + int(self.offset)
        else:
            values = generator.standard_normal(self.shape) * self.scale + self.offset
        return np.asarray(abs(values) if self.is_positive else values).astype(numpy_type(self.dtype))

    @property
    def _flat(self) -> int:
        return int(np.ravel_multi_index(self.one, self.shape)) if self.one else 0

    def __str__(self) -> str:
        generator = f"np.random.default_rng({self.seed})"
        if self.one is not None:
            text = f"np.eye(1, {prod(self.shape)}, {self._flat}).reshape({self.shape})"
        elif self.top is not None:
            text = f"{generator}.integers({self.top}, size={self.shape}) + {int(self.offset)}"
        else:
            text = f"{generator}.standard_normal({self.shape}) * {self.scale!r} + {self.offset!r}"
        return f"{'abs' * self.is_positive}({text}).astype({numpy_type(self.dtype).name!r})"


class _Run(Evaluator):
    """With a generator, each literal that may have been rounded moves by about its rounding."""

    def __init__(self, tree: Tree, clock: Clock, jitter: random.Random | None) -> None:
        super().__init__(tree, exact=True)
        self._clock, self._jitter = clock, jitter
        self.unit = 0.0  # The largest relative rounding of a literal.

    def apply(self, op: Op, operands: list[Any], regions: list[Region[Any]]) -> list[Any]:
        self._clock.check()
        is_sized = op.kind in ("dynamic_broadcast_in_dim", "dynamic_iota")
        shapes = [operands[-1].tolist()] if is_sized else [value.shape for value in op.results]
        if any(prod(size or 1 for size in shape) > MAX_ELEMENTS for shape in shapes):
            raise MemoryError
        results = super().apply(op, operands, regions)
        if op.kind.startswith(("exp", "power")) and np.any(np.isfinite(operands[0]) & (abs(operands[0]) > 600)):
            raise OverflowError  # What follows would show the limits of float64, and no fault.
        if op.kind == "constant" and op.results[0].element in FLOAT_TYPES and results[0].size:
            first = abs(float(results[0].flat[0]))
            if np.isfinite(first) and first * 16 % 1 and np.frexp(first)[0] * 16 % 1:
                unit = float(ml_dtypes.finfo(numpy_type(op.results[0].element)).eps) / 2
                self.unit = max(self.unit, unit)
                if self._jitter:
                    return [results[0] * (1 + unit * self._jitter.choice((-1, 1)) * self._jitter.uniform(0.5, 1))]
        return results


class Search:
    def __init__(self, proof: Proof, error: MismatchError, sizes: Sizes, clock: Clock) -> None:
        self._proof, self._problem, self._error, self._clock = proof, proof.problem, error, clock
        self._random, self._unit = random.Random(0), 0.0
        self._values = self._solution(sizes)
        self._sizes = {size: self._number(sizes[size]) for shape in proof.shapes.values() for size in shape}

    def _number(self, index: Index) -> int:
        def value(atom: Atom) -> int:
            if atom.kind == "floor":
                return self._number(atom.parts[0]) // self._number(atom.parts[1])
            return self._values.get(atom, 0)

        return sum(coefficient * prod(map(value, atoms)) for atoms, coefficient in index.terms)

    def _solution(self, sizes: Sizes) -> dict[Atom, int]:
        """Sizes and indices that lie in the case which was left open, if some are found."""
        case, pick = self._error.case, self._random.choice
        facts = [fact for fact in case.known.values() if all(atom.kind != "lookup" for atom in fact.form.atoms)]
        ends = [
            abs(end) + step for fact in facts for end in (fact.low, fact.high) for step in (0, 1) if abs(end) < 2**24
        ]
        variables = ix.variables_of([*case.known, *(index for place in case.places.values() for index in place)])
        for attempt in range(500):
            self._values = {}
            for place, atom in enumerate(atom for name in sizes.ranges for atom in sizes[name].atoms):
                wanted = pick([1, 2, 3, *ends]) if attempt else 2 + place % 3
                self._values[atom] = min(max(wanted, atom.data[0]), atom.data[1])
            for variable in variables:
                last = self._number(variable.extent) - 1
                self._values[variable] = pick([0, last, self._random.randint(0, last), min(pick([0, *ends]), last)])
            if all(fact.low <= self._number(fact.form) <= fact.high for fact in facts):
                break
        return self._values

    def _place(self, name: str, shape: Place) -> Place | None:
        place = tuple(map(self._number, self._error.case.places.get(name, ())))
        is_valid = len(place) == len(shape) and all(0 <= at < size for at, size in zip(place, shape, strict=True))
        return place if is_valid else None

    def _scales(self) -> Iterator[tuple[float, float]]:
        """Ordinary values, then values near the numbers that the open case's conditions compare with."""
        yield from [(1, 0), (2.0**-9, 0), (1, 3), (0, 0), (1, -3)]
        terms, near = self._proof.terms, set()
        symbols = (terms.symbols[number] for number in beneath(terms, [self._error.case.rest]))
        assumed = (wall for wall, _ in self._error.case.rows)
        for wall in (*assumed, *(symbol.arguments[0] for symbol in symbols if symbol.kind in SPLITS)):
            with suppress(OverflowError):
                near |= {float(-wall[()] / c) for monomial, c in wall.items() if monomial and () in wall}
        for value in sorted(near, key=abs)[:4] if self._error.kind != "finite" else ():
            yield from [(abs(value) * 4, 0), (abs(value) / 16, value * 2), (abs(value) / 16, 0)]
        yield 8, 0

    def find(self) -> Counterexample | None:
        """None if no input tried shows the claim to be false."""
        for trial, (scale, offset) in enumerate(self._scales()):
            with suppress(OverflowError, EmitError), np.errstate(all="ignore"):
                draws = self._draws(trial, scale, offset)
                if found := self._judge(draws, trial):
                    index, got, want = found
                    inputs = {n: str(d) if prod(d.shape) > _MAX_LISTED else d.array.tolist() for n, d in draws.items()}
                    error = self._error
                    return Counterexample(error.statement, error.subject.name, index, inputs, f"{got:.12g}", want)
        return None

    def _draws(self, trial: int, scale: float, offset: float) -> dict[str, Draw]:
        draws = {}
        for place, spec in enumerate(self._problem.forward.inputs):
            domain = self._proof.domains.get(spec.name, Domain())
            draw = Draw(
                100 * trial + place, tuple(self._sizes[size] for size in self._proof.shapes[spec.name]), spec.dtype
            )
            if prod(draw.shape) > MAX_ELEMENTS:
                raise MemoryError
            if domain.kind == "index" and trial % 2 and domain.also:
                draw = replace(draw, top=1, offset=domain.also[0])
            elif domain.kind in ("index", "mask") or spec.dtype not in FLOAT_TYPES:
                top = self._sizes.get(domain.size, domain.size) if domain.kind == "index" else 2
                draw = replace(draw, top=max(int(top), 1), offset=domain.kind == "positive")
            elif domain.kind != "any":
                draw = replace(draw, is_positive=True, scale=scale or 1)
            elif not place or trial > 4:
                draw = replace(draw, scale=scale, offset=offset)
            elif spec.name not in ("gamma", "beta") and len(draw.shape) > 1:  # A weight: sums over it stay ordinary.
                draw = replace(draw, scale=2.0 ** -(max(draw.shape).bit_length() // 2))
            draws[spec.name] = draw
        return draws

    def _run(self, program: Program, arrays: Arrays, jitter: bool = False) -> dict[str, Array]:
        if any(spec.name not in arrays for spec in program.inputs):
            arrays = {**self._run(self._problem.forward, arrays, jitter), **arrays}
        run = _Run(self._problem.trees[program], self._clock, self._random if jitter else None)
        moved = 1 + 2.0**-48 * jitter  # This changes how float64 rounds.
        arguments = (arrays[spec.name] for spec in program.inputs)
        results = run.main([each * moved if each.dtype == float else each for each in arguments])
        self._unit = max(self._unit, run.unit)
        return {spec.name: np.asarray(result) for spec, result in zip(program.outputs, results, strict=True)}

    def _noise(self, program: Program, arrays: Arrays, name: str, got: Array) -> float:
        moved = (abs(self._run(program, arrays, jitter=True)[name] - got.astype(float)) for _ in range(2))
        return max(float(np.max(each, initial=0, where=np.isfinite(each))) for each in moved)

    def _judge(self, draws: dict[str, Draw], trial: int) -> tuple[Place, float, str] | None:
        """Adds the cotangents to `draws`."""
        problem, error, name = self._problem, self._error, self._error.subject.name
        arrays = {each: _widened(draw) for each, draw in draws.items()}
        forward = self._run(problem.forward, arrays)
        for place, spec in enumerate(spec for spec in problem.forward.outputs if spec.name in problem.differentiated):
            shape = forward[spec.name].shape
            one = self._place(f"d{spec.name}", shape) if trial != 2 else None
            draws[f"d{spec.name}"] = Draw(100 * trial + 50 + place, shape, spec.dtype, one=one)
            arrays[f"d{spec.name}"] = _widened(draws[f"d{spec.name}"])
        assert error.program
        is_forward = error.program is problem.forward
        got = forward[name] if is_forward else self._run(error.program, {**forward, **arrays})[name]
        if name in forward:
            want = self._reference(arrays, name) if is_forward else forward[name]
            return None if want is None else self._unequal(error.program, arrays, got, want.reshape(got.shape))
        forward = {each: forward[each] for each in problem.differentiated}
        if not got.size or not all(np.isfinite(y).all() for y in forward.values()):
            return None
        places = [self._place("", got.shape), tuple(self._random.randrange(size) for size in got.shape)]
        places = (
            [_first(~np.isfinite(got))] if error.kind == "finite" else places[trial == 2 or places[0] is None :][:1]
        )
        for index in (each for each in places if each is not None):
            if found := self._wrong_slope(error.program, arrays, forward, got, index, draws[name[1:]].scale or 1):
                return found
        return None

    def _reference(self, arrays: Arrays, name: str) -> Array | None:
        """The op's NumPy reference stands in for its definition."""
        request = self._proof.request
        if not request or not request.op.definition or request.op.family == "activation":
            return None
        options = {**request.options, "shape": request.at(self._sizes).shape}
        cotangents = {f"d{each.name}": None for each in request.plan.outputs if each.differentiable}
        if missing := [each for each in cotangents if each not in arrays]:
            shapes = self._run(self._problem.forward, arrays)
            arrays = {**arrays, **{each: np.zeros(shapes[each[1:]].shape) for each in missing}}
        want = resolve(request.op.reference)({each: a.astype(float) for each, a in arrays.items()}, options).get(name)
        return None if want is None else np.asarray(scaled(want).value, float)

    def _unequal(self, program: Program, arrays: Arrays, got: Array, want: Array) -> tuple[Place, float, str] | None:
        is_judged = np.isfinite(want)
        if self._error.kind == "finite" and (place := _first(is_judged & ~np.isfinite(got))) is not None:
            return place, float(got[place]), f"{want[place]:.12g}"
        gaps = np.where(is_judged & np.isfinite(got), abs(got - want.astype(float)), 0)
        floor = 1e-9 * float(np.max(abs(want.astype(float)), initial=0, where=is_judged)) + 1e-12
        if gaps.max(initial=0) <= floor:
            return None
        if gaps.max() <= floor + _MARGIN * self._noise(program, arrays, self._error.subject.name, got):
            return None
        place = _first(gaps == gaps.max()) or ()
        return place, float(got[place]), f"{want[place]:.12g}"

    def _wrong_slope(
        self, program: Program, arrays: Arrays, forward: Arrays, got: Array, place: Place, scale: float
    ) -> tuple[Place, float, str] | None:
        name, step, rounding = self._error.subject.name, _STEP * scale, [0.0]
        if self._problem.is_frozen(name[1:], place, got.shape):
            return (
                (place, float(got[place]), "0")
                if abs(got[place]) > _MARGIN * self._noise(program, arrays, name, got)
                else None
            )

        def rise(by: float) -> float:
            moved = arrays[name[1:]].copy()
            moved[place] += by
            results, found = self._run(self._problem.forward, {**arrays, name[1:]: moved}), 0.0
            for each, y in forward.items():
                weights = np.where(results[each] != y, arrays[f"d{each}"], 0)
                found += float(np.vdot(weights, results[each] - y))
                rounding.append(2.0**-52 * (float(np.linalg.norm(weights.ravel())) + 1) * float(abs(y).max(initial=0)))
            return found

        up, down = rise(step), rise(-step)
        want = (up - down) / (2 * step)
        if abs(got[place] - want) <= 1e-7 * abs(want):
            return None
        far_up, far_down = rise(2 * step), rise(-2 * step)
        # A smooth function gives one slope at both steps, and bends four times as much over the longer one.
        doubt = abs(want - (far_up - far_down) / (4 * step)) + abs(4 * (up + down) - (far_up + far_down)) / step
        doubt += max(rounding) / step + 2 * self._unit * abs(want) + self._noise(program, arrays, name, got)
        is_wrong = np.isfinite(doubt) and not abs(got[place] - want) <= _MARGIN * doubt
        return (place, float(got[place]), f"{want:.8g}") if is_wrong else None


def _widened(draw: Draw) -> Array:
    return draw.array.astype(float) if draw.dtype in FLOAT_TYPES else draw.array


def _first(flags: Array) -> Place | None:
    return tuple(int(n) for n in np.unravel_index(np.argmax(flags), flags.shape)) if flags.any() else None
