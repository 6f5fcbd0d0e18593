"""Folds and patterns for conversions between element types."""

import math

from xdsl.dialects.builtin import FloatAttr, IntegerAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith.casts import (
    BitcastOp,
    CastOp,
    ConvertFOp,
    ExtFOp,
    ExtSIOp,
    ExtUIOp,
    FPToSIOp,
    FPToUIOp,
    IndexCastOp,
    IndexCastUIOp,
    SIToFPOp,
    TruncFOp,
    TruncIOp,
    UIToFPOp,
)
from tritonx.dialects.arith.constant import ConstantOp
from tritonx.dialects.arith.flags import OverflowAttr
from tritonx.dialects.arith.folding import (
    constant_of,
    evaluate,
    fold_floats,
    fold_integers,
    int_of,
    is_poison,
)
from tritonx.dialects.arith.integers import AndIOp, IntegerBinaryOp, OrIOp, ShRSIOp, ShRUIOp, XOrIOp
from tritonx.ir.constants import UNIT, Scalar, bits_of, float_attr, int_attr, scalar_from_bits
from tritonx.ir.forks import known_producer
from tritonx.ir.rewrite.edits import copy_op, insert_before, replace
from tritonx.ir.rewrite.rules import Folded, InPlace, Rules
from tritonx.ir.types import bit_width, element_of

RULES = Rules()

EXTENSIONS = (ExtSIOp, ExtUIOp)
_DOUBLE_PRECISION = 53


def _skip(op: CastOp, source: SSAValue, properties: dict[str, Attribute] | None = None) -> Folded:
    """Lets `op` read `source` directly; if that has the result's type, nothing is left to do."""
    return source if source.type == op.result.type else InPlace([source], properties)


@RULES.fold(*EXTENSIONS, TruncIOp)
def _twice_the_same_way(op: CastOp) -> Folded:
    first = known_producer(op.src)
    if not isinstance(first, type(op)):
        return None
    # A flag promises something about the op's own operand, which is about to change.
    flags = op.properties.copy()
    if isinstance(first, ExtUIOp) and first.non_negative is None:
        flags.pop("nonNeg", None)
    elif isinstance(op, TruncIOp) and isinstance(first, TruncIOp):
        flags["overflowFlags"] = op.overflow & first.overflow
    return _skip(op, first.src, flags)


@RULES.fold(TruncIOp, TruncFOp)
def _narrows_extension(op: CastOp) -> Folded:
    first = known_producer(op.src)
    if not isinstance(first, ExtSIOp | ExtUIOp | ExtFOp):
        return None
    source = first.src
    if source.type == op.result.type or bit_width(source.type) > bit_width(op.result.type):
        return _skip(op, source)
    return None


@RULES.fold(ExtFOp)
def _contracts_truncation(op: ExtFOp) -> Folded:
    first = known_producer(op.src)
    if not isinstance(first, TruncFOp) or first.src.type != op.result.type:
        return None
    allowed = all(flags and "contract" in flags.flags for flags in (op.fastmath, first.fastmath))
    return first.src if allowed else None


@RULES.fold(*EXTENSIONS, TruncIOp, IndexCastOp, IndexCastUIOp)
def _integer_constant(op: CastOp) -> Folded:
    return fold_integers(op, int, signed=not isinstance(op, ExtUIOp | IndexCastUIOp))


@RULES.fold(IndexCastOp, IndexCastUIOp)
def _there_and_back(op: CastOp) -> Folded:
    first = known_producer(op.src)
    if isinstance(first, type(op)) and first.src.type == op.result.type:
        return first.src if bit_width(op.src.type) >= bit_width(op.result.type) else None
    return None


@RULES.fold(ExtFOp, TruncFOp, ConvertFOp)
def _exact_float_constant(op: CastOp) -> Folded:
    def unchanged(number: float) -> float | None:
        rounded = float_attr(number, element_of(op.result.type))
        return (
            number if rounded.value == float_attr(number, element_of(op.src.type)).value else None
        )

    return fold_floats(op, unchanged)


def integer_as_float(number: int, type: Attribute) -> Scalar:
    """Rounds once. Bits beyond a double's would be rounded twice, so they leave a sticky bit."""
    magnitude = abs(number)
    excess = max(magnitude.bit_length() - _DOUBLE_PRECISION, 0) if bit_width(type) < 64 else 0
    magnitude = (magnitude >> excess | bool(magnitude % (1 << excess))) << excess
    return float_attr(math.copysign(magnitude, number), type)


@RULES.fold(SIToFPOp, UIToFPOp)
def _constant_to_float(op: CastOp) -> Folded:
    def convert(scalar: IntegerAttr) -> Scalar | None:
        if max(bit_width(scalar.type), bit_width(op.result.type)) > 64:
            return None
        number = scalar.value.data if isinstance(op, SIToFPOp) else bits_of(scalar)
        return integer_as_float(number, element_of(op.result.type))

    return evaluate(op, convert)


@RULES.fold(FPToSIOp, FPToUIOp)
def _constant_to_integer(op: CastOp) -> Folded:
    def convert(scalar: FloatAttr) -> Scalar | None:
        number, count = scalar.value.data, 1 << bit_width(op.result.type)
        lowest = -count // 2 if isinstance(op, FPToSIOp) else 0
        fits = math.isfinite(number) and lowest <= int(number) < lowest + count
        return int_attr(int(number), element_of(op.result.type)) if fits else None

    return evaluate(op, convert)


@RULES.fold(BitcastOp)
def _bitcast(op: BitcastOp) -> Folded:
    element = element_of(op.result.type)
    if op.src.type == op.result.type:
        return op.src
    if bit_width(element) > 64 or (is_poison(op.src) and element is not op.result.type):
        return None
    return evaluate(op, lambda scalar: scalar_from_bits(bits_of(scalar), element))


_JOINED: dict[tuple[type[Operation], type[Operation]], type[CastOp]] = {
    (ExtUIOp, ExtSIOp): ExtUIOp,
    (ExtSIOp, TruncIOp): ExtSIOp,
    (ExtUIOp, TruncIOp): ExtUIOp,
    (ExtSIOp, IndexCastOp): IndexCastOp,
    (ExtUIOp, IndexCastUIOp): IndexCastUIOp,
    (ExtSIOp, SIToFPOp): SIToFPOp,
    (ExtUIOp, SIToFPOp): UIToFPOp,
    (ExtUIOp, UIToFPOp): UIToFPOp,
    (SIToFPOp, TruncFOp): SIToFPOp,
    (UIToFPOp, TruncFOp): UIToFPOp,
    (BitcastOp, BitcastOp): BitcastOp,
}
"""The one cast that does the work of a first and a second."""


@RULES.pattern(*dict.fromkeys(second for _, second in _JOINED))
def _join_casts(op: CastOp, rewriter: PatternRewriter) -> None:
    if not isinstance(first := known_producer(op.src), CastOp):
        return
    joined = _JOINED.get((type(first), type(op)))
    if joined is None or "roundingmode" in op.properties:
        return
    if not isinstance(op, TruncIOp) or bit_width(first.src.type) < bit_width(op.result.type):
        replace(rewriter, op, joined.make((first.src,), op.result_types, first.properties))


@RULES.pattern(TruncIOp)
def _drops_shifted_in_bits(op: TruncIOp, rewriter: PatternRewriter) -> None:
    """The sign of the bits that a shift brings in is of no account if just those are dropped."""
    shift = known_producer(op.src)
    dropped = bit_width(op.src.type) - bit_width(op.result.type)
    if isinstance(shift, ShRSIOp) and int_of(shift.rhs) == dropped:
        amount = insert_before(rewriter, ConstantOp(constant_of(shift.rhs)), op)
        logical = ShRUIOp.make((shift.lhs, amount.result), (op.src.type,), shift.properties)
        narrowed = copy_op(op, insert_before(rewriter, logical, op).results)
        # The dropped bits are now zeros, which no longer repeat the sign.
        narrowed.overflow = OverflowAttr(op.overflow.flags - {"nsw"})
        replace(rewriter, op, narrowed)


def extended_alike(op: Operation) -> tuple[CastOp, CastOp] | None:
    """The two extensions that give the operands of `op`, if they are of one kind and one type."""
    lhs, rhs = map(known_producer, op.operands)
    if isinstance(lhs, EXTENSIONS) and isinstance(rhs, type(lhs)) and lhs.src.type == rhs.src.type:
        return lhs, rhs
    return None


@RULES.pattern(AndIOp, OrIOp, XOrIOp)
def _extend_afterwards(op: IntegerBinaryOp, rewriter: PatternRewriter) -> None:
    if (extensions := extended_alike(op)) is None:
        return
    narrow = insert_before(rewriter, type(op)(*(each.src for each in extensions)), op)
    clears_sign = any if isinstance(op, AndIOp) else all
    flags = {"nonNeg": UNIT} if clears_sign("nonNeg" in e.properties for e in extensions) else {}
    replace(rewriter, op, type(extensions[0]).make(narrow.results, op.result_types, flags))
