"""Lists the edge cases of a kernel: inputs that trials of ordinary sizes would rarely hit."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from math import ceil, floor, inf, isnan, lcm
from random import Random
from typing import Any, NamedTuple

from xdsl.dialects.builtin import IndexType, IntegerType, i1
from xdsl.ir import Attribute, Operation

from tritonx.analysis.axis_info.lattice import HINTS, unknown, with_hints
from tritonx.dialects import scf, tt
from tritonx.dialects.dots import DOTS
from tritonx.dialects.functions import parameters_of
from tritonx.interpreter.aggregates import members_of
from tritonx.interpreter.arguments import held_by, is_pointer, name_of
from tritonx.interpreter.checker.scales import scales_of
from tritonx.interpreter.checker.seeded import Floats, Plateau
from tritonx.interpreter.checker.sources import Kernel, Source, Use, loops_in
from tritonx.interpreter.checker.unspecified import reducing_backwards, with_junk
from tritonx.interpreter.machine import Overrides
from tritonx.ir.types import element_count, is_float, shape_of

MOST_OF_A_KIND = 6
"""How many loops, or buffers, get an edge case to themselves."""
_HUGE = 1 << 62
DISTANT_TILES = 4
"""The sizes span this many tiles for a distant program, which is in the third or the fourth."""
_LARGE_GRID_TILES = 11
"""Along each side. A matrix product orders its tiles in groups of 8 rows, and this makes two."""
_FAR_PROGRAMS = (40_000, 900_000, 5_000_000)
"""Their offsets pass 2^31 at a stride of 2^16, stay below it in tiles of 1,024, and pass 2^32."""
_ONE_VALUE = 0.75
"""Every type holds it and its small multiples, so a variance comes out as exactly 0."""


class Integers(Enum):
    """What a scalar argument is, or what a buffer holds."""

    ZERO = auto()
    NEGATIVE = auto()
    LARGE = auto()
    ANY_BITS = auto()
    WIDE = auto()
    """So large that a product of two needs 64 bits."""
    HUGE = auto()
    """Near the limit of 32 bits, or past it if the type allows."""
    COUNTING = auto()


class Target(NamedTuple):
    """A number that an input takes, as nearly as its type and its divisibility allow."""

    number: float
    rounds_down: bool = False

    def whole(self, multiple: int = 1) -> int:
        number = 0 if isnan(self.number) else min(max(self.number, -_HUGE), _HUGE)
        return (floor if self.rounds_down else ceil)(number / multiple) * multiple


@dataclass(frozen=True)
class Edge:
    """How a trial departs from an ordinary one. It changes little, so that stores still run.

    The keys that are numbers are the positions of arguments.
    """

    description: str = ""
    """For the user, if the scalar arguments do not show what is unusual."""
    integers: Mapping[int, Integers] = field(default_factory=dict)
    multiples: Mapping[int, int] = field(default_factory=dict)
    values: Mapping[Source, Target] = field(default_factory=dict)
    floats: Floats | None = None
    plateaus: Mapping[int, Plateau] = field(default_factory=dict)
    nan_where_unread: bool = False
    """Whether the floats that the first module does not load are NaN, which no zero cancels."""
    distant: bool = False
    """Whether the program lies a few tiles from the first."""
    last_tiles: bool = False
    """Whether it is among the last that the sizes reach."""
    tiles: int = 0
    """How many tiles the sizes span, so that they reach the program. 0 leaves them as they are."""
    misaligned: bool = False
    aliases: Mapping[int, int] = field(default_factory=dict)
    variation: Callable[[Kernel], Overrides] | None = None
    is_rough: bool = False
    """Whether rounding errors can grow beyond any tolerance."""
    is_extreme: bool = False
    """Whether the first module may not be meant for such sizes, which an overflow would show."""

    def __or__(self, other: "Edge") -> "Edge":
        """Both at once. Where both give one argument a value, that of `other` counts."""

        def both(ours: Any, theirs: Any) -> Any:
            if isinstance(ours, str):
                return " and ".join(filter(None, (ours, theirs)))
            return ours | theirs if isinstance(ours, dict) else ours or theirs

        return Edge(*map(both, vars(self).values(), vars(other).values()))


class EdgeCases:
    """Those that can matter to one kernel, if the arguments in `given` are fixed."""

    def __init__(self, kernel: Kernel, given: Collection[int], seed: int) -> None:
        self.kernel, self._seed = kernel, seed
        self.arguments = parameters_of(kernel.function)
        self.scales = [scales_of(argument) for argument in self.arguments]
        ids = [op for op in kernel.ops if isinstance(op, tt.GetProgramIdOp)]
        self.axes = {
            axis: scales_of(*(op.results[0] for op in ids if op.axis.value.data == axis))
            for axis in sorted({op.axis.value.data for op in ids})
        }
        results = {id(r.type): r.type for op in kernel.ops for r in op.results}.values()
        self.types = [*results, *(argument.type for argument in self.arguments)]
        self._scalars = [
            each.index
            for each in self.arguments
            if _has_part(each.type, _is_scalar_integer) and each.index not in given
        ]
        # A buffer of floats may be read through a pointer to integers.
        read_as_integers = any(is_pointer(type) and _holds_integers(type) for type in self.types)
        buffers = [each for each in self.arguments if _has_part(each.type, _is_buffer)]
        self._buffers = [b.index for b in buffers if read_as_integers or _holds_integers(b.type)]
        self._float_buffers = [each.index for each in buffers if is_float(held_by(each.type))]
        self._has_floats = any(is_float(held_by(type)) for type in self.types)
        self._bounds = dict.fromkeys(_bounds_in(kernel))
        self._bounding = {index for start, stop in self._bounds for index in start | stop}

    def common(self) -> list[Edge]:
        edges = [*self._of_integers(), *self._keeping_hints()]
        edges += [Edge(distant=True, tiles=DISTANT_TILES)] * min(len(self.axes), 2)
        if self._has_floats:
            unread = Edge("floats that BEFORE does not load are NaN", nan_where_unread=True)
            # Twice, since a mask may be all true in one trial.
            edges += [Edge(Floats.SPECIAL.value, floats=Floats.SPECIAL), unread, unread]
            edges += self._plateaus(self._float_buffers, (0, -inf, _ONE_VALUE))
        return [*edges, *[Edge("undefined values are not 0", variation=with_junk)] * 2]

    def of_floats(self, has_tolerance: bool) -> Iterator[Edge]:
        # Sums of huge floats overflow in one order and not in another.
        kinds = [Floats.LARGE, Floats.SUBNORMAL, *[Floats.HUGE] * (not has_tolerance)]
        yield from (Edge(k.value, floats=k, is_rough=True) for k in kinds if self._has_floats)
        loads = [op for op in self.kernel.ops if isinstance(op, tt.LoadOp | tt.DescriptorLoadOp)]
        if tile := max((op.result.type for op in loads), key=element_count, default=None):
            for length in dict.fromkeys((*shape_of(tile)[-1:], element_count(tile))):
                yield from self._plateaus(self._float_buffers, (0, -inf), length)
        read = {index for op in loads for index in self.kernel.arguments_of(op.result)}
        inputs = [index for index in self._float_buffers if index in read]
        for index in inputs[:MOST_OF_A_KIND] if inputs[1:] else ():
            yield from self._plateaus([index], (0, -inf))

    def of_addresses(self, reordered: Iterable[tuple[int, int]]) -> Iterator[Edge]:
        """Pointers that overlap or are not aligned, large grids and sizes, and then mixtures."""
        pointers = [each for each in self.arguments if isinstance(each.type, tt.PointerType)]
        by_index = {pointer.index: pointer for pointer in pointers}
        prefetched = {i for op in self.kernel.ops for i in self._prefetched_by(op)}
        for read, written in [*reordered]:
            first, second = by_index.get(read), by_index.get(written)
            if first and second and first.type == second.type and read not in prefetched:
                words = f"{name_of(first)} and {name_of(second)} are the same tensor"
                yield Edge(words, aliases={read: written})
        if pointers:
            yield Edge("pointers are aligned only as far as BEFORE's hints say", misaligned=True)
        yield from [Edge(last_tiles=True, tiles=_LARGE_GRID_TILES)] * min(len(self.axes), 2)
        yield from self._of_large_sizes()
        edges, random = self.common(), Random(self._seed)
        edges = [edge for edge in edges if edge.integers or edge.distant or edge.floats]
        for _ in range(min(len(edges) - 1, MOST_OF_A_KIND // 2)):
            first, second = random.sample(edges, 2)
            yield first | second

    def _plateaus(
        self, buffers: Sequence[int], values: Sequence[float], *length: int
    ) -> list[Edge]:
        where = "memory" if buffers[1:] else name_of(self.arguments[buffers[0]]) if buffers else ""
        which = f"every other run of {length[0]} floats" if length else "every float"
        edges = [
            Edge(
                f"{which} in {where} is {value}",
                plateaus=dict.fromkeys(buffers, Plateau(value, *length)),
                is_rough=value == _ONE_VALUE,
            )
            for value in values
        ]
        if _ONE_VALUE in values and reducing_backwards(self.kernel):
            # All elements tie, so an argmax shows whether it depends on their order.
            edges[-1] |= Edge("reductions run backwards", variation=reducing_backwards)
        return edges if buffers else []

    def _of_integers(self) -> Iterator[Edge]:
        free = [index for index in self._scalars if not self.scales[index].assumed]
        choices: list[tuple[Sequence[int], Integers]] = []
        for start, stop in self._bounds:
            # One loop at a time: an outer loop without trips would hide an inner one.
            if stops := [index for index in (*free, *self._buffers) if index in stop]:
                choices.append((stops, Integers.ZERO))
            elif starts := [index for index in (*free, *self._buffers) if index in start]:
                choices.append((starts, Integers.LARGE))
        choices = _distinct(choices)[:MOST_OF_A_KIND]

        # A negative size usually turns every store off, so the sizes get a trial to themselves.
        sizes = [index for index in free if index in self._bounding or self.scales[index].tiles]
        others = [index for index in free if index not in sizes]
        data = [index for index in self._buffers if index not in self._bounding]
        groups = (others, others[::2], sizes, self._buffers)
        choices += [*((group, Integers.NEGATIVE) for group in groups), (data, Integers.ANY_BITS)]
        return (Edge(integers=dict.fromkeys(group, kind)) for group, kind in _distinct(choices))

    def _of_large_sizes(self) -> Iterator[Edge]:
        free = [index for index in self._scalars if index not in self._bounding]
        sizes = {index: Integers.HUGE for index in free if self.scales[index].tiles}
        wide, huge = (dict.fromkeys(free, kind) for kind in (Integers.WIDE, Integers.HUGE))
        yield from (Edge(integers=each, is_extreme=True) for each in (wide, huge) if free)
        for program, integers in zip(
            _FAR_PROGRAMS if self.axes else (), (wide | sizes, sizes, sizes)
        ):
            values = {Source(Use.PROGRAM_ID, min(self.axes)): Target(program)}
            yield Edge(integers=integers, values=values, is_extreme=True)

    def _keeping_hints(self) -> list[Edge]:
        """Inputs for which hints such as `tl.multiple_of(tl.load(offsets), 16)` are true."""
        integers: dict[int, Integers] = {}
        multiples: dict[int, int] = {}
        for op in self.kernel.ops:
            if not op.results or op.attributes.keys().isdisjoint(HINTS):
                continue
            runs, divisor, equal = map(
                max, with_hints(unknown(op.results[0].type), op.attributes)[:3]
            )
            sources = self.kernel.backward_slice(op.results, whole=False)
            for index in (each.index for each in self.arguments if each in sources):
                if index in self._buffers and runs * equal > 1:
                    integers[index] = Integers.COUNTING if runs > 1 else Integers.ZERO
                elif index in self._buffers or index in self._scalars:
                    multiples[index] = lcm(multiples.get(index, 1), runs, divisor, equal)
        return [Edge(integers=integers, multiples=multiples)] * 2 if integers or multiples else []

    def _prefetched_by(self, op: Operation) -> Iterator[int]:
        """The pipeliner moves a loop's loads above its stores, so these may not overlap those."""
        if isinstance(op, scf.ForOp) and (
            "tt.num_stages" in op.attributes or any(inner.name in DOTS for inner in op.walk())
        ):
            for load in (inner for inner in op.walk() if isinstance(inner, tt.LoadOp)):
                yield from self.kernel.arguments_of(load.ptr)


def _bounds_in(kernel: Kernel) -> Iterator[tuple[frozenset[int], frozenset[int]]]:
    """The arguments that each loop's two ends are computed from."""
    for op, _, limit in loops_in(kernel):
        start = kernel.arguments_of(op.lower_bound) if isinstance(op, scf.ForOp) else frozenset()
        yield start, kernel.arguments_of(limit)


def _distinct(
    choices: Sequence[tuple[Sequence[int], Integers]],
) -> list[tuple[Sequence[int], Integers]]:
    return list(dict.fromkeys((tuple(group), kind) for group, kind in choices if group))


def _has_part(type: Attribute, test: Callable[[Attribute], bool]) -> bool:
    """Looks into LLVM's aggregates."""
    members = members_of(type)
    return test(type) if members is None else any(_has_part(each, test) for each in members)


def _is_buffer(type: Attribute) -> bool:
    """Whether an argument's numbers come from `Contents`."""
    return held_by(type) is not type


def _is_scalar_integer(type: Attribute) -> bool:
    return isinstance(type, IntegerType | IndexType) and type != i1


def _holds_integers(type: Attribute) -> bool:
    return isinstance(held_by(type), IntegerType)
