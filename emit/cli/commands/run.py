"""`run`: any module, on tensor files."""

from argparse import Namespace
from pathlib import Path

import emit
from emit import files
from emit.cli.backend_flags import BACKEND_KEYWORDS, add_backend_flags, ask_for_host_devices
from emit.cli.output import show
from emit.cli.parser import Parser, keywords

SUMMARY = "run any module on tensor files"


def add_arguments(parser: Parser) -> None:
    parser.add_argument("module", help="MLIR text or a portable artifact")
    inputs = ".npz, .safetensors, NAME.npy or NAME=FILE.npy; may be repeated"
    parser.add_argument("--inputs", action="extend", nargs="+", default=[], metavar="FILE", help=inputs)
    parser.add_argument(
        "-o", "--output", metavar="FILE", help=".npz, .safetensors or .npy; by default, print a summary"
    )
    add_backend_flags(parser)
    parser.add_json()


def run(args: Namespace) -> int:
    from emit.arrays import files as tensors
    from emit.mlir.program import read_program

    program = read_program(Path(args.module))
    if args.output:
        tensors.check_destination(Path(args.output), len(program.outputs))
    ask_for_host_devices(program.partitions)
    executable = emit.Executable(program, **keywords(args, *BACKEND_KEYWORDS))
    results = executable(tensors.load_inputs(args.inputs, [spec.name for spec in program.inputs]))
    if args.output:
        files.write(args.output, tensors.encode(Path(args.output), results))
    described = [
        {"name": spec.name, "shape": results[spec.name].shape, "dtype": spec.dtype} for spec in program.outputs
    ]
    if not args.output and args.json:
        described = [
            each | {"values": y.astype(float).tolist()} for each, y in zip(described, results.values(), strict=True)
        ]
    show(described, args.json, "" if args.output else tensors.summarise(results))
    return 0
