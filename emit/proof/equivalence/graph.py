"""Both modules in one graph, in which the same op on the same operands is one node."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from typing import Any, NamedTuple

from emit.proof.equivalence.flat import is_impure
from emit.proof.equivalence.spellings import COMMUTING, Move, Spellings
from emit.proof.networks.structure import Fingerprints, used_by
from emit.stablehlo.numbers import is_inexact
from emit.stablehlo.registry import function_of
from emit.stablehlo.syntax import Block, Op, Tree, Value, block_of

LAYOUTS = ("reshape", "transpose", "slice")


class Depth(NamedTuple):
    """How far past the nearest shared values a cone reaches: through those that one root alone needs, and any."""

    one_sided: int
    common: int
    indices: bool = False  # And through all that is made of integers alone, since no fact is kept of those.
    most_ops: int = 6000


class Cone(NamedTuple):
    inputs: tuple[Value, ...]
    blocks: tuple[Block, ...]  # For each root. They all take `inputs`.


class Graph:
    def __init__(self, tree: Tree, trusts_custom_calls: bool) -> None:
        self.tree = tree
        self.fingerprints = Fingerprints(tree)
        self.maker: dict[Value, Op] = {}
        self.order: dict[Value, int] = {}
        self.first: set[Value] = set()  # The first module's values.
        self.shared: set[Value] = set()  # Those of them that the second has too.
        self.fixed: set[Value] = set()  # Made of constants and sizes alone.
        self.indices: set[Value] = set()  # Made of integers alone.
        self.spellings = Spellings(_attributes)
        self._first_bases: set[int] = set()
        self._trusts_custom_calls = trusts_custom_calls
        self._nodes: dict[object, Op] = {}
        self._turns: Counter[object] = Counter()

    def add_leaves(self, values: Iterable[Value]) -> None:
        for value in values:
            self.order.setdefault(value, len(self.order))
            self.first.add(value)
            self.shared.add(value)
            self.indices.update([value] * (not is_inexact(value.element)))

    def add(self, op: Op, side: int) -> Op:
        """The node for an op whose operands are in the graph. `side` is 0 for the first module."""
        count = self.spellings.count
        view = self.spellings.view(op)
        self._first_bases.update(() if side else range(count, self.spellings.count))
        key: object = (view, op.results[0].shape) if view else self.head(op, with_operands=True)
        if side and view and key not in self._nodes and (owner := self.spellings.owner(op, view)):
            self.shared.update([owner] * (owner in self.first))
            return self._moved(owner, self.spellings.moves(owner, view, op.results[0].shape), op.line)
        if is_impure(op):  # The second module's nth is the first's nth.
            self._turns[key, side] += 1
            key = key, self._turns[key, side]
        if not self.is_trusted(op):
            key = key, side
        if (node := self._nodes.get(key)) is None:
            node = self._nodes[key] = replace(op, results=tuple(map(replace, op.results)))
            for value in node.results:
                self.maker[value], self.order[value] = node, len(self.order)
            if op.kind == "get_dimension_size" or (self.fixed.issuperset(used_by(op)) and not is_impure(op)):
                self.fixed.update(node.results)
            if self.indices.issuperset(used_by(op)) and not op.regions[1:]:
                self.indices.update(value for value in node.results if not is_inexact(value.element))
            if view := self.spellings.note(node, view):
                self._first_bases.update(() if side else [view.base])
                self._nodes.setdefault((view, node.results[0].shape), node)
        (self.shared if side else self.first).update(v for v in node.results if not side or v in self.first)
        return node

    def _moved(self, value: Value, moves: Iterable[Move], line: int) -> Op:
        for kind, shape, attributes in moves:
            result = replace(value, shape=tuple(shape))
            node = self.add(Op(f"stablehlo.{kind}", kind, (value,), (result,), attributes, (), (), line, None), 1)
            (value,) = node.results
        return node

    def is_known(self, value: Value) -> bool:
        """The first module has it, if only in another layout or within an op."""
        return value in self.first or value in self.fixed or self.spellings.base(value) in self._first_bases

    def is_trusted(self, op: Op) -> bool:
        """Whether its text says all that it does."""
        return self._trusts_custom_calls or not _has_custom_call(op)

    def head(self, op: Op, with_operands: bool = False) -> str:
        """Without operands, it leaves out the regions too."""
        attributes = _attributes(op)
        if not with_operands:
            return self.fingerprints.of_op(replace(op, operands=(), regions=(), captured=(), attributes=attributes), {})
        commutes = op.name.startswith("stablehlo.") and function_of(op) in COMMUTING
        operands = tuple(sorted(op.operands, key=self.order.__getitem__)) if commutes else op.operands
        return self.fingerprints.of_op(replace(op, operands=operands, attributes=attributes), self.order)

    def cone(
        self, roots: Sequence[Value], stops: Container[Value], depth: Depth, walls: Container[Value] = ()
    ) -> Cone | None:
        """The ops from the roots back to values in `stops`, and then to `depth`. It never passes `walls`."""
        sides = dict.fromkeys(roots, 0)
        for place, root in enumerate(roots):
            sides[root] |= 1 << place
        pending = sorted((-self.order[root], root) for root in sides)
        (one_sided, common, indices, most_ops), inputs, ops = depth, [], dict[Op, None]()
        while pending:
            _, value = heappop(pending)
            is_common = sides[value] == 2 ** len(roots) - 1 and len(roots) > 1
            is_stop = (value in stops or is_common) and value not in self.fixed and (is_common or value not in roots)
            kind = self.maker[value].kind if value in self.maker else None
            # As an input, a broadcast would hide that its elements repeat, and a layout whose elements they are.
            is_stop = is_stop and kind != "broadcast_in_dim" and (is_common or kind not in LAYOUTS)
            is_stop = is_stop and not any(whole in sides for whole in self._laid_out_from(value))
            is_stop = is_stop and not (indices and value in self.indices)
            if value not in self.maker or value in walls or (is_stop and not common and (is_common or not one_sided)):
                inputs.append(value)
                continue
            if is_stop and one_sided and not is_common:
                one_sided -= 1
            elif is_stop:
                common -= 1
            ops[op := self.maker[value]] = None
            if len(ops) > most_ops:
                return None
            for operand in used_by(op):
                if operand not in sides:
                    heappush(pending, (-self.order[operand], operand))
                sides[operand] = sides.get(operand, 0) | sides[value]
        ordered = list(ops)[::-1]
        # An op with several results may give one as an input and another within the cone. Then it gives both.
        given = tuple(value for value in inputs[::-1] if self.maker.get(value) not in ops)
        return Cone(given, tuple(_block(given, ordered, root) for root in roots))

    def _laid_out_from(self, value: Value) -> Iterator[Value]:
        while value in self.maker and self.maker[value].kind in LAYOUTS:
            (value,) = self.maker[value].operands
            yield value

    def ancestors(self, values: Iterable[Value], stops: Container[Value] = ()) -> list[Value]:
        """With the values themselves, the oldest first."""
        found, pending = set[Value](), list(values)
        while pending:
            if (value := pending.pop()) not in found and value not in stops:
                found.add(value)
                pending += used_by(self.maker[value]) if value in self.maker else ()
        return sorted(found, key=self.order.__getitem__)


def _block(inputs: Sequence[Value], ops: Sequence[Op], root: Value) -> Block:
    needed, kept = {root}, []
    for op in reversed(ops):
        if not needed.isdisjoint(op.results):
            needed.update(used_by(op))
            kept.append(op)
    return block_of(inputs, kept[::-1], [root])


def _has_custom_call(op: Op) -> bool:
    return op.kind == "custom_call" or any(_has_custom_call(inner) for region in op.regions for inner in region.ops)


def _attributes(op: Op) -> dict[str, Any]:
    return {name: value for name, value in op.attributes.items() if not _is_default(op, name)}


def _is_default(op: Op, name: str) -> bool:
    if name == "precision_config":
        return set(op[name] or ()) <= {"DEFAULT"}
    return name == "compare_type" and op[name] in (
        "NOTYPE",
        "FLOAT",
        *["SIGNED"] * op.operands[0].element.startswith("i") * (op.operands[0].element != "i1"),
    )
