"""The options of fine-tuning, against arithmetic on a `grad` step's results. tests/peers compares with torch.optim."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file
from support import BATCH_NORM_MODELS, SMALL_MODELS, assert_close, assert_refused, random_inputs

import emit

VIT = SMALL_MODELS["vit"] | {"num_hidden_layers": 1}
RESNET = BATCH_NORM_MODELS["resnet"] | {"layer_type": "basic", "depths": [1], "hidden_sizes": [4], "image_size": 9}
LAYOUTS = pytest.mark.parametrize("layout", ["flat", "split"])


def first_step(config, **options):
    """The arguments and the results, from zero state at a learning rate of 1."""
    module = emit.model(config, batch=2, step="train", dtype="f64", **options)
    inputs = random_inputs(emit.model(config, batch=2, step="grad", dtype="f64"))
    inputs |= {spec.name: np.zeros(spec.shape) for spec in module.inputs if spec.name.startswith("optimizer.")}
    return inputs, emit.run(module, inputs | {"learning_rate": np.float64(1)}, backend="numpy")


@pytest.fixture(scope="module")
def gradients():
    module = emit.model(VIT, batch=2, step="grad", dtype="f64")
    results = emit.run(module, random_inputs(module), backend="numpy")
    return {name.removeprefix("grad."): each for name, each in results.items() if name != "loss"}


@LAYOUTS
@pytest.mark.parametrize(("share", "freeze"), [(0.25, []), (4, []), (0.25, ["classifier.*"])])
def test_clipping_scales_the_trained_gradients_down_and_never_up(share, freeze, layout, gradients):
    trained = {name: each for name, each in gradients.items() if not (freeze and name.startswith("classifier."))}
    norm = np.sqrt(sum((each**2).sum() for each in trained.values()))
    before, after = first_step(VIT, optimizer="sgd", optimizer_state=layout, clip_norm=share * norm, freeze=freeze)
    factor = min(share * norm / (norm + 1e-6), 1)
    for name in gradients:
        assert_close(before[name] - after[name], factor * trained.get(name, 0 * before[name]), 1e-12, floor=1)


@LAYOUTS
def test_weight_decay_can_skip_biases_and_norms(layout, gradients):
    before, undecayed = first_step(VIT, optimizer_state=layout, weight_decay=0)
    _, after = first_step(VIT, optimizer_state=layout, weight_decay=0.5, decay_matrices_only=True)
    for name in gradients:
        is_spared = name.endswith(".bias") or "layernorm" in name
        assert_close(undecayed[name] - after[name], before[name] * (0 if is_spared else 0.5), floor=1)


def test_what_is_frozen_has_no_gradient_or_state_in_the_text():
    grad, train = (emit.model(RESNET, step=step, freeze="resnet.*") for step in ("grad", "train"))
    head = ["classifier.1.weight", "classifier.1.bias"]
    assert [spec.name for spec in grad.outputs] == ["loss", *(f"grad.{name}" for name in head)]
    state = {spec.name for spec in train.inputs if spec.name.startswith("optimizer.")}
    assert state == {"optimizer.step", *(f"optimizer.{moment}.{name}" for moment in "mv" for name in head)}
    convolutions = emit.model(RESNET).text.count("stablehlo.convolution")
    assert [module.text.count("stablehlo.convolution") for module in (grad, train)] == [convolutions] * 2
    flat = emit.model(RESNET, step="train", freeze="resnet.*", optimizer_state="flat")
    assert [spec.shape for spec in flat.inputs if spec.name == "optimizer.m"] == [(3 * 4 + 3,)]


def test_a_frozen_batch_norm_still_follows_the_batch():
    before, after = first_step(RESNET, freeze="resnet.*")
    moved = {name for name in after if name.startswith("resnet.") and (after[name] != before[name]).any()}
    assert moved == {name for name in before if "running_" in name}


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--step train --freeze *.encoder.* --freeze *.encodr.*", "'*.encodr.*' matches no parameter"),
        ("--step grad --freeze *", "nothing to train"),
        ("--step train --freeze *running_*", "running statistics"),
        ("--freeze resnet.*", "grad and train"),
        ("--step grad --clip-norm 1", "step train"),
        ("--step train --clip-norm 0", "must be positive"),
        ("--step train --optimizer sgd --decay-matrices-only", "optimizer adamw"),
    ],
)
def test_an_option_that_would_do_nothing_is_refused(flags, words, cli, tmp_path):
    (tmp_path / "config.json").write_text(json.dumps(RESNET))
    assert_refused(cli(f"model config.json {flags}"), words)


def test_a_new_head_is_trained_and_saved_from_the_command_line(cli, tmp_path):
    (tmp_path / "net").mkdir()
    (tmp_path / "net" / "config.json").write_text(json.dumps(RESNET))
    save_file(start := emit.initial_weights(RESNET), tmp_path / "net" / "model.safetensors")
    images = np.random.default_rng(0).standard_normal((2, 3, 9, 9), np.float32)
    np.savez("batch.npz", pixel_values=images, labels=np.int32([6, 0]), learning_rate=np.float32(0.1))
    made = cli("model net --step train --batch 2 --num-labels 7 --freeze *.embedder.* -o m.mlir --save-weights 0.npz")
    assert made.status == 0 and "start anew" in made.err
    assert cli("run m.mlir --inputs 0.npz batch.npz -o 1.npz --backend numpy").status == 0
    assert_refused(cli("save net --inputs 1.npz -o tuned"), "classifier.1.weight")
    assert cli("save net --inputs 1.npz --num-labels 7 --freeze *.embedder.* -o tuned").status == 0
    config, saved = json.loads((tmp_path / "tuned/config.json").read_text()), load_file("tuned/model.safetensors")
    assert (config["architectures"], len(config["id2label"])) == (["ResNetForImageClassification"], 7)
    counts = [saved.pop(name.replace("running_var", "num_batches_tracked")) for name in start if "running_var" in name]
    assert counts == [0] * 4 and saved.keys() == start.keys()
    assert all((array == np.load("1.npz")[name]).all() for name, array in saved.items())
    kept = {name for name, array in saved.items() if np.array_equal(array, start[name])}
    assert kept == {name for name in start if ".embedder." in name and "running_" not in name}
    assert (
        emit.model("tuned").text.partition("module")[2] == emit.model("net", num_labels=7).text.partition("module")[2]
    )
