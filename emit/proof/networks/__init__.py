"""Proves the gradients of a whole network by the chain rule. docs/network-proofs.md gives the argument."""
