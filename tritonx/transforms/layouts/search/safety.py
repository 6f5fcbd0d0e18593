"""Makes another build of a kernel keep what Triton's own build gets right, or refuses it."""

from collections.abc import Collection, Hashable, Iterable

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.rewriter import InsertPoint

from tritonx.analysis.barriers import can_add_barriers
from tritonx.dialects import gpu, tt
from tritonx.dialects.encodings.base import contiguous_run, has_layout, layout_of
from tritonx.dialects.tt.base import types_of
from tritonx.ir.errors import Error
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import position_of
from tritonx.ir.rewrite.edits import set_operand
from tritonx.ir.types import shape_of
from tritonx.transforms.layouts.edits import convert_after_definition
from tritonx.transforms.layouts.search.back_end import (
    detour_for,
    fault_in,
    misjudged_values,
    needs_one_thread,
    stays_in_thread,
)
from tritonx.transforms.layouts.search.ordering import AccessOrder

__all__ = ["UnsafeBuild", "make_safe"]


class UnsafeBuild(Error):
    """A build may give wrong results where the stock build does not."""


def make_safe(
    stock: ModuleOp, build: ModuleOp, *, disjoint: Collection[int] = (), exact: bool = False
) -> int:
    """Adds the barriers that `build` needs, and returns how many. Both are finished TTGIR.

    `build` may have other layouts or warps than `stock`. `disjoint` has the indices of the
    arguments that overlap no other in any launch. With `exact`, atomic sums of floats keep their
    order too. A conversion that Triton mishandles is split in two. Raises `UnsafeBuild`, and
    changes nothing, if that and barriers cannot make the build safe.
    """
    _refuse_faults(ops_under(stock), ops_under(build))
    if _longest_misjudged_run(build) > _longest_misjudged_run(stock):
        raise UnsafeBuild("Triton may misjudge a remainder or a quotient in a thread's longer runs")
    missing = AccessOrder(stock, disjoint, exact).barriers_for(build)
    if missing and not can_add_barriers(build):
        reason = "it needs a barrier, and not all of its threads may reach one"
        raise UnsafeBuild(reason, position_of(missing[0].location))
    repair(build, missing, PatternRewriter(InsertPoint.at_end(build.body.block)))
    return len(missing)


def repair(build: ModuleOp, missing: Iterable[Operation], rewriter: PatternRewriter) -> None:
    """Adds a barrier after each op in `missing`, and a step to each conversion that needs one."""
    for op in ops_under(build):
        if detour := detour_for(op):
            step = convert_after_definition(rewriter, op.operands[0], detour)
            set_operand(rewriter, op, 0, step.result)
    for op in missing:
        barrier = gpu.BarrierOp.create()  # Every Triton reads this one.
        barrier.location = op.location
        rewriter.insert(barrier, InsertPoint.after(op))


def _refuse_faults(stock: list[Operation], build: list[Operation]) -> None:
    """What the stock build has too is no fault of the other's."""
    known = set(map(_with_layouts, stock))
    in_order = {
        _with_shape(op) for op in stock if _tensors(op) and needs_one_thread(op, _tensors(op)[0])
    }
    for op in build:
        if not (tensors := _tensors(op)) or _with_layouts(op) in known:
            continue
        fault = fault_in(op, tensors)
        is_spread = isinstance(op, tt.ReduceOp) and not stays_in_thread(op, tensors[0])
        if is_spread and _with_shape(op) in in_order:
            fault = "its axis spread over threads"
        if fault:
            reason = f"Triton may mishandle {op.name} with {fault}"
            raise UnsafeBuild(reason, position_of(op.location))


def _longest_misjudged_run(module: ModuleOp) -> int:
    runs = (contiguous_run(layout_of(each.type))[1] for each in misjudged_values(module))
    return max(runs, default=1)


def _tensors(op: Operation) -> list[Attribute]:
    return [*filter(has_layout, types_of(op))]


def _with_layouts(op: Operation) -> Hashable:
    return op.name, *map(op.properties.get, ("axis", "reverse")), *_tensors(op)


def _with_shape(op: Operation) -> Hashable:
    return op.name, op.properties.get("axis"), *map(shape_of, _tensors(op))
