"""The Jinja templates: literal MLIR in stablehlo/, and formulas in ops/, graph/ and fitted/."""
