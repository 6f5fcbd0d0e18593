"""Folds and patterns of `tt`: views of constants and of other views, and constant masks."""

from typing import Any

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.utils.exceptions import VerifyException

from tritonx.definitions.signature import OPERAND_SEGMENTS
from tritonx.dialects import arith, tt
from tritonx.dialects.tt.inference import expanded
from tritonx.ir.constants import (
    UNIT,
    DenseAttr,
    float_attr,
    int_array,
    ints_of,
)
from tritonx.ir.internals import defining_op
from tritonx.ir.types import bit_width, element_count, element_of
from tritonx.rewrite.edits import IN_PLACE, Folded, Rules, copy_op, insert_before, replace
from tritonx.transforms.canonicalization.constants import (
    constant_of,
    filled,
    float_of,
    int_constant,
    int_of,
    uniform_of,
)

RULES = Rules()


@RULES.fold(tt.BitcastOp, tt.FpToFpOp, tt.BroadcastOp)
def _same_type(op: tt.BitcastOp | tt.FpToFpOp | tt.BroadcastOp) -> Folded:
    return op.src if op.src.type == op.result.type else None


@RULES.fold(tt.FpToFpOp)
def _converted_zero(op: tt.FpToFpOp) -> Folded:
    number, element = float_of(op.src), element_of(op.result.type)
    if number is None or number != 0:
        return None
    has_signed_zero = not element.name.endswith("FNUZ")
    zero = number if has_signed_zero else 0.0
    return filled(op.result.type, float_attr(zero, element))


@RULES.fold(tt.AddPtrOp, "tt.advance")
def _zero_offsets(op: Any) -> Folded:
    return op.ptr if all(int_of(offset) == 0 for offset in op.operands[1:]) else None


@RULES.fold(tt.MakeRangeOp)
def _range_of_one(op: tt.MakeRangeOp) -> Folded:
    return filled(op.result.type, op.start) if element_count(op.result.type) == 1 else None


@RULES.fold(tt.ReshapeOp)
def _reshape_to_same_type(op: tt.ReshapeOp) -> Folded:
    return None if op.allow_reorder is not None else _same_type(op)


@RULES.fold(tt.TransOp)
def _transposes(op: tt.TransOp) -> Folded:
    order = ints_of(op.order)
    if order == tuple(range(len(order))) and op.src.type == op.result.type:
        return op.src
    if type(inner := defining_op(op.src)) is not tt.TransOp:
        return None
    op.properties["order"] = int_array(tuple(ints_of(inner.order)[dim] for dim in order))
    op.operands = [inner.src]
    return IN_PLACE


@RULES.fold(tt.SplatOp, tt.BroadcastOp, tt.TransOp)
def _view_of_uniform_constant(op: tt.SplatOp | tt.BroadcastOp | tt.TransOp) -> Folded:
    number = uniform_of(op.src)
    return None if number is None else filled(op.result.type, number)


@RULES.fold(tt.ExpandDimsOp, tt.ReshapeOp)
def _reshaped_constant(op: tt.ExpandDimsOp | tt.ReshapeOp) -> Folded:
    if type(constant := constant_of(op.src)) is not DenseAttr:
        return None
    return arith.ConstantOp(DenseAttr(op.result.type, constant.elements))


@RULES.fold(tt.JoinOp)
def _join_of_split(op: tt.JoinOp) -> Folded:
    split = defining_op(op.lhs)
    if type(split) is not tt.SplitOp or op.lhs is not split.out_lhs or op.rhs is not split.out_rhs:
        return None
    return split.src if split.src.type == op.result.type else None


@RULES.fold(tt.SplitOp)
def _split_of_join(op: tt.SplitOp) -> Folded:
    join = defining_op(op.src)
    if type(join) is not tt.JoinOp or join.lhs.type != op.out_lhs.type:
        return None
    return join.lhs, join.rhs


@RULES.pattern(tt.BroadcastOp, tt.ExpandDimsOp, tt.ReshapeOp)
def _view_of_splat(op: Any, rewriter: PatternRewriter) -> None:
    if type(splat := defining_op(op.src)) is tt.SplatOp and "efficient_layout" not in op.properties:
        replace(rewriter, op, tt.SplatOp.make([splat.src], [op.result.type]))


@RULES.pattern(tt.BroadcastOp)
def _broadcast_of_broadcast(op: tt.BroadcastOp, rewriter: PatternRewriter) -> None:
    if type(inner := defining_op(op.src)) is tt.BroadcastOp:
        replace(rewriter, op, tt.BroadcastOp.make([inner.src], [op.result.type]))


@RULES.pattern(tt.ExpandDimsOp)
def _expand_before_broadcast(op: tt.ExpandDimsOp, rewriter: PatternRewriter) -> None:
    """Brings the broadcast next to those that usually follow, so that they can merge."""
    if type(broadcast := defining_op(op.src)) is not tt.BroadcastOp:
        return
    try:
        narrow = expanded(broadcast.src.type, op.axis.value.data)
    except VerifyException:
        return
    expand = tt.ExpandDimsOp.make([broadcast.src], [narrow], {"axis": op.axis})
    widen = tt.BroadcastOp.make(insert_before(rewriter, expand, op).results, [op.result.type])
    widen.location = broadcast.location
    replace(rewriter, op, widen)


@RULES.pattern(tt.ReshapeOp)
def _reshape_of_view(op: tt.ReshapeOp, rewriter: PatternRewriter) -> None:
    if op.efficient_layout is not None:
        return
    inner, keeps_order = defining_op(op.src), op.allow_reorder is None
    if type(inner) is tt.ExpandDimsOp and keeps_order and inner.src.type == op.result.type:
        replace(rewriter, op, inner.src)
    elif type(inner) is tt.ReshapeOp:
        flags = {} if keeps_order and inner.allow_reorder is None else {"allow_reorder": UNIT}
        replace(rewriter, op, tt.ReshapeOp.make([inner.src], [op.result.type], flags))


def _constant_mask(mask: SSAValue | None) -> bool | None:
    number = None if mask is None else int_of(mask)
    return None if number is None else number != 0


@RULES.pattern(tt.LoadOp)
def _load_with_constant_mask(op: tt.LoadOp, rewriter: PatternRewriter) -> None:
    mask = _constant_mask(op.mask)
    if mask:
        properties = op.properties | {OPERAND_SEGMENTS: int_array((1, 0, 0))}
        replace(rewriter, op, tt.LoadOp.make([op.ptr], [op.result.type], properties))
    elif mask is False and op.other is not None:
        replace(rewriter, op, op.other)


@RULES.pattern(tt.StoreOp, tt.AtomicStoreOp)
def _store_of_nothing(op: tt.StoreOp | tt.AtomicStoreOp, rewriter: PatternRewriter) -> None:
    if _constant_mask(op.mask) is False:
        rewriter.erase(op)


@RULES.pattern(tt.StoreOp)
def _store_of_everything(op: tt.StoreOp, rewriter: PatternRewriter) -> None:
    if _constant_mask(op.mask):
        replace(rewriter, op, tt.StoreOp.make([op.ptr, op.value], [], op.properties))


@RULES.pattern(tt.IntToPtrOp)
def _pointer_through_integer(op: tt.IntToPtrOp, rewriter: PatternRewriter) -> None:
    if type(inner := defining_op(op.src)) is not tt.PtrToIntOp:
        return
    if _pointer(inner.src).address_space == _pointer(op.result).address_space:
        replace(rewriter, op, tt.BitcastOp.make([inner.src], [op.result.type]))


@RULES.pattern(tt.IntToPtrOp)
def _address_plus_constant(op: tt.IntToPtrOp, rewriter: PatternRewriter) -> None:
    """Turns a whole number of elements, added in bytes, into a `tt.addptr`."""
    add = defining_op(op.src)
    if type(add) is not arith.AddIOp or (added := int_of(add.rhs)) is None:
        return
    element_bytes = max(1, bit_width(_pointer(op.result).pointee) // 8)
    elements, spare_bytes = divmod(added, element_bytes)
    if not spare_bytes:
        base = insert_before(rewriter, copy_op(op, [add.lhs]), op)
        offset = insert_before(rewriter, int_constant(elements, op.src.type), op)
        replace(rewriter, op, tt.AddPtrOp(base.result, offset.result))


def _pointer(value: SSAValue) -> Any:
    return element_of(value.type)
