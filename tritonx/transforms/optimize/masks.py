"""Recognises the comparisons that mask a tile, and folds those whose outcome is known."""

from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern, op_type_rewrite_pattern

from tritonx.analysis.axis_info import AxisInfoAnalysis
from tritonx.analysis.ranges import Interval, RangeAnalysis
from tritonx.analysis.widths import PointerAccess, possible_width, tensor_accesses
from tritonx.dialects import arith, tt
from tritonx.ir.constants import DenseAttr
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.types import bit_width, element_of, is_tensor
from tritonx.transforms.building import Builder
from tritonx.transforms.optimize.divisions import Bounds, misleading_division

_LARGEST_TILE = Interval(0, 2**24)
"""Triton allows 2^20 elements, and a tile may be strided."""
_DEEPEST_SUM = 6
"""How many nested sums of an index are taken apart."""


class TileMask(NamedTuple):
    """`start + offsets < limit`, as in `pid * 128 + tl.arange(0, 128) < n`.

    It is true in every element if `start + reach < limit`, taken without wrapping around.
    """

    op: arith.CmpIOp
    start: SSAValue
    reach: int
    """The greatest of the offsets, of which none is negative."""
    limit: SSAValue | int

    def limit_value(self, build: Builder) -> SSAValue:
        scalar = element_of(self.op.lhs.type)
        return build.constant(self.limit, scalar) if isinstance(self.limit, int) else self.limit


def tile_mask(op: Operation, ranges: RangeAnalysis) -> TileMask | None:
    if not isinstance(op, arith.CmpIOp) or op.relation not in ("slt", "sgt"):
        return None
    index, bound = op.operands if op.relation == "slt" else (op.rhs, op.lhs)
    scalars, offsets = _terms(index, ranges, _DEEPEST_SUM)
    limit = _one_number(bound)
    if len(scalars) != 1 or limit is None or not offsets.within(_LARGEST_TILE):
        return None
    is_wide = bit_width(scalars[0].type) >= 32
    return TileMask(op, scalars[0], offsets.high, limit) if is_wide else None


def _terms(value: SSAValue, ranges: RangeAnalysis, depth: int) -> tuple[list[SSAValue], Interval]:
    """The scalars in a sum, and the range of all the rest."""
    op = value.owner
    if not is_tensor(value.type):
        return [value], Interval(0, 0)
    if depth and isinstance(op, tt.SplatOp | tt.BroadcastOp | tt.ExpandDimsOp | arith.ExtSIOp):
        scalars, rest = _terms(op.operands[0], ranges, depth - 1)
        # A narrow sum may wrap around before it is extended. Upwards, that only lowers it.
        if rest.low >= 0 and bit_width(op.operands[0].type) >= 32:
            return scalars, rest
    elif depth and isinstance(op, arith.AddIOp):
        (left, a), (right, b) = (_terms(each, ranges, depth - 1) for each in op.operands)
        return left + right, Interval(a.low + b.low, a.high + b.high)
    return [], ranges[value]


def _one_number(value: SSAValue) -> SSAValue | int | None:
    """The scalar or the constant that is in every element."""
    while isinstance(value.owner, tt.SplatOp | tt.BroadcastOp | tt.ExpandDimsOp):
        value = value.owner.operands[0]
    if isinstance(constant := value.owner, arith.ConstantOp):
        literal = constant.value.splat if isinstance(constant.value, DenseAttr) else constant.value
        return literal.value.data if isinstance(literal, IntegerAttr) else None
    return None if is_tensor(value.type) else value


def narrowed_by_mask(kernel: tt.FuncOp) -> list[PointerAccess]:
    """The accesses that would be wider without their masks."""
    facts = AxisInfoAnalysis(kernel, like_triton=True)
    return [
        access
        for access in tensor_accesses(kernel)
        if possible_width(access, facts, masked=False) > possible_width(access, facts)
    ]


def masks_may_go(kernel: tt.FuncOp, bounds: Bounds | None = None) -> bool:
    """Whether comparisons may be folded without Triton widening an access on false grounds.

    An index that is negative only in a huge grid counts only where a mask keeps an access narrow.
    """
    if misleading_division(kernel, bounds) is None:
        return True
    return not (misleading_division(kernel, bounds, offsets_fit=True) or narrowed_by_mask(kernel))


def set_outcome(rewriter: PatternRewriter, op: arith.CmpIOp, outcome: int) -> None:
    replace(rewriter, op, Builder(rewriter, op).constant(outcome, op.result.type))


@dataclass(frozen=True)
class FoldComparison(RewritePattern):
    ranges: RangeAnalysis

    @op_type_rewrite_pattern
    def match_and_rewrite(self, op: arith.CmpIOp, rewriter: PatternRewriter) -> None:
        if (outcome := self.ranges[op.result].constant) is not None:
            set_outcome(rewriter, op, outcome)
