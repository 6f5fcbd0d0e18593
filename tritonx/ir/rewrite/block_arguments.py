"""Reads and edits what branches pass to the arguments of blocks."""

from collections.abc import Collection, Sequence

from xdsl.ir import Block, BlockArgument, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.ir.edges import BranchingOp, Edge
from tritonx.ir.internals import set_arguments
from tritonx.ir.rewrite.edits import replace_uses


def set_edges(rewriter: PatternRewriter, op: BranchingOp, edges: Sequence[Edge]) -> None:
    steering = tuple(op.operands)[: len(op.operands) - sum(op.edge_sizes())]
    op.operands = (*steering, *(value for edge in edges for value in edge.values))
    op.successors = [edge.block for edge in edges]
    op.set_edge_sizes([len(edge.values) for edge in edges])
    rewriter.notify_op_modified(op)


def forward_uniform_arguments(rewriter: PatternRewriter, block: Block) -> list[BlockArgument]:
    """Replaces the uses of each argument that gets one value on all edges, and lists those."""
    uniform: list[BlockArgument] = []
    for argument, values in zip(block.args, incoming_values(block)):
        if all(value is values[0] for value in values) and values[0].owner is not block:
            replace_uses(rewriter, argument, values[0])
            uniform.append(argument)
    return uniform


def branches_to(block: Block) -> list[BranchingOp] | None:
    """None if it is not known how one of them passes values."""
    users = dict.fromkeys(use.operation for use in block.uses)
    branches = [op for op in users if isinstance(op, BranchingOp)]
    return branches if len(branches) == len(users) else None


def incoming_values(block: Block) -> list[tuple[SSAValue, ...]]:
    """The values that each argument gets; nothing if they are not all known."""
    branches = (branches_to(block) if block.args else None) or ()
    return list(
        zip(*(edge.values for op in branches for edge in op.edges() if edge.block is block))
    )


def drop_arguments(rewriter: PatternRewriter, block: Block, doomed: Collection[SSAValue]) -> bool:
    kept = [argument for argument in block.args if argument not in doomed]
    if len(kept) == len(block.args):
        return False
    for op in branches_to(block) or ():
        edges = [
            Edge(to, [values[each.index] for each in kept] if to is block else values)
            for to, values in op.edges()
        ]
        set_edges(rewriter, op, edges)
    set_arguments(block, kept)
    if (holder := block.parent_op()) is not None:
        rewriter.notify_op_modified(holder)
    return True
