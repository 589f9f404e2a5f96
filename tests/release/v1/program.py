"""A program written against release d9c6377, using every public name. It must run unchanged on every later one."""

from pathlib import Path

import jax
import numpy as np
import sympy
from scipy.special import expit

import emit

HERE = Path(__file__).parent


def mish(x):
    z = np.clip(x, -1e3, 1e3)
    softplus = np.logaddexp(0, z)
    gate, decay = np.tanh(softplus), np.exp(-2 * softplus)
    return np.maximum(x, -1e3) * gate, gate + z * expit(z) * 4 * decay / (1 + decay) ** 2


def pick(a, options):
    weights = options["gain"] * np.eye(a["x"].shape[1])[a["which"].astype(int)] / np.sqrt(a["var"])[:, None]
    return {"y": (weights * a["x"]).sum(1), "dx": weights * a["dy"][:, None]}


def pick_in_sympy(a, options):
    rows = zip(a["x"], a["which"], a["var"], strict=True)
    return {"y": [options["gain"] * row[which] / sympy.sqrt(var) for row, which, var in rows]}


def plan(shape, options, spelling):
    rows = shape[:1]
    return emit.Plan([emit.Input("x", shape), emit.Input("which", rows, False, "i32"), emit.Input("var", rows, False)])


def plugins():
    def definition(x):
        return x * sympy.tanh(sympy.log(1 + sympy.exp(x)))

    emit.register(emit.activation("mish", "mish", HERE / "mish.j2", mish, definition))
    emit.register(
        emit.Op(
            name="pick", summary="one element a row", family="layer", plan=plan, reference=pick,
            definition=pick_in_sympy, spellings=[emit.Spelling("plain", HERE / "pick.j2")],
            options=[emit.Option("gain", float, 0.5, "a factor")], proof_case={"shape": (2, 3)},
        )
    )  # fmt: skip
    assert emit.check("mish", "2x3", direction="both") and emit.prove("mish")
    assert emit.check("pick", "5x3", gain=2, direction="both") and emit.prove("pick").verdict == "proved"


def modules():
    module = emit.generate("relu", shape=(2,), direction="both", symbol="f")
    assert isinstance(module, emit.Module) and module.inputs[0] == emit.TensorSpec("x", (2,), "f32")
    assert module.functions in emit.combine([module]) and emit.to_ir(module).operation.verify()
    x = np.float32([-1, 2])
    results = emit.Executable(emit.to_portable(module, "1.0.0"), "pjrt", "cpu")({"x": x, "dy": x})
    assert type(results["y"]) is np.ndarray and results["dx"].tolist() == [0, 2]
    assert jax.grad(emit.jax_function("relu"))(3.0) == 1
    try:
        emit.generate("relu", "2x")
    except emit.EmitError as error:
        assert isinstance(error, ValueError) and not isinstance(error, emit.UnsupportedError)
    else:
        raise AssertionError


def reports():
    report = emit.check("relu", 4, direction="forward", file=emit.generate("relu6", 4), seed=1)
    (worst,) = report.results
    assert isinstance(report, emit.CheckReport) and not report.passed and isinstance(report.notes, tuple)
    assert (worst.direction, worst.result, worst.got, worst.passed) == ("forward", "y", 6, False)
    assert worst.at["x"] == worst.want and worst.error > worst.bound and worst.share > 1 and len(worst.index) == 1
    swept = emit.sweep("relu", dtype="f16", direction="forward")
    assert isinstance(swept, emit.SweepReport) and (swept.inputs, swept.results[0].failures) == (65536, 0)
    proof = emit.prove_pair(emit.generate("relu", 2), emit.generate("relu6", 2, direction="backward"), op="relu")
    assert isinstance(proof, emit.ProofReport) and (proof.verdict, proof.counterexample.result) == ("refuted", "dx")
    assert proof.counterexample.inputs["x"] >= 6 and float(proof.counterexample.got) == 0


def graphs():
    graph = emit.Graph(dtype="f64")
    x, w = graph.input("x", (1, 2)), graph.parameter("w", (2, 2))
    assert isinstance(x, emit.Tensor) and x and x in [w, x] and x != w and {x: 1}[x]
    with graph.scope("block"):
        h = graph.dense(x, w) * 2 - graph.op("dense", x, graph.matrix([[1, 0], [0, 1]]))
    h = graph.concatenate([1 - h, -h.reshape(2).repeat(1)], 0).transpose(1, 0).slice(0, 1, 2).astype("f64")
    module = graph.module({"h": h, **graph.gradients(h)}, symbol="net", comment="mine")
    results = emit.run(module, [np.array([[1.0, 2.0]]), np.array([[1.0, 2.0], [3.0, 4.0]]), np.ones((1, 2))])
    assert results["h"].tolist() == [[-19, -20]] and results["grad.w"].tolist() == [[0, 0], [-4, -8]]


def files(folder):
    config = HERE / "golden" / "net.json"
    assert emit.check_model(config, step="forward")
    assert set(emit.initial_weights(config, seed=1)) == {spec.name for spec in emit.model(config).inputs[:-1]}
    (folder / "manifest.toml").write_text('[[module]]\nname = "a"\nop = "tanh"\nshape = "2"\n')
    assert emit.build(folder / "manifest.toml", folder) == {folder / "a.mlir": True}
    assert isinstance(emit.check_golden(folder), emit.GoldenReport) and emit.update_golden(folder).unchanged == 1
    assert emit.write_case("tanh", 2, folder / "case", format="stablehlo").name == "case.json"
    (folder / "empty.py").write_text("")
    emit.load_plugin(folder / "empty.py")
    assert emit.write_suite(folder / "suite", dtype="f16", direction="forward").name == "index.json"


def main(folder):
    modules()
    reports()
    graphs()
    files(folder)
    plugins()
