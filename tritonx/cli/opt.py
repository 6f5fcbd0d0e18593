"""`tritonx-opt`: reads a file, runs passes and prints the result, as `triton-opt` does."""

import gc
import sys
from collections.abc import Sequence

from tritonx.ir.collector import collector_paused


def main(arguments: Sequence[str] | None = None) -> int:
    with collector_paused():
        # Loading is most of a short run, and it too is faster while the collector is paused.
        from tritonx.cli.exit_status import exit_status
        from tritonx.cli.opt_driver import run

        status = exit_status(lambda: run(sys.argv[1:] if arguments is None else arguments))
        # The process ends next, and Python need not take the IR apart first. Triton, though, would
        # then report its own objects as leaks.
        if arguments is None and "triton" not in sys.modules:
            gc.freeze()
    return status
