"""What the integer ops give for known operands.

Numbers are Python's, and signed as in xDSL's attributes, so `true` is -1.
"""

import operator
from collections.abc import Callable

from xdsl.ir import Operation

from tritonx.dialects.arith import integers
from tritonx.dialects.arith.choices import CmpIOp
from tritonx.ir.types import bit_width


def _truncated_quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _ceiling_quotient(a: int, b: int) -> int:
    return -(-a // b)


_SIGNED: dict[type[Operation], Callable[[int, int], int]] = {
    integers.AddIOp: operator.add,
    integers.SubIOp: operator.sub,
    integers.MulIOp: operator.mul,
    integers.AndIOp: operator.and_,
    integers.OrIOp: operator.or_,
    integers.XOrIOp: operator.xor,
    integers.MaxSIOp: max,
    integers.MinSIOp: min,
    integers.ShLIOp: operator.lshift,
    integers.ShRSIOp: operator.rshift,
    integers.DivSIOp: _truncated_quotient,
    integers.CeilDivSIOp: _ceiling_quotient,
    integers.FloorDivSIOp: operator.floordiv,
    integers.RemSIOp: lambda a, b: a - b * _truncated_quotient(a, b),
}
_UNSIGNED: dict[type[Operation], Callable[[int, int], int]] = {
    integers.MaxUIOp: max,
    integers.MinUIOp: min,
    integers.ShRUIOp: operator.rshift,
    integers.DivUIOp: operator.floordiv,
    integers.CeilDivUIOp: _ceiling_quotient,
    integers.RemUIOp: operator.mod,
}
ARITHMETIC = _SIGNED | _UNSIGNED
"""The result of each binary op, before it is wrapped to the op's width."""

_SHIFTS = (integers.ShLIOp, integers.ShRSIOp, integers.ShRUIOp)
_SIGNED_DIVISIONS = (integers.DivSIOp, integers.CeilDivSIOp, integers.FloorDivSIOp)


def unsigned(number: int, width: int) -> int:
    return number & ((1 << width) - 1)


def signed(number: int, width: int) -> int:
    bits = unsigned(number, width)
    return bits - (1 << width) if width and bits >> (width - 1) else bits


def compute(op: Operation, a: int, b: int) -> int | None:
    """The result of an op in `ARITHMETIC`; None for an undefined division or shift."""
    kind, width = type(op), bit_width(op.results[0].type)
    if kind in _UNSIGNED:
        a, b = unsigned(a, width), unsigned(b, width)
    if kind in _SHIFTS and not 0 <= unsigned(b, width) < width:
        return None
    if kind in _SIGNED_DIVISIONS and (a, b) == (-(1 << width - 1), -1):
        return None
    try:
        return signed(ARITHMETIC[kind](a, b), width)
    except ZeroDivisionError:
        return None


def compare(op: CmpIOp, a: int, b: int) -> bool:
    relation, width = op.relation, bit_width(op.lhs.type)
    if relation[0] == "u":
        a, b = unsigned(a, width), unsigned(b, width)
    return getattr(operator, relation[-2:])(a, b)
