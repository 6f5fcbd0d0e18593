"""Triton's one target-dependent pattern: NVIDIA GPUs multiply where they would divide.

It is kept apart from the other `arith` patterns because an older Triton lacks `tt.approx_divf`.
"""

from xdsl.dialects.builtin import StringAttr, f32
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.dialects import arith, tt
from tritonx.dialects.tt.base import module_attribute
from tritonx.ir.constants import DenseAttr, float_attr
from tritonx.ir.rewrite.edits import insert_before, replace
from tritonx.ir.types import element_of

_ACCURATE_RANGE = 2.0**126
"""`tt.approx_divf` is good to two units in the last place for divisors up to this, or down to its
reciprocal."""


def _targets_nvidia(op: Operation) -> bool:
    target = module_attribute(op, "ttg.target")
    return isinstance(target, StringAttr) and target.data.startswith("cuda:")


class MultiplyByReciprocal(RewritePattern):
    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.DivFOp, rewriter: PatternRewriter, /) -> None:
        definition, result_type = op.rhs.owner, op.result.type
        if not isinstance(definition, arith.ConstantOp) or element_of(result_type) != f32:
            return
        constant = definition.value
        numbers = constant.elements if isinstance(constant, DenseAttr) else (constant,)
        if not all(
            1 / _ACCURATE_RANGE <= abs(each.value.data) <= _ACCURATE_RANGE for each in numbers
        ):
            return
        if op.rounding is not None or not _targets_nvidia(op):
            return

        def insert(new: Operation) -> SSAValue:
            return insert_before(rewriter, new, op).results[0]

        one, is_uniform = float_attr(1, f32), len(numbers) == 1
        is_splat = is_uniform and result_type != f32
        divisor = insert(arith.ConstantOp(numbers[0])) if is_splat else op.rhs
        dividend = insert(arith.ConstantOp(one if is_uniform else DenseAttr(result_type, (one,))))
        factor = insert(tt.ApproxDivFOp(dividend, divisor))
        if factor.type != result_type:
            factor = insert(tt.SplatOp.make((factor,), (result_type,)))
        replace(rewriter, op, arith.MulFOp(op.lhs, factor))
