"""Runs every op and small whole models on a back end, and reports what it gets wrong."""
