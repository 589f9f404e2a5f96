"""The flags that choose a back end, for every command that runs a module."""

import os

from emit.cli.parser import Parser

# The keywords that these flags become: `keywords(args, *BACKEND_KEYWORDS)`.
BACKEND_KEYWORDS = ("backend", "device")


def add_backend_flags(parser: Parser) -> None:
    parser.add_argument("--backend", default="pjrt", help="pjrt, iree or interpreter (default: pjrt)")
    parser.add_argument("--device", default="cpu", help="any installed PJRT platform (default: cpu)")


def ask_for_host_devices(count: object) -> None:
    """JAX reads this as it starts. The process is ours, so we may set it here, as the library may not."""
    if str(count).isdigit() and int(str(count)) > 1 and "device_count" not in os.environ.get("XLA_FLAGS", ""):
        os.environ.setdefault("JAX_NUM_CPU_DEVICES", str(count))
