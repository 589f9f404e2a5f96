"""Proves things about MLIR text. It reads the text as anyone would, and never the emitter's own IR."""
