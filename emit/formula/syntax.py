"""The Jinja environment, and the extension that lets a formula say `%name = expression`."""

import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import jinja2
from jinja2.ext import Extension
from jinja2.lexer import Token, TokenStream

from emit.text.environment import new_environment

# A formula's only output. It is rendered lazily, so the caller can act between the two blocks.
BACKWARD_BEGINS = "<backward>"

_ASSIGNMENT = re.compile(r"\s*%([A-Za-z_]\w*)\s*=(?!=)(.*)", re.DOTALL)
_BACKWARD_BLOCK = re.compile(r"\{%-?\s*block\s+backward\s*-?%\}")
# After one of these an operand begins, as it does after the name of a tag.
_KEYWORDS = frozenset(("and", "or", "not", "if", "else", "in", "is"))
_OPERAND_ENDS = frozenset(("name", "integer", "float", "string", "rparen", "rbracket", "rbrace"))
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
                line = f"{{% do scope.bind({target!r}, ({expression}), {label!r}, {number}) %}}"
            elif not line.strip() or line.lstrip().startswith(("{%", "{{")):
                line = _BACKWARD_BLOCK.sub(rf"\g<0>{{{{ {BACKWARD_BEGINS!r} }}}}", line)
            else:
                message = "expected `%name = expression`, a `// comment` or a Jinja tag"
                raise jinja2.TemplateSyntaxError(message, number, name, filename)
            rewritten.append(line)
        return "\n".join(rewritten)

    def filter_stream(self, stream: TokenStream) -> Iterator[Token]:
        """Where an operand is due, `%name` is a value; after an operand, `%` is a remainder. Decimals are exact."""
        previous, after_operand = "", False
        for token in stream:
            if token.type == "mod" and not after_operand and stream.current.type == "name":
                parts = [("name", "scope"), ("lbracket", "["), ("string", next(stream).value), ("rbracket", "]")]
            elif token.type == "float":
                parts = [("name", "exact"), ("lparen", "("), ("float", token.value), ("rparen", ")")]
            else:
                parts = [(token.type, token.value)]
            yield from (Token(token.lineno, *part) for part in parts)
            kind, text = parts[-1]
            is_keyword = kind == "name" and (text in _KEYWORDS or previous == "block_begin")
            previous, after_operand = kind, kind in _OPERAND_ENDS and not is_keyword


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
