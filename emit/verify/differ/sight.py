"""A result within its bound is evidence only if a wrong one would have shown. This keeps track of that."""

from dataclasses import dataclass

import numpy as np

from emit.arrays.types import Array
from emit.stablehlo.numbers import is_inexact, magnitude, widened
from emit.verify.bounds import NEAR, Expected
from emit.verify.differ.comparison import distance

CLOSE = 2.0**-10
_CLOSE_ROUNDINGS = 4
_RESIDUE = 2.0**30  # A truth this far below the answer is what float64 left of 0.
_NARROW = 2.0**-12
_ENOUGH_SETS = 48


@dataclass
class Sight:
    """What the sets of inputs so far have shown of one result. `unit` is the coarsest rounding in the module."""

    name: str
    unit: float
    is_shown: bool = False  # On some set it was near the truth, and that was not 0.
    is_blurred: bool = False  # On some set it passed, though it was far from the truth.
    # On some set its terms cancelled, and it had a bound; or had none.
    is_bounded_zero: bool = False
    is_unbounded_zero: bool = False
    has_value: bool = False  # On some set its last element, which is the likeliest to be lost, was finite and not 0.
    integer_sets: int = 0  # On how many sets it has shown integers or Booleans.
    is_close: bool = True  # On the first set it was within a few roundings of the truth.
    share: float | None = None  # On the first set, its bound as a share of its largest element.

    @property
    def is_seen(self) -> bool:
        return self.is_shown or not (self.is_blurred or (self.is_unbounded_zero and not self.is_bounded_zero))

    @property
    def is_thin(self) -> bool:
        """A wrong answer may have been right by chance. An error changes an index or a flag only now and then."""
        return not self.has_value or 0 < self.integer_sets < _ENOUGH_SETS

    def add(self, got: Array, expected: Expected) -> None:
        self.has_value |= not got.size or bool((last := expected.want.flat[-1]) and np.isfinite(last))
        self.integer_sets += not is_inexact(expected.dtype)
        is_noise = self._is_noise(got, expected)
        self.is_bounded_zero |= is_noise
        error = None if is_noise else distance(got, expected)
        if error is not None and error > _RESIDUE:
            self.is_unbounded_zero = True
        elif error is not None:
            self.is_shown |= error <= NEAR
            self.is_blurred |= error > NEAR
        if self.share is None:
            self.is_close = (error or 0) <= max(CLOSE, _CLOSE_ROUNDINGS * self.unit)
            size = float(magnitude(expected.want).max(initial=0)) if is_inexact(expected.dtype) else 0
            self.share = float(magnitude(expected.bound).max(initial=0)) / size if size else 0.0

    def add_replay(self, got: Array, replayed: Array, element: str) -> None:
        """`replayed` is the evaluator's answer from the back end's own sums."""
        error = distance(got, self.beside(replayed, element))
        self.is_shown |= error is not None and error <= NEAR

    def beside(self, typed: Array, element: str) -> Expected:
        """The evaluator's own answer to further inputs, with the share of its size that the first set allowed."""
        with np.errstate(all="ignore"):
            want = widened(typed, element)
        bound = self.share * magnitude(want).max(initial=0) if self.share else 0.0
        return Expected(want, np.broadcast_to(bound, want.shape), element)

    def _is_noise(self, got: Array, expected: Expected) -> bool:
        """Its terms cancel, as in the gradient of a bias before a norm. All that it can show is that it is small."""
        bound = magnitude(expected.bound).max(initial=0)
        if not is_inexact(expected.dtype) or not np.abs(widened(got, expected.dtype)).max(initial=0) <= 2 * bound:
            return False
        return bool(magnitude(expected.want).max(initial=0) * (1024 if self.unit > _NARROW else 8) < bound)
