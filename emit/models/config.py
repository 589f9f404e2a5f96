"""Reads a Hugging Face config, and refuses by name whatever we would not honour."""

import json
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from emit import files, parsers
from emit.errors import EmitError, import_extra
from emit.options import Option, read_options

Config = Mapping[str, Any]
# A preset, a folder, a config.json, a hub name, or the contents of a config.
Source = str | os.PathLike[str] | Config

MAX_LAYERS = 4096
_MAX_CHARACTERS = 2**24

PRESETS: dict[str, Config] = {
    "convnext-tiny": {"model_type": "convnext", "num_labels": 1000},
    "vit-tiny": {
        "model_type": "vit", "hidden_size": 192, "num_attention_heads": 3, "intermediate_size": 768,
        "num_labels": 1000,
    },
}  # fmt: skip

# transformers' name for each activation that we have.
_ACTIVATIONS = {
    "gelu": "gelu_erf", "gelu_python": "gelu_erf", "gelu_new": "gelu", "gelu_pytorch_tanh": "gelu",
    "gelu_accurate": "gelu", "silu": "swish", "swish": "swish", "relu": "relu", "relu6": "relu6",
    "sigmoid": "sigmoid", "tanh": "tanh", "hardswish": "hard_swish",
}  # fmt: skip


def _activation(name: object) -> str:
    if not isinstance(name, str) or name not in _ACTIVATIONS:
        raise EmitError(f"{name!r} is not supported; choose from {', '.join(_ACTIVATIONS)}")
    return _ACTIVATIONS[name]


def _counts(least: int) -> Callable[[object], tuple[int, ...]]:
    return lambda numbers: tuple(parsers.whole_number(number, least) for number in parsers.integers(numbers))


# The settings that we honour, with transformers' defaults.
_COMMON = (
    Option("num_channels", parsers.positive_integer, 3),
    Option("image_size", parsers.pair(1), (224, 224)),
    Option("hidden_act", _activation, "gelu_erf"),
    Option("initializer_range", parsers.real, 0.02),
)
_TRANSFORMER = (
    *_COMMON,
    Option("hidden_size", parsers.positive_integer, 768),
    Option("num_hidden_layers", parsers.whole_number, 12),
    Option("num_attention_heads", parsers.positive_integer, 12),
    Option("qkv_bias", parsers.flag, True),
)
_SETTINGS = {
    "convnext": (
        *_COMMON,
        Option("patch_size", parsers.pair(1), (4, 4)),
        Option("num_stages", parsers.positive_integer, 4),
        Option("hidden_sizes", _counts(1), (96, 192, 384, 768)),
        Option("depths", _counts(0), (3, 3, 9, 3)),
        Option("layer_norm_eps", parsers.real, 1e-12),
        Option("layer_scale_init_value", parsers.real, 1e-6),
    ),
    "vit": (
        *_TRANSFORMER,
        Option("patch_size", parsers.pair(1), (16, 16)),
        Option("intermediate_size", parsers.positive_integer, 3072),
        Option("layer_norm_eps", parsers.real, 1e-12),
    ),
    "dinov2": (
        *_TRANSFORMER,
        Option("patch_size", parsers.pair(1), (14, 14)),
        Option("mlp_ratio", parsers.real, 4),
        Option("layer_norm_eps", parsers.real, 1e-6),
        Option("layerscale_value", parsers.real, 1.0),
        Option("use_swiglu_ffn", parsers.flag, False),
    ),
}
_CLASS_PREFIX = {"convnext": "ConvNext", "vit": "ViT", "dinov2": "Dinov2"}

# These do not change what the model computes without dropout: bookkeeping, dropout rates, other heads'
# settings, and the text-generation defaults that older releases of transformers wrote into every config.
_NO_EFFECT = frozenset(
    """
    model_type architectures id2label label2id num_labels problem_type transformers_version torch_dtype dtype
    name_or_path finetuning_task task_specific_params tokenizer_class return_dict torchscript use_bfloat16
    tf_legacy_loss tie_word_embeddings tie_encoder_decoder chunk_size_feed_forward gradient_checkpointing
    attn_implementation use_cache output_scores transformers.js_config unsloth_version
    hidden_dropout_prob attention_probs_dropout_prob drop_path_rate
    encoder_stride pooler_output_size pooler_act use_mask_token out_features out_indices stage_names
    apply_layernorm reshape_hidden_states
    max_length min_length do_sample early_stopping num_beams num_beam_groups diversity_penalty temperature top_k
    top_p typical_p repetition_penalty length_penalty no_repeat_ngram_size encoder_no_repeat_ngram_size
    num_return_sequences return_dict_in_generate remove_invalid_values
    """.split()  # noqa: SIM905
)
_ONLY_WHEN_OFF = frozenset(
    ("pruned_heads", "is_decoder", "is_encoder_decoder", "add_cross_attention", "output_attentions",
     "output_hidden_states", "num_register_tokens")
)  # fmt: skip


def load(source: Source, relative_to: Path = Path()) -> tuple[str, dict[str, Any]]:
    """A name for the source that holds no local path, and its checked config with every default filled in."""
    name, raw = ("config.json", source) if isinstance(source, Mapping) else _read(source, relative_to)
    try:
        return name, _checked(raw)
    except EmitError as error:
        raise EmitError(f"{'the config' if raw is source else source}: {error}") from None


def _read(source: str | os.PathLike[str], relative_to: Path) -> tuple[str, Any]:
    if not isinstance(source, str | os.PathLike):
        raise EmitError(f"a model is a preset, a folder, a config.json or a hub name, not {source!r}")
    if isinstance(source, str) and source in PRESETS:
        return source, PRESETS[source]
    name, path = "config.json", relative_to / source
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long.)
        path /= "config.json"
    elif not os.path.exists(path) and not str(source).endswith(".json"):  # noqa: PTH110
        name, path = str(source), _download(str(source))
    try:
        return name, json.loads(files.read_text(path, _MAX_CHARACTERS))
    except (json.JSONDecodeError, RecursionError) as error:
        raise EmitError(f"{path} is not valid JSON: {error}") from None


def _download(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise EmitError(
            f"unknown model {name!r}; give a preset ({', '.join(PRESETS)}), a folder, a config.json, "
            "or a hub name such as google/vit-base-patch16-224"
        )
    hub = import_extra("huggingface_hub", "hub")
    try:
        return Path(hub.hf_hub_download(name, "config.json"))
    except Exception as error:  # Its HTTP library, and so its errors, differ between releases.
        raise EmitError(
            f"{name} is no local file, and the hub did not give its config.json ({type(error).__name__}); "
            "check the name and the network, or give a downloaded folder"
        ) from error


def _checked(raw: Any) -> dict[str, Any]:
    if not isinstance(raw, Mapping) or "model_type" not in raw:
        raise EmitError(f"it has no model_type; give the config.json of a {', '.join(_SETTINGS)} model")
    kind = raw["model_type"]
    if not isinstance(kind, str) or kind not in _SETTINGS:
        raise EmitError(f"model_type {kind!r} is not supported; choose from {', '.join(_SETTINGS)}")
    config = read_options(_SETTINGS[kind], raw)
    for key, value in raw.items():
        if key in config and value is None:
            raise EmitError(f"{key} is null; give it a value, or remove it to take the default")
        harmless = key in _NO_EFFECT or str(key).startswith("_") or (key in _ONLY_WHEN_OFF and not value)
        if key not in config and not harmless and value is not None:
            raise EmitError(
                f"the setting {key} = {value!r} is not supported for {kind}; if it has no effect, remove it"
            )
    if kind == "convnext" and not len(config["depths"]) == len(config["hidden_sizes"]) == config["num_stages"]:
        raise EmitError(f"depths and hidden_sizes need one entry for each of num_stages = {config['num_stages']}")
    if kind != "convnext" and config["hidden_size"] % config["num_attention_heads"]:
        raise EmitError("num_attention_heads must divide hidden_size")
    layers = sum(config["depths"]) + config["num_stages"] if kind == "convnext" else config["num_hidden_layers"]
    if layers > MAX_LAYERS:
        raise EmitError(f"it has {layers:,} layers, and the limit is {MAX_LAYERS:,}")
    labels = _labels(raw, _CLASS_PREFIX[kind])
    return config | {
        "model_type": kind,
        "num_labels": labels,
        "prefix": f"{kind}." if labels else "",  # How the checkpoint's names begin.
        "problem_type": raw.get("problem_type"),
    }


def _labels(raw: Config, prefix: str) -> int | None:
    """How many classes the head has, or None for a model without one."""
    supported = ([f"{prefix}Model"], [f"{prefix}ForImageClassification"])
    architectures = raw.get("architectures")
    if architectures and architectures not in supported:
        raise EmitError(f"architectures {architectures!r} is not supported; use {supported[0]} or {supported[1]}")
    if architectures == supported[0]:
        return None
    if not isinstance(names := raw.get("id2label") or {}, Mapping):
        raise EmitError("id2label must map class numbers to names")
    if raw.get("num_labels") is None:
        return len(names) or (2 if architectures else None)
    count: int = parsers.named("num_labels", parsers.positive_integer, raw["num_labels"])
    if names and len(names) != count:
        raise EmitError(f"num_labels is {count} and id2label has {len(names)} classes; remove one of them")
    return count
