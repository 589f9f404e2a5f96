"""An op as a JAX function whose forward and gradient are our text."""

from collections.abc import Callable, Iterable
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
from emit.layer.emitter import emit_op
from emit.layer.request import Request, make_request
from emit.mlir import bindings
from emit.ops import registry
from emit.text.module import Module

_call = jax.extend.core.Primitive("stablehlo_emit_call")
_call.multiple_results = True


def _result_types(*arguments: Any, module: Module) -> list[Any]:
    return [jax.core.ShapedArray(spec.shape, numpy_type(spec.dtype)) for spec in module.outputs]


def _lower(context: Any, *arguments: Any, module: Module) -> Any:
    host = context.module_context
    ours = bindings.parse(module.text, context=host.context)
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
    """`f(*inputs)` for jit, grad and vmap. `options` are those of `generate`.

    Without a shape, the shape and dtype follow the first argument, as dynamic sizes do.
    """
    for name in ("direction", "symbol", "residuals"):
        if name in options:
            raise EmitError(f"jax_function chooses {name} itself; leave it out")
    record = registry.find(op)
    declared = None if shape is None else make_request(op, shape, **options)
    promised = emit_op(declared).inputs if declared else None

    @lru_cache(maxsize=64)
    def specialised(shapes: tuple[tuple[int, ...], ...], dtype: str) -> tuple[Module, Callable[..., Any]]:
        if declared is None:
            return _differentiable(
                make_request(op, shapes[0], **{"dtype": dtype, **record.implied_options(shapes), **options})
            )
        bound = dict(zip(declared.plan.inputs[0].shape, shapes[0], strict=True))
        return _differentiable(declared.at(bound))

    def call(x: Any, *others: Any) -> Any:
        arrays = [jax.numpy.asarray(each) for each in (x, *others)]
        if declared and declared.dtype == "f64" and not jax.config.jax_enable_x64:
            raise EmitError("JAX narrows f64 by default; call this inside `with jax.enable_x64(True):`")
        if promised:
            check_signature(promised, arrays)
        forward, function = specialised(tuple(array.shape for array in arrays), str(arrays[0].dtype))
        check_signature(forward.inputs, arrays)
        return function(*arrays)

    return call


def _differentiable(request: Request) -> tuple[Module, Callable[..., Any]]:
    forward, backward = emit_op(request), emit_op(request.going("backward"))

    def apply(*inputs: Any) -> Any:
        results = _call.bind(*inputs, module=forward)
        return tuple(results) if len(results) > 1 else results[0]

    def pull_back(inputs: tuple[Any, ...], cotangent: Any) -> tuple[Any, ...]:
        dy = cotangent[0] if isinstance(cotangent, tuple) else cotangent  # Running statistics pass none back.
        gradients = iter(_call.bind(*inputs, dy, module=backward))
        return tuple(next(gradients) if spec.differentiable else None for spec in request.plan.inputs)

    function = jax.custom_vjp(apply)
    function.defvjp(lambda *inputs: (apply(*inputs), inputs), pull_back)
    return forward, function
