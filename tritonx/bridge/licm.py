"""Lets xDSL's `licm` hoist from a kernel's loops.

That pass is generic but for matching xDSL's own `scf.ForOp`. If our loop claimed to be one, xDSL's
lowerings, which a host runs on its own code, would take kernels apart as well. So only this one
pattern is extended.
"""

import sys
from functools import cache
from typing import Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.ir.interning import is_ours


def extend_licm() -> None:
    """Does nothing unless the host has imported the pass, which is slow to import."""
    if (licm := sys.modules.get("xdsl.transforms.loop_invariant_code_motion")) is not None:
        _extend(licm)


@cache
def _extend(licm: Any) -> None:
    on_own_loops = licm.LoopInvariantCodeMotion.match_and_rewrite

    def match_and_rewrite(self: object, op: Operation, rewriter: PatternRewriter) -> None:
        if op.name == "scf.for" and is_ours(type(op)):
            licm.move_loop_invariant_code(op)
        else:
            on_own_loops(self, op, rewriter)

    licm.LoopInvariantCodeMotion.match_and_rewrite = match_and_rewrite
