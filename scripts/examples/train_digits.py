"""Trains a small ConvNeXt on scikit-learn's digits, with one emitted module as the whole step.

The data are the UCI handwritten digits of E. Alpaydin and C. Kaynak. Needs the examples extra.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from tqdm import tqdm

import emit

CONFIG = {
    "model_type": "convnext", "num_channels": 1, "image_size": 8, "patch_size": 2, "num_stages": 2,
    "hidden_sizes": [32, 64], "depths": [1, 1], "layer_scale_init_value": 1.0, "initializer_range": 0.1,
    "num_labels": 10,
}  # fmt: skip
BATCH, STEPS, PEAK_RATE = 64, 600, 4e-3

Arrays = dict[str, Any]


def split_digits() -> list[Any]:
    """Training and held-out images, then their labels."""
    digits = load_digits()
    images, labels = (digits.images[:, None] / 8 - 1).astype(np.float32), digits.target.astype(np.int32)
    return list(train_test_split(images, labels, test_size=0.2, random_state=0, stratify=labels))


def batches(images: Any, labels: Any) -> Iterator[Arrays]:
    """Each step's data, with a rate that warms up and then falls to zero."""
    random = np.random.default_rng(0)
    for step in range(STEPS):
        chosen = random.choice(len(images), BATCH, replace=False)
        rate = PEAK_RATE * min((step + 1) / 30, 1 - step / STEPS)
        yield {"pixel_values": images[chosen], "labels": labels[chosen], "learning_rate": np.float32(rate)}


def training(images: Any, labels: Any) -> Iterator[Arrays]:
    """The loss, weights and optimiser state after each step. Results are named as the next step's arguments.

    They are buffers on the device, which each step updates in place: only the batch is copied in.
    """
    step = emit.Executable(emit.model(CONFIG, batch=BATCH, step="train", target="xla-cpu"))
    state = step.put(emit.initial_weights(CONFIG, step="train"))
    for batch in batches(images, labels):
        state = step.run(state | batch)
        yield state


def main() -> float:
    images, held_out, labels, answers = split_digits()
    for state in (progress := tqdm(training(images, labels), total=STEPS, unit="step")):
        progress.set_postfix(loss=f"{state['loss'].get():.3f}", refresh=False)
    logits = emit.run(emit.model(CONFIG, batch=len(held_out)), state | {"pixel_values": held_out})["logits"]
    accuracy = float(np.mean(logits.argmax(1) == answers))
    print(f"held-out accuracy: {accuracy:.1%} of {len(answers)} digits")
    return accuracy


if __name__ == "__main__":
    main()
