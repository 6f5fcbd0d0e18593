"""Lists the edge cases of a kernel: inputs that trials of ordinary sizes would rarely hit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from math import ceil, floor, isnan
from typing import NamedTuple

from tritonx.dialects import scf, tt
from tritonx.interpreter.checker.scales import Scales, scales_of
from tritonx.interpreter.checker.sources import Kernel, Source, loops_in

_MOST_OF_A_KIND = 6
_HUGE = 1 << 62
DISTANT_TILES = 4


class Integers(Enum):
    """What a scalar argument is, or what a buffer holds."""

    ZERO = auto()
    NEGATIVE = auto()
    LARGE = auto()
    ANY_BITS = auto()


class Target(NamedTuple):
    """A number that an input takes, as nearly as its type and its divisibility allow."""

    number: float
    rounds_down: bool = False

    def whole(self, multiple: int = 1) -> int:
        number = 0 if isnan(self.number) else min(max(self.number, -_HUGE), _HUGE)
        return (floor if self.rounds_down else ceil)(number / multiple) * multiple


@dataclass(frozen=True)
class Edge:
    """How a trial departs from an ordinary one. It changes little, so that stores still run."""

    integers: Mapping[int, Integers] = field(default_factory=dict)
    """By argument."""
    special_floats: bool = False
    nan_where_unread: bool = False
    """Whether the floats that the first module does not load are NaN, which no zero cancels."""
    distant: bool = False
    """Whether the program lies a few tiles from the first."""
    tiles: int = 0
    """How many tiles the sizes span, so that they reach the program. 0 leaves them as they are."""
    values: Mapping[Source, Target] = field(default_factory=dict)


def program_scales(kernel: Kernel) -> dict[int, Scales]:
    """For each axis of the grid that the kernel asks about."""
    ids = [op for op in kernel.ops if isinstance(op, tt.GetProgramIdOp)]
    return {
        axis: scales_of(*(op.results[0] for op in ids if op.axis.value.data == axis))
        for axis in sorted({op.axis.value.data for op in ids})
    }


def _bounds_in(kernel: Kernel) -> Iterator[tuple[frozenset[int], frozenset[int]]]:
    """The arguments that each loop's two ends are computed from."""
    for op, _, limit in loops_in(kernel):
        start = kernel.arguments_of(op.lower_bound) if isinstance(op, scf.ForOp) else frozenset()
        yield start, kernel.arguments_of(limit)


def integer_edges(
    kernel: Kernel, scalars: Mapping[int, Scales], buffers: Sequence[int]
) -> Iterator[Edge]:
    """`scalars` and `buffers` are the arguments whose integers may be chosen."""
    free = [index for index, scales in scalars.items() if not scales.assumed]
    choices: list[tuple[Sequence[int], Integers]] = []
    bounding: set[int] = set()
    for start, stop in dict.fromkeys(_bounds_in(kernel)):
        bounding |= start | stop
        # One loop at a time: an outer loop without trips would hide an inner one.
        if stops := [index for index in (*free, *buffers) if index in stop]:
            choices.append((stops, Integers.ZERO))
        elif starts := [index for index in (*free, *buffers) if index in start]:
            choices.append((starts, Integers.LARGE))
    choices = _distinct(choices)[:_MOST_OF_A_KIND]

    # A negative size usually turns every store off, so the sizes get a trial to themselves.
    sizes = [index for index in free if index in bounding or scalars[index].tiles]
    others = [index for index in free if index not in sizes]
    data = [index for index in buffers if index not in bounding]
    choices += [(group, Integers.NEGATIVE) for group in (others, others[::2], sizes, buffers)]
    choices.append((data, Integers.ANY_BITS))
    return (Edge(dict.fromkeys(group, kind)) for group, kind in _distinct(choices))


def _distinct(
    choices: Sequence[tuple[Sequence[int], Integers]],
) -> list[tuple[Sequence[int], Integers]]:
    return list(dict.fromkeys((tuple(group), kind) for group, kind in choices if group))
