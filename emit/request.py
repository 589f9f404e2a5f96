"""A checked request for one op: everything that decides the bytes of its module."""

import shlex
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from emit.errors import EmitError, unknown
from emit.ir.literals import round_to
from emit.ir.types import Shape, Size, compute_type, format_shape
from emit.ops import registry, values
from emit.ops.record import TARGETS, Op, Option, Options, Plan, Spelling, written

DIRECTIONS = ("forward", "backward", "both")
CONSUMERS = ("tenstorrent", "litert")

DTYPE = Option("dtype", values.dtype, "f32", "f32, f16, bf16 or f64")
DIRECTION = Option("direction", values.one_of("direction", DIRECTIONS), "forward", "forward, backward or both")
TARGET = Option("target", values.one_of("target", TARGETS), "generic", "generic, or xla-cpu for its fastest forms")
RESIDUALS = Option("residuals", values.flag, False, "the forward saves what the backward would recompute")
# How the text is dressed. Whole networks take these too.
TEXT_OPTIONS = (
    Option("symbol", values.symbol, "main", "the name of the entry function"),
    Option("no_chlo", values.flag, False, "pure StableHLO, with no CHLO op"),
    Option("locations", values.flag, False, "tie each op to its template line"),
    Option("composites", values.one_of("composites", CONSUMERS), None, "wrap ops for tenstorrent or litert"),
)
COMMON_OPTIONS = (DTYPE, DIRECTION, TARGET, RESIDUALS, *TEXT_OPTIONS)

_SMALLEST_NORMAL = {"f32": 2.0**-126, "f64": sys.float_info.min}


@dataclass(frozen=True)
class Request:
    op: Op
    shape: Shape
    options: Options
    named_spelling: Spelling | None = None
    dtype: str = "f32"
    direction: str = "forward"
    target: str = "generic"
    residuals: bool = False
    symbol: str = "main"
    no_chlo: bool = False
    locations: bool = False
    composites: str | None = None

    @cached_property
    def spelling(self) -> Spelling:
        if self.named_spelling:
            return self.named_spelling
        case = (self.shape, self.dtype, self.options)
        fitting = [spelling for spelling in self.op.spellings if spelling.applies(*case)]
        chosen = [s for s in fitting if self.target in s.chosen_by and s.chosen_by[self.target](*case)]
        return (chosen or fitting)[0]

    @cached_property
    def plan(self) -> Plan:
        return self.op.plan(self.shape, self.options, self.spelling.name)

    def going(self, direction: str) -> "Request":
        return replace(self, direction=direction)

    def at(self, sizes: Mapping[Size, int]) -> "Request":
        """With each dynamic size given its number."""
        return replace(self, shape=tuple(sizes[s] if isinstance(s, str) else s for s in self.shape))

    def command(self) -> str:
        """The command line that makes this module."""
        words = ["stablehlo-emit", "gen", self.op.name, "--shape", format_shape(self.shape)]
        words += flags(self.op.options, self.options)
        words += flags(COMMON_OPTIONS, vars(self))
        if self.named_spelling:
            words += ["--spelling", self.named_spelling.name]
        if plugin := registry.plugin_file(self.op):
            words += ["--plugin", plugin]
        return shlex.join(words)


def make_request(op: object, shape: object = None, spelling: object = None, **settings: Any) -> Request:
    """Check `generate`'s arguments. A setting that is None takes its default."""
    record = registry.find(op)
    if shape is None:
        raise EmitError(f"{record.name} needs a shape, such as --shape 8x197x768")
    sizes, element = values.shape_and_dtype(shape)
    settings = {name: value for name, value in settings.items() if value is not None}
    refuse_unknown(settings, (*COMMON_OPTIONS, *record.options), record.name, ("shape", "spelling"))
    common = read_options(COMMON_OPTIONS, settings)
    if element and "dtype" in settings and common["dtype"] != element:
        raise EmitError(f"the shape says {element} and dtype says {common['dtype']}; give one, or make them agree")
    common["dtype"] = element or common["dtype"]
    options = read_options(record.options, settings)
    if record.family == "norm" and "eps" in options:
        check_eps(options["eps"], common["dtype"])
    named = None if spelling is None else _find_spelling(record, spelling)
    if named and not named.applies(sizes, common["dtype"], options):
        raise EmitError(f"the {named.name} spelling of {record.name} needs {named.needs}; choose another")
    request = Request(record, sizes, options, named, **common)
    for argument in request.plan.inputs:
        values.check_elements(argument.shape, argument.name)
    return request


def read_options(options: Iterable[Option], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {
        option.name: option.default
        if settings.get(option.name) is None
        else values.named(option.name, option.parse, settings[option.name])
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


def check_eps(eps: float, dtype: str, name: str = "eps") -> None:
    wide = compute_type(dtype)
    # Back ends flush a subnormal eps to zero, and then a constant slice gives NaN.
    if not _SMALLEST_NORMAL[wide] <= round_to(eps, wide) < float("inf"):
        raise EmitError(
            f"{name} must be finite and positive in {wide} (at least {_SMALLEST_NORMAL[wide]:.3g}), and is {eps}"
        )


def _find_spelling(op: Op, name: object) -> Spelling:
    by_name = {spelling.name: spelling for spelling in op.spellings}
    return by_name[values.one_of(f"{op.name} spelling", list(by_name))(name)]
