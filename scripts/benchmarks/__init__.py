"""Benchmarks: `python -m scripts.benchmarks [NAME...]`. Each module with a `run` is one."""
