"""Generates text with a language model's modules, on any back end."""
