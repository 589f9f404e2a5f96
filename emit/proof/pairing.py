"""Reads anyone's backward module against its forward: which argument and which result is which."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from emit.arrays.binding import describe
from emit.errors import EmitError
from emit.ir.types import ELEMENT_TYPES
from emit.mlir.program import Program, same_types
from emit.text.module import TensorSpec

_MAX_ARGUMENTS = 12


class Pairing(NamedTuple):
    backward: Program  # Under the forward's names.
    differentiated: tuple[str, ...]  # The forward's results whose gradients it takes.

    def __str__(self) -> str:
        inputs, outputs = (", ".join(s.name for s in specs) for specs in (self.backward.inputs, self.backward.outputs))
        return f"({inputs}) -> ({outputs})"


def floats(specs: Sequence[TensorSpec]) -> list[TensorSpec]:
    """A type that we do not know is taken for one, and stops the proof later, by name."""
    return [spec for spec in specs if spec.dtype not in ELEMENT_TYPES or ELEMENT_TYPES[spec.dtype].kind == "float"]


def with_plain_names(forward: Program) -> Program:
    """The first float result is y. A first argument without a name is x, and no name may be taken for another's."""
    first = forward.outputs.index(floats(forward.outputs)[0])
    results = ["y" if place == first else spec.name for place, spec in enumerate(forward.outputs)]
    results = [name if name.isidentifier() else f"result{place}" for place, name in enumerate(results)]
    names = [spec.name for spec in forward.inputs]
    names[0] = "x" if names[0] == "arg0" else names[0]
    every = [*names, *results]
    if len({*every, *(f"d{name}" for name in every)}) < 2 * len(every):
        results = ["y" if place == first else f"result{place}" for place in range(len(results))]
        if {"y", "dy", *results, *(f"d{name}" for name in (*names, *results))} & set(names):
            names = ["x", *(f"arg{place}" for place in range(1, len(names)))]
    inputs = tuple(replace(spec, name=name) for spec, name in zip(forward.inputs, names, strict=True))
    outputs = tuple(replace(spec, name=name) for spec, name in zip(forward.outputs, results, strict=True))
    return replace(forward, inputs=inputs, outputs=outputs)


def pairings(
    forward: Program, backward: Program, sources: Sequence[TensorSpec], choices: Sequence[Sequence[TensorSpec]]
) -> list[Pairing]:
    """Each way that the types allow. `sources` may have gradients, and `choices` are sets of results that may.

    Arguments go by position. JAX drops those that are unused, which can leave several readings.
    """
    gradients = _gradients(sources)
    found = [each for outputs in choices for each in _pairings(forward, backward, gradients, outputs)]
    if not found:
        raise EmitError(
            f"{backward.label} has the signature\n  {describe(backward.inputs)} -> {describe(backward.outputs)}\n"
            f"and the backward of {forward.label} needs\n"
            f"  {describe([*forward.inputs, *_gradients(choices[0])])} -> {describe(gradients)}"
        )
    names = [spec.name for spec in backward.inputs]
    return [each for each in found if [spec.name for spec in each.backward.inputs] == names] or found


def _gradients(specs: Sequence[TensorSpec]) -> list[TensorSpec]:
    return [replace(spec, name=f"d{spec.name}") for spec in specs]


def _pairings(
    forward: Program, backward: Program, gradients: Sequence[TensorSpec], outputs: Sequence[TensorSpec]
) -> Iterator[Pairing]:
    names = {spec.name for spec in forward.inputs}
    available = [*forward.inputs, *(s for s in forward.outputs if s not in outputs and s.name not in names)]
    # With many arguments there are too many ways to drop some, so then it must take them all.
    count = max(len(backward.inputs) - len(outputs), 0) if len(available) <= _MAX_ARGUMENTS else len(available)
    for some in combinations(available, count):
        if same_types(arguments := (*some, *_gradients(outputs)), backward.inputs):
            values = [spec for spec in forward.outputs if spec not in floats(available[len(forward.inputs) :])]
            if results := _results(backward, gradients, values):
                yield Pairing(replace(backward, inputs=arguments, outputs=results), tuple(s.name for s in outputs))


def _results(
    backward: Program, gradients: Sequence[TensorSpec], values: Sequence[TensorSpec]
) -> tuple[TensorSpec, ...]:
    """Gradients of the leading inputs, after the forward's own results if the module computes both.

    Fewer gradients than inputs may go by name: dNAME or grad.NAME.
    """
    count = len(backward.outputs)
    by_name = {prefix + spec.name[1:]: spec for spec in gradients for prefix in ("d", "grad.")}
    if count < len(gradients) and all(spec.name in by_name for spec in backward.outputs):
        expected = tuple(by_name[spec.name] for spec in backward.outputs)
    elif count > len(gradients) or (count > 1 and backward.outputs[0].name == "y"):
        expected = (*values, *gradients)[:count] if count > len(values) else ()
    else:
        expected = tuple(gradients[:count])
    return expected if same_types(expected, backward.outputs) else ()
