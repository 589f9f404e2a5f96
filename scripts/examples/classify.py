"""Classifies a photograph with a real ViT checkpoint. Needs the hub and examples extras."""

import argparse
import json
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from PIL import Image
from safetensors.numpy import load_file
from scipy.special import softmax
from sklearn.datasets import load_sample_image

import emit

MODEL = "google/vit-base-patch16-224"


def classify(photograph: Image.Image) -> list[tuple[str, float]]:
    """The five likeliest classes."""
    # As this checkpoint was trained: 224×224, with values from −1 to 1.
    pixels = np.asarray(photograph.convert("RGB").resize((224, 224), Image.Resampling.BILINEAR), np.float32)
    inputs = load_file(hf_hub_download(MODEL, "model.safetensors"))
    inputs["pixel_values"] = (pixels / 127.5 - 1).transpose(2, 0, 1)[None]
    (probabilities,) = softmax(emit.run(emit.model(MODEL, target="xla-cpu"), inputs)["logits"], axis=1)
    names = json.loads(Path(hf_hub_download(MODEL, "config.json")).read_bytes())["id2label"]
    return [(names[str(index)], float(probabilities[index])) for index in np.argsort(-probabilities)[:5]]


def sample() -> Image.Image:
    """china.jpg, by danielbuechele on Flickr (CC BY 2.0), as scikit-learn ships it."""
    return Image.fromarray(load_sample_image("china.jpg"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", nargs="?", help="by default, scikit-learn's photograph of the Summer Palace")
    path = parser.parse_args().image
    for name, probability in classify(Image.open(path) if path else sample()):
        print(f"{probability:6.1%}  {name}")
