"""From a model request to the module of its forward, gradient or training step."""

from typing import NamedTuple

from emit.errors import EmitError, blamed_on
from emit.graph.graph import Graph
from emit.graph.tensor import Tensor
from emit.models import optimizers
from emit.models.config import typed
from emit.models.network import Network
from emit.models.request import ModelRequest
from emit.text.module import Module

_WHAT = {"forward": "Forward pass", "grad": "Loss and gradients", "train": "Training step"}


class Defined(NamedTuple):
    net: Network
    output_name: str
    output: Tensor  # In the master weights' type.


def define(request: ModelRequest) -> Defined:
    options, config, architecture = request.options, request.config, request.architecture
    graph = Graph(**{name: options[name] for name in ("dtype", "target", "no_chlo", "locations", "composites")})
    net, settings = (
        Network(graph, options["dtype"], config["prefix"], config["num_labels"]),
        typed(architecture, config),
    )

    def definition(*inputs: Tensor) -> Tensor:
        with blamed_on(f"the definition of {architecture.model_type}"):
            output = architecture.define(net, settings, *inputs)
        if not isinstance(output, Tensor):
            raise EmitError(f"the definition of {architecture.model_type} must return a Tensor, and gave {output!r}")
        return output

    return Defined(net, *request.task.forward(net, config, options, definition))


def emit_model(request: ModelRequest) -> Module:
    options = request.options
    net, name, output = define(request)
    parameters = [parameter.tensor for parameter in net.parameters]
    results, for_optimizer = {name: output}, []
    if options["step"] != "forward":
        loss = request.task.loss(net, output).named("loss")
        results, gradients = {"loss": loss}, net.graph.gradients(loss)
        if options["step"] == "grad":
            results |= gradients
        else:
            for_optimizer = optimizers.update(net, loss, list(gradients.values()), options)
    summary = f"{_WHAT[options['step']]} of a {request.architecture.model_type} model."
    return net.graph.module(
        results,
        symbol=options["symbol"],
        comment=(f"{summary} It is deterministic: no dropout, no stochastic depth.", request.command()),
        arguments=[*parameters, *net.inputs, *for_optimizer],
        mesh={"data": options["data_parallel"]},
    )
