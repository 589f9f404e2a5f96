"""The command line. It handles arguments and printing, and leaves the work to the library."""

import io
import os
import sys
from collections.abc import Sequence

from emit.cli import arguments
from emit.errors import EmitError


def main(argv: Sequence[str] | None = None) -> int:
    """Exit status: 0 fine; 1 a check, golden or proof failed; 2 bad input, or an undecided proof."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # The same bytes under any locale and system.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    try:
        parsed = arguments.parse(sys.argv[1:] if argv is None else argv)
        status = int(parsed.run(parsed))
        sys.stdout.flush()
        return status
    except EmitError as error:
        print(f"stablehlo-emit: error: {error}", file=sys.stderr)
        return 2
    except MemoryError:
        print("stablehlo-emit: error: out of memory; use a smaller shape", file=sys.stderr)
        return 2
    except BrokenPipeError:  # The reader, such as head, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
