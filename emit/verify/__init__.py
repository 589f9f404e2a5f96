"""Measures modules against the references: check, sweep, goldens and exported test cases."""
