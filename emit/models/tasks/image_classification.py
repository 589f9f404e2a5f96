"""From `pixel_values` to `logits`, trained by cross-entropy; or without a head, to `last_hidden_state`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from emit.errors import EmitError
from emit.ir.types import compute_type
from emit.models.architecture import Architecture
from emit.models.fields import read_fields
from emit.options import Options

if TYPE_CHECKING:
    from emit.graph.tensor import Tensor
    from emit.models.network import Network


@dataclass(frozen=True)
class _Settings:
    num_channels: int = 3
    image_size: tuple[int, int] = (224, 224)
    num_labels: int | None = None
    problem_type: str | None = None


class ImageClassification:
    def read(self, architecture: Architecture, raw: Mapping[str, Any], options: Options) -> dict[str, Any]:
        settings = read_fields(_Settings, raw)
        labels = _labels(raw, settings["num_labels"], architecture.class_prefix)
        settings |= {
            "num_labels": options["num_labels"] or labels,
            "image_size": options["image_size"] or settings["image_size"],
            "prefix": f"{architecture.model_type}." if labels else "",  # How the checkpoint's names begin.
        }
        if options["step"] not in self.steps(settings):
            if settings["problem_type"] not in _SINGLE_LABEL:
                raise EmitError(
                    f"problem_type {settings['problem_type']!r} is not supported; the loss is cross-entropy"
                )
            raise EmitError(
                "a loss needs a head with at least 2 classes, which this model lacks; give --num-labels 2 or more"
            )
        return settings

    def steps(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        has_loss = (settings["num_labels"] or 0) > 1 and settings["problem_type"] in _SINGLE_LABEL
        return ("forward", "grad", "train") if has_loss else ("forward",)

    def forward(
        self, net: "Network", settings: Mapping[str, Any], options: Options, define: Callable[..., "Tensor"]
    ) -> tuple[str, "Tensor"]:
        """The definition gets its image channels-last, in the network's dtype."""
        size, wide = options["image_size"] or settings["image_size"], compute_type(net.dtype)
        image = net.data("pixel_values", (options["batch"], settings["num_channels"], *size), wide)
        output = define(image.astype(net.dtype).transpose(0, 2, 3, 1))
        if net.num_labels and output.shape != (options["batch"], net.num_labels):
            raise EmitError(f"the logits need the shape {options['batch']}x{net.num_labels}, and are {output!r}")
        return "logits" if net.num_labels else "last_hidden_state", output.astype(wide)

    def loss(self, net: "Network", output: "Tensor") -> "Tensor":
        return net.apply("softmax_cross_entropy", output, net.data("labels", output.shape[:1], "i32"))


_SINGLE_LABEL = (None, "single_label_classification")


def _labels(raw: Mapping[str, Any], count: int | None, prefix: str) -> int | None:
    """How many classes the head has, or None for a model without one."""
    supported = ([f"{prefix}Model"], [f"{prefix}ForImageClassification"])
    architectures = raw.get("architectures")
    if architectures and architectures not in supported:
        raise EmitError(f"architectures {architectures!r} is not supported; use {supported[0]} or {supported[1]}")
    if architectures == supported[0]:
        return None
    if not isinstance(names := {} if raw.get("id2label") is None else raw["id2label"], Mapping):
        raise EmitError("id2label must map class numbers to names")
    if count is None:
        return len(names) or (2 if architectures else None)
    if names and len(names) != count:
        raise EmitError(f"num_labels is {count} and id2label has {len(names)} classes; remove one of them")
    return count
