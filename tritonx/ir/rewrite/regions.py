"""How MLIR's greedy driver simplifies regions of several blocks between its rounds."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from xdsl.ir import Block, BlockArgument, Operation, OpResult, Region, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.ir.cfg import reachable_blocks
from tritonx.ir.edges import BranchingOp, Edge
from tritonx.ir.effects import is_dead_if_unused
from tritonx.ir.internals import (
    blocks_in,
    operand_uses,
    operands_of,
    ops_in,
    ops_under,
    set_arguments,
    used_value,
    users_of,
)
from tritonx.ir.rewrite.block_arguments import (
    branches_to,
    drop_arguments,
    forward_uniform_arguments,
    incoming_values,
    set_edges,
)
from tritonx.ir.rewrite.edits import erase_block, location_of, set_uses
from tritonx.ir.rewrite.fingerprints import Fingerprints


def simplify_regions(root: Operation, rewriter: PatternRewriter, merge_blocks: bool) -> bool:
    """True if anything changed."""
    changed = False
    for region in _branching_regions(root):
        changed |= _erase_unreachable_blocks(rewriter, region)
        changed |= _erase_dead_arguments(rewriter, region)
        if merge_blocks:
            while _merge_identical_blocks(rewriter, region):
                changed = True
            for block in blocks_in(region)[1:]:
                uniform = forward_uniform_arguments(rewriter, block)
                changed |= drop_arguments(rewriter, block, uniform)
    return changed


def erase_unreachable_blocks(root: Operation, rewriter: PatternRewriter) -> None:
    """Ops in such blocks may use their own results, which no pattern expects."""
    for region in _branching_regions(root):
        _erase_unreachable_blocks(rewriter, region)


def _branching_regions(root: Operation) -> list[Region]:
    """The regions of several blocks, inner ones first."""
    ops = (*ops_under(root, post_order=True), root)
    return [each for op in ops for each in op.regions if each.first_block is not each.last_block]


def _erase_unreachable_blocks(rewriter: PatternRewriter, region: Region) -> bool:
    reachable = set(reachable_blocks(region))
    unreachable = [block for block in blocks_in(region) if block not in reachable]
    for block in unreachable:
        erase_block(rewriter, block)
    return bool(unreachable)


def _erase_dead_arguments(rewriter: PatternRewriter, region: Region) -> bool:
    """Erases block arguments that feed only each other, with the ops between them."""
    blocks = blocks_in(region)
    incoming = {a: values for b in blocks[1:] for a, values in zip(b.args, incoming_values(b))}
    if not incoming:
        return False
    ops = [op for block in blocks for op in ops_in(block)]
    removable = {op for op in ops if is_dead_if_unused(op)}
    pending = [value for op in ops if op not in removable for value in _needed_by(op, incoming)]
    while pending:
        value = pending.pop()
        if isinstance(value, BlockArgument):
            pending += incoming.pop(value, ())
        elif isinstance(value, OpResult) and value.op in removable:
            removable.remove(value.op)
            pending += _needed_by(value.op, incoming)
    for block in blocks:
        drop_arguments(rewriter, block, incoming)
    for op in reversed(ops):
        if op in removable:
            rewriter.erase(op, safe_erase=False)
    return bool(incoming or removable)


def _needed_by(op: Operation, optional: Collection[SSAValue]) -> list[SSAValue]:
    """All that the op uses, but for what it passes to the `optional` block arguments."""
    if not isinstance(op, BranchingOp):
        users = (op, *ops_under(op)) if op.regions else (op,)
        return [value for user in users for value in operands_of(user)]
    targets = [argument for block in op.successors for argument in block.args]
    steering = [None] * (len(op.operands) - len(targets))
    return [v for v, target in zip(op.operands, [*steering, *targets]) if target not in optional]


def _merge_identical_blocks(rewriter: PatternRewriter, region: Region) -> bool:
    """Merges blocks that differ only in values from outside, which become arguments."""
    fingerprints, changed = Fingerprints(), False
    alike: dict[Hashable, list[Block]] = defaultdict(list)
    for block in blocks_in(region)[1:]:
        if (key := _block_fingerprint(block, fingerprints)) is not None:
            alike[key].append(block)
    for blocks in alike.values():
        # Merging changes the branches to the merged blocks, so the other keys may be out of date.
        if len(blocks) > 1 and (changed := _merge(rewriter, blocks)):
            break
    return changed


def _block_fingerprint(block: Block, fingerprints: Fingerprints) -> Hashable | None:
    ops = ops_in(block)
    values = [*block.args, *(result for op in ops for result in op.results)]
    if any(op.regions for op in ops):
        return None
    if any(user.parent is not block for value in values for user in users_of(value)):
        return None
    local = {value: number for number, value in enumerate(values)}
    return block.arg_types, *(
        (
            fingerprints.of_kind(op),
            *op.successors,
            *(local.get(value, value.type) for value in op.operands),
        )
        for op in ops
    )


def _merge(rewriter: PatternRewriter, blocks: Sequence[Block]) -> bool:
    leader = blocks[0]
    differences: dict[tuple[SSAValue, ...], list[Use]] = defaultdict(list)
    for ops in zip(*map(ops_in, blocks)):
        for uses in zip(*map(operand_uses, ops)):
            values = tuple(map(used_value, uses))
            is_local = values[0].owner is leader or values[0].owner.parent is leader
            if not is_local and any(value is not values[0] for value in values):
                differences[values].append(uses[0])
    branches = [branches_to(block) for block in blocks]
    if None in branches:
        return False
    for values, uses in differences.items():
        argument = BlockArgument(values[0].type, leader, 0, location_of(values[0]))
        set_arguments(leader, (*leader.args, argument))
        set_uses(rewriter, uses, argument)
    passed = {block: [values[i] for values in differences] for i, block in enumerate(blocks)}
    for op in dict.fromkeys(op for ops in branches for op in ops or ()):
        edges = [
            Edge(leader, [*edge.values, *passed[edge.block]]) if edge.block in passed else edge
            for edge in op.edges()
        ]
        set_edges(rewriter, op, edges)
    for block in blocks[1:]:
        erase_block(rewriter, block)
    return True
