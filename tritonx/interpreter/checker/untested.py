"""Finds what a rewrite has changed in the parts of a kernel that no trial has tested."""

from collections.abc import Hashable

from xdsl.ir import BlockArgument, Operation, SSAValue

from tritonx.analysis.ranges import RangeAnalysis
from tritonx.dialects import scf, tt
from tritonx.interpreter.checker.coverage import SELECT_SIDES, Coverage
from tritonx.interpreter.checker.sources import Kernel, constant_in, unwrapped
from tritonx.interpreter.machine import attribute
from tritonx.ir.effects import is_effect_free
from tritonx.ir.rewrite.edits import is_dead
from tritonx.ir.types import shape_of

_GIVING_VALUES = ("tt.store", "tt.atomic_rmw", "scf.yield")


def untested_change(coverage: Coverage, other: Kernel) -> Operation | None:
    """An op that `other` has nothing like, and whose work no trial has seen."""
    kernel = coverage.kernel
    ranges, impossible = RangeAnalysis(kernel.module), set[Operation]()
    for op in kernel.ops:
        if op.parent_op() in impossible or _cannot_run(op, ranges):
            impossible.add(op)
    unchosen = {use for use in coverage.unchosen if ranges.operands(use[0])[0].constant is None}
    unseen: dict[Operation, None] = {}
    for op in reversed(kernel.ops):
        if op in impossible or op.parent is kernel.function.parent or is_dead(op):
            continue
        uses = [(use.operation, use.index) for result in op.results for use in result.uses]
        is_ignored = uses and all(use[0] in unseen or use in unchosen for use in uses)
        if op.parent not in coverage.entered or (is_ignored and is_effect_free(op)):
            unseen[op] = None
    selects = [op for op in kernel.ops if any((op, side) in unchosen for side in SELECT_SIDES)]
    suspects = [*reversed(unseen), *(op for op in selects if op not in impossible)]
    known = {None, *map(_outline, other.ops)} if suspects else set()
    return next((op for op in suspects if _outline(op) not in known), None)


def _cannot_run(op: Operation, ranges: RangeAnalysis) -> bool:
    """Whether no input lets the op around this one enter its block."""
    match parent := op.parent_op():
        case scf.IfOp():
            return ranges.operands(parent)[0].constant == (op.parent_region() is parent.else_region)
        case scf.ForOp(unsigned_cmp=None):
            start, end = ranges.operands(parent)[:2]
            return end.high <= start.low
        case tt.ReduceOp() | tt.ScanOp():
            return shape_of(parent.operands[0].type)[parent.axis.value.data] == 1
        case _:
            return False


def _outline(op: Operation) -> Hashable:
    """The op's name, and the constants and arguments that it takes, which no layout changes."""

    def origin(value: SSAValue) -> Hashable:
        if isinstance(value := unwrapped(value), BlockArgument):
            return value.index if isinstance(value.block.parent_op(), tt.FuncOp) else "None"
        return repr(constant_in(value))

    computes = op.dialect_name() in ("arith", "math") and op.results[0] is unwrapped(op.results[0])
    if not op.operands or not (computes or op.name in _GIVING_VALUES):
        return None
    kind = attribute(op, "predicate") or attribute(op, "atomic_rmw_op")
    return op.name, kind, *map(origin, op.operands)
