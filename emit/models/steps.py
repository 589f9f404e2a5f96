"""From a model request to the module of its forward, gradient or training step."""

from dataclasses import replace
from typing import Any

from emit.graph.graph import Graph
from emit.graph.tensor import Tensor
from emit.ir.statements import Port
from emit.ir.types import compute_type
from emit.models import optimizers
from emit.models.config import Source
from emit.models.convnext import convnext
from emit.models.network import Network
from emit.models.request import ModelRequest, make_model_request
from emit.models.vit import vit
from emit.text.module import Module
from emit.text.printer import print_module

_DEFINITIONS = {"convnext": convnext, "vit": vit, "dinov2": vit}
_WHAT = {"forward": "Forward pass", "grad": "Loss and gradients", "train": "Training step"}


def model(source: Source, *, batch: int = 1, step: str = "forward", **options: Any) -> Module:
    """Render a network. `source` is a preset, a folder, a config.json, a hub name or a config's contents."""
    return emit_model(make_model_request(source, batch=batch, step=step, **options))


def define(request: ModelRequest) -> tuple[Network, Tensor, Tensor]:
    """The network, its image and its output. Both are in the master weights' type."""
    options, config = request.options, request.config
    graph = Graph(**{name: options[name] for name in ("dtype", "target", "no_chlo", "locations", "composites")})
    net, wide = Network(graph, options["dtype"]), compute_type(options["dtype"])
    image = graph.input("pixel_values", (options["batch"], config["num_channels"], *request.image_size), wide)
    output = _DEFINITIONS[config["model_type"]](net, config, image.astype(net.dtype).transpose(0, 2, 3, 1))
    return net, image, output.astype(wide)


def emit_model(request: ModelRequest) -> Module:
    options = request.options
    net, image, output = define(request)
    parameters = [_port(parameter.name, parameter.tensor) for parameter in net.parameters]
    data = [_port("pixel_values", image, split_by_batch=True)]
    if options["step"] == "forward":
        name = "logits" if request.config["num_labels"] else "last_hidden_state"
        return _module(request, net, [*parameters, *data], [_port(name, output)])

    labels = net.graph.input("labels", (options["batch"],), "i32")
    data.append(_port("labels", labels, split_by_batch=True))
    loss = net.apply("softmax_cross_entropy", output, labels)
    loss._value.node.name = "loss"
    gradients = net.graph.gradients(loss)
    if options["step"] == "grad":
        results = [_port(name, tensor) for name, tensor in {"loss": loss, **gradients}.items()]
        return _module(request, net, [*parameters, *data], results)

    state, rate, updated = optimizers.update(parameters, [each._value for each in gradients.values()], options)
    donated = [replace(port, donated_to=index) for index, port in enumerate([*parameters, *state], 1)]
    arguments = [*donated[: len(parameters)], *data, *donated[len(parameters) :], rate]
    return _module(request, net, arguments, [_port("loss", loss), *updated])


def _port(name: str, tensor: Tensor, split_by_batch: bool = False) -> Port:
    return Port(name, tensor._value.node, partition=("data",) * split_by_batch)


def _module(request: ModelRequest, net: Network, arguments: list[Port], results: list[Port]) -> Module:
    options = request.options
    summary = f"{_WHAT[options['step']]} of a {request.config['model_type']} model."
    header = (f"{summary} It is deterministic: no dropout, no stochastic depth.", request.command())
    function = net.graph._function(options["symbol"], arguments, results)
    return print_module(function, header, options["locations"], {"data": options["data_parallel"]})
