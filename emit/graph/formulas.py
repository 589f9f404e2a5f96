"""Uses a formula template that is no op, such as an optimiser's, in a graph. It has no gradient."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath
from typing import Any

from emit.formula.run import evaluate
from emit.graph.tensor import Tensor
from emit.ir.statements import Builder, Function, Port
from emit.ir.types import format_shape
from emit.ir.value import Value
from emit.text.naming import identifier


class Formulas:
    """One template. Each use gives its values of the names in `results`."""

    def __init__(self, template: str, results: Sequence[str], variables: Mapping[str, Any]) -> None:
        self._template, self._results, self._variables = template, results, variables
        self._functions: dict[str, Function] = {}

    def inline(self, given: Mapping[str, Tensor], **switches: bool) -> dict[str, Tensor]:
        scope = evaluate(
            self._template, {name: each._value for name, each in given.items()}, **self._variables, **switches
        )
        return self._recorded(given, [scope.tensor(name) for name in self._results])

    def call(self, given: Mapping[str, Tensor], **switches: bool) -> dict[str, Tensor]:
        """Through a private function, of which there is one for each shape of the first tensor."""
        first = next(iter(given.values()))
        words = [
            PurePath(self._template).stem,
            format_shape(first.shape),
            *(f"no_{n}" for n in switches if not switches[n]),
        ]
        if (name := identifier("_".join(words))) not in self._functions:
            builder = Builder()
            ports = [Port(key, builder.argument(key, tensor._value.node.type)) for key, tensor in given.items()]
            values = {port.name: Value(builder, port.node) for port in ports}
            scope = evaluate(self._template, values, **self._variables, **switches)
            self._functions[name] = builder.function(
                name, ports, [Port(key, scope.tensor(key).node) for key in self._results]
            )
        outer = first._tape.builder
        nodes = outer.call(self._functions[name], [tensor._value.node for tensor in given.values()])
        return self._recorded(given, [Value(outer, node) for node in nodes])

    def _recorded(self, given: Mapping[str, Tensor], results: Sequence[Value]) -> dict[str, Tensor]:
        tape = next(iter(given.values()))._tape
        found = tape.record("formula", [tensor._value for tensor in given.values()], results, self._results[0])
        return {name: Tensor(tape, value) for name, value in zip(self._results, found, strict=True)}
