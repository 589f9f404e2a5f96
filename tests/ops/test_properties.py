import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import ACTIVATIONS, DTYPES, NORMS, assert_close, random_inputs

import emit
from emit.ir.layout import Layout
from emit.ir.statements import Builder
from emit.ir.types import TensorType
from emit.ir.value import Value

pytestmark = pytest.mark.usefixtures("variant")

SIZES = st.sampled_from([2, 3, 5, 7, 1, 4, 13, 0])


def examples(percent):
    """A share of the profile's number, which --thorough raises."""
    return settings(max_examples=max(3, settings.default.max_examples * percent // 100))


def shapes(least, most=4, sizes=SIZES):
    square = st.builds(lambda size, rank: [size] * rank, st.sampled_from([2, 3]), st.integers(least, most))
    return st.one_of(st.lists(sizes, min_size=least, max_size=most), square).map(tuple)


MAPS = shapes(3, sizes=SIZES.filter(bool))
COMMON = st.fixed_dictionaries({
    "dtype": st.sampled_from(DTYPES),
    "target": st.sampled_from(["generic", "xla-cpu"]),
    "direction": st.sampled_from(["both", "backward", "forward"]),
    "residuals": st.booleans(),
})  # fmt: skip


@st.composite
def norm_cases(draw):
    op = draw(st.sampled_from(NORMS))
    shape = draw(shapes(1 if op in ("layer_norm", "rms_norm") else 2))
    case = {"op": op, "shape": shape, "eps": draw(st.sampled_from([1e-5, 1e-12, 0.5]))}
    case["affine"] = draw(st.sampled_from(["vector", "scale", "scalar", "none"]))
    if op in ("layer_norm", "rms_norm"):
        axes = draw(st.lists(st.integers(0, len(shape) - 1), min_size=1, unique=True))
        case["axes"] = [axis - len(shape) * draw(st.booleans()) for axis in axes]
    else:
        case["channels_last"] = draw(st.booleans())
        channels = shape[-1 if case["channels_last"] else 1]
    if op == "group_norm":
        case["groups"] = draw(st.sampled_from([n for n in range(1, max(channels, 1) + 1) if channels % n == 0]))
        case["spelling"] = draw(st.sampled_from(["reshape", "masked"]))
    if op == "batch_norm" and np.prod(shape) > channels:
        case["momentum"] = draw(st.sampled_from([None, 0.1, 1, 0]))
    if op == "channel_layer_norm":
        case["flat"] = draw(st.booleans())
    fits_dots = all(shape) and len(case.get("axes", [0])) == 1 and case["affine"] in ("vector", "scale")
    if op in ("layer_norm", "channel_layer_norm") and fits_dots and draw(st.booleans()):
        case["spelling"] = "dots"
    return case


@examples(150)
@given(norm_cases(), COMMON)
def test_norms_match_their_references(case, common):
    report = emit.check(**case, **common)
    assert report, str(report)


@examples(30)
@given(st.sampled_from(ACTIVATIONS), shapes(0), COMMON)
def test_activations_match_their_references(op, shape, common):
    report = emit.check(op, shape, **common)
    assert report, str(report)


def inputs_of(op, shape, **options):
    return random_inputs(emit.generate(op, shape, dtype="f64", direction="both", **options))


def run_op(op, inputs, direction="both", **options):
    """These identities are about the text alone, so it is evaluated and not compiled."""
    module = emit.generate(op, inputs["x"].shape, dtype="f64", direction=direction, **options)
    return emit.run(module, inputs, backend="numpy")


def assert_same(first, second):
    assert list(first) == list(second)
    for name in first:
        assert_close(first[name], second[name], 1e-10, floor=1)


identity = examples(8)


@identity
@given(MAPS)
def test_channel_ln_routes_agree(shape):
    inputs = inputs_of("channel_layer_norm", shape)
    first, *others = (run_op("channel_layer_norm", inputs, spelling=s) for s in ("transpose", "direct", "dots"))
    for other in others:
        assert_same(first, other)


@identity
@given(MAPS)
def test_channel_ln_is_row_layer_norm_under_the_permutation(shape):
    def rows(arrays):
        return {name: np.moveaxis(a, 1, -1) if a.ndim > 1 else a for name, a in arrays.items()}

    inputs = inputs_of("channel_layer_norm", shape)
    assert_same(rows(run_op("channel_layer_norm", inputs)), run_op("layer_norm", rows(inputs)))


@identity
@given(MAPS, st.randoms(use_true_random=False))
def test_the_permutations_adjoint_is_its_inverse(shape, random):
    merged, order = (*shape[:2], int(np.prod(shape[2:]))), tuple(random.sample(range(3), 3))
    graph = emit.Graph(dtype="f64")
    y = graph.parameter("x", shape).reshape(merged).transpose(order)
    x = np.random.default_rng(0).standard_normal(shape)
    assert (emit.run(graph.module(graph.gradients(y, dy=y)), [x])["grad.x"] == x).all()

    builder, layout = Builder(), Layout("rows", shape, merged, order)
    value = Value(builder, builder.argument("x", TensorType(shape, "f32")))
    assert layout.leave(layout.enter(value)).node is value.node


@identity
@given(MAPS)
def test_group_norm_with_c_groups_is_instance_norm(shape):
    inputs = inputs_of("instance_norm", shape)
    assert_same(run_op("group_norm", inputs, groups=shape[1]), run_op("instance_norm", inputs))


@examples(20)
@given(st.sampled_from([*NORMS, *ACTIVATIONS]), MAPS)
def test_residual_and_recomputing_backwards_agree(op, shape):
    options = {"groups": 1} if op == "group_norm" else {}
    inputs = inputs_of(op, shape, **options)
    saved = run_op(op, inputs, direction="forward", residuals=True, **options)
    with_residuals = run_op(op, inputs | saved, direction="backward", residuals=True, **options)
    assert_same(with_residuals, run_op(op, inputs, direction="backward", **options))
