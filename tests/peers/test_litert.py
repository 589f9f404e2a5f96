"""LiteRT, from the litert extra."""

import numpy as np
import pytest
from support import assert_close, each, random_inputs

import emit
from emit.conformance.conform import conform
from emit.models.architecture import architectures
from emit.ops.registry import find


def test_litert_runs_ops_and_a_model():
    report = conform(
        "litert", select=["layer_norm/*_f32/plain-2x3x16", "gelu/forward_f32/sigmoid-3x5", "vit/forward_f32/*"]
    )
    assert report.counts["pass"] == len(report.tests) == 5


def test_what_litert_cannot_convert_is_refused_and_the_next_module_runs():
    unknown = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = stablehlo.custom_call @nowhere(%x) : (tensor<2xf32>) -> tensor<2xf32>
      return %y : tensor<2xf32>
    }"""
    x = emit.run(emit.generate("relu", 2), [np.float32([-1, 2])], backend="litert")["y"]
    with pytest.raises(emit.BackendError, match="LiteRT cannot"):
        emit.run(unknown, [x], backend="litert")
    assert emit.run(emit.generate("relu", 2), [x - 1], backend="litert")["y"].tolist() == [0, 1]


@pytest.mark.filterwarnings("ignore:litert has no composite")
@each([
    *({"op": "attention", **sample} for sample in find("attention").samples),
    {"op": "attention", "shape": (1, 3, 8), "heads": 2, "kv_heads": 1, "key_length": 7, "mask": "boolean"},
    {"op": "group_norm", "shape": (2, 6, 3, 5), "groups": 2},
])  # fmt: skip
def test_literts_own_kernels_give_our_results(case):
    plain = emit.generate(**case)
    inputs = random_inputs(plain)
    if "mask" in inputs:  # The last key is hidden and holds NaN, and the first query of a 3-D mask sees nothing.
        seen = np.random.default_rng(0).random(inputs["mask"].shape) < 0.7
        seen[..., -1] = seen[0, 0] = False
        inputs["mask"] = np.where(seen, inputs["mask"], -np.inf) if case["mask"] == "additive" else seen
        inputs["k"][..., -1, :] = inputs["v"][..., -1, :] = np.nan
    got = emit.run(emit.generate(**case, composites="litert"), inputs, backend="litert")
    assert_close(got["y"], emit.run(plain, inputs, backend="numpy")["y"], 1e-5)


@pytest.mark.parametrize(("family", "step"), [("llama", "forward"), ("llama", "decode"), ("gpt2", "prefill")])
def test_literts_attention_kernel_in_a_model(family, step):
    config = {"model_type": family, **architectures()[family].sample}
    assert "odml.scaled_dot_product_attention" in emit.model(config, step=step, batch=2, composites="litert").text
    report = emit.check_model(config, step=step, batch=2, composites="litert", backend="litert")
    assert report, str(report)


def test_loops_that_read_outer_values_run():
    report = conform("litert", select=["attention/*_f32/blocked-*", "cache_write/*_f32/*-2x3x5x4-*"])
    assert report.counts["pass"] == len(report.tests) > 1
