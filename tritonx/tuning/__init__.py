"""Finds faster layouts for a program's kernels by timing them on its GPU, and applies them."""

from tritonx.tuning.results import Result, format_results, read_results
from tritonx.tuning.tuner import tune
from tritonx.tuning.winners import tuned

__all__ = ["Result", "format_results", "read_results", "tune", "tuned"]
