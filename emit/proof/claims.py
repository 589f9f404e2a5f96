"""What is to be proved of each element of a result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from emit.arrays.types import Array
from emit.proof.expression import Expr, reachable
from emit.proof.values import Float

# Runs the module that a claim is about, on arrays by name: in float64 if the flag is set, or else in its own types.
Run = Callable[[Mapping[str, Array], bool], Mapping[str, Array]]
Terms = Sequence[tuple[Expr, Expr]]  # Elements of the forward's results, each with its element of dy.


@dataclass(frozen=True)
class Claim:
    """Wherever the condition `given` holds, `got` is `want`; or it is the derivative of Σ dy·y by `variable`."""

    statement: str
    result: str
    index: tuple[int, ...]
    run: Run
    got: Float
    given: Expr
    want: Float | None = None
    terms: Terms = ()
    variable: Expr | None = None

    @cached_property
    def target(self) -> Float:
        """`want`, or the sum of those terms that `variable` moves."""
        if self.want:
            return self.want
        moved = {self.variable}
        for expr in reachable(y for y, _ in self.terms):
            if not moved.isdisjoint(expr.operands):
                moved.add(expr)
        return Float(sum((y * dy for y, dy in self.terms if y in moved), self.given.pool.zero))
