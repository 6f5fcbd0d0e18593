"""Pauses Python's cycle collector.

IR is one large cyclic graph, so each collection walks all of it and frees nothing. Left running,
the collector takes a growing share of the time as modules grow.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()
