"""Peeling masks: full tiles run without their mask, and only the last tile with it."""

from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue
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
    moves_accesses = True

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
            bounds = useful_bounds(kernel)
            if not (may_have_fast_path(kernel) and masks_may_go(kernel, bounds)):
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
    return [
        mask
        for op in (hot_ops(kernel) if may_have_fast_path(kernel) else ())
        if (mask := tile_mask(op, ranges)) and varies.get(mask.start)
        if isinstance(mask.limit, int) or mask.limit in varies
    ]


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
    tests = (op for op in users if isinstance(op, arith.CmpIOp) and op.relation == "eq")
    return [op for op in tests if op.rhs is loop.lower_bound and _second_count(loop)]


def _second_count(loop: scf.ForOp) -> int | None:
    """The counter in the second trip, if that is a constant."""
    start, step = map(integer_behind, (loop.lower_bound, loop.step))
    if start is None or step is None or start.value.data + step.value.data >= 2**31:
        return None
    return start.value.data + step.value.data


def _peel_first_trip(rewriter: PatternRewriter, loop: scf.ForOp) -> None:
    if not (tests := first_trip_tests(loop)) or not (second := _second_count(loop)):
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
