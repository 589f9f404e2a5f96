"""Gives a text model's random inputs the order that real ones have: ragged rows, and a cache that is partly filled."""

from collections.abc import Mapping

import numpy as np

from emit.arrays.types import Array
from emit.ops.record import Domain


def arrange_tokens(drawn: dict[str, Array], domains: Mapping[str, Domain], random: np.random.Generator) -> None:
    """Rows are padded on the left and the right in turn. The last token of the last row is always real."""
    if "input_ids" not in drawn:
        return
    rows, length = drawn["input_ids"].shape
    slots = int(domains["positions"].size) if "positions" in drawn else length
    counts = np.minimum(length - np.minimum(np.arange(rows)[::-1] // 2 + 1, length // 3), slots)
    is_token = np.arange(length) < counts[:, None]
    is_token[::-2] = is_token[::-2, ::-1]
    if "attention_mask" in drawn:
        drawn["attention_mask"] = is_token.astype(np.int32)
    if "labels" in drawn and domains["labels"].also:
        labels = drawn["labels"] = random.integers(int(domains["labels"].size), size=drawn["labels"].shape)
        labels.flat[:-1][random.random(labels.size - 1) < 0.25] = domains["labels"].also[0]
    if "positions" in drawn:
        # Late in the cache, so that a token has much to see, and at its very end for one row.
        ends = np.maximum(slots - (np.arange(rows)[::-1] + 1) % 2 * (slots // 4), counts)
        drawn["positions"] = np.where(is_token, (ends - counts)[:, None] + is_token.cumsum(1) - 1, -1)
        is_unwritten = np.arange(slots) >= (ends - counts)[:, None]
        for name in (name for name in drawn if name.startswith("cache.")):
            drawn[name] = np.where(is_unwritten[:, None, :, None], np.float32("nan"), drawn[name])
