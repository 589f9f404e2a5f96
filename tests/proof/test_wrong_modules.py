"""No wrong module is proved, and what the prover does not model it names."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.nn import relu, sigmoid, silu
from proof.pairs import pair, typed

import emit


def slope(x, dy):
    return dy * sigmoid(x) * (1 + x * sigmoid(-x))


def assert_true_witness(report, forward, backward):
    """The module gives `got` there, on PJRT."""
    assert report.verdict == "refuted", str(report)
    example = report.counterexample
    executable = emit.Executable(forward if example.result == "y" else backward)
    pairs = zip(executable.inputs, example.inputs.values(), strict=False)
    arrays = [np.broadcast_to(np.asarray(value, stored(spec)), spec.shape) for spec, value in pairs]
    results = list(executable(arrays).values())
    names = [f"d{name}" for name in example.inputs]
    result = results[0 if example.result == "y" else names.index(example.result)]
    np.testing.assert_allclose(result[example.index] if example.index else result.flat[0], float(example.got), 1e-4)
    assert example.got != example.want


def stored(spec):
    return {"f32": np.float32, "i32": np.int32, "i8": np.int8, "i1": bool}[spec.dtype]


WRONG_SWISH = {
    "at a decimal": lambda x: jnp.where(x == 0.1, 1000, silu(x)),
    "at a third": lambda x: jnp.where(x == 1 / 3, 1000, silu(x)),
    "at a square's root": lambda x: jnp.where(x * x == 6.25, 1000, silu(x)),
    "where a function is": lambda x: jnp.where((jnp.exp(x) > 1e9) & (jnp.exp(x) < 2e9), 0, silu(x)),
    "two roots": lambda x: jnp.sqrt(x) * jnp.sqrt(x) * sigmoid(x),
    "exp of log": lambda x: jnp.exp(jnp.log(x)) * sigmoid(x),
    "0/0": lambda x: silu(x) * ((x - 3) / (x - 3)),
    "0 times a log": lambda x: silu(x) + 0 * jnp.log(x + 50),
    "minimum with NaN": lambda x: jnp.minimum(silu(x), jnp.nan),
    "maximum with NaN": lambda x: jnp.maximum(jnp.nan, silu(x)),
    "clamp with NaN": lambda x: lax.clamp(-jnp.inf, silu(x), jnp.nan),
    "inf - inf": lambda x: silu(x) + jnp.minimum(jnp.inf - jnp.where(x > 9, jnp.inf, 0), 0),
    "a guard that is no guard": lambda x: jnp.where(x > 20, x, silu(x)),
}


@pytest.mark.parametrize("name", WRONG_SWISH)
def test_a_wrong_forward(name):
    texts = pair(WRONG_SWISH[name], (3,), backward=slope)
    assert_true_witness(emit.prove_pair(*texts, "swish"), *texts)
    assert emit.prove_pair(texts[0], op="swish").verdict == "refuted"


@pytest.mark.parametrize("name", ["two roots", "exp of log", "0/0", "0 times a log", "minimum with NaN", "inf - inf"])
def test_a_removable_nan_is_not_proved_without_an_op_either(name):
    report = emit.prove_pair(*pair(WRONG_SWISH[name], (3,), backward=slope))
    assert report.verdict == "undecided"
    assert "finite" in report.reason


def test_a_witness_of_nan_says_the_true_value():
    example = emit.prove_pair(pair(WRONG_SWISH["0/0"], (3,), backward=slope)[0], op="swish").counterexample
    assert (example.got, float(example.want)) == ("nan", pytest.approx(3 / (1 + np.exp(-3))))


def test_a_boundary_that_holds_no_float_is_not_skipped():
    texts = pair(lambda x: jnp.where(x * x == 2, 1000, silu(x)), (3,), backward=slope)
    assert emit.prove_pair(*texts, "swish").verdict == "undecided"


def wrapped(x):
    return x * (jnp.int8(100) + lax.optimization_barrier(jnp.int8(100))).astype(np.float32)


IDS, MASK, BYTES = ((2,), np.int32), ((3,), bool), ((3,), np.int8)
WRONG_BACKWARDS = {
    "a constant wraps": (wrapped, [(3,)], lambda x, dy: 200 * dy),
    "an input wraps": (lambda x, n: x * (n + n), [(3,), BYTES], lambda x, n, dy: dy * n * 2),
    "a mask is ignored": (lambda x, m: jnp.where(m, x, 0), [(3,), MASK], lambda x, m, dy: dy),
    "late ids are dropped": (
        lambda t, ids: t[ids],
        [(7, 3), IDS],
        lambda t, ids, dy: jnp.zeros_like(t).at[ids].add(dy * (ids < 3)[:, None]),
    ),
    "NaN from the other branch": (lambda x: jnp.where(x > 0, jnp.sqrt(x), 0), [(3,)], None),
    "a divisor that hides a case": (
        lambda x: jnp.where(x > 0, jnp.log(relu(x)), 0),
        [(3,)],
        lambda x, dy: jnp.where(x > 0, dy / relu(x), dy),
    ),
    "a smooth join": (jax.nn.elu, [(3,)], lambda x, dy: dy * jnp.where(x == 0, 0, jnp.exp(jnp.minimum(x, 0)))),
    "a smooth join in a layer": (
        lambda x, b: relu(x + b) ** 2,
        [(2, 3), (3,)],
        lambda x, b, dy: (2 * relu(x + b) * dy + (x + b == 0), (2 * relu(x + b) * dy).sum(0)),
    ),
    "a corner of another input": (
        lambda x, b: relu(x) * b,
        [(2, 3), (3,)],
        lambda x, b, dy: (dy * b * (x > 0), (dy * jnp.where(x == 0, 1, relu(x))).sum(0)),
    ),
    "a tie that is no corner": (
        jax.nn.softmax,
        [(3,)],
        lambda x, dy: jax.vjp(jax.nn.softmax, x)[1](dy)[0] / (x == x.max()).sum(),
    ),
    "a tie below the largest": (
        jnp.max,
        [(3,)],
        lambda x, dy: dy * (x == x.max()) * jnp.where(x[0] == x[1], 5, 1),
    ),
    "a test that always holds": (
        lambda x: jnp.where(jnp.sqrt(x * x + 2 * x + 1) == x + 1, 3 * x, x),
        [(3,)],
        lambda x, dy: dy,
    ),
    "a second result is ignored": (lambda x: (2 * x, x.sum()), [(3,)], lambda x, dy, dz: 2 * dy),
}


@pytest.mark.parametrize("name", WRONG_BACKWARDS)
def test_a_wrong_backward(name):
    function, shapes, backward = WRONG_BACKWARDS[name]
    texts = pair(function, *shapes, backward=backward)
    assert_true_witness(emit.prove_pair(*texts), *texts)


def reduction(start, body, result="%r"):
    forward = f"""%c = .constant dense<{start}> : $S
      %y = .reduce(%x init: %c) across dimensions = [0] : ($T, $S) -> $S
      reducer(%a: $S, %b: $S) {{ %r = .{body} : $S
        stablehlo.return {result} : $S }}"""
    return typed(forward, "%dx = .broadcast_in_dim %dy, dims = [] : ($S) -> $T", y="f32")


def through(type):
    there_and_back = f"""%n = .convert %dy : ($T) -> tensor<3x{type}>
      %dx = .convert %n : (tensor<3x{type}>) -> $T"""
    return typed("%y = .convert %x : $T", there_and_back)


def squares(product):
    backward = """%b = .broadcast_in_dim %dy, dims = [] : ($S) -> $T
      %half = .multiply %b, %x : $T
      %dx = .add %half, %half : $T"""
    return typed(f"%d = .dot_general %x, %x, contracting_dims = [0] x [0]{product}", backward, y="f32")


ALGORITHM = (
    "<lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, "
    "rhs_component_count = 1, num_primitive_operations = 1, allow_imprecise_accumulation = false>"
)
SAME = "%dx = .convert %dy : $T"
UNMODELLED = {
    "add %b, %b": (reduction("0.0", "add %b, %b"), "stablehlo.reduce at line 3"),
    "subtract": (reduction("0.0", "subtract %a, %b"), "has a body"),
    "-a - b": (reduction("0.0", "negate %a : $S\n%s = .subtract %r, %b", "%s"), "has a body"),
    "-b - a": (reduction("0.0", "negate %b : $S\n%s = .subtract %r, %a", "%s"), "has a body"),
    "a + -b": (reduction("0.0", "negate %b : $S\n%s = .add %a, %r", "%s"), "has a body"),
    "a - -b, unused": (reduction("0.0", "negate %b : $S\n%s = .subtract %a, %r"), "has a body"),
    "from 2": (reduction("2.0", "add %a, %b"), "does not start from 0"),
    "a maximum from 0": (reduction("0.0", "maximum %a, %b"), "does not start from -inf"),
    "a product in integers": (
        squares(" : ($T, $T) -> tensor<i32>\n%y = .convert %d : (tensor<i32>) -> $S"),
        "from f32 to i32",
    ),
    "an algorithm": (squares(f", algorithm = {ALGORITHM} : ($T, $T) -> $S\n%y = .convert %d : $S"), "algorithm"),
    "4 bits": (through("f4E2M1FN"), "f4E2M1FN"),
    "8 bits": (through("f8E4M3FN"), "f8E4M3FN"),
    "an integer": (through("i32"), "cuts a float to i32"),
    "few bits": (typed("%y = .reduce_precision %x, format = e8m3 : $T", SAME), "e8m3"),
    "an attribute": (typed("%y = .convert %x {saturate = true} : $T", SAME), "saturate"),
    "a total order": (
        typed("%c = .compare EQ, %x, %x, TOTALORDER : ($T, $T) -> tensor<3xi1>\n%y = .convert %x : $T", SAME),
        "TOTALORDER",
    ),
    "an op": (typed("%y = .floor %x : $T", SAME), "stablehlo.floor at line 2"),
}


@pytest.mark.parametrize("name", UNMODELLED)
def test_what_is_not_modelled_is_named(name):
    texts, words = UNMODELLED[name]
    report = emit.prove_pair(*texts)
    assert (report.verdict, words in report.reason) == ("undecided", True), str(report)


def test_those_modules_are_proved_when_they_are_right():
    assert emit.prove_pair(*reduction("0.0", "add %b, %a"))
    assert emit.prove_pair(*squares(" : ($T, $T) -> $S\n%y = .convert %d : $S"))
    assert "line 2 of the backward narrows f32 to bf16" in str(emit.prove_pair(*through("bf16")))
    assert "narrows" not in str(emit.prove_pair(*through("f64"))) + str(emit.prove("swish", dtype="f16"))


@pytest.mark.parametrize(
    ("op", "options", "old", "new", "verdict"),
    [
        ("layer_norm", {}, "epsilon = 1.0e-05", "epsilon = 100.0", "refuted"),
        ("layer_norm", {"affine": "none"}, "dense<[2]> : tensor<1x", "dense<[4, 2]> : tensor<2x", "refuted"),
        ("layer_norm", {"affine": "scale"}, "tenstorrent.layer_norm", "tenstorrent.rms_norm", "refuted"),
        ("layer_norm", {}, "tenstorrent.layer_norm", "tenstorrent.other", "undecided"),
        ("layer_norm", {}, "epsilon =", "other = 1, epsilon =", "undecided"),
        ("group_norm", {"groups": 2}, "num_groups = 2", "num_groups = 1", "refuted"),
        ("gelu", {}, "tenstorrent.gelu_tanh", "tenstorrent.gelu", "refuted"),
        ("gelu", {"composites": "litert"}, '"tanh"', '"none"', "refuted"),
        ("rms_norm", {"composites": "litert"}, "epsilon = 1.0e-05", "epsilon = 1.0e-03", "refuted"),
    ],
)
def test_a_composite_must_say_what_it_does(op, options, old, new, verdict):
    shape = "1x4x2" if op != "group_norm" else "1x4x1"
    options = {"composites": "tenstorrent", **options}
    forward, backward = (emit.generate(op, shape, direction=way, **options).text for way in ("forward", "backward"))
    assert old in forward
    assert "its name and attributes" in str(emit.prove_pair(forward, backward))
    assert emit.prove_pair(forward.replace(old, new), backward).verdict == verdict


def test_a_fit_is_known_by_its_body_and_not_by_its_name():
    texts = [emit.generate("gelu_erf", 2, spelling="fitted", direction=way).text for way in ("forward", "backward")]
    assert "numerical fit" in str(emit.prove_pair(*(text.replace("@fitted_", "@other_") for text in texts), "gelu_erf"))
    head, _, tail = texts[0].rpartition("    return %y")
    spike = """%at = stablehlo.constant dense<0.3> : tensor<2xf32>
      %is_at = stablehlo.compare EQ, %x, %at : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xi1>
      %spiked = stablehlo.select %is_at, %at, %y : tensor<2xi1>, tensor<2xf32>
      return %spiked"""
    assert emit.prove_pair(head + spike + tail, op="gelu_erf").verdict == "refuted"


def test_an_index_ranges_over_its_own_domain(tmp_path):
    """A lookup in 7 rows of 3, whose backward drops the ids from `kept` up."""
    (tmp_path / "lookup.j2").write_text(
        """{% block forward %}
%rows = along(%ids, %x, [])
%is_row = indices(%x, 0) == %rows
%y = sum(select(%is_row, %x, 0), 0)
{% endblock %}
{% block backward %}
%dx = select(both(%is_row, %rows < kept), %dy, 0)
{% endblock %}"""
    )
    for name, domain in (("declared", emit.Domain.index(7)), ("inferred", None)):
        ids = emit.Input("ids", (), False, "i32", domain)
        op = emit.Op(
            name=name, summary="", spellings=[emit.Spelling("plain", tmp_path / "lookup.j2")],
            plan=lambda shape, options, spelling, ids=ids: emit.Plan([emit.Input("x", shape), ids]),
            reference=lambda a, options: {"y": a["x"][int(a["ids"])]},
            definition=lambda a, options: {"y": a["x"][a["ids"].item()]},
            options=[emit.Option("kept", int, 7, "")],
        )  # fmt: skip
        emit.register(op)
        report = emit.prove(name, "7x3")
        assert report, str(report)
        assert "ids an index below 7" in str(report)
        assert ("inferred." in str(report)) == (domain is None)
        assert emit.prove(name, "7x3", kept=6).counterexample.inputs["ids"] == 6


def test_an_empty_proof_says_so():
    nonsense = pair(lambda x, gamma, beta: jnp.exp(x) * beta, (0, 3), (3,), (3,))
    assert "This proof is empty" in str(emit.prove_pair(*nonsense, "layer_norm"))
    assert "This proof is empty" in str(emit.prove_pair(*pair(jnp.exp, (0,)), "relu"))


def test_a_dynamic_module_is_not_proved_for_suiting_one_size():
    forward, backward = (
        emit.generate("global_average_pool", "1x1x?", direction=way) for way in ("forward", "backward")
    )
    assert "at every size" in str(emit.prove_pair(forward.text, backward.text))
    (size,) = [line for line in forward.text.splitlines() if "get_dimension_size" in line]
    fixed = forward.text.replace(size, f"{size.partition('=')[0]} = stablehlo.constant dense<3> : tensor<i32>")
    assert emit.prove_pair(fixed, backward.text).verdict == "refuted"


def test_an_elementwise_module_must_keep_its_dynamic_shape():
    forward, backward = (emit.generate("relu", "?x?", direction=way).text for way in ("forward", "backward"))
    assert "elementwise" in str(emit.prove_pair(forward, backward))
    assert "dim = 1 : (tensor<?x?" in backward
    assert not emit.prove_pair(forward, backward.replace("dim = 1 : (tensor<?x?", "dim = 0 : (tensor<?x?"))


def test_a_guard_does_not_hide_a_narrow_bump():
    def guarded(x, dy):
        return jnp.where(x > 200, 0, dy * sigmoid(x) * sigmoid(-x))

    assert "For x > 200 a guard saturates" in str(emit.prove_pair(*pair(sigmoid, (3,), backward=guarded)))

    def bump(x):
        return jnp.exp(-1e4 * (x - 333) * (x - 333))

    def backward(x, dy):
        return guarded(x, dy) + jnp.where(x > 200, 0, -2e4 * (x - 333) * bump(x) * dy)

    assert not emit.prove_pair(*pair(lambda x: sigmoid(x) + bump(x), (3,), backward=backward))
