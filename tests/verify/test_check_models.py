"""A wrong network must fail even in bf16, and the right one must pass."""

import json
import re

import numpy as np
import pytest
from ml_dtypes import bfloat16
from support import assert_refused, sample, thorough

import emit
from emit.mlir.program import read_program
from emit.models.options import optimizer_settings
from emit.models.request import make_model_request
from emit.reference.optimizers import optimise, turning_points
from emit.verify.model_trials import model_trials
from emit.verify.report import Tally

VIT = {
    "model_type": "vit", "hidden_size": 32, "num_attention_heads": 4, "intermediate_size": 48,
    "num_hidden_layers": 1, "image_size": 16, "patch_size": 4, "num_labels": 10,
}  # fmt: skip


def judged(text, trials):
    """The kinds of input on which a module is wrong."""
    tally, executable = Tally(), emit.Executable(text)
    for trial in trials:
        tally.judge(trial, {"step": executable(trial.inputs)})
    return {kind.kind for kind in tally.kinds() if not kind.passed}


@pytest.fixture(scope="module")
def forward_trials():
    request, program = make_model_request(VIT, dtype="bf16"), read_program(emit.model(VIT, dtype="bf16"))
    return list(model_trials(request, {"forward": program}))


@pytest.mark.parametrize(
    ("change", "kind"),
    [
        ({"hidden_act": "silu"}, "ordinary"),
        ({"hidden_act": "relu"}, "ordinary"),
        ({"num_attention_heads": 2}, "ordinary"),
        ({"layer_norm_eps": 1e-6}, "near eps"),
        ({"layer_norm_eps": 1e-13}, "near eps"),
    ],
    ids=str,
)
def test_a_wrong_setting_fails_in_bf16(change, kind, forward_trials):
    assert kind in judged(emit.model(VIT | change, dtype="bf16").text, forward_trials)


def test_a_wrong_softmax_fails_in_bf16_and_the_right_one_passes(forward_trials):
    text = emit.model(VIT, dtype="bf16").text
    assert not judged(text, forward_trials)
    assert "ordinary" in judged(text.replace("stablehlo.exponential %", "stablehlo.logistic %"), forward_trials)


def test_the_optimisers_settings_are_held_tightly_in_bf16():
    config, options = VIT | {"num_hidden_layers": 0}, {"step": "train", "dtype": "bf16"}
    right = emit.model(config, **options)
    trials = list(model_trials(make_model_request(config, **options), {"train": read_program(right)}, quick=True))
    assert len(trials) == 3
    assert not judged(right.text, trials)
    for change in ({"adam_eps": 2e-8}, {"weight_decay": 0.011}, {"beta2": 0.998}):
        assert "zero gradients" in judged(emit.model(config, **options, **change).text, trials), change


def test_a_training_step_that_applies_a_nan_fails():
    def careless(text, arrays):
        results = emit.run(text, arrays)
        return [array + 0 * results["loss"] for array in results.values()]

    config, options = VIT | {"num_hidden_layers": 0}, {"step": "train", "optimizer": "sgd"}
    report = emit.check_model(config, **options, kinds="bad index", backend=careless)
    assert (report.outcome, report.results[0].passed) == ("wrong", True)
    assert "meets the bounds on PJRT" in str(report)


def test_a_file_gives_the_step_and_the_batch_and_is_named(cli, tmp_path):
    config = VIT | {"num_hidden_layers": 0}
    (tmp_path / "config.json").write_text(json.dumps(config))
    (tmp_path / "theirs.mlir").write_text(emit.model(config, step="train", batch=3).text)
    outcome = cli("check config.json --file theirs.mlir --kinds zero-gradients")
    assert outcome.status == 0
    assert "batch 3, theirs.mlir," in outcome.out.splitlines()[0]
    assert_refused(cli("check config.json --kinds zero-gradients"), "ordinary", "near eps")


def test_inputs_are_exact_in_the_networks_type(forward_trials):
    for array in forward_trials[0].inputs.values():
        assert np.array_equal(array, array.astype(bfloat16).astype(np.float32))


def test_the_heading_names_the_config_that_was_given(tmp_path):
    (path := tmp_path / "mine.json").write_text(json.dumps(VIT))
    report = emit.check_model(path, step="forward", kinds="near eps", backend="numpy")
    assert str(report).startswith(f"{path} f32")


def test_a_weight_may_step_the_other_way_as_far_as_adam_can_take_it():
    """Old moments make the step a little longer at some finite gradient than at a huge one."""
    assert emit.check_model(sample("gemma2"), step="train", dtype="bf16", batch=2)


def test_the_turning_point_gives_adams_longest_step():
    options = optimizer_settings(make_model_request(VIT, step="train").options) | {"weight_decay": 0}
    state = {"w": np.zeros(3), "optimizer.m.w": np.array([0.3, -0.02, 1]), "optimizer.v.w": np.array([0.1, 0.01, 4])}
    state |= {"optimizer.step": np.array(3.0), "learning_rate": np.array(1.0)}
    turn = turning_points(state, ["w"], options)["w"]
    longest, *others = (np.abs(optimise(state, {"w": turn * k}, options)["w"]) for k in (1, 0.9, 1.1, -1, 1e9, -1e9))
    assert (longest > others).all()


@pytest.mark.parametrize("name", ["resnet", thorough("mobilenet_v2")])
def test_16_bit_gradients_through_many_corners_pass_only_if_each_is_right(name):
    request = make_model_request(sample(name), step="grad", dtype="bf16", batch=2)
    module = emit.model(sample(name), step="grad", dtype="bf16", batch=2)
    executable, first = emit.Executable(module), module.outputs[1].name
    tallies = {factor: Tally() for factor in (1, 0, 0.5, -1)}
    for trial in model_trials(request, {"grad": read_program(module)}):
        results = dict(executable(trial.inputs))
        for factor, tally in tallies.items():
            tally.judge(trial, {"grad": results | {first: results[first] * factor}})
    assert [factor for factor, tally in tallies.items() if tally.report("")] == [1]


def test_a_training_step_does_not_pass_on_its_old_moments_alone():
    """Its first kernel's gradient is halved, which the bounds of the new moments allow."""
    config, options = sample("resnet"), {"step": "train", "dtype": "bf16", "batch": 2}
    module = emit.model(config, **options, optimizer="sgd")
    executable = emit.Executable(module)
    velocity = next(spec.name for spec in module.inputs if spec.name.startswith("optimizer.velocity"))
    weight = module.inputs[0].name

    def halving(text, arrays):
        given = dict(zip((spec.name for spec in module.inputs), arrays, strict=True))
        results = dict(executable(given))
        lost = np.nan_to_num(results[velocity] - np.float32(0.9) * given[velocity]) / 2 * np.isfinite(results["loss"])
        results[velocity], results[weight] = results[velocity] - lost, results[weight] + given["learning_rate"] * lost
        return list(results.values())

    report = emit.check_model(config, **options, optimizer="sgd", backend=halving)
    assert report.verdict == "undecided" and f"the new moments of {weight}" in str(report)


BASIC_RESNET = {
    "model_type": "resnet", "embedding_size": 8, "hidden_sizes": [8, 12], "depths": [1, 2], "layer_type": "basic",
    "num_labels": 5, "image_size": 24,
}  # fmt: skip


def test_clipping_by_a_norm_that_is_off_is_no_fault():
    options = {"step": "train", "optimizer": "lamb", "clip_norm": 1, "batch": 3, "kinds": "ordinary"}
    assert emit.check_model(BASIC_RESNET, dtype="f16", **options).verdict != "wrong"


@pytest.mark.thorough
def test_gradients_that_cancel_at_the_last_norm_keep_its_rounding():
    report = emit.check_model(BASIC_RESNET, dtype="bf16", step="grad", batch=1, kinds="near identity")
    assert report.verdict != "wrong"


@pytest.mark.thorough
def test_relu6_must_stop_the_gradient_above_6_in_bf16():
    config, options = sample("mobilenet_v2"), {"step": "grad", "dtype": "bf16", "batch": 2}
    right = emit.model(config, **options).text
    inner = r"(?ms)^  func.func private @relu6_\w*x[57]\.grad.*?^  }"
    text = re.sub(inner, lambda found: re.sub(r"and (%\w+_gt_zero), %\w+", r"and \1, \1", found[0]), right)
    assert text != right and not emit.check_model(config, file=text, **options)
