"""Peeling masks: full tiles run without their mask, and only the last tile with it."""

from dataclasses import dataclass

from xdsl.ir import BlockArgument, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.analysis.ranges import RangeAnalysis
from tritonx.dialects import arith, scf, tt
from tritonx.dialects.arith.constant import integer_behind
from tritonx.ir.internals import ops_under
from tritonx.ir.rewrite.edits import copy_op, insert_before, set_operand
from tritonx.ir.tracing import trace
from tritonx.transforms.building import Builder
from tritonx.transforms.loop_unroll import exclude_from_pipelining
from tritonx.transforms.optimize.divisions import require_bounds, useful_bounds
from tritonx.transforms.optimize.fast_path import (
    FastPath,
    hot_ops,
    launch_scalars,
    may_have_fast_path,
)
from tritonx.transforms.optimize.kernels import KernelPass
from tritonx.transforms.optimize.loops import simple_loops
from tritonx.transforms.optimize.masks import TileMask, masks_may_go, set_outcome, tile_mask


@dataclass(frozen=True)
class PeelMasksPass(KernelPass):
    """Runs full tiles without their mask, in loops and across the grid."""

    name = "triton-peel-masks"

    loops: bool = True
    """Split a loop into one over the full tiles and one over the rest."""
    grid: bool = True
    """Send the programs whose tile is full down a fast path."""

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        ranges = RangeAnalysis(kernel)
        across = grid_masks(kernel, ranges) if self.grid else []
        loops = simple_loops(kernel, ranges) if self.loops else []
        loops = [loop for loop in loops if loop_masks(loop, ranges) or first_trip_tests(loop)]
        if not (across or loops):
            return False
        if not masks_may_go(kernel):
            if not (
                may_have_fast_path(kernel) and masks_may_go(kernel, bounds := useful_bounds(kernel))
            ):
                trace(kernel, "refusal", "keeps its masks, since it may divide a negative index")
                return False
            require_bounds(FastPath(kernel, rewriter), bounds)
        if across:
            _peel_grid(FastPath(kernel, rewriter), across)
        for loop in loops:
            _peel_first_trip(rewriter, _peel_last_tile(rewriter, loop, loop_masks(loop, ranges)))
        return True


def grid_masks(kernel: tt.FuncOp, ranges: RangeAnalysis) -> list[TileMask]:
    """The masks that only the last programs along an axis of the grid need."""
    varies = launch_scalars(kernel)

    def follows_grid(mask: TileMask) -> bool:
        return varies.get(mask.start, False) and (
            isinstance(mask.limit, int) or mask.limit in varies
        )

    masks = (tile_mask(op, ranges) for op in hot_ops(kernel))
    return [*filter(follows_grid, filter(None, masks))] if may_have_fast_path(kernel) else []


def _peel_grid(fast: FastPath, masks: list[TileMask]) -> None:
    build = fast.build
    for mask in masks:
        trace(mask.op, "peel", "is true in the programs whose tile is full")
        limit, start = fast.hoisted(mask.limit_value(build)), fast.hoisted(mask.start)
        if start.type != limit.type:
            start = build(arith.ExtSIOp(start, limit.type))
        # With the limit above the reach, the difference cannot wrap around.
        last_start = build(arith.SubIOp(limit, build.constant(mask.reach, limit.type)))
        fast.require(
            build.compare("sgt", limit, mask.reach), build(arith.CmpIOp("slt", start, last_start))
        )
    for mask in masks:
        set_outcome(build.rewriter, mask.op, True)


def loop_masks(loop: scf.ForOp, ranges: RangeAnalysis) -> list[TileMask]:
    """The masks of a tile that starts at the counter and ends before its next value."""

    def is_fixed(limit: SSAValue | int) -> bool:
        if isinstance(limit, int):
            return -(2**31) <= limit < 2**31
        return limit.type == loop.step.type and not loop.is_ancestor(limit.owner)

    step = ranges[loop.step].low
    masks = filter(None, (tile_mask(op, ranges) for op in loop.block.ops))
    return [
        m for m in masks if m.start is loop.induction_var and m.reach < step and is_fixed(m.limit)
    ]


def _peel_last_tile(rewriter: PatternRewriter, loop: scf.ForOp, masks: list[TileMask]) -> scf.ForOp:
    """Returns the loop over the full tiles. `loop` is left with the rest."""
    if not masks:
        return loop
    trace(loop, "peel", "runs its full tiles without {masks}", masks=[each.op for each in masks])
    build, start, end = Builder(rewriter, loop), loop.lower_bound, loop.upper_bound
    for limit in (mask.limit for mask in masks):
        scalar = build.constant(limit, end.type) if isinstance(limit, int) else limit
        end = build(arith.MinSIOp(end, scalar))
    length = build(arith.SubIOp(build(arith.MaxSIOp(end, start)), start))
    whole_steps = build(arith.MulIOp(build(arith.DivUIOp(length, loop.step)), loop.step))
    full, twins = _split(rewriter, loop, build(arith.AddIOp(start, whole_steps)))
    for mask in masks:
        set_outcome(rewriter, twins[mask.op], True)
    exclude_from_pipelining(rewriter, loop)
    return full


def first_trip_tests(loop: scf.ForOp) -> list[arith.CmpIOp]:
    """Tests of `counter == start`, with which a loop such as Welford's sets up what it carries."""
    users = dict.fromkeys(use.operation for use in loop.induction_var.uses)
    return [
        op
        for op in users
        if isinstance(op, arith.CmpIOp) and op.relation == "eq"
        if op.rhs is loop.lower_bound and isinstance(op.lhs, BlockArgument)
    ]


def _peel_first_trip(rewriter: PatternRewriter, loop: scf.ForOp) -> None:
    start, step = map(integer_behind, (loop.lower_bound, loop.step))
    if not (tests := first_trip_tests(loop)) or start is None or step is None:
        return
    if (second := start.value.data + step.value.data) >= 2**31:
        return
    trace(loop, "peel", "runs its first trip apart")
    build = Builder(rewriter, loop)
    first, twins = _split(rewriter, loop, middle := build.constant(second, loop.step.type))
    end = Builder(rewriter, first)(arith.MinSIOp(middle, loop.upper_bound))
    set_operand(rewriter, first, 1, end)
    for test in tests:
        set_outcome(rewriter, twins[test], True)
        set_outcome(rewriter, test, False)
    exclude_from_pipelining(rewriter, first)


def _split(
    rewriter: PatternRewriter, loop: scf.ForOp, middle: SSAValue
) -> tuple[scf.ForOp, dict[Operation, arith.CmpIOp]]:
    """Moves the trips before `middle` into a new loop. Gives it, and its copy of each test."""
    first = copy_op(loop, (loop.lower_bound, middle, loop.step, *loop.init_args))
    insert_before(rewriter, first, loop)
    for index, value in ((0, middle), *enumerate(first.results, 3)):
        set_operand(rewriter, loop, index, value)
    pairs = zip(ops_under(loop), ops_under(first))
    return first, {old: new for old, new in pairs if isinstance(new, arith.CmpIOp)}
