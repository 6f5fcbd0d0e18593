"""`triton-optimize`: the rewrites that pay without being timed.

Each rule held on all the kernels of the training steps in docs/tuning.md, on an H200. Unrolling,
pipelining, fusing reductions and dropping hints have no such rule, and are left to the tuner.
"""

from dataclasses import dataclass

from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.ranges import RangeAnalysis
from tritonx.analysis.widths import ALIGNMENT
from tritonx.dialects import arith, scf, tt
from tritonx.ir.internals import ops_under
from tritonx.ir.types import bit_width, element_count
from tritonx.transforms.optimize.divisions import signed_divisions, useful_bounds
from tritonx.transforms.optimize.exponentials import ShareExponentialsPass
from tritonx.transforms.optimize.fast_math import FastMathPass
from tritonx.transforms.optimize.fast_path import (
    discard_fast_path,
    find_fast_path,
    replace_original,
)
from tritonx.transforms.optimize.indices import SimplifyIndicesPass, WidenProductsPass
from tritonx.transforms.optimize.kernels import KernelPass
from tritonx.transforms.optimize.loops import simple_loops
from tritonx.transforms.optimize.masks import narrowed_by_mask
from tritonx.transforms.optimize.peeling import PeelMasksPass, first_trip_tests, loop_masks
from tritonx.transforms.optimize.reuse import ReuseLoadsPass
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
    unordered: bool = False
    """Leave the order of accesses to `make_safe`, which must then see the kernels' TTGIR."""

    @property
    def must_keep_order(self) -> bool:
        return not self.unordered

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        changes = [ShareExponentialsPass().run_on(kernel, rewriter)]
        if is_versioned := _versioning_pays(kernel):
            # By itself this gains a little on most kernels, but costs some of them registers.
            changes.append(WidenProductsPass().run_on(kernel, rewriter))
        passes: list[KernelPass] = [WithFollowUps(peeling_that_pays(kernel))]
        passes += [WithFollowUps(VersionScalarsPass())] * is_versioned
        passes += [ReuseLoadsPass(), *[FastMathPass()] * self.fast_math]
        return any(changes + [each.run_on(kernel, rewriter) for each in passes])

    def run_on(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        return self.rewrite_kernel(kernel, rewriter)  # Each of its passes cleans up after itself.


@dataclass(frozen=True)
class WithFollowUps(KernelPass):
    """Runs a pass that establishes facts, and then those that make use of them."""

    name = "triton-with-follow-ups"

    first: KernelPass

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        if changed := self.first.run_on(kernel, rewriter):
            SimplifyIndicesPass().run_on(kernel, rewriter)
            SinkSplatsPass().run_on(kernel, rewriter)
        return changed


@dataclass(frozen=True)
class OptimizeOriginal(KernelPass):
    """Optimizes the branch that a fast path for particular sizes leaves all other sizes to."""

    name = "triton-optimize-original"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        if find_fast_path(kernel) is None:
            return False
        copy = kernel.clone()
        discard_fast_path(copy, rewriter)
        OptimizePass().run_on(copy, rewriter)
        replace_original(kernel, copy, rewriter)
        return True


def peeling_that_pays(kernel: tt.FuncOp) -> PeelMasksPass:
    """Peels where that widens an access or simplifies a first trip, or a guard is there anyway."""
    ranges = RangeAnalysis(kernel)
    narrowed = {*narrowed_by_mask(kernel)}.intersection(large_accesses(kernel))
    parents = {access.parent_op() for access in narrowed}
    loops = simple_loops(kernel, ranges)
    has_first_trip = any(map(first_trip_tests, loops))
    has_ragged_loop = any(loop in parents and _is_ragged(loop, ranges) for loop in loops)
    grid_pays = has_first_trip or kernel in parents or _versioning_pays(kernel)
    return PeelMasksPass(has_first_trip or has_ragged_loop, grid_pays and _has_one_axis(kernel))


def _versioning_pays(kernel: tt.FuncOp) -> bool:
    return bool(needed_multiples(kernel)) or divides_slowly(kernel)


def _is_ragged(loop: scf.ForOp, ranges: RangeAnalysis) -> bool:
    """Whether the mask of the loop's last tile may end in the middle of a wide access."""
    limits = (mask.limit for mask in loop_masks(loop, ranges))
    return any(not isinstance(limit, int) or limit % ALIGNMENT for limit in limits)


def _has_one_axis(kernel: tt.FuncOp) -> bool:
    """Along a second axis, a tile often spans the whole tensor, so that none is full."""
    return len({op.axis for op in ops_under(kernel) if isinstance(op, tt.GetProgramIdOp)}) == 1


def divides_slowly(kernel: tt.FuncOp) -> bool:
    """Whether whole tiles are divided in 64 bits or by a run-time size, and a guard would help."""
    tile = min((element_count(op.ptr.type) for op in large_accesses(kernel)), default=0)
    return any(
        bit_width(op.lhs.type) > 32 or not isinstance(op.rhs.owner, arith.ConstantOp)
        for op in signed_divisions(kernel)
        if element_count(op.lhs.type) >= tile > 1
    ) and bool(useful_bounds(kernel))
