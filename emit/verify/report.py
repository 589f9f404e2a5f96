"""What `check` found."""

from collections.abc import Mapping
from dataclasses import dataclass

from tabulate import tabulate

from emit.arrays.types import Array
from emit.verify import bounds
from emit.verify.bounds import Expected

_MOST_ROWS = 24


@dataclass(frozen=True)
class Measurement:
    """The element of one result that came nearest to its bound, or went furthest past it."""

    direction: str
    result: str
    error: float
    bound: float
    share: float  # Of the bound.
    inputs: str  # The kind of inputs that it happened on.
    index: tuple[int, ...]
    at: dict[str, float]  # The inputs at that index.
    got: float
    want: float

    @property
    def passed(self) -> bool:
        return self.share <= 1


@dataclass(frozen=True)
class CheckReport:
    """True if every result is within its bound. `str` gives the table."""

    subject: str
    results: tuple[Measurement, ...]
    notes: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return all(result.passed for result in self.results)

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        shown = list(self.results)
        lines = list(self.notes)
        if len(shown) > _MOST_ROWS:
            shown = sorted(shown, key=lambda result: -result.share)[: _MOST_ROWS // 2]
            lines.append(f"These are the worst {len(shown)} of {len(self.results)} results; --json has them all.")
        rows = [
            (
                r.direction,
                r.result,
                f"{r.error:.2e}",
                f"{r.bound:.2e}",
                r.inputs,
                "pass" if r.passed else "FAIL",
            )
            for r in shown
        ]
        headers = ("direction", "result", "worst error", "bound", "on inputs", "verdict")
        for r in shown:
            if not r.passed:
                at = "".join(f"{name} = {value!r}, " for name, value in r.at.items())
                lines.append(f"{r.direction} {r.result} at index {list(r.index)}: {at}got {r.got!r}, want {r.want!r}")
        table = tabulate(rows, headers, disable_numparse=True)
        return "\n".join([self.subject, table, *lines, "PASS" if self.passed else "FAIL"])


class Tally:
    """Keeps the worst measurement of each result."""

    def __init__(self) -> None:
        self._worst: dict[tuple[str, str], Measurement] = {}

    def add(
        self,
        direction: str,
        name: str,
        got: Array,
        expected: Expected,
        kind: str,
        inputs: Mapping[str, Array],
    ) -> None:
        if got.shape != expected.want.shape:  # Only a dynamic module can get here.
            kind = f"{kind}: the shape is {list(got.shape)}, not {list(expected.want.shape)}"
            nan = float("nan")
            self._worst[direction, name] = Measurement(direction, name, nan, 0, float("inf"), kind, (), {}, nan, nan)
            return
        share, error, bound, index = bounds.worst(got, expected)
        known = self._worst.get((direction, name))
        if known is None or share > known.share:
            own = name.removeprefix("d").removeprefix("grad.")
            at = {
                source: float(array[index])
                for source, array in inputs.items()
                if source in ("x", "dy", own) and array.shape == got.shape and got.size
            }
            pair = (float(got[index]), float(expected.want[index])) if got.size else (0.0, 0.0)
            self._worst[direction, name] = Measurement(direction, name, error, bound, share, kind, index, at, *pair)

    def results(self) -> tuple[Measurement, ...]:
        return tuple(self._worst.values())
