"""Lets xDSL's `licm` hoist from a kernel's loops.

That pass is generic but for matching xDSL's own `scf.ForOp`. If our loop claimed to be one, xDSL's
lowerings, which a host runs on its own code, would take kernels apart as well. So only this one
pattern is extended.
"""

from typing import Any

from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.ir.bridge.importing import when_imported

_LICM = "xdsl.transforms.loop_invariant_code_motion"


def extend_licm(loop_class: type[Operation]) -> None:
    when_imported(_LICM, lambda licm: _extend(licm, loop_class))


def _extend(licm: Any, loop_class: type[Operation]) -> None:
    on_own_loops = licm.LoopInvariantCodeMotion.match_and_rewrite

    def match_and_rewrite(self: object, op: Operation, rewriter: PatternRewriter) -> None:
        if isinstance(op, loop_class):
            licm.move_loop_invariant_code(op)
        else:
            on_own_loops(self, op, rewriter)

    licm.LoopInvariantCodeMotion.match_and_rewrite = match_and_rewrite
