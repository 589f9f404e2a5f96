"""What XLA compiled, here and in dumps.

The folders of dumps/ are from jaxlib 0.10.2, with most stages left out. They outlive its faults.
"""

import shutil
from pathlib import Path

import miscompiled
import numpy as np
import pytest
from support import assert_refused, sample, thorough

import emit

DUMPS = Path(__file__).with_name("dumps")
PASSES = {
    "cropped_window": "algsimp",
    "nested_slices": "algsimp",
    "abs_of_square": "algsimp",
    "unsigned_index": "the import into HLO",
}


def run(text, inputs, **options):
    (result,) = emit.run(text, inputs, **options).values()
    return result


@pytest.mark.parametrize("op", ["softmax", *map(thorough, ["layer_norm", "gelu_erf", "swish"])])
@pytest.mark.parametrize("dtype", ["f32", thorough("bf16")])
def test_a_layer_is_compiled_right(op, dtype):
    report = emit.equiv(emit.generate(op, "3x40", dtype=dtype, direction="both"), compiled=True)
    assert report, str(report)
    assert "ends at XLA's last HLO" in " ".join(report.scope)


def test_each_function_of_a_file_meets_its_own_compilation():
    text = "".join(
        f"func.func @{name}(%x: tensor<4xi32>) -> tensor<4xi32> {{\n"
        f"  %0 = stablehlo.{op} %x : tensor<4xi32>\n  return %0 : tensor<4xi32>\n}}\n"
        for name, op in [("f", "negate"), ("g", "not")]
    )
    report = emit.equiv(text, compiled=True)
    assert report and len(report.functions) == 2, str(report)


@pytest.mark.parametrize("name", PASSES)
@pytest.mark.parametrize("form", ["alone", thorough("buried")])
def test_a_dump_of_a_real_fault_is_refuted_with_its_pass(name, form):
    folder = DUMPS / f"{name}_{form}"
    report = emit.equiv(folder / "module.mlir", folder)
    assert (report.verdict, report.step) == ("refuted", PASSES[name]), str(report)


@pytest.mark.parametrize("name", [name if name == "nested_slices" else thorough(name) for name in miscompiled.FAULTS])
@pytest.mark.parametrize("form", [miscompiled.alone, thorough(miscompiled.buried)])
def test_a_real_fault_is_refuted_just_where_this_jaxlib_has_it(name, form):
    text = form(name)
    report = emit.equiv(text, compiled=True)
    if report:
        assert emit.diff(text, kinds=["ordinary", "integers", "indices"])
    else:
        assert (report.verdict, report.step) == ("refuted", PASSES.get(name, "code generation")), str(report)
        got, want = run(text, report.inputs), run(text, report.inputs, backend="numpy")
        assert not np.allclose(got, want, rtol=1e-5, atol=0)


def test_either_side_may_be_hlo(cli):
    shutil.copytree(DUMPS / "nested_slices_alone", "dump")
    (first,), (last,) = (list(Path("dump").glob(f"*{end}_optimizations.txt")) for end in ("before", "after"))
    assert emit.equiv(first, Path("dump/module.mlir")) and emit.equiv(last.read_text(), Path("dump"))
    report = emit.equiv(first, last, counterexample="case")
    assert (report.verdict, report.step) == ("refuted", None)
    assert " = s32[] " in last.read_text().split("\n")[report.lines[1] - 1]
    assert Path("case/after.hlo").read_text() == last.read_text()
    assert emit.equiv(Path("dump")).step == "algsimp"
    assert_refused(cli("equiv dump --junit", last), "would replace the input")


def test_a_dump_of_several_modules_is_matched_by_signature(tmp_path):
    for number, name in enumerate(("abs_of_square", "nested_slices")):
        for path in (DUMPS / f"{name}_alone").glob("*.txt"):
            shutil.copy(path, tmp_path / f"module_000{number}.{path.name.partition('.')[2]}")
    assert emit.equiv(miscompiled.alone("nested_slices"), tmp_path).step == "algsimp"
    assert [report.verdict for report in emit.equiv(tmp_path).functions] == ["refuted"] * 2


def test_an_unknown_call_is_undecided_by_name():
    body = 'x = f32[2] parameter(0)\nROOT y = f32[2] custom-call(x), custom_call_target="__cudnn$a"'
    call = f"HloModule m\nENTRY main {{\n{body}\n}}"
    for before in (call, emit.generate("relu", 2)):
        report = emit.equiv(before, call)
        assert report.verdict == "undecided" and "__cudnn$a" in report.reason


def test_a_number_that_the_machine_code_loses_is_refuted(monkeypatch, tmp_path):
    monkeypatch.setattr("emit.Executable.__call__", lambda self, inputs: {"y": np.full(2, np.nan, np.float32)})
    report = emit.equiv(emit.generate("relu", 2), compiled=True, counterexample=tmp_path)
    assert (report.verdict, report.step) == ("refuted", "code generation")
    assert "--compiled" in report.command


@pytest.mark.thorough
def test_a_network_whose_last_norm_has_one_row():
    """There XLA folds (s/n)² into s²·(1/n)², inside a branch."""
    config = sample("vit", hidden_size=192, num_attention_heads=3, num_hidden_layers=1)
    assert emit.equiv(emit.model(config, batch=1), compiled=True)


@pytest.mark.thorough
@pytest.mark.parametrize("name", ["mixtral", "qwen3_moe"])
def test_the_decode_step_of_a_mixture_of_experts(name):
    report = emit.equiv(emit.model(sample(name), step="decode", batch=2), compiled=True)
    assert report, str(report)
