"""Finds a model's config: a preset, a folder, a file or a name on the Hugging Face hub."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from emit import files
from emit.errors import EmitError, import_extra
from emit.models.architecture import presets
from emit.ops import registry

# A preset, a folder, a config.json, a hub name, or the contents of a config.
Source = str | os.PathLike[str] | Mapping[str, Any]

_MAX_CHARACTERS = 2**24


def names_model(subject: object) -> bool:
    """Whether a command's subject is a model's source, and not an op's name or a misspelling of one."""
    if not isinstance(subject, str):
        return isinstance(subject, Mapping | os.PathLike)
    try:
        registry.find(subject)
    except EmitError:
        return subject in presets() or "/" in subject or subject.endswith(".json") or os.path.exists(subject)  # noqa: PTH110
    return False


def read_source(source: Source, relative_to: Path = Path()) -> tuple[str, Any]:
    """A name for the source that holds no local path, and its config as it was written."""
    if isinstance(source, Mapping):
        return "config.json", source
    if not isinstance(source, str | os.PathLike):
        raise EmitError(f"a model is a preset, a folder, a config.json or a hub name, not {source!r}")
    if isinstance(source, str) and source in presets():
        return source, presets()[source]
    name, path = "config.json", relative_to / source
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long.)
        path /= "config.json"
    elif not os.path.exists(path) and not str(source).endswith(".json"):  # noqa: PTH110
        name, path = str(source), _download(str(source))
    try:
        return name, json.loads(files.read_text(path, _MAX_CHARACTERS))
    except (json.JSONDecodeError, RecursionError) as error:
        raise EmitError(f"{path} is not valid JSON: {error}") from None


def _download(name: str) -> Path:
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise EmitError(
            f"unknown model {name!r}; give a preset ({', '.join(presets())}), a folder, a config.json, "
            "or a hub name such as google/vit-base-patch16-224"
        )
    hub = import_extra("huggingface_hub", "hub")
    try:
        return Path(hub.hf_hub_download(name, "config.json"))
    except Exception as error:  # Its HTTP library, and so its errors, differ between releases.
        raise EmitError(
            f"{name} is no local file, and the hub did not give its config.json ({type(error).__name__}); "
            "check the name and the network, or give a downloaded folder"
        ) from error


def source_file(source: Source, name: str) -> Path | None:
    """The file of this name beside a model's config, if there is one. From the hub, it is downloaded."""
    if isinstance(source, Mapping) or source in presets():
        return None
    if os.path.exists(source):  # noqa: PTH110
        path = (Path(source) if Path(source).is_dir() else Path(source).parent) / name
        return path if path.exists() else None
    hub = import_extra("huggingface_hub", "hub")
    try:
        return Path(hub.hf_hub_download(str(source), name))
    except hub.errors.EntryNotFoundError:
        return None
    except Exception as error:
        raise EmitError(
            f"the hub did not give {source}'s {name} ({type(error).__name__}); check the network"
        ) from error
