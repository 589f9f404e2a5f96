"""From `pixel_values` to `logits`, trained by cross-entropy; or without a head, to `last_hidden_state`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from emit.errors import EmitError
from emit.ir.types import compute_type
from emit.models.architecture import Architecture
from emit.models.fields import read_fields
from emit.models.tasks import heads
from emit.ops.record import Domain
from emit.options import Options

if TYPE_CHECKING:
    from emit.graph.tensor import Tensor
    from emit.models.network import Network


_HEAD = "ForImageClassification"


@dataclass(frozen=True)
class _Settings:
    num_channels: int = 3
    image_size: tuple[int, int] = (224, 224)


class ImageClassification:
    options: tuple[str, ...] = ("image_size", "num_labels")

    def read(self, architecture: Architecture, raw: Mapping[str, Any], options: Options) -> dict[str, Any]:
        settings, named = read_fields(_Settings, raw), heads.named_head(architecture, raw, [_HEAD])
        stored = None if named == "Model" else heads.classes(raw, named == _HEAD)
        labels = options["num_labels"] or stored
        return settings | {
            "image_size": options["image_size"] or settings["image_size"],
            "head": _HEAD if labels else None,
            "num_labels": labels,
            "prefix": heads.prefix(architecture, bool(stored)),
            "trains": heads.classifier_trains(raw, labels, options["step"]),
        }

    def steps(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        return ("forward", "grad", "train") if settings["trains"] else ("forward",)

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
        labels = net.data("labels", output.shape[:1], "i32", Domain.index(output.shape[1]))
        return net.apply("softmax_cross_entropy", output, labels)
