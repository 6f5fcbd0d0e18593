"""One rule for each op: the axis info of its result, from that of its operands."""

from collections.abc import Callable, Sequence
from math import gcd, prod
from typing import TypeVar

from xdsl.dialects.builtin import UnrealizedConversionCastOp, i1
from xdsl.ir import Operation

from tritonx.analysis.axis_info.constants import constant_result
from tritonx.analysis.axis_info.lattice import (
    UNBOUNDED,
    Axis,
    AxisInfo,
    axes_of,
    extents,
    from_axes,
    join,
    of_constant,
    pointee_bytes,
    unknown,
    with_hints,
)
from tritonx.dialects import arith, tt, ttg, ub
from tritonx.dialects.arith.evaluation import unsigned
from tritonx.ir.constants import ints_of
from tritonx.ir.types import bit_width, element_of, is_tensor

_Rule = Callable[..., AxisInfo]
_RuleT = TypeVar("_RuleT", bound=_Rule)
_RULES: dict[type[Operation], _Rule] = {}


def result_info(
    op: Operation, operands: Sequence[AxisInfo], *, hinted: bool = True
) -> AxisInfo | None:
    """The axis info of the op's only result; None if nothing can be derived."""
    if len(op.results) != 1:
        return None
    result_type = op.results[0].type
    if (number := constant_result(op, [each.constant for each in operands])) is not None:
        info = of_constant(number, result_type)
    elif (rule := _RULES.get(type(op))) is not None:
        info = rule(op, *operands)
    else:
        return None
    # An operand of rank 0 is described with one dimension too many.
    fits = len(info.contiguity) == len(extents(result_type))
    return with_hints(info, op.attributes if hinted else {}) if fits else None


def _rule(*kinds: type[Operation]) -> Callable[[_RuleT], _RuleT]:
    def register(rule: _RuleT) -> _RuleT:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _each_axis(rule: Callable[..., Axis], *operands: AxisInfo) -> AxisInfo:
    return from_axes(map(rule, *map(axes_of, operands)))


def _each_sized_axis(rule: Callable[..., Axis], op: Operation, *operands: AxisInfo) -> AxisInfo:
    """Like `_each_axis`, and passes the result's size along the dimension last."""
    return from_axes(map(rule, *map(axes_of, operands), extents(op.results[0].type)))


def _product(a: int, b: int) -> int:
    return min(a * b, UNBOUNDED)


def _run_between_multiples(rising: Axis, level: Axis) -> int:
    """How many of the rising elements in a row never step onto a multiple of the level one."""
    return gcd(rising.contiguity, rising.divisibility, level.divisibility)


# Sources and casts


@_rule(tt.MakeRangeOp)
def _make_range(op: tt.MakeRangeOp) -> AxisInfo:
    start, end = op.start.value.data, op.end.value.data
    return from_axes([Axis(end - start, start & -start or 1 << 30)])


@_rule(ub.PoisonOp)
def _poison(op: ub.PoisonOp) -> AxisInfo:
    return from_axes(Axis(UNBOUNDED, UNBOUNDED, UNBOUNDED) for _ in extents(op.result.type))


@_rule(tt.LoadOp)
def _load(op: tt.LoadOp, *operands: AxisInfo) -> AxisInfo:
    """Equal pointers give equal values, where the mask and the value for masked ones are equal."""
    return _each_axis(lambda *axes: Axis(1, 1, gcd(*(a.constancy for a in axes))), *operands)


@_rule(arith.ExtSIOp, arith.ExtUIOp, arith.TruncIOp, ttg.ConvertLayoutOp)
def _cast(op: Operation, source: AxisInfo) -> AxisInfo:
    return source._replace(constant=None)


@_rule(UnrealizedConversionCastOp)
def _unrealized_cast(op: UnrealizedConversionCastOp, *sources: AxisInfo) -> AxisInfo:
    if len(sources) != 1:
        return unknown(op.outputs[0].type)
    return sources[0] if op.inputs[0].type == op.outputs[0].type else _cast(op, sources[0])


@_rule(tt.BitcastOp)
def _bitcast(op: tt.BitcastOp, source: AxisInfo) -> AxisInfo:
    """Pointers that were adjacent are no longer so once their elements have another size."""
    step = pointee_bytes(op.src.type)
    is_pointer = isinstance(element_of(op.src.type), tt.PointerType)
    if not is_pointer or step == pointee_bytes(op.result.type):
        return _cast(op, source)

    def cut(a: Axis) -> Axis:
        return Axis(1, gcd(a.divisibility, step), a.constancy) if a.contiguity > 1 else a

    return _each_axis(cut, source)


# Arithmetic


@_rule(arith.AddIOp, arith.SubIOp, tt.AddPtrOp)
def _sum(op: Operation, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    """A sum counts up where one term does and the other stands still."""
    subtracts = isinstance(op, arith.SubIOp)
    step = pointee_bytes(op.results[0].type) if isinstance(op, tt.AddPtrOp) else 1

    def rule(a: Axis, b: Axis) -> Axis:
        contiguity = gcd(a.contiguity, b.constancy)
        if not subtracts:
            contiguity = max(contiguity, gcd(a.constancy, b.contiguity))
        divisibility = gcd(a.divisibility, _product(b.divisibility, step))
        if a.contiguity > 1 and b.contiguity > 1:
            if not (subtracts and a.contiguity == b.contiguity):
                divisibility = gcd(divisibility, 2)
        elif a.contiguity > 1 or b.contiguity > 1:
            divisibility = gcd(divisibility, _product(contiguity, step))
        return Axis(contiguity, divisibility, gcd(a.constancy, b.constancy))

    return _each_axis(rule, lhs, rhs)


def _scaled(lhs: AxisInfo, rhs: AxisInfo, divisor: Callable[[Axis, Axis], int]) -> AxisInfo:
    """A result without contiguity, whose divisibility `divisor` gives."""
    return _each_axis(lambda a, b: Axis(1, divisor(a, b), gcd(a.constancy, b.constancy)), lhs, rhs)


def _unchanged(value: AxisInfo, neutral: AxisInfo) -> AxisInfo:
    """The result of an op whose other operand has no effect, as in `x * 1`."""
    return _each_axis(
        lambda a, b: a._replace(constancy=gcd(a.constancy, b.constancy)), value, neutral
    )


@_rule(arith.AndIOp, arith.OrIOp, arith.XOrIOp)
def _bitwise(op: Operation, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    return _scaled(lhs, rhs, lambda a, b: 1)


@_rule(arith.MulIOp)
def _multiply(op: arith.MulIOp, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    if 1 in (lhs.constant, rhs.constant):
        return _unchanged(lhs, rhs) if rhs.constant == 1 else _unchanged(rhs, lhs)
    return _scaled(lhs, rhs, lambda a, b: _product(a.common_divisor, b.common_divisor))


@_rule(arith.DivSIOp, arith.DivUIOp)
def _divide(op: Operation, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    """`[0, 1, 2, 3] / 2` is `[0, 0, 1, 1]`."""
    divisor, width = rhs.constant or 0, bit_width(op.results[0].type)
    divisor = abs(divisor) if isinstance(op, arith.DivSIOp) else unsigned(divisor, width)

    def rule(a: Axis, b: Axis, size: int) -> Axis:
        constancy = gcd(a.constancy, b.constancy)
        if a.contiguity == b.constancy == size:
            constancy = max(constancy, _run_between_multiples(a, b))
        if rhs.constant == 1:
            return a._replace(constancy=constancy)
        if lhs.constant == 0:
            return Axis(1, a.divisibility, constancy)
        left = a.common_divisor // divisor if divisor.bit_count() == 1 else 1
        return Axis(1, max(left, 1), constancy)

    return _each_sized_axis(rule, op, lhs, rhs)


@_rule(arith.RemSIOp, arith.RemUIOp)
def _remainder(op: Operation, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    """`[0, 1, 2, 3] % 2` is `[0, 1, 0, 1]`."""

    def rule(a: Axis, b: Axis, size: int) -> Axis:
        contiguity = _run_between_multiples(a, b) if a.contiguity == b.constancy == size else 1
        divisibility = gcd(a.divisibility, b.divisibility)
        if max(a.contiguity, b.contiguity) > contiguity:
            divisibility = gcd(divisibility, contiguity)
        return Axis(contiguity, divisibility, gcd(a.constancy, b.constancy))

    return _each_sized_axis(rule, op, lhs, rhs)


@_rule(arith.ShLIOp, arith.ShRSIOp, arith.ShRUIOp)
def _shift(op: Operation, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    amount, is_left = rhs.constant, isinstance(op, arith.ShLIOp)
    if amount == 0:
        return _unchanged(lhs, rhs)

    def divisor(a: Axis, b: Axis) -> int:
        if amount is None:
            return a.common_divisor if is_left else 1
        if not 0 < amount < bit_width(op.results[0].type):
            return 1
        if is_left:
            return _product(a.common_divisor, 1 << amount)
        return max(a.common_divisor >> amount, 1)

    return _scaled(lhs, rhs, divisor)


# Choices


@_rule(arith.CmpIOp)
def _compare(op: arith.CmpIOp, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    """`rising < level` changes only where the rising side reaches the level one."""
    order = op.relation[-2:]

    def rule(rising: Axis, level: Axis, size: int) -> Axis:
        constancy = gcd(rising.constancy, level.constancy)
        if order not in ("eq", "ne") and level.constancy == size:
            constancy = max(constancy, _run_between_multiples(rising, level))
        return Axis(1, 1, constancy)

    if not is_tensor(op.result.type):
        return unknown(op.result.type)
    return _each_sized_axis(rule, op, *((rhs, lhs) if order in ("gt", "le") else (lhs, rhs)))


@_rule(arith.MaxSIOp, arith.MaxUIOp, arith.MinSIOp, arith.MinUIOp)
def _extreme(op: Operation, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    return join(lhs, rhs)


@_rule(arith.SelectOp)
def _select(op: arith.SelectOp, condition: AxisInfo, lhs: AxisInfo, rhs: AxisInfo) -> AxisInfo:
    if condition.constant is not None:
        return lhs if condition.constant else rhs
    if op.condition.type == i1:
        return join(lhs, rhs)

    def rule(chooser: Axis, a: Axis, b: Axis) -> Axis:
        either = a.join(b)
        contiguity = gcd(either.contiguity, chooser.constancy)
        constancy = gcd(either.constancy, chooser.constancy)
        return Axis(contiguity, gcd(either.divisibility, contiguity), constancy)

    return _each_axis(rule, condition, lhs, rhs)


# Shapes


@_rule(tt.SplatOp)
def _splat(op: tt.SplatOp, source: AxisInfo) -> AxisInfo:
    return from_axes(Axis(1, source.divisibility[0], size) for size in extents(op.result.type))


@_rule(tt.ExpandDimsOp)
def _expand_dims(op: tt.ExpandDimsOp, source: AxisInfo) -> AxisInfo:
    axes = axes_of(source)
    axes.insert(op.axis.value.data, Axis(1, gcd(*(axis.common_divisor for axis in axes))))
    return from_axes(axes)


@_rule(tt.BroadcastOp)
def _broadcast(op: tt.BroadcastOp, source: AxisInfo) -> AxisInfo:
    sizes = zip(axes_of(source), extents(op.src.type), extents(op.result.type))
    return from_axes(Axis(1, a.divisibility, new) if old == 1 else a for a, old, new in sizes)


@_rule(tt.TransOp)
def _trans(op: tt.TransOp, source: AxisInfo) -> AxisInfo:
    axes = axes_of(source)
    return from_axes([axes[dim] for dim in ints_of(op.order)] or axes)


@_rule(tt.ReshapeOp)
def _reshape(op: tt.ReshapeOp, source: AxisInfo) -> AxisInfo:
    """A new dimension has the facts of the old one in which a step along it is taken."""
    axes, old, new = axes_of(source), extents(op.src.type), extents(op.result.type)
    common = max(axis.common_divisor for axis in axes)

    def rule(size: int, stride: int) -> Axis:
        dim = next((dim for dim in range(len(old)) if prod(old[dim + 1 :]) <= stride), 0)
        axis, step = axes[dim], stride // prod(old[dim + 1 :])
        if axis.contiguity > 1:
            run = min(axis.contiguity, size)
            divisor = axis.divisibility if run == axis.contiguity else min(axis.divisibility, run)
            return Axis(run, max(divisor, common)) if step == 1 else Axis(1, common)
        equal = axis.constancy
        # A run of equal elements that fills a dimension goes on into the next slower one.
        while dim > 0 and axes[dim].constancy == old[dim]:
            dim -= 1
            equal *= min(axes[dim].constancy, old[dim])
        return Axis(1, common, max(1, min(size, equal // step)) if step <= axis.constancy else 1)

    return from_axes(rule(size, prod(new[dim + 1 :])) for dim, size in enumerate(new))
