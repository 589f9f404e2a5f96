"""Runs a formula template: its syntax, its names and its vocabulary."""
