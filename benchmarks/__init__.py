"""The figures in docs/. Run `python -m benchmarks --help`."""
