"""Patterns for branches between blocks."""

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, ub
from tritonx.dialects.arith.folding import bool_constant, int_of
from tritonx.dialects.cf.jumps import AssertOp, BranchOp, CondBranchOp, SwitchOp
from tritonx.ir.edges import BranchingOp, Edge
from tritonx.ir.internals import users_of, uses_of
from tritonx.ir.rewrite.block_arguments import forward_uniform_arguments, set_edges
from tritonx.ir.rewrite.edits import (
    erase_block,
    inline_before,
    insert_before,
    move_before,
    replace,
    set_uses,
)
from tritonx.ir.rewrite.rules import Rules
from tritonx.ir.types import bit_width

RULES = Rules()


def _only_branch_to(block: Block) -> Operation | None:
    """The op of the one edge that leads to the block; None if there are more, or none."""
    use = block.get_unique_use()
    return None if use is None else use.operation


def _jump(rewriter: PatternRewriter, op: Operation, edge: Edge) -> None:
    replace(rewriter, op, BranchOp(*edge))


def _past_forwarder(edge: Edge) -> Edge:
    """Where the edge leads if its block only jumps on; otherwise the edge itself."""
    jump = edge.block.first_op
    if not isinstance(jump, BranchOp):
        return edge
    if any(user is not jump for argument in edge.block.args for user in users_of(argument)):
        return edge
    seen, last = {edge.block}, jump
    while isinstance(last, BranchOp):
        if last.dest in seen:
            return edge
        seen.add(last.dest)
        last = last.dest.last_op
    passed: dict[SSAValue, SSAValue] = dict(zip(edge.block.args, edge.values))
    return Edge(jump.dest, [passed.get(value, value) for value in jump.dest_operands])


@RULES.pattern(AssertOp)
def _always_holds(op: AssertOp, rewriter: PatternRewriter) -> None:
    if int_of(op.arg):
        rewriter.erase(op)


@RULES.pattern(BranchOp)
def _absorb_successor(op: BranchOp, rewriter: PatternRewriter) -> None:
    block, last = op.dest, op.dest.last_op
    if last is None or block is op.parent or _only_branch_to(block) is not op:
        return
    if any(value.owner is block for value in op.dest_operands):
        return
    inline_before(rewriter, block, op, op.dest_operands)
    move_before(rewriter, last, op)
    rewriter.erase(op)
    erase_block(rewriter, block)


@RULES.pattern(CondBranchOp)
def _known_condition(op: CondBranchOp, rewriter: PatternRewriter) -> None:
    if (truth := int_of(op.condition)) is not None:
        _jump(rewriter, op, op.edges()[0 if truth else 1])


@RULES.pattern(SwitchOp)
def _known_case(op: SwitchOp, rewriter: PatternRewriter) -> None:
    default, cases = op.edges()[0], op.cases()
    if (flag := int_of(op.flag)) is not None:
        bits = flag % (1 << bit_width(op.flag.type))
        _jump(rewriter, op, next((edge for key, edge in cases if key == bits), default))
    elif not cases:
        _jump(rewriter, op, default)
    elif len(distinct := [case for case in cases if case[1] != default]) < len(cases):
        replace(rewriter, op, SwitchOp(op.flag, default, distinct))


@RULES.pattern(BranchOp, CondBranchOp, SwitchOp)
def _skip_forwarders(op: BranchingOp, rewriter: PatternRewriter) -> None:
    edges = op.edges()
    if (shortened := [*map(_past_forwarder, edges)]) != edges:
        set_edges(rewriter, op, shortened)


@RULES.pattern(CondBranchOp)
def _one_destination(op: CondBranchOp, rewriter: PatternRewriter) -> None:
    if_true, if_false = op.edges()
    if if_true.block is not if_false.block:
        return
    if if_true != if_false and any(other is not op.parent for other in op.true_dest.predecessors()):
        return
    values = [
        a if a is b else insert_before(rewriter, arith.SelectOp(op.condition, a, b), op).result
        for a, b in zip(if_true.values, if_false.values)
    ]
    _jump(rewriter, op, Edge(if_true.block, values))


@RULES.pattern(CondBranchOp)
def _decided_by_predecessor(op: CondBranchOp, rewriter: PatternRewriter) -> None:
    earlier = None if op.parent is None else _only_branch_to(op.parent)
    if isinstance(earlier, CondBranchOp) and earlier.condition is op.condition:
        _jump(rewriter, op, op.edges()[0 if earlier.true_dest is op.parent else 1])


@RULES.pattern(CondBranchOp)
def _condition_is_known_next(op: CondBranchOp, rewriter: PatternRewriter) -> None:
    for block, truth in zip(op.successors, (True, False)):
        uses = [use for use in uses_of(op.condition) if use.operation.parent is block]
        if uses and _only_branch_to(block) is op:
            set_uses(rewriter, uses, insert_before(rewriter, bool_constant(truth), op).result)


@RULES.pattern(CondBranchOp)
def _avoid_unreachable(op: CondBranchOp, rewriter: PatternRewriter) -> None:
    edges = op.edges()
    for edge, other in zip(edges, reversed(edges)):
        if isinstance(edge.block.first_op, ub.UnreachableOp):
            _jump(rewriter, op, other)
            return


@RULES.pattern(BranchOp, CondBranchOp, SwitchOp)
def _uniform_arguments(op: BranchingOp, rewriter: PatternRewriter) -> None:
    for block in op.successors:
        if block.args and _only_branch_to(block) is None:
            forward_uniform_arguments(rewriter, block)
