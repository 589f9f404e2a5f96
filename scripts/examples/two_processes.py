"""One data-parallel training step over two processes on this machine. Run it twice, as ranks 0 and 1."""

import argparse
from typing import Any

import jax
import numpy as np

import emit

CONFIG = {
    "model_type": "convnext", "image_size": 8, "patch_size": 2, "num_stages": 2, "hidden_sizes": [5, 7],
    "depths": [1, 1], "layer_scale_init_value": 1.0, "initializer_range": 0.3, "num_labels": 3,
}  # fmt: skip
BATCH = 4


def step(devices: int) -> dict[str, Any]:
    """Every process gives the whole batch, and works on its own part of it."""
    random = np.random.default_rng(0)
    inputs = emit.initial_weights(CONFIG, step="train", optimizer="sgd") | {
        "pixel_values": random.standard_normal((BATCH, 3, 8, 8), np.float32),
        "labels": random.integers(3, size=BATCH, dtype=np.int32),
        "learning_rate": np.float32(0.1),
    }
    return emit.run(emit.model(CONFIG, batch=BATCH, step="train", optimizer="sgd", data_parallel=devices), inputs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rank", type=int, choices=(0, 1))
    parser.add_argument("--port", type=int, default=29500)
    parser.add_argument("-o", "--output", help="an .npz file for the results")
    args = parser.parse_args()
    address = f"127.0.0.1:{args.port}"
    jax.distributed.initialize(
        address, 2, args.rank, cluster_detection_method="deactivate", coordinator_bind_address=address
    )
    results = step(2)
    print(f"rank {args.rank}: loss {results['loss']:.6f}")
    if args.output:
        np.savez(args.output, **results)
