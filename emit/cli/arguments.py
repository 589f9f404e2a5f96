"""The commands' flags. Those of ops and models come from their records."""

import argparse
import re
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from emit.errors import EmitError, unknown
from emit.layer.request import COMMON_OPTIONS
from emit.models.request import MODEL_OPTIONS
from emit.ops import registry
from emit.ops.record import Op
from emit.options import Option

_NEGATIVE = re.compile(r"-(\.?\d|inf|nan)", re.IGNORECASE)
_SUMMARIES = {
    "list": "show the ops, their options and their spellings",
    "gen": "write one op's module",
    "model": "write a whole network's module",
    "build": "write every module of a manifest",
    "check": "run an op or model, and diff it against NumPy",
    "run": "run any module on tensor files",
    "sweep": "run an activation on every input of a type",
    "prove": "prove that a backward is the derivative of its forward",
    "golden": "check or update a folder of golden files",
    "case": "export self-checking tests",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise EmitError(f"{message}; see {self.prog} --help")


class _Setting(argparse.Action):
    """Collects a keyword of the library in `settings`, so that only those given are passed on."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, value: Any, flag: str | None = None) -> None:
        namespace.settings = {**namespace.settings, self.dest: self.const if self.nargs == 0 else value}


def parse(argv: Sequence[str]) -> argparse.Namespace:
    words = _attach_negative_values(argv)
    early = _Parser(prog="stablehlo-emit", add_help=False, allow_abbrev=False)
    early.add_argument("--plugin", action="append", default=[])
    plugins, words = early.parse_known_args(words)
    for path in plugins.plugin:
        registry.load_plugin(path)
    if words and not words[0].startswith("-") and words[0] not in _SUMMARIES:
        raise unknown("command", words[0], _SUMMARIES)
    # Installed plug-ins are looked for only when a flag is unknown, since that is slow.
    for installed in (False, True):
        parser, commands = _parser(registry.all_ops(installed), words[0] if words else "")
        parsed, extra = parser.parse_known_args(words)
        if not extra:
            return parsed
    if flags := [word.partition("=")[0] for word in extra if word.startswith("-")]:
        known = re.findall(r"--[\w-]+", commands[parsed.command].format_help())
        raise unknown(f"{parsed.command} flag", flags[0], dict.fromkeys(known))
    raise EmitError(f"unexpected argument {extra[0]!r}; put a value with spaces in quotes")


def _attach_negative_values(argv: Sequence[str]) -> list[str]:
    """argparse would take the value of `--axes -2,-1` for a flag."""
    words: list[str] = []
    for word in argv:
        if words and words[-1].startswith("--") and "=" not in words[-1] and _NEGATIVE.match(word):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _parser(ops: Sequence[Op], chosen: str) -> tuple[_Parser, dict[str, _Parser]]:
    parser = _Parser(prog="stablehlo-emit", description="Generate, check and prove StableHLO.", allow_abbrev=False)
    parser.add_argument("--version", action="store_true", help="show the release")
    parser.set_defaults(command="about", help=parser.format_help)
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND")
    commands = {
        name: subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        for name, summary in _SUMMARIES.items()
    }
    if chosen in commands:
        commands[chosen].set_defaults(command=chosen, settings={})
        _add_flags(chosen, commands[chosen], ops)
    return parser, commands


def _add_flags(name: str, command: _Parser, ops: Sequence[Op]) -> None:
    add = command.add_argument
    match name:
        case "list":
            add("op", nargs="?", help="show this op in full")
        case "gen" | "model":
            add("subject", metavar="OP" if name == "gen" else "SOURCE", help=_SUBJECTS[name])
            add("-o", "--output", metavar="FILE", help="by default, standard output")
            add(
                "--portable",
                metavar="VERSION",
                help="a portable artifact: current, or a version such as 1.0.0",
            )
            if name == "model":
                add(
                    "--init-weights",
                    metavar="FILE",
                    help="also write seeded initial weights, as .safetensors",
                )
        case "build":
            add("manifest", help="a TOML file of [[module]] entries")
            add("-o", "--output", metavar="FOLDER", required=True)
        case "check" | "sweep":
            add("subject", metavar="OP", help=_SUBJECTS[name])
            add("--file", help="someone else's module of the same signature, in place of ours")
            if name == "sweep":
                add("--exhaustive", action="store_true", help="all 2^32 values of f32")
                add("--plot", metavar="FILE", help="draw error against x, as .png, .svg or .pdf")
        case "run":
            add("module", help="MLIR text or a portable artifact")
            add("--inputs", action="extend", nargs="+", default=[], metavar="FILE", help=_INPUTS_HELP)
            add(
                "-o",
                "--output",
                metavar="FILE",
                help=".npz, .safetensors or .npy; by default, print a summary",
            )
        case "prove":
            add("subject", metavar="OP", nargs="?", help="with files, also prove that the forward is this op")
            add("--all", action="store_true", help="every op in each spelling")
            add("--forward", metavar="FILE", help="anyone's forward module")
            add("--backward", metavar="FILE", help="the backward to prove against it")
            add("--timeout", type=float, default=60, metavar="SECONDS", help="then undecided (default: 60)")
        case "golden":
            add("action", choices=("check", "update"))
            add("folder", help="holds manifest.toml")
        case "case":
            add("subject", metavar="OP", nargs="?")
            add("--all", action="store_true", help="a suite of every op, direction and dtype")
            add("--format", default="npy", help="npy or stablehlo (default: npy)")
            add(
                "-o",
                "--output",
                metavar="FOLDER",
                help="for stablehlo also one .mlir file, or standard output",
            )
    if name in ("check", "run", "sweep"):
        add("--backend", default="pjrt", help="pjrt, iree or interpreter (default: pjrt)")
        add("--device", default="cpu", help="any installed PJRT platform (default: cpu)")
    if name in ("check", "case", "model"):
        add("--seed", default=0, help="for the random values (default: 0)")
    if name not in ("gen", "model"):
        add("--json", action="store_true", help="report as JSON")
    add("--plugin", metavar="FILE", help="a Python file that registers more ops; may be repeated")
    taken: set[str] = set()
    if name in ("gen", "check", "sweep", "prove", "case"):
        own = [option for op in ops if name != "sweep" or op.family == "activation" for option in op.options]
        _add_settings(command, "the module", [*(_SHAPE if name != "sweep" else ()), *COMMON_OPTIONS, _SPELLING], taken)
        _add_settings(command, "options that some ops take (see: list OP)", own, taken)
    if name in ("model", "check"):
        _add_settings(command, "models", MODEL_OPTIONS, taken)


_SHAPE = (Option("shape", str, None, "of the first input, such as 8x197x768; ? or a capital name is dynamic"),)
_SPELLING = Option("spelling", str, None, "one named form of the op, in place of the target's choice")
_INPUTS_HELP = ".npz, .safetensors, NAME.npy or NAME=FILE.npy; may be repeated"
_SUBJECTS = {
    "gen": "see: list",
    "model": "convnext-tiny, vit-tiny, a Hugging Face folder, a config.json or a hub name",
    "check": "an op, or anything that the model command takes",
    "sweep": "an activation",
}


def _add_settings(command: _Parser, title: str, options: Iterable[Option], taken: set[str]) -> None:
    group = command.add_argument_group(title)
    for option in options:
        if option.name in taken:
            continue
        taken.add(option.name)
        switch: dict[str, Any] = {"nargs": 0, "const": not option.default} if option.is_switch else {}
        help = option.help.replace("%", "%%")
        try:
            group.add_argument(option.flag, dest=option.name, action=_Setting, help=help, **switch)
        except argparse.ArgumentError:
            raise EmitError(f"an op's option may not be called {option.name!r}: that is a command's flag") from None
