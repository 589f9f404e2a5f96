"""`complete`, on a small Llama whose tokens are single bytes."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file
from support import assert_refused, sample, thorough

import emit
from emit.decoding import complete as completing

CONFIG = sample("llama", vocab_size=9, max_position_embeddings=16, num_hidden_layers=1, initializer_range=1.0)
CONFIG |= {"tie_word_embeddings": False, "intermediate_size": 8}
BYTES = ["a", "b", "c", "d", "e", "f", "Ġ", "Ã", "©"]  # As GPT-2 writes them: a space, and the two halves of é.
BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": False, "use_regex": True}
TOKENIZER = {
    "version": "1.0", "added_tokens": [], "normalizer": None, "post_processor": None, "padding": None,
    "truncation": {"direction": "Right", "max_length": 2, "strategy": "LongestFirst", "stride": 0},
    "pre_tokenizer": BYTE_LEVEL, "decoder": BYTE_LEVEL,
    "model": {"type": "BPE", "vocab": {token: index for index, token in enumerate(BYTES)}, "merges": []},
}  # fmt: skip
PROMPT, IDS = "bad é", [1, 0, 3, 6, 7, 8]


def text_of(tokens):
    return bytes(b"abcdef \xc3\xa9"[token] for token in tokens).decode(errors="replace")


@pytest.fixture(scope="module")
def weights():
    return emit.initial_weights(CONFIG, seed=2)


@pytest.fixture(scope="module")
def wanted(weights):
    """Eight greedy tokens, from whole rows and with no cache."""
    forward, ids = emit.Executable(emit.model(CONFIG, length=14), "numpy"), np.int32([IDS + [0] * 8])
    for place in range(len(IDS), 14):
        logits = forward(weights | {"input_ids": ids, "attention_mask": np.ones_like(ids)})["logits"]
        ids[0, place] = logits[0, place - 1].argmax()
    tokens = ids[0, len(IDS) :].tolist()
    assert len(set(tokens)) > 3
    return tokens


@pytest.fixture
def folder(weights, tmp_path):
    (path := tmp_path / "m").mkdir()
    save_file(weights, path / "model.safetensors")
    for name, content in (("config", CONFIG), ("tokenizer", TOKENIZER)):
        (path / f"{name}.json").write_text(json.dumps(content))
    return path


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--backend numpy --length 4 --batch 2",
        *(thorough(f"--backend {name}") for name in ("iree", "interpreter")),
        thorough("--data-parallel 2 --tensor-parallel 2 --shard-weights"),
    ],
)
def test_the_text_is_that_of_whole_rows(flags, folder, wanted, cli):
    outcome = cli(f"complete m --max-tokens 8 {flags} --prompt", PROMPT)
    assert (outcome.status, outcome.out) == (0, text_of(wanted) + "\n")
    assert outcome.err.startswith("8 tokens, ")


@pytest.mark.parametrize("file", ["config.json", "generation_config.json"])
def test_it_stops_at_the_end_token(file, folder, wanted, cli):
    (folder / file).write_text(json.dumps(CONFIG | {"eos_token_id": [100, wanted[3]]}))
    done = json.loads(cli("complete m --backend numpy --max-tokens 8 --json --prompt", PROMPT).out)
    assert (done["tokens"], done["prompt_tokens"]) == (wanted[: wanted.index(wanted[3])], 6)


def test_a_character_of_two_tokens_is_streamed_whole(folder, monkeypatch):
    monkeypatch.setattr(completing, "greedy", lambda *_: iter([0, 7, 8, 6, 7]))
    pieces = []
    done = emit.complete(folder, "a", max_tokens=5, on_text=pieces.append)
    assert (pieces, done.text) == (["a", "é", " ", "\N{REPLACEMENT CHARACTER}"], "aé \N{REPLACEMENT CHARACTER}")


class Recording(emit.Backend):
    """Our evaluator, which notes how many elements go in and out."""

    def __init__(self):
        self.compiles, self.sent, self.fetched = 0, 0, 0

    def compile(self, text):
        self.compiles += 1
        return emit.Executable(text, "numpy")

    def put(self, array):
        self.sent += array.size
        return array

    def run(self, compiled, buffers):
        return list(compiled(list(buffers)).values())

    def get(self, buffer):
        self.fetched += buffer.size
        return buffer


def test_only_tokens_and_logits_travel_once_the_weights_are_there(folder, weights, wanted):
    backend = Recording()
    assert emit.complete(folder, PROMPT, max_tokens=5, backend=backend).tokens == tuple(wanted[:5])
    cache, tokens = 2 * (2 * 10 * 6), 2 * 10
    assert backend.sent == sum(array.size for array in weights.values()) + cache + tokens
    assert (backend.compiles, backend.fetched) == (2, 5 * len(BYTES))


@pytest.mark.parametrize(
    ("options", "message"),
    [({"max_tokens": 12}, "6 tokens.* 17 positions, and the model has 16"), ({"cache_length": 5}, "the cache has 5")],
)
def test_a_prompt_that_does_not_fit_is_refused_before_any_compile(options, message, folder):
    backend = Recording()
    with pytest.raises(emit.EmitError, match=message):
        emit.complete(folder, PROMPT, backend=backend, **options)
    assert backend.compiles == 0


def test_nan_logits_are_no_text(folder, weights, cli):
    save_file(weights | {"model.norm.weight": np.full(10, np.nan, np.float32)}, folder / "model.safetensors")
    outcome = cli("complete m --backend numpy --max-tokens 2 --prompt a")
    assert (outcome.status != 0, outcome.out, "NaN logits" in outcome.err) == (True, "", True)


@pytest.mark.parametrize(
    ("file", "content", "word"),
    [
        ("tokenizer.json", None, "has no tokenizer.json"),
        ("tokenizer.json", "[]", "is no tokenizer"),
        ("model.safetensors", None, "model.safetensors"),
        ("generation_config.json", "{", "not valid JSON"),
        ("config.json", json.dumps(CONFIG | {"vocab_size": 8}), "only 8 tokens"),
        ("config.json", json.dumps(sample("bert")), "no step prefill"),
    ],
)
def test_a_folder_that_cannot_speak_is_named(file, content, word, folder, cli):
    (folder / file).write_text(content) if content else (folder / file).unlink()
    assert_refused(cli("complete m --max-tokens 2 --prompt", PROMPT), word)


@pytest.mark.parametrize(
    ("words", "cause"), [([""], "no tokens"), (["\udc80"], "UTF-8"), (["a", "--data-parallel", 0], "data_parallel")]
)
def test_a_bad_prompt_or_option_is_named(words, cause, folder, cli):
    assert_refused(cli("complete m --max-tokens 2 --prompt", *words), cause)
