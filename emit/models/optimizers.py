"""The update of a training step.

The optimiser works on all the weights as one vector, in the order of the parameters, and its state is
vectors like that. With a state tensor for each parameter, the signature alone would outweigh the network.
"""

from collections.abc import Sequence
from math import prod

from emit.graph.formulas import inline
from emit.graph.tensor import Tensor
from emit.ir.literals import exact
from emit.models.network import Network
from emit.models.request import OPTIMIZER_OPTIONS
from emit.options import Options

# The %names of each template's state, and whether each has an element per weight or is a scalar.
_STATE = {"adamw": {"m": True, "v": True, "step": False}, "sgd": {"velocity": True}}


def update(net: Network, loss: Tensor, gradients: Sequence[Tensor], options: Options) -> list[Tensor]:
    """Update every parameter. Gives the arguments that this adds: the state, then the learning rate."""
    graph, dtype, optimizer = net.graph, gradients[0].dtype, options["optimizer"]
    sizes = [prod(gradient.shape) for gradient in gradients]
    state = {
        name: graph.state(f"optimizer.{name}", (sum(sizes),) if is_vector else (), dtype, label=name)
        for name, is_vector in _STATE[optimizer].items()
    }
    rate = graph.input("learning_rate", (), dtype)
    given = {**state, "learning_rate": rate, "loss": loss}
    for name, tensors in (("weights", [parameter.tensor for parameter in net.parameters]), ("gradient", gradients)):
        given[name] = graph.concatenate([_flat(tensor) for tensor in tensors], 0).named(name)
    numbers = {option.name: exact(options[option.name]) for option in OPTIMIZER_OPTIONS[optimizer]}
    new = inline(f"graph/{optimizer}.j2", given, [f"new_{name}" for name in ("weights", *state)], **numbers)

    start = 0
    for parameter, size in zip(net.parameters, sizes, strict=True):
        part = new["new_weights"].slice(0, start, start := start + size)
        graph.update(parameter.tensor, part.reshape(parameter.tensor.shape).named(f"new.{parameter.label}"))
    for name, tensor in state.items():
        graph.update(tensor, new[f"new_{name}"])
    return [*state.values(), rate]


def _flat(tensor: Tensor) -> Tensor:
    return tensor if len(tensor.shape) == 1 else tensor.reshape(prod(tensor.shape)).named(f"{tensor.name}_1d")
