"""quantize and dequantize: known values, and that `check` and `prove` tell a wrong one."""

import ml_dtypes
import numpy as np
import pytest
from support import each, thorough

import emit
from emit.ops.quantization import OPS

pytestmark = pytest.mark.usefixtures("variant")
INF, NAN = np.inf, np.nan
SAMPLES = [{"op": op.name, **sample} for op in OPS for sample in op.samples]
same = np.testing.assert_array_equal


def quantized(x, *shared, backend="pjrt", **options):
    module = emit.generate("quantize", np.shape(x), **options)
    given = [np.asarray(values, type) for values, type in zip(shared, (np.float32, np.int8), strict=False)]
    return emit.run(module, [np.float32(x), *given], backend=backend)


@pytest.mark.parametrize("backend", ["pjrt", thorough("iree")])
@pytest.mark.parametrize(
    ("levels", "x", "shared", "y"),
    [
        ("int8", [0.5, 1.5, 2.5, -2.5], [1], [0, 2, 2, -2]),
        # The zero point is added after the rounding, and before the clamp.
        ("int8", [120, -135, 0.5], [1, 11], [127, -124, 11]),
        ("int8", [INF, -INF, NAN], [1, 11], [127, -128, 11]),
        # 61.5 times the rounded 1/41 is below 1.5.
        ("int8", [20.5, 61.5, 102.5, 143.5], [41], [0, 2, 2, 4]),
        ("int8", [0, 1, -1, NAN], [0], [0, 127, -128, 0]),
        ("int4", [7.5, -8.5, -9, 6.5], [1], [7, -8, -8, 6]),
        ("fp8", [17, 19, 2.0**-10, 3 * 2.0**-10, 465, -INF, NAN], [1], [16, 20, 0, 2.0**-8, 448, -448, NAN]),
    ],
)
def test_known_levels(levels, x, shared, y, backend):
    got = quantized(x, *shared, levels=levels, zero_point=len(shared) > 1, backend=backend)["y"]
    same(got.astype(float), y)


def test_absmax_keeps_a_row_of_zeros_and_passes_nan_on_in_the_scale():
    results = quantized([[0, 0], [-254, 5], [NAN, 1], [INF, 1]], axis=0, absmax=True)
    same(results["y"][:2], [[0, 0], [-127, 2]])
    same(results["scale"], [0, 2, NAN, INF])
    restored = emit.run(emit.generate("dequantize", "4x2", axis=0), list(results.values()))["y"]
    same(restored, [[0, 0], [-254, 4], [NAN, NAN], [NAN, NAN]])


def test_the_last_group_may_be_short():
    results = quantized([[7, 3.5, -14, 1, 70]], levels="int4", group_size=2, absmax=True)
    same(results["y"], [[7, 4, -7, 0, 7]])
    same(results["scale"], [[1, 2, 10]])


def test_dequantize_does_not_wrap_around():
    inputs = [np.int8([127, -128]), np.float32([0.5, 0.5]), np.int8([-128, 127])]
    same(emit.run(emit.generate("dequantize", 2, axis=0, zero_point=True), inputs)["y"], [127.5, -127.5])


def test_a_graph_takes_fp8_from_one_op_to_the_next():
    graph = emit.Graph()
    levels, scale = graph.op("quantize", graph.input("x", (1, 3)), levels="fp8", axis=0, absmax=True)
    y = graph.op("dequantize", levels, scale, levels="fp8", axis=0)
    results = emit.run(graph.module({"y": y, "levels": levels}), [np.float32([[896, 34, -1]])])
    same(results["y"], [[896, 32, -1]])
    assert results["levels"].dtype == ml_dtypes.float8_e4m3fn


def test_a_graph_takes_fp8_weights():
    graph = emit.Graph()
    y = graph.dequantize(graph.parameter("w", 2, "f8E4M3FN"), graph.full((), 0.5), levels="fp8")
    same(emit.run(graph.module({"y": y}), [np.array([448, -3], ml_dtypes.float8_e4m3fn)])["y"], [224, -1.5])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"levels": "fp8", "zero_point": True}, "fp8 has no zero point"),
        ({"absmax": True, "zero_point": True}, "symmetric"),
        ({"axis": 2}, "axis"),
        ({"shape": "4,C", "group_size": 2}, "static"),
        ({"shape": "B,5", "group_size": 2}, "divide"),
        ({"direction": "backward"}, "forward only"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(emit.EmitError, match=words):
        emit.generate("quantize", **{"shape": "4x6", **options})


@pytest.mark.thorough
@pytest.mark.parametrize("backend", ["iree", "interpreter"])
@each(SAMPLES)
def test_every_sample_on_other_back_ends(case, backend):
    report = emit.check(**case, backend=backend)
    assert report, str(report)


@pytest.mark.parametrize(
    ("options", "old", "new"),
    [
        ({}, "round_nearest_even", "round_nearest_afz"),
        ({"absmax": True}, "round_nearest_even", "round_nearest_afz"),
        ({}, "dense<-128.0>", "dense<-127.0>"),
        (
            {},
            "%ratio = stablehlo.divide %x,",
            "%inverse = stablehlo.divide %one, %one_or_scale_b : tensor<4x16xf32>\n"
            "%ratio = stablehlo.multiply %x, %inverse : tensor<4x16xf32> //",
        ),
        ({"levels": "fp8"}, "dense<448.0>", "dense<240.0>"),
    ],
)
def test_check_fails_a_wrong_quantize(options, old, new, tmp_path):
    text = str(emit.generate("quantize", "4x16", **options))
    assert old in text
    (wrong := tmp_path / "wrong.mlir").write_text(text.replace(old, new))
    assert not emit.check("quantize", "4x16", **options, file=wrong, kinds="halfway,large")


@each(
    [
        {"op": "quantize", "shape": "2x3", "levels": "int4", "group_size": 2, "zero_point": True},
        {"op": "quantize", "shape": "2", "levels": "fp8", "absmax": True},
        {"op": "dequantize", "shape": "2x3", "levels": "fp8", "axis": 1},
        {"op": "dequantize", "shape": "768x768", "group_size": 32, "zero_point": True},
    ]
)
def test_proofs(case):
    report = emit.prove(**case)
    assert report, str(report)


@pytest.mark.parametrize(
    ("levels", "old", "new", "verdict"),
    [
        ("int8", "dense<-128.0>", "dense<-127.0>", "refuted"),
        ("int8", "stablehlo.divide", "stablehlo.multiply", "refuted"),
        ("fp8", "dense<448.0>", "dense<240.0>", "refuted"),
        # What a conversion makes of a value that does not fit is the back end's choice.
        ("int8", "dense<127.0>", "dense<128.0>", "undecided"),
        ("fp8", "dense<448.0>", "dense<480.0>", "undecided"),
        ("int8", "round_nearest_even", "abs", "undecided"),
        ("int8", "round_nearest_even", "round_nearest_afz", "undecided"),
    ],
)
def test_a_wrong_quantize_is_not_proved(levels, old, new, verdict):
    text = str(emit.generate("quantize", 1, levels=levels))
    assert old in text
    assert emit.prove_pair(text.replace(old, new), None, "quantize", levels=levels).verdict == verdict


def test_no_gradient_is_proved_through_a_rounding():
    def unary(body):
        return f"func.func @main({body} : tensor<2xf32>\n return %y : tensor<2xf32> }}"

    forward = unary("%x: tensor<2xf32>) -> tensor<2xf32> { %y = stablehlo.round_nearest_even %x")
    backward = unary("%x: tensor<2xf32>, %dy: tensor<2xf32>) -> tensor<2xf32> { %y = stablehlo.subtract %dy, %dy")
    assert "round_nearest_even" in emit.prove_pair(forward, backward).reason
