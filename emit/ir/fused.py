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

_LANES = 8  # The floats in a vector of XLA's CPU loops.
_LONGEST = 32  # XLA cuts a longer sum into windows, and writes its terms to memory for that.


def fused_sum(value: Value, axes: int | Sequence[int], longest: int = _LONGEST) -> Value:
    """Σ along neighbouring axes: the first is cut into up to `longest` pieces that are added, and then the rest.

    XLA hands a plain sum to a library, which writes every broadcast or converted operand to memory first.
    It does not recognise the body a − (−b), which is exactly a + b, and so compiles this one itself.
    LLVM must unroll the pieces, so costly terms need a smaller `longest`. Sizes with no such pieces get a plain sum.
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
    step = _LANES if axis + 1 == rank else 1
    pieces = next((n for n in range(min(longest, _LONGEST), 1, -1) if shape[axis] % (n * step) == 0), None)
    if pieces is None:
        return total(value, lost)
    piece = (shape[axis] // pieces, *shape[axis + 1 :])
    laid = reshape(value, (*before, pieces, *piece))
    zero = sizes.constant(builder, 0, TensorType((), value.dtype))
    type = TensorType((*before, *piece), value.dtype)
    parts = Value(builder, builder.record("fused_sum", (laid.node, zero), type, "parts", dims=(axis,)))
    left = prod(shape[each] for each in lost) // pieces
    parts = reshape(barrier(parts), (*before, left, *after))
    # A product, because a second reduce along the lanes would be fused with the first, and spoil its vectors.
    whole = total(parts, axis) if after else einsum("...i,i->...", parts, full([left], 1, parts))
    return Value(builder, whole.node, value.frame, other_axes(rank, tuple(lost)))
