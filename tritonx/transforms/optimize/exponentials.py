"""One exponential where an online softmax has two."""

from dataclasses import dataclass

from xdsl.dialects.builtin import f32, f64
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tritonx.dialects import arith, math, tt
from tritonx.ir.internals import users_of
from tritonx.ir.rewrite.edits import copy_op, replace
from tritonx.ir.tracing import trace
from tritonx.ir.types import element_of
from tritonx.transforms.building import Builder
from tritonx.transforms.optimize.kernels import KernelPass, apply_once
from tritonx.transforms.optimize.maxima import maximum_operands

_EXPONENTIALS = ("__nv_expf", "__nv_exp", "__nv_exp2f", "__ocml_exp_f32", "__ocml_exp_f64")


@dataclass(frozen=True)
class ShareExponentialsPass(KernelPass):
    """Computes `exp(a - max(a, b))` and `exp(b - max(a, b))` with one exponential."""

    name = "triton-share-exponentials"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        return apply_once(kernel.body, rewriter, ShareExponential())


class ShareExponential(RewritePattern):
    """The smaller operand's is `exp(-|a - b|)`. The larger one's is 1 if it is finite."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        operands = maximum_operands(op)
        if operands is None or element_of(op.results[0].type) not in (f32, f64):
            return
        (a, b), largest = operands, op.results[0]
        of_a, of_b = _exponential_of(a, op), _exponential_of(b, op)
        if not (of_a and of_b and a is not b and is_same_function(of_a, of_b) and op.next_op):
            return
        trace(of_a, "algebra", "shares one exponential with {other}", other=of_b)
        build = Builder(rewriter, op.next_op)
        zero, one, minus_one = (build.constant(each, a.type) for each in (0, 1, -1))
        distance = build(math.AbsFOp(build(arith.SubFOp(a, b))))
        smaller = build(copy_op(of_a, [build(arith.MulFOp(distance, minus_one))]))
        larger = build(math.FmaOp(largest, zero, one))
        is_select = isinstance(op, arith.SelectOp)
        a_wins = op.operands[0] if is_select else build(arith.CmpFOp("oeq", a, largest))
        replace(rewriter, of_a, build(arith.SelectOp(a_wins, larger, smaller)))
        replace(rewriter, of_b, build(arith.SelectOp(a_wins, smaller, larger)))


def is_exponential(op: Operation) -> bool:
    if isinstance(op, tt.ExternElementwiseOp):
        return op.symbol.data in _EXPONENTIALS and bool(op.pure.value.data) and len(op.srcs) == 1
    return isinstance(op, math.ExpOp | math.Exp2Op)


def _exponential_of(value: SSAValue, maximum: Operation) -> Operation | None:
    """The op in the maximum's block that computes `exp(value - maximum)`."""
    for op in users_of(largest := maximum.results[0]):
        if isinstance(op, arith.SubFOp) and (op.lhs, op.rhs, op.rounding) == (value, largest, None):
            for user in users_of(op.result):
                if is_exponential(user) and user.parent is maximum.parent:
                    return user
    return None


def is_same_function(first: Operation, second: Operation) -> bool:
    return type(first) is type(second) and first.properties == second.properties
