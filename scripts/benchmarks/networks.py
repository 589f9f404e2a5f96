"""Races the gradients of whole networks."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import jax
import numpy as np
from jaxlib.mlir.dialects import stablehlo

import emit
from benchmarks.frameworks import JAX_STYLES, NETWORKS, Torch
from benchmarks.timing import Contestant, Race, from_jax, from_module, race, require_agreement
from emit.mlir import bindings

BATCHES = {"convnext-tiny": 4, "vit-tiny": 8}


def inputs_for(preset: str) -> tuple[dict[str, Any], Any, Any]:
    """Weights, images and labels. Layer scales are 1, or the blocks would hardly count in the comparison."""
    random, batch = np.random.default_rng(0), BATCHES[preset]
    weights = {n: np.ones_like(w) if "layer_scale" in n else w for n, w in emit.initial_weights(preset).items()}
    images = random.standard_normal((batch, 3, 224, 224), np.float32)
    return weights, images, random.integers(1000, size=batch, dtype=np.int32)


def jax_gradient(preset: str, style: Any, names: list[str]) -> Any:
    def loss(weights: list[Any], *data: Any) -> Any:
        return NETWORKS[preset](style, dict(zip(names, weights, strict=True)), *data)

    return jax.value_and_grad(loss)


def races(rounds: int, device: str, torch: Torch | None) -> Iterator[Race]:
    for preset, batch in BATCHES.items():
        weights, images, labels = inputs_for(preset)
        targets = ("xla-cpu", "generic") if device == "cpu" else ("generic",)
        modules = {target: emit.model(preset, batch=batch, step="grad", target=target) for target in targets}
        inputs = {**weights, "pixel_values": images, "labels": labels}
        contestants = {target: from_module(module, inputs, device) for target, module in modules.items()}
        for name, style in JAX_STYLES.items():
            gradient = jax_gradient(preset, style, list(weights))
            contestants[name] = from_jax(gradient, [list(weights.values()), images, labels], device)
        if torch:
            contestants["pytorch"] = Contestant(partial(_torch_gradient, torch, preset, weights, images, labels))
        contestants["limit"] = _products_alone(modules[targets[0]], device)
        work = f"{preset} gradient, batch {batch}"
        require_agreement(work, contestants)
        contestants["limit"].run()
        yield race(work, contestants, max(rounds // 5, 1), warm=False)


def _torch_gradient(f: Torch, preset: str, weights: dict[str, Any], *data: Any) -> list[Any]:
    leaves = {name: f.torch.from_numpy(weight).requires_grad_() for name, weight in weights.items()}
    loss = NETWORKS[preset](f, leaves, *map(f.torch.from_numpy, data))
    return [loss.detach(), *f.torch.autograd.grad(loss, list(leaves.values()))]


def _products_alone(module: emit.Module, device: str) -> Contestant:
    """The module's matrix products, each as a plain [batch, m, k] × [batch, k, n] on its own."""
    parsed = bindings.parse(module.text)
    counts = Counter(_product_sizes(bindings.entry(parsed), bindings.functions(parsed)))
    runs = []
    for (batch, m, k, n), count in counts.items():
        operands = [np.ones((batch, *sides)[batch == 1 :], np.float32) for sides in ((m, k), (k, n))]
        runs += [from_jax(jax.numpy.matmul, operands, device).run] * count
    return Contestant(lambda: sum(run().size for run in runs))


def _product_sizes(function: Any, functions: dict[str, Any]) -> Iterator[tuple[int, int, int, int]]:
    for op in (each.operation for each in bindings.body(function).operations):
        if op.name == "func.call":
            yield from _product_sizes(functions[op.attributes["callee"].value], functions)
        elif op.name == "stablehlo.dot_general":
            dims = stablehlo.DotDimensionNumbers(op.attributes["dot_dimension_numbers"])
            left, right = (np.array(operand.type.shape) for operand in op.operands)
            batch, k = (
                left[list(axes)].prod() for axes in (dims.lhs_batching_dimensions, dims.lhs_contracting_dimensions)
            )
            m, n = (int(shape.prod() // (batch * k)) for shape in (left, right))
            if min(m, n) > 2:  # The others are a norm's sums.
                yield int(batch), m, int(k), n
