"""What the ops should compute, in float64 NumPy and in SymPy. Nothing here imports the emitter."""
