"""A small Llama's train and decode steps on four devices, two in each of two processes. Run it as ranks 0 and 1."""

import argparse
from typing import Any

import jax
import numpy as np

import emit

CONFIG = {
    "model_type": "llama", "vocab_size": 13, "hidden_size": 12, "intermediate_size": 20, "num_hidden_layers": 1,
    "num_attention_heads": 8, "num_key_value_heads": 4, "head_dim": 6, "initializer_range": 0.3,
}  # fmt: skip
SPLIT = {"data_parallel": 2, "tensor_parallel": 2, "shard_weights": True}


def train(config: dict[str, Any], **options: Any) -> dict[str, Any]:
    """Every process gives the whole of each input, and gets the whole of each result."""
    options = {"step": "train", "batch": 4, "length": 5, "optimizer": "sgd", **options}
    ids = np.random.default_rng(0).integers(config["vocab_size"], size=(4, 5), dtype=np.int32)
    is_token = np.arange(5) < np.array([[5], [2], [4], [5]])
    data = {
        "input_ids": ids,
        "attention_mask": is_token.astype(np.int32),
        "labels": np.where(is_token, ids, -100),
        "learning_rate": np.float32(0.1),
    }
    return emit.run(emit.model(config, **options), emit.initial_weights(config, **options) | data)


def decode(config: dict[str, Any], **options: Any) -> dict[str, Any]:
    """Three greedy tokens a row. The weights and the cache stay split between the steps."""
    options = {"step": "decode", "batch": 4, "cache_length": 6, **options}
    step = emit.Executable(emit.model(config, **options))
    shapes: dict[str, Any] = {spec.name: spec.shape for spec in step.inputs if spec.name.startswith("cache.")}
    caches = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    held: dict[str, Any] = step.put(emit.initial_weights(config, **options) | caches)
    tokens = np.arange(4, dtype=np.int32)[:, None]
    for position in range(3):
        held |= step.run(held | {"input_ids": tokens, "positions": np.full_like(tokens, position)})
        tokens = held["logits"].get().argmax(1, keepdims=True).astype(np.int32)
    return {spec.name: held[spec.name].get() for spec in step.outputs}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rank", type=int, choices=(0, 1))
    parser.add_argument("--port", type=int, default=29500)
    parser.add_argument("-o", "--output", help="an .npz file for the results")
    args = parser.parse_args()
    address = f"127.0.0.1:{args.port}"
    jax.config.update("jax_num_cpu_devices", 2)
    jax.distributed.initialize(
        address, 2, args.rank, cluster_detection_method="deactivate", coordinator_bind_address=address
    )
    results = train(CONFIG, **SPLIT) | decode(CONFIG, **SPLIT)
    print(f"rank {args.rank}: loss {results['loss']:.6f}, next tokens {results['logits'].argmax(1)}")
    if args.output:
        np.savez(args.output, **results)
