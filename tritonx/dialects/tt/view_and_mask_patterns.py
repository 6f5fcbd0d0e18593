"""Folds and patterns of `tt`: views of constants and of other views, and constant masks."""

from typing import cast

from xdsl.ir import SSAValue
from xdsl.pattern_rewriter import PatternRewriter
from xdsl.utils.exceptions import VerifyException

from tritonx.dialects import arith
from tritonx.dialects.arith.folding import (
    constant_of,
    filled,
    float_of,
    int_constant,
    int_of,
    uniform_of,
)
from tritonx.dialects.tt.block_pointers import AdvanceOp
from tritonx.dialects.tt.elementwise import AddPtrOp, BitcastOp, FpToFpOp, IntToPtrOp, PtrToIntOp
from tritonx.dialects.tt.inference import expanded
from tritonx.dialects.tt.memory import AtomicStoreOp, LoadOp, StoreOp
from tritonx.dialects.tt.shapes import (
    BroadcastOp,
    ExpandDimsOp,
    JoinOp,
    MakeRangeOp,
    ReshapeOp,
    SplatOp,
    SplitOp,
    TransOp,
)
from tritonx.dialects.tt.types import PointerType
from tritonx.ir.constants import UNIT, DenseAttr, float_attr, int_array, ints_of
from tritonx.ir.definitions.signature import OPERAND_SEGMENTS
from tritonx.ir.forks import known_producer
from tritonx.ir.rewrite.edits import copy_op, insert_before, replace
from tritonx.ir.rewrite.rules import Folded, InPlace, Rules
from tritonx.ir.types import bit_width, element_count, element_of

RULES = Rules()


@RULES.fold(BitcastOp, FpToFpOp, BroadcastOp)
def _same_type(op: BitcastOp | FpToFpOp | BroadcastOp) -> Folded:
    return op.src if op.src.type == op.result.type else None


@RULES.fold(FpToFpOp)
def _converted_zero(op: FpToFpOp) -> Folded:
    number, element = float_of(op.src), element_of(op.result.type)
    if number is None or number != 0:
        return None
    has_signed_zero = not element.name.endswith("FNUZ")
    zero = number if has_signed_zero else 0.0
    return filled(op.result.type, float_attr(zero, element))


@RULES.fold(AddPtrOp, AdvanceOp)
def _zero_offsets(op: AddPtrOp | AdvanceOp) -> Folded:
    return op.ptr if all(int_of(offset) == 0 for offset in op.operands[1:]) else None


@RULES.fold(MakeRangeOp)
def _range_of_one(op: MakeRangeOp) -> Folded:
    return filled(op.result.type, op.start) if element_count(op.result.type) == 1 else None


@RULES.fold(ReshapeOp)
def _reshape_to_same_type(op: ReshapeOp) -> Folded:
    return None if op.allow_reorder is not None else _same_type(op)


@RULES.fold(TransOp)
def _transposes(op: TransOp) -> Folded:
    order = ints_of(op.order)
    if order == tuple(range(len(order))) and op.src.type == op.result.type:
        return op.src
    if not isinstance(inner := known_producer(op.src), TransOp):
        return None
    joined = int_array(tuple(ints_of(inner.order)[dim] for dim in order))
    return InPlace([inner.src], op.properties | {"order": joined})


@RULES.fold(SplatOp, BroadcastOp, TransOp)
def _view_of_uniform_constant(op: SplatOp | BroadcastOp | TransOp) -> Folded:
    number = uniform_of(op.src)
    return None if number is None else filled(op.result.type, number)


@RULES.fold(ExpandDimsOp, ReshapeOp)
def _reshaped_constant(op: ExpandDimsOp | ReshapeOp) -> Folded:
    if not isinstance(constant := constant_of(op.src), DenseAttr):
        return None
    return arith.ConstantOp(DenseAttr(op.result.type, constant.elements))


@RULES.fold(JoinOp)
def _join_of_split(op: JoinOp) -> Folded:
    split = known_producer(op.lhs)
    if not isinstance(split, SplitOp) or op.lhs is not split.out_lhs or op.rhs is not split.out_rhs:
        return None
    return split.src if split.src.type == op.result.type else None


@RULES.fold(SplitOp)
def _split_of_join(op: SplitOp) -> Folded:
    join = known_producer(op.src)
    if not isinstance(join, JoinOp) or join.lhs.type != op.out_lhs.type:
        return None
    return join.lhs, join.rhs


@RULES.pattern(BroadcastOp, ExpandDimsOp, ReshapeOp)
def _view_of_splat(op: BroadcastOp | ExpandDimsOp | ReshapeOp, rewriter: PatternRewriter) -> None:
    if (
        isinstance(splat := known_producer(op.src), SplatOp)
        and "efficient_layout" not in op.properties
    ):
        replace(rewriter, op, SplatOp.make([splat.src], [op.result.type]))


@RULES.pattern(BroadcastOp)
def _broadcast_of_broadcast(op: BroadcastOp, rewriter: PatternRewriter) -> None:
    if isinstance(inner := known_producer(op.src), BroadcastOp):
        replace(rewriter, op, BroadcastOp.make([inner.src], [op.result.type]))


@RULES.pattern(ExpandDimsOp)
def _expand_before_broadcast(op: ExpandDimsOp, rewriter: PatternRewriter) -> None:
    """Brings the broadcast next to those that usually follow, so that they can merge."""
    if not isinstance(broadcast := known_producer(op.src), BroadcastOp):
        return
    try:
        narrow = expanded(broadcast.src.type, op.axis.value.data)
    except VerifyException:
        return
    expand = ExpandDimsOp.make([broadcast.src], [narrow], {"axis": op.axis})
    widen = BroadcastOp.make(insert_before(rewriter, expand, op).results, [op.result.type])
    widen.location = broadcast.location
    replace(rewriter, op, widen)


@RULES.pattern(ReshapeOp)
def _reshape_of_view(op: ReshapeOp, rewriter: PatternRewriter) -> None:
    if op.efficient_layout is not None:
        return
    inner, keeps_order = known_producer(op.src), op.allow_reorder is None
    if isinstance(inner, ExpandDimsOp) and keeps_order and inner.src.type == op.result.type:
        replace(rewriter, op, inner.src)
    elif isinstance(inner, ReshapeOp):
        flags = {} if keeps_order and inner.allow_reorder is None else {"allow_reorder": UNIT}
        replace(rewriter, op, ReshapeOp.make([inner.src], [op.result.type], flags))


def _constant_mask(mask: SSAValue | None) -> bool | None:
    number = None if mask is None else int_of(mask)
    return None if number is None else number != 0


@RULES.pattern(LoadOp)
def _load_with_constant_mask(op: LoadOp, rewriter: PatternRewriter) -> None:
    mask = _constant_mask(op.mask)
    if mask:
        properties = op.properties | {OPERAND_SEGMENTS: int_array((1, 0, 0))}
        replace(rewriter, op, LoadOp.make([op.ptr], [op.result.type], properties))
    elif mask is False and op.other is not None:
        replace(rewriter, op, op.other)


@RULES.pattern(StoreOp, AtomicStoreOp)
def _store_of_nothing(op: StoreOp | AtomicStoreOp, rewriter: PatternRewriter) -> None:
    if _constant_mask(op.mask) is False:
        rewriter.erase(op)


@RULES.pattern(StoreOp)
def _store_of_everything(op: StoreOp, rewriter: PatternRewriter) -> None:
    if _constant_mask(op.mask):
        replace(rewriter, op, StoreOp.make([op.ptr, op.value], [], op.properties))


@RULES.pattern(IntToPtrOp)
def _pointer_through_integer(op: IntToPtrOp, rewriter: PatternRewriter) -> None:
    if not isinstance(inner := known_producer(op.src), PtrToIntOp):
        return
    if _pointer(inner.src).address_space == _pointer(op.result).address_space:
        replace(rewriter, op, BitcastOp.make([inner.src], [op.result.type]))


@RULES.pattern(IntToPtrOp)
def _address_plus_constant(op: IntToPtrOp, rewriter: PatternRewriter) -> None:
    """Turns a whole number of elements, added in bytes, into a `tt.addptr`."""
    add = known_producer(op.src)
    if not isinstance(add, arith.AddIOp) or (added := int_of(add.rhs)) is None:
        return
    element_bytes = max(1, bit_width(_pointer(op.result).pointee) // 8)
    elements, spare_bytes = divmod(added, element_bytes)
    if not spare_bytes:
        base = insert_before(rewriter, copy_op(op, [add.lhs]), op)
        offset = insert_before(rewriter, int_constant(elements, op.src.type), op)
        replace(rewriter, op, AddPtrOp(base.result, offset.result))


def _pointer(value: SSAValue) -> PointerType:
    return cast(PointerType, element_of(value.type))
