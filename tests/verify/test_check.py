"""check and sweep must fail on wrong modules, and say where."""

import json
import re

import jax
import numpy as np
import pytest
from support import assert_refused

import emit
from emit.verify import bounds


def mutated(path, text, old, new):
    changed = re.sub(old, new, text, count=1)
    assert changed != text
    path.write_text(changed)


def exported(function, *shapes):
    return jax.jit(function).lower(*(jax.ShapeDtypeStruct(shape, np.float32) for shape in shapes)).as_text()


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
@pytest.mark.parametrize(
    ("old", "new", "failing"),
    [
        (r"stablehlo.subtract %g, %mean_g_b", "stablehlo.convert %g", {"dx"}),
        (r"(%\w*gamma\w*_b = .*dims = )\[1\]", r"\1[0]", {"dx"}),
        (r"(%dbeta\w* = stablehlo.reduce.*dimensions = )\[0\]", r"\1[1]", {"dbeta"}),
        (r"return %dx, %dgamma, %dbeta", "return %dx, %dbeta, %dgamma", {"dgamma", "dbeta"}),
        (r"1.0e-05", "1.0e-06", {"dx", "dgamma"}),
    ],
    ids=["dropped term", "wrong broadcast axis", "wrong sum axis", "swapped gradients", "wrong eps"],
)
def test_wrong_modules_fail(old, new, failing, dtype, cli, tmp_path):
    mutated(tmp_path / "m.mlir", emit.generate("layer_norm", "16x16", dtype=dtype, direction="backward").text, old, new)
    outcome = cli("check layer_norm --shape 16x16 --file m.mlir --json --dtype", dtype)
    report = json.loads(outcome.out)
    assert (outcome.status, report["passed"]) == (1, False)
    assert {result["result"] for result in report["results"] if not result["passed"]} == failing


def test_a_failure_gives_index_input_got_and_want(cli, tmp_path):
    (tmp_path / "m.mlir").write_text(exported(jax.nn.gelu, (4, 64)))
    outcome = cli("check gelu --shape 4x64 --file m.mlir")
    assert outcome.status == 1
    assert re.search(r"forward y at index \[\d+, \d+\]: x = \S+, got \S+, want \S+", outcome.out)


def test_plain_two_pass_variance_fails(tmp_path):
    def two_pass(x):
        centred = x - x.mean(-1, keepdims=True)
        return centred * jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)

    (tmp_path / "m.mlir").write_text(exported(two_pass, (4, 96)))
    assert not emit.check("layer_norm", "4x96", affine="none", file=tmp_path / "m.mlir")


def test_someone_elses_right_module_passes(cli, tmp_path):
    (tmp_path / "m.mlir").write_bytes(b"\xef\xbb\xbf" + exported(jax.nn.relu, (4, 8)).replace("\n", "\r\n").encode())
    assert cli("check relu --shape 4x8 --file m.mlir").status == 0
    assert cli("sweep relu6 --file m.mlir --dtype f16").status == 2
    assert_refused(cli("check relu --shape 8x4 --file m.mlir"), "4x8", "8x4")


def test_a_module_may_stand_in_for_the_file():
    assert not emit.check("relu", 4, file=emit.generate("relu6", 4))


def test_classic_spellings_pass_check_with_a_note_and_fail_the_sweep():
    for op, spelling in (("gelu", "tanh"), ("gelu_erf", "erf")):
        report = emit.check(op, "4x64", spelling=spelling, direction="both")
        assert report
        assert "outside the accuracy bounds" in str(report)
        assert not emit.sweep(op, spelling=spelling, dtype="bf16")


def test_sweep_finds_a_single_wrong_input(cli, tmp_path):
    (tmp_path / "m.mlir").write_text(
        jax.jit(lambda x: jax.numpy.where(x == 1234, 0, jax.nn.relu(x))).lower(np.ones((5, 100), np.float16)).as_text()
    )
    outcome = cli("sweep relu --file m.mlir --json --plot p.png")
    (result,) = json.loads(outcome.out)["results"]
    assert (outcome.status, result["x"], result["failures"]) == (1, 1234, 1)
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("line", "word"),
    [
        ("sweep layer_norm", "use check"),
        ("sweep gelu --dtype f64 --exhaustive", "2^64"),
        ("sweep gelu --plot p.txt", ".png"),
    ],
)
def test_bad_sweeps_are_refused(line, word, cli):
    assert_refused(cli(line), word)


@pytest.mark.parametrize(
    ("dtype", "x", "got", "passes"),
    [
        ("f32", 1, 1 + 31 * 2.0**-24, True),
        ("f32", 1, 1 + 33 * 2.0**-24, False),
        ("f16", 1, 1 + 2.0**-11, True),
        ("f16", 1, 1 + 2.0**-10, False),
        ("f32", 1, np.nan, False),
        ("f32", np.nan, 0, False),
        ("f32", np.inf, 3e38, False),
        ("f32", np.inf, np.inf, True),
        ("f64", 1.7e308, np.inf, False),
        ("f16", 1e-6, 0, True),
    ],
)
def test_the_activation_bound(dtype, x, got, passes):
    def identity(x):
        return x, np.ones_like(x), np.zeros_like(x)

    with np.errstate(all="ignore"):
        expected = bounds.for_activation(identity, np.array([x], float), 1.0, dtype, ["y"])["y"]
    assert (bounds.worst(np.array([got]), expected).share <= 1) == passes


def test_the_column_for_where_is_there_only_if_it_says_something():
    def columns(report):
        (line,) = (line for line in str(report).splitlines() if line.startswith("kind of input"))
        rule = str(report).partition(line)[2].splitlines()[1]
        return line.split()[-1], len(rule.split())

    assert columns(emit.check("swish", "2x4", direction="forward", backend="numpy")) == ("verdict", 5)
    assert columns(emit.check("swish", file=exported(jax.nn.silu, (2, 4)), backend="numpy")) == ("where", 6)


def test_wrong_only_at_minus_infinity_reads_differently(cli, tmp_path):
    (tmp_path / "m.mlir").write_text(exported(jax.nn.silu, (4, 64)))
    outcome = cli("check swish --file m.mlir")
    assert (outcome.status, outcome.out.splitlines()[-2]) == (1, "Wrong only at x = -inf (infinite inputs).")
    kinds = {kind.pop("kind"): kind for kind in json.loads(cli("check swish --file m.mlir --json").out)["kinds"]}
    assert {name: kind["misses"] for name, kind in kinds.items() if not kind["passed"]} == {"infinite": 4 * 64}
    assert kinds["ordinary"]["compared"] == kinds["ordinary"]["runs"] * 4 * 64
    assert cli("check swish --file m.mlir --kinds ordinary,Hard").status == 0
    assert "Wrong on these kinds of input: ordinary" in cli("check gelu --file m.mlir --kinds ordinary,nan").out


def test_slack_multiplies_the_bounds():
    def off(text, arrays):
        return [np.maximum(arrays[0], 0) * np.float32(1 + 2**-14)]

    tight, loose = (
        emit.check("relu", 8, direction="forward", kinds=["ordinary"], backend=off, slack=s) for s in (16, 64)
    )
    assert (tight.passed, loose.passed) == (False, True)
    assert tight.worst.share == pytest.approx(2, rel=0.01)
    assert "multiplied by 64" in str(loose)


@pytest.mark.parametrize(
    ("flags", "word"),
    [
        ("--kinds ordinery", "'ordinary'"),
        ("--kinds ,", "empty"),
        ("--slack 0", "above 0"),
        ("--slack nan", "slack"),
        ("--slack inf", "slack"),
    ],
)
def test_bad_kinds_and_slack_are_refused(flags, word, cli):
    assert_refused(cli(f"check relu --shape 4 {flags}"), word)


def test_the_file_gives_the_shape_and_dtype_that_are_left_out():
    module = emit.generate("layer_norm", "?x6", dtype="bf16", direction="backward")
    assert emit.check("layer_norm", file=module, kinds="ordinary").subject.startswith("layer_norm ?x6 bf16")
    with pytest.raises(emit.EmitError, match="signature"):
        emit.check("layer_norm", file=module, dtype="f32")


def test_a_back_ends_failure_is_in_the_report_with_the_inputs_that_caused_it():
    def crashes_on_nan(text, arrays):
        if np.isnan(arrays[0]).any():
            raise emit.BackendError("signal 11", "crashed", "last words")
        return [np.maximum(arrays[0], 0)]

    report = emit.check("relu", 4, direction="forward", backend=crashes_on_nan)
    assert (report.passed, report.outcome, report.status, report.failure.inputs) == (False, "crashed", 2, "nan")
    assert np.isnan(report.failing.inputs["x"]).all()
    assert str(report).endswith("last words\nNO VERDICT: crashed")
    short = emit.check("relu", 4, direction="forward", backend=lambda text, arrays: [arrays[0][:2]])
    assert (short.outcome, short.status) == ("wrong", 1)


def test_sweep_groups_its_misses_into_ranges():
    def holed(text, arrays):
        (x,) = arrays
        with np.errstate(invalid="ignore"):
            return [np.where(((x >= 2) & (x < 4)) | (x == -8) | (x == np.inf), -1, np.maximum(x, 0)).astype(x.dtype)]

    report = emit.sweep("relu", dtype="f16", direction="forward", backend=holed)
    found = [(span.low, span.high, span.misses, span.tried) for span in report.results[0].ranges]
    assert found == [(-8, -8, 1, 1), (2, 4 - 2**-9, 1024, 1024), (np.inf, np.inf, 1, 1)]
    assert "x from 2 to 3.99804688" in str(report)


@pytest.mark.parametrize(
    ("op", "inferred", "given"),
    [
        ("dequantize", {"shape": "2x3", "dtype": "f16"}, {}),
        ("embedding", {"shape": "7x64", "ids": "2x2"}, {"weights": "int4"}),
        ("embedding", {"shape": "7x3", "ids": "2x2", "direction": "backward"}, {}),
        ("dense", {"shape": "2x3", "features": 5, "direction": "both"}, {"bias": False}),
        ("conv2d", {"shape": "1x2x2x2", "features": 3, "kernel": 1}, {}),
    ],
)
def test_a_file_gives_the_sizes_and_the_dtype(op, inferred, given):
    assert emit.check(op, file=emit.generate(op, **inferred, **given), **given, kinds="ordinary", backend="numpy")


def test_a_file_that_has_lost_its_bias_is_not_taken_for_a_layer_without_one():
    with pytest.raises(emit.EmitError, match="has the signature"):
        emit.check("dense", file=emit.generate("dense", "2x3", features=5, bias=False))


def test_file_takes_whatever_run_takes():
    module = emit.generate("relu6", 4)
    for file in (module.text, emit.to_portable(module)):
        assert emit.check("relu", file=file, backend="numpy").verdict == "wrong"
    with pytest.raises(emit.EmitError, match="got a list"):
        emit.check("relu", file=[module])


def test_within_a_bound_as_large_as_itself_only_a_result_near_the_truth_passes(cli, tmp_path):
    line = "check rms_norm --shape 4x8 --kinds ordinary --slack 1e7 --backend numpy"
    assert cli(line).status == 0
    (tmp_path / "zeros.mlir").write_text(exported(lambda x, gamma: 0 * x * gamma, (4, 8), (8,)))
    outcome = cli(f"{line} --file zeros.mlir")
    assert outcome.status == 2
    assert "It is not shown that a wrong forward y would have been seen" in outcome.out
    assert outcome.out.endswith("UNDECIDED\n")


def test_a_result_with_no_bound_has_not_passed():
    report = emit.check("relu", 4, direction="backward", kinds="nan", backend="numpy")
    assert (report.verdict, report.status, bool(report)) == ("undecided", 2, False)


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_sweep_fails_a_guard_that_forgets_dy(dtype):
    ours = emit.Executable(emit.generate("gelu_erf", bounds.CHUNK, dtype=dtype, direction="backward"))

    def guarded(text, arrays):
        with np.errstate(invalid="ignore"):
            return [np.where(arrays[0] > 10, np.ones_like(arrays[0]), ours(arrays)["dx"])]

    (result,) = emit.sweep("gelu_erf", dtype=dtype, direction="backward", backend=guarded).results
    assert (result.got, result.want) == (1, pytest.approx(result.dy))
    assert 10 < result.ranges[0].low < 10.1


@pytest.mark.parametrize("lost", [slice(-32, None), slice(1000, 1032), slice(-1, None)], ids=str)
@pytest.mark.parametrize("op", ["rms_norm", "softmax"])
def test_a_long_sum_that_loses_a_few_terms_fails_in_bf16(op, lost):
    def losing(text, arrays):
        x = arrays[0].astype(float)
        terms = x * x if op == "rms_norm" else np.exp(x - x.max(1, keepdims=True))
        total = np.delete(terms, lost, 1).sum(1, keepdims=True)
        y = x / np.sqrt(total / 4096 + 1e-5) * arrays[1].astype(float) if op == "rms_norm" else terms / total
        return [y.astype(arrays[0].dtype)]

    report = emit.check(op, "4x4096", dtype="bf16", direction="forward", kinds="sparse", backend=losing)
    assert report.verdict == "wrong"


@pytest.mark.parametrize("dtype", ["f32", "bf16"])
def test_a_softmax_whose_smallest_probabilities_are_negative_fails(dtype):
    def signed(text, arrays):
        (y,) = emit.run(text, arrays, backend="numpy").values()
        return [np.where(y < 1e-7, -y, y)]

    assert emit.check("softmax", "4x64", dtype=dtype, direction="forward", backend=signed).verdict == "wrong"


@pytest.mark.parametrize(
    ("op", "options", "old", "new", "verdict"),
    [
        ("gelu", {}, "tenstorrent.gelu_tanh", "tenstorrent.gelu", "wrong"),
        ("gelu_erf", {"composites": "litert"}, 'approximate = "none"', 'approximate = "tanh"', "wrong"),
        ("layer_norm", {"affine": "scale"}, "tenstorrent.layer_norm", "tenstorrent.rms_norm", "wrong"),
        ("rms_norm", {"composites": "litert"}, "epsilon = 1.0e-05", "epsilon = 1.0e-06", "wrong"),
        ("group_norm", {"groups": 2}, "num_groups = 2", "num_groups = 1", "wrong"),
        ("attention", {"heads": 2, "causal": True}, "is_causal = true", "is_causal = false", "wrong"),
        ("attention", {"heads": 2, "mask": "keys", "composites": "litert"}, "scale = 0.5", "scale = 0.25", "wrong"),
        ("layer_norm", {}, "tenstorrent.layer_norm", "tenstorrent.other", "undecided"),
        ("layer_norm", {}, "dense<[8]> : tensor<1x", "dense<[4]> : tensor<1x", "undecided"),
    ],
)
def test_a_composite_is_judged_by_its_name(op, options, old, new, verdict):
    options = {"composites": "tenstorrent", **options}
    text = emit.generate(op, "2x4x8", **options).text
    assert old in text
    assert emit.check(op, file=text, kinds="ordinary", backend="numpy", **options)
    assert emit.check(op, file=text.replace(old, new), kinds="ordinary", backend="numpy", **options).verdict == verdict


def test_sweep_judges_a_composite_by_its_name():
    text = emit.generate("gelu", bounds.CHUNK, dtype="f16", composites="tenstorrent").text
    report = emit.sweep("gelu", file=text.replace("tenstorrent.gelu_tanh", "aten.hardswish.default"))
    assert "a consumer runs hard_swish" in str(report) and report.verdict == "wrong"


@pytest.mark.parametrize("place", [0, -1])
@pytest.mark.parametrize("direction", ["forward", "backward"])
def test_sweep_sees_an_end_that_is_never_written(direction, place):
    def lazy(text, arrays):
        (result,) = (array.copy() for array in emit.run(text, arrays, backend="numpy").values())
        result[place] = 0
        return [result]

    assert emit.sweep("relu", dtype="bf16", direction=direction, backend=lazy).verdict == "wrong"
