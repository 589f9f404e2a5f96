"""Claims that two arrays of expressions are equal, and their proof for tensors of one small shape."""

import random
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TypeVar

import mpmath
import numpy as np

from emit.arrays.types import Array
from emit.proof import numeric
from emit.proof.algebra import Algebra
from emit.proof.expression import Expr, UndecidedError, gradient, reachable, unproven_divisors
from emit.proof.fits import FITS
from emit.proof.report import Counterexample, RefutedError

Outcome = TypeVar("Outcome")

_DIGITS = 60
_FITS_HOLD = "each fit in the forward is close to the function that it names"
UNIT_ROUNDOFF = {"f32": 2.0**-24, "f64": 2.0**-53}


@dataclass(frozen=True)
class Claim:
    """`got` equals `want`; or, given `variables`, the derivative of `want` by them, contracted with dy."""

    statement: str
    result: str
    got: Array
    want: Sequence[Expr]
    variables: Sequence[Expr] | None = None
    convention: Sequence[Expr] | None = None  # A function whose slope at a corner is the one to give.


@dataclass
class Findings:
    """The fine print of a proof."""

    scope: dict[str, None] = field(default_factory=dict)
    corners: dict[str, None] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    algebra: Algebra
    inputs: Mapping[str, Array]  # With dy.
    precision: str  # f32 or f64: what the modules compute in.
    findings: Findings

    def refutation(
        self, claim: Claim, point: numeric.Point, flat: int, got: numeric.Real, want: numeric.Real
    ) -> RefutedError:
        def value(expr: Expr) -> float | int:
            return float(point[expr]) if expr.kind == "variable" else int(expr.data)

        inputs = {name: np.asarray(np.frompyfunc(value, 1, 1)(array)).tolist() for name, array in self.inputs.items()}
        digits = next((n for n in (17, 40, 120) if mpmath.nstr(got, n) != mpmath.nstr(want, n)), 480)
        index = tuple(int(i) for i in np.unravel_index(flat, claim.got.shape))
        values = mpmath.nstr(got, digits), mpmath.nstr(want, digits)
        return RefutedError(Counterexample(claim.statement, claim.result, index, inputs, *values))

    def check_fits(
        self, claim: Claim, got: Sequence[Expr], want: Sequence[Expr], points: Sequence[numeric.Point]
    ) -> None:
        """A proof takes a fit for the function that it names, so look for inputs where it is not, on either side."""
        self._check_fits_in(claim, got, points)
        if claim.variables is not None:  # Then `want` is the forward, which no other claim need cover.
            y = np.array(want, object).reshape(self.inputs["dy"].shape)
            self._check_fits_in(Claim(_FITS_HOLD, "y", y, want), want, points)

    def _check_fits_in(self, claim: Claim, got: Sequence[Expr], points: Sequence[numeric.Point]) -> None:
        for fit in (expr for expr in reachable(got) if expr.kind == "fit"):
            self.findings.scope[
                f"@fitted_{fit.data} is a numerical fit. The proof takes it for {fit.data} itself; "
                "how close it comes rests on sweep."
            ] = None
            for point in points:
                exact, fitted, argument = numeric.evaluate(fit.operands, point, _DIGITS)
                tolerance = FITS[fit.data].units(argument) * UNIT_ROUNDOFF[self.precision]
                if argument <= FITS[fit.data].reach[self.precision] and not abs(fitted - exact) <= tolerance * exact:
                    pairs = zip(
                        *(numeric.evaluate(got, point, _DIGITS, as_fit) for as_fit in (True, False)),
                        strict=True,
                    )
                    for flat, (actual, ideal) in enumerate(pairs):
                        if actual != ideal:
                            raise self.refutation(claim, point, flat, actual, ideal)

    def note_divisors(self, roots: Sequence[Expr]) -> None:
        if unproven_divisors(roots):
            self.findings.scope["Wherever the modules are defined: no divisor is 0, and no radicand is negative."] = (
                None
            )


def settle_each(parts: Iterable[Callable[[], Outcome]]) -> list[Outcome]:
    """Run the parts of a proof. One that is undecided must not hide a later one that is false."""
    outcomes, stopped = [], []
    for part in parts:
        try:
            outcomes.append(part())
        except UndecidedError as error:
            stopped.append(error)
    if stopped:
        raise stopped[0]
    return outcomes


def prove_at_shape(claim: Claim, setting: Setting) -> None:
    got, dy = list(claim.got.ravel()), list(setting.inputs["dy"].ravel())
    want = claim.want if claim.variables is None else gradient(claim.want, dy, claim.variables)
    points = _points(setting.inputs)

    def look_for_counterexample(count: int) -> None:
        for _, point in zip(range(count), points, strict=False):
            if difference := numeric.first_difference(got, want, point, _DIGITS):
                raise setting.refutation(claim, point, *difference)

    # A wrong module can be slow to expand, and is usually wrong almost everywhere.
    look_for_counterexample(1)
    try:
        if not all(a is b or setting.algebra.is_zero(a - b) for a, b in zip(got, want, strict=True)):
            raise UndecidedError(
                f"{claim.result} does not reduce to what it should be, yet no input tried shows a difference"
            )
    except UndecidedError:
        points = _points(setting.inputs, [expr.data for expr in reachable([*got, *want]) if expr.kind == "number"])
        look_for_counterexample(200)
        raise
    setting.check_fits(claim, got, claim.want, [next(points) for _ in range(8)])
    setting.note_divisors(got)
    if claim.variables is not None and _has_corners(claim.want, setting.algebra):
        setting.findings.corners["the forward has selects or clamps, and the proof holds between their corners."] = None


def _has_corners(forward: Sequence[Expr], algebra: Algebra) -> bool:
    numbers = {number for expr in forward for monomial in algebra.expand(expr) for number, _ in monomial}
    return any(algebra.symbols[number].kind in ("negative", "zero") for number in numbers)


def _points(inputs: Mapping[str, Array], constants: Sequence[Fraction] = ()) -> Iterator[dict[Expr, Fraction]]:
    """Positive at first, so that a given variance is one. Then at every scale that a module compares with."""
    generator = random.Random(0)
    scales = [Fraction(2) ** power for power in (0, 0, 0, 4, -4, 12, -12, 40, -40)]
    scales += [Fraction(2) ** (abs(c).numerator.bit_length() - c.denominator.bit_length()) for c in constants if c]
    low, chosen = 1, dict.fromkeys(inputs, Fraction(1))
    while True:
        point: dict[Expr, Fraction] = {}
        for name, array in inputs.items():
            draws = np.reshape([generator.randint(low, 127) for _ in array.flat], array.shape)
            if low < 0 and generator.random() < 0.5:  # A module may branch on whether its slices' means are small.
                for axis in (axis for axis in range(array.ndim) if array.shape[axis] > 1):
                    draws = draws - draws.sum(axis, keepdims=True) // array.shape[axis]
            pairs = zip(array.flat, draws.flat, strict=True)
            point |= {expr: chosen[name] * Fraction(int(n), 32) for expr, n in pairs if expr.kind == "variable"}
        yield point
        low, chosen = generator.choice((1, -127, -127)), {name: generator.choice(scales) for name in inputs}
