"""Patterns of `amdg`: tensors that are concatenated to no purpose."""

from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.amdg.registers import ConcatOp, ExtractSliceOp
from tritonx.ir.constants import ints_of
from tritonx.ir.forks import known_producer
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.rewrite.rules import Rules
from tritonx.ir.types import shape_of

RULES = Rules()


@RULES.pattern(ConcatOp)
def _concat_of_one(op: ConcatOp, rewriter: PatternRewriter) -> None:
    if op.sources[0].type == op.result.type:
        replace(rewriter, op, op.sources[0])


@RULES.pattern(ExtractSliceOp)
def _slice_of_concat(op: ExtractSliceOp, rewriter: PatternRewriter) -> None:
    concat = known_producer(op.source)
    if not isinstance(concat, ConcatOp) or concat.sources[0].type != op.result.type:
        return
    index, whole, tile = 0, shape_of(op.source.type), shape_of(op.result.type)
    for offset, size, step in zip(ints_of(op.static_offsets), whole, tile):
        if step == 0 or offset % step:
            return
        index = index * (size // step) + offset // step
    replace(rewriter, op, concat.sources[index])
