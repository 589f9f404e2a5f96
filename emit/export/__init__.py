"""What users store or embed: manifests, golden folders, test cases and JAX functions."""
