"""An option is at once a keyword, a flag and a manifest key."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from emit import parsers
from emit.errors import EmitError, unknown
from emit.ir.types import public_size

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Option:
    """A keyword of `generate`, which is also a flag and a manifest key. `parse` takes text or a value."""

    name: str
    parse: Callable[[Any], Any]
    default: Any = None
    help: str = ""

    @property
    def is_list(self) -> bool:
        """Whether its flag may be repeated."""
        return self.parse is parsers.words

    @property
    def is_switch(self) -> bool:
        return self.parse is parsers.flag

    @property
    def flag(self) -> str:
        """A switch that is on by default has a flag that turns it off."""
        return ("--no-" if self.is_switch and self.default else "--") + self.name.replace("_", "-")


def written(value: object) -> str:
    """An option's value as it is typed."""
    if isinstance(value, tuple):
        return ",".join(str(public_size(each)) for each in value) or "[]"
    return "" if value is None else str(value)


def read_options(options: Iterable[Option], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        option.name: option.default
        if settings.get(option.name) is None
        else parsers.named(option.name, option.parse, settings[option.name])
        for option in options
    }


def refuse_unknown(given: Iterable[str], options: Iterable[Option], owner: str, also: Iterable[str] = ()) -> None:
    known = [*also, *(option.name for option in options)]
    for name in given:
        if name not in known:
            mend = str(unknown("option", name, known)).partition("; ")[2]
            raise EmitError(f"{owner} has no option {name!r}; {mend}")


def flags(options: Iterable[Option], chosen: Mapping[str, Any]) -> list[str]:
    """The command-line words for the options that differ from their defaults."""
    words = []
    for option in options:
        if (value := chosen[option.name]) == option.default:
            continue
        if option.is_switch:
            words.append(option.flag)
        else:
            text = written(value)
            words += [f"{option.flag}={text}"] if text.startswith("-") else [option.flag, text]
    return words
