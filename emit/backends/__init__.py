"""Compiles and runs modules: the protocol, and a file for each back end."""
