from itertools import islice

import numpy as np
import pytest
import torch
import transformers
from examples import classify, train_digits
from huggingface_hub import hf_hub_download
from peers.random_models import checkpoint, gradients, random_model
from safetensors.numpy import load_file, save_file
from support import SMALL_MODELS, assert_close

import emit

CONVNEXT, VIT, DINOV2 = SMALL_MODELS.values()


def images(module):
    (spec,) = (spec for spec in module.inputs if spec.name == "pixel_values")
    return np.random.default_rng(0).standard_normal(spec.shape).astype(f"float{spec.dtype[1:]}")


@pytest.mark.parametrize("target", ["generic", "xla-cpu"])
@pytest.mark.parametrize(
    ("name", "auto", "size"),
    [
        ("google/vit-base-patch16-224", transformers.AutoModelForImageClassification, None),
        ("facebook/dinov2-small", transformers.AutoModel, None),
        ("facebook/dinov2-small", transformers.AutoModel, (224, 168)),
    ],
)
def test_real_weights(name, auto, size, target):
    module = emit.model(name, image_size=size, target=target)
    pixels = images(module)
    ((result, got),) = emit.run(
        module, load_file(hf_hub_download(name, "model.safetensors")) | {"pixel_values": pixels}
    ).items()
    with torch.no_grad():
        want = auto.from_pretrained(name).eval()(torch.tensor(pixels))[result].numpy()
    print(f"{name} {size} {target}: {np.abs(got - want).max() / np.abs(want).max():.1e} of the largest output")
    assert_close(got, want, 1e-4)


def test_a_real_photograph():
    assert "palace" in " ".join(name for name, _ in classify.classify(classify.sample())[:3])


@pytest.mark.parametrize(
    ("config", "auto"),
    [
        ({"model_type": "convnext", "num_labels": 1000}, transformers.AutoModelForImageClassification),
        (CONVNEXT, transformers.AutoModel),
        (VIT, transformers.AutoModel),
    ],
)
def test_forward_on_random_weights(config, auto, tmp_path):
    model = random_model(config, auto)
    weights = checkpoint(model, tmp_path)
    module = emit.model(tmp_path, batch=2, target="xla-cpu")
    ((result, got),) = emit.run(module, weights | {"pixel_values": images(module)}).items()
    assert_close(got, model(torch.tensor(images(module)))[result].detach(), 1e-4)


@pytest.mark.parametrize("target", ["generic", "xla-cpu"])
@pytest.mark.parametrize(
    "config",
    [
        CONVNEXT | {"image_size": 15, "layer_norm_eps": 0.01},
        VIT,
        VIT | {"qkv_bias": False, "hidden_act": "gelu_pytorch_tanh", "num_channels": 2},
        DINOV2 | {"num_labels": 3, "mlp_ratio": 3},
        DINOV2 | {"num_labels": 3, "use_swiglu_ffn": True},
    ],
)
def test_every_gradient_in_float64(config, target, tmp_path):
    model = random_model(config).double()
    weights = checkpoint(model, tmp_path)
    module, labels = emit.model(tmp_path, batch=3, step="grad", dtype="f64", target=target), np.int32([2, 0, 1])
    results = emit.run(module, weights | {"pixel_values": images(module), "labels": labels})
    loss = torch.nn.functional.cross_entropy(model(torch.tensor(images(module))).logits, torch.tensor(labels).long())
    loss.backward()
    assert_close(results.pop("loss"), loss.detach(), 1e-10)
    wanted = {name: g for name, g in gradients(model, tmp_path / "g").items() if "mask_token" not in name}
    assert set(results) == set(wanted)
    for name, want in wanted.items():
        assert_close(results[name], want, 1e-9, floor=1e-4)


@pytest.mark.parametrize("optimizer", ["adamw", "sgd"])
def test_first_training_steps(optimizer, tmp_path):
    config = train_digits.CONFIG
    transformers.AutoConfig.for_model(**config).save_pretrained(tmp_path)
    save_file(emit.initial_weights(config), tmp_path / "model.safetensors", {"format": "pt"})
    model = transformers.AutoModelForImageClassification.from_pretrained(tmp_path)
    stepper = (
        torch.optim.AdamW(model.parameters())
        if optimizer == "adamw"
        else torch.optim.SGD(model.parameters(), momentum=0.9)
    )
    options = {"step": "train", "optimizer": optimizer}
    step = emit.Executable(emit.model(config, batch=train_digits.BATCH, target="xla-cpu", **options))
    start = state = emit.initial_weights(config, **options)
    for batch in islice(train_digits.batches(*train_digits.split_digits()[::2]), 10):
        state = step(state | batch)
        stepper.param_groups[0]["lr"] = float(batch["learning_rate"])
        stepper.zero_grad()
        loss = model(torch.tensor(batch["pixel_values"]), labels=torch.tensor(batch["labels"]).long()).loss
        loss.backward()
        stepper.step()
        assert_close(state["loss"], loss.detach(), 1e-5)
    for name, want in checkpoint(model, tmp_path / "after").items():
        assert_close(state[name] - start[name], want - start[name], 1e-2)
