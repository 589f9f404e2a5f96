"""What `diff` costs on ViT-Ti: time and memory for a pass, and runs of the back end to find a fault in its gradient."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from planted_faults import FAULTS, backend, bad_fusion

import emit
from benchmarks import processes

HEADERS = ("diff of ViT-Ti, batch 1", "Verdict", "Seconds", "Cost")
# Only a backward pass has these fusions. That of three ops is in no piece, so it takes bisection.
_GRADIENT_FAULTS = {
    **{name: FAULTS[name][0] for name in ("coarse rsqrt", "dropped tail", "narrow accumulator")},
    "two fused ops": backend(bad_fusion("dot_general", "subtract")),
    "three fused ops": backend(bad_fusion("dot_general", "subtract", "multiply")),
}


def _command(dtype: str) -> tuple[str, ...]:
    """In a process of its own, so that imports and peak memory count."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "forward.mlir"
        path.write_text(emit.model("vit-tiny", dtype=dtype).text, encoding="utf-8")
        cost = processes.stablehlo_emit("diff", path)
    return f"forward {dtype}, PJRT", cost.verdict("pass"), f"{cost.seconds:.1f}", f"{cost.peak_bytes / 2**30:.2f} GiB"


def rows() -> Iterator[tuple[str, ...]]:
    yield from map(_command, ("f32", "bf16"))
    gradient = emit.model("vit-tiny", step="grad")
    for name, faulty in _GRADIENT_FAULTS.items():
        start = time.perf_counter()
        report = emit.diff(gradient, backend=faulty)
        verdict = ", ".join(each.op.partition(".")[2] for each in report.culprit) or report.outcome
        yield f"grad f32, {name}", verdict, f"{time.perf_counter() - start:.1f}", f"{report.runs} runs"
