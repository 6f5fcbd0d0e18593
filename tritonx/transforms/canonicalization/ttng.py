"""Patterns of `ttng`: ops that never run, and a `fromCTA` that says nothing."""

from typing import Any

from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import ttng
from tritonx.dialects.tt.base import num_ctas
from tritonx.rewrite.edits import Rules
from tritonx.transforms.canonicalization.constants import int_of

RULES = Rules()


@RULES.pattern(
    ttng.ArriveBarrierOp,
    ttng.AsyncTMACopyGlobalToLocalOp,
    ttng.AsyncTMAGatherOp,
    ttng.BarrierExpectOp,
    ttng.TCGen5CommitOp,
    ttng.TMEMStoreOp,
    ttng.WaitBarrierOp,
)
def _erase_if_predicate_is_false(op: Any, rewriter: PatternRewriter) -> None:
    # A token still orders other ops, and `deps` still keeps buffers alive.
    if op.pred is None or op.results or (type(op) is ttng.WaitBarrierOp and op.deps):
        return
    if int_of(op.pred) == 0:
        rewriter.erase(op)


@RULES.pattern(ttng.ArriveBarrierOp, ttng.BarrierExpectOp)
def _drop_mask_of_all_ctas(
    op: ttng.ArriveBarrierOp | ttng.BarrierExpectOp, rewriter: PatternRewriter
) -> None:
    if op.from_cta is not None and op.from_cta.value.data == num_ctas(op) - 1:
        op.from_cta = None
        rewriter.notify_op_modified(op)
