"""Proofs over indexed sums: a tensor is one expression in its indices, so the cost does not depend on its size."""
