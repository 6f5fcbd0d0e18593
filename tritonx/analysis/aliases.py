"""Which allocation a memdesc is a view of."""

from collections.abc import Iterator, Sequence

from xdsl.ir import Operation, SSAValue, Use

from tritonx.dialects import ttg
from tritonx.dialects.branching import BranchingOp
from tritonx.ir.ties import tie_from

ALLOCATIONS = ("ttg.local_alloc", "ttng.tmem_alloc")


def views_of(allocation: Operation) -> list[SSAValue]:
    """The allocation's result, then each value in its function that may refer to its memory."""
    views: list[SSAValue] = [allocation.results[0]]
    seen = set(views)
    for view in views:
        for use in view.uses:
            receivers = passed_on_to(use)
            for value in use.operation.results if receivers is None else receivers:
                if isinstance(value.type, ttg.MemDescType) and value not in seen:
                    seen.add(value)
                    views.append(value)
    return views


def allocations_by_view(root: Operation) -> dict[SSAValue, list[Operation]]:
    """For each memdesc under `root`, the allocations that it may refer to, if there are any."""
    found: dict[SSAValue, list[Operation]] = {}
    for op in root.walk():
        if op.name in ALLOCATIONS:
            for view in views_of(op):
                found.setdefault(view, []).append(op)
    return found


def passed_on_to(use: Use) -> Sequence[SSAValue] | None:
    """The values that an operand becomes unchanged; None if its op does more than pass it on."""
    user = use.operation
    if (tie := tie_from(use)) is not None:
        return tie.targets
    if isinstance(user, BranchingOp):
        return [*_block_arguments(user, user.operands[use.index])]
    if isinstance(user, ttg.WarpSpecializePartitionsOp):
        return [region.blocks[0].args[use.index] for region in user.regions]
    if isinstance(user, ttg.WarpYieldOp) and (parent := user.parent_op()) is not None:
        return [parent.results[use.index]]
    if user.name == "ttng.warp_group_dot_wait":
        return [user.results[use.index]]
    return None


def _block_arguments(branch: BranchingOp, passed: SSAValue) -> Iterator[SSAValue]:
    for block, values in branch.edges():
        yield from (argument for argument, value in zip(block.args, values) if value is passed)
