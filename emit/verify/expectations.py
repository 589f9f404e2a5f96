"""What the reference says each result of an op should be, with its bound."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from emit.arrays.types import Array, stored_as
from emit.errors import EmitError, blamed_on
from emit.ir.types import format_shape, known_elements, static_sizes
from emit.layer.emitter import emit_op
from emit.layer.request import Request
from emit.ops.record import resolve
from emit.reference.arrays import Scaled, scaled
from emit.text.module import TensorSpec
from emit.verify import bounds
from emit.verify.bounds import Expected
from emit.verify.inputs import input_sets


@dataclass(frozen=True)
class Trial:
    """One set of inputs, with everything that any direction of the op should give for it."""

    kind: str
    inputs: dict[str, Array]
    expected: dict[str, Expected]


def result_specs(request: Request) -> dict[str, TensorSpec]:
    """Every result that some direction gives."""
    plain = replace(request, composites=None)
    modules = [emit_op(plain.going(direction)) for direction in ("forward", "backward")]
    return {spec.name: spec for module in modules for spec in module.outputs}


def trials(request: Request, seed: int) -> Iterator[Trial]:
    specs = result_specs(request)
    for kind, inputs in input_sets(request, static_sizes(specs["y"].shape), seed):
        expected = expect(request, inputs, specs)
        # A backward that takes residuals is given the true ones, and so is judged alone.
        saved = request.op.residuals if request.residuals else ()
        inputs |= {name: stored_as(expected[name].want, specs[name].dtype) for name in saved}
        yield Trial(kind, inputs, expected)


def expect(request: Request, inputs: dict[str, Array], specs: dict[str, TensorSpec]) -> dict[str, Expected]:
    with np.errstate(all="ignore"):
        exact = {name: array.astype(np.float64) for name, array in inputs.items()}
        if request.op.family == "activation":
            x, dy, reference = exact["x"].ravel(), exact["dy"].ravel(), activation_reference(request)
            expected = bounds.for_activation(reference, x, dy, request.dtype, specs, request.spelling.classic)
        else:
            with blamed_on(f"the reference of {request.op.name}"):
                results = resolve(request.op.reference)(exact, {**request.options, "shape": request.shape})
                flat = {name: _flat(scaled(results[name])) for name in specs}
            expected = {name: bounds.for_scaled(flat[name], spec.dtype) for name, spec in specs.items()}
    return {name: _shaped(expected[name], spec, request.op.name) for name, spec in specs.items()}


def activation_reference(request: Request) -> Callable[[Array], list[Array]]:
    """x to [f, f′] or [f, f′, f″], at the request's options."""

    def evaluate(x: Array) -> list[Array]:
        with blamed_on(f"the reference of {request.op.name}"):
            results = resolve(request.op.reference)(x, **request.options)
            if not isinstance(results, tuple | list) or len(results) not in (2, 3):
                raise TypeError("it must return the value and the derivative, as a pair")
            return [np.broadcast_to(each, x.shape) for each in results]

    return evaluate


def _flat(result: Scaled) -> Scaled:
    return Scaled(np.ravel(result.value), result.scale)


def _shaped(expected: Expected, spec: TensorSpec, op: str) -> Expected:
    if expected.want.size != known_elements(spec.shape):
        raise EmitError(
            f"the reference of {op} gives {expected.want.size} values for {spec.name}, "
            f"which has shape {format_shape(spec.shape)}"
        )
    shape = static_sizes(spec.shape)
    return replace(expected, want=expected.want.reshape(shape), bound=expected.bound.reshape(shape))
