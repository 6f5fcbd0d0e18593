"""The integer that an op gives in every element, where its operands' axis info shows one."""

from collections.abc import Sequence

from xdsl.dialects.builtin import IntegerAttr, IntegerType
from xdsl.ir import Operation

from tritonx.dialects import arith, tt, ttg
from tritonx.dialects.arith.evaluation import ARITHMETIC, compare, compute, signed, unsigned
from tritonx.ir.constants import DenseAttr
from tritonx.ir.types import bit_width, element_of

_VIEWS = (tt.SplatOp, tt.ExpandDimsOp, tt.BroadcastOp, tt.ReshapeOp, tt.TransOp)
_KEEP_THE_NUMBER = (*_VIEWS, arith.ExtSIOp, tt.BitcastOp, ttg.ConvertLayoutOp)
_NOT_FOLLOWED = (arith.CeilDivSIOp, arith.CeilDivUIOp, arith.FloorDivSIOp)
"""Triton's analysis does not evaluate these."""


def constant_result(op: Operation, numbers: Sequence[int | None]) -> int | None:
    """`numbers` has each operand's constant, or None. Poison is no constant."""
    if not isinstance(element_of(op.results[0].type), IntegerType):
        return None
    kind, width = type(op), bit_width(op.results[0].type)
    match numbers:
        case [] if isinstance(op, arith.ConstantOp):
            literal = op.value.splat if isinstance(op.value, DenseAttr) else op.value
            return literal.value.data if isinstance(literal, IntegerAttr) else None
        case [int(number)] if kind in _KEEP_THE_NUMBER:
            return number
        case [int(number)] if isinstance(op, arith.ExtUIOp):
            is_poison = op.non_negative is not None and number < 0
            return None if is_poison else unsigned(number, bit_width(op.src.type))
        case [int(number)] if isinstance(op, arith.TruncIOp):
            exact = number, unsigned(number, bit_width(op.src.type))
            return None if _wraps(op, *exact) else signed(number, width)
        case [0, _] | [_, 0] if kind is arith.MulIOp:
            return 0
        case [_, 1] if kind in (arith.RemSIOp, arith.RemUIOp):
            return 0
        case [_, -1] if kind is arith.RemSIOp:
            return 0
        case [int(a), int(b)] if isinstance(op, arith.CmpIOp):
            return -compare(op, a, b)
        case [int(a), int(b)] if kind in ARITHMETIC and kind not in _NOT_FOLLOWED:
            result = compute(op, a, b)
            return None if result is None or _breaks_a_promise(op, a, b, result) else result
        case [condition, a, b] if kind is arith.SelectOp:
            return a if condition or a == b else b if condition == 0 else None
        case _:
            return None


def _breaks_a_promise(op: Operation, a: int, b: int, result: int) -> bool:
    """Whether the flag `nsw`, `nuw` or `exact` makes the result poison."""
    width = bit_width(op.results[0].type)
    if isinstance(op, arith.AddIOp | arith.SubIOp | arith.MulIOp | arith.ShLIOp):
        exact = ARITHMETIC[type(op)]
        return _wraps(op, exact(a, b), exact(unsigned(a, width), unsigned(b, width)))
    if isinstance(op, arith.DivSIOp | arith.DivUIOp) and op.is_exact is not None:
        return signed(result * b, width) != a
    if isinstance(op, arith.ShRSIOp | arith.ShRUIOp) and op.is_exact is not None:
        return signed(result << b, width) != a
    return False


def _wraps(
    op: arith.AddIOp | arith.SubIOp | arith.MulIOp | arith.ShLIOp | arith.TruncIOp,
    with_sign: int,
    without_sign: int,
) -> bool:
    """Whether an exact result that the op's flags promise to fit does not."""
    flags, width = op.overflow.flags, bit_width(op.result.type)
    return ("nsw" in flags and signed(with_sign, width) != with_sign) or (
        "nuw" in flags and unsigned(without_sign, width) != without_sign
    )
