"""Evaluates any StableHLO module with NumPy."""
