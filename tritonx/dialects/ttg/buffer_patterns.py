"""Folds and patterns of `ttg`: views of views, and what warp specialization passes needlessly."""

from operator import add

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.ttg.local_memory import LocalAllocOp, LocalLoadOp
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.dialects.ttg.views import MemDescReinterpretOp, MemDescSubsliceOp, MemDescTransOp
from tritonx.dialects.ttg.warps import WarpSpecializeOp, WarpSpecializePartitionsOp, WarpYieldOp
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.forks import known_producer
from tritonx.ir.internals import blocks_in, keep_operands, set_arguments, set_results
from tritonx.ir.rewrite.edits import replace_uses
from tritonx.ir.rewrite.rules import Folded, InPlace, Rules

RULES = Rules()


@RULES.fold(LocalAllocOp)
def _copy_of_constant_buffer(op: LocalAllocOp) -> Folded:
    load = None if op.src is None or memdesc_of(op.result).mutable else known_producer(op.src)
    return load.src if isinstance(load, LocalLoadOp) and load.src.type is op.result.type else None


@RULES.fold(MemDescReinterpretOp)
def _same_type(op: MemDescReinterpretOp | MemDescTransOp) -> Folded:
    return op.src if op.src.type is op.result.type else None


@RULES.fold(MemDescTransOp)
def _transposition(op: MemDescTransOp) -> Folded:
    order = ints_of(op.order)
    if order == tuple(range(len(order))):
        return _same_type(op)
    if not isinstance(inner := known_producer(op.src), MemDescTransOp):
        return None
    joined = int_array(tuple(ints_of(inner.order)[dim] for dim in order))
    return InPlace([inner.src], op.properties | {"order": joined})


@RULES.fold(MemDescSubsliceOp)
def _slice_of_slice(op: MemDescSubsliceOp) -> Folded:
    if not isinstance(inner := known_producer(op.src), MemDescSubsliceOp):
        return None
    offsets = int_array(tuple(map(add, ints_of(inner.offsets), ints_of(op.offsets))))
    return InPlace([inner.src], op.properties | {"offsets": offsets})


@RULES.pattern(WarpSpecializeOp)
def _drop_unused_results(op: WarpSpecializeOp, rewriter: PatternRewriter) -> None:
    used = [result for result in op.results if result.first_use is not None]
    if len(used) == len(op.results):
        return
    for block in blocks_in(op.default_region):
        if isinstance(terminator := block.last_op, WarpYieldOp):
            keep_operands(terminator, [result.index for result in used])
            rewriter.notify_op_modified(terminator)
    set_results(op, used)
    rewriter.notify_op_modified(op)


@RULES.pattern(WarpSpecializePartitionsOp)
def _drop_unused_and_repeated_captures(
    op: WarpSpecializePartitionsOp, rewriter: PatternRewriter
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
