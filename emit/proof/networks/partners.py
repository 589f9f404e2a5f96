"""Guesses, from data flow alone, which call is the backward of which. A guess counts only once it is proved."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import NamedTuple

from emit.mlir.tree import Op, Value
from emit.proof.networks.flow import Flow, is_discrete
from emit.proof.networks.structure import used_by

_MAX_WAYS = 4096  # To read one call's operands or results. More than this are not even ranked.


class Guess(NamedTuple):
    partner: Op
    cotangents: Mapping[int, Value]  # By position among the partner's operands: the result that it is the gradient of.
    strangers: tuple[Value, ...]  # Its other operands that do not come from the forward call.
    doubts: int


class Partners:
    """A value's `origins` are the results of backward calls that reach it through no other call, as a set of bits."""

    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self.origins: dict[Value, int] = defaultdict(int)
        self._alike: dict[object, list[Value]] = defaultdict(list)
        self._calls_on: dict[Value, list[Op]] = defaultdict(list)
        bit = 1
        for op in flow.ops:
            if not flow.forward.isdisjoint(op.results):
                continue
            for value in op.results:
                if op.callee is not None:
                    self.origins[value], bit = bit, bit * 2
                for operand in used_by(op) if op.callee is None else ():
                    self.origins[value] |= self.origins[operand]
                if not is_discrete(value):
                    self._alike[self.origins[value], value.shape].append(value)
            for operand in op.operands if op.callee is not None else ():
                self._calls_on[operand].append(op)

    def gradients(self, value: Value, origins: int) -> list[Value]:
        """What may be the gradient of `value`, if that comes from these origins."""
        return self._alike[origins, value.shape]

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
