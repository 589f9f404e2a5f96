"""Groups a sweep's misses into ranges of x, in memory that does not grow with their number."""

from dataclasses import dataclass

import numpy as np

from emit.arrays.types import Array, numpy_type
from emit.verify.report import span_of

MOST_RANGES = 8  # Of finite x, for one result. Beyond that, the nearest neighbours are joined.
_CELLS = 2**16  # Values that share their first 16 bits share a cell.


@dataclass(frozen=True)
class MissedRange:
    """Misses from `low` to `high`, both included. Passing inputs may lie between them."""

    low: float
    high: float
    misses: int
    tried: int  # Inputs in that range; for a type of over 16 bits, in a slightly wider one.
    share: float  # The most that one used of its bound.

    def __str__(self) -> str:
        return span_of(self.low, self.high)


class Ranges:
    def __init__(self, dtype: str) -> None:
        self._bytes = numpy_type(dtype).itemsize
        # After the finite cells, in order of value, come those of −inf, inf and NaN.
        self._tried = np.zeros(_CELLS + 3, np.int64)
        self._missed: dict[str, tuple[Array, Array, Array, Array]] = {}

    def tried(self, stored: Array) -> None:
        self._tried += np.bincount(self._cells(stored), minlength=self._tried.size)

    def missed(self, name: str, stored: Array, shares: Array) -> None:
        if not stored.size:
            return
        if name not in self._missed:
            size = self._tried.size
            self._missed[name] = np.zeros(size, np.int64), np.full(size, np.inf), np.full(size, -np.inf), np.zeros(size)
        cells, x = self._cells(stored), stored.astype(np.float64)
        counts, lows, highs, worst = self._missed[name]
        np.add.at(counts, cells, 1)
        np.minimum.at(lows, cells, x)
        np.maximum.at(highs, cells, x)
        np.maximum.at(worst, cells, shares)

    def of(self, name: str) -> tuple[MissedRange, ...]:
        if name not in self._missed:
            return ()
        counts, lows, highs, shares = self._missed[name]
        finite = np.flatnonzero(counts[:_CELLS])
        # A gap is measured in the cells that were tried and passed.
        gaps = np.diff(np.cumsum(self._tried > 0)[finite]) - 1
        widest = np.argsort(-gaps, kind="stable")[: MOST_RANGES - 1]
        groups = np.split(finite, np.sort(widest[gaps[widest] > 0]) + 1)
        minus_inf, inf, nan = (np.array([_CELLS + i] if counts[_CELLS + i] else []) for i in range(3))
        return tuple(
            MissedRange(
                float(lows[cells[0]]),
                float(highs[cells[-1]]),
                int(counts[cells].sum()),
                int(self._tried[cells[0] : cells[-1] + 1].sum()),
                float(shares[cells].max()),
            )
            for cells in (minus_inf, *groups, inf, nan)
            if cells.size
        )

    def _cells(self, stored: Array) -> Array:
        top = (stored.view(f"uint{8 * self._bytes}") >> (8 * self._bytes - 16)).astype(np.intp)
        cells: Array = np.where(top < _CELLS // 2, top + _CELLS // 2, _CELLS - 1 - top)
        (odd,) = np.nonzero(~np.isfinite(stored))
        cells[odd] = _CELLS + np.where(np.isnan(stored[odd]), 2, stored[odd] > 0)
        return cells
