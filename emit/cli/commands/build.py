"""`build`: every module of a manifest."""

from argparse import Namespace

import emit
from emit.cli.output import show
from emit.cli.parser import Parser

SUMMARY = "write every module of a manifest"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("manifest", help="a TOML file of [[module]] entries")
    parser.add_argument("-o", "--output", metavar="FOLDER", required=True)
    parser.add_json()


def run(args: Namespace) -> int:
    changed = emit.build(args.manifest, args.output)
    written = [str(path) for path in changed if changed[path]]
    report = {"written": written, "unchanged": [str(path) for path in changed if not changed[path]]}
    show(report, args.json, "\n".join(f"wrote {path}" for path in written))
    return 0
