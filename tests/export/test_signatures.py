"""Ops with several results, integer and Boolean ones, or no backward: in cases, manifests, goldens and JAX."""

import json
from pathlib import Path

import jax
import numpy as np
import pytest
from support import assert_refused

import emit
from emit.evaluator.evaluate import evaluate
from emit.mlir.tree import read_tree

FORWARD = """{% block forward %}
%twice = 2 * %x
%thrice = 3 * %x
%positive = %x > 0
%next = %n - %n + 1
{% endblock %}
"""
BACKWARD = "{% block backward %}\n%dx = 2 * %dtwice + 3 * %dthrice\n{% endblock %}\n"
X, N = np.float32([-1, 2]), np.int32([5, 6])


def reference(inputs, options):
    x = inputs["x"]
    results = {"twice": 2 * x, "thrice": 3 * x, "positive": x > 0, "next": np.ones_like(inputs["n"])}
    return results | ({"dx": 2 * inputs["dtwice"] + 3 * inputs["dthrice"]} if "dtwice" in inputs else {})


def plan(shape, options, spelling):
    inputs = [emit.Input("n", shape, dtype="i32", domain=emit.Domain.index(9)), emit.Input("x", shape)]
    return emit.Plan(inputs, outputs=[emit.Output(name) for name in ("twice", "thrice", "positive", "next")])


@pytest.fixture(scope="module")
def templates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    (folder / "several.j2").write_text(FORWARD + BACKWARD)
    (folder / "one_way.j2").write_text(FORWARD)
    return folder


@pytest.fixture(autouse=True)
def _register(templates):
    for name in ("several", "one_way"):
        spellings = [emit.Spelling("plain", templates / f"{name}.j2")]
        emit.register(emit.Op(name=name, summary=name, spellings=spellings, reference=reference, plan=plan))


def test_an_npy_case_holds_every_result_in_its_own_type(tmp_path):
    case = json.loads(emit.write_case("several", 2, tmp_path, direction="both").read_text())
    run = case["runs"][0]
    assert list(run["inputs"]) == ["n", "x", "dtwice", "dthrice"]
    expected = {name: np.load(tmp_path / path) for name, path in run["expected"].items()}
    assert [array.dtype.name for array in expected.values()] == ["float32", "float32", "bool", "int32", "float32"]
    assert np.array_equal(expected["positive"], np.load(tmp_path / run["inputs"]["x"]) > 0)
    assert not np.load(tmp_path / run["tolerances"]["next"]).any()


def test_the_stablehlo_form_compares_integers_and_booleans_exactly(cli):
    text = cli("case one_way --shape 2 --format stablehlo").out
    assert (text.count("@check.expect_close"), text.count("@check.expect_eq")) == (2, 2)
    assert len(evaluate(read_tree(text, "right"), [])) == 4
    with pytest.raises(emit.EmitError, match="expect_eq"):
        evaluate(read_tree(text.replace("compare GT", "compare LT"), "wrong"), [])


def test_a_suite_has_only_the_directions_that_an_op_has(cli, monkeypatch):
    monkeypatch.setattr(
        "emit.ops.registry.all_ops", lambda *_: list(map(emit.ops.registry.find, ("one_way", "several")))
    )
    assert cli("case --all --dtype f16 -o suite").status == 0
    paths = [case["path"] for case in json.loads(Path("suite/index.json").read_text())["cases"]]
    assert paths == ["one_way/forward_f16", *(f"several/{way}_f16" for way in ("forward", "backward", "both"))]
    assert_refused(cli("case one_way --shape 2 --direction both -o c"), "backward")


def test_a_golden_notices_a_wrong_boolean(tmp_path):
    (tmp_path / "manifest.toml").write_text('[[module]]\nname = "m"\nop = "one_way"\nshape = "2"\n')
    emit.update_golden(tmp_path)
    assert emit.check_golden(tmp_path)
    (tmp_path / "m.mlir").write_text((tmp_path / "m.mlir").read_text().replace("compare GT", "compare GE"))
    (change,) = emit.check_golden(tmp_path).changes
    assert (change.kind, "positive" in change.detail) == ("different numbers", True)


def test_in_jax_each_float_result_passes_its_gradient_back():
    several, one_way = emit.jax_function("several"), emit.jax_function("one_way")
    assert [y.tolist() for y in one_way(N, X.astype(np.float16))] == [[-2, 4], [-3, 6], [False, True], [1, 1]]
    assert jax.grad(lambda x: several(N, x)[1].sum())(X).tolist() == [3, 3]
    assert jax.grad(lambda x: sum(several(N, x)[:2]).sum())(X).tolist() == [5, 5]
    assert jax.grad(lambda x: (x * one_way(N, x)[2]).sum())(X).tolist() == [0, 1]
    with pytest.raises(emit.EmitError, match="one_way has no backward"):
        jax.grad(lambda x: one_way(N, x)[0].sum())(X)
