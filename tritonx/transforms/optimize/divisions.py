"""The bounds on a launch under which a kernel's signed divisions see no negative number.

`pid * 1024 + arange(1024)` turns negative for a large enough grid, so a compiler must allow for
that in each `//` and `%`. A guard on the tile's start and the sizes rules it out. That makes the
divisions cheaper, and it makes Triton's axis info true of them, which it is not below zero.
"""

from collections.abc import Container, Mapping

from xdsl.dialects.builtin import i32
from xdsl.ir import Operation, SSAValue

from tritonx.analysis.ranges import Interval, RangeAnalysis, whole_range
from tritonx.dialects import arith, tt
from tritonx.ir.internals import defining_op
from tritonx.ir.tracing import trace
from tritonx.ir.types import bit_width, element_count, is_integer, is_tensor
from tritonx.transforms.optimize.fast_path import FastPath, hot_ops, launch_scalars

SignedDivision = arith.DivSIOp | arith.RemSIOp
Bounds = Mapping[SSAValue, Interval]

_GREATEST_SCALAR = 2**31 - 2**24
"""It leaves room in 32 bits to add the indices within a tile."""
_MOST_BOUNDS = 24
"""Each bound is tested with an analysis of its own, so their number is limited."""


def signed_divisions(kernel: tt.FuncOp) -> list[SignedDivision]:
    return [op for op in hot_ops(kernel) if isinstance(op, SignedDivision)]


def useful_bounds(kernel: tt.FuncOp) -> Bounds:
    """Ranges of scalars that a guard can test, each of which makes some division cheaper."""
    divisions = signed_divisions(kernel)

    def gains(bounds: Bounds) -> list[tuple[bool, ...]]:
        ranges = RangeAnalysis(kernel, bounds)
        return [_what_is_proved(op, *ranges.operands(op)) for op in divisions]

    if not divisions:
        return {}
    testable = launch_scalars(kernel)
    dividends = sources_of([op.lhs for op in divisions], testable)
    divisors = sources_of([op.rhs for op in divisions], testable)
    bounds = {
        value: Interval(int(value in divisors), _GREATEST_SCALAR)
        for value in dividends | divisors
        if value in testable and is_integer(value.type) and bit_width(value.type) >= 32
        if not isinstance(value.owner, arith.ConstantOp)
    }
    if not 0 < len(bounds) <= _MOST_BOUNDS:
        return {}
    best = gains(bounds)
    for value in [*bounds]:
        if gains(fewer := {key: each for key, each in bounds.items() if key is not value}) == best:
            bounds = fewer
    return bounds


def _what_is_proved(op: SignedDivision, a: Interval, b: Interval) -> tuple[bool, ...]:
    """Whether Triton's axis info is true of it, whether it needs no signs, and no 64 bits."""
    is_narrow = b.low > 0 and a.within(whole_range(i32)) and b.within(whole_range(i32))
    return a.low >= 0, a.low >= 0 and b.low > 0, is_narrow and bit_width(op.result.type) > 32


def require_bounds(fast: FastPath, bounds: Bounds) -> None:
    for value, (low, high) in bounds.items():
        trace(fast.branch, "guard", "needs {x} in [{low}, {high}]", x=value, low=low, high=high)
        scalar, compare = fast.hoisted(value), fast.build.compare
        fast.require(compare("sge", scalar, low), compare("sle", scalar, high))


def misleading_division(
    kernel: tt.FuncOp, bounds: Bounds | None = None, *, offsets_fit: bool = False
) -> Operation | None:
    """A division of consecutive numbers that may be negative, even within the bounds.

    Triton takes `[-2, -1, 0, 1] % 4` to be consecutive too, so a kernel that has one must not
    be rewritten in a way that tells Triton more about its indices or masks.
    """
    if not (divisions := [op for op in signed_divisions(kernel) if element_count(op.lhs.type) > 1]):
        return None
    ranges = RangeAnalysis(kernel, bounds, offsets_fit=offsets_fit)
    negative = [op for op in divisions if ranges.operands(op)[0].low < 0]
    return negative[0] if any(map(_may_count_up, sources_of([op.lhs for op in negative]))) else None


def _may_count_up(value: SSAValue) -> bool:
    """Whether a run of consecutive numbers may begin with this tensor."""
    op = defining_op(value)
    is_opaque = op is None or bool(op.regions) or "tt.contiguity" in op.attributes
    return is_tensor(value.type) and (is_opaque or isinstance(op, tt.MakeRangeOp))


def sources_of(values: list[SSAValue], ends: Container[SSAValue] = ()) -> dict[SSAValue, None]:
    """The values, and all that they are computed from, back to loads and to the `ends`."""
    found = dict.fromkeys(values)
    while values:
        op = defining_op(value := values.pop())
        if op is not None and not (op.regions or isinstance(op, tt.LoadOp) or value in ends):
            values += (new := [each for each in op.operands if each not in found])
            found |= dict.fromkeys(new)
    return found
