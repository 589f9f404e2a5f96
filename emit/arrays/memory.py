"""Refuses work that cannot fit in memory, before anything is allocated."""

from collections.abc import Iterable
from pathlib import Path

import psutil

from emit.errors import EmitError
from emit.ir.types import known_elements
from emit.text.module import TensorSpec

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def elements(specs: Iterable[TensorSpec]) -> int:
    return sum(known_elements(spec.shape) for spec in specs)


def require(needed: int, work: str) -> None:
    free = _available()
    if needed > free:
        raise EmitError(
            f"{work} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is free; "
            "use a smaller shape (gen takes any)"
        )


def _available() -> int:
    limits = [psutil.virtual_memory().available]
    if _CONTAINER_LIMIT.exists() and (limit := _CONTAINER_LIMIT.read_text().strip()).isdigit():
        limits.append(int(limit) - psutil.Process().memory_info().rss)
    return int(min(limits))
