"""Measurements, each run as `python -m benchmarks.NAME` on an otherwise idle machine."""
