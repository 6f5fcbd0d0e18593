"""Folds and patterns for integer arithmetic."""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith.casts import ExtSIOp
from tritonx.dialects.arith.choices import CmpIOp
from tritonx.dialects.arith.constant import ConstantOp
from tritonx.dialects.arith.evaluation import ARITHMETIC, compute
from tritonx.dialects.arith.flags import MAY_OVERFLOW, OverflowAttr
from tritonx.dialects.arith.folding import (
    fold_integers,
    int_constant,
    int_of,
    is_one,
    is_poison,
    scalar_int_of,
)
from tritonx.dialects.arith.integers import (
    AddIOp,
    AddUIExtendedOp,
    AndIOp,
    CeilDivSIOp,
    CeilDivUIOp,
    DivSIOp,
    DivUIOp,
    FloorDivSIOp,
    IntegerBinaryOp,
    MaxSIOp,
    MaxUIOp,
    MinSIOp,
    MinUIOp,
    MulIOp,
    MulSIExtendedOp,
    MulUIExtendedOp,
    OrIOp,
    RemSIOp,
    RemUIOp,
    ShLIOp,
    ShRSIOp,
    ShRUIOp,
    SubIOp,
    SubUIExtendedOp,
    XOrIOp,
)
from tritonx.ir.forks import known_producer
from tritonx.ir.rewrite.edits import insert_before, replace
from tritonx.ir.rewrite.rules import Folded, Rules
from tritonx.ir.types import bit_width

RULES = Rules()

_SHIFTS = (ShLIOp, ShRSIOp, ShRUIOp)
_DIVISIONS = (
    DivSIOp,
    DivUIOp,
    CeilDivSIOp,
    CeilDivUIOp,
    FloorDivSIOp,
)


def _operands_if(value: SSAValue, op_class: type[Operation]) -> Sequence[SSAValue | None]:
    """The two operands of the op that defines `value`; two Nones if it is of another class."""
    op = known_producer(value)
    return op.operands if isinstance(op, op_class) else (None, None)


def _other(pair: Sequence[SSAValue | None], value: SSAValue) -> SSAValue | None:
    first, second = pair
    return first if second is value else second if first is value else None


def _zero(op: Operation, result: int = 0) -> ConstantOp:
    return int_constant(0, op.results[result].type)


@RULES.fold(AddIOp, SubIOp, OrIOp, XOrIOp, *_SHIFTS)
def _zero_changes_nothing(op: IntegerBinaryOp) -> Folded:
    return op.lhs if int_of(op.rhs) == 0 else None


@RULES.fold(MulIOp, AndIOp)
def _zero_absorbs(op: IntegerBinaryOp) -> Folded:
    return op.rhs if int_of(op.rhs) == 0 else None


@RULES.fold(MulIOp, *_DIVISIONS)
def _one_changes_nothing(op: IntegerBinaryOp) -> Folded:
    return op.lhs if is_one(op.rhs) else None


@RULES.fold(*_SHIFTS, *_DIVISIONS)
def _zero_stays_zero(op: IntegerBinaryOp) -> Folded:
    return op.lhs if int_of(op.lhs) == 0 else None


@RULES.fold(SubIOp, XOrIOp, RemSIOp, RemUIOp, ShRSIOp, ShRUIOp)
def _cancels_itself(op: IntegerBinaryOp) -> Folded:
    return _zero(op) if op.lhs is op.rhs else None


@RULES.fold(*_DIVISIONS)
def _divided_by_itself(op: IntegerBinaryOp) -> Folded:
    return int_constant(1, op.result.type) if op.lhs is op.rhs else None


@RULES.fold(AndIOp, OrIOp, MaxSIOp, MaxUIOp, MinSIOp, MinUIOp)
def _idempotent(op: IntegerBinaryOp) -> Folded:
    return op.lhs if op.lhs is op.rhs else None


@RULES.fold(RemSIOp, RemUIOp)
def _no_remainder(op: IntegerBinaryOp) -> Folded:
    return _zero(op) if is_one(op.rhs) or int_of(op.lhs) == 0 else None


@RULES.fold(ShRSIOp)
def _only_sign_bits(op: ShRSIOp) -> Folded:
    return op.lhs if int_of(op.lhs) == -1 else None


@RULES.fold(AddIOp)
def _adds_back(op: AddIOp) -> Folded:
    for difference, addend in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        minuend, subtrahend = _operands_if(difference, SubIOp)
        if subtrahend is addend:
            return minuend
    return None


@RULES.fold(SubIOp)
def _subtracts_again(op: SubIOp) -> Folded:
    minuend, subtrahend = _operands_if(op.rhs, SubIOp)
    remaining = _other(_operands_if(op.lhs, AddIOp), op.rhs)
    return remaining or (subtrahend if minuend is op.lhs else None)


@RULES.fold(XOrIOp)
def _flips_back(op: XOrIOp) -> Folded:
    left, right = _operands_if(op.lhs, XOrIOp), _operands_if(op.rhs, XOrIOp)
    return _other(left, op.rhs) or _other(right, op.lhs)


@RULES.fold(DivSIOp, DivUIOp)
def _divides_product(op: IntegerBinaryOp) -> Folded:
    product, no_wrap = known_producer(op.lhs), "nsw" if isinstance(op, DivSIOp) else "nuw"
    if isinstance(product, MulIOp) and no_wrap in product.overflow.flags:
        return _other(product.operands, op.rhs)
    return None


@RULES.fold(AndIOp, OrIOp)
def _all_ones_or_complement(op: IntegerBinaryOp) -> Folded:
    is_and = isinstance(op, AndIOp)
    if int_of(op.rhs) == -1:
        return op.lhs if is_and else op.rhs
    for value, other in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        flipped, mask = _operands_if(other, XOrIOp)
        if flipped is value and mask is not None and int_of(mask) == -1:
            return _zero(op) if is_and else mask
    return None


@RULES.fold(AndIOp)
def _repeats_operand(op: AndIOp) -> Folded:
    for inner, value in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if _other(_operands_if(inner, AndIOp), value) is not None:
            return inner
    return None


@RULES.fold(MaxSIOp, MaxUIOp, MinSIOp, MinUIOp)
def _against_extreme(op: IntegerBinaryOp) -> Folded:
    if (bound := int_of(op.rhs)) is None:
        return None
    half = 1 << bit_width(op.result.type) >> 1
    lowest, highest = (-half, half - 1) if isinstance(op, MaxSIOp | MinSIOp) else (0, -1)
    is_max = isinstance(op, MaxSIOp | MaxUIOp)
    winning, losing = (highest, lowest) if is_max else (lowest, highest)
    return op.rhs if bound == winning else op.lhs if bound == losing else None


@RULES.fold(*ARITHMETIC)
def _of_constants(op: IntegerBinaryOp) -> Folded:
    if isinstance(op, _SHIFTS) and (is_poison(op.lhs) or is_poison(op.rhs)):
        return None
    return fold_integers(op, partial(compute, op))


_ExtendedOp = AddUIExtendedOp | SubUIExtendedOp | MulSIExtendedOp | MulUIExtendedOp
_WrappingOp = AddIOp | SubIOp | MulIOp
_LOW_HALVES: dict[type[Operation], type[IntegerBinaryOp]] = {
    AddUIExtendedOp: AddIOp,
    SubUIExtendedOp: SubIOp,
    MulSIExtendedOp: MulIOp,
    MulUIExtendedOp: MulIOp,
}


@RULES.fold(*_LOW_HALVES)
def _extended(op: _ExtendedOp) -> Folded:
    kind, is_product = type(op), _LOW_HALVES[type(op)] is MulIOp
    if int_of(op.rhs) == 0:
        return [_zero(op) if is_product else op.lhs, _zero(op, 1)]
    if kind is MulUIExtendedOp and is_one(op.rhs):
        return [op.lhs, _zero(op, 1)]
    if kind is SubUIExtendedOp and op.lhs is op.rhs:
        return [_zero(op), _zero(op, 1)]
    exact, width = ARITHMETIC[_LOW_HALVES[kind]], bit_width(op.lhs.type)
    signed = kind is MulSIExtendedOp
    low = fold_integers(op, exact, signed=signed)
    high = fold_integers(op, lambda a, b: exact(a, b) >> width, signed=signed, result=1)
    return None if low is None or high is None else [low, high]


@RULES.pattern(*_LOW_HALVES)
def _high_half_unused(op: _ExtendedOp, rewriter: PatternRewriter) -> None:
    if op.results[1].first_use is None:
        low = insert_before(rewriter, _LOW_HALVES[type(op)](op.lhs, op.rhs), op)
        replace(rewriter, op, (low.result, op.lhs))


@RULES.pattern(MulSIExtendedOp)
def _signed_product_with_one(op: MulSIExtendedOp, rewriter: PatternRewriter) -> None:
    if int_of(op.rhs) == 1:
        zero = insert_before(rewriter, _zero(op), op)
        negative = insert_before(rewriter, CmpIOp("slt", op.lhs, zero.result), op)
        high = insert_before(rewriter, ExtSIOp(negative.result, op.high.type), op)
        replace(rewriter, op, (op.lhs, high.result))


def _joined_flags(first: _WrappingOp, second: _WrappingOp, number: int) -> OverflowAttr:
    """What both ops promise, as far as the `number` that joins their constants does not wrap."""
    half = 1 << bit_width(second.result.type) >> 1
    constants = [int_of(value) or 0 for value in (*first.operands, *second.operands)]
    fits = {"nsw": -half <= number < half, "nuw": min(constants) >= 0 and 0 <= number < 2 * half}
    return OverflowAttr(frozenset(filter(fits.get, (first.overflow & second.overflow).flags)))


def _as_offset(op: AddIOp | SubIOp) -> tuple[int, SSAValue, int] | None:
    """An addition or subtraction with a scalar constant, as `sign * value + offset`."""
    if (right := scalar_int_of(op.rhs)) is not None:
        return 1, op.lhs, right if isinstance(op, AddIOp) else -right
    if isinstance(op, SubIOp) and (left := scalar_int_of(op.lhs)) is not None:
        return -1, op.rhs, left
    return None


@RULES.pattern(AddIOp, SubIOp)
def _join_offsets(op: AddIOp | SubIOp, rewriter: PatternRewriter) -> None:
    """`(x + 1) - 3` becomes `x + -2`, and likewise for the other signs."""
    if (outer := _as_offset(op)) is None:
        return
    first = known_producer(outer[1])
    if not isinstance(first, AddIOp | SubIOp) or (inner := _as_offset(first)) is None:
        return
    sign, value, offset = outer[0] * inner[0], inner[1], outer[0] * inner[2] + outer[2]
    subtracts_constant = isinstance(op, SubIOp) and outer[0] > 0
    stays_difference = sign > 0 and subtracts_constant and isinstance(first, SubIOp)
    number = -offset if stays_difference else offset
    constant = insert_before(rewriter, int_constant(number, value.type), op).result
    flags = _joined_flags(first, op, number)
    if sign < 0:
        joined = SubIOp(constant, value, flags)
    elif stays_difference:
        joined = SubIOp(value, constant, flags)
    else:
        joined = AddIOp(value, constant, MAY_OVERFLOW if subtracts_constant else flags)
    replace(rewriter, op, joined)


@RULES.pattern(AddIOp)
def _adds_negation(op: AddIOp, rewriter: PatternRewriter) -> None:
    for addend, product in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        value, factor = _operands_if(product, MulIOp)
        if value is not None and factor is not None and int_of(factor) == -1:
            replace(rewriter, op, SubIOp(addend, value))
            return


@RULES.pattern(SubIOp)
def _subtracts_minuend(op: SubIOp, rewriter: PatternRewriter) -> None:
    """`(a - b) - a` becomes `0 - b`."""
    first = known_producer(op.lhs)
    if isinstance(first, SubIOp) and first.lhs is op.rhs:
        zero = insert_before(rewriter, _zero(op), op).result
        replace(rewriter, op, SubIOp(zero, first.rhs, op.overflow & first.overflow))


@RULES.pattern(MulIOp, AndIOp, OrIOp, XOrIOp)
def _join_constants(op: IntegerBinaryOp, rewriter: PatternRewriter) -> None:
    """`(x * 2) * 3` becomes `x * 6`."""
    first = known_producer(op.lhs)
    if not isinstance(first, type(op)):
        return
    inner, outer = scalar_int_of(first.rhs), scalar_int_of(op.rhs)
    if inner is not None and outer is not None:
        number = ARITHMETIC[type(op)](inner, outer)
        constant = int_constant(number, op.result.type)
        joined = type(op)(first.lhs, insert_before(rewriter, constant, op).result)
        if isinstance(first, MulIOp) and isinstance(op, MulIOp):
            joined.properties["overflowFlags"] = _joined_flags(first, op, number)
        replace(rewriter, op, joined)
