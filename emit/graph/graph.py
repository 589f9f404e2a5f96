"""Networks as plain Python: call ops on symbolic tensors, and ask for results and gradients."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from emit import parsers
from emit.errors import EmitError
from emit.graph.layers import LayerFunctions, layer_name
from emit.graph.tensor import Tape, Tensor, concatenate
from emit.ir import pointwise, sizes
from emit.ir.statements import Function, Node, Port, Statement
from emit.ir.types import FLOAT_TYPES, TensorType, compute_type, format_shape, is_static
from emit.ir.value import Value
from emit.layer.request import DTYPE, TARGET, TEXT_OPTIONS, make_request
from emit.ops import registry
from emit.options import read_options
from emit.text.module import Module
from emit.text.printer import print_module


class Graph:
    """Every op is a method: `graph.dense(x, weight, bias)`, `graph.layer_norm(x, gamma, beta, eps=1e-6)`."""

    def __init__(
        self,
        *,
        dtype: Any = "f32",
        target: str = "generic",
        no_chlo: bool = False,
        locations: bool = False,
        composites: str | None = None,
    ) -> None:
        given = {
            "dtype": dtype,
            "target": target,
            "no_chlo": no_chlo,
            "locations": locations,
            "composites": composites,
        }
        self._settings = read_options((DTYPE, TARGET, *TEXT_OPTIONS), given)
        self._tape = Tape()
        self._arguments: dict[str, Tensor] = {}
        self._parameters: list[Tensor] = []
        self._derived: set[Tensor] = set()  # Gradients, which have no adjoints of their own.
        self._layers: dict[str, LayerFunctions] = {}
        self._saving_calls: dict[Statement, LayerFunctions] = {}

    def input(self, name: str, shape: Any, dtype: Any = None, *, label: str | None = None) -> Tensor:
        """An argument of the module. `label` is a shorter name for it within the text."""
        if not isinstance(name, str) or not name or name in self._arguments:
            raise EmitError(f"each argument needs a name of its own, and got {name!r}")
        sizes, element = parsers.shape_and_dtype(shape)
        if not is_static(sizes):
            raise EmitError(f"a graph needs static shapes, and {name} has {format_shape(sizes)}")
        is_integer = str(getattr(dtype, "__name__", dtype)) in ("i32", "int32")
        type = TensorType(sizes, "i32" if is_integer else parsers.dtype(dtype or element or self._settings["dtype"]))
        builder = self._tape.builder
        self._arguments[name] = Tensor(self._tape, Value(builder, builder.argument(label or name, type)))
        return self._arguments[name]

    def parameter(self, name: str, shape: Any, dtype: Any = None, *, label: str | None = None) -> Tensor:
        """An argument that `gradients` differentiates by default. Use one tensor twice to share it."""
        self._parameters.append(self.input(name, shape, dtype, label=label))
        self._tape.parameter_names[self._parameters[-1]] = label or name
        return self._parameters[-1]

    def matrix(self, rows: Sequence[Sequence[float]], dtype: Any = None) -> Tensor:
        """A constant matrix."""
        element = parsers.dtype(dtype or self._settings["dtype"])
        numbers = [[parsers.real(number) for number in row] for row in rows]
        if len({len(row) for row in numbers}) != 1:
            raise EmitError("a matrix needs at least one row, and rows of one length")
        builder = self._tape.builder
        return Tensor(self._tape, Value(builder, sizes.matrix(builder, numbers, compute_type(element)))).astype(element)

    def concatenate(self, tensors: Sequence[Tensor], axis: int) -> Tensor:
        return concatenate(self._tape, tensors, axis)

    @contextmanager
    def scope(self, name: str) -> Iterator[None]:
        """Gives the steps within a heading in the text, and a prefix for their names."""
        outer, self._tape.scope = self._tape.scope, self._tape.scoped(name)
        try:
            yield
        finally:
            self._tape.scope = outer

    def __getattr__(self, name: str) -> Callable[..., Any]:
        try:
            return partial(self.op, registry.find(name).name)
        except EmitError as error:
            raise AttributeError(str(error)) from None

    def op(self, name: str, *inputs: Tensor, spelling: str | None = None, **options: Any) -> Any:
        """Apply an op. It gives y, or a tuple of y and the statistics that it updates."""
        tensors = [self._tape.own(tensor) for tensor in inputs]
        layer = self._layer(name, tensors, spelling, options)
        builder, nodes = self._tape.builder, [tensor._value.node for tensor in tensors]
        # A layer is best known by its weight's name: block.dense.weight makes block.dense.
        weight = self._tape.parameter_names.get(tensors[1]) if tensors[1:] else None
        label = (weight or "").rpartition(".")[0] or self._tape.scoped(registry.find(name).name)
        if layer.composite:
            results: Sequence[Node] = [layer.composite.record(builder, nodes, layer.forward)]
        else:
            results = builder.call(layer.saving_forward, nodes, f"{label}.")
            if layer.trace.saved and results[0].statement:
                self._saving_calls[results[0].statement] = layer
        results[0].name = label
        outputs, saved = results[: len(layer.trace.outputs)], results[len(layer.trace.outputs) :]
        known = dict(zip((p.node for p in (*layer.trace.inputs, *layer.trace.restored)), (*nodes, *saved), strict=True))
        names = [port.name for port in layer.trace.inputs]

        def adjoint(dy: Value, at: Sequence[int]) -> dict[int, Value]:
            wanted = [i for i in at if names[i] in layer.trace.gradients]
            if not wanted:
                return {}
            function = layer.gradients([names[i] for i in wanted])
            if layer.recomputes:  # Or the compiler would see the forward's work here, and keep all of it.
                known[layer.trace.inputs[0].node] = pointwise.barrier(tensors[0]._value).node
            gradients = builder.call(function, [known.get(port.node, dy.node) for port in function.arguments])
            for node in gradients:
                node.name = None  # The walk names each after the tensor that it belongs to.
            return {i: Value(builder, node) for i, node in zip(wanted, gradients, strict=True)}

        y = self._tape.record(label, Value(builder, outputs[0]), tensors, adjoint)
        return (y, *(Tensor(self._tape, Value(builder, node)) for node in outputs[1:])) if outputs[1:] else y

    def _layer(
        self, op: str, inputs: Sequence[Tensor], spelling: str | None, options: dict[str, Any]
    ) -> LayerFunctions:
        if not inputs:
            raise EmitError(f"{op} needs its input tensors")
        implied = registry.find(op).implied_options([tensor.shape for tensor in inputs])
        request = make_request(
            op,
            inputs[0].shape,
            spelling,
            **{**self._settings, "dtype": inputs[0].dtype, **implied, **options},
        )
        wanted = [(spec.name, spec.shape, spec.dtype or request.dtype) for spec in request.plan.inputs]
        if [(tensor.shape, tensor.dtype) for tensor in inputs] != [each[1:] for each in wanted]:
            described = "; ".join(f"{name}: {format_shape(shape)} {dtype}" for name, shape, dtype in wanted)
            raise EmitError(f"{op} takes ({described}), and got {', '.join(map(repr, inputs))}")
        if foreign := options.keys() - request.options.keys():
            raise EmitError(f"{min(foreign)} is set for the whole graph, not for one op; leave it out here")
        name = layer_name(request, self._settings["dtype"])
        if name not in self._layers:
            self._layers[name] = LayerFunctions(request, name)
        return self._layers[name]

    def gradients(self, of: Tensor, wrt: Iterable[Tensor] | None = None, dy: Tensor | None = None) -> dict[str, Tensor]:
        """The gradient of `of` for each argument in `wrt`, by default the parameters, as "grad.NAME".

        Unless `of` is a scalar, the incoming gradient is `dy`, or else a new argument of that name.
        """
        tape = self._tape
        name_of = {tensor: name for name, tensor in self._arguments.items()}
        sources = [tape.own(tensor) for tensor in (self._parameters if wrt is None else wrt)]
        if not sources or any(tensor not in name_of or tensor.dtype not in FLOAT_TYPES for tensor in sources):
            raise EmitError("gradients are taken for float arguments: declare parameters, or list inputs in wrt")
        if dy is None and tape.own(of).shape:
            dy = self.input("dy", of.shape, of.dtype)
        seed = pointwise.constant_like(1, of._value) if dy is None else tape.own(of)._like_self(dy)
        found = self._walk_back(of, seed, set(sources))
        results = {
            f"grad.{name_of[t]}": Tensor(tape, found[t] if t in found else pointwise.constant_like(0, t._value))
            for t in sources
        }
        self._derived.update(results.values())
        return results

    def _walk_back(self, of: Tensor, seed: Value, active: set[Tensor]) -> dict[Tensor, Value]:
        """Calls each step's adjoint once all its users have been, and adds at fan-out."""
        active |= self._derived
        for step in self._tape.steps:
            if not active.isdisjoint(step.operands):
                active.add(step.result)
        found = {of: seed}
        for step in reversed(self._tape.steps):
            if step.result not in found or step.result not in active:
                continue
            at = [i for i, operand in enumerate(step.operands) if operand in active]
            for i, share in step.adjoint(found[step.result], at).items():
                operand, share = step.operands[i], Value(share.builder, share.node)
                name = f"d.{operand._value.node.name}"
                self._tape.explain(share, name, step.scope and f"Back through {step.scope}")
                found[operand] = found[operand] + share if operand in found else share
                self._tape.explain(found[operand], name, step.scope and f"Back through {step.scope}")
        if not self._derived.isdisjoint(found):
            raise EmitError("a gradient of a gradient is not supported")
        return found

    def module(self, results: Mapping[str, Tensor], *, symbol: str = "main", comment: str = "") -> Module:
        """The text that computes these named results. It takes every argument, in the order declared."""
        if not isinstance(results, Mapping) or not results:
            raise EmitError('a module needs named results, such as {"y": y}')
        arguments = [Port(name, tensor._value.node) for name, tensor in self._arguments.items()]
        ports = [Port(str(name), self._tape.own(tensor)._value.node) for name, tensor in results.items()]
        header = [
            comment or f"A network built with emit.Graph. It computes {ports[0].name}{' and more' * (len(ports) > 1)}."
        ]
        function = self._function(parsers.named("symbol", parsers.symbol, symbol), arguments, ports)
        return print_module(function, header, self._settings["locations"])

    def _function(self, symbol: str, arguments: Sequence[Port], results: Sequence[Port]) -> Function:
        """Layers whose backward was sliced away call the forward that saves nothing."""
        function = self._tape.builder.function(symbol, arguments, results)
        read = {node for statement in function.statements for node in statement.operands}

        def lean(statement: Statement) -> Statement:
            layer = self._saving_calls.get(statement)
            if layer is None or not read.isdisjoint(statement.results[len(layer.trace.outputs) :]):
                return statement
            kept = statement.results[: len(layer.trace.outputs)]
            return replace(statement, attributes={"callee": layer.forward}, results=kept)

        return replace(function, statements=[lean(statement) for statement in function.statements])
