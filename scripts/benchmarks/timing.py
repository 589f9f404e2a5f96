"""Times contestants against each other, interleaved, so that a noisy machine slows them all alike."""

import ctypes
import os
import platform
import random
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np

from emit import Module
from emit.backends import pjrt
from emit.mlir import bindings

THREADS = os.cpu_count() or 1  # XLA takes every core, so every peer does.


@dataclass
class Contestant:
    run: Callable[[], Any]  # Returns when the work is done.
    compile_seconds: float | None = None
    temporary_bytes: int | None = None
    times_itself: bool = False  # Another program: `run` warms it, and returns the seconds that it measured.


class Ratio(NamedTuple):
    """How many times faster: the median over the rounds, and the quartiles."""

    median: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.low:.2f}–{self.high:.2f})"


@dataclass
class Race:
    work: str
    contestants: Mapping[str, Contestant]
    seconds: Mapping[str, list[float]]

    def median(self, name: str) -> float:
        return float(np.median(self.seconds[name]))

    def fastest(self, prefix: str) -> str:
        return min((name for name in self.seconds if name.startswith(prefix)), key=self.median)

    def speedup(self, name: str, over: str) -> Ratio:
        ratios = np.divide(self.seconds[over], self.seconds[name])
        return Ratio(*map(float, np.quantile(ratios, (0.5, 0.25, 0.75))))


def keep_freed_memory() -> None:
    """glibc returns freed buffers to the system now and then, and faulting them in again can outlast a layer."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, top_pad, mmap_threshold = -1, -2, -3
        for setting, mebibytes in ((trim_threshold, 1024), (top_pad, 64), (mmap_threshold, 32)):
            ctypes.CDLL(None).mallopt(setting, mebibytes << 20)


def race(work: str, contestants: Mapping[str, Contestant], rounds: int, warm: bool = True, turn: float = 0.02) -> Race:
    """Each round takes a new order, so that no contestant always follows the same one.

    With `warm`, untimed calls come first. They refill the caches, and outlast the last contestant's
    worker threads, which spin on a core for some milliseconds after their work.
    """
    names, shuffler = list(contestants), random.Random(0)
    seconds: dict[str, list[float]] = {name: [] for name in names}
    for _ in range(rounds):
        for name in shuffler.sample(names, len(names)):
            contestant = contestants[name]
            if warm and not contestant.times_itself:
                _time_calls(contestant, turn)
            seconds[name].append(contestant.run() if contestant.times_itself else _time_calls(contestant, turn))
    return Race(work, contestants, seconds)


def _time_calls(contestant: Contestant, turn: float) -> float:
    """The median time of as many calls as fill a turn, and at least one."""
    seconds: list[float] = []
    while sum(seconds) < turn:
        start = time.perf_counter()
        contestant.run()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds))


def from_module(module: Module, inputs: Mapping[str, Any], device: str) -> Contestant:
    start = time.perf_counter()
    executable, devices = pjrt.compile_module(bindings.parse(module.text), device)
    elapsed = time.perf_counter() - start
    arguments = jax.device_put([inputs[spec.name] for spec in module.inputs], devices[0])
    temporary = executable.get_compiled_memory_stats().temp_size_in_bytes
    return Contestant(lambda: jax.block_until_ready(executable.execute(arguments)), elapsed, temporary)


def from_jax(function: Callable[..., Any], inputs: Sequence[Any], device: str) -> Contestant:
    arguments = jax.device_put(list(inputs), jax.devices(device)[0])
    with jax.default_matmul_precision("highest"):  # As ours are. It changes nothing on a CPU.
        lowered = jax.jit(function).lower(*arguments)
    start = time.perf_counter()
    compiled = lowered.compile()
    elapsed = time.perf_counter() - start
    temporary = compiled.memory_analysis().temp_size_in_bytes
    return Contestant(lambda: jax.block_until_ready(compiled(*arguments)), elapsed, temporary)


def require_agreement(
    work: str, contestants: Mapping[str, Contestant], tolerance: float = 1e-3, order: float = np.inf
) -> None:
    """Every contestant but the limit must compute what the first does, before any is timed. `order` is the norm's."""

    def size(array: Any) -> float:
        return float(np.linalg.norm(np.ravel(array), order))

    results = {
        name: [np.asarray(leaf) for leaf in jax.tree.leaves(contestant.run())]
        for name, contestant in contestants.items()
        if name != "limit"
    }
    first = next(iter(results.values()))
    # A gradient that is zero in exact arithmetic is only noise, so it is judged by the others' size.
    floor = 1e-3 * float(np.median([size(want) for want in first]))
    for name, arrays in results.items():
        for got, want in zip(arrays, first, strict=True):
            if not size(got - want) <= tolerance * max(size(want), floor):
                raise SystemExit(f"{work}: {name} gives different results")
