"""Lets any test import `wheel` from this folder, and the benchmarks and examples beside it."""

import sys
from pathlib import Path

# In front, because xDSL installs a package named `benchmarks` too.
sys.path.insert(0, str(Path(__file__).parents[1]))
