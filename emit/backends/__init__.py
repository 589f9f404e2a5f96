"""Everything that touches jaxlib, JAX or IREE. Their interfaces move, so each use has one home."""

import os

# JAX sets this before it loads jaxlib. We load jaxlib first, and it would log to standard error.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")

BACKENDS = ("pjrt", "iree", "interpreter")
