import os
import shutil
import subprocess
import sys
import zipfile

from support import ROOT


def test_the_wheel_runs_the_main_job_outside_the_checkout(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("emit", "templates"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, source)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, source], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    assert {name.split("/")[0] for name in names if "dist-info" not in name} == {"emit"}
    assert {f"emit/{path.relative_to(ROOT).as_posix()}" for path in ROOT.glob("templates/**/*.j2")} <= names
    assert {path.relative_to(ROOT).as_posix() for path in ROOT.glob("emit/**/*.py")} | {"emit/py.typed"} <= names

    subprocess.run([*pip, "install", "--no-deps", "--target", site, wheel], check=True)
    shutil.rmtree(source)

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.run(command, cwd=tmp_path, env=environment, check=True, capture_output=True, text=True)

    assert str(site) in run(sys.executable, "-c", "from emit.text.environment import *; print(TEMPLATES)").stdout
    checked = run(site / "bin" / "stablehlo-emit", "check", "layer_norm", "--shape", "8x197x768")
    assert (checked.stdout.splitlines()[-1], checked.stderr) == ("PASS", "")
    assert "func.func @main" in run(sys.executable, "-m", "emit", "gen", "gelu", "--shape", "4").stdout
