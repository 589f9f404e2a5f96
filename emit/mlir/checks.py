"""Makes a self-checking module one that any back end can run: what its checks compare comes back as results."""

from dataclasses import dataclass
from typing import Any

from jaxlib.mlir import ir

from emit.errors import UnsupportedError
from emit.mlir import attributes, bindings

_PREFIX = "check.expect_"


@dataclass(frozen=True)
class Check:
    target: str  # Such as "check.expect_close".
    attributes: dict[str, Any]
    line: int | None

    def __str__(self) -> str:
        return self.target + (f" at line {self.line}" if self.line else "")


def expose(module: Any) -> list[Check]:
    """Remove each call of `check.expect_*`. The entry then also returns its two operands, in the order of the list."""
    functions = bindings.functions(module)
    done: dict[str, list[Check]] = {}

    def rewrite(name: str) -> list[Check]:
        if name in done or not len(functions[name].regions[0].blocks):
            return done.get(name, [])
        done[name], found, values = [], [], []
        for op in [each.operation for each in bindings.body(functions[name]).operations]:
            if _is_check(op):
                line = op.location.start_line if isinstance(op.location, ir.FileLineColLoc) else None
                found.append(Check(op.attributes["call_target_name"].value, attributes.read(op, {}), line))
                values += op.operands
                op.erase()
            elif op.name == "func.call" and (inner := rewrite(op.attributes["callee"].value)):
                found += inner
                values += _call_again(op, functions[op.attributes["callee"].value])
        bindings.set_results(functions[name], [*bindings.results(functions[name]), *values])
        done[name] = found
        return found

    every = [op for op in bindings.all_ops(module) if _is_check(op)]
    if not every:
        return []
    # A check that is passed over would look like one that held.
    for op in every:
        if op.parent.name != "func.func" or len(op.operands) != 2 or len(op.results):
            raise UnsupportedError("a check must have two operands and no result, and stand outside any loop or branch")
    with module.context, ir.Location.unknown():
        checks = rewrite("main")
    for op in bindings.all_ops(module):
        callee = bindings.attribute(op, "decomposition" if op.name == "stablehlo.composite" else "callee")
        if _is_check(op) or (
            callee and done.get(callee.value) and (op.name, op.parent.name) != ("func.call", "func.func")
        ):
            raise UnsupportedError("a check is in a function that the entry does not call outside any loop or branch")
    return checks


def _is_check(op: Any) -> bool:
    return op.name == "stablehlo.custom_call" and str(op.attributes["call_target_name"].value).startswith(_PREFIX)


def _call_again(call: Any, callee: Any) -> list[Any]:
    """Replace a call of a function that has gained results, and return those."""
    marks = {"callee": call.attributes["callee"]}
    new = ir.Operation.create(
        call.name, bindings.result_types(callee), list(call.operands), marks, ip=ir.InsertionPoint(call)
    )
    count = len(call.results)
    for old, result in zip(call.results, new.results, strict=False):
        old.replace_all_uses_with(result)
    call.erase()
    return list(new.results)[count:]
