"""Networks as plain Python, and their gradients."""
