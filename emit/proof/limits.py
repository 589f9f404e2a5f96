"""What stops a proof short of a verdict."""

import time


class UndecidedError(Exception):
    """An op or a limit stopped the proof. The message completes "Stopped because …"."""


class Clock:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    def check(self) -> None:
        if time.monotonic() > self._deadline:
            raise UndecidedError(f"the time limit of {self._seconds:g} s was reached; use a smaller shape")


class UnmodelledError(Exception):
    """An op does what the prover does not model. The message completes "stablehlo.add at line 3 …"."""
