"""The Jinja environment, and the extension that lets a formula say `%name = expression`."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jinja2
from jinja2.ext import Extension

from emit.text.environment import new_environment

# A formula's only output. It is rendered lazily, so the caller can act between the two blocks.
BACKWARD_BEGINS = "<backward>"

_VALUE = re.compile(r"(?<![{\w)\]])%([A-Za-z_]\w*)")
_DECIMAL = re.compile(r"(?<![\w.\"'])(\d+\.\d+(?:e[-+]?\d+)?|\d+e[-+]?\d+)")
_ASSIGNMENT = re.compile(r"\s*%([A-Za-z_]\w*)\s*=(?!=)(.*)", re.DOTALL)
_BACKWARD_BLOCK = re.compile(r"\{%-?\s*block\s+backward\s*-?%\}")
_OTHER_TEMPLATE = re.compile(r"""\{%-?\s*(?:extends|include)\s+["']([^"']+)["']""")
_JINJA_COMMENT = re.compile(r"\{#.*?#\}", re.DOTALL)


class Formulas(Extension):
    """Rewrites a formula into plain Jinja, line for line, so that errors keep their place."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        source = _JINJA_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source)
        # A plug-in is known by its file name alone: the text must not depend on where the file lies.
        label = Path(name).name if name and Path(name).is_absolute() else name
        rewritten = []
        for number, line in _logical_lines(source):
            if line.lstrip().startswith("//"):
                line = "{% filter comment(scope) %}" + line.lstrip()[2:].strip() + "{% endfilter %}"
            elif assignment := _ASSIGNMENT.match(line):
                target, expression = assignment.groups()
                line = f"{{% do scope.bind({target!r}, ({_expression(expression)}), {label!r}, {number}) %}}"
            elif not line.strip() or line.lstrip().startswith(("{%", "{{")):
                line = _BACKWARD_BLOCK.sub(rf"\g<0>{{{{ {BACKWARD_BEGINS!r} }}}}", _expression(line))
            else:
                message = "expected `%name = expression`, a `// comment` or a Jinja tag"
                raise jinja2.TemplateSyntaxError(message, number, name, filename)
            rewritten.append(line)
        return "\n".join(rewritten)


def _expression(text: str) -> str:
    return _DECIMAL.sub(r"exact(\1)", _VALUE.sub(r"scope['\1']", text))


def _logical_lines(source: str) -> Iterator[tuple[int, str]]:
    """Numbered lines, where one with an open bracket runs on into the next."""
    pending: list[str] = []
    start = 1
    for number, line in enumerate(source.split("\n"), 1):
        if pending and (_ASSIGNMENT.match(line) or line.lstrip().startswith(("{%", "//"))):
            yield start, "\n".join(pending)  # Never closed: let Jinja say so, at this line.
            pending = []
        if not pending:
            start = number
        pending.append(line)
        text = "\n".join(pending)
        if text.lstrip().startswith("//") or sum(map(text.count, "([")) <= sum(map(text.count, ")]")):
            yield start, text
            pending = []
    if pending:
        yield start, "\n".join(pending)


@cache
def formula_environment() -> jinja2.Environment:
    """For formulas, which record statements and print nothing."""
    environment = new_environment("jinja2.ext.do", Formulas)
    environment.filters["comment"] = lambda text, scope: scope.comment(text)
    return environment


@cache
def has_backward(template: str) -> bool:
    """Whether this template, or one that it extends or includes, has a backward block."""
    environment = formula_environment()
    assert environment.loader
    source = _JINJA_COMMENT.sub("", environment.loader.get_source(environment, template)[0])
    return bool(_BACKWARD_BLOCK.search(source)) or any(map(has_backward, _OTHER_TEMPLATE.findall(source)))
