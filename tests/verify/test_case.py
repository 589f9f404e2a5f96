import json
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from support import DTYPES, assert_refused, thorough

import emit
from emit.arrays.types import numpy_type
from emit.ops.registry import BUILT_IN


def run_script(folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(["sh", folder / "run.sh"], env=os.environ | {"PATH": path}, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("op", "shape", "dtype"),
    [("gelu", "4x64", "f32"), thorough("layer_norm", "2x16", "bf16"), thorough("softmax_cross_entropy", "2x3", "f16")],
)
def test_the_iree_command_line_passes_and_can_fail(op, shape, dtype, tmp_path):
    index = emit.write_case(op, shape, tmp_path, dtype=dtype, direction="both")
    outcome = run_script(tmp_path)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    assert outcome.stdout.count("[SUCCESS]") == len(json.loads(index.read_text())["runs"]) > 1
    text = (tmp_path / "module.mlir").read_text()
    (tmp_path / "module.mlir").write_text(text.replace("stablehlo.multiply", "stablehlo.add", 1))
    assert "[FAILED]" in run_script(tmp_path).stdout


def checked_pairs(text):
    """jaxlib cannot run the check calls, so return their operands."""
    calls = re.findall(
        r"stablehlo.custom_call @check.expect_close\((.*?)\) \{has_side_effect = true\} : \((.*?)\)", text
    )
    values, types = (", ".join(column) for column in zip(*calls, strict=True))
    text = re.sub(r".*@check.expect_close.*\n", "", text)
    text = re.sub(r"@main\(.*?\) \{\n", f"@main() -> ({types}) {{\n", text, count=1, flags=re.DOTALL)
    results = [
        y.astype(float)
        for y in emit.run(re.sub(r"return .*", f"return {values} : {types}", text, count=1), []).values()
    ]
    return list(zip(results[::2], results[1::2], strict=True))


@pytest.mark.parametrize(("op", "dtype"), [("gelu_erf", "f32"), ("swish", "bf16"), ("rms_norm", "f64")])
def test_the_stablehlo_form_passes_and_can_fail(op, dtype, tmp_path):
    emit.write_case(op, "4x64", tmp_path, format="stablehlo", dtype=dtype, direction="both")
    for path in sorted(tmp_path.glob("*.mlir"))[:4]:
        text = path.read_text()
        assert "= chlo." not in text  # The interpreter of its RUN line has none.
        assert "private @inputs()" in text
        assert "private @expected()" in text
        assert all(np.array_equal(*pair, equal_nan=True) for pair in checked_pairs(text))
    wrong = (tmp_path / "ordinary.mlir").read_text().replace("stablehlo.multiply", "stablehlo.add", 1)
    assert not all(np.array_equal(*pair, equal_nan=True) for pair in checked_pairs(wrong))


def test_the_suite_covers_everything_and_its_index_is_true(cli, tmp_path):
    assert cli("case --all -o suite").status == 0
    cases = json.loads((tmp_path / "suite" / "index.json").read_text())["cases"]
    wanted = product([op.name for op in BUILT_IN], ("forward", "backward", "both"), DTYPES)
    assert [(case["op"], case["direction"], case["dtype"]) for case in cases] == list(wanted)
    for case in cases[::17]:
        folder = tmp_path / "suite" / case["path"]
        executable = emit.Executable(folder / "module.mlir")
        assert len(case["runs"]) > 1
        for run in case["runs"]:
            for name, got in executable({n: np.load(folder / path) for n, path in run["inputs"].items()}).items():
                want = np.load(folder / run["expected"][name]).view(numpy_type(case["dtype"])).astype(float)
                got, tolerance = got.astype(float), np.load(folder / run["tolerances"][name])
                with np.errstate(invalid="ignore"):
                    same = (got == want) | (np.isnan(got) & np.isnan(want)) | np.isinf(tolerance)
                    assert (same | (np.abs(got - want) <= tolerance)).all()


def test_a_case_needs_a_static_shape_and_a_folder(cli):
    assert_refused(cli("case gelu --shape ?x4 -o c"), "static")
    assert_refused(cli("case gelu --shape 4"), "-o FOLDER")
    assert "@check.expect_close" in cli("case gelu --shape 4 --format stablehlo").out
