"""The data flow of the entry function: what the loss is computed from, and which of that varies with parameters."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain

import numpy as np

from emit.mlir.tree import Block, Op, Tree, Value
from emit.mlir.walker import is_hint
from emit.proof.limits import UndecidedError
from emit.proof.networks.structure import Fingerprints, is_splat, substituted, used_by

# Their results depend on more than their operands, so two of them on the same operands may differ.
_IMPURE = frozenset({"custom_call", "all_gather", "all_reduce", "reduce_scatter", "partition_id", "replica_id"})


class Flow:
    """The entry function without its barriers and sharding hints, and with repeated work merged.

    `forward` holds the loss and all that it is computed from. `varying` is the part of it through which a
    parameter moves the loss: an integer or Boolean is constant wherever it has a derivative. `frozen_rows` gives,
    by a table's position among the arguments, the row that its lookups hold constant.
    """

    def __init__(self, tree: Tree, loss: int, parameters: Collection[int], frozen_rows: Mapping[int, int]) -> None:
        self.tree, self.fingerprints = tree, Fingerprints(tree)
        for op in self.within(tree.main.ops):
            if op.kind in _IMPURE and not _hands_on(op):
                raise UndecidedError(f"{op} is not a function of its operands alone")
        self.arguments = tree.main.arguments
        self.ops, self.results = self._merged(tree.main)
        self.loss = self.results[loss]
        self.position = {op: index for index, op in enumerate(self.ops)}
        self.maker = {value: op for op in self.ops for value in op.results}
        self.forward = self.ancestors([self.loss])
        self.active = {self.arguments[index] for index in parameters}
        self.constants: set[Value] = set()  # Those made from splats alone.
        self.steps: list[Op] = []  # They make a discrete value from one that varies.
        self.frozen_rows = {self.arguments[index]: row for index, row in frozen_rows.items() if index in parameters}
        for op in self.ops:
            self._classify(op)
            if op.kind == "convert" and op.operands[0] in self.frozen_rows:
                self.frozen_rows[op.results[0]] = self.frozen_rows[op.operands[0]]
        self.varying = self.ancestors([self.loss], self.active.__contains__)
        self.users: dict[Value, list[Op]] = defaultdict(list)  # Only those on a varying path to the loss.
        for op in self.ops:
            if not self.varying.isdisjoint(op.results):
                for value in dict.fromkeys(used_by(op)):
                    self.users[value].append(op)
        self._not_finite: dict[Value, Op] = {}  # Each with the literal that makes it so.
        self._refuse_nan_and_infinity()

    def nan_or_infinity_in(self, op: Op) -> Op | None:
        """Such a literal, if `op` holds one or is given one."""
        given = (self._not_finite[value] for value in used_by(op) if value in self._not_finite)
        return next(chain(given, filter(_is_nan_or_infinity, self.within([op]))), None)

    def ancestors(self, values: Iterable[Value], within: Callable[[Value], bool] = lambda _: True) -> set[Value]:
        found: set[Value] = set()
        pending = list(values)
        while pending:
            if (value := pending.pop()) not in found and within(value):
                found.add(value)
                pending += used_by(self.maker[value]) if value in self.maker else ()
        return found

    def within(self, ops: Iterable[Op]) -> list[Op]:
        """These ops, and all in their regions and in the functions that they reach."""
        found, seen = list(ops), set()
        for op in found:
            found += [inner for region in op.regions for inner in region.ops]
            if op.callee is not None and op.callee not in seen:
                seen.add(op.callee)
                found += self.tree.functions[op.callee].ops
        return found

    def in_order(self, ops: Iterable[Op]) -> list[Op]:
        return sorted(set(ops), key=self.position.__getitem__)

    def describe(self, value: Value) -> str:
        return f"{value.name} (line {self.maker[value].line})" if value in self.maker else value.name

    def lines(self, values: Iterable[Value]) -> list[int]:
        return [self.maker[value].line for value in values if value in self.maker]

    def _merged(self, main: Block) -> tuple[list[Op], list[Value]]:
        same: dict[Value, Value] = {}
        numbers = {value: index for index, value in enumerate(main.arguments)}
        seen: dict[str, Op] = {}
        for written in main.ops:
            op = substituted(written, same)
            if _hands_on(op):
                same.update(zip(op.results, op.operands, strict=True))
            elif (first := seen.setdefault(self.fingerprints.of_op(op, numbers), op)) is not op:
                same.update(zip(op.results, first.results, strict=True))
            else:
                numbers.update({value: len(numbers) + index for index, value in enumerate(op.results)})
        return list(seen.values()), [same.get(value, value) for value in main.results]

    def _classify(self, op: Op) -> None:
        operands = used_by(op)
        is_derived = operands and op.callee is None and self.constants.issuperset(operands)
        if is_derived or (op.kind == "constant" and is_splat(op["value"])):
            self.constants.update(op.results)
        elif not self.active.isdisjoint(operands):
            self.active.update(value for value in op.results if not is_discrete(value))
            if any(is_discrete(value) and value in self.forward for value in op.results):
                self._refuse_bits(op)
                self.steps.append(op)

    def _refuse_bits(self, op: Op) -> None:
        """A float's bits are an integer that is constant nowhere."""
        for inner in self.within([op]):
            if inner.kind == "bitcast_convert" and not is_discrete(inner.operands[0]):
                raise UndecidedError(f"{inner} reads the bits of a float, on the way from a parameter to the loss")

    def _refuse_nan_and_infinity(self) -> None:
        """Pairs are proved for finite inputs, which says nothing of a layer that is always given a NaN."""
        origin = self._not_finite
        for op in self.ops:
            if self.forward.isdisjoint(op.results) or is_discrete(op.results[0]):
                continue
            found = [op] if _is_nan_or_infinity(op) else [origin[value] for value in op.operands if value in origin]
            # A choice may pass it over, and a maximum starts from −∞.
            if found and op.kind not in ("select", "maximum", "minimum", "clamp", "reduce", "reduce_window"):
                if not self.varying.isdisjoint(op.results):
                    raise UndecidedError(f"{op} is given a value that is not finite, from line {found[0].line}")
                origin.update(dict.fromkeys(op.results, found[0]))


def is_layer(op: Op) -> bool:
    """A call, or else a product: text that autodiff wrote has few calls, and its products divide it as well."""
    return op.callee is not None or is_product(op)


def is_product(op: Op) -> bool:
    return op.kind in ("dot", "dot_general", "convolution")


def is_discrete(value: Value) -> bool:
    return re.fullmatch(r"[su]?i\d+", value.element) is not None


def _is_nan_or_infinity(op: Op) -> bool:
    if op.kind != "constant" or is_discrete(op.results[0]):
        return False
    return not np.isfinite(op["value"].flat[:1] if is_splat(op["value"]) else op["value"]).all()


def _hands_on(op: Op) -> bool:
    """The verifier does not hold a custom call to the types that its name implies."""
    given, made = ([(value.shape, value.element) for value in values] for values in (op.operands, op.results))
    return is_hint(op) and given == made
