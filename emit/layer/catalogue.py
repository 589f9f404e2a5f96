"""Describes the ops from their records, for `list` and for the op reference."""

from typing import Any

from emit.layer.emitter import generate
from emit.ops.record import Op
from emit.options import written


def describe(op: Op) -> dict[str, Any]:
    forward, backward = (generate(op.name, direction=way, **op.samples[0]) for way in ("forward", "backward"))
    return {
        "name": op.name,
        "aliases": list(op.aliases),
        "family": op.family,
        "summary": op.summary,
        "inputs": [spec.name for spec in forward.inputs],
        "gradients": [spec.name for spec in backward.outputs],
        "residuals": list(op.residuals),
        "options": [
            {
                "name": o.name,
                "flag": o.flag,
                "default": "" if o.is_switch else written(o.default),
                "help": o.help,
            }
            for o in op.options
        ],
        "spellings": [
            {"name": s.name, "summary": s.summary, "needs": s.needs, "targets": list(s.chosen_by)} for s in op.spellings
        ],
    }
