"""Keeps a store behind the accesses before it, once a rewrite may have given them other threads.

Accesses with one type of pointers often have one layout, so that the same thread makes them, and a
kernel may rest on that. Any two pointers may be the same. So a store gets a barrier in front of it,
unless each such access since the last barrier is:

- a load that the stored value is computed from, or
- a store whose pointers have the same runs, which Triton gives the same layout again.

A set of accesses is a number here, with a bit for each.
"""

from collections import defaultdict
from collections.abc import Hashable
from functools import reduce
from operator import or_

from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.barriers import BARRIERS
from tritonx.dialects import gpu, scf, tt
from tritonx.ir.internals import ops_under
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import is_tensor


def order_stores(kernel: tt.FuncOp, rewriter: PatternRewriter) -> None:
    bits, rivals = _accesses_and_rivals(kernel)

    def pending_after(block: Block, pending: int) -> int:
        for op in [*block.ops]:
            # What a loop must wait for, it waits for once. Its stores also follow each other.
            is_loop = isinstance(op, scf.ForOp | scf.WhileOp)
            stores = [each for each in (ops_under(op) if is_loop else [op]) if each in rivals]
            if any(pending & rivals[each] for each in stores):
                barrier = gpu.BarrierOp.create()  # Every Triton reads this one.
                barrier.location, pending = op.location, 0
                rewriter.insert(barrier, InsertPoint.before(op))
            at_entry = pending = reduce(or_, (bits[n] for n in stores), pending | bits.get(op, 0))
            for inner in (each for region in op.regions for each in region.blocks):
                pending |= pending_after(inner, pending if is_loop else at_entry)
            if op.name in BARRIERS:
                pending = 0
        return pending

    pending = 0
    for block in kernel.body.blocks:
        pending |= pending_after(block, pending)


def _accesses_and_rivals(kernel: tt.FuncOp) -> tuple[dict[Operation, int], dict[Operation, int]]:
    """The bit of each access, and for each store the accesses that it must not overtake."""
    axes = AxisInfoAnalysis(kernel, like_triton=True)
    bits, alike = dict[Operation, int](), defaultdict[Hashable, int](int)
    stores, loads_behind = dict[tt.StoreOp, Hashable](), dict[SSAValue, int]()
    for op in ops_under(kernel):
        if isinstance(op, tt.LoadOp | tt.StoreOp) and is_tensor(op.ptr.type):
            bits[op] = 1 << len(bits)
            alike[op.ptr.type] |= bits[op]
            if isinstance(op, tt.StoreOp):
                runs = axes[op.ptr].contiguity
                aligned = (axes.aligned_run(op.ptr, dim) for dim in range(len(runs)))
                stores[op] = op.ptr.type, runs, *aligned
                alike[stores[op]] |= bits[op]
        if not isinstance(op, TiedOp):
            found = reduce(or_, (loads_behind.get(n, 0) for n in op.operands), bits.get(op, 0))
            loads_behind.update(dict.fromkeys(op.results, found))
    return bits, {
        op: alike[op.ptr.type] & ~alike[runs] & ~loads_behind.get(op.value, 0)
        for op, runs in stores.items()
    }
