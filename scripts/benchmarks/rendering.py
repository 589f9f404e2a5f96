"""Races making the text against having JAX lower the same pass."""

import gc
import itertools
import json
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np

import emit
from benchmarks import processes
from benchmarks.frameworks import Jax
from benchmarks.networks import inputs_for, jax_gradient, jax_train_step, trained
from benchmarks.timing import Contestant, Race, race
from emit.mlir.program import read_program

_GEN = "from emit.cli import main; main('gen layer_norm --shape 8x197x768 --direction backward'.split())"
_EXPORT = """
import jax
def f(x, gamma, beta):
    xc = x - x.mean(-1, keepdims=True)
    return xc * jax.lax.rsqrt((xc * xc).mean(-1, keepdims=True) + 1e-5) * gamma + beta
x, p = jax.ShapeDtypeStruct((8, 197, 768), "float32"), jax.ShapeDtypeStruct((768,), "float32")
print(jax.jit(lambda x, g, b, dy: jax.vjp(f, x, g, b)[1](dy)).lower(x, p, p, x).as_text())
"""
_LLAMA_70B = {
    "model_type": "llama", "vocab_size": 128256, "hidden_size": 8192, "intermediate_size": 28672,
    "num_hidden_layers": 80, "num_attention_heads": 64, "num_key_value_heads": 8, "max_position_embeddings": 8192,
    "rope_theta": 500000.0, "rms_norm_eps": 1e-5,
}  # fmt: skip
_STEPS_OF_70B = {
    "decode": "--batch 8 --cache-length 8192 --dtype bf16 --weights bf16 --tensor-parallel 8",
    "train": "--batch 64 --length 8192 --dtype bf16 --tensor-parallel 8 --data-parallel 8 --shard-weights",
}


def races(rounds: int) -> Iterator[Race]:
    sizes = itertools.count(700)  # A new shape every time, so that no cache answers.

    def lower_norm() -> str:
        width = next(sizes)
        x, p = (jax.ShapeDtypeStruct(shape, np.float32) for shape in ((8, 197, width), (width,)))
        backward = jax.jit(lambda *a: jax.vjp(Jax(False).norm, *a[:3])[1](a[3]))
        return str(backward.lower(x, p, p, x).as_text())

    ours = Contestant(lambda: emit.generate("layer_norm", (8, 197, next(sizes)), direction="backward"))
    yield race("warm generate, LayerNorm backward", {"ours": ours, "jax": Contestant(lower_norm)}, rounds)

    cold = {"ours": Contestant(lambda: _python(_GEN)), "jax": Contestant(lambda: _python(_EXPORT))}
    yield race("cold gen, LayerNorm backward", cold, max(rounds // 3, 1))

    weights, batches = inputs_for("convnext-tiny")[0], itertools.count(2)

    def lower_network() -> str:
        batch = next(batches)
        data = (
            jax.ShapeDtypeStruct((batch, 3, 224, 224), np.float32),
            jax.ShapeDtypeStruct((batch,), np.int32),
        )
        gradient = jax.jit(jax_gradient("convnext-tiny", Jax(False), list(weights)))
        return str(gradient.lower(list(weights.values()), *data).as_text())

    ours = Contestant(lambda: emit.model("convnext-tiny", batch=next(batches), step="grad"))
    yield race("ConvNeXt-T gradient", {"ours": ours, "jax": Contestant(lower_network)}, max(rounds // 3, 1))
    yield resnet_race(max(rounds // 6, 1))


def resnet_race(rounds: int) -> Race:
    *parameters, _ = emit.model("resnet-50").inputs
    specs = {spec.name: jax.ShapeDtypeStruct(spec.shape, np.float32) for spec in parameters}
    weights, scalar, batches = trained(specs), jax.ShapeDtypeStruct((), np.float32), itertools.count(2)
    running = {name: spec for name, spec in specs.items() if name not in weights}

    def lower() -> str:
        batch = next(batches)
        data = jax.ShapeDtypeStruct((batch, 3, 224, 224), np.float32), jax.ShapeDtypeStruct((batch,), np.int32)
        step = jax.jit(jax_train_step(list(running)), donate_argnums=0)
        return str(step.lower((weights, running, weights, weights, scalar), scalar, *data).as_text())

    ours = Contestant(lambda: emit.model("resnet-50", batch=next(batches), step="train"))
    return race("ResNet-50 AdamW step", {"ours": ours, "jax": Contestant(lower)}, rounds)


def _python(code: str) -> str:
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True).stdout


def _llama_70b(step: str, folder: Path) -> str:
    """The whole command, in a new process each time."""
    config, output = folder / "config.json", folder / "step.mlir"
    config.write_text(json.dumps(_LLAMA_70B), encoding="utf-8")
    words = ["model", str(config), "--step", step, *_STEPS_OF_70B[step].split(), "-o", str(output)]
    costs = [processes.stablehlo_emit(*words) for _ in range(3)]
    read_program(output)  # It raises unless the verifier passes.
    seconds, peak = np.median([cost.seconds for cost in costs]), max(cost.peak_bytes for cost in costs)
    return f"{seconds:.2f} s, {peak / 1e6:.0f} MB at peak, {output.stat().st_size / 1e3:.0f} KB, verified"


def sizes() -> Iterator[tuple[str, Any]]:
    for name, code in (("cold gen", _GEN), ("the JAX script", _EXPORT)):
        cost = processes.python("-c", code)
        yield f"Peak memory of {name}", cost.verdict(f"{cost.peak_bytes / 1e6:.0f} MB")
    for step in _STEPS_OF_70B:
        with tempfile.TemporaryDirectory() as folder:
            yield f"Llama 70B {step} step, cold", _llama_70b(step, Path(folder))
    yield (
        "ConvNeXt-T AdamW step, batch 4",
        f"{len(emit.model('convnext-tiny', batch=4, step='train').text) / 1e3:.0f} KB",
    )
    gc.freeze()  # Or the collector's walks over JAX's and PyTorch's objects would count as our time.
    for depth in (12, 60, 120):
        config = {"model_type": "vit", "num_hidden_layers": depth, "num_labels": 1000}
        seconds = []
        for _ in range(7):
            start = time.perf_counter()
            text = emit.model(config, batch=4, step="grad").text
            seconds.append(time.perf_counter() - start)
        tracemalloc.start()
        emit.model(config, batch=4, step="grad")
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        figures = f"{np.median(seconds) * 1e3:.0f} ms, {peak / 1e6:.1f} MB allocated, {len(text) / 1e3:.0f} KB"
        yield f"ViT-B gradient, {depth} layers", figures
