"""The simplification of regions that MLIR's greedy driver does between rounds."""

from xdsl.ir import Operation, Region
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.dominance import reachable_blocks
from tritonx.ir.internals import blocks_in, ops_under


def simplify_regions(root: Operation, rewriter: PatternRewriter, merge_blocks: bool) -> bool:
    """True if anything changed."""
    changed = False
    for op in (*ops_under(root, post_order=True), root):
        for region in op.regions:
            if region.first_block is not region.last_block:
                changed |= _erase_unreachable_blocks(region)
    return changed


def _erase_unreachable_blocks(region: Region) -> bool:
    reachable = set(reachable_blocks(region))
    unreachable = [block for block in blocks_in(region) if block not in reachable]
    for block in unreachable:
        region.detach_block(block).drop_all_references()
    return bool(unreachable)
