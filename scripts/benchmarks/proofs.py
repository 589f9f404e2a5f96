"""What `prove` costs at real sizes. Each proof is a process of its own, so that imports and peak memory count."""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from real_sizes import HEADLINE

from benchmarks import processes

HEADERS = ("prove", "Target", "Verdict", "Seconds", "GiB")
_TARGETS = ("generic", "xla-cpu")
# A config that leaves a size out has the base model's. Texts are 128 tokens long.
NETWORKS: dict[str, str | dict[str, Any]] = {
    "ConvNeXt-T": "convnext-tiny",
    "ViT-B/16": {"model_type": "vit", "num_labels": 1000},
    "DINOv2-B/14": {"model_type": "dinov2", "patch_size": 14, "image_size": 518, "num_labels": 1000},
    "ResNet-50": "resnet-50",
    "EfficientNet-B0": "efficientnet-b0",
    "Llama 7B": {"model_type": "llama"},
    "GPT-2": {"model_type": "gpt2"},
    "BERT-base": {"model_type": "bert", "architectures": ["BertForMaskedLM"]},
}


def _proof(*arguments: str) -> tuple[str, str, str]:
    cost = processes.stablehlo_emit("prove", *arguments)
    return cost.verdict("proved"), f"{cost.seconds:.1f}", f"{cost.peak_bytes / 2**30:.2f}"


def _layers() -> Iterator[tuple[str, ...]]:
    for name, case in HEADLINE.items():
        options = {f"--{key.replace('_', '-')}": value for key, value in case.items() if key != "op"}
        flags = [flag if value is True else f"{flag}={value}" for flag, value in options.items()]
        for target in _TARGETS:
            yield f"{name}, {case['shape']}", target, *_proof(case["op"], *flags, "--target", target)


def _networks() -> Iterator[tuple[str, ...]]:
    with tempfile.TemporaryDirectory() as folder:
        for name, source in NETWORKS.items():
            if isinstance(source, dict):
                (path := Path(folder) / "config.json").write_text(json.dumps(source), encoding="utf-8")
            for target in _TARGETS:
                subject = source if isinstance(source, str) else str(path)
                yield f"{name}, batch 8", target, *_proof(subject, "--batch", "8", "--target", target)


def rows() -> Iterator[tuple[str, ...]]:
    yield from _layers()
    yield from _networks()
