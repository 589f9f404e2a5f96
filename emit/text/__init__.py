"""Turns recorded statements into MLIR text, through the macros in templates/stablehlo/."""
