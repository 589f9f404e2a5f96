"""Gives each value of a function a unique name that says what it holds."""

import re
from collections.abc import Mapping
from functools import lru_cache

from emit.ir.statements import Function, Node, Statement

_LONGEST_DERIVED_NAME = 20
_NOUNS = {
    "add": "sum",
    "subtract": "difference",
    "multiply": "product",
    "divide": "ratio",
    "select": "choice",
}
_UNSAFE = re.compile(r"[^A-Za-z0-9_.]")


@lru_cache(maxsize=4096)
def identifier(text: str) -> str:
    """`text` reduced to the characters of an unquoted MLIR name."""
    safe = _UNSAFE.sub("_", text)
    return safe if safe[:1].isalpha() else "v" + safe


def assign_names(function: Function, outer: Mapping[Node, str] | None = None) -> dict[Node, str]:
    """For the body of a branch or loop, `outer` has the names around it, which stay as they are."""
    names = dict(outer or {})
    taken = set(names.values())
    copies: dict[str, int] = {}

    def claim(node: Node, wanted: str) -> None:
        name = base = identifier(wanted)
        while name in taken:
            copies[base] = copies.get(base, 1) + 1
            name = f"{base}_{copies[base]}"
        names[node] = name
        taken.add(name)

    for port in function.arguments:
        if port.node not in names:
            claim(port.node, port.node.name or port.name)
    # Results choose before the values that lead to them, and named values before derived ones.
    defined = [node for statement in function.statements for node in statement.results]
    results = [(port.node, port.label or port.node.name) for port in function.results]
    for node, name in (*results, *((node, node.name) for node in defined)):
        if name and node not in names:
            claim(node, name)
    for node in defined:
        if node not in names and node.statement:
            claim(node, _derived_name(node.hint, node.statement, names))
    return names


def _derived_name(hint: str, statement: Statement, names: dict[Node, str]) -> str:
    derived = hint.format(*[names[operand] for operand in statement.operands]).replace("mean_sum_", "mean_")
    if len(derived) <= _LONGEST_DERIVED_NAME or statement.origin is None or hint.count("{") < 2:
        return derived
    op = statement.attributes.get("op", statement.form)
    return f"{statement.origin.name}_{_NOUNS.get(op, op.lower())}"
