"""What stops a proof short of a verdict."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy

from emit import parsers
from emit.errors import EmitError


class UndecidedError(Exception):
    """An op or a limit stopped the proof. The message completes "Stopped because …"."""


def read_timeout(timeout: object) -> float:
    if (seconds := float(parsers.named("timeout", parsers.real, timeout))) <= 0:
        raise EmitError(f"timeout must be a positive number of seconds, and is {timeout}")
    return seconds


class Clock:
    def __init__(self, seconds: float) -> None:
        self._seconds, self._deadline = seconds, time.monotonic() + seconds

    def share(self, fraction: float) -> "Clock":
        """For one step, which may use this much of the time that is left."""
        part, now = copy(self), time.monotonic()
        part._deadline = now + (self._deadline - now) * fraction
        return part

    def check(self) -> None:
        if time.monotonic() > self._deadline:
            raise UndecidedError(f"the time limit of {self._seconds:g} s was reached")


class UnmodelledError(Exception):
    """An op does what the prover does not model. The message completes "stablehlo.add at line 3 …"."""


@contextmanager
def stopping() -> Iterator[None]:
    """Turns whatever else can stop the algebra into an UndecidedError."""
    try:
        yield
    except UnmodelledError as error:
        raise UndecidedError(f"a step of the proof {error}") from None
    except ArithmeticError:
        raise UndecidedError("a step of the proof may divide by zero") from None
    except RecursionError:
        raise UndecidedError("the modules' expressions nest too deeply") from None
