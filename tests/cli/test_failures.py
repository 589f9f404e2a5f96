"""A full disk, a closed pipe, a signal or a bad path: one line, the right status, and nothing left behind."""

import io
import json
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from support import ROOT, assert_refused

import emit
from emit import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these use /dev/full, ulimit and POSIX signals")

GEN = "emit gen layer_norm --shape 8x64 --direction both"


def shell(line, folder, **environment):
    script = f'emit() {{ exec "{sys.executable}" -m emit "$@"; }}; {line}'
    environment = os.environ | {"PYTHONPATH": str(ROOT), **environment}
    return subprocess.run(["sh", "-c", script], cwd=folder, env=environment, capture_output=True, text=True, timeout=60)


def assert_one_line(outcome, status, cause):
    assert (outcome.returncode, outcome.stderr.count("\n")) == (status, 1), outcome.stderr
    assert cause in outcome.stderr


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"ulimit -f 1; {GEN} > m.mlir", "standard output: File too large"),
        (f"{GEN} > /dev/full", "standard output: No space left"),
        (f"{GEN} >&-", "standard output: it is closed"),
        ("emit gen --help > /dev/full", "standard output: No space left"),
    ],
)
def test_output_that_is_not_all_written_is_an_error(line, cause, tmp_path):
    assert_one_line(shell(line, tmp_path, PYTHONUNBUFFERED="1"), 2, cause)


def test_a_file_that_does_not_fit_leaves_the_old_one_and_no_litter(tmp_path):
    (tmp_path / "m.mlir").write_text("kept")
    for name in ("m.mlir", "new/folder/m.mlir"):
        assert_one_line(shell(f"ulimit -f 1; {GEN} -o {name}", tmp_path), 2, f"{name}: File too large")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["kept"]


def test_closed_streams_matter_only_if_they_are_needed(tmp_path):
    assert shell(f"{GEN} -o m.mlir >&- 2>&-", tmp_path).returncode == 0
    assert (tmp_path / "m.mlir").read_text() == emit.generate("layer_norm", "8x64", direction="both").text
    assert shell("emit gen nothing 2> /dev/full", tmp_path).returncode == 2


def test_a_closed_pipe(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", *GEN.split()]
    outcome = subprocess.run(command, cwd=ROOT, stdout=writer, stderr=subprocess.PIPE, text=True, timeout=60)
    os.close(writer)
    assert_one_line(outcome, 141, "Broken pipe")


def test_weights_are_not_written_if_the_module_is_not(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.FileIO("/dev/full", "w"), write_through=True))
    assert_refused(cli("model --init-weights w.npz", ROOT / "golden/models/vit.json"), "No space left")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_during_build_leaves_nothing(number, cli, tmp_path, monkeypatch):
    entries = (f'[[module]]\nname = "f{i}/m"\nop = "relu"\nshape = "2"\n' for i in range(5))
    (tmp_path / "m.toml").write_text("".join(entries))
    write_beside = files._write_beside

    def interrupted(real, *more):
        if real.parent.name == "f3":
            assert len(list(tmp_path.rglob("*.tmp"))) == 3
            signal.raise_signal(number)
        return write_beside(real, *more)

    monkeypatch.setattr(files, "_write_beside", interrupted)
    before = signal.signal(number, signal.SIG_DFL)
    try:
        outcome = cli("build m.toml -o out --json")
    finally:
        assert signal.signal(number, before) == signal.SIG_DFL
    assert (outcome.status, outcome.err) == (128 + number, f"stablehlo-emit: error: stopped by {number.name}\n")
    assert json.loads(outcome.out)["status"] == outcome.status
    assert [path.name for path in tmp_path.iterdir()] == ["m.toml"]


def test_a_signal_stops_native_code_too(tmp_path):
    (tmp_path / "busy.py").write_text(
        "import hashlib, os, threading, emit.cli.signals\n"
        "emit.cli.signals._GRACE_SECONDS = 0.05\n"
        "threading.Timer(0.05, os.kill, (os.getpid(), 15)).start()\n"
        "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)\n"
    )
    assert_one_line(shell("emit list --plugin busy.py", tmp_path), 143, "SIGTERM")


def test_a_fault_of_our_own_is_no_verdict(tmp_path):
    (tmp_path / "fault.py").write_text("import emit; emit.generate = None")
    assert_one_line(shell(f"{GEN} --plugin fault.py", tmp_path), 2, "unexpected TypeError at gen.py")


def test_a_plugin_can_neither_spoil_the_output_nor_claim_success(cli, tmp_path):
    (tmp_path / "loud.py").write_text("print('hello')")
    assert cli("gen relu --shape 2 --plugin loud.py") == (0, emit.generate("relu", 2).text, "hello\n")
    (tmp_path / "quits.py").write_text("raise SystemExit(0)")
    assert_refused(cli("gen relu --shape 2 --plugin quits.py"), "quits.py")


@pytest.mark.parametrize(
    "line",
    ["check", "check relu --shape 2 --no-such-flag", "chekc", "", "build none.toml -o out", "list --plugin none.py"],
)
def test_with_json_bad_input_is_json(line, cli):
    outcome = cli(line, "--json")
    report = json.loads(outcome.out)
    assert (outcome.status, report["status"], report["passed"]) == (2, 2, False)
    assert outcome.err == f"stablehlo-emit: error: {report['error']}\n"


@pytest.mark.parametrize(
    "line",
    [
        "gen relu --shape 2 -o {}.mlir",
        "gen relu --shape 2 --plugin {}.py",
        "model {}.json",
        "build {}.toml -o out",
        "build m.toml -o {}.d",
        "golden check {}.d",
        "golden update {}.d",
        "case relu --shape 2 -o {}.d",
        "run {}.mlir",
        "run m.mlir --inputs {}.npy",
        "run m.mlir --inputs {}.safetensors",
        "run m.mlir --inputs x.npy -o {}.npy",
        "check relu --shape 2 --file {}.mlir",
        "prove --forward {}.mlir --backward m.mlir",
    ],
)
def test_paths_that_the_system_refuses(line, cli, tmp_path):
    emit.generate("relu", 2).write("m.mlir")
    np.save("x.npy", np.ones(2, np.float32))
    (tmp_path / "m.toml").write_text('[[module]]\nname = "a"\nop = "relu"\nshape = "2"\n')
    loop = next(word for word in line.split() if "{}" in word).format("loop")
    (tmp_path / loop).symlink_to(loop)
    before = set(tmp_path.iterdir())
    for stem, cause in (("loop", "symbolic links"), ("n" * 300, "too long"), ("a\0b", "NUL"), ("m.mlir/a", "m.mlir/a")):
        assert_refused(cli(line.format(stem)), cause)
    assert_refused(cli(line.format("new/" + "n" * 300)))
    assert set(tmp_path.iterdir()) == before
