"""What each form of `--weights` costs and loses: bytes, the peak memory of `complete`, and divergence from f32."""

from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

import emit
from benchmarks import processes
from benchmarks.decoding import MODEL, TEXT, divergence
from benchmarks.tables import markdown

_HEADERS = ("Weights", "MB", "Peak MB of complete", "1.5 × weights + 500", "Mean KL from f32", "Same next token")
_FORMS = ("f32", "bf16", "f16", "int8", "int4")


def _logits(weights: str, ids: Any) -> tuple[Any, int]:
    """At every position of the text, and the size of the weights."""
    arrays = emit.pretrained_weights(MODEL, weights=weights)
    module = emit.model(MODEL, length=ids.shape[1], weights=weights, target="xla-cpu")
    results = emit.run(module, arrays | {"input_ids": ids, "attention_mask": np.ones_like(ids)})
    return results["logits"][0], sum(array.nbytes for array in arrays.values())


def _rows() -> Iterator[tuple[str, ...]]:
    from transformers import AutoTokenizer

    ids = np.array([AutoTokenizer.from_pretrained(MODEL)(TEXT)["input_ids"]], np.int32)
    results = {weights: _logits(weights, ids) for weights in _FORMS}
    want, _ = results["f32"]
    for weights, (got, size) in results.items():
        cost = processes.stablehlo_emit("complete", MODEL, "--prompt", "The capital of France is", "--weights", weights)
        same = int((got.argmax(-1) == want.argmax(-1)).sum())
        yield (
            weights,
            f"{size / 1e6:.0f}",
            cost.verdict(f"{cost.peak_bytes / 1e6:.0f}"),
            f"{1.5 * size / 1e6 + 500:.0f}",
            f"{divergence(want, got):.2g}",
            f"{same} of {len(got)}",
        )


def report() -> str:
    if not find_spec("transformers"):
        return "The stored weights are skipped: they need the peers extra."
    return markdown(list(_rows()), _HEADERS)
