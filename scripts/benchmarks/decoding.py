"""Races one decoded token, and a prefill, against `transformers`, llama.cpp and the speed of memory."""

import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

import emit
from benchmarks import llama_cpp
from benchmarks.tables import markdown
from benchmarks.timing import THREADS, Contestant, Race, race

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEPTH, SLOTS = 128, 256
# Each form of ours, with llama.cpp's nearest, and the KL divergence from `transformers` past which it is not timed.
FORMS = {"f32": ("F32", 1e-6), "bf16": ("BF16", 1e-6), "int8": ("Q8_0", 0.05), "int4": ("Q4_0", 1.0)}
TEXT = (Path(__file__).parent / "passage.txt").read_text(encoding="utf-8")
_CHECKED_PROMPT, _CHECKED_TOKENS = "One, two, three, four,", 6


class Ours:
    """As `complete` drives it: through `Executable`, with the weights and the cache on the device."""

    def __init__(self, weights: str, ids: Sequence[int]) -> None:
        options: dict[str, Any] = {"weights": weights, "cache_length": SLOTS, "target": "xla-cpu"}
        self._prefill = emit.Executable(emit.model(MODEL, step="prefill", length=DEPTH, **options))
        self._decode = emit.Executable(emit.model(MODEL, step="decode", **options))
        arrays = emit.pretrained_weights(MODEL, weights=weights)
        self.bytes = sum(array.nbytes for array in arrays.values())
        caches = (spec for spec in self._decode.inputs if spec.name.startswith("cache."))
        arrays |= {spec.name: np.zeros(tuple(map(int, spec.shape)), np.float32) for spec in caches}
        self._held, self._ids = self._decode.put(arrays), np.array([ids], np.int32)

    def prefill(self) -> Any:
        return self._step(self._prefill, slice(DEPTH))

    def decode(self) -> Any:
        return self._step(self._decode, slice(DEPTH, DEPTH + 1))

    def _step(self, step: emit.Executable, part: slice) -> Any:
        inputs = {"input_ids": self._ids[:, part], "positions": np.arange(SLOTS, dtype=np.int32)[None, part]}
        self._held |= step.run(self._held | inputs)
        return self._held["logits"].get()[0]


class Transformers:
    def __init__(self) -> None:
        import torch
        import transformers

        torch.set_num_threads(THREADS)
        self._torch = torch
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        self.model = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32).eval()
        self.ids: list[int] = self.tokenizer(TEXT)["input_ids"]

    def prefill(self) -> Any:
        with self._torch.inference_mode():
            output = self.model(self._torch.tensor([self.ids[:DEPTH]]), logits_to_keep=1)
        self._cache = output.past_key_values
        return output.logits[0, -1].numpy()

    def decode(self) -> Any:
        with self._torch.inference_mode():
            output = self.model(self._torch.tensor([self.ids[DEPTH : DEPTH + 1]]), past_key_values=self._cache)
            self._cache.crop(-1)
        return output.logits[0, -1].numpy()

    def continuation(self, prompt: str, tokens: int) -> str:
        inputs = self.tokenizer([prompt], return_tensors="pt")
        whole = self.model.generate(**inputs, max_new_tokens=tokens, do_sample=False)
        return str(self.tokenizer.decode(whole[0, -tokens:]))


def divergence(want: Any, got: Any) -> float:
    """The mean KL divergence, in nats, of the distributions that two arrays of logits give."""
    from scipy.special import log_softmax

    p, q = (log_softmax(np.asarray(logits, np.float64), axis=-1) for logits in (want, got))
    return float((np.exp(p) * (p - q)).sum(-1).mean())


def report(rounds: int) -> Iterator[str]:
    if not find_spec("transformers"):
        yield "Decoding is skipped: it needs the peers extra."
        return
    peer = Transformers()
    decoding, prefilling = {"transformers": Contestant(peer.decode)}, {"transformers": Contestant(peer.prefill)}
    wanted = peer.prefill(), peer.decode()
    for weights, (_, most) in FORMS.items():
        ours = Ours(weights, peer.ids)
        if not divergence(wanted, (ours.prefill(), ours.decode())) <= most:
            raise SystemExit(f"decoding with {weights} weights gives different results")
        decoding[weights], prefilling[weights] = Contestant(ours.decode), Contestant(ours.prefill)
        decoding[f"limit {weights}"] = _reading(ours.bytes)
    with tempfile.TemporaryDirectory() as folder:
        if reason := llama_cpp.missing():
            yield f"llama.cpp is skipped: {reason}."
        else:
            text = peer.continuation(_CHECKED_PROMPT, _CHECKED_TOKENS)
            for kind, path in llama_cpp.convert(peer.model, peer.tokenizer, Path(folder)).items():
                if llama_cpp.continuation(path, _CHECKED_PROMPT, _CHECKED_TOKENS) != text:
                    raise SystemExit(f"llama.cpp's {kind} gives different text")
                decoding[kind] = Contestant(partial(llama_cpp.seconds, path, DEPTH, decode=16), times_itself=True)
                prefilling[kind] = Contestant(partial(llama_cpp.seconds, path, prefill=DEPTH), times_itself=True)
        races = [
            race(f"One token after {DEPTH}", decoding, max(rounds // 2, 1), turn=0.15),
            race(f"Prefill of {DEPTH} tokens", prefilling, max(rounds // 4, 1)),
        ]
    yield _table(races)


def _reading(size: int) -> Contestant:
    """The limit: every core reads its share of so many bytes, and does next to nothing with them."""
    parts, pool = np.ones((THREADS, size // THREADS // 4), np.uint32), ThreadPoolExecutor(THREADS)
    return Contestant(lambda: list(pool.map(np.max, parts)))


def _table(races: Sequence[Race]) -> str:
    rows = []
    for each in races:
        rows.append([f"{each.work}, transformers in f32", f"{each.median('transformers') * 1e3:.1f}", "", "", ""])
        for weights, (kind, _) in FORMS.items():
            rivals = ("transformers", kind, f"limit {weights}")
            ratios = [str(each.speedup(weights, rival)) if rival in each.seconds else "" for rival in rivals]
            rows.append([f"{each.work}, {weights}", f"{each.median(weights) * 1e3:.1f}", *ratios])
    return markdown(rows, ("Work", "ms", "Over transformers", "Over llama.cpp", "Over the limit"))
