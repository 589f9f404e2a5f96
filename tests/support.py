"""What several test files share."""

import json
from pathlib import Path

import numpy as np
import pytest

import emit
from emit.arrays.types import stored_as
from emit.layer.request import make_request
from emit.models.architecture import architectures
from emit.ops.registry import BUILT_IN

ROOT = Path(__file__).parent.parent
DTYPES = ("f32", "f16", "bf16", "f64")
ACTIVATIONS = [op.name for op in BUILT_IN if op.family == "activation"]
NORMS = [op.name for op in BUILT_IN if op.family == "norm"]
CASES = [
    {"op": op.name, "spelling": spelling.name, **sample}
    for op in BUILT_IN
    for spelling in op.spellings
    for sample in op.samples
    if spelling.applies((request := make_request(op.name, **sample)).shape, request.dtype, request.options)
]
ONE_PER_SPELLING = list({(case["op"], case["spelling"]): case for case in reversed(CASES)}.values())[::-1]
SMALL_MODELS = {
    name: json.loads((ROOT / "golden" / "models" / f"{name}.json").read_text())
    for name in ("convnext", "vit", "dinov2")
}
BATCH_NORM_MODELS = {
    name: json.loads((ROOT / "golden" / "models" / f"{name}.json").read_text()) for name in ("resnet", "efficientnet")
}


def sample(name, **changes):
    """An architecture's small config. Llama's serves for those of its relatives that have none."""
    return {"model_type": name, **(architectures()[name].sample or architectures()["llama"].sample), **changes}


def directions(case):
    """Those that the op has. One with no gradient has only the first."""
    return make_request(**case).directions


def widest(case):
    """In the direction that gives every result."""
    return case | {"direction": directions(case)[-1]}


def each(cases, by_default=None):
    """Those that are not in `by_default` run only with --thorough."""
    cases = [case if by_default is None or case in by_default else thorough(case) for case in cases]
    return pytest.mark.parametrize(
        "case", cases, ids=lambda case: "-".join(str(v).replace(" ", "") for v in case.values())
    )


def thorough(*values):
    """Parameters that run only with --thorough, so that the default run stays short on a slow machine."""
    return pytest.param(*values, marks=pytest.mark.thorough)


def random_inputs(module, seed=0):
    """Ordinary values for every argument. Those with "var" in their names are positive, and labels are 0 or 1."""
    random, inputs = np.random.default_rng(seed), {}
    for spec in module.inputs:
        values = random.integers(2, size=spec.shape) if spec.dtype == "i32" else random.standard_normal(spec.shape)
        inputs[spec.name] = stored_as(np.exp(values) if "var" in spec.name else values, spec.dtype)
    return inputs


def run_op(op, inputs, **options):
    """Both directions, on arrays whose first gives the shape and dtype."""
    first = next(iter(inputs.values()))
    options = {"shape": first.shape, "dtype": first.dtype, "direction": "both", **options}
    return emit.run(emit.generate(op, **options), inputs)


def assert_close(got, want, share=1e-12, floor=0):
    """Within a share of the largest value."""
    got, want = np.asarray(got, np.float64), np.asarray(want, np.float64)
    assert got.shape == want.shape
    assert np.abs(got - want).max(initial=0) <= share * max(np.abs(want).max(initial=0), floor)


def assert_refused(outcome, *words):
    assert (outcome.status, outcome.out) == (2, "")
    assert outcome.err.count("error:") == 1
    assert "Traceback" not in outcome.err
    for word in words:
        assert word in outcome.err
