"""LiteRT, from the litert extra."""

import numpy as np
import pytest

import emit
from emit.conformance.conform import conform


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
