"""A sum that XLA's CPU back end runs in one vector loop with the arithmetic that makes its terms."""

from collections.abc import Sequence
from math import prod

from emit.ir import sizes
from emit.ir.movement import normal_axes, reshape
from emit.ir.pointwise import barrier, full
from emit.ir.products import einsum
from emit.ir.reductions import total
from emit.ir.types import FLOAT_TYPES, FormulaError, TensorType, is_static, other_axes, static_sizes
from emit.ir.value import Value

_LANES = 8  # LLVM vectorises across 8 neighbours on every jaxlib tried, and across 16 only on some.
_LONGEST = 32  # XLA cuts a longer sum into windows, and writes its terms to memory for that.


def fused_sum(value: Value, axes: int | Sequence[int], longest: int = _LONGEST) -> Value:
    """Σ along neighbouring axes, in two steps: short runs of the first axis side by side, and then their sums.

    XLA hands a plain sum to a library, which writes every broadcast or converted operand to memory first.
    It does not recognise the body a − (−b), which is exactly a + b, and so compiles this one itself.
    LLVM must unroll a run, so costly terms need a smaller `longest`. Sizes with no such runs get a plain sum.
    """
    if value.dtype not in FLOAT_TYPES:
        raise FormulaError(f"a fused sum needs a float tensor, not {value.dtype}; convert it first")
    builder, rank = value.builder, len(value.frame)
    lost = sorted(normal_axes(axes, rank))
    is_block = bool(lost) and lost == list(range(lost[0], lost[-1] + 1))
    if not is_block or value.rank < rank or not is_static(value.shape) or 0 in value.shape:
        return total(value, lost)
    shape, axis = static_sizes(value.shape), lost[0]
    before, after = shape[:axis], shape[lost[-1] + 1 :]
    side_by_side, step = (shape[axis + 1 :], 1) if axis + 1 < rank else ((_LANES,), _LANES)
    run = next((run for run in range(min(longest, _LONGEST), 1, -1) if shape[axis] % (run * step) == 0), None)
    if run is None:
        return total(value, lost)
    count = shape[axis] // (run * step)
    runs = reshape(value, (*before, count, run, *side_by_side))
    zero = sizes.constant(builder, 0, TensorType((), value.dtype))
    type = TensorType((*before, count, *side_by_side), value.dtype)
    parts = Value(builder, builder.record("fused_sum", (runs.node, zero), type, "parts", dims=(axis + 1,)))
    left = prod(shape[each] for each in lost) // run
    parts = reshape(barrier(parts), (*before, left, *after))
    # A product, because a second reduce along the lanes would be fused with the first, and spoil its vectors.
    whole = total(parts, axis) if after else einsum("...i,i->...", parts, full([left], 1, parts))
    return Value(builder, whole.node, value.frame, other_axes(rank, tuple(lost)))
