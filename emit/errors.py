"""The one exception that callers see for bad input, and helpers for wording it."""

import importlib
from collections.abc import Iterable
from types import ModuleType


class EmitError(ValueError):
    """Bad input. The message names the cause and the mend."""


def unknown(kind: str, name: object, known: Iterable[str]) -> EmitError:
    """The error for a name that is not one of `known`, with the nearest suggested."""
    from difflib import get_close_matches

    choices = list(known)
    near = get_close_matches(str(name).lower(), choices, n=1)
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
