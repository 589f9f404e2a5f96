import pytest
from support import assert_refused

PLUGIN = """\
from pathlib import Path
import numpy as np, sympy, emit
emit.register(emit.activation(
    "scaled", "y = gain * x^2", Path(__file__).with_name("scaled.j2"),
    reference=lambda x, gain: (gain * x * x, 2 * gain * x),
    definition=lambda x, gain: gain * x**2,
    options=[emit.Option("gain", float, 0.25, "the factor")],
))
"""
TEMPLATE = """\
{% block forward %}
%y = gain * %x * %x
{% endblock %}
{% block backward %}
%dx = %dy * (2 * gain) * %x
{% endblock %}
"""


def write(folder, template=TEMPLATE, plugin=PLUGIN):
    (folder / "scaled.j2").write_text(template)
    (folder / "scaled.py").write_text(plugin)


def test_an_option_reaches_template_and_definition(cli, tmp_path):
    write(tmp_path)
    text = cli("gen scaled --shape 4 --gain 0.3 --plugin scaled.py").out
    assert "dense<0.3>" in text
    assert "--gain 0.3 --plugin scaled.py" in text
    assert str(tmp_path) not in cli("gen scaled --shape 4 --locations").out
    assert cli("prove scaled --gain 0.3").status == 0
    assert_refused(cli("gen scaled --shape 4 --gain big"), "gain")


def test_a_wrong_backward_is_caught_and_refuted(cli, tmp_path):
    write(tmp_path, TEMPLATE.replace("(2 * gain)", "gain"))
    assert cli("prove scaled --plugin scaled.py").status == 1
    assert cli("sweep scaled --dtype f16 --direction backward").status == 1


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("%x * %x", "%x * %z", ["scaled.j2:2", "%z is not defined"]),
        ("%x * %x", "cosh(%x)", ["scaled.j2:2", "cosh"]),
        ("%x * %x", "%x * (%x", ["scaled.j2:2"]),
        ("%dx = %dy", "dx = %dy", ["scaled.j2:5", "%name = expression"]),
        ("%dx =", "%dz =", ["scaled.j2", "%dx"]),
        ("%dy * (2 * gain) * %x", "sum(%dy, 0)", ["scaled.j2", "has shape"]),
    ],
)
def test_template_mistakes_name_the_file_and_line(old, new, words, cli, tmp_path):
    write(tmp_path, TEMPLATE.replace(old, new))
    assert_refused(cli("gen scaled --shape 4 --direction both --plugin scaled.py"), *words)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("import numpy", "import nmupy", ["scaled.py:2", "nmupy"]),
        ('"scaled", ', '"gelu", ', ["already exists"]),
        ("2 * gain * x)", "2 * gian * x)", ["reference of scaled", "scaled.py:5", "gian"]),
    ],
)
def test_plugin_mistakes_are_named(old, new, words, cli, tmp_path):
    write(tmp_path, plugin=PLUGIN.replace(old, new))
    assert_refused(cli("check scaled --shape 4 --plugin scaled.py"), *words)


def test_an_entry_point_needs_no_flag(cli, tmp_path, monkeypatch):
    write(tmp_path)
    info = tmp_path / "scaled-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: scaled\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[stablehlo_emit.ops]\nscaled = scaled\n")
    monkeypatch.syspath_prepend(tmp_path)
    outcome = cli("gen scaled --shape 4 --gain 2")
    assert (outcome.status, "--plugin" in outcome.out) == (0, False)
    assert "scaled" in cli("list").out


MODEL = """\
import dataclasses, emit
Config = dataclasses.make_dataclass("Config", [("vocab_size", int, 7), ("max_position_embeddings", int, 8)])
def define(net, config, tokens):
    x = tokens.predicting(net.embedding("table", tokens.ids, 7, 4))
    return net.dense("head", x, 7)
emit.register_architecture(emit.Architecture(
    model_type="bigram", class_prefix="Bigram", task="text-generation", config=Config, define=define,
    presets={"bigram": {}},
))
"""


def test_a_plugged_in_model_names_its_file_in_its_header(cli, tmp_path):
    (tmp_path / "bigram.py").write_text(MODEL)
    header = cli("model bigram --length 3 --plugin bigram.py").out.splitlines()[1]
    assert header == "// stablehlo-emit model bigram --length 3 --plugin bigram.py"


@pytest.mark.parametrize(
    ("old", "new", "step", "words"),
    [
        ("tokens.predicting", "", "prefill", ["shape 1x7", "tokens.predicting"]),
        ("x, 7)", "x, 6)", "grad", ["shape 1x3x7"]),
        ("return net", "x = x + x[0]; return net", "forward", ["bigram.py:5", "cannot combine"]),
        ("return net", "tokens.attend(0, x, x, x, 3); return net", "forward", ["bigram.py:5", "3 heads"]),
        ("return net", "net.weight('w', (2, 3), initial='a'); return net", "forward", ["initial w"]),
        ("x, 7)", "x, 7, split='in')", "forward", ["unknown split"]),
        ('"bigram": {}', '"bigram": 3', "forward", ["bigram.py:6", "presets"]),
        ('("vocab_size", int, 7), ', "", "forward", ["bigram.py:6", "vocab_size"]),
    ],
)
def test_mistakes_in_a_plugged_in_model_are_named(old, new, step, words, cli, tmp_path):
    (tmp_path / "bigram.py").write_text(MODEL.replace(old, new))
    assert_refused(cli(f"model bigram --length 3 --step {step} --plugin bigram.py"), *words)
