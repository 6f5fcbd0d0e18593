"""Which ops make the threads of a CTA wait for each other, once Triton has lowered them.

The answers hold for Triton 3.4 to 3.9 alike. So `may_synchronize` says yes where any version might
place a barrier or a shuffle, and `is_barrier` only where none can do without a barrier.
"""

from collections.abc import Sequence

from xdsl.ir import Operation

from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings.base import has_layout, layout_of
from tritonx.dialects.tt.attributes import MEMORY_SEMANTIC
from tritonx.dialects.tt.base import num_ctas
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import ops_under
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import is_tensor
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import WARP, is_permutation

BARRIERS = ("gpu.barrier", "ttg.barrier", "ttg.async_wait")
"""Triton places a barrier after each wait for asynchronous copies."""

_EXCHANGES = ttg.ConvertLayoutOp | tt.ReduceOp | tt.ScanOp | tt.GatherOp | tt.HistogramOp
_TELLING_THREADS_APART = (
    *("gpu.thread_id", "ttg.warp_id", "nvg.warp_id", "nvgpu.warp_id", "amdg.cond_barrier"),
    *("amdgpu.cond_barrier", "nvvm.", "rocdl.workitem", "llvm.inline_asm"),
)


def may_synchronize(op: Operation) -> bool:
    """Whether threads may wait for each other in the op itself, leaving its regions aside."""
    if isinstance(op, _EXCHANGES):
        return True
    if isinstance(op, tt.AtomicRMWOp) and MEMORY_SEMANTIC.word(op.sem) == "relaxed":
        return bool(op.result.uses)
    return not (isinstance(op, tt.LoadOp | tt.StoreOp | TiedOp) or is_effect_free(op))


def is_barrier(op: Operation, layouts: Sequence[LinearLayout] | None = None) -> bool:
    """Whether all warps wait for each other in the op.

    `layouts` stand in for those of its operands and results.
    """
    if op.name in BARRIERS:
        return True
    if not isinstance(op, _EXCHANGES) or not any(result.uses for result in op.results):
        return False
    if layouts is None:
        layouts = [layout_of(v.type) for v in (*op.operands, *op.results) if has_layout(v.type)]
    if layouts and isinstance(op, tt.ReduceOp | tt.ScanOp):
        return any(basis[op.axis.value.data] for basis in layouts[0].bases[WARP])
    return isinstance(op, ttg.ConvertLayoutOp) and len(layouts) == 2 and crosses_warps(*layouts)


def crosses_warps(source: LinearLayout, target: LinearLayout) -> bool:
    """Whether a conversion surely gives some warp an element that only other warps hold."""
    pairs = zip(source.flat_bases(WARP), target.flat_bases(WARP))
    return any(before not in (0, after) for before, after in pairs) and is_permutation(source)


def can_add_barriers(module: Operation) -> bool:
    """Whether all the threads of a program are in one CTA and take the same path through it."""
    for op in ops_under(module):
        if op.name.startswith(_TELLING_THREADS_APART):
            return False
        if isinstance(op, tt.FuncOp) and num_ctas(op) > 1:
            return False
        # Assembly may read the thread's number into a scalar, on which a branch may depend.
        if isinstance(op, tt.ElementwiseInlineAsmOp) and any(
            result.uses and not is_tensor(result.type) for result in op.results
        ):
            return False
    return True
