"""Keeps a store behind the accesses before it, once a rewrite may have given them other threads.

Accesses with one type of pointers often have one layout, so that the same thread makes them, and a
kernel may rest on that. Any two pointers may be the same. So a store gets a barrier in front of it,
unless each such access since the last barrier is:

- a load that the store is computed from, or
- a store whose pointers have the same runs, which Triton gives the same layout again.

An atomic counts as a store. A set of accesses is a number here, with a bit for each.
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

_ACCESSES = tt.LoadOp | tt.StoreOp | tt.AtomicRMWOp | tt.AtomicCASOp


def order_stores(kernel: tt.FuncOp, rewriter: PatternRewriter) -> None:
    bits, rivals = _accesses_and_rivals(kernel)

    def pending_after(block: Block, pending: int) -> int:
        for op in [*block.ops]:
            # What a loop must wait for, it waits for once. Its trips also follow each other.
            is_loop = isinstance(op, scf.ForOp | scf.WhileOp)
            accesses = [each for each in (ops_under(op) if is_loop else [op]) if each in bits]
            if any(pending & rivals.get(each, 0) for each in accesses):
                barrier = gpu.BarrierOp.create()  # Every Triton reads this one.
                barrier.location, pending = op.location, 0
                rewriter.insert(barrier, InsertPoint.before(op))
            at_entry = pending = reduce(or_, (bits[each] for each in accesses), pending)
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
    stores, loads_behind = list[tuple[Operation, Hashable, Hashable, int]](), dict[SSAValue, int]()
    for op in ops_under(kernel):
        behind = reduce(or_, (loads_behind.get(each, 0) for each in op.operands), 0)
        if isinstance(op, _ACCESSES) and is_tensor(kind := op.ptr.type):
            bits[op] = 1 << len(bits)
            alike[kind] |= bits[op]
            if not isinstance(op, tt.LoadOp):
                runs = axes[op.ptr].contiguity
                key = kind, runs, *(axes.aligned_run(op.ptr, dim) for dim in range(len(runs)))
                alike[key] |= bits[op]
                stores.append((op, kind, key, behind))
        if not isinstance(op, TiedOp):
            loads_behind.update(dict.fromkeys(op.results, behind | bits.get(op, 0)))
    return bits, {op: alike[kind] & ~alike[key] & ~behind for op, kind, key, behind in stores}
