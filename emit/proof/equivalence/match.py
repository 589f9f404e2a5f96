"""Goes through the second module in order, and replaces each value that is proved to be one of the first's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice

from emit.proof.equivalence.cuts import DEPTHS, FEW, INDICES, LONG, MEDIUM, ONE_SIDED, SHORT, Cuts, Failure, Ledger
from emit.proof.equivalence.facts import Facts
from emit.proof.equivalence.flat import Call, Flat, has_effect, is_assertion, type_of
from emit.proof.equivalence.graph import LAYOUTS, Depth, Graph
from emit.proof.equivalence.landmarks import Landmarks, Part
from emit.proof.equivalence.steps import ANYTHING, Fact
from emit.proof.limits import Budget
from emit.proof.networks.structure import substituted
from emit.stablehlo.numbers import is_inexact
from emit.stablehlo.record import Kind
from emit.stablehlo.registry import kind_of
from emit.stablehlo.syntax import Block, Op, Value

_MAX_GUESSES = 3
_PATIENCE = 3  # A value that is equal only in one run is soon followed by one that is equal in all.
_MAX_STREAK = 8  # Past a real fault, values may stay close enough to be proposed for good.
_LAYER = 150  # Ops. A call of no more is proved in one step, if the first module has a call like it.
# Where no cut is near, a short step would span the whole network before it.
_NEARBY = tuple(depth._replace(most_ops=_LAYER) for depth in SHORT)
_PLAIN = ("add", "subtract", "multiply", "negate", "select", "convert", "constant")


class Matcher:
    """`pairs` are the positions of results that must agree. With `is_strict`, signed zeros and NaN count."""

    def __init__(
        self,
        first: Flat,
        second: Flat,
        given: Sequence[Fact],
        is_strict: bool,
        trusts: bool,
        budget: Budget,
        ledger: Ledger,
        forgives: bool,
    ) -> None:
        self._flats = first, second
        self._budget = budget
        self._landmarks: Landmarks | None = None
        self._guesses = False
        self._layers: dict[Value, Call] = {}  # For each value within a short call of the second module.
        self.graph = graph = Graph(first.tree, trusts)
        self.arguments = first.block.arguments
        graph.add_leaves(self.arguments)
        self.facts = Facts(graph, dict(zip(self.arguments, given, strict=True)), budget, forgives)
        self.cuts = Cuts([first.tree, second.tree], graph, self.facts, is_strict, budget, ledger)
        self._heads: dict[str, list[Op]] = defaultdict(list)
        self._calls: dict[Value, list[Call]] = defaultdict(list)
        self._effects: tuple[list[Op], list[Op]] = [], []
        self.nodes: tuple[dict[Value, Value], dict[Value, Value]] = {}, {}  # For each module's values.
        self.nodes[0].update(zip(self.arguments, self.arguments, strict=True))
        self.nodes[1].update(zip(second.block.arguments, self.arguments, strict=True))
        self._add_first(first.block, self.nodes[0], self._effects[0])
        for call in first.calls:
            self.facts.add_layer(call, self.nodes[0])
            for operand in {self.nodes[0][value] for value in call.operands if value in self.nodes[0]}:
                self._calls[operand].append(call)
        self.misses: list[Failure] = []  # Cuts that were proposed, and not proved.
        self._streak = 0  # Of such, since the last that was.

    def _add_first(self, block: Block, nodes: dict[Value, Value], effects: list[Op]) -> None:
        for op in block.ops:
            node = self.graph.add(substituted(op, nodes), 0)
            nodes.update(zip(op.results, node.results, strict=True))
            effects += [node] * has_effect(op)
            if _is_hard(node) and node not in (same_head := self._heads[self.graph.head(node)])[-1:]:
                same_head.append(node)  # It may be another op that gives the same value.

    def walk(self, landmarks: Landmarks | None = None, guesses: bool = False) -> None:
        """With `guesses`, two ops of a kind propose that their operands are equal, which is mostly in vain."""
        self._landmarks, self._guesses, second = landmarks, guesses, self._flats[1]
        ends: dict[Value, list[Call]] = defaultdict(list)
        for call in second.calls:
            for value in call.results:
                ends[value].append(call)
            if len(call.ops) <= _LAYER:
                self._layers |= {value: call for op in call.ops for value in op.results if value not in call.results}
        self._add_second(second.block, self.nodes[1], self._effects[1], ends)

    def _add_second(
        self,
        block: Block,
        nodes: dict[Value, Value],
        effects: list[Op],
        ends: Mapping[Value, Sequence[Call]],
    ) -> None:
        graph = self.graph
        for op in block.ops:
            self._budget.spend()
            node = graph.add(substituted(op, nodes), 1)
            if _is_hard(op) and not graph.first.issuperset(node.results):
                node = self._twin(node) or node
            effects += [node] * has_effect(op)
            for own, value in zip(op.results, node.results, strict=True):
                nodes[own] = value if value in graph.first else self._cut(own, value, ends.get(own, ())) or value

    def _cut(self, own: Value, value: Value, calls: Sequence[Call]) -> Value | None:
        """Calls on the same operands propose a cut, and so do numbers."""
        graph, (first, second) = self.graph, self.nodes
        for call in calls:
            operands = {second.get(operand, operand) for operand in call.operands}
            for twin in self._calls_like(call)[:_MAX_GUESSES]:
                ends = [first[end] for end in twin.results if end in first and type_of(end) == type_of(value)]
                ends.sort(key=graph.shared.__contains__)
                is_twin = operands == {first.get(operand) for operand in twin.operands}
                for other in ends[:_MAX_GUESSES]:
                    cone = graph.cone([other, value], graph.shared, DEPTHS[-1], operands)
                    is_closed = cone and operands.issuperset(cone.inputs)
                    if is_closed and not self.cuts.equal(other, value, DEPTHS[-1:], operands):
                        return other
                if is_twin and ends and self._tried(ends[0], value, MEDIUM):
                    return ends[0]
        if not self._landmarks or self._streak >= _MAX_STREAK:
            return None
        if value in graph.fixed:
            is_wanted = kind_of(graph.maker[value]) is not Kind.MOVE
        else:
            is_wanted = not self._is_placed(value) and not (own in self._layers and self._calls_like(self._layers[own]))
        return self._by_landmarks(self._landmarks, own, value) if is_wanted else None

    def _is_placed(self, value: Value) -> bool:
        """The first module has its elements, so it needs no cut."""
        while not self.graph.is_known(value) and self.graph.maker[value].kind in (*LAYOUTS, "broadcast_in_dim"):
            (value,) = self.graph.maker[value].operands
        return self.graph.is_known(value)

    def _by_landmarks(self, landmarks: Landmarks, own: Value, value: Value) -> Value | None:
        """A wrong proposal fails slowly in a long step, so those are taken only after several misses."""
        graph, first = self.graph, self.nodes[0]

        def is_alike(marked: Value) -> bool:
            return first[marked] in graph.maker and graph.maker[first[marked]].kind == graph.maker[value].kind

        proposed = {
            self._laid_out(part._replace(value=first[part.value]), order, value): first[part.value]
            for part, order in landmarks.like(own, is_alike)
            # A scale that is 1 in this run is no constant.
            if (first[part.value] in graph.fixed) == (value in graph.fixed)
        }
        near = (other for other in proposed if not self.cuts.equal(other, value, SHORT))
        depths = (*SHORT, INDICES) if self._streak < _PATIENCE else LONG
        far = (other for other in islice(proposed, 1) if self._tried(other, value, depths))
        if found := next(chain(near, far), None):
            graph.shared.add(proposed[found])
            self._streak = 0
        return found

    def _calls_like(self, call: Call) -> list[Call]:
        """The first module's calls on its newest operand. One may take a residual where the other computes it again."""
        graph, (first, second) = self.graph, self.nodes
        operands = {second[operand] for operand in call.operands if operand in second}
        if not operands or not graph.first.issuperset(operands):
            return []
        calls = self._calls[max(operands, key=graph.order.__getitem__)]
        return sorted(calls, key=lambda twin: len(operands ^ {first.get(operand) for operand in twin.operands}))

    def _tried(self, first: Value, second: Value, depths: Sequence[Depth]) -> bool:
        failure = self.cuts.equal(first, second, depths)
        self.misses += [failure] if failure else []
        self._streak = self._streak + 1 if failure else 0
        return not failure

    def _laid_out(self, part: Part, order: Sequence[int] | None, like: Value) -> Value:
        def moved(kind: str, operand: Value, shape: Sequence[int | None], **attributes: object) -> Value:
            if kind == "reshape" and operand.shape == tuple(shape):
                return operand
            result, line = replace(operand, shape=tuple(shape)), self.graph.maker[like].line
            op = Op(f"stablehlo.{kind}", kind, (operand,), (result,), attributes, (), (), line, None)
            return self.graph.add(op, 1).results[0]

        value = part.value
        if part != Part.whole(value):
            starts, strides = part.starts, (1,) * len(part.starts)
            limits = tuple(map(sum, zip(starts, part.shape, strict=True)))
            value = moved("slice", value, part.shape, start_indices=starts, limit_indices=limits, strides=strides)
        if order:
            long = moved("reshape", value, [size for size in value.shape if size != 1])
            value = moved("transpose", long, [long.shape[axis] for axis in order], permutation=tuple(order))
        return moved("reshape", value, like.shape)

    def _twin(self, node: Op) -> Op | None:
        """An op of the first module that is the same on operands which are proved equal, whatever the op is."""
        graph = self.graph
        if not (self._guesses or self._landmarks or all(map(graph.is_known, node.captured))):
            return None
        guesses = [op for op in self._heads[graph.head(node)] if graph.shared.isdisjoint(op.results) or not op.results]
        guesses = [op for op in guesses if list(map(type_of, op.operands)) == list(map(type_of, node.operands))]
        guesses.sort(key=lambda op: -_likeness(op, node))
        depths = (DEPTHS if len(graph.order) < FEW else ONE_SIDED * (len(guesses) == 1)) * self._guesses
        # No landmark proposes a branch's index, which a run leaves at 0 or 1, nor a root's operand within a region.
        is_branch = node.captured and not any(is_inexact(value.element) for value in node.operands)
        if is_branch or (self.cuts.regions and node.kind in ("rsqrt", "sqrt")):
            depths = depths or _NEARBY
        for op in guesses[:_MAX_GUESSES] if graph.is_trusted(node) else ():
            pairs = [(a, b) for a, b in zip(op.operands, node.operands, strict=True) if a is not b]
            may_try = not pairs or (depths and self._streak < _MAX_STREAK)
            if may_try and all(self._tried(*pair, depths) for pair in pairs) and self._same_regions(op, node):
                graph.shared.update(op.results)
                return op
        return None

    def _same_regions(self, first: Op, second: Op) -> bool:
        """What a loop carries is finite if it starts so and the body keeps it so."""
        if len(first.regions) != len(second.regions):
            return False
        starts_finite = first.kind == "while" and all(self.facts.of(value).is_finite for value in first.operands)
        self.cuts.regions += 1
        is_same = (starts_finite and self._same_blocks(first, second, Fact(), must_stay_finite=True)) or (
            self._same_blocks(first, second, ANYTHING, must_stay_finite=False)
        )
        self.cuts.regions -= 1
        return is_same

    def _same_blocks(self, first: Op, second: Op, fact: Fact, must_stay_finite: bool) -> bool:
        for own, other in zip(first.regions, second.regions, strict=True):
            if list(map(type_of, own.arguments)) != list(map(type_of, other.arguments)):
                return False
            leaves, effects = [replace(value) for value in own.arguments], (list[Op](), list[Op]())
            self.graph.add_leaves(leaves)
            for leaf in leaves:
                self.facts.give(leaf, fact if is_inexact(leaf.element) else Fact())
            nodes = [dict(zip(block.arguments, leaves, strict=True)) for block in (own, other)]
            self._add_first(own, nodes[0], effects[0])
            self._add_second(other, nodes[1], effects[1], {})
            results = [
                [known.get(v, v) for v in block.results] for known, block in zip(nodes, (own, other), strict=True)
            ]
            depths = DEPTHS if len(self.graph.order) < FEW else ONE_SIDED
            if effects[0] != effects[1] or any(self.cuts.equal(a, b, depths) for a, b in zip(*results, strict=True)):
                return False
            if must_stay_finite and not all(self.facts.of(value).is_finite for value in results[0]):
                return False
            if not self.cuts.by_algebra.isdisjoint([*nodes[0].values(), *results[0]]):  # It gets out, and comes round.
                self.cuts.by_algebra.update(value for value in (*first.results, *leaves) if is_inexact(value.element))
        return True

    def failures(
        self, pairs: Sequence[tuple[int, int]], depths: Sequence[Depth] = DEPTHS
    ) -> Iterator[tuple[int, Failure]]:
        """Of the results at these positions, by the first's."""
        for own, other in pairs:
            first, second = (
                nodes[flat.block.results[n]]
                for nodes, flat, n in zip(self.nodes, self._flats, (own, other), strict=True)
            )
            if failure := self.cuts.equal(first, second, depths, is_result=True):
                yield own, failure

    def parting(self, first: Value, second: Value | None) -> list[int]:
        """On the way to each value, the line of the first op that the other module is not shown to have; or 0."""
        graph, roots = self.graph, (first, second or first)
        cones = [graph.ancestors([root], graph.shared - {root}) for root in roots]
        own = [
            [v for v in cones[0] if v in graph.maker and v not in graph.shared],
            [v for v in cones[1] if v not in graph.first],
        ]
        return [next((graph.maker[v].line for v in sorted(values, key=graph.fixed.__contains__)), 0) for values in own]

    @property
    def lost_effect(self) -> Op | None:
        """The first op with an effect that the other module does not have at its place.

        The second may drop an assertion, but one that it adds may refuse sizes that the first takes.
        """
        if added := [op for op in self._effects[1] if is_assertion(op) and op not in self._effects[0]]:
            return added[0]
        first, second = ([op for op in effects if not is_assertion(op)] for effects in self._effects)
        pairs = [(a, b) for a, b in zip(first, second, strict=False) if a is not b]
        return pairs[0][1] if pairs else next(iter(first[len(second) :] or second[len(first) :]), None)


def _likeness(first: Op, second: Op) -> int:
    same_operands = sum(a is b for a, b in zip(first.operands, second.operands, strict=True))
    return same_operands + len(set(first.captured) & set(second.captured))


def _is_hard(op: Op) -> bool:
    """Algebra may not get through it, and needs not if both modules have it."""
    return kind_of(op) not in (Kind.MOVE, Kind.PRODUCT) and op.kind not in _PLAIN
