"""Whole processes, side by side. The method and the figures are in docs/benchmark.md."""
