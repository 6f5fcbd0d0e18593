"""Makes up a kernel's inputs, so that loops make a few trips and masks are partly true."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import prod
from random import Random

import numpy as np
from xdsl.dialects.builtin import IndexType, IntegerAttr, IntegerType
from xdsl.ir import Attribute, BlockArgument, Operation

from tritonx.dialects import tt
from tritonx.dialects.tt import PointerType, TensorDescType
from tritonx.dialects.ttg.types import AsyncTokenType, MemDescType
from tritonx.interpreter.addresses import base_of
from tritonx.interpreter.aggregates import members_of
from tritonx.interpreter.arguments import name_of, scalar_argument
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.checker.edge_cases import (
    DISTANT_TILES,
    Edge,
    Integers,
    Target,
    integer_edges,
    program_scales,
)
from tritonx.interpreter.checker.scales import scales_of
from tritonx.interpreter.checker.seeded import ANY_BITS, Contents, Fill
from tritonx.interpreter.checker.sources import REDUCED_SPREAD, Kernel, Source, Use
from tritonx.interpreter.descriptors import Descriptor
from tritonx.interpreter.functions import entry_of
from tritonx.interpreter.machine import Value, attribute
from tritonx.interpreter.numbers import BOOL, dtype_of, is_floating, require_size, round_to, wrap
from tritonx.ir.types import element_of, is_float, shape_of

# Signed values tell most apart; the others keep logarithms, roots and exponentials finite.
_FLOAT_RANGES = ((-1.0, 1.0), (1 / 16, 1.0), (-1 / 8, 1 / 8), (-8.0, 8.0))
_SMALLEST_TILE = 16
_PLAIN_TRIALS = 2
"""The first trials leave out the odd cases: zeros, far programs, and mixed float ranges."""
_FAR_TRIALS = 6
"""From this trial on, sizes and program ids range widely, to reach what has not run yet."""
_EXPONENTS = (123, 8)
"""The first and the count of those that scale a block by 1/16 to 8."""
_ADDRESSES = Fill(0, 1, first=1 << 12, count=1 << 20, multiple=base_of(0))
"""For a table of pointers: aligned, and far from each other and from the arguments."""
_LARGE = 1 << 20
_MOST_TILES = 16
_MOST_MASKED_TILES = 1 << 14
"""For a size that bounds no loop, and so costs no time. More would overflow 32-bit offsets."""
_LAST_PROGRAM = ((1 << 31) - 5, (1 << 16) - 5, (1 << 16) - 5)
"""By axis, with room for a grid that is a little larger."""
_EDGE_FILLS = {
    Integers.ZERO: (0, 1),
    Integers.NEGATIVE: (-100, 100),
    Integers.LARGE: (_LARGE, _SMALLEST_TILE),
    Integers.ANY_BITS: (0, ANY_BITS),
}
_ORDINARY = Edge()
# Twice, since a mask may be all true in one trial.
_FLOAT_EDGES = [Edge(special_floats=True), *[Edge(nan_where_unread=True)] * 2]


@dataclass(frozen=True)
class Trial:
    arguments: list[Value]
    scalars: dict[str, int | float]
    """The arguments that a user could give, by name."""
    contents: Contents
    program_id: tuple[int, ...]
    grid: tuple[int, ...]
    nan_where_unread: bool

    def arguments_for(self, function: Operation) -> list[Value]:
        """A run may change the buffers that it is given, so each gets its own."""
        values = list(self.arguments)
        for index, type in enumerate(entry_of(function).arg_types):
            if isinstance(type, MemDescType):
                values[index] = Buffer.allocate(type)
                values[index].set(self.arguments[index])
        return values


class Trials:
    def __init__(self, kernel: Kernel, seed: int, given: Mapping[int, int | float]) -> None:
        self._kernel, self._seed, self._given = kernel, seed, given
        self._arguments = entry_of(kernel.function).args
        self._scales = [scales_of(argument) for argument in self._arguments]
        types = {id(r.type): r.type for op in kernel.ops for r in op.results}.values()
        sides = {side for type in types for side in shape_of(type) if side >= _SMALLEST_TILE}
        self._tiles = sorted(sides) or [_SMALLEST_TILE]
        self._shrink = 1
        self._fixed_fills = dict(_fixed_fills(kernel))
        self._axes = program_scales(kernel)
        self._types = [*types, *(argument.type for argument in self._arguments)]
        self.promises_range = any(self._hint(a, "tt.pointer_range") for a in self._arguments)
        """Whether offsets are said to fit in 32 bits, so that Triton may narrow them."""

    def edges(self) -> list[Edge]:
        """The edge cases that can matter to this function."""
        scalars = {
            argument.index: self._scales[argument.index]
            for argument in self._arguments
            if _has_scalar_integer(argument.type) and argument.index not in self._given
        }
        # A buffer of floats may be read through a pointer to integers.
        read_as_integers = any(_is_pointer(t) and _holds_integers(t) for t in self._types)
        buffers = [
            argument.index
            for argument in self._arguments
            if _is_buffer(argument.type) and (read_as_integers or _holds_integers(argument.type))
        ]
        edges = [*integer_edges(self._kernel, scalars, buffers)]
        edges += [Edge(distant=True, tiles=DISTANT_TILES)] * min(len(self._axes), 2)
        has_floats = any(is_float(_held_by(type)) for type in self._types)
        return edges + _FLOAT_EDGES * has_floats

    def shrink(self) -> None:
        """Makes later trials smaller, after one that took too long."""
        self._shrink *= 2

    def make(self, index: int, edge: Edge = _ORDINARY) -> Trial:
        random = Random(f"{self._seed}/{index}")
        # In all other respects an edge case is plain.
        stage = index if edge is _ORDINARY else 0
        plain = stage < _PLAIN_TRIALS
        floats = _FLOAT_RANGES[index % len(_FLOAT_RANGES)]
        mixed = stage >= len(_FLOAT_RANGES) and random.random() < 0.5
        fills = [
            self._fill(random, random.choice(_FLOAT_RANGES) if mixed else floats, argument, plain)
            for argument in (*self._arguments, None)
        ]
        for position, kind in edge.integers.items():
            first, count = _EDGE_FILLS[kind]
            fills[position] = replace(fills[position], first=first, count=count, rising=False)
        for source, target in edge.values.items():
            if source.is_argument:
                fills[source.number] = _fill_near(fills[source.number], source.use, target)
        if edge.special_floats:
            fills = [replace(fill, special=True) for fill in fills]
        for position, fill in self._fixed_fills.items():
            fills[position] = replace(fill, low=floats[0], high=floats[1])
        contents = Contents(random.getrandbits(63), fills)
        values = [self._value(random, a, a.type, contents, stage, edge) for a in self._arguments]
        for position, number in self._given.items():
            values[position] = scalar_argument(self._arguments[position], number)
        scalars = {
            name_of(argument): value.item()
            for argument, value in zip(self._arguments, values)
            if isinstance(value, np.generic) and not _is_pointer(argument.type)
        }
        program_id = tuple(self._program(random, axis, stage, edge) for axis in range(3))
        grid = tuple(_program_count(random, *each, edge) for each in enumerate(program_id))
        return Trial(values, scalars, contents, program_id, grid, edge.nan_where_unread)

    def _program(self, random: Random, axis: int, stage: int, edge: Edge) -> int:
        if (wanted := edge.values.get(Source(Use.PROGRAM_ID, axis))) is not None:
            return min(max(wanted.whole(), 0), _LAST_PROGRAM[axis])
        if edge.distant and axis in self._axes:
            if divisors := [each for each in self._axes[axis].divisors if each < _LARGE]:
                return random.randrange(max(divisors), 3 * max(divisors))
            row = random.randint(1, 2) if self._axes[axis].divided else 0
            return row * DISTANT_TILES + random.randrange(2, DISTANT_TILES)
        plain = stage < _PLAIN_TRIALS
        reaches = (stage,) if plain else (0, 1, 3) if stage < _FAR_TRIALS else (0, 0, 1, 7, 31)
        return random.randint(0, random.choice(reaches))

    def _fill(
        self,
        random: Random,
        floats: tuple[float, float],
        argument: BlockArgument | None,
        plain: bool,
    ) -> Fill:
        tile = max(random.choice(self._tiles) // self._shrink, 2)
        held = None if argument is None else _held_by(argument.type)
        if getattr(held, "bitwidth", None) == 8:
            # Flags, packed data, or the exponents that scale a block.
            integers = [(0, 2), (-128, 256), _EXPONENTS, (0, 16)]
        else:
            # Flags and block numbers, indices and lengths, and offsets.
            integers = [(0, 2), (0, 4), (0, tile), (1, 2 * tile), (0, tile, True)]
            integers += [] if plain else [(-2, 8), (0, 2, True), (0, 1)]
        return Fill(*floats, *random.choice(integers))

    def _value(
        self,
        random: Random,
        argument: BlockArgument,
        type: Attribute,
        contents: Contents,
        stage: int,
        edge: Edge,
    ) -> Value:
        base = base_of(argument.index)
        most_tiles = _MOST_TILES if self._scales[argument.index].trips else _MOST_MASKED_TILES
        tiles = _tiles_spanned(edge, most_tiles)
        wanted = _wanted_of(argument, edge)
        if (members := members_of(type)) is not None:
            return tuple(self._value(random, argument, m, contents, stage, edge) for m in members)
        if isinstance(type, AsyncTokenType):
            return None
        if isinstance(type, TensorDescType):
            tiles = max(tiles, _MOST_TILES if edge.values else 0)
            shape = tuple(max(n, 8) * (4 * tiles + random.randint(3, 11)) // 4 for n in type.shape)
            return Descriptor(base, shape, tuple(prod(shape[i + 1 :]) for i in range(len(shape))))
        shape = type.shape if isinstance(type, MemDescType) else shape_of(type)
        dtype = dtype_of(type.element_type if isinstance(type, MemDescType) else type)
        require_size(*shape)
        if _is_pointer(type):
            size = dtype_of(_held_by(type)).itemsize
            return (base + size * np.arange(prod(shape))).reshape(shape)[()]
        if shape or is_floating(dtype):
            start = base + dtype.itemsize * random.getrandbits(24)
            values = contents.at(start + dtype.itemsize * np.arange(prod(shape)), dtype)
            return (
                values.reshape(shape)[()]
                if shape or wanted is None
                else round_to(np.float64(wanted.number), dtype)[()]
            )
        if dtype == BOOL:
            return np.bool_(random.getrandbits(1))
        multiple = max(self._hint(argument, "tt.divisibility"), 1)
        size = self._integer(random, argument, stage, tiles)
        kind = edge.integers.get(argument.index)
        if kind is Integers.LARGE:
            size = min(_LARGE, 1 << (8 * dtype.itemsize - 2))
        size = (wanted or Target(size)).whole(multiple)
        size = 0 if kind is Integers.ZERO else -size if kind is Integers.NEGATIVE else size
        return wrap(np.uint64(size % (1 << 64)), dtype)

    def _integer(self, random: Random, argument: BlockArgument, stage: int, tiles: int) -> int:
        scales, plain = self._scales[argument.index], stage < _PLAIN_TRIALS
        if tiles and (units := scales.tiles or ([] if scales.trips else scales.divisors)):
            return int(max(units) * (tiles - random.random() / 2))
        if not plain and random.random() < 0.2:
            small = random.choice([0, 1, 2, 3])
            return max(small, 1) if scales.assumed else small
        if scales.trips and (plain or not scales.tiles or random.random() < 0.7):
            unit = min(scales.trips) if random.random() < 0.7 else random.choice(scales.trips)
            size = unit * random.uniform(1.1, 3)
        elif scales.tiles:
            size = random.choice(scales.tiles) * random.uniform(
                0.4, 1 if random.random() < 0.4 else 3
            )
        elif plain or random.random() < 0.5:
            size = random.choice(self._tiles) * random.uniform(1, 3)
        else:
            size = random.uniform(1, 8)
        if stage >= _FAR_TRIALS:
            size *= random.choice((1, 1, 4, 16))
        return int(size) // self._shrink + 1

    def _hint(self, argument: BlockArgument, name: str) -> int:
        attributes = attribute(self._kernel.function, "arg_attrs")
        hint = attributes and attributes.data[argument.index].data.get(name)
        return hint.value.data if isinstance(hint, IntegerAttr) else 0


def _fixed_fills(kernel: Kernel) -> Iterator[tuple[int, Fill]]:
    """The buffers whose integers make sense only in one range, which no edge case changes."""
    for op in kernel.ops:
        if isinstance(op, tt.DotScaledOp):
            # Without the hardware for this op, Triton scales in 16 bits, which would overflow.
            for scales in filter(None, (op.a_scale, op.b_scale)):
                yield from (
                    (index, Fill(0, 1, *_EXPONENTS)) for index in kernel.arguments_of(scales)
                )
        elif isinstance(op, tt.IntToPtrOp) and isinstance(op.src.owner, tt.LoadOp):
            yield from ((index, _ADDRESSES) for index in kernel.arguments_of(op.src))


def _program_count(random: Random, axis: int, program_id: int, edge: Edge) -> int:
    count = program_id + random.randint(1, 3)
    if wanted := edge.values.get(Source(Use.PROGRAM_COUNT, axis)):
        return max(min(wanted.whole(), _LAST_PROGRAM[axis]), program_id + 1)
    return count


def _wanted_of(argument: BlockArgument, edge: Edge) -> Target | None:
    wanted = (t for s, t in edge.values.items() if s.is_argument and s.number == argument.index)
    return next(wanted, None)


def _tiles_spanned(edge: Edge, most: int) -> int:
    """Sizes grow to reach a program that the edge case picks, unless it is too far off."""
    ids = [target.whole() for (use, _), target in edge.values.items() if use is Use.PROGRAM_ID]
    return max(ids) + 1 if 0 < max(ids, default=0) < most else edge.tiles


def _fill_near(fill: Fill, use: Use, target: Target) -> Fill:
    number, whole = target.number, target.whole()
    if use is Use.TENSOR:
        return replace(fill, threshold=number, rising=False)
    if use is Use.SUBTRACTED:
        return replace(fill, first=0, count=max(whole, 1), rising=True)
    low = number * (1 - REDUCED_SPREAD) if use is Use.REDUCED else number
    return Fill(low, number, whole, 1)


def _is_pointer(type: Attribute) -> bool:
    return isinstance(element_of(type), PointerType)


def _is_buffer(type: Attribute) -> bool:
    """Whether an argument's numbers come from `Contents`."""
    if (members := members_of(type)) is not None:
        return any(map(_is_buffer, members))
    return _held_by(type) is not type


def _has_scalar_integer(type: Attribute) -> bool:
    if (members := members_of(type)) is not None:
        return any(map(_has_scalar_integer, members))
    return isinstance(type, IntegerType | IndexType) and dtype_of(type) != BOOL


def _holds_integers(type: Attribute) -> bool:
    return isinstance(_held_by(type), IntegerType)


def _held_by(type: Attribute) -> Attribute:
    element = type.element_type if isinstance(type, MemDescType) else element_of(type)
    if isinstance(element, TensorDescType):
        return element.element_type
    return element.pointee if isinstance(element, PointerType) else element
