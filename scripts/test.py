"""Sets up .venv, then runs ruff, mypy, import-linter and the tests. It needs only Python 3.11+ and pip."""

import argparse
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")


def run_program(name: str, *words: str) -> None:
    print("$", name, *words, flush=True)
    if status := subprocess.run([PYTHON.with_name(name), *words], cwd=ROOT, check=False).returncode:
        raise SystemExit(status)


def run(*words: str) -> None:
    run_program(PYTHON.name, "-m", *words)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other arguments, such as --thorough, go to pytest.")
    parser.add_argument("--peers", action="store_true", help="also compare with PyTorch and real checkpoints")
    args, for_pytest = parser.parse_known_args()
    # Container images often set this, and then every process that a test starts compiles JAX from source again.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    # There is a worker for each core already, and BLAS threads that wait for one slow the references several times.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    run(
        "pip",
        "install",
        "--quiet",
        "--no-compile",
        "--editable",
        ".[test,peers]" if args.peers else ".[test]",
    )
    run("ruff", "check")
    run("ruff", "format", "--check")
    run("mypy")
    run_program("lint-imports")
    run(
        "pytest",
        "-q",
        "--numprocesses=auto",
        "--maxprocesses=8",
        "--dist=worksteal",
        *["--peers"] * args.peers,
        *for_pytest,
    )


if __name__ == "__main__":
    main()
