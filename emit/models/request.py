"""A checked request for a whole network."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from emit.errors import EmitError
from emit.layer.request import check_eps
from emit.models.architecture import Architecture, plugin_file
from emit.models.config import Config, architecture_of, read_config
from emit.models.options import MODEL_OPTIONS, TASK_OPTIONS, read_model_options
from emit.models.source import Source, read_source
from emit.models.tasks.image_classification import ImageClassification
from emit.models.tasks.task import Task
from emit.models.tasks.text import TextEncoding, TextGeneration
from emit.options import flags

_TASKS: dict[str, Task] = {
    "image-classification": ImageClassification(),
    "text-generation": TextGeneration(),
    "text-encoding": TextEncoding(),
}


@dataclass(frozen=True)
class ModelRequest:
    name: str  # For a module's header, so it holds no local path.
    label: str  # For a report: the source as it was given.
    architecture: Architecture
    config: Config  # With the overrides applied.
    options: Mapping[str, Any]

    @property
    def task(self) -> Task:
        return _TASKS[self.architecture.task]

    @property
    def steps(self) -> tuple[str, ...]:
        """Those that this model has."""
        trains = self.options["weights"] == "f32"
        return tuple(step for step in self.task.steps(self.config) if trains or step not in ("grad", "train"))

    def stepping(self, step: str) -> "ModelRequest":
        return replace(self, options={**self.options, "step": step})

    def command(self) -> str:
        words = ["stablehlo-emit", "model", self.name, *flags(MODEL_OPTIONS, self.options)]
        if plugin := plugin_file(self.architecture):
            words += ["--plugin", plugin]
        return shlex.join(words)


def make_model_request(source: Source, relative_to: Path = Path(), /, **settings: Any) -> ModelRequest:
    """Check `model`'s arguments. A setting that is None takes its default."""
    settings = {name: value for name, value in settings.items() if value is not None}
    options = read_model_options(settings)
    name, raw = read_source(source, relative_to)
    try:
        architecture = architecture_of(raw)
        task = _TASKS[architecture.task]
        for option in TASK_OPTIONS:
            if option.name in settings and option.name not in task.options:
                raise EmitError(f"{option.name} is no option of a {architecture.model_type} model; leave it out")
        config = read_config(architecture, raw, task.read(architecture, raw, options))
        if options["step"] not in (steps := task.steps(config)):
            raise EmitError(f"it has no step {options['step']}, only {', '.join(steps)}")
        for key in config:
            if key.endswith(("_eps", "_epsilon")):
                check_eps(config[key], options["dtype"], key)
    except EmitError as error:
        raise EmitError(f"{'the config' if raw is source else source}: {error}") from None
    return ModelRequest(name, name if raw is source else str(source), architecture, config, options)
