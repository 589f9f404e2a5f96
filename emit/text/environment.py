"""Finds the templates, and makes their Jinja environments."""

import re
from collections.abc import MutableMapping
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from jinja2.ext import Extension

from emit import files
from emit.errors import one_line

# A wheel has them inside the package, and a checkout beside it.
_PACKAGE = Path(__file__).parent.parent
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent / "templates"


def _load(name: str) -> tuple[str, str, None]:
    """Ours by their path under templates/, and a plug-in's by its absolute path."""
    path = TEMPLATES / name
    return files.read_text(path), str(path), None


def _quoted(text: str) -> str:
    """A string literal in which any text stays text."""
    plain = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%02X" % byte[0][0], text.encode(errors="replace"))
    return f'"{plain.decode()}"'


class _Environment(jinja2.Environment):
    def make_globals(self, d: MutableMapping[str, Any] | None) -> MutableMapping[str, Any]:
        """Each run of a template copies these, which takes many times as long from Jinja's own ChainMap."""
        return {**self.globals, **(d or {})}


def new_environment(*extensions: str | type[Extension]) -> jinja2.Environment:
    return _Environment(
        loader=jinja2.FunctionLoader(_load),
        undefined=jinja2.StrictUndefined,
        extensions=extensions,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


@cache
def mlir_environment() -> jinja2.Environment:
    """For templates/stablehlo/: literal MLIR with holes."""
    environment = new_environment()
    environment.filters.update(quoted=_quoted, one_line=one_line)
    return environment
