"""Runs a formula template: its vocabulary, its `%names`, and its errors."""

import math
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

import jinja2

from emit.errors import EmitError
from emit.formula.scope import Scope, branch, repeat
from emit.formula.syntax import BACKWARD_BEGINS, formula_environment
from emit.ir import literals, movement, pointwise, products, reductions, sizes
from emit.ir.statements import Builder, Origin, Port
from emit.ir.types import FormulaError, format_shape
from emit.ir.value import Value


class Formula:
    """One run of a template, a block at a time."""

    def __init__(self, template: str, scope: Scope, variables: Mapping[str, Any]) -> None:
        self._template = template
        with self.reporting():
            self._output = _environment().get_template(template).generate(variables, scope=scope)

    def forward(self) -> None:
        with self.reporting():
            for chunk in self._output:
                if BACKWARD_BEGINS in chunk:
                    break

    def backward(self) -> None:
        with self.reporting():
            for _ in self._output:
                pass

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Turn a mistake in the template into an error that names the file and line."""
        try:
            yield
        except jinja2.TemplateSyntaxError as error:
            raise EmitError(f"{error.filename}:{error.lineno}: {error.message}") from error
        except (
            FormulaError,
            jinja2.TemplateError,
            ArithmeticError,
            LookupError,
            TypeError,
            ValueError,
        ) as error:
            frames = traceback.extract_tb(error.__traceback__)
            places = [f"{f.filename}:{f.lineno}" for f in frames if not f.filename.endswith((".py", ">"))]
            raise EmitError(f"{places[-1] if places else self._template}: {error}") from error


def evaluate(template: str, values: Mapping[str, Value], **variables: Any) -> Scope:
    """Put the forward block of a template in line, on these values."""
    scope = Scope(next(iter(values.values())).builder, values)
    scope.builder.attribute_to(Origin("operand"))  # What came before is not the template's to explain.
    Formula(template, scope, variables).forward()
    return scope


def fitted(name: str, argument: Value) -> Value:
    """Call templates/fitted/NAME.j2. It is a function of its own so that `prove` can tell it is a fit."""
    builder = argument.builder
    label = format_shape(argument.shape).replace("?", "n").replace(",", "x").strip("[]")
    symbol = "_".join(filter(None, ("fitted", name, label, argument.dtype)))
    inner = Builder()
    x = Value(inner, inner.argument("x", argument.node.type))
    scope = evaluate(f"fitted/{name}.j2", {"x": x}, dtype=argument.dtype)
    callee = inner.function(symbol, [Port("x", inner.arguments[0])], [Port("y", scope.tensor("y").node)])
    node = builder.record("call", (argument.node,), argument.node.type, name + "_{0}", callee=callee)
    return argument.holding(node)


def lowered(name: str, argument: Value) -> Value:
    """Put templates/ops/NAME.j2 in line, in place of the CHLO op of that name."""
    return evaluate(f"ops/{name}.j2", {"z": argument}).tensor(name)


WITHOUT_CHLO: dict[str, Any] = {
    "erfc": lambda value: lowered("erfc", value),
    "erf": lambda value: 1 - lowered("erfc", value),
}


def _table(rows: list[list[float]], like: Value) -> Value:
    """A constant matrix of the type of `like`."""
    return Value(like.builder, sizes.matrix(like.builder, rows, like.dtype))


@cache
def _environment() -> jinja2.Environment:
    """The formula environment, with everything that a template may call."""
    environment = formula_environment()
    environment.globals.update(
        # Numbers
        exact=literals.exact, pi=literals.PI, nan=math.nan, inf=math.inf, table=_table,
        # Each element alone
        abs=pointwise.absolute, exp=pointwise.exp, expm1=pointwise.expm1, log=pointwise.log,
        log1p=pointwise.log1p, logistic=pointwise.logistic, tanh=pointwise.tanh, sqrt=pointwise.sqrt,
        rsqrt=pointwise.rsqrt, erf=pointwise.erf, erfc=pointwise.erfc, maximum=pointwise.maximum,
        minimum=pointwise.minimum, clamp=pointwise.clamp, select=pointwise.select, equal=pointwise.equal,
        both=pointwise.both, convert=pointwise.convert, constant_like=pointwise.constant_like,
        indices=pointwise.indices, size_of=pointwise.size_of, barrier=pointwise.barrier, fitted=fitted,
        fence=pointwise.fence, full=pointwise.full,
        # Reductions
        sum=reductions.total, mean=reductions.mean, max=reductions.largest, count=reductions.count,
        sum_to=reductions.sum_to, element_of=reductions.element_of, average=reductions.average,
        # Movement
        along=movement.along, expand=movement.expand, repeat_like=movement.repeat_like,
        reshape=movement.reshape, transpose=movement.transpose, reverse=movement.reverse,
        window=movement.window, pad=movement.pad, concatenate=movement.concatenate,
        # Products
        einsum=products.einsum, convolve=products.convolve, weighted_sum=products.weighted_sum,
        # Branches and loops
        branch=branch, repeat=repeat, window_at=movement.window_at, overwrite=movement.overwrite,
    )  # fmt: skip
    return environment
