"""Makes up a kernel's inputs, so that loops make a few trips and masks are partly true."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from math import lcm, prod
from random import Random

import numpy as np
from xdsl.ir import Attribute, BlockArgument, Operation

from tritonx.dialects import tt
from tritonx.dialects.tt import TensorDescType
from tritonx.dialects.ttg.types import AsyncTokenType, MemDescType
from tritonx.interpreter.addresses import base_of
from tritonx.interpreter.aggregates import members_of
from tritonx.interpreter.arguments import held_by, hint_on, is_pointer, name_of, scalar_argument
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.checker.edge_cases import DISTANT_TILES, Edge, EdgeCases, Integers, Target
from tritonx.interpreter.checker.seeded import ANY_BITS, Contents, Fill
from tritonx.interpreter.checker.sources import REDUCED_SPREAD, Kernel, Source, Use
from tritonx.interpreter.descriptors import Descriptor
from tritonx.interpreter.functions import entry_of
from tritonx.interpreter.machine import Value
from tritonx.interpreter.numbers import BOOL, dtype_of, is_floating, require_size, round_to, wrap
from tritonx.ir.types import shape_of

# Signed values tell most apart; the others keep logarithms, roots and exponentials finite.
_FLOAT_RANGES = ((-1.0, 1.0), (1 / 16, 1.0), (-1 / 8, 1 / 8), (-8.0, 8.0))
_SMALLEST_TILE = 16
"""In elements. A shorter side of a tensor says nothing about the sizes that a kernel is for."""
_PLAIN_TRIALS = 2
"""The first trials leave out the odd cases: zeros, far programs, and mixed float ranges."""
_FAR_TRIALS = 6
"""From this trial on, sizes and program ids range widely, to reach what has not run yet."""
_EXPONENTS = (123, 8)
"""The first and the count of those that scale a block by 1/16 to 8."""
_ADDRESSES = Fill(0, 1, first=1 << 12, count=1 << 20, multiple=base_of(0))
"""For a table of pointers: aligned, and far from each other and from the arguments."""
_LARGE = 1 << 20
_LARGE_SIZES = {Integers.WIDE: 1 << 16, Integers.LARGE: _LARGE, Integers.HUGE: 1 << 34}
_MOST_TILES = 16
"""How many tiles a size that bounds a loop may span, to reach some program."""
_MOST_MASKED_TILES = 1 << 14
"""For a size that bounds no loop, and so costs no time. More would overflow 32-bit offsets."""
_LAST_PROGRAM = ((1 << 31) - 5, (1 << 16) - 5, (1 << 16) - 5)
"""By axis, with room for a grid that is a little larger."""
_EDGE_FILLS = {
    Integers.ZERO: (0, 1, False),
    Integers.NEGATIVE: (-100, 100, False),
    Integers.LARGE: (_LARGE, _SMALLEST_TILE, False),
    Integers.ANY_BITS: (0, ANY_BITS, False),
    Integers.COUNTING: (0, 1, True),
}
"""The `first`, `count` and `rising` of a `Fill`."""
ORDINARY = Edge()


@dataclass(frozen=True)
class Trial:
    arguments: list[Value]
    scalars: dict[str, int | float]
    """The arguments that a user could give, by name."""
    contents: Contents
    program_id: tuple[int, ...]
    grid: tuple[int, ...]
    edge: Edge
    promises_range: bool
    """Whether offsets are said to fit in 32 bits, so that Triton may narrow them."""

    def arguments_for(self, function: Operation) -> list[Value]:
        """A run may change the buffers that it is given, so each gets its own."""
        values = list(self.arguments)
        for index, type in enumerate(entry_of(function).arg_types):
            if isinstance(type, MemDescType):
                values[index] = Buffer.allocate(type)
                values[index].set(self.arguments[index])
        return values


class Trials:
    def __init__(self, cases: EdgeCases, given: Mapping[int, int | float], seed: int) -> None:
        self._seed, self._given = seed, given
        self._arguments, self._scales, self._axes = cases.arguments, cases.scales, cases.axes
        sides = {side for type in cases.types for side in shape_of(type) if side >= _SMALLEST_TILE}
        self._tiles = sorted(sides) or [_SMALLEST_TILE]
        self._shrink = 1
        self._fixed_fills = dict(_fixed_fills(cases.kernel))
        self._promises_range = any(hint_on(each, "tt.pointer_range") for each in self._arguments)

    def shrink(self) -> None:
        """Makes later trials smaller, after one that took too long."""
        self._shrink *= 2

    def make(self, index: int, edge: Edge = ORDINARY) -> Trial:
        random = Random(f"{self._seed}/{index}")
        # In all other respects an edge case is plain.
        stage = index if edge is ORDINARY else 0
        plain = stage < _PLAIN_TRIALS
        floats = _FLOAT_RANGES[index % len(_FLOAT_RANGES)]
        mixed = stage >= len(_FLOAT_RANGES) and random.random() < 0.5
        fills = [
            self._fill(random, random.choice(_FLOAT_RANGES) if mixed else floats, argument, plain)
            for argument in (*self._arguments, None)
        ]
        for position, kind in edge.integers.items():
            first, count, rising = _EDGE_FILLS.get(kind, _EDGE_FILLS[Integers.LARGE])
            fills[position] = replace(fills[position], first=first, count=count, rising=rising)
        for position, multiple in edge.multiples.items():
            fills[position] = replace(fills[position], multiple=multiple)
        for source, target in edge.values.items():
            if source.is_argument:
                fills[source.number] = _fill_near(fills[source.number], source.use, target)
        for position, plateau in edge.plateaus.items():
            fills[position] = replace(fills[position], plateau=plateau)
        if edge.floats:
            fills = [replace(fill, floats=edge.floats) for fill in fills]
        for position, fill in self._fixed_fills.items():
            fills[position] = replace(fill, low=floats[0], high=floats[1])
        contents = Contents(random.getrandbits(63), fills)
        values = [self._value(random, a, a.type, contents, stage, edge) for a in self._arguments]
        for position, number in self._given.items():
            values[position] = scalar_argument(self._arguments[position], number)
        for position, other in edge.aliases.items():
            values[position] = values[other]
        scalars = {
            name_of(argument): value.item()
            for argument, value in zip(self._arguments, values)
            if isinstance(value, np.generic) and not is_pointer(argument.type)
        }
        program_id = tuple(self._program(random, axis, stage, edge) for axis in range(3))
        grid = tuple(_program_count(random, *each, edge) for each in enumerate(program_id))
        return Trial(values, scalars, contents, program_id, grid, edge, self._promises_range)

    def _program(self, random: Random, axis: int, stage: int, edge: Edge) -> int:
        if (wanted := edge.values.get(Source(Use.PROGRAM_ID, axis))) is not None:
            return min(max(wanted.whole(), 0), _LAST_PROGRAM[axis])
        if edge.last_tiles and axis in self._axes:
            count = edge.tiles ** (2 if self._axes[axis].divided else 1)
            return random.randrange(count * 3 // 4, count)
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
        held = None if argument is None else held_by(argument.type)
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
        if is_pointer(type):
            size = dtype_of(held_by(type)).itemsize
            if edge.misaligned:
                base += max(size, hint_on(argument, "tt.divisibility"))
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
        multiple = lcm(
            hint_on(argument, "tt.divisibility") or 1, edge.multiples.get(argument.index, 1)
        )
        size = self._integer(random, argument, stage, tiles)
        kind = edge.integers.get(argument.index)
        if kind in _LARGE_SIZES:
            size = min(_LARGE_SIZES[kind], 1 << (8 * dtype.itemsize - 2)) + size % _SMALLEST_TILE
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
