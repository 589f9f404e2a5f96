"""`golden`: a folder of generated files against its manifest."""

from argparse import Namespace

import emit
from emit.cli.output import verdict
from emit.cli.parser import Parser

SUMMARY = "check or update a folder of golden files"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("action", choices=("check", "update"))
    parser.add_argument("folder", help="holds manifest.toml")
    parser.add_json()


def run(args: Namespace) -> int:
    return verdict((emit.check_golden if args.action == "check" else emit.update_golden)(args.folder), args.json)
