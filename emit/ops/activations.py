"""The activations: one input, and a diagonal Jacobian."""

from collections.abc import Sequence
from pathlib import Path

from emit.ops.record import ON_XLA_CPU, Deferred, Op, Spelling
from emit.options import Option


def activation(
    name: str,
    summary: str,
    template: str | Path,
    reference: Deferred,
    definition: Deferred | None = None,
    options: Sequence[Option] = (),
) -> Op:
    """The record of an elementwise op.

    `reference(x)` gives float64 arrays (f, f′), or (f, f′, f″); `definition(x)` gives f in SymPy.
    Both get any `options` as keywords.
    """
    return Op(
        name=name,
        summary=summary,
        family="activation",
        spellings=[Spelling("plain", template)],
        reference=reference,
        definition=definition,
        options=options,
    )


def _built_in(name: str, summary: str, *spellings: Spelling, smooth: bool = True, aliases: Sequence[str] = ()) -> Op:
    return Op(
        name=name,
        summary=summary,
        family="activation",
        spellings=spellings or [Spelling("plain", f"ops/{name}.j2")],
        reference=f"emit.reference.activations:{name}",
        definition=f"emit.reference.definitions:{name}",
        residuals=["slope"] if smooth else [],  # The others recompute no more than a comparison.
        aliases=aliases,
    )


OPS = [
    _built_in(
        "gelu",
        "y = x * sigmoid(2u), u = sqrt(2/pi) * (x + 0.044715 x^3): the tanh approximation of GELU",
        Spelling("sigmoid", "ops/gelu.j2", "x·σ(2u)"),
        Spelling(
            "exp",
            "ops/gelu_exp.j2",
            "the same, with one exp in each direction",
            chosen_by=ON_XLA_CPU,
            recomputes=True,
        ),
        Spelling("tanh", "ops/gelu_tanh.j2", "the classic ½x(1 + tanh u), term for term", classic=True),
    ),
    _built_in(
        "gelu_erf",
        "y = x * Phi(x): the exact GELU",
        Spelling("erfc", "ops/gelu_erf.j2", "½x·erfc(−x√½)"),
        Spelling(
            "fitted",
            "ops/gelu_erf_fitted.j2",
            "fitted functions in place of erfc, with at most one exp",
            chosen_by=ON_XLA_CPU,
            recomputes=True,
        ),
        Spelling("erf", "ops/gelu_erf_classic.j2", "the classic ½x(1 + erf(x√½))", classic=True),
    ),
    _built_in("swish", "y = x * sigmoid(x)", aliases=["silu"]),
    _built_in("sigmoid", "y = 1 / (1 + exp(-x))"),
    _built_in("tanh", "y = tanh(x)"),
    _built_in("relu", "y = max(x, 0)", smooth=False),
    _built_in("relu6", "y = clamp(x, 0, 6)", smooth=False),
    _built_in("hard_sigmoid", "y = clamp(x + 3, 0, 6) / 6", smooth=False),
    _built_in("hard_swish", "y = x * clamp(x + 3, 0, 6) / 6", smooth=False),
]
