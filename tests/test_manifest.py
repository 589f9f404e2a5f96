import os
import subprocess
import sys

import pytest
from support import assert_refused

import emit

ENTRY = '[[module]]\nname = "ln"\nop = "layer_norm"\nshape = "2x8"\n'


def test_build_writes_each_entry_and_then_leaves_it_alone(cli, tmp_path):
    (tmp_path / "m.toml").write_text(
        ENTRY + 'eps = 1e-6\n[[module]]\nname = "nets/vit"\nmodel = "vit-tiny"\nbatch = 2\n'
    )
    assert cli("build m.toml -o out").status == 0
    assert (tmp_path / "out/ln.mlir").read_text() == emit.generate("layer_norm", "2x8", eps=1e-6).text
    assert (tmp_path / "out/nets/vit.mlir").read_text() == emit.model("vit-tiny", batch=2).text
    before = (tmp_path / "out/ln.mlir").stat()
    assert cli("build m.toml -o out") == (0, "", "")
    after = (tmp_path / "out/ln.mlir").stat()
    assert (after.st_ino, after.st_mtime_ns) == (before.st_ino, before.st_mtime_ns)


@pytest.mark.parametrize(
    "content",
    [b"\xef\xbb\xbf" + ENTRY.encode(), ENTRY.replace("\n", "\r\n").encode(), ENTRY.replace('"2x8"', "[2, 8]").encode()],
)
def test_manifests_as_people_save_them(content, tmp_path):
    (tmp_path / "m.toml").write_bytes(content)
    emit.build(tmp_path / "m.toml", tmp_path)
    assert (tmp_path / "ln.mlir").read_text() == emit.generate("layer_norm", "2x8").text


@pytest.mark.parametrize(
    ("second", "words"),
    [
        (ENTRY, ["entry 2", "earlier entry"]),
        (ENTRY.replace('"ln"', '"LN"'), ["earlier entry"]),
        (ENTRY.replace('"ln"', '"b"') + "epsilon = 1", ["entry 2 ('b')", "'epsilon'"]),
        (ENTRY.replace('"ln"', '"b"') + "eps = -1", ["entry 2 ('b')", "eps"]),
        (ENTRY.replace('"ln"', '"b"') + "residuals = 'yes'", ["residuals"]),
        ('[[module]]\nname = "b"\nshape = "2"', ["keys op and model"]),
        ('[[module]]\nop = "gelu"\nshape = "2"', ["entry 2", "name"]),
        *(
            (ENTRY.replace('"ln"', f"'{name}'"), ["inside the output folder"])
            for name in ("../x", "/x", "a/../../x", "a\\x", "C:x")
        ),
        (ENTRY.replace('"ln"', '"ln.mlir/x"'), ["makes a file"]),
        (ENTRY.replace('"ln"', '"b"') + "portable = 1.0", ["portable", "in quotes"]),
        (ENTRY.replace('"ln"', '"b"') + "portable = '9.9.9'", ["entry 2", "'current'"]),
        ('[[module]]\nname = "b"\nmodel = "a\\u0000b.json"', ["entry 2", "NUL"]),
        (ENTRY.replace('"ln"', '"a\\u0000b"'), ["inside the output folder"]),
        ("[[modules]]", ["unknown key 'modules'"]),
        ("name = = 1", ["not valid TOML", "line 5"]),
    ],
)
def test_a_broken_manifest_writes_nothing(second, words, cli, tmp_path):
    (tmp_path / "m.toml").write_text(ENTRY + second)
    assert_refused(cli("build m.toml -o out"), *words)
    assert [path.name for path in tmp_path.iterdir()] == ["m.toml"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems name files in UTF-8 under any locale")
def test_a_name_that_the_locale_cannot_spell_is_refused(tmp_path):
    (tmp_path / "m.toml").write_text(ENTRY.replace('"ln"', '"lñ"'), encoding="utf-8")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    command = [sys.executable, "-m", "emit", "build", "m.toml", "-o", "out"]
    outcome = subprocess.run(command, cwd=tmp_path, env=ascii_only, capture_output=True)
    assert (outcome.returncode, b"UTF-8 locale" in outcome.stderr) == (2, True)


def test_a_portable_entry_is_the_artifact_that_gen_writes(cli, tmp_path):
    (tmp_path / "m.toml").write_text(ENTRY + 'portable = "1.0.0"')
    assert cli("build m.toml -o out").status == cli("gen layer_norm --shape 2x8 --portable 1.0.0 -o a.bc").status == 0
    assert [path.read_bytes() for path in (tmp_path / "out").iterdir()] == [(tmp_path / "a.bc").read_bytes()]


def test_utf16_is_named(cli, tmp_path):
    (tmp_path / "m.toml").write_text(ENTRY, encoding="utf-16")
    assert_refused(cli("build m.toml -o out"), "UTF-8")


def test_a_link_cannot_lead_out_of_the_folder(cli, tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/sub").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "m.toml").write_text(ENTRY.replace('"ln"', '"sub/ln"'))
    assert_refused(cli("build m.toml -o out"), "symbolic link")
    assert not list((tmp_path / "elsewhere").iterdir())
