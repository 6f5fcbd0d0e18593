"""Finds a maximum of floats however it is spelled, and takes it with one instruction."""

from dataclasses import dataclass

from xdsl.dialects.builtin import f32
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.dialects import arith, tt
from tritonx.ir.internals import ops_under
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.types import element_of
from tritonx.transforms.optimize.kernels import KernelPass, apply_once


@dataclass(frozen=True)
class MergeMaximaPass(KernelPass):
    """Makes `arith.maximumf` of a reduction that compares, tests for NaN and selects.

    The two differ only between 0.0 and -0.0, where the reduction's result depends on the order in
    which it meets them. Like a new layout, the pass picks another order.
    """

    name = "triton-merge-maxima"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        regions = [op.combine_op for op in ops_under(kernel) if isinstance(op, tt.ReduceOp)]
        maxima = [each for each in regions if _is_one_maximum(each.block)]
        return sum(apply_once(each, rewriter, MergeMaximum()) for each in maxima) > 0


def _is_one_maximum(combiner: Block) -> bool:
    result = combiner.last_op and combiner.last_op.operands[0].owner
    return isinstance(result, Operation) and {*(maximum_operands(result) or ())} == {*combiner.args}


class MergeMaximum(RewritePattern):
    """`a if a > b or isnan(a) else b`. Only the sign of a zero may differ."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.SelectOp, rewriter: PatternRewriter) -> None:
        if element_of(op.result.type) == f32 and keeps_nan(op):
            replace(rewriter, op, arith.MaximumFOp(op.true_value, op.false_value))


def keeps_nan(op: Operation) -> bool:
    """Whether it is a maximum that gives NaN if either operand is one."""
    if not isinstance(op, arith.SelectOp) or maximum_operands(op) is None:
        return isinstance(op, arith.MaximumFOp)
    tests = _tests(op)
    is_ordered = any(isinstance(t, arith.CmpFOp) and t.relation[0] == "o" for t in tests)
    return is_ordered and any(_is_nan_test(test, op.true_value) for test in tests)


def maximum_operands(op: Operation) -> tuple[SSAValue, SSAValue] | None:
    """The operands of an op that gives the greater of two floats, whatever it does with a NaN."""
    if isinstance(op, arith.MaximumFOp | arith.MaxNumFOp):
        return op.lhs, op.rhs
    if not isinstance(op, arith.SelectOp):
        return None
    a, b = op.true_value, op.false_value
    orders = [test for test in _tests(op) if not (_is_nan_test(test, a) or _is_nan_test(test, b))]
    if len(orders) != 1 or not isinstance(order := orders[0], arith.CmpFOp):
        return None
    wanted = {"gt": (a, b), "ge": (a, b), "lt": (b, a), "le": (b, a)}.get(order.relation[1:])
    return (a, b) if wanted == (order.lhs, order.rhs) else None


def _tests(select: arith.SelectOp) -> list[Operation | Block]:
    """The conditions of which any one makes it choose its first value."""
    either = select.condition.owner
    return [each.owner for each in either.operands] if isinstance(either, arith.OrIOp) else [either]


def _is_nan_test(op: Operation | Block, value: SSAValue) -> bool:
    return (
        isinstance(op, arith.CmpFOp) and op.relation in ("une", "uno") and op.lhs is op.rhs is value
    )
