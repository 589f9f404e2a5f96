"""An op as a JAX function whose forward and gradient are our text."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import jax
import jax.extend.core
from jax.interpreters import batching
from jax.interpreters import mlir as jax_mlir
from jaxlib.mlir.dialects import func

from emit.arrays.binding import check_signature
from emit.arrays.types import numpy_type
from emit.errors import EmitError
from emit.ir.types import FLOAT_TYPES
from emit.layer.emitter import emit_op, header, op_function
from emit.layer.request import Request, make_request
from emit.mlir import bindings
from emit.ops import registry
from emit.text.module import Module
from emit.text.printer import print_module

_call = jax.extend.core.Primitive("stablehlo_emit_call")
_call.multiple_results = True


@dataclass(frozen=True, kw_only=True)
class _Embedded(Module):
    split_text: str  # For a host that XLA partitions.


def _embedded(request: Request) -> _Embedded:
    function = op_function(request)
    whole, split = (print_module(function, header(request), request.locations, is_split=each) for each in (False, True))
    return _Embedded(whole.text, whole.inputs, whole.outputs, split_text=split.text)


def _result_types(*arguments: Any, module: Module) -> list[Any]:
    """Each is whole, lies on its operands' mesh, and varies along the same axes of it."""
    like = max(arguments, key=lambda argument: len(argument.sharding.mesh.axis_names))
    whole = jax.sharding.NamedSharding(like.sharding.mesh, jax.sharding.PartitionSpec())
    return [
        jax.core.ShapedArray(spec.shape, numpy_type(spec.dtype), sharding=whole, manual_axis_type=like.manual_axis_type)
        for spec in module.outputs
    ]


def _lower(context: Any, *arguments: Any, module: _Embedded) -> Any:
    host = context.module_context
    is_whole = getattr(host.axis_context, "num_devices", None) == 1
    ours = bindings.parse(module.text if is_whole else module.split_text, context=host.context)
    results = bindings.result_types(bindings.entry(ours))
    symbol = jax_mlir.merge_mlir_modules(host.module, "stablehlo_emit", ours, dst_symtab=host.symbol_table)
    return func.CallOp(results, symbol, list(arguments)).results


def _batch(arguments: Any, axes: Any, module: Module) -> tuple[list[Any], list[int]]:
    """A loop over the mapped axis: each slice has its own statistics and parameter gradients."""
    size = next(a.shape[axis] for a, axis in zip(arguments, axes, strict=True) if axis is not None)
    stacked = [batching.bdim_at_front(a, axis, size) for a, axis in zip(arguments, axes, strict=True)]
    results = jax.lax.map(lambda slices: _call.bind(*slices, module=module), stacked)
    return results, [0] * len(results)


@lru_cache(maxsize=256)
def _jitted(module: Module) -> Any:
    return jax.jit(partial(_call.bind, module=module))


_call.def_impl(lambda *arguments, module: _jitted(module)(*arguments))
_call.def_abstract_eval(_result_types)
jax_mlir.register_lowering(_call, _lower)
batching.primitive_batchers[_call] = _batch


def jax_function(op: str, shape: str | Iterable[int | str | None] | None = None, **options: Any) -> Callable[..., Any]:
    """`f(*inputs)` for jit, grad, vmap and shard_map. `options` are those of `generate`.

    Without a shape, the shape and dtype follow the arguments, as dynamic sizes do. Several results come as a tuple.
    """
    for name in ("direction", "symbol", "residuals"):
        if name in options:
            raise EmitError(f"jax_function chooses {name} itself; leave it out")
    record = registry.find(op)
    declared = None if shape is None else make_request(op, shape, **options)
    promised = emit_op(declared) if declared else None

    @lru_cache(maxsize=64)
    def specialised(shapes: tuple[tuple[int, ...], ...], dtypes: tuple[str, ...]) -> tuple[Module, Callable[..., Any]]:
        if declared:
            return _differentiable(declared.at(dict(zip(declared.plan.inputs[0].shape, shapes[0], strict=True))))
        settings = {**record.implied_options(shapes), **options}
        inputs = make_request(op, shapes[0], **settings).plan.inputs
        dtype = next((dtype for spec, dtype in zip(inputs, dtypes, strict=False) if spec.dtype is None), None)
        return _differentiable(make_request(op, shapes[0], **{"dtype": dtype, **settings}))

    def call(x: Any, *others: Any) -> Any:
        arrays = [jax.numpy.asarray(each) for each in (x, *others)]
        if promised:
            _check(promised, arrays)
        forward, function = specialised(tuple(a.shape for a in arrays), tuple(str(a.dtype) for a in arrays))
        _check(forward, arrays)
        results = function(*_varying_alike(arrays))
        return results if len(results) > 1 else results[0]

    return call


def _check(module: Module, arrays: Sequence[Any]) -> None:
    for spec in (*module.inputs, *module.outputs):
        if jax.dtypes.canonicalize_dtype(numpy_type(spec.dtype)) != numpy_type(spec.dtype):
            raise EmitError(f"JAX narrows {spec.dtype} by default; call this inside `with jax.enable_x64(True):`")
    check_signature(module.inputs, arrays)


def _varying(array: Any) -> frozenset[Any]:
    """The axes of an enclosing shard_map along which it differs from device to device."""
    return frozenset(jax.typeof(array).manual_axis_type.varying)


def _varying_alike(arrays: Sequence[Any]) -> list[Any]:
    """As JAX's own ops make their operands. The transpose of this cast sums a shared weight's gradient."""
    axes = frozenset[Any]().union(*map(_varying, arrays))
    return [jax.lax.pcast(a, tuple(axes - _varying(a)), to="varying") if axes - _varying(a) else a for a in arrays]


def _differentiable(request: Request) -> tuple[Module, Callable[..., Any]]:
    forward = _embedded(request)

    def apply(*inputs: Any) -> tuple[Any, ...]:
        return tuple(_call.bind(*inputs, module=forward))

    def remember(*inputs: Any) -> tuple[Any, Any]:
        return apply(*inputs), inputs

    function = jax.custom_vjp(apply)
    function.defvjp(remember, partial(_pull_back, request, forward))  # An eager shard_map takes no symbolic zeros.
    return forward, function


def _pull_back(request: Request, forward: Module, inputs: Sequence[Any], cotangents: Sequence[Any]) -> tuple[Any, ...]:
    flowing = {
        f"d{spec.name}": cotangent
        for spec, cotangent in zip(forward.outputs, cotangents, strict=True)
        if spec.dtype in FLOAT_TYPES
    }
    if not flowing:
        return (None,) * len(inputs)
    if "backward" not in request.directions:
        raise EmitError(f"{request.op.name} has no backward, so JAX cannot differentiate it")
    backward = _embedded(request.going("backward"))
    given = [flowing.pop(spec.name) for spec in backward.inputs[len(inputs) :]]
    results = _call.bind(*_varying_alike([*inputs, *given]), module=backward)
    # What is left flows into a result that the backward does not cover, such as a running statistic. An unused
    # one brings zeros there, which cannot be told from a true gradient until they run.
    for cotangent in flowing.values():
        results = [jax.numpy.where((cotangent != 0).any(), jax.numpy.nan, gradient) for gradient in results]
    gradients = {spec.name: gradient for spec, gradient in zip(backward.outputs, results, strict=True)}
    return tuple(gradients.get(f"d{spec.name}") for spec in forward.inputs)
