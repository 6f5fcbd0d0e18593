"""Finds a load that may read what its kernel has stored, with no barrier between the two.

That is right only while one thread makes both accesses, which rests on the layouts that Triton
happens to choose. It chooses anew for a rewritten kernel, and TTIR does not show how.
"""

from xdsl.ir import Block, Operation

from tritonx.analysis.barriers import BARRIERS
from tritonx.analysis.pointers import accesses_of
from tritonx.dialects import scf, tt


def unordered_load(kernel: tt.FuncOp) -> Operation | None:
    """Any two pointers may be the same, since users pass one tensor twice."""
    found: list[Operation] = []

    def has_stored_after(block: Block, has_stored: bool) -> bool:
        for op in block.ops:
            if has_stored and isinstance(op, tt.LoadOp | tt.CallOp):
                found.append(op)
            if op.name in BARRIERS:
                has_stored = False
            elif op.regions:
                blocks = [each for region in op.regions for each in region.blocks]
                stores = [has_stored_after(each, has_stored) for each in blocks]
                if any(stores) and isinstance(op, scf.ForOp | scf.WhileOp):
                    found.extend(_loads_before_a_barrier(blocks[0]))
                has_stored |= any(stores)
            else:
                has_stored |= isinstance(op, tt.CallOp) or any(n.writes for n in accesses_of(op))
        return has_stored

    has_stored = False
    for block in kernel.body.blocks:
        has_stored |= has_stored_after(block, has_stored)
    return next(iter(found), None)


def _loads_before_a_barrier(body: Block) -> list[Operation]:
    """Those that the stores of the trip before may reach."""
    loads: list[Operation] = []
    for op in body.ops:
        if op.name in BARRIERS:
            break
        loads += (each for each in op.walk() if isinstance(each, tt.LoadOp | tt.CallOp))
    return loads
