"""Patterns of `ttng`: ops that never run, a `fromCTA` that says nothing, a needless conversion."""

from typing import get_args

from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith.folding import int_of
from tritonx.dialects.tt.base import num_ctas
from tritonx.dialects.ttg.conversion_patterns import ConversionCleanUp, conversion_behind
from tritonx.dialects.ttng.barriers import ArriveBarrierOp, BarrierExpectOp, WaitBarrierOp
from tritonx.dialects.ttng.tensor_core import TCGen5CommitOp
from tritonx.dialects.ttng.tensor_memory import TMEMStoreOp
from tritonx.dialects.ttng.tma import AsyncTMACopyGlobalToLocalOp, AsyncTMAGatherOp
from tritonx.ir.rewrite.edits import set_operand
from tritonx.ir.rewrite.rules import Rules

RULES = Rules()


_Predicated = (
    ArriveBarrierOp
    | AsyncTMACopyGlobalToLocalOp
    | AsyncTMAGatherOp
    | BarrierExpectOp
    | TCGen5CommitOp
    | TMEMStoreOp
    | WaitBarrierOp
)


@RULES.pattern(*get_args(_Predicated))
def _erase_if_predicate_is_false(op: _Predicated, rewriter: PatternRewriter) -> None:
    # A token still orders other ops, and `deps` still keeps buffers alive.
    if op.pred is None or op.results or (isinstance(op, WaitBarrierOp) and op.deps):
        return
    if int_of(op.pred) == 0:
        rewriter.erase(op)


@RULES.pattern(ArriveBarrierOp, BarrierExpectOp)
def _drop_mask_of_all_ctas(
    op: ArriveBarrierOp | BarrierExpectOp, rewriter: PatternRewriter
) -> None:
    if op.from_cta is not None and op.from_cta.value.data == num_ctas(op) - 1:
        op.from_cta = None
        rewriter.notify_op_modified(op)


def _store_reads_past_conversion(op: TMEMStoreOp, rewriter: PatternRewriter) -> None:
    if (conversion := conversion_behind(op.src)) and op.can_store(conversion.src.type):
        set_operand(rewriter, op, op.operands.index(op.src), conversion.src)


RULES.patterns.append(ConversionCleanUp((TMEMStoreOp,), _store_reads_past_conversion))
