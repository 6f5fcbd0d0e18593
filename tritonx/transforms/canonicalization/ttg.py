"""Folds and patterns of `ttg`: views of views, and what warp specialization passes needlessly."""

from operator import add

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import ttg
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.internals import (
    blocks_in,
    defining_op,
    keep_operands,
    operand_uses,
    redirect_uses,
    set_arguments,
    set_results,
)
from tritonx.rewrite.edits import IN_PLACE, Folded, Rules, replace_uses

RULES = Rules()


@RULES.fold(ttg.LocalAllocOp)
def _copy_of_constant_buffer(op: ttg.LocalAllocOp) -> Folded:
    load = None if op.src is None or memdesc_of(op.result).mutable else defining_op(op.src)
    return load.src if type(load) is ttg.LocalLoadOp and load.src.type is op.result.type else None


@RULES.fold(ttg.MemDescReinterpretOp)
def _same_type(op: ttg.MemDescReinterpretOp | ttg.MemDescTransOp) -> Folded:
    return op.src if op.src.type is op.result.type else None


@RULES.fold(ttg.MemDescTransOp)
def _transposition(op: ttg.MemDescTransOp) -> Folded:
    order = ints_of(op.order)
    if order == tuple(range(len(order))):
        return _same_type(op)
    if type(inner := defining_op(op.src)) is not ttg.MemDescTransOp:
        return None
    op.order = int_array(tuple(ints_of(inner.order)[dim] for dim in order))
    redirect_uses(operand_uses(op), inner.src)
    return IN_PLACE


@RULES.fold(ttg.MemDescSubsliceOp)
def _slice_of_slice(op: ttg.MemDescSubsliceOp) -> Folded:
    if type(inner := defining_op(op.src)) is not ttg.MemDescSubsliceOp:
        return None
    op.offsets = int_array(tuple(map(add, ints_of(inner.offsets), ints_of(op.offsets))))
    redirect_uses(operand_uses(op), inner.src)
    return IN_PLACE


@RULES.pattern(ttg.WarpSpecializeOp)
def _drop_unused_results(op: ttg.WarpSpecializeOp, rewriter: PatternRewriter) -> None:
    used = [result for result in op.results if result.first_use is not None]
    if len(used) == len(op.results):
        return
    for block in blocks_in(op.default_region):
        if type(terminator := block.last_op) is ttg.WarpYieldOp:
            keep_operands(terminator, [result.index for result in used])
    set_results(op, used)
    rewriter.notify_op_modified(op)


@RULES.pattern(ttg.WarpSpecializePartitionsOp)
def _drop_unused_and_repeated_captures(
    op: ttg.WarpSpecializePartitionsOp, rewriter: PatternRewriter
) -> None:
    entries = [region.blocks[0] for region in op.regions]
    kept: dict[SSAValue, int] = {}
    for index, capture in enumerate(op.explicit_captures):
        if any(entry.args[index].first_use is not None for entry in entries):
            first = kept.setdefault(capture, index)
            for entry in entries:
                replace_uses(rewriter, entry.args[index], entry.args[first])
    if len(kept) == len(op.explicit_captures):
        return
    for entry in entries:
        set_arguments(entry, [entry.args[index] for index in kept.values()])
    keep_operands(op, [*kept.values()])
    rewriter.notify_op_modified(op)
