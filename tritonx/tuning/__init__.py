"""Finds faster builds of a program's kernels by timing them on its GPU, and applies them.

Each step hands data to the next:

1. Record (`recorder.py`, `recording.py`): the program's launches, and what replays them.
2. Rank and search (`search/`): other processes build candidates (`building.py`) from decisions
   (`decisions.py`, `kinds.py`, `rewrites.py`), and time and check them.
3. Store (`results.py`, `files.py`): a list of decisions for each kernel.
4. Apply (`winners.py`, `export.py`).
"""

from tritonx.tuning.api import record, replay, tune
from tritonx.tuning.files import read_results
from tritonx.tuning.results import Result, format_results
from tritonx.tuning.winners import Use, tuned

__all__ = ["Result", "Use", "format_results", "read_results", "record", "replay", "tune", "tuned"]
