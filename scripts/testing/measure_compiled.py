"""Proves what XLA makes of our modules, and prints each verdict with its CPU seconds. Compiling is not counted."""

import argparse
import resource
import time
from collections import Counter
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import partial
from itertools import product
from typing import Any

import hand_sharded

import emit
from emit.layer.request import make_request
from emit.models.architecture import architectures
from emit.models.request import make_model_request
from emit.ops.registry import BUILT_IN

Subjects = Iterator[tuple[str, Callable[[], emit.Module | tuple[str, str]]]]

_ACTIVATION_SHAPE = (3, 40)
_NEVER_NEGATIVE = ("optimizer.v.", "optimizer.step")  # Otherwise Adam may divide by 0, or take a root of less.


def ops() -> Subjects:
    for op, dtype in product(BUILT_IN, ("f32", "bf16")):
        sample = {
            **op.samples[0],
            **({"shape": _ACTIVATION_SHAPE} if op.family == "activation" else {}),
            "dtype": dtype,
        }
        for direction in make_request(op.name, **sample).directions:
            yield f"{op.name}/{direction}_{dtype}", partial(emit.generate, op.name, direction=direction, **sample)


def models() -> Subjects:
    for name, architecture in architectures().items():
        config = {"model_type": name, **architecture.sample}
        for step in make_model_request(config).steps if architecture.sample else ():
            if step in ("forward", "grad", "decode"):
                yield f"{name}/{step}", partial(emit.model, config, batch=2, step=step)


def large() -> Subjects:
    yield "vit-tiny/grad", partial(emit.model, "vit-tiny", step="grad")
    yield "resnet-50/grad", partial(emit.model, "resnet-50", step="grad")
    yield "SmolLM2-135M/decode", partial(emit.model, "HuggingFaceTB/SmolLM2-135M-Instruct", step="decode")


def partitioned() -> Subjects:
    config = {"model_type": "llama", **architectures()["llama"].sample, "num_hidden_layers": 1}
    config |= {"hidden_size": 16, "num_attention_heads": 4, "num_key_value_heads": 4, "intermediate_size": 16}
    meshes = ((2, 1), (4, 1), (1, 2), (1, 4), (2, 2))
    for step, (data, tensor) in product(("forward", "grad", "train", "decode"), meshes):
        options: dict[str, Any] = {"step": step, "batch": 4, "data_parallel": data, "tensor_parallel": tensor}
        yield f"llama/{step}/data {data}, tensor {tensor}", partial(emit.model, config, **options)


def by_hand() -> Subjects:
    for (name, pair), devices in product((hand_sharded.RIGHT | hand_sharded.WRONG).items(), (2, 8, 64)):
        yield f"{name}/{devices} devices", partial(pair, devices)


GROUPS = {"ops": ops, "models": models, "large": large, "partitioned": partitioned, "by-hand": by_hand}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("group", choices=GROUPS)
    parser.add_argument("globs", nargs="*", default=["*"], help="of names, such as '*_bf16'")
    parser.add_argument("--timeout", type=float, default=600)
    arguments = parser.parse_intermixed_args()
    verdicts: Counter[str] = Counter()
    for name, make in GROUPS[arguments.group]():
        if any(fnmatch(name, glob) for glob in arguments.globs):
            subject = make()
            start = time.process_time()  # XLA works in another process.
            if isinstance(subject, tuple):
                report = emit.equiv(*subject, timeout=arguments.timeout)
            else:
                assume = {spec.name: (0, None) for spec in subject.inputs if spec.name.startswith(_NEVER_NEGATIVE)}
                report = emit.equiv(subject, compiled=True, timeout=arguments.timeout, assume=assume)
            verdicts[report.verdict] += 1
            why = [report.step, report.reason, *report.notes] if not report else []
            print(
                f"{name}: {report.verdict}, {time.process_time() - start:.1f} s",
                *filter(None, why),
                sep="; ",
                flush=True,
            )
    print(dict(verdicts), f"at most {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
