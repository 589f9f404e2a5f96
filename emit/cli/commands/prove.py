"""`prove`: a backward is the derivative of its forward."""

from argparse import Namespace
from pathlib import Path

import emit
from emit.cli.output import show
from emit.cli.parser import Parser, keywords
from emit.errors import EmitError
from emit.models.source import names_model

SUMMARY = "prove that a backward, or a network's gradient, is the derivative of its forward"


def add_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("subject", metavar="OP", nargs="?", help="an op, or anything that the model command takes")
    add("--all", action="store_true", help="every op in each spelling")
    add("--forward", metavar="FILE", help="anyone's forward module; with an op, prove that it is that op")
    add("--backward", metavar="FILE", help="the backward to prove against it")
    add("--file", help="anyone's grad step of the model, in place of ours")
    add("--timeout", type=float, default=60, metavar="SECONDS", help="then undecided (default: 60)")
    parser.add_json()
    parser.add_op_settings()
    parser.add_model_settings()


def run(args: Namespace) -> int:
    from emit.proof.prove import prove_catalogue

    options = keywords(args, "timeout")
    reports: list[emit.ProofReport]
    if names_model(args.subject) if args.subject else args.file:
        if args.forward or args.backward or args.all:
            raise EmitError("a network's loss and gradients are one module: give --file, and no other choice of text")
        reports = [emit.prove_model(args.subject, file=args.file, **options)]
    elif args.file:
        raise EmitError("--file is a model's grad step; for an op, give --forward and --backward")
    elif args.forward or args.backward:
        if not (args.forward and (args.backward or args.subject)) or args.all:
            raise EmitError("give --forward with --backward, with an op, or with both; and not --all")
        backward = Path(args.backward) if args.backward else None
        reports = [emit.prove_pair(Path(args.forward), backward, args.subject, **options)]
    elif args.all == bool(args.subject):
        raise EmitError("prove takes one of: an op, a model, --all, or --forward and --backward")
    elif args.all:
        reports = list(prove_catalogue(**options))
    else:
        reports = [emit.prove(args.subject, **options)]
    text = "\n".join(f"{r.verdict}: {r.subject}" if r and args.all else str(r) for r in reports)
    show(reports if args.all else reports[0], args.json, text)
    verdicts = {report.verdict for report in reports}
    return 1 if "refuted" in verdicts else 2 if "undecided" in verdicts else 0
