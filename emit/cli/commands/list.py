"""`list`: the catalogue of ops."""

from argparse import Namespace

from emit.cli.output import show
from emit.cli.parser import Parser
from emit.layer.catalogue import describe
from emit.ops import registry

SUMMARY = "show the ops, their options and their spellings"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("op", nargs="?", help="show this op in full")
    parser.add_json()


def run(args: Namespace) -> int:
    from tabulate import tabulate

    from emit.models.architecture import presets

    ops = [describe(op) for op in ([registry.find(args.op)] if args.op else registry.all_ops())]
    rows = [
        (
            op["name"] + "".join(f" ({alias})" for alias in op["aliases"]),
            ", ".join(op["inputs"]),
            " ".join(option["flag"] for option in op["options"]),
            ", ".join(spelling["name"] for spelling in op["spellings"]),
        )
        for op in ops
    ]
    parts = [tabulate(rows, ("op", "inputs", "options", "spellings"))]
    if args.op:
        options = [(each["flag"], each["default"], each["help"]) for each in ops[0]["options"]]
        spellings = [(each["name"], each["summary"], each["needs"]) for each in ops[0]["spellings"]]
        parts += [ops[0]["summary"], tabulate(spellings, ("spelling", "what it is", "needs"))]
        parts += [tabulate(options, ("option", "default", "meaning"), disable_numparse=True)] if options else []
    else:
        parts.append(f"Model presets: {', '.join(presets())}. For one op in full: stablehlo-emit list OP")
    show(ops, args.json, "\n\n".join(parts))
    return 0
