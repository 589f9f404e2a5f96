"""Runs a command in a process of its own, so that imports and peak memory count."""

import os
import subprocess
import sys
from typing import NamedTuple

# A child's peak memory is never less than its parent's at the fork, so a small process stands between.
_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL).returncode
print(status, time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    status: int
    seconds: float
    peak_bytes: int

    def verdict(self, success: str) -> str:
        return f"exit {self.status}" if self.status else success


def python(*arguments: str | os.PathLike[str]) -> Cost:
    status, seconds, peak = subprocess.check_output(
        [sys.executable, "-c", _WATCHER, sys.executable, *arguments]
    ).split()
    return Cost(int(status), float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024))


def stablehlo_emit(*arguments: str | os.PathLike[str]) -> Cost:
    return python("-m", "emit", *arguments)
