"""NumPy arrays: their element types, their files, and whether they fit a signature."""
