"""A checked request for a whole network."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from emit import parsers
from emit.errors import EmitError
from emit.layer.request import DTYPE, TARGET, TEXT_OPTIONS, check_eps
from emit.models.architecture import Architecture
from emit.models.config import Config, architecture_of, read_config
from emit.models.source import Source, read_source
from emit.models.tasks.image_classification import ImageClassification
from emit.models.tasks.task import Task
from emit.options import Option, flags, read_options, refuse_unknown

STEPS = ("forward", "grad", "train")
MAX_DEVICES = 2**16
_TASKS: dict[str, Task] = {"image-classification": ImageClassification()}


def _decay_rate(value: object) -> float:
    if not 0 <= (rate := parsers.real(value)) < 1:
        raise EmitError(f"{rate} must be at least 0, and below 1")
    return rate


OPTIMIZER_OPTIONS = {
    "adamw": (
        Option("beta1", _decay_rate, 0.9, "AdamW's decay of the mean gradient"),
        Option("beta2", _decay_rate, 0.999, "AdamW's decay of the mean square"),
        Option("adam_eps", parsers.real, 1e-8, "added to AdamW's denominator"),
        Option("weight_decay", parsers.fraction, 0.01, "AdamW's decay, of every parameter"),
    ),
    "sgd": (Option("momentum", parsers.fraction, 0.9, "SGD's momentum"),),
}
OPTIMIZER = Option("optimizer", parsers.one_of("optimizer", list(OPTIMIZER_OPTIONS)), "adamw", "adamw or sgd")
MODEL_OPTIONS = (
    Option("batch", parsers.positive_integer, 1, "images in one step, over all devices"),
    Option("step", parsers.one_of("step", STEPS), "forward", "forward, grad or train"),
    Option("image_size", parsers.pair(1), None, "in place of the config's, such as 224 or 192x256"),
    Option("num_labels", parsers.positive_integer, None, "in place of the config's; adds a head if it has none"),
    Option("data_parallel", parsers.positive_integer, 1, "split the batch over this many devices"),
    OPTIMIZER,
    *OPTIMIZER_OPTIONS["adamw"],
    *OPTIMIZER_OPTIONS["sgd"],
    DTYPE,
    TARGET,
    *TEXT_OPTIONS,
)


@dataclass(frozen=True)
class ModelRequest:
    name: str
    architecture: Architecture
    config: Config  # With the overrides applied.
    options: Mapping[str, Any]

    @property
    def task(self) -> Task:
        return _TASKS[self.architecture.task]

    @property
    def steps(self) -> tuple[str, ...]:
        """Those that this model has."""
        return self.task.steps(self.config)

    def stepping(self, step: str) -> "ModelRequest":
        return replace(self, options={**self.options, "step": step})

    def command(self) -> str:
        return shlex.join(["stablehlo-emit", "model", self.name, *flags(MODEL_OPTIONS, self.options)])


def make_model_request(source: Source, relative_to: Path = Path(), /, **settings: Any) -> ModelRequest:
    """Check `model`'s arguments. A setting that is None takes its default."""
    settings = {name: value for name, value in settings.items() if value is not None}
    refuse_unknown(settings, MODEL_OPTIONS, "a model")
    options = read_options(MODEL_OPTIONS, settings)
    _refuse_idle_optimizer_options(settings, options)
    check_eps(options["adam_eps"], options["dtype"], "adam_eps")
    devices = options["data_parallel"]
    if options["batch"] % devices or devices > MAX_DEVICES:
        raise EmitError(
            f"data_parallel must divide the batch of {options['batch']}, and be at most {MAX_DEVICES}; it is {devices}"
        )
    name, raw = read_source(source, relative_to)
    try:
        architecture = architecture_of(raw)
        config = read_config(architecture, raw, _TASKS[architecture.task].read(architecture, raw, options))
        for key in config:
            if key.endswith(("_eps", "_epsilon")):
                check_eps(config[key], options["dtype"], key)
    except EmitError as error:
        raise EmitError(f"{'the config' if raw is source else source}: {error}") from None
    return ModelRequest(name, architecture, config, options)


def _refuse_idle_optimizer_options(settings: Mapping[str, Any], options: Mapping[str, Any]) -> None:
    for optimizer, own in OPTIMIZER_OPTIONS.items():
        for option in (OPTIMIZER, *own):
            if option.name in settings and options["step"] != "train":
                raise EmitError(f"{option.name} is for step train; add that, or leave it out")
            if option.name in settings and option is not OPTIMIZER and options["optimizer"] != optimizer:
                raise EmitError(f"{option.name} is for optimizer {optimizer}; choose that, or leave it out")
