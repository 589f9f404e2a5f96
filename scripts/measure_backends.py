"""Checks the whole catalogue on each back end, and tables what is not a pass, for docs/pipelines.md."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from tabulate import tabulate
from tqdm import tqdm

import emit
from emit.ir.types import FLOAT_TYPES
from emit.layer.request import make_request
from emit.ops.registry import BUILT_IN


def catalogue() -> Iterator[dict[str, Any]]:
    """The keywords of `generate` for every op, in each spelling, at each sample that the spelling takes."""
    for op in BUILT_IN:
        for spelling in op.spellings:
            for sample in op.samples:
                request = make_request(op.name, **sample)
                if spelling.applies(request.shape, request.dtype, request.options):
                    yield {"op": op.name, "spelling": spelling.name, **sample}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend")
    backend = parser.parse_args().backend
    found: dict[tuple[str, str], list[str]] = defaultdict(list)
    cases: list[dict[str, Any]] = [case | {"dtype": dtype} for case in catalogue() for dtype in FLOAT_TYPES]
    for case in tqdm(cases):
        try:
            report = emit.check(**case, direction="both", backend=backend)
            outcome = "" if report else f"{max(result.share for result in report.results):.2g} times the bound"
        except emit.UnsupportedError as error:
            outcome = str(error)[:90]
        if outcome:
            found[f"{case['op']}, {case['spelling']}, {case['shape']}", outcome].append(case["dtype"])
    print(
        tabulate(
            [(case, ", ".join(dtypes), why) for (case, why), dtypes in found.items()],
            ("Case", "Types", "Outcome"),
            "github",
        )
    )
    print(f"{len(cases) - sum(map(len, found.values()))} of {len(cases)} pass on {backend}")


if __name__ == "__main__":
    main()
