"""The facts about one value, how two sets of them merge, and the hints that state them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from math import gcd
from typing import NamedTuple

from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Attribute

from tritonx.dialects.tt.types import pointee_like
from tritonx.ir.constants import DenseAttr
from tritonx.ir.types import Shape, bit_width, is_tensor, shape_of

UNBOUNDED = 1 << 62
"""The divisibility of zero, and each fact about poison, which may be taken for any value."""

HINTS = ("tt.contiguity", "tt.divisibility", "tt.constancy")
"""The attributes, on an op or a function's argument, that overrule what is derived."""


class Axis(NamedTuple):
    """The facts of an `AxisInfo` for one dimension."""

    contiguity: int = 1
    divisibility: int = 1
    constancy: int = 1

    @property
    def common_divisor(self) -> int:
        """What is known to divide every element, and not only the first of each run."""
        return self.divisibility if self.contiguity == 1 else 1

    def join(self, other: Axis) -> Axis:
        """What holds for both."""
        contiguity = gcd(self.contiguity, other.contiguity)
        divisibility = gcd(self.divisibility, other.divisibility)
        lengths = self.contiguity, other.contiguity
        if lengths[0] != lengths[1] and UNBOUNDED not in lengths:
            # The longer runs are cut, and their pieces start wherever the cuts fall.
            divisibility = gcd(divisibility, contiguity)
        return Axis(contiguity, divisibility, gcd(self.constancy, other.constancy))


class AxisInfo(NamedTuple):
    """What is known of a value along each dimension. A scalar counts as a tensor of one element.

    `[[8, 9, 20, 21], [8, 9, 20, 21]]` has contiguity (1, 2), divisibility (1, 4) and
    constancy (2, 1). Each number is a lower bound, and 1 says nothing.
    """

    contiguity: tuple[int, ...]
    """The dimension divides into runs of this length, in which elements count up by one."""
    divisibility: tuple[int, ...]
    """This divides the first element of each such run. For pointers it counts bytes."""
    constancy: tuple[int, ...]
    """The dimension divides into runs of this length, in which elements are equal."""
    constant: int | None = None
    """The signed value of all elements, if they are one known integer."""


def axes_of(info: AxisInfo) -> list[Axis]:
    return list(map(Axis, info.contiguity, info.divisibility, info.constancy))


def from_axes(axes: Iterable[Axis], constant: int | None = None) -> AxisInfo:
    """What divides every element along one dimension does so along all."""
    axes = list(axes)
    contiguity, divisibility, constancy = zip(*axes)
    if len(axes) > 1:
        common = max(axis.common_divisor for axis in axes)
        divisibility = tuple(max(each, common) for each in divisibility)
    return AxisInfo(contiguity, divisibility, constancy, constant)


def join(first: AxisInfo, second: AxisInfo) -> AxisInfo:
    """What holds for a value that may be either."""
    if first == second:
        return first
    constant = first.constant if first.constant == second.constant else None
    return from_axes(map(Axis.join, axes_of(first), axes_of(second)), constant)


def without_runs(info: AxisInfo) -> AxisInfo:
    """The same facts, less those about elements that count up."""
    return from_axes(Axis(1, axis.common_divisor, axis.constancy) for axis in axes_of(info))


def extents(value_type: Attribute) -> Shape:
    """The size of each dimension that an `AxisInfo` describes."""
    return (shape_of(value_type) if is_tensor(value_type) else ()) or (1,)


def unknown(value_type: Attribute) -> AxisInfo:
    ones = (1,) * len(extents(value_type))
    return AxisInfo(ones, ones, ones)


def of_constant(number: int, value_type: Attribute) -> AxisInfo:
    divisor = min(number & -number, UNBOUNDED) or UNBOUNDED
    return from_axes((Axis(1, divisor, size) for size in extents(value_type)), number)


def pointee_bytes(pointers: Attribute) -> int:
    """The step between adjacent elements in memory. Those under a byte take a whole one."""
    return max(1, bit_width(pointee_like(pointers)) // 8)


def with_hints(info: AxisInfo, attributes: Mapping[str, Attribute]) -> AxisInfo:
    """Ignores a hint that does not give a positive number for each dimension."""
    if not attributes:
        return info
    rank = len(info.contiguity)
    facts = [_hint(attributes.get(name), rank) or derived for name, derived in zip(HINTS, info[:3])]
    return from_axes(map(Axis, *facts), info.constant)


def _hint(attribute: Attribute | None, rank: int) -> tuple[int, ...] | None:
    entries = (attribute,)
    if isinstance(attribute, DenseAttr):
        entries = attribute.elements * rank if attribute.splat is not None else attribute.elements
    numbers = tuple(each.value.data for each in entries if isinstance(each, IntegerAttr))
    return numbers if len(numbers) == rank and min(numbers) > 0 else None
