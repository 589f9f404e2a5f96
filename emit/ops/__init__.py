"""The op records, by family. One record drives the command line, the docs, the goldens and the tests."""
