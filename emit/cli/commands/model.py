"""`model`: a whole network's module, and weights for it."""

from argparse import Namespace
from pathlib import Path

import emit
from emit.cli.delivery import add_delivery_flags, content_of, deliver
from emit.cli.parser import Parser

SUMMARY = "write a whole network's module"


def add_arguments(parser: Parser) -> None:
    sources = "convnext-tiny, vit-tiny, a Hugging Face folder, a config.json or a hub name"
    parser.add_argument("subject", metavar="SOURCE", help=sources)
    add_delivery_flags(parser)
    parser.add_argument("--init-weights", metavar="FILE", help="also write seeded initial weights, as .safetensors")
    parser.add_seed()
    parser.add_model_settings()


def run(args: Namespace) -> int:
    content = content_of(emit.model(args.subject, **args.settings), args)
    weights: dict[Path, str | bytes] = {}
    if args.init_weights:
        from emit.arrays import files as tensors

        path = Path(args.init_weights)
        weights[path] = tensors.encode(path, emit.initial_weights(args.subject, seed=args.seed, **args.settings))
    deliver(content, args.output, weights)
    return 0
