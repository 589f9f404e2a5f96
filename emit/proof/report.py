"""What `prove` concluded."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Any

IS_DEFINITION = "the forward equals the definition of {}"
IS_DERIVATIVE = "each gradient of {} equals the Jacobian of the forward, contracted with {}"
IS_COMPOSITE = "the decomposition of {} does what its name and attributes say"
IS_FORWARD = "{} gives the forward's results"
EXACT = "Exact arithmetic on finite inputs. Rounding and overflow are measured by check and sweep."
_MAX_WIDTH, _MORE = 600, " … (--json gives the rest)"  # Of one input of a counterexample.


@dataclass(frozen=True)
class Counterexample:
    """Inputs at which an element of a result is not what it is claimed to be. The values are exact digits."""

    claim: str
    result: str
    index: tuple[int, ...]
    inputs: dict[str, Any]
    got: str
    want: str

    def __str__(self) -> str:
        place = f"{self.result}{list(self.index) if self.index else ''}"
        shown = {name: shorten(str(values), _MAX_WIDTH, placeholder=_MORE) for name, values in self.inputs.items()}
        inputs = [f"    {name} = {values}" for name, values in shown.items()]
        return "\n".join(
            [
                f"  It is false that {self.claim}. At",
                *inputs,
                f"  {place} is {self.got}, and should be {self.want}.",
            ]
        )


class RefutedError(Exception):
    def __init__(self, counterexample: Counterexample) -> None:
        self.counterexample = counterexample


@dataclass
class Findings:
    """What a proof has shown so far, and its fine print. Each is a set that keeps its order."""

    claims: dict[str, None] = field(default_factory=dict)
    scope: dict[str, None] = field(default_factory=dict)
    corners: dict[Hashable, str] = field(default_factory=dict)  # One for each kind.
    literals: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ProofReport:
    """True only if proved. `verdict` is "proved", "refuted" or "undecided"."""

    subject: str
    verdict: str
    claims: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()  # What the proof covers, and what rests on measurement.
    corners: tuple[str, ...] = ()
    literals: dict[str, str] = field(default_factory=dict)  # Those read as the constant that they round.
    counterexample: Counterexample | None = None
    reason: str = ""  # Why it is undecided.

    @property
    def passed(self) -> bool:
        return self.verdict == "proved"

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"{self.verdict}: {self.subject}"]
        lines += [f"  {claim[0].upper()}{claim[1:]}." for claim in self.claims]
        lines += [f"  Scope: {each}" for each in self.scope] + [f"  Corner: {each}" for each in self.corners]
        lines += [str(self.counterexample)] if self.counterexample else []
        lines += [f"  Stopped because {self.reason}."] if self.reason else []
        if self.literals:
            readings = "; ".join(f"{literal} is {constant}" for literal, constant in self.literals.items())
            lines.append(f"  Correctly rounded literals: {readings}.")
        return "\n".join(lines)
