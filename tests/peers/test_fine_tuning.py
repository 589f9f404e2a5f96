from fnmatch import fnmatchcase

import numpy as np
import pytest
import torch
import transformers
from peers.random_models import checkpoint, random_model
from support import BATCH_NORM_MODELS, SMALL_MODELS, assert_close

import emit

LLAMA = {
    "model_type": "llama", "vocab_size": 19, "hidden_size": 12, "intermediate_size": 7, "num_hidden_layers": 2,
    "num_attention_heads": 2, "attention_bias": True, "tie_word_embeddings": True,
}  # fmt: skip
BERT = LLAMA | {"model_type": "bert"}
RESNET = BATCH_NORM_MODELS["resnet"] | {"layer_type": "basic", "depths": [1]}
EFFICIENTNET = BATCH_NORM_MODELS["efficientnet"]
IMAGES = transformers.AutoModelForImageClassification


def batch(module, random):
    """Every id and label is below 3."""
    drawn = {
        spec.name: random.integers(3, size=spec.shape, dtype=np.int32)
        if spec.dtype == "i32"
        else random.standard_normal(spec.shape, np.float32)
        for spec in module.inputs
        if spec.name in ("pixel_values", "input_ids", "attention_mask", "token_type_ids", "labels")
    }
    return drawn | {name: np.ones_like(drawn[name]) for name in ("attention_mask", "token_type_ids") if name in drawn}


def tensors(inputs):
    return {
        name: torch.tensor(each).long() if each.dtype == np.int32 else torch.tensor(each)
        for name, each in inputs.items()
    }


@pytest.mark.parametrize(
    "options",
    [
        {"clip_norm": 0.1, "optimizer": "sgd"},
        {"clip_norm": 0.1, "adam_eps": 1e-2, "optimizer_state": "flat"},
        {"decay_matrices_only": True, "weight_decay": 0.5, "adam_eps": 1e-4},
        {"decay_matrices_only": True, "weight_decay": 0.5, "adam_eps": 1e-4, "optimizer_state": "flat"},
        {"freeze": ["*embed*", "*.0.*"], "clip_norm": 0.1, "optimizer": "sgd"},
        {"freeze": ["*norm*"], "adam_eps": 1e-4, "optimizer_state": "split"},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("config", "auto", "sizes"),
    [
        (LLAMA, transformers.AutoModelForCausalLM, {"length": 5}),
        (SMALL_MODELS["convnext"], IMAGES, {}),
        (RESNET, IMAGES, {}),
    ],
    ids=["llama", "convnext", "resnet"],
)
def test_ten_steps_match_torch_optim(config, auto, sizes, options, tmp_path):
    model = random_model(config, auto).train()
    start = checkpoint(model, tmp_path)
    for name, weight in model.named_parameters():
        weight.requires_grad = not any(fnmatchcase(name, glob) for glob in options.get("freeze", ()))
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    if options.get("optimizer") == "sgd":
        stepper = torch.optim.SGD(trained, 0.02, momentum=0.9)
    else:
        decay = options.get("weight_decay", 0.01)
        spared = options.get("decay_matrices_only")
        groups = [{"params": [each], "weight_decay": 0 if spared and each.ndim < 2 else decay} for each in trained]
        stepper = torch.optim.AdamW(groups, 0.02, eps=options["adam_eps"])
    options = options | sizes | {"step": "train", "batch": 3}
    step, state = emit.Executable(emit.model(tmp_path, **options)), emit.pretrained_weights(tmp_path, **options)
    random = np.random.default_rng(0)
    for _ in range(10):
        inputs = batch(step, random)
        state |= step(state | inputs | {"learning_rate": np.float32(0.02)})
        stepper.zero_grad()
        loss = model(**tensors(inputs)).loss
        loss.backward()
        if "clip_norm" in options:
            assert torch.nn.utils.clip_grad_norm_(trained, options["clip_norm"]) > options["clip_norm"]
        stepper.step()
        assert_close(state["loss"], loss.detach(), 1e-4)
    for name, want in checkpoint(model, tmp_path / "after").items():
        if not name.endswith("num_batches_tracked"):
            assert_close(state[name] - start[name], want - start[name], 2e-3, floor=1e-2)


@pytest.mark.parametrize(
    ("config", "before", "after", "sizes"),
    [
        (SMALL_MODELS["vit"], IMAGES, IMAGES, {}),
        (SMALL_MODELS["convnext"], transformers.AutoModel, IMAGES, {}),
        (RESNET, IMAGES, IMAGES, {}),
        (RESNET, transformers.AutoModel, IMAGES, {}),
        (EFFICIENTNET, IMAGES, IMAGES, {}),
        (BERT, transformers.AutoModelForMaskedLM, transformers.AutoModelForSequenceClassification, {"length": 5}),
        (BERT, transformers.AutoModel, transformers.AutoModelForSequenceClassification, {"length": 5}),
    ],
)
def test_transformers_loads_a_model_trained_with_a_new_head(config, before, after, sizes, tmp_path):
    random_model(config, before).save_pretrained(tmp_path)
    shared = sizes | {"num_labels": 11, "batch": 2}
    options = shared | {"step": "train"}
    with pytest.warns(UserWarning, match="start anew"):
        state = emit.pretrained_weights(tmp_path, **options)
    step = emit.Executable(emit.model(tmp_path, **options))
    inputs = batch(step, np.random.default_rng(0))
    state |= step(state | inputs | {"learning_rate": np.float32(0.1)})
    folder = emit.save_pretrained(tmp_path, state, tmp_path / "tuned", **options)
    model, faults = after.from_pretrained(folder, output_loading_info=True)
    assert not any(faults.values())
    got = emit.run(emit.model(tmp_path, **shared), state | inputs)["logits"]
    assert got.shape == (2, 11)
    assert_close(got, model.eval()(**tensors(inputs)).logits.detach(), 1e-5)
