"""Triton's unrolling of the loops that have a `tt.loop_unroll_factor`.

The unrolled loop makes whole groups of trips, and a copy of the loop makes those that are left.
"""

from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import IntegerAttr, ModuleOp
from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.analysis.ranges import RangeAnalysis, whole_range
from tritonx.dialects import arith, scf
from tritonx.dialects.arith.constant import integer_behind
from tritonx.ir.constants import int_attr
from tritonx.ir.internals import ops_in, ops_under
from tritonx.ir.rewrite.edits import (
    copy_op,
    inline_before,
    insert_before,
    replace,
    replace_uses,
    set_operand,
)
from tritonx.transforms.building import Builder
from tritonx.transforms.rewriting import RewritePass

STAGES, _FACTOR = "tt.num_stages", "tt.loop_unroll_factor"


@dataclass(frozen=True)
class LoopUnrollPass(RewritePass):
    """Unrolls each loop by its attribute `tt.loop_unroll_factor`."""

    name = "triton-loop-unroll"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        loops = [op for op in ops_under(module, post_order=True) if _FACTOR in op.attributes]
        ranges = RangeAnalysis(module) if loops else None
        for loop in loops:
            factor = loop.attributes[_FACTOR]
            if not (ranges and isinstance(loop, scf.ForOp) and isinstance(factor, IntegerAttr)):
                continue
            if factor.value.data > 1 and loop.unsigned_cmp is None:
                del loop.attributes[_FACTOR]
                rewriter.notify_op_modified(loop)
                start, end = ranges.operands(loop)[:2]
                unroll(rewriter, loop, factor.value.data, starts_in_order=start.high <= end.low)


def exclude_from_pipelining(rewriter: PatternRewriter, loop: scf.ForOp) -> None:
    """For a loop of so few trips that a pipeline would only add code."""
    loop.attributes[STAGES] = int_attr(1)
    rewriter.notify_op_modified(loop)


def unroll(
    rewriter: PatternRewriter, loop: scf.ForOp, factor: int, *, starts_in_order: bool
) -> None:
    """`starts_in_order` says that the upper bound is known not to be below the lower one."""
    build, step = Builder(rewriter, loop), loop.step
    stride = 1 if (literal := integer_behind(step)) is None else literal.value.data
    step_fits = 0 < stride * factor <= whole_range(step.type).high
    if loop.block.first_op is loop.yield_op or not step_fits:
        return
    numbers = [n.value.data for n in map(integer_behind, loop.operands[:3]) if n is not None]
    if len(numbers) == 3:
        start, end, _ = numbers
        last = start + (loop.trip_count() or 0) // factor * factor * stride
        middle = build.constant(last, step.type) if last < end else None
        long_step = build.constant(stride * factor, step.type)
    else:
        middle, long_step = _dynamic_bounds(build, loop, factor, starts_in_order)
    if middle is not None:
        rest = copy_op(loop)
        rewriter.insert(rest, InsertPoint.after(loop))
        for old, new in zip(loop.results, rest.results):
            replace_uses(rewriter, old, new)
        for index, value in ((0, middle), *enumerate(loop.results, 3)):
            set_operand(rewriter, rest, index, value)
        set_operand(rewriter, loop, 1, middle)
        exclude_from_pipelining(rewriter, rest)
        _inline_single_trip(rewriter, rest)
    set_operand(rewriter, loop, 2, long_step)
    _repeat_body(rewriter, loop, step, factor)
    _inline_single_trip(rewriter, loop)


def _dynamic_bounds(
    build: Builder, loop: scf.ForOp, factor: int, starts_in_order: bool
) -> tuple[SSAValue, SSAValue]:
    """The end and the step of the unrolled loop."""
    start, end, step = loop.operands[:3]
    if not starts_in_order:  # Triton leaves this out, and then runs a loop that should not run.
        end = build(arith.MaxSIOp(end, start))
    length = build(arith.SubIOp(end, start))
    rounding = build(arith.SubIOp(step, build.constant(1, step.type)))
    trips = build(arith.DivUIOp(build(arith.AddIOp(length, rounding)), step))
    group = build.constant(factor, step.type)
    grouped = build(arith.SubIOp(trips, build(arith.RemUIOp(trips, group))))
    middle = build(arith.AddIOp(start, build(arith.MulIOp(grouped, step))))
    return middle, build(arith.MulIOp(step, group))


def _repeat_body(rewriter: PatternRewriter, loop: scf.ForOp, step: SSAValue, factor: int) -> None:
    *body, end = ops_in(loop.block)
    build, counter = Builder(rewriter, end), loop.induction_var
    carried = yielded = tuple(end.operands)
    for trip in range(1, factor):
        copies: dict[SSAValue, SSAValue] = dict(zip(loop.iter_args, carried))
        if counter.first_use is not None:
            offset = build(arith.MulIOp(step, build.constant(trip, step.type)))
            copies[counter] = build(arith.AddIOp(counter, offset))
        for op in body:
            insert_before(rewriter, op.clone(copies), end)
        carried = [copies.get(value, value) for value in yielded]
    for index, value in enumerate(carried):
        set_operand(rewriter, end, index, value)


def _inline_single_trip(rewriter: PatternRewriter, loop: scf.ForOp) -> None:
    if loop.trip_count() == 1:
        inline_before(rewriter, loop.block, loop, (loop.lower_bound, *loop.init_args))
        replace(rewriter, loop, tuple(loop.yield_op.operands))
