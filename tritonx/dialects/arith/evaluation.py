"""What the integer ops give for known operands.

Numbers are Python's, and signed as in xDSL's attributes, so `true` is -1.
"""

import operator
from collections.abc import Callable

from xdsl.ir import Operation

from tritonx.dialects.arith.choices import CmpIOp
from tritonx.dialects.arith.integers import (
    AddIOp,
    AndIOp,
    CeilDivSIOp,
    CeilDivUIOp,
    DivSIOp,
    DivUIOp,
    FloorDivSIOp,
    MaxSIOp,
    MaxUIOp,
    MinSIOp,
    MinUIOp,
    MulIOp,
    OrIOp,
    RemSIOp,
    RemUIOp,
    ShLIOp,
    ShRSIOp,
    ShRUIOp,
    SubIOp,
    XOrIOp,
)
from tritonx.ir.types import bit_width


def _truncated_quotient(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


def _ceiling_quotient(a: int, b: int) -> int:
    return -(-a // b)


_SIGNED: dict[type[Operation], Callable[[int, int], int]] = {
    AddIOp: operator.add,
    SubIOp: operator.sub,
    MulIOp: operator.mul,
    AndIOp: operator.and_,
    OrIOp: operator.or_,
    XOrIOp: operator.xor,
    MaxSIOp: max,
    MinSIOp: min,
    ShLIOp: operator.lshift,
    ShRSIOp: operator.rshift,
    DivSIOp: _truncated_quotient,
    CeilDivSIOp: _ceiling_quotient,
    FloorDivSIOp: operator.floordiv,
    RemSIOp: lambda a, b: a - b * _truncated_quotient(a, b),
}
_UNSIGNED: dict[type[Operation], Callable[[int, int], int]] = {
    MaxUIOp: max,
    MinUIOp: min,
    ShRUIOp: operator.rshift,
    DivUIOp: operator.floordiv,
    CeilDivUIOp: _ceiling_quotient,
    RemUIOp: operator.mod,
}
ARITHMETIC = _SIGNED | _UNSIGNED
"""The result of each binary op, before it is wrapped to the op's width."""

_SHIFTS = (ShLIOp, ShRSIOp, ShRUIOp)
_SIGNED_DIVISIONS = (DivSIOp, CeilDivSIOp, FloorDivSIOp)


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
