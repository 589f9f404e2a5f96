"""A file for each architecture. Each uses only the public names of `emit`, as a plug-in would."""
