"""llama.cpp as a peer: a Llama checkpoint in its format, its greedy text, and its own timings."""

import json
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import THREADS

_PROGRAMS = ("llama-bench", "llama-quantize", "llama-simple")


def missing() -> str | None:
    """What keeps it from running, if anything."""
    if absent := [name for name in _PROGRAMS if not shutil.which(name)]:
        return f"{absent[0]} is not on the PATH; conda-forge's 'llama.cpp=*=cpu*' has it"
    return None if find_spec("gguf") else "the package gguf is not installed"


def convert(model: Any, tokenizer: Any, folder: Path) -> dict[str, Path]:
    """A `transformers` model of the SmolLM family as GGUF files, by llama.cpp's name for each type."""
    import gguf

    config, paths = model.config, {kind: folder / f"{kind}.gguf" for kind in ("F32", "BF16", "Q8_0", "Q4_0")}
    writer = gguf.GGUFWriter(paths["F32"], "llama")
    writer.add_block_count(config.num_hidden_layers)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    vocabulary = json.loads(tokenizer.backend_tokenizer.to_str())["model"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(sorted(vocabulary["vocab"], key=vocabulary["vocab"].get))
    writer.add_token_merges([" ".join(pair) for pair in vocabulary["merges"]])
    writer.add_add_bos_token(False)
    writer.add_eos_token_id(config.eos_token_id)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weight in model.named_parameters():
        array = weight.detach().numpy()
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # Its RoPE turns neighbours, and not halves.
            halves = array.reshape(-1, 2, config.head_dim // 2, config.hidden_size)
            array = np.ascontiguousarray(halves.swapaxes(1, 2)).reshape(array.shape)
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), array)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    for kind in list(paths)[1:]:
        _run("llama-quantize", paths["F32"], paths[kind], kind)
    return paths


def continuation(model: Path, prompt: str, tokens: int) -> str:
    return _run("llama-simple", "-m", model, "-n", tokens, prompt).removeprefix(prompt).removesuffix("\n")


def seconds(model: Path, depth: int = 0, prefill: int = 0, decode: int = 0) -> float:
    """By its own clock, so that loading does not count: for the whole prefill, or for each decoded token."""
    flags = ("-d", depth, "-p", prefill, "-n", decode, "-t", THREADS, "-r", 1, "-o", "json")
    (result,) = json.loads(_run("llama-bench", "-m", model, *flags))
    return float(result["avg_ns"]) / 1e9 / (decode or 1)


def _run(*words: object) -> str:
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout
