"""Run each from the root of the repository, as `python -m benchmarks.NAME`."""
