"""Prints the memory that each of four host devices needs for a model's steps, as XLA plans it. No weights are read."""

import argparse
from typing import Any

import jax
from tabulate import tabulate

import emit
from emit.backends import pjrt
from emit.mlir import bindings

STEPS: dict[str, dict[str, Any]] = {"train": {"batch": 8, "length": 128}, "decode": {"batch": 8, "cache_length": 1024}}
LAYOUTS: dict[str, dict[str, Any]] = {
    "One device": {},
    "`--data-parallel 4`": {"data_parallel": 4},
    "`--data-parallel 4 --shard-weights`": {"data_parallel": 4, "shard_weights": True},
    "`--tensor-parallel 4`": {"tensor_parallel": 4},
    "Two of each, and `--shard-weights`": {"data_parallel": 2, "tensor_parallel": 2, "shard_weights": True},
}


def megabytes(module: emit.Module) -> list[int]:
    """Of the arguments, and of all else. A result that takes a donated argument's place adds nothing."""
    stats = pjrt.compile_module(bindings.parse(module.text))[0].get_compiled_memory_stats()
    working = stats.temp_size_in_bytes + stats.output_size_in_bytes - stats.alias_size_in_bytes
    return [round(size / 1e6) for size in (stats.argument_size_in_bytes, working)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", nargs="?", default="openai-community/gpt2", help="a causal language model")
    source = parser.parse_args().source
    jax.config.update("jax_num_cpu_devices", 4)
    rows = [
        [name, *(size for step in STEPS for size in megabytes(emit.model(source, step=step, **STEPS[step], **layout)))]
        for name, layout in LAYOUTS.items()
    ]
    headers = ["MB on each device", *(f"`{step}`: {part}" for step in STEPS for part in ("arguments", "working"))]
    print(tabulate(rows, headers, tablefmt="github"))
