"""The graph of a region's blocks: which are reachable, and which dominate which."""

from xdsl.ir import Block, Region

from tritonx.ir.internals import successors_of


def _successors(block: Block) -> tuple[Block, ...]:
    return () if block.last_op is None else successors_of(block.last_op)


def reachable_blocks(region: Region) -> list[Block]:
    """The blocks that the entry leads to, in reverse post-order."""
    entry = region.first_block
    if entry is None:
        return []
    order: list[Block] = []
    seen, stack = {entry}, [(entry, iter(_successors(entry)))]
    while stack:
        successor = next((each for each in stack[-1][1] if each not in seen), None)
        if successor is None:
            order.append(stack.pop()[0])
        else:
            seen.add(successor)
            stack.append((successor, iter(_successors(successor))))
    return order[::-1]


def dominator_tree(region: Region) -> dict[Block, list[Block]]:
    """The blocks that each reachable block immediately dominates (Cooper, Harvey and Kennedy)."""
    blocks = reachable_blocks(region)
    rank = {block: index for index, block in enumerate(blocks)}
    parents = {0: 0}
    changed = True
    while changed:
        changed = False
        for index, block in enumerate(blocks[1:], 1):
            common, *others = [rank[b] for b in block.predecessors() if rank.get(b) in parents]
            for other in others:
                while common != other:
                    common, other = min(common, other), parents[max(common, other)]
            changed |= parents.get(index) != common
            parents[index] = common
    children: dict[Block, list[Block]] = {block: [] for block in blocks}
    for index, block in enumerate(blocks[1:], 1):
        children[blocks[parents[index]]].append(block)
    return children
