"""Compiles and runs modules: the protocol, and a file for each back end."""

BACKENDS = ("pjrt", "iree", "interpreter")
