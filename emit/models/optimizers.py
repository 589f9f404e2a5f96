"""The update of a training step.

The optimiser works on all the weights as one vector, in the order of the parameters, and its state is
vectors like that. With a state tensor for each parameter, the signature alone would outweigh the network.
"""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from emit.formula.run import evaluate
from emit.ir import movement
from emit.ir.literals import exact
from emit.ir.statements import Port
from emit.ir.types import TensorType, known_elements
from emit.ir.value import Value
from emit.models.request import OPTIMIZER_OPTIONS

# The %names of each template's state, and whether each has an element per weight or is a scalar.
_STATE = {"adamw": {"m": True, "v": True, "step": False}, "sgd": {"velocity": True}}


class Update(NamedTuple):
    state: list[Port]
    learning_rate: Port
    results: list[Port]  # The new parameters, then the new state.


def update(parameters: Sequence[Port], gradients: Sequence[Value], options: Mapping[str, Any]) -> Update:
    builder, dtype, optimizer = gradients[0].builder, gradients[0].dtype, options["optimizer"]
    sizes = [known_elements(gradient.shape) for gradient in gradients]
    shapes = {name: (sum(sizes),) if is_vector else () for name, is_vector in _STATE[optimizer].items()}
    given = {
        name: Value(builder, builder.argument(name, TensorType(shape, dtype)))
        for name, shape in (shapes | {"learning_rate": ()}).items()
    }
    for name, tensors in (
        ("weights", [Value(builder, port.node) for port in parameters]),
        ("gradient", gradients),
    ):
        given[name] = movement.concatenate([movement.reshape(t, [known_elements(t.shape)]) for t in tensors], 0)
        given[name].node.name = name
    numbers = {option.name: exact(options[option.name]) for option in OPTIMIZER_OPTIONS[optimizer]}
    scope = evaluate(f"graph/{optimizer}.j2", given, **numbers)

    results = []
    for port, start, size in zip(parameters, accumulate(sizes, initial=0), sizes, strict=False):
        part = movement.window(scope.tensor("new_weights"), [0], [start], [size])
        new = movement.reshape(part, port.node.type.shape)
        part.node.name, new.node.name = "part", f"new.{port.node.name}"
        results.append(Port(port.name, new.node))
    return Update(
        [Port(f"optimizer.{name}", given[name].node) for name in shapes],
        Port("learning_rate", given["learning_rate"].node),
        results + [Port(f"optimizer.{name}", scope.tensor(f"new_{name}").node) for name in shapes],
    )
