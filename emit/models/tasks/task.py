"""What the steps need of a task."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from emit.models.architecture import Architecture
from emit.options import Options

if TYPE_CHECKING:  # Reading a request loads no graph.
    from emit.graph.tensor import Tensor
    from emit.models.network import Network


class Task(Protocol):
    options: tuple[str, ...]  # Those of TASK_OPTIONS that it takes.

    def read(self, architecture: Architecture, raw: Mapping[str, Any], options: Options) -> dict[str, Any]:
        """The settings of the config that are the task's, with the options that override them applied.

        They include `head` (a suffix of the class's name, or None), `num_labels` and `prefix`.
        """

    def steps(self, settings: Mapping[str, Any]) -> tuple[str, ...]:
        """Those that a model with these settings has."""

    def forward(
        self, net: "Network", settings: Mapping[str, Any], options: Options, define: Callable[..., "Tensor"]
    ) -> tuple[str, "Tensor"]:
        """Declare the inputs and call `define` on them. Gives the output, and its name."""

    def loss(self, net: "Network", output: "Tensor") -> "Tensor":
        """Declare the labels, and give the loss."""
