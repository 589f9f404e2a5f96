"""One function for each command. Heavy libraries are imported only by those that need them."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import emit
from emit import files
from emit.cli.output import show
from emit.errors import EmitError
from emit.layer.catalogue import describe
from emit.layer.request import make_request
from emit.models.config import PRESETS
from emit.ops import registry


def _about(args: Namespace) -> int:
    from importlib.metadata import version

    if not args.version:
        raise EmitError(f"name a command\n{args.help()}")
    print(f"stablehlo-emit {version('stablehlo-emit')}")
    return 0


def _list(args: Namespace) -> int:
    from tabulate import tabulate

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
        parts.append(f"Model presets: {', '.join(PRESETS)}. For one op in full: stablehlo-emit list OP")
    show(ops, args.json, "\n\n".join(parts))
    return 0


def _gen(args: Namespace) -> int:
    _deliver(
        _content(emit.generate(args.subject, args.settings.pop("shape", None), **args.settings), args), args.output
    )
    return 0


def _model(args: Namespace) -> int:
    content = _content(emit.model(args.subject, **args.settings), args)
    weights: dict[Path, str | bytes] = {}
    if args.init_weights:
        from emit.arrays import files as tensors

        path = Path(args.init_weights)
        weights[path] = tensors.encode(path, emit.initial_weights(args.subject, seed=args.seed, **args.settings))
    _deliver(content, args.output, weights)
    return 0


def _content(module: emit.Module, args: Namespace) -> str | bytes:
    if args.portable is None:
        return module.text
    if args.output is None and sys.stdout.isatty():
        raise EmitError("a portable artifact is binary; give -o FILE, or redirect the output")
    return emit.to_portable(module, args.portable)


def _deliver(content: str | bytes, output: str | None, others: dict[Path, str | bytes] | None = None) -> None:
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


def _build(args: Namespace) -> int:
    changed = emit.build(args.manifest, args.output)
    written = [str(path) for path in changed if changed[path]]
    report = {"written": written, "unchanged": [str(path) for path in changed if not changed[path]]}
    show(report, args.json, "\n".join(f"wrote {path}" for path in written))
    return 0


def _verdict(report: Any, args: Namespace) -> int:
    show(report, args.json)
    return 0 if report.passed else 1


def _check(args: Namespace) -> int:
    common = {"file": args.file, "backend": args.backend, "device": args.device, "seed": args.seed}
    if _is_model(args.subject):
        _ask_for_host_devices(args.settings.get("data_parallel"))
        return _verdict(emit.check_model(args.subject, **common, **args.settings), args)
    return _verdict(emit.check(args.subject, args.settings.pop("shape", None), **common, **args.settings), args)


def _is_model(subject: str) -> bool:
    try:
        registry.find(subject)
    except EmitError:
        return subject in PRESETS or "/" in subject or subject.endswith(".json") or os.path.exists(subject)  # noqa: PTH110
    return False


def _ask_for_host_devices(count: object) -> None:
    """JAX reads this as it starts. The process is ours, so we may set it here, as the library may not."""
    if str(count).isdigit() and int(str(count)) > 1 and "device_count" not in os.environ.get("XLA_FLAGS", ""):
        os.environ.setdefault("JAX_NUM_CPU_DEVICES", str(count))


def _run(args: Namespace) -> int:
    from emit.arrays import files as tensors
    from emit.mlir.program import read_program

    program = read_program(Path(args.module))
    if args.output:
        tensors.check_destination(Path(args.output), len(program.outputs))
    _ask_for_host_devices(program.partitions)
    executable = emit.Executable(program, args.backend, args.device)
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


def _sweep(args: Namespace) -> int:
    options = {name: getattr(args, name) for name in ("exhaustive", "file", "plot", "backend", "device")}
    return _verdict(emit.sweep(args.subject, progress=not args.json, **options, **args.settings), args)


def _prove(args: Namespace) -> int:
    from emit.proof.prove import prove_catalogue

    if args.forward or args.backward:
        if not (args.forward and args.backward) or args.all:
            raise EmitError("give both --forward and --backward, and not --all")
        paths = Path(args.forward), Path(args.backward)
        reports = [emit.prove_pair(*paths, op=args.subject, timeout=args.timeout, **args.settings)]
    elif args.all == bool(args.subject):
        raise EmitError("prove takes one of: an op, --all, or --forward and --backward")
    elif args.all:
        reports = list(prove_catalogue(timeout=args.timeout, **args.settings))
    else:
        reports = [emit.prove(args.subject, timeout=args.timeout, **args.settings)]
    text = "\n".join(f"{r.verdict}: {r.subject}" if r and args.all else str(r) for r in reports)
    show(reports if args.all else reports[0], args.json, text)
    verdicts = {report.verdict for report in reports}
    return 1 if "refuted" in verdicts else 2 if "undecided" in verdicts else 0


def _golden(args: Namespace) -> int:
    return _verdict((emit.check_golden if args.action == "check" else emit.update_golden)(args.folder), args)


def _case(args: Namespace) -> int:
    from emit.export.case import single_module

    if args.all == bool(args.subject):
        raise EmitError("case takes either an op or --all")
    if args.format == "stablehlo" and not args.all and (args.output or ".mlir").endswith(".mlir"):
        _deliver(single_module(make_request(args.subject, **args.settings), args.seed), args.output)
        return 0
    if not args.output:
        raise EmitError("this case is several files; give -o FOLDER")
    options = {"folder": args.output, "format": args.format, "seed": args.seed, **args.settings}
    if args.all:
        index = emit.write_suite(progress=not args.json, **options)
    else:
        index = emit.write_case(args.subject, options.pop("shape", None), **options)
    show({"index": str(index)}, args.json, f"wrote {index}")
    return 0


COMMANDS: dict[str, Callable[[Namespace], int]] = {
    "about": _about, "list": _list, "gen": _gen, "model": _model, "build": _build, "check": _check, "run": _run,
    "sweep": _sweep, "prove": _prove, "golden": _golden, "case": _case,
}  # fmt: skip
