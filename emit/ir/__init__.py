"""Typed values and the statements that compute them. Imports nothing else of the project."""
