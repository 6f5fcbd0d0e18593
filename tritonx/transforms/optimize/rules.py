"""`triton-optimize`: the rewrites that pay without being timed.

Each rule held on all the kernels of the training steps in docs/figures.md, on an H200. Unrolling,
pipelining, fusing reductions and dropping hints have no such rule, and are left to the tuner.
"""

from dataclasses import dataclass

from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.ranges import RangeAnalysis
from tritonx.analysis.widths import ALIGNMENT, PointerAccess
from tritonx.dialects import arith, scf, tt
from tritonx.ir.internals import ops_under
from tritonx.ir.types import bit_width, element_count
from tritonx.transforms.optimize.divisions import signed_divisions, useful_bounds
from tritonx.transforms.optimize.exponentials import ShareExponentialsPass
from tritonx.transforms.optimize.fast_math import FastMathPass
from tritonx.transforms.optimize.indices import SimplifyIndicesPass, WidenProductsPass
from tritonx.transforms.optimize.kernels import KernelPass
from tritonx.transforms.optimize.loops import simple_loops
from tritonx.transforms.optimize.masks import narrowed_by_mask
from tritonx.transforms.optimize.peeling import PeelMasksPass, first_trip_tests, loop_masks
from tritonx.transforms.optimize.splats import SinkSplatsPass
from tritonx.transforms.optimize.versioning import (
    VersionScalarsPass,
    large_accesses,
    needed_multiples,
)


@dataclass(frozen=True)
class OptimizePass(KernelPass):
    """Applies the rewrites of TTIR that pay by rule, and leaves other kernels as they are."""

    name = "triton-optimize"

    fast_math: bool = False
    """Also approximate `exp`, `erf`, `tanh` and division, which changes results."""

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        def run(*passes: KernelPass) -> bool:
            return sum(each.run_on(kernel, rewriter) for each in passes) > 0

        run(WidenProductsPass(), ShareExponentialsPass())
        ranges = RangeAnalysis(kernel)
        masked = [*{*narrowed_by_mask(kernel)}.intersection(large_accesses(kernel))]
        loops = simple_loops(kernel, ranges)
        has_first_trip = any(map(first_trip_tests, loops))
        has_ragged_loop = any(_is_ragged(loop, masked, ranges) for loop in loops)
        has_ragged_grid = any(access.parent_op() is kernel for access in masked)
        is_versioned = bool(needed_multiples(kernel)) or _divides_slowly(kernel)
        peeling = PeelMasksPass(
            loops=has_first_trip or has_ragged_loop,
            grid=_has_one_axis(kernel) and (has_first_trip or has_ragged_grid or is_versioned),
        )
        if run(peeling, *[VersionScalarsPass()] * is_versioned):
            run(SimplifyIndicesPass(), SinkSplatsPass())
        if self.fast_math:
            run(FastMathPass())
        return False  # Each of those passes has cleaned up after itself.


def _is_ragged(loop: scf.ForOp, masked: list[PointerAccess], ranges: RangeAnalysis) -> bool:
    """Whether the mask of the loop's last tile may be what keeps one of its accesses narrow."""
    limits = (mask.limit for mask in loop_masks(loop, ranges))
    is_odd = any(not isinstance(limit, int) or limit % ALIGNMENT for limit in limits)
    return is_odd and any(access.parent_op() is loop for access in masked)


def _has_one_axis(kernel: tt.FuncOp) -> bool:
    """Along a second axis, a tile often spans the whole tensor, so that none is full."""
    return len({op.axis for op in ops_under(kernel) if isinstance(op, tt.GetProgramIdOp)}) == 1


def _divides_slowly(kernel: tt.FuncOp) -> bool:
    """Whether whole tiles are divided in 64 bits or by a run-time size, and a guard would help."""
    tile = min((element_count(op.ptr.type) for op in large_accesses(kernel)), default=0)
    return any(
        bit_width(op.lhs.type) > 32 or not isinstance(op.rhs.owner, arith.ConstantOp)
        for op in signed_divisions(kernel)
        if element_count(op.lhs.type) >= tile > 1
    ) and bool(useful_bounds(kernel))
