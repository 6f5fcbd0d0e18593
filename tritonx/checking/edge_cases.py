"""Lists the edge cases of a kernel: inputs that trials of ordinary sizes would rarely hit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from xdsl.ir import Operation

from tritonx.checking.bounds import bounds_in
from tritonx.checking.scales import Scales, scales_of
from tritonx.interpreter.machine import number
from tritonx.ir.internals import ops_under

_MOST_OF_A_KIND = 6
_MAX_PROGRAM_ID = 1 << 16
_MOST_TILES = 16
DISTANT_TILES = 4


class Integers(Enum):
    """What a scalar argument is, or what a buffer holds."""

    ZERO = auto()
    NEGATIVE = auto()
    LARGE = auto()
    ANY_BITS = auto()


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
    program_id: Mapping[int, int] = field(default_factory=dict)
    """By axis."""


def program_scales(function: Operation) -> dict[int, Scales]:
    """For each axis of the grid that the function asks about."""
    ids = [op for op in ops_under(function) if op.name == "tt.get_program_id"]
    return {
        axis: scales_of(*(op.results[0] for op in ids if number(op, "axis") == axis))
        for axis in sorted({number(op, "axis") for op in ids})
    }


def integer_edges(
    function: Operation, scalars: Mapping[int, Scales], buffers: Sequence[int]
) -> Iterator[Edge]:
    """`scalars` and `buffers` are the arguments whose integers may be chosen."""
    free = [index for index, scales in scalars.items() if not scales.assumed]
    choices: list[tuple[Sequence[int], Integers]] = []
    bounding: set[int] = set()
    for start, stop in dict.fromkeys(bounds_in(function)):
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


def program_edges(axes: Mapping[int, Scales]) -> list[Edge]:
    singled_out = dict.fromkeys(
        (axis, case)
        for axis, scales in axes.items()
        for case in (*scales.cases, *(first for first in scales.first_trips if first > 1))
        if 0 < case < _MAX_PROGRAM_ID
    )
    edges = [
        Edge(program_id={axis: case}, tiles=case + 1 if case < _MOST_TILES else 0)
        for axis, case in singled_out
    ]
    return edges[:_MOST_OF_A_KIND] + [Edge(distant=True, tiles=DISTANT_TILES)] * min(len(axes), 2)
