"""Races the blocked spelling of attention against the plain one, on long rows."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

import emit
from benchmarks.timing import Race, from_module, race, require_agreement

HEADERS = ("Work", "Plain, ms", "Blocked, ms", "Speed-up", "Temporary memory, plain, MB", "Blocked")
_SPELLINGS = ("plain", "blocked")
_HEADS, _HEAD_WIDTH = 4, 64


def races(rounds: int, device: str, tokens: int = 4096) -> Iterator[Race]:
    """A backward takes q, k, v and dy, so both spellings work out the probabilities again."""
    shape, random = (1, tokens, _HEADS * _HEAD_WIDTH), np.random.default_rng(0)
    inputs = {name: random.standard_normal(shape, np.float32) for name in ("q", "k", "v", "dy")}
    for causal in (False, True):
        for direction in ("forward", "backward", "both"):
            work = f"{'causal ' * causal}attention, {tokens} tokens, {_HEADS} heads of {_HEAD_WIDTH}, {direction}"
            options: dict[str, Any] = {"heads": _HEADS, "causal": causal, "direction": direction}
            contestants = {
                name: from_module(emit.generate("attention", shape, spelling=name, **options), inputs, device)
                for name in _SPELLINGS
            }
            require_agreement(work, contestants)  # Which also warms them.
            yield race(work, contestants, max(rounds // 6, 1), warm=False)


def rows(races: Sequence[Race]) -> list[tuple[object, ...]]:
    return [
        (
            each.work,
            *(f"{each.median(name) * 1e3:.0f}" for name in _SPELLINGS),
            each.speedup("blocked", "plain"),
            *(f"{(each.contestants[name].temporary_bytes or 0) / 1e6:.0f}" for name in _SPELLINGS),
        )
        for each in races
    ]
