"""Proves one block of a module to be the vector-Jacobian product of another."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from emit.ir.types import FLOAT_TYPES, integer_range
from emit.mlir.tree import Block, Tree
from emit.ops.record import Domain
from emit.proof.calculus import beneath
from emit.proof.indexed.atoms import Guard
from emit.proof.indexed.claims import Claims, MismatchError, Result
from emit.proof.indexed.floats import Floats
from emit.proof.indexed.inputs import unknown
from emit.proof.indexed.integers import Integers
from emit.proof.indexed.sizes import FailedAtError, Sizes, cover, positive, tied_by
from emit.proof.indexed.sums import Sums
from emit.proof.indexed.tensor import Tensor
from emit.proof.limits import Clock, UndecidedError, stopping
from emit.proof.report import Findings

__all__ = ["Facts", "MismatchError", "Role", "prove_vjp"]


class Role(NamedTuple):
    """What an argument of the backward is: an argument of the forward, a result, or the cotangent of a result."""

    kind: Literal["argument", "result", "cotangent"]
    index: int  # type: ignore[assignment]


@dataclass(frozen=True)
class Facts:
    """The fine print of a proof."""

    assumptions: tuple[str, ...] = ()
    corners: tuple[str, ...] = ()
    literals: dict[str, str] = field(default_factory=dict)


def prove_vjp(
    tree: Tree,
    forward: Block,
    backward: Block,
    takes: Sequence[Role],
    gives: Sequence[int | None],
    *,
    domains: Mapping[int, Domain] | None = None,
    where_finite: bool = False,
    clock: Clock,
) -> Facts:
    """`gives` has, for each result of the backward, the argument whose gradient it is. Raises UndecidedError.

    With `where_finite`, an integer argument that the forward tests for a range, giving NaN outside it, is assumed to
    lie in that range.
    """
    pair = _Pair(tree, forward, backward, takes, gives, dict(domains or {}), Sums(clock))
    try:
        with stopping():
            sizes = positive(size for shape in pair.shapes for size in shape if isinstance(size, str))
            sizes = tied_by(sizes, pair.lifted) if sizes.ranges else sizes
            if where_finite:
                pair.infer_domains(sizes)
            cover(sizes, pair.prove, lambda case, error: False)
    except FailedAtError as failure:
        raise failure.error if isinstance(failure.error, MismatchError) else UndecidedError(str(failure)) from None
    return Facts(tuple(pair.findings.scope), tuple(pair.findings.corners.values()), pair.findings.literals)


@dataclass
class _Pair:
    tree: Tree
    forward: Block
    backward: Block
    takes: Sequence[Role]
    gives: Sequence[int | None]
    domains: dict[int, Domain]
    terms: Sums
    findings: Findings = field(default_factory=Findings)

    @property
    def names(self) -> list[str]:
        own = [value.name for value in self.forward.arguments]
        return (
            own
            if len(set(own)) == len(own) and all(name[:1] == "%" for name in own)
            else [f"%arg{n}" for n in range(len(own))]
        )

    @property
    def shapes(self) -> list[list[int | str]]:
        pairs = zip(self.names, self.forward.arguments, strict=True)
        return [[f"{name}.{axis}" if n is None else n for axis, n in enumerate(value.shape)] for name, value in pairs]

    def lifted(self, sizes: Sizes) -> tuple[Claims, list[Tensor], list[Result]]:
        blocks = [(self.tree, self.forward), (self.tree, self.backward)]
        claims, inputs = Claims(Integers(Floats(self.terms)), blocks, (), self.findings), []
        for place, (name, shape, value) in enumerate(zip(self.names, self.shapes, self.forward.arguments, strict=True)):
            domain, own = self.domains.get(place, Domain()), tuple(sizes[each] for each in shape)
            inputs.append(unknown(self.terms, name, own, value.element, domain.kind, sizes[domain.size], domain.also))
        return (
            claims,
            inputs,
            claims.run(self.tree, self.forward, inputs, [value.name for value in self.forward.results]),
        )

    def infer_domains(self, sizes: Sizes) -> None:
        arguments = enumerate(self.forward.arguments)
        open_ended = {
            self.names[n]: n for n, a in arguments if a.element not in (*FLOAT_TYPES, "i1") and n not in self.domains
        }
        faults = [each.tensor.fault for each in self.lifted(sizes)[2]] if open_ended else []
        guards = [data for n in beneath(self.terms, faults) if isinstance(data := self.terms.symbols[n].data, Guard)]
        for name, place in open_ended.items():
            least = integer_range(self.forward.arguments[place].element)[0]
            spans = {(g.low + least, g.high + least) for g in guards if g.form.lone and g.form.lone.label == name}
            if ends := [high + 1 for low, high in spans if low == 0]:
                also = sorted(low for low, high in spans if low == high and not 0 <= low < max(ends))
                self.domains[place] = domain = Domain.index(max(ends), also)
                self.findings.scope[f"Each element of {name} is {domain}; the forward may give NaN for others."] = None

    def prove(self, sizes: Sizes) -> None:
        claims, inputs, results = self.lifted(sizes)
        cotangents = {
            index: unknown(self.terms, f"d{index}", results[index].tensor.shape, self.forward.results[index].element)
            for kind, index in self.takes
            if kind == "cotangent"
        }
        for result in results:
            (claims.finite if result.index in cotangents else claims.modelled)(result)
        given = {"argument": inputs, "result": [each.tensor for each in results], "cotangent": cotangents}
        arguments = [given[kind][index] for kind, index in self.takes]  # type: ignore[index]
        outputs = [(results[index].tensor, dy) for index, dy in cotangents.items()]
        gradients = claims.run(self.tree, self.backward, arguments, [value.name for value in self.backward.results])
        for gradient, place in zip(gradients, self.gives, strict=True):
            if place is not None:
                claims.gradient(gradient, self.names[place], inputs[place], outputs)
        claims.finish(inputs)
