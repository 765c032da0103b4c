"""Timings and long checks. Run `python -m benchmarks --help`."""
