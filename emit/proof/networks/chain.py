"""The reverse walk: from the loss to the parameters, it proves which value of the text is each value's gradient.

Two kinds of fact are kept, and each is recorded only when a pair has been proved:

- `gradient[v]` is the gradient of the loss for the forward value v, through all of its uses.
- `shares[call][v]` add up to the gradient for v through its use by that call alone.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import islice, zip_longest

from emit.mlir.tree import Op, Value
from emit.proof.limits import UndecidedError
from emit.proof.networks.flow import Flow
from emit.proof.networks.ledger import Ledger
from emit.proof.networks.pairs import Exit, layer_pair, slice_to, wiring_pair, with_context
from emit.proof.networks.partners import Guess, Partners
from emit.proof.networks.structure import used_by

_MAX_GUESSES = 4
_MAX_READINGS = 6


@dataclass
class Fault(Exception):
    """Where the proof stopped."""

    message: str
    lines: Sequence[int]  # The likeliest first.
    values: Sequence[Value]  # The forward values whose gradients are in doubt.
    call: Op | None = None  # A call that no other is wired to as its backward, though several may be together.


class Chain:
    """`opened` calls are not paired. Like the ops between calls, they are part of the pairs around them."""

    def __init__(self, flow: Flow, ledger: Ledger, opened: Collection[Op] = ()) -> None:
        self._flow, self._ledger, self._opened, self._partners = flow, ledger, opened, Partners(flow)
        self._gradient: dict[Value, Value] = {}
        self.shares: dict[Op, Mapping[Value, Sequence[Value]]] = {}
        self._origins: dict[Value, int] = defaultdict(int)  # That each forward value's gradient must have.
        self._totals: set[Value] = set()  # The known gradients that the backward pass computes.
        self._share_of: dict[Value, Op] = {}

    def prove(self, gradients: Mapping[str, tuple[Value, Value]]) -> None:
        """Each is a parameter, and the result that is said to be its gradient."""
        flow = self._flow
        for op in reversed(flow.ops):
            origins = {value: self._origins[value] for value in op.results if value in flow.varying}
            if not origins:
                continue
            guesses = self._partners.of(op, origins) if op.callee is not None and op not in self._opened else []
            if guesses:
                self._pair_up(op, guesses)
                for value, shares in self.shares[op].items():
                    for share in shares:
                        self._origins[value] |= self._partners.origins[share]
                continue
            for value, bits in origins.items():
                if len(flow.users[value]) > 1:
                    self._look_for_gradient(value)
                for operand in used_by(op):
                    self._origins[operand] |= bits
        return_line = flow.span(flow.tree.entry)[1]
        for name, (parameter, result) in gradients.items():
            self._settle(parameter, result, f"is returned as {name}", [return_line])

    def _look_for_gradient(self, value: Value) -> None:
        """The text need not hold it. Where it does, later pairs stop here, and stay small along a residual stream."""
        for candidate in self._partners.gradients(value, self._origins[value])[:_MAX_GUESSES]:
            if self._try_wiring(value, candidate, stop_early=True) is None:
                self._record(value, candidate)
                return

    def _pair_up(self, call: Op, guesses: Sequence[Guess]) -> None:
        faults = []
        for guess in guesses[:_MAX_GUESSES]:
            try:
                self._require_wired(call, guess)
                self.shares[call] = self._prove_layer(call, guess)
            except Fault as fault:
                faults.append((guess.doubts, fault))
            else:
                self._share_of |= {share: call for shares in self.shares[call].values() for share in shares}
                return
        likeliest = [fault for doubts, fault in faults if doubts == faults[0][0]]
        likeliest[0].lines = [line for fault in likeliest for line in fault.lines]
        raise likeliest[0]

    def _require_wired(self, call: Op, guess: Guess) -> None:
        flow, partner = self._flow, guess.partner
        if guess.strangers:
            raise Fault(
                f"{named(partner)} stands as the backward of {named(call)}, but is given "
                f"{flow.describe(guess.strangers[0])}, which that call neither takes nor gives",
                [partner.line, call.line, *flow.lines(guess.strangers), *flow.lines(call.operands)],
                call.operands,
                call,
            )
        for position, result in guess.cotangents.items():
            try:
                role = f"line {partner.line} takes for the gradient of {flow.describe(result)}"
                self._settle(result, partner.operands[position], role, [partner.line])
            except Fault as fault:
                # If opening the call after it did not help, opening this one too would only take longer.
                is_after_opened = any(op in self._opened for op in self._downstream(result, stop_early=False)[0])
                fault.values, fault.call = call.operands, None if is_after_opened else call
                raise

    def _prove_layer(self, call: Op, guess: Guess) -> Mapping[Value, Sequence[Value]]:
        flow, partner, reasons = self._flow, guess.partner, []
        for reading in islice(self._partners.readings(call, partner), _MAX_READINGS):
            shares = {
                value: [result for result, owner in zip(partner.results, reading, strict=True) if owner is value]
                for value in call.operands
                if value in flow.varying
            }
            try:
                self._ledger.prove(layer_pair(flow, call, partner, guess.cotangents, shares), "layer")
            except UndecidedError as error:
                reasons.append(str(error))
            else:
                return shares
        raise Fault(
            f"{_with_body(flow, partner)} is not shown to be the backward of {_with_body(flow, call)}: {reasons[0]}",
            [partner.line, call.line],
            call.operands,
        )

    def _settle(self, value: Value, gradient: Value, role: str, lines: Sequence[int]) -> None:
        """Prove that `gradient` is that of `value`."""
        fault = self._try_wiring(value, gradient, stop_early=True)
        # A sum at fan-out may be grouped so that it passes by a gradient that the text also holds.
        if fault is None or any(self._try_wiring(value, gradient, False, whole) is None for whole in (False, True)):
            self._record(value, gradient)
            return
        fault.message = f"{self._flow.describe(gradient)}, which {role}, {fault.message}"
        fault.lines = [*lines, *fault.lines]
        raise fault

    def _record(self, value: Value, gradient: Value) -> None:
        self._gradient[value] = gradient
        if gradient not in self._flow.forward and gradient not in self._flow.constants:
            self._totals.add(gradient)

    def _try_wiring(self, value: Value, gradient: Value, stop_early: bool, whole: bool = False) -> Fault | None:
        flow = self._flow
        ops, exits = self._downstream(value, stop_early)
        given = dict.fromkeys(each for _, each in exits if each is not None and each not in flow.constants)

        def is_known(each: Value) -> bool:
            return each in given or each in self._share_of or (stop_early and each in self._totals)

        back = slice_to(flow, [gradient], lambda each: is_known(each) or each in flow.forward)
        reached = dict.fromkeys([gradient, *(each for op in back for each in used_by(op))])
        strays = [each for each in reached if is_known(each) and each not in given]
        complaints = []
        if not strays:
            try:
                forward = with_context(flow, value, ops, whole)
                self._ledger.prove(wiring_pair(flow, value, forward, exits, gradient), "wiring")
            except UndecidedError as error:
                complaints.append(f"is not shown to be that: {error}")
            else:
                return None
        ahead = [*flow.users[value], *ops]
        around = [[op.line for op in back[::-1]], [op.line for op in ahead], flow.lines([value])]
        missing = [each for each in given if each not in reached]
        if strays or missing:
            complaints.clear()
        for verb, term in (*(("leaves out", each) for each in missing[:1]), *(("takes in", s) for s in strays[:1])):
            meaning, lines = self._explained(term)
            complaints.append(f"{verb} {flow.describe(term)}, which is {meaning}")
            around.append([*flow.lines([term]), *lines])
        # The nearest of each sort first, since the report gives only so many.
        nearest = [line for row in zip_longest(*around, fillvalue=0) for line in row]
        return Fault(", and ".join(complaints), [*flow.lines([gradient]), *nearest], [value])

    def _explained(self, gradient: Value) -> tuple[str, list[int]]:
        """What a known gradient is, and the forward lines that make it so."""
        flow = self._flow
        if call := self._share_of.get(gradient):
            owner = next(value for value, shares in self.shares[call].items() if gradient in shares)
            meaning, uses = f"the gradient of {owner.name} through its use at line {call.line}", [call]
        else:
            owner = next(value for value, each in self._gradient.items() if each is gradient)
            meaning, uses = f"the gradient of {flow.describe(owner)}", flow.users[owner]
        before = slice_to(flow, [owner], lambda each: each not in flow.maker or bool(flow.maker[each].callee))
        return meaning, [*flow.lines([owner]), *(op.line for op in (*uses, *before[::-1]))]

    def _downstream(self, source: Value, stop_early: bool) -> tuple[list[Op], list[Exit]]:
        """The ops from `source` to where each of its paths to the loss first meets a known gradient."""
        flow, ops, stops = self._flow, [], set()
        exits: list[Exit] = []
        pending: list[int] = []

        def follow(value: Value) -> None:
            exits.extend([(value, None)] * (value is flow.loss))
            for user in flow.users[value]:
                if user in self.shares:
                    exits.extend((value, share) for share in self.shares[user][value])
                elif flow.position[user] not in pending:
                    heappush(pending, flow.position[user])

        if source in flow.varying:
            follow(source)
        while pending:
            ops.append(flow.ops[heappop(pending)])
            for value in ops[-1].results:
                if stop_early and value in self._gradient:
                    stops.add(value)
                    exits.append((value, self._gradient[value]))
                elif value in flow.varying:
                    follow(value)
        # A path on from a stop is in that stop's gradient already, and would be counted twice.
        if stops and any(not stops.isdisjoint(used_by(op)) for op in with_context(flow, source, ops)):
            return self._downstream(source, stop_early=False)
        return ops, exits


def named(call: Op) -> str:
    return f"the call of @{call.callee} at line {call.line}"


def _with_body(flow: Flow, call: Op) -> str:
    symbols = dict.fromkeys(op.callee for op in flow.within([call]) if op.callee is not None)
    return f"{named(call)} (which runs {', '.join('lines {} to {}'.format(*flow.span(each)) for each in symbols)})"
