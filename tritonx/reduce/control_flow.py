"""Reductions of loops, branches, carried values, warp partitions and jumps between blocks."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tritonx.dialects import cf, ttg
from tritonx.ir.constants import int_array, ints_of
from tritonx.ir.definitions.constraints import require
from tritonx.ir.edges import BranchingOp
from tritonx.ir.internals import ops_under, used_value
from tritonx.ir.rewrite.edits import (
    copy_op,
    inline_before,
    insert_before,
    move_before,
    replace_uses,
)
from tritonx.ir.rewrite.regions import erase_unreachable_blocks
from tritonx.ir.rewrite.tie_removal import drop_ties
from tritonx.ir.ties import Tie, TiedOp, tie_into
from tritonx.reduce.editor import Editor, entry_blocks
from tritonx.reduce.structure import editable_ops, grouped, is_exit, without


def loops_and_branches(module: ModuleOp) -> list[Operation]:
    return [op for op in editable_ops(module) if isinstance(op, TiedOp)]


def other_ops_with_regions(module: ModuleOp) -> list[Operation]:
    return [op for op in editable_ops(module) if op.regions and not isinstance(op, TiedOp)]


def unwrap(editor: Editor, ops: Sequence[Operation]) -> None:
    """Puts the ops of each region in the op's place: one trip of a loop, both sides of a branch."""
    for op in ops:
        blocks = entry_blocks(op)
        if any(block.next_block for block in blocks):
            continue
        for block in blocks:
            values = [
                used_value(tie.sources[0])
                if (tie := tie_into(argument))
                else editor.new_argument(argument.type, op)
                for argument in block.args
            ]
            inline_before(editor.rewriter, block, op, values)
        for result in op.results:
            if tie := tie_into(result):
                replace_uses(editor.rewriter, result, used_value(tie.sources[-1]))
        editor.cut(op)


def carried_values(module: ModuleOp) -> list[Tie]:
    return [tie for op in ops_under(module) if isinstance(op, TiedOp) for tie in op.ties()]


def drop_carried_values(editor: Editor, ties: Sequence[Tie], *, keep_first: bool = False) -> None:
    """With `keep_first`, a loop goes on using the initial value, and not a new argument."""
    by_op = defaultdict[Operation, list[Tie]](list)
    for tie in ties:
        by_op[tie.op].append(tie)
        if keep_first and tie.sources[0].operation is tie.op:
            for target in tie.targets:
                replace_uses(editor.rewriter, target, used_value(tie.sources[0]))
        editor.disconnect(tie.targets, tie.op)
    for op, own in by_op.items():
        drop_ties(editor.rewriter, op, own)


def partitions(module: ModuleOp) -> list[tuple[ttg.WarpSpecializeOp, int]]:
    ops = [op for op in ops_under(module) if isinstance(op, ttg.WarpSpecializeOp)]
    return [(op, index) for op in ops for index in range(len(op.partitions.regions))]


def drop_partitions(_: Editor, places: Sequence[tuple[ttg.WarpSpecializeOp, int]]) -> None:
    for op, indices in grouped(places):
        op.partitions.regions = without(op.partitions.regions, indices)
        for name, numbers in op.properties.items():
            shift = name == "actualRegisters"  # The default region comes first in this list.
            op.properties[name] = int_array(without(ints_of(numbers), {i + shift for i in indices}))


def jumps(module: ModuleOp) -> list[BranchingOp]:
    return [op for op in ops_under(module) if isinstance(op, BranchingOp)]


def take_edge(editor: Editor, ops: Sequence[BranchingOp], *, index: int) -> None:
    for op in ops:
        jump: Any = type(op) if len(op.successors) == 1 else cf.BranchOp
        insert_before(editor.rewriter, jump(*op.edges()[index]), op)
        editor.cut(op)
    _join_blocks(editor)


def return_early(editor: Editor, ops: Sequence[BranchingOp]) -> None:
    exits = {end.parent_region(): end for end in ops_under(editor.module) if is_exit(end)}
    for op in ops:
        if (end := exits.get(op.parent_region())) is not None:
            values = [editor.new_argument(each.type, op) for each in end.operands]
            insert_before(editor.rewriter, copy_op(end, values), op)
            editor.cut(op)
    _join_blocks(editor)


def _join_blocks(editor: Editor) -> None:
    """Erases the blocks that nothing reaches, and joins those that simply follow each other."""
    erase_unreachable_blocks(editor.module, editor.rewriter)
    for region in {op.parent_region() for op in jumps(editor.module)}:
        require(region and any(is_exit(b.last_op) for b in region.blocks), "a way out")
    for op in jumps(editor.module):
        (block, values), *others = op.edges()
        if not others and block.has_one_use() and block.parent and block.last_op:
            inline_before(editor.rewriter, block, op, values)
            move_before(editor.rewriter, block.last_op, op)
            editor.cut(op)
            block.parent.erase_block(block)
