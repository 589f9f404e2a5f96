"""Sends a module to the file that `-o` names, or to standard output."""

import os
import sys
from argparse import Namespace
from pathlib import Path

import emit
from emit import files
from emit.cli.parser import Parser
from emit.errors import EmitError


def add_delivery_flags(parser: Parser) -> None:
    parser.add_argument("-o", "--output", metavar="FILE", help="by default, standard output")
    parser.add_argument(
        "--portable", metavar="VERSION", help="a portable artifact: current, or a version such as 1.0.0"
    )


def content_of(module: emit.Module, args: Namespace) -> str | bytes:
    if args.portable is None:
        return module.text
    if args.output is None and sys.stdout.isatty():
        raise EmitError("a portable artifact is binary; give -o FILE, or redirect the output")
    return emit.to_portable(module, args.portable)


def deliver(content: str | bytes, output: str | None, others: dict[Path, str | bytes] | None = None) -> None:
    if output and output.endswith(("/", os.sep)):
        raise EmitError(f"{output} is a folder; give -o a file name")
    if output and any(path.resolve() == Path(output).resolve() for path in others or ()):
        raise EmitError(f"two outputs are both {output}; give each its own file")
    if output not in (None, "-"):
        files.write_all({Path(output): content, **(others or {})})
        return
    files.write_all(others or {})
    if isinstance(content, bytes):
        sys.stdout.buffer.write(content)
    else:
        sys.stdout.write(content)
