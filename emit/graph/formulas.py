"""Puts a formula template in line in a graph, such as an optimiser's. It has no gradient."""

from collections.abc import Iterable, Mapping
from typing import Any

from emit.formula.run import evaluate
from emit.graph.tensor import Tensor


def inline(template: str, given: Mapping[str, Tensor], results: Iterable[str], **variables: Any) -> dict[str, Tensor]:
    """The template's values of these names."""
    tape, names = next(iter(given.values()))._tape, list(results)
    values = {name: tensor._value for name, tensor in given.items()}
    scope = evaluate(template, values, **variables)
    found = tape.record("formula", list(values.values()), [scope.tensor(name) for name in names], names[0])
    return {name: Tensor(tape, value) for name, value in zip(names, found, strict=True)}
