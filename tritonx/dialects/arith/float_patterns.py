"""Folds and patterns for floating-point arithmetic. None changes a result's bits, NaNs aside."""

import math
import operator
from collections.abc import Callable

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith.flags import ROUNDING
from tritonx.dialects.arith.floats import (
    AddFOp,
    DivFOp,
    FloatBinaryOp,
    FlushDenormalsOp,
    MaximumFOp,
    MaxNumFOp,
    MinimumFOp,
    MinNumFOp,
    MulFOp,
    NegFOp,
    RemFOp,
    SubFOp,
)
from tritonx.dialects.arith.folding import evaluate, float_of, fold_floats
from tritonx.ir.constants import Scalar, bits_of, float_attr
from tritonx.ir.forks import known_producer
from tritonx.ir.rewrite.edits import replace
from tritonx.ir.rewrite.rules import Folded, Rules

RULES = Rules()

_NEUTRAL: dict[type[Operation], float] = {
    AddFOp: -0.0,
    SubFOp: 0.0,
    MulFOp: 1.0,
    DivFOp: 1.0,
    MaximumFOp: -math.inf,
    MinimumFOp: math.inf,
    MaxNumFOp: math.nan,
    MinNumFOp: math.nan,
}
_FRACTION_BITS = {"f16": 10, "bf16": 7, "f32": 23, "f64": 52, "tf32": 10}


def _is_exactly(value: SSAValue, wanted: float) -> bool:
    """Tells the zeros apart, and takes all NaNs for one."""
    number = float_of(value)
    return number is not None and number.hex() == wanted.hex()


def is_denormal(scalar: Scalar) -> bool | None:
    """None for a type whose layout is not known here."""
    if (fraction := _FRACTION_BITS.get(scalar.type.name)) is None:
        return None
    return 0 < bits_of(float_attr(abs(scalar.value.data), scalar.type)) < 1 << fraction


@RULES.fold(MaximumFOp, MinimumFOp, MaxNumFOp, MinNumFOp)
def _idempotent(op: FloatBinaryOp) -> Folded:
    return op.lhs if op.lhs is op.rhs else None


@RULES.fold(*_NEUTRAL)
def _neutral_operand(op: FloatBinaryOp) -> Folded:
    if not _is_exactly(op.rhs, neutral := _NEUTRAL[type(op)]):
        return None
    # Rounded downward, zeros of opposite signs sum to -0.
    flips_zero = neutral == 0 and op.properties.get("roundingmode") == ROUNDING["downward"]
    return None if flips_zero else op.lhs


@RULES.fold(MulFOp)
def _times_zero(op: MulFOp) -> Folded:
    return op.rhs if float_of(op.rhs) == 0 and op.fastmath.flags >= {"nnan", "nsz"} else None


def _divide(a: float, b: float) -> float:
    return a / b if b else a * math.copysign(math.inf, b)


def _remainder(a: float, b: float) -> float:
    return math.fmod(a, b) if b and math.isfinite(a) else math.nan


def _with_signed_zeros(number: float) -> tuple[float, float]:
    return number, math.copysign(1, number)


def _larger(a: float, b: float) -> float:
    return max(a, b, key=_with_signed_zeros)


def _smaller(a: float, b: float) -> float:
    return min(a, b, key=_with_signed_zeros)


_ARITHMETIC: dict[type[Operation], Callable[[float, float], float]] = {
    AddFOp: operator.add,
    SubFOp: operator.sub,
    MulFOp: operator.mul,
    DivFOp: _divide,
    RemFOp: _remainder,
    MaximumFOp: _larger,
    MinimumFOp: _smaller,
    MaxNumFOp: _larger,
    MinNumFOp: _smaller,
}


@RULES.fold(*_ARITHMETIC)
def _of_constants(op: FloatBinaryOp) -> Folded:
    def compute(a: float, b: float) -> float | None:
        if op.properties.get("roundingmode") not in (None, ROUNDING["to_nearest_even"]):
            return None
        if math.isnan(a) or math.isnan(b):
            prefers_number = isinstance(op, MaxNumFOp | MinNumFOp)
            return a if math.isnan(a) != prefers_number else b
        number = _ARITHMETIC[type(op)](a, b)
        # The sign of a new NaN would depend on the processor that runs this.
        return math.nan if math.isnan(number) else number

    return fold_floats(op, compute)


def _negated(value: SSAValue) -> SSAValue | None:
    op = known_producer(value)
    return op.operand if isinstance(op, NegFOp) else None


@RULES.fold(NegFOp)
def _negation(op: NegFOp) -> Folded:
    return _negated(op.operand) or fold_floats(op, float.__neg__)


@RULES.fold(FlushDenormalsOp)
def _flush(op: FlushDenormalsOp) -> Folded:
    def flushed(scalar: Scalar) -> Scalar | None:
        if denormal := is_denormal(scalar):
            return float_attr(math.copysign(0, scalar.value.data), scalar.type)
        return None if denormal is None else scalar

    return op.operand if type(known_producer(op.operand)) is type(op) else evaluate(op, flushed)


def _with_flags_of(op: Operation, op_class: type[FloatBinaryOp], *operands: SSAValue) -> Operation:
    return op_class.make(operands, op.result_types, op.properties)


@RULES.pattern(AddFOp)
def _adds_negation(op: AddFOp, rewriter: PatternRewriter) -> None:
    for negation, addend in ((op.lhs, op.rhs), (op.rhs, op.lhs)):
        if (value := _negated(negation)) is not None:
            replace(rewriter, op, _with_flags_of(op, SubFOp, addend, value))
            return


@RULES.pattern(SubFOp)
def _from_negative_zero(op: SubFOp, rewriter: PatternRewriter) -> None:
    if _is_exactly(op.lhs, -0.0) and op.rounding is None:
        replace(rewriter, op, NegFOp(op.rhs, op.fastmath))


@RULES.pattern(MulFOp, DivFOp)
def _signs_cancel(op: MulFOp | DivFOp, rewriter: PatternRewriter) -> None:
    lhs, rhs = _negated(op.lhs), _negated(op.rhs)
    if lhs is not None and rhs is not None and op.rounding is None:
        replace(rewriter, op, _with_flags_of(op, type(op), lhs, rhs))
