"""Reads any StableHLO module, ours or not. Every use of jaxlib's MLIR bindings is here."""

import os

# JAX sets this before it loads jaxlib. We load jaxlib first, and it would log to standard error.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "1")
