"""The exceptions that callers see, and helpers for wording them."""

import importlib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType


class EmitError(ValueError):
    """Bad input. The message names the cause and the mend."""


class UnsupportedError(EmitError):
    """A back end cannot compile or run a module that is valid."""


def unknown(kind: str, name: object, known: Iterable[str]) -> EmitError:
    """The error for a name that is not one of `known`, with the nearest suggested."""
    from difflib import get_close_matches

    choices = list(known)
    near = get_close_matches(name.lower(), choices, n=1) if isinstance(name, str) else []
    mend = f"did you mean {near[0]!r}?" if near else f"choose from {', '.join(choices)}"
    return EmitError(f"unknown {kind} {name!r}; {mend}")


def import_extra(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EmitError(
            f"this needs {module}, from the {extra!r} extra; "
            f'in a checkout of stablehlo-emit, run: pip install ".[{extra}]"'
        ) from error


@contextmanager
def blamed_on(culprit: str) -> Iterator[None]:
    """Report a failure in a plug-in's function as bad input, at its file and line."""
    try:
        yield
    except (EmitError, MemoryError):
        raise
    except Exception as error:
        # The frames are this generator, our caller, and then the function that it called.
        called = traceback.extract_tb(error.__traceback__)[2:3]
        place = "".join(f" at {frame.filename}:{frame.lineno}" for frame in called)
        raise EmitError(f"{culprit} failed{place}: {type(error).__name__}: {error}") from error
