"""Proves each distinct pair once, and keeps the fine print of those that a network's proof uses."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from typing import Literal, NamedTuple

from emit.mlir.tree import Op, Value
from emit.proof.indexed.vjp import Facts, prove_vjp
from emit.proof.limits import Clock, UndecidedError
from emit.proof.networks.elementwise import prove_elementwise
from emit.proof.networks.flow import Flow
from emit.proof.networks.pairs import Pair

# By a pair's fingerprint: what its proof rests on, or why there is none.
Outcomes = dict[object, Facts | str]
Kind = Literal["layer", "wiring", "finiteness"]


class _Entry(NamedTuple):
    kind: Kind
    op: Op | None  # The last of the forward, where the pair was first met.
    facts: Facts


class Ledger:
    """`outcomes` may come from the proof of another module, since a fingerprint covers all that a pair computes."""

    def __init__(self, flow: Flow, seconds: float, start: float, outcomes: Outcomes) -> None:
        self._flow, self._outcomes = flow, outcomes
        self.seconds, self._deadline = seconds, start + seconds
        self._entries: dict[object, _Entry] = {}
        self.taken_finite: set[Value] = set()  # The arguments of the pairs that have been proved.
        self.shown_finite: set[Value] = set()

    @property
    def next_share(self) -> float:
        """Seconds for one step. A pair that will not finish must leave some time to look for a witness."""
        return (self._deadline - time.monotonic()) * 3 / 4

    def prove(self, pair: Pair, kind: Kind) -> None:
        """Raises UndecidedError unless it holds."""
        fingerprint = self._flow.fingerprints.of_block
        key = fingerprint(pair.forward), fingerprint(pair.backward), pair.takes, pair.gives
        if key not in self._outcomes:
            self._outcomes[key] = self._attempt(pair)
        if isinstance(outcome := self._outcomes[key], str):
            raise UndecidedError(outcome)
        self.taken_finite.update(pair.forward.arguments)
        self.shown_finite |= pair.finite
        self._entries.setdefault(key, _Entry(kind, pair.forward.ops[-1] if pair.forward.ops else None, outcome))

    def _attempt(self, pair: Pair) -> Facts | str:
        tree, share = self._flow.tree, self.next_share
        end, clock = time.monotonic() + share, Clock(share)
        try:
            if share > 0:
                return prove_elementwise(tree, pair, clock.share(0.5)) or prove_vjp(
                    tree, pair.forward, pair.backward, pair.takes, pair.gives, where_finite=True, clock=clock
                )
        except UndecidedError as error:
            if time.monotonic() < end:
                return str(error)
        raise UndecidedError(f"too little of the time limit of {self.seconds:g} s was left for it")

    @property
    def counts(self) -> Counter[Kind]:
        return Counter(entry.kind for entry in self._entries.values())

    @property
    def partly_proved(self) -> list[Op]:
        """Where pairs were met that hold only off their corners, or only where they are finite."""
        return [
            op
            for _, op, facts in self._entries.values()
            if op and (facts.corners or any(text.startswith("Only ") for text in facts.assumptions))
        ]

    @property
    def assumptions(self) -> list[str]:
        return _once((entry.op, text) for entry in self._entries.values() for text in entry.facts.assumptions)

    @property
    def corners(self) -> list[str]:
        return _once((entry.op, text) for entry in self._entries.values() for text in entry.facts.corners)

    @property
    def literals(self) -> dict[str, str]:
        readings: dict[str, dict[str, None]] = {}
        for entry in self._entries.values():
            for literal, constant in entry.facts.literals.items():
                readings.setdefault(literal, {})[constant] = None
        return {literal: " or ".join(constants) for literal, constants in readings.items()}


def _once(notes: Iterable[tuple[Op | None, str]]) -> list[str]:
    """Of the notes that differ only in their lines, the first, with its place."""
    first: dict[str, str] = {}
    for op, text in notes:
        place = f"{f'@{op.callee}' if op.callee else op.name} at line {op.line}, and its like: " if op else ""
        first.setdefault(re.sub(r"line \d+", "", text), place + text)
    return list(first.values())
