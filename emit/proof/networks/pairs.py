"""Cuts a small forward and its backward out of the entry function, for the prover of pairs.

A pair's arguments are left free, so its proof holds for whatever values the network gives it.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from emit.arrays.types import numpy_type
from emit.mlir.tree import Block, Op, Value, block_of
from emit.proof.indexed.vjp import Role
from emit.proof.networks.flow import Flow, is_discrete
from emit.proof.networks.structure import substituted, used_by

# The two directions may lay out one value differently, so a pair starts from before these.
_LAYOUTS = frozenset({"broadcast_in_dim", "convert", "reshape", "transpose"})

# A forward value, and the value that is known to be the loss's gradient for one of its uses. None stands for 1.
Exit = tuple[Value, Value | None]


@dataclass(frozen=True)
class Pair:
    forward: Block
    backward: Block
    takes: tuple[Role, ...]
    gives: tuple[int, ...]


def layer_pair(
    flow: Flow, call: Op, partner: Op, cotangents: Mapping[int, Value], shares: Mapping[Value, Sequence[Value]]
) -> Pair:
    """The claim that `partner` is the backward of `call`.

    `cotangents` gives the result of `call` whose gradient is at each position of the partner's operands, and
    `shares` the results of the partner that add up to the gradient of each operand.
    """
    dy = {position: replace(partner.operands[position]) for position in cotangents}
    operands = tuple(dy.get(position, value) for position, value in enumerate(partner.operands))
    known = {*call.operands, *call.results, *dy.values()}
    made = _Made(partner.line)
    gradients = [made.sum(parts, value) for value, parts in shares.items()]
    backward = [*slice_to(flow, operands, known.__contains__), replace(partner, operands=operands), *made.ops]
    of_results = {dy[at]: result for at, result in cotangents.items()}
    return _pair(_with_indices(flow, call), backward, of_results, [*shares], gradients)


def finiteness_pair(flow: Flow, op: Op) -> Pair:
    """The claim that `op` gives finite values. It asks for no gradient."""
    floats = [value for value in op.results if value in flow.forward and not is_discrete(value)]
    return _pair(_with_indices(flow, op), [], {replace(value): value for value in floats}, [], [])


def _with_indices(flow: Flow, op: Op) -> list[Op]:
    """`op`, after those that compute its constants and indices, so that no range is assumed of those."""

    def is_argument(value: Value) -> bool:
        if (maker := flow.maker.get(value)) is None or maker.callee is not None:
            return True
        is_index = value.element != "i1" and all(map(is_discrete, (value, *used_by(maker))))
        return not (is_index or value in flow.constants)

    return [*slice_to(flow, used_by(op), is_argument), op]


def wiring_pair(flow: Flow, source: Value, forward: Sequence[Op], exits: Sequence[Exit], gradient: Value) -> Pair:
    """The claim that `gradient` is what the gradients at `exits` give `source`, back through `forward`."""
    given = {each: replace(each) for _, each in exits if each is not None and each not in flow.constants}
    known = {source, *(value for op in forward for value in (*used_by(op), *op.results))} - flow.constants

    def is_argument(value: Value) -> bool:
        if value in given or value in known or value not in flow.maker:
            return True
        op = flow.maker[value]
        derived = op.kind in _LAYOUTS or all(each in known or each in flow.constants for each in used_by(op))
        return value in flow.forward and value not in flow.constants and not (derived and used_by(op))

    backward = [substituted(op, given) for op in slice_to(flow, [gradient], is_argument)]
    gradient = given.get(gradient, gradient)
    if exits and len(given) == len(exits):
        return _pair(forward, backward, {given[each]: value for value, each in exits if each}, [source], [gradient])
    # Some gradients are constant or shared, so differentiate the sum of each value times its gradient, held fixed.
    fixed = [each for _, each in exits if each in flow.constants]
    forward = flow.in_order([*forward, *slice_to(flow, fixed, lambda _: False)])
    line = max(flow.lines([source]), default=0)
    ahead, back = _Made(line), _Made(line)
    terms = [value if each is None else ahead.op("multiply", value, given.get(each, each)) for value, each in exits]
    dy = Value("%dy", (), gradient.element, None)
    total = ahead.sum([ahead.total(term) for term in terms], dy)
    spread = back.op("broadcast_in_dim", dy, like=gradient, broadcast_dimensions=())
    scaled = back.op("multiply", gradient, spread)
    return _pair([*forward, *ahead.ops], [*backward, *back.ops], {dy: total}, [source], [scaled])


def with_context(flow: Flow, source: Value, ops: Sequence[Op], whole: bool = False) -> list[Op]:
    """`ops`, after the constants that they use and the ops that only lay out their other operands.

    With `whole`, after all that leads to those operands from calls. That may be what keeps a divisor from 0.
    """

    def is_argument(value: Value) -> bool:
        if value in made or (op := flow.maker.get(value)) is None:
            return True
        is_layout = op.kind in _LAYOUTS and is_discrete(value) == is_discrete(op.operands[0])
        return not (is_layout or value in flow.constants or (whole and op.callee is None))

    made = {source, *(value for op in ops for value in op.results)}
    return flow.in_order([*ops, *slice_to(flow, [value for op in ops for value in used_by(op)], is_argument)])


def slice_to(flow: Flow, values: Iterable[Value], is_argument: Callable[[Value], bool]) -> list[Op]:
    """The ops that compute `values` from those that are taken as arguments."""
    found = flow.ancestors(values, lambda value: not is_argument(value))
    return flow.in_order(flow.maker[value] for value in found if value in flow.maker)


def _pair(
    forward: Sequence[Op],
    backward: Sequence[Op],
    cotangents: Mapping[Value, Value],
    sources: Sequence[Value],
    gradients: Sequence[Value],
) -> Pair:
    """The backward's free values are `cotangents` of forward values, or are saved by the forward, or are given."""
    made = {value for op in forward for value in op.results}
    taken = list(dict.fromkeys([*_free(backward, gradients), *cotangents]))
    context = [value for value in taken if value not in cotangents]
    saved = [value for value in context if value in made]
    results = [*cotangents.values(), *saved]
    arguments = list(dict.fromkeys([*_free(forward, [*results, *context]), *sources]))
    roles = {value: Role("argument", index) for index, value in enumerate(arguments)}
    roles |= {value: Role("result", index) for index, value in enumerate(saved, len(cotangents))}
    roles |= {value: Role("cotangent", index) for index, value in enumerate(cotangents)}
    return Pair(
        block_of(arguments, forward, results),
        block_of(taken, backward, gradients),
        tuple(roles[value] for value in taken),
        tuple(arguments.index(source) for source in sources),
    )


def _free(ops: Sequence[Op], results: Collection[Value]) -> list[Value]:
    made = {value for op in ops for value in op.results}
    return [value for value in (*(each for op in ops for each in used_by(op)), *results) if value not in made]


class _Made:
    """Ops that the text does not hold, which state a claim about those that it does."""

    def __init__(self, line: int) -> None:
        self._line = line
        self.ops: list[Op] = []

    def op(self, kind: str, *operands: Value, like: Value | None = None, **attributes: Any) -> Value:
        result = replace(like or operands[0], mlir=None)
        self.ops.append(Op(f"stablehlo.{kind}", kind, operands, (result,), attributes, (), (), self._line, None))
        return result

    def sum(self, terms: Sequence[Value], like: Value) -> Value:
        if not terms:
            zero = np.zeros((), numpy_type(like.element))
            return self.op("constant", like=like, value=np.broadcast_to(zero, [size or 0 for size in like.shape]))
        total = terms[0]
        for term in terms[1:]:
            total = self.op("add", total, term)
        return total

    def total(self, value: Value) -> Value:
        if not value.shape:
            return value
        a, b, body = replace(value, shape=()), replace(value, shape=()), _Made(self._line)
        added = body.op("add", a, b)
        result = self.op("reduce", value, self.sum([], a), like=a, dimensions=tuple(range(len(value.shape))))
        self.ops[-1].regions = (block_of([a, b], body.ops, [added]),)
        return result
