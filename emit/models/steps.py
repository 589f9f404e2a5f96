"""From a model request to the module of one of its steps."""

import warnings
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from emit.errors import EmitError, blamed_on
from emit.graph.tensor import Tensor
from emit.models import optimizers
from emit.models.config import typed
from emit.models.network import Network, Parameter
from emit.models.request import ModelRequest
from emit.text.module import Module

_WHAT = {
    "forward": "Forward pass",
    "grad": "Loss and gradients",
    "train": "Training step",
    "prefill": "Prefill step",
    "decode": "Decoding step",
}


class Defined(NamedTuple):
    net: Network
    output_name: str
    output: Tensor  # In the master weights' type.
    loss: Tensor | None  # In a step that trains.


def define(request: ModelRequest) -> Defined:
    options, config, architecture = request.options, request.config, request.architecture
    net, settings = Network(config, options), typed(architecture, config)

    def definition(*inputs: Tensor) -> Tensor:
        with blamed_on(f"the definition of {architecture.model_type}"):
            output = architecture.define(net, settings, *inputs)
        if not isinstance(output, Tensor):
            raise EmitError(f"the definition of {architecture.model_type} must return a Tensor, and gave {output!r}")
        return output

    name, output = request.task.forward(net, config, options, definition)
    return Defined(net, name, output, request.task.loss(net, output).named("loss") if net.training else None)


def emit_model(request: ModelRequest) -> Module:
    options = request.options
    net, name, output, loss = define(request)
    results, for_optimizer = {name: output}, []
    if loss is not None:
        trained = _trained(net, options["freeze"])
        results, gradients = {"loss": loss}, net.graph.gradients(loss, [each.tensor for each in trained])
        if options["step"] == "grad":
            results |= gradients
        else:
            layout = options["optimizer_state"] or request.architecture.optimizer_state
            for_optimizer = optimizers.update(
                net, loss, dict(zip(trained, gradients.values(), strict=True)), layout, options
            )
    parameters = [tensor for parameter in net.parameters for tensor in parameter.arguments.values()]
    summary = f"{_WHAT[options['step']]} of a {request.architecture.model_type} model."
    return net.graph.module(
        results,
        symbol=options["symbol"],
        comment=(f"{summary} It is deterministic: no dropout, no stochastic depth.", request.command()),
        arguments=[*parameters, *net.inputs.values(), *for_optimizer],
        mesh=_mesh(request, net),
    )


def _trained(net: Network, frozen: Sequence[str]) -> list[Parameter]:
    names = [parameter.name for parameter in net.parameters]
    for glob in frozen:
        if not (matches := [name for name in names if fnmatchcase(name, glob)]):
            raise EmitError(f"freeze {glob!r} matches no parameter; their names are like {names[0]} and {names[-1]}")
        if all(name.endswith((".running_mean", ".running_var")) for name in matches):
            raise EmitError(f"freeze {glob!r} matches only running statistics, which have no gradient to leave out")
    if not (trained := [parameter for parameter in net.parameters if parameter.trained]):
        raise EmitError("every parameter is frozen, so there is nothing to train")
    return trained


def _mesh(request: ModelRequest, net: Network) -> dict[str, int]:
    options, mesh = request.options, {"data": request.options["data_parallel"]}
    if options["shard_weights"] and mesh["data"] == 1:
        warnings.warn(
            "shard_weights spreads the weights over the data_parallel devices, and there is one", stacklevel=3
        )
    if net.tensor_parallel == 1:
        return mesh
    if not net.is_split:
        raise EmitError(f"a {request.architecture.model_type} model has no layer for tensor_parallel to split")
    return mesh | {"model": net.tensor_parallel}
