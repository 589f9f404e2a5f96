"""Guesses, from data flow alone, which ops are the backward of which layer. A guess counts only once it is proved."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from emit.mlir.tree import Op, Value
from emit.proof.networks.flow import Flow, is_discrete, is_layer, is_product
from emit.proof.networks.pairs import LAYOUTS
from emit.proof.networks.structure import used_by

_MAX_WAYS = 4096  # To read one call's operands or results. More than this are not even ranked.
_MAX_LAYOUTS = 8  # Around one product of the backward pass.
_MOVES = LAYOUTS | {"reverse"}


class Guess(NamedTuple):
    partner: Op
    cotangents: Mapping[int, Value]  # By position among the partner's operands: the result that it is the gradient of.
    strangers: tuple[Value, ...]  # Its other operands that do not come from the forward call.
    doubts: int


class ProductGuess(NamedTuple):
    """For one operand of a product."""

    partner: Op
    cotangent: Value
    share: Value
    doubts: int


class Partners:
    """A value's `origins` are the results of backward layers that reach it through no other, as a set of bits."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.origins: dict[Value, int] = defaultdict(int)
        self._alike: dict[object, list[Value]] = defaultdict(list)
        self._calls_on: dict[Value, list[Op]] = defaultdict(list)
        self._products_on: dict[Value, list[tuple[Op, Value]]] = defaultdict(list)  # Each with its other operand.
        self._moved: dict[Value, list[Value]] = defaultdict(list)
        self._uses = Counter(value for op in flow.ops for value in set(used_by(op)))
        bit = 1
        for op in flow.ops:
            if not flow.forward.isdisjoint(op.results):
                continue
            for value in op.results:
                if is_layer(op):
                    self.origins[value], bit = bit, bit * 2
                for operand in () if is_layer(op) else used_by(op):
                    self.origins[value] |= self.origins[operand]
                if not is_discrete(value):
                    self._alike[self.origins[value], value.shape].append(value)
            for operand in op.operands if op.callee is not None else ():
                self._calls_on[operand].append(op)
            for operand, other in (op.operands, op.operands[::-1]) if is_product(op) else ():
                self._products_on[self._unmoved(operand)[-1]].append((op, other))
            if op.kind in _MOVES:
                self._moved[op.operands[0]] += op.results

    def gradients(self, value: Value, origins: int) -> list[Value]:
        """What may be the gradient of `value`, if that comes from these origins. A partial sum is used only once."""
        return sorted(self._alike[origins, value.shape], key=lambda each: self._uses[each] < 2)

    def of_product(self, product: Op, operand: Value, origins: int) -> list[ProductGuess]:
        """The likeliest first. Its backward is another product, of the other operand and the result's gradient."""
        guesses = []
        for other in (each for each in product.operands if each is not operand):
            for partner, given in self._products_on[self._unmoved(other)[-1]]:
                made = list(partner.results)
                for value in islice(made, _MAX_LAYOUTS):
                    made += self._moved[value]
                guesses += [
                    ProductGuess(partner, cotangent, share, int(self.origins[given] != origins))
                    for cotangent in self._unmoved(given)[:_MAX_LAYOUTS]
                    for share in made
                    if _fit(cotangent, product.results[0]) and _fit(share, operand)
                ]
        return sorted(guesses, key=lambda guess: guess.doubts)

    def _unmoved(self, value: Value) -> list[Value]:
        """`value`, and each that it is only another layout of."""
        found = [value]
        while (op := self._flow.maker.get(found[-1])) and op.kind in _MOVES:
            found.append(op.operands[0])
        return found

    def of(self, call: Op, origins: Mapping[Value, int]) -> list[Guess]:
        """The likeliest first. `origins` are those that the gradient of each varying result must have."""
        own = {*call.operands, *call.results}
        clues = [*own, *(each for value, bits in origins.items() for each in self.gradients(value, bits))]
        guesses = []
        for partner in self._flow.in_order(op for value in clues for op in self._calls_on[value]):
            operands = partner.operands
            if not any(value is not None for value in next(self.readings(call, partner))):
                continue
            places = [[at for at, each in enumerate(operands) if _fit(each, value)][::-1] for value in origins]
            for positions in islice(product(*places), _MAX_WAYS):
                cotangents = dict(zip(positions, origins, strict=True))
                if len(cotangents) < len(positions):
                    continue
                others = [each for at, each in enumerate(operands) if at not in cotangents]
                strangers = tuple(each for each in others if not self._comes_from(each, own))
                misfits = sum(self.origins[operands[at]] != origins[value] for at, value in cotangents.items())
                # Sharing only an operand, or nothing, is how the backward of a neighbouring layer looks.
                if not misfits or len(strangers) < len(others):
                    guesses.append(Guess(partner, cotangents, strangers, misfits + len(strangers)))
        return sorted(guesses, key=lambda guess: guess.doubts)

    def readings(self, call: Op, partner: Op) -> Iterator[Sequence[Value | None]]:
        """For each result of the partner, the operand of `call` that it may be the gradient of. In order, at first."""
        operands = call.operands
        places = [[*(at for at, each in enumerate(operands) if _fit(each, value)), -1] for value in partner.results]
        ways = [way for way in islice(product(*places), _MAX_WAYS) if len({*way} - {-1}) == len(way) - way.count(-1)]

        def merit(way: Sequence[int]) -> tuple[int, int]:
            return sum(at >= 0 and operands[at] in self._flow.varying for at in way), -way.count(-1)

        best = max(map(merit, ways), default=None)
        read = (tuple(operands[at] if at >= 0 else None for at in way) for way in ways if merit(way) == best)
        return iter(dict.fromkeys(read) or [(None,) * len(places)])

    def _comes_from(self, value: Value, own: set[Value]) -> bool:
        """Whether the backward pass computes it from these values and constants alone."""
        flow = self._flow
        found = flow.ancestors([value], lambda each: each not in own and each not in flow.forward)
        inputs = {value, *(each for made in found if made in flow.maker for each in used_by(flow.maker[made]))}
        return all(each in own or each in flow.constants or (each in found and each in flow.maker) for each in inputs)


def _fit(gradient: Value, value: Value) -> bool:
    return gradient.shape == value.shape and not is_discrete(gradient) and not is_discrete(value)
