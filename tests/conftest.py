"""Lets any test import `wheel`, the benchmarks and the examples, and ends a run on its result."""

import atexit
import os
import sys
from pathlib import Path

# In front, because xDSL installs a package named `benchmarks` too.
sys.path.insert(0, str(Path(__file__).parents[1]))


def pytest_unconfigure():
    """As Python shuts down, Triton's extension lists the objects that tests still refer to."""
    atexit.register(lambda: os.dup2(os.open(os.devnull, os.O_WRONLY), 2))
