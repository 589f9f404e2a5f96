"""Lifts a parsed module to exact real expressions: an array of them for each tensor."""

import operator
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import partial
from math import prod, trunc
from typing import Any

import numpy as np
from jaxlib.mlir import ir

from emit.arrays.types import Array
from emit.mlir import bindings
from emit.proof import expression as real
from emit.proof.expression import Expr, Pool, UndecidedError
from emit.proof.fits import FITS
from emit.proof.literals import Literals
from emit.proof.tensor_ops import RULES, integers, known

MAX_ELEMENTS = 4096
_MAX_CALL_DEPTH = 32

Values = Mapping[Any, Array]  # By MLIR value.


class NotElementwiseError(Exception):
    """One expression cannot stand for every element of this module's tensors."""


_ON_REALS: dict[str, Callable[..., Expr]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul, "divide": operator.truediv,
    "negate": operator.neg, "abs": real.absolute, "sign": real.sign, "power": real.power, "square": lambda a: a * a,
    "maximum": real.maximum, "minimum": real.minimum, "select": real.select,
    "clamp": lambda low, a, high: real.minimum(real.maximum(a, low), high),
    "sqrt": lambda a: a ** Fraction(1, 2), "rsqrt": lambda a: a ** Fraction(-1, 2),
    "exponential": lambda a: a.apply("exp"), "exponential_minus_one": lambda a: a.apply("exp") - 1,
    "log": lambda a: a.apply("log"), "log_plus_one": lambda a: (a + 1).apply("log"),
    "exp2": lambda a: (a * real.ln2(a.pool)).apply("exp"), "log2": lambda a: a.apply("log") / real.ln2(a.pool),
    "logistic": real.logistic, "tanh": real.tanh, "fma": lambda a, b, c: a * b + c,
    "erfc": lambda a: a.apply("erfc"), "erf": lambda a: 1 - a.apply("erfc"),
    "convert": lambda a: a,  # Rounding is measured, and not modelled.
}  # fmt: skip
_ON_TRUTHS: dict[str, Callable[..., Expr]] = {
    "and": operator.mul, "or": lambda a, b: a + b - a * b, "xor": lambda a, b: a + b - 2 * a * b,
    "not": lambda a: 1 - a, "select": real.select,
    "is_finite": lambda a: a.pool.number(int(a.kind not in ("infinity", "nan"))),
}  # fmt: skip
_ON_INTEGERS: dict[str, Callable[..., Expr]] = {
    **{name: _ON_REALS[name] for name in ("add", "subtract", "multiply", "negate", "maximum", "minimum", "select")},
    "divide": lambda a, b: a.pool.number(trunc(known(a) / known(b))),
    "convert": lambda a: a.pool.number(trunc(known(a))),
}
_COMPARISONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "LT": real.less, "GT": lambda a, b: real.less(b, a), "EQ": real.equal, "NE": lambda a, b: 1 - real.equal(a, b),
    "LE": lambda a, b: real.less(a, b) + real.equal(a, b), "GE": lambda a, b: real.less(b, a) + real.equal(a, b),
}  # fmt: skip


def _changes_nothing(op: Any) -> bool:
    """A reduce_precision to the full width of its type."""
    if op.name != "stablehlo.reduce_precision":
        return False
    bits = (op.attributes["exponent_bits"].value, op.attributes["mantissa_bits"].value)
    return bits == {"f32": (8, 23), "f64": (11, 52)}.get(str(op.results[0].type.element_type))


def check_size(shape: Sequence[int]) -> None:
    if prod(size for size in shape if size > 0) > MAX_ELEMENTS:
        raise UndecidedError(
            f"a tensor of shape {'x'.join(map(str, shape))} is over the limit of {MAX_ELEMENTS:,} elements for "
            "an op that is not elementwise; use a small shape"
        )


class Lifter:
    """With `elementwise`, each tensor is one expression that stands for any of its elements."""

    def __init__(self, pool: Pool, literals: Literals, module: Any, elementwise: bool) -> None:
        self._pool, self._literals, self._elementwise = pool, literals, elementwise
        self._module, self._functions = module, bindings.functions(module)
        self._depth = 0
        self._sizes = np.array(pool.make("nan"))  # Stands for run-time sizes, which only broadcasts may use.

    def main(self, arguments: Sequence[Array]) -> list[Array]:
        return self._block(bindings.body(bindings.entry(self._module)), arguments)

    def _block(self, block: Any, arguments: Sequence[Array], outer: Values | None = None) -> list[Array]:
        values = {**(outer or {}), **dict(zip(block.arguments, arguments, strict=True))}
        *ops, end = (op.operation for op in block.operations)
        for op in ops:
            self._pool.check_time()
            try:
                results = self._op(op, [values[operand] for operand in op.operands], values)
            except (ValueError, IndexError, ZeroDivisionError) as error:
                raise UndecidedError(f"{op.name} cannot be evaluated at these sizes: {error}") from None
            values.update(zip(op.results, (np.asarray(each, dtype=object) for each in results), strict=True))
        return [values[operand] for operand in end.operands]

    def _op(self, op: Any, operands: list[Array], outer: Values) -> Sequence[Any]:
        name = op.name.partition(".")[2]
        if op.name in ("func.call", "stablehlo.composite"):
            return self._call(op.attributes["callee" if name == "call" else "decomposition"].value, operands)
        if name in ("optimization_barrier", "sharding_constraint") or _changes_nothing(op):
            return operands
        if name in ("if", "case", "while"):
            if self._elementwise:
                raise NotElementwiseError
            return (self._loop if name == "while" else self._branch)(op, operands, outer)
        if not self._elementwise:
            for result in op.results:
                check_size(getattr(result.type, "shape", ()))
        if name == "constant":
            return [self._constant(op.attributes["value"])]
        if name in RULES or name == "reduce":
            if self._elementwise:
                return [self._uniform(op, name, operands)]
            return (
                self._reduce(op, operands, outer)
                if name == "reduce"
                else [RULES[name](op, operands, self._pool.number(0))]
            )
        if any(operand is self._sizes for operand in operands):
            raise NotElementwiseError
        return [np.frompyfunc(self._scalar_rule(op, name), len(operands), 1)(*operands)]

    def _branch(self, op: Any, operands: list[Array], outer: Values) -> list[Array]:
        """Every branch is lifted, so the proof holds whichever is taken."""
        *others, results = (self._block(region.blocks[0], [], outer) for region in op.regions)
        chooser = operands[0].item()
        for index, taken in enumerate(others):
            chosen = chooser if op.name == "stablehlo.if" else real.equal(chooser, self._pool.number(index))
            pairs = zip(taken, results, strict=True)
            results = [np.asarray(np.frompyfunc(partial(real.select, chosen), 2, 1)(*pair)) for pair in pairs]
        return results

    def _loop(self, op: Any, carried: list[Array], outer: Values) -> list[Array]:
        condition, body = (region.blocks[0] for region in op.regions)
        while known(self._block(condition, carried, outer)[0].item()):
            self._pool.check_time()
            carried = self._block(body, carried, outer)
        return carried

    def _scalar_rule(self, op: Any, name: str) -> Callable[..., Expr]:
        if name == "compare":
            direction = re.search("EQ|NE|LT|LE|GT|GE", str(op.attributes["comparison_direction"]))
            return _COMPARISONS[direction[0] if direction else ""]
        if name == "convert" and str(op.operands[0].type.element_type) == "i1":
            return _ON_REALS[name]  # A truth is already 0 or 1.
        element = str(getattr(op.results[0].type, "element_type", "")) if len(op.results) == 1 else ""
        rules = _ON_TRUTHS if element == "i1" else _ON_INTEGERS if element[:1] in ("i", "u") else _ON_REALS
        if name not in rules or element.startswith("complex"):
            raise UndecidedError(f"{op.name}{f' on {element}' * bool(element)} is not supported")
        return rules[name]

    def _uniform(self, op: Any, name: str, operands: list[Array]) -> Array:
        """The ops that keep all elements alike: spreading a constant, and working out its shape."""
        if name.endswith("broadcast_in_dim") and operands[0] is not self._sizes and operands[0].item().is_constant:
            return operands[0]
        if name in ("get_dimension_size", "reshape", "concatenate") and str(op.results[0].type.element_type) == "i32":
            return self._sizes
        raise NotElementwiseError

    def _call(self, symbol: str, operands: list[Array]) -> list[Array]:
        function = self._functions[symbol]
        if self._depth > _MAX_CALL_DEPTH or not len(function.regions[0].blocks):
            raise UndecidedError(f"@{symbol} has no body, or calls nest past the limit of {_MAX_CALL_DEPTH}")
        self._depth += 1
        results = self._block(bindings.body(function), operands)
        self._depth -= 1
        fit = re.search(rf"(?:^|\.)fitted_({'|'.join(FITS)})_", symbol)
        if fit is None or len(operands) != 1 or [each.shape for each in results] != [operands[0].shape]:
            return results
        exact = FITS[fit[1]].exact
        marked = np.frompyfunc(lambda a, y: self._pool.make("fit", (exact(a), y, a), fit[1]), 2, 1)
        return [marked(operands[0], results[0])]

    def _constant(self, value: Any) -> Array:
        if not isinstance(value, ir.DenseElementsAttr):
            raise UndecidedError("stablehlo.constant without its elements in the text is not supported")
        dtype, shape = str(value.type.element_type), () if self._elementwise else tuple(value.type.shape)
        if value.is_splat:
            numbers = np.full(shape, value.get_splat_value().value)
        elif self._elementwise:
            raise NotElementwiseError
        else:
            numbers = np.reshape(list(value), shape)
        is_float = "f" in dtype
        return np.asarray(
            np.frompyfunc(lambda n: self._literals.read(n, dtype) if is_float else self._pool.number(int(n)), 1, 1)(
                numbers
            )
        )

    def _reduce(self, op: Any, operands: list[Array], outer: Values) -> list[Array]:
        dims, count = integers(op, "dimensions"), len(operands) // 2
        kept = [size for axis, size in enumerate(operands[0].shape) if axis not in dims]
        length = prod(operands[0].shape[axis] for axis in dims)
        slices = [np.moveaxis(each, dims, range(len(dims))).reshape(length, *kept) for each in operands[:count]]
        totals = [np.broadcast_to(start, kept) for start in operands[count:]]
        # The order of a reduction is the back end's choice, so only an op that ignores order has one meaning.
        body = [each.operation.name.partition(".")[2] for each in op.regions[0].blocks[0].operations][:-1]
        if len(body) != count or not set(body) <= {"add", "multiply", "maximum", "minimum", "and", "or"}:
            raise UndecidedError(f"stablehlo.reduce with {', '.join(body)} is not supported")
        for index in range(length):
            totals = self._block(op.regions[0].blocks[0], [*totals, *(each[index, ...] for each in slices)], outer)
        return totals
