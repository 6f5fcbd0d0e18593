"""Cheaper integer arithmetic, where the ranges of the operands prove it equal."""

from dataclasses import dataclass
from operator import mul

from xdsl.dialects.builtin import i32, i64
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.analysis.ranges import RangeAnalysis, corners, whole_range
from tritonx.dialects import arith, tt
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.types import bit_width, element_of
from tritonx.transforms.building import Builder
from tritonx.transforms.optimize.fast_path import hot_region
from tritonx.transforms.optimize.kernels import KernelPass, apply_once
from tritonx.transforms.optimize.masks import FoldComparison, masks_may_go

_UNSIGNED = {arith.DivSIOp: arith.DivUIOp, arith.RemSIOp: arith.RemUIOp}


@dataclass(frozen=True)
class SimplifyIndicesPass(KernelPass):
    """Makes divisions unsigned and narrow, and folds comparisons, where integer ranges allow it."""

    name = "triton-simplify-indices"
    moves_accesses = True

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        ranges = RangeAnalysis(kernel)
        folds = [CancelFactor(ranges), FoldComparison(ranges)] if masks_may_go(kernel) else []
        return apply_once(hot_region(kernel), rewriter, *folds, NarrowDivision(ranges))


@dataclass(frozen=True)
class CancelFactor(RewritePattern):
    """`a * b / b` is `a` if the product does not wrap around."""

    ranges: RangeAnalysis

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.DivSIOp, rewriter: PatternRewriter) -> None:
        product = op.lhs.owner
        if isinstance(product, arith.MulIOp) and op.rhs in product.operands and not op.attributes:
            fits = corners(mul, *self.ranges.operands(product)).within(whole_range(op.result.type))
            if fits and self.ranges.operands(op)[1].low > 0:
                replace(rewriter, op, product.lhs if product.rhs is op.rhs else product.rhs)


@dataclass(frozen=True)
class NarrowDivision(RewritePattern):
    """Divides without signs, and in 32 bits.

    A GPU has no instruction for it. In 32 bits without signs, `ptxas` finds the reciprocal of a
    run-time divisor once and multiplies each element by it. In 64 bits each element is a call.
    """

    ranges: RangeAnalysis

    @op_type_rewrite_pattern
    def match_and_rewrite(
        self,
        op: arith.DivSIOp | arith.RemSIOp | arith.DivUIOp | arith.RemUIOp,
        rewriter: PatternRewriter,
    ) -> None:
        dividend, divisor = self.ranges.operands(op)
        is_signed, has_sign = type(op) in _UNSIGNED, dividend.low < 0
        if divisor.low <= 0 or bit_width(op.result.type) == 1 or (has_sign and not is_signed):
            return
        kind = type(op) if has_sign else _UNSIGNED.get(type(op), type(op))
        fits = dividend.within(whole_range(i32)) and divisor.within(whole_range(i32))
        if fits and bit_width(op.result.type) > 32:
            build = Builder(rewriter, op)
            narrow = build(kind(*(build(arith.TruncIOp(each, i32)) for each in op.operands)))
            new = arith.ExtSIOp(narrow, op.result.type)
        elif kind is not type(op):
            new = kind(op.lhs, op.rhs)
        else:
            return
        new.attributes |= op.attributes  # Such as the hint of a `tl.max_contiguous`.
        replace(rewriter, op, new)


@dataclass(frozen=True)
class WidenProductsPass(KernelPass):
    """Takes the high and the low half of a product from one multiplication."""

    name = "triton-widen-products"

    def rewrite_kernel(self, kernel: tt.FuncOp, rewriter: PatternRewriter) -> bool:
        return apply_once(kernel.body, rewriter, WidenProduct())


class WidenProduct(RewritePattern):
    """Philox, the generator behind `tl.rand` and dropout, is little but such pairs of halves."""

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: tt.MulhiUIOp, rewriter: PatternRewriter) -> None:
        if element_of(op.result.type) != i32 or not (low := _low_half(op)) or low.attributes:
            return
        # Each half gets a product in its own place, and the clean-up merges the two.
        for half, shift in ((low, 0), (op, 32)):
            build = Builder(rewriter, half)
            factors = sorted(op.operands, key=lambda each: isinstance(each.owner, arith.ConstantOp))
            a, b = (build(arith.ExtUIOp(each, i64)) for each in factors)
            product = build(arith.MulIOp(a, b))
            bits = build(arith.ShRUIOp(product, build.constant(shift, product.type)))
            replace(rewriter, half, arith.TruncIOp(bits, i32))


def _low_half(high: tt.MulhiUIOp) -> arith.MulIOp | None:
    """It uses both operands, so the search ends with the shorter list of uses."""
    users = (use.operation for uses in zip(*(each.uses for each in high.operands)) for use in uses)
    products = (op for op in users if isinstance(op, arith.MulIOp) and op.parent is high.parent)
    return next((op for op in products if {*op.operands} == {*high.operands}), None)
