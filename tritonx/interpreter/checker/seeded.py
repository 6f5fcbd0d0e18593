"""A world that needs no data: memory is a function of the address until it is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import ml_dtypes
import numpy as np
from xdsl.ir import Operation

from tritonx.interpreter.addresses import argument_at, offset_at
from tritonx.interpreter.machine import Order
from tritonx.interpreter.numbers import (
    Array,
    DType,
    fractions_of,
    is_floating,
    largest,
    round_to,
    scramble,
    wrap,
)

_PAGE_BITS = 8
_PAGE_SIZE = 1 << _PAGE_BITS
_POINTER_RANGE = 1 << 31
_RISING_PERIOD = 64
"""Rising integers start again after this many elements, so that they stay small."""
_SPECIAL_FLOATS = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0])
_SPECIAL_PERIOD = 4
"""One float in so many is special."""
_LARGE_FLOAT = 200
"""Its exponential overflows an f32, and every type of float can hold it."""
ANY_BITS = 0


class Floats(Enum):
    """Unusual floats, each with its description."""

    SPECIAL = "some floats are NaN, infinite or zero"
    LARGE = "floats are in the hundreds"
    HUGE = "floats are near the largest of their type"
    SUBNORMAL = "floats are subnormal"


class Plateau(NamedTuple):
    """The first `length` floats of a buffer are `value`, the next are not, and so on in turn."""

    value: float
    length: int = 1 << 40


@dataclass(frozen=True)
class Fill:
    """What one buffer holds."""

    low: float
    high: float
    """Floats lie between `low` and `high`."""
    first: int
    count: int
    """Integers take `count` values from `first`, or all values if `count` is `ANY_BITS`."""
    rising: bool = False
    """Whether each integer lies `count` above the last on average, as offsets of sequences do."""
    multiple: int = 1
    """What each integer is then multiplied by."""
    floats: Floats | None = None
    plateau: Plateau | None = None
    threshold: float | None = None
    """A number that some elements are, and that others lie on both sides of."""


class Contents(NamedTuple):
    seed: int
    fills: Sequence[Fill]
    """By argument. The last one is for all other addresses."""
    used: Mapping[int, Array] | None = None
    """If given, sorted addresses by the size of their elements. All other floats are NaN."""

    def at(self, addresses: Array, dtype: DType) -> Array:
        first, last = argument_at(int(addresses.min())), argument_at(int(addresses.max()))
        if first == last:
            return self._fill(first, addresses, dtype)
        values = np.empty(addresses.shape, dtype)
        arguments = argument_at(addresses).clip(-1, len(self.fills) - 1)
        for argument in np.unique(arguments):
            chosen = arguments == argument
            values[chosen] = self._fill(int(argument), addresses[chosen], dtype)
        return values

    def _fill(self, argument: int, addresses: Array, dtype: DType) -> Array:
        fill = self.fills[argument if 0 <= argument < len(self.fills) else -1]
        hashes = scramble(addresses.view(np.uint64) + np.uint64(self.seed))
        if is_floating(dtype):
            floats = _floats(fill, hashes, dtype)
            if fill.plateau is not None:
                run = abs(offset_at(addresses)) // dtype.itemsize // fill.plateau.length
                floats = np.where(run % 2, floats, fill.plateau.value)
            if self.used is not None:
                floats = np.where(_overlap(addresses, dtype.itemsize, self.used), floats, np.nan)
            return round_to(floats, dtype)
        if fill.count == ANY_BITS:
            return wrap(hashes, dtype)
        values = fill.first + (hashes >> 32).view(np.int64) % fill.count
        if fill.threshold is not None:
            values = np.rint(_around(fill.threshold, 2, hashes, values)).astype(np.int64)
        if fill.rising:
            values += offset_at(addresses) // dtype.itemsize % _RISING_PERIOD * fill.count
        return wrap(values * fill.multiple, dtype)


def _floats(fill: Fill, hashes: Array, dtype: DType) -> Array:
    floats = fill.low + (fill.high - fill.low) * fractions_of(hashes)
    if fill.threshold is not None:
        return _around(fill.threshold, (fill.threshold or 1) / 4, hashes, floats)
    if fill.floats is None:
        return floats
    if fill.floats is Floats.SPECIAL:
        kinds = hashes % (_SPECIAL_PERIOD * _SPECIAL_FLOATS.size)
        special = _SPECIAL_FLOATS[kinds % _SPECIAL_FLOATS.size]
        return np.where(kinds < _SPECIAL_FLOATS.size, special, floats)
    greatest = {
        Floats.LARGE: _LARGE_FLOAT,
        Floats.HUGE: largest(dtype),
        Floats.SUBNORMAL: float(ml_dtypes.finfo(dtype).smallest_normal),
    }
    return floats.astype(np.float64) / (fill.high or 1) * greatest[fill.floats]


def _around(threshold: float, reach: float, hashes: Array, others: Array) -> Array:
    """A quarter are the threshold, a quarter within `reach` of it, and a quarter further off."""
    spread = 2 * fractions_of(hashes).astype(np.float64) - 1
    choices = [threshold, threshold + reach * spread, 2 * threshold * spread, others]
    return np.choose((hashes % len(choices)).astype(np.int8), choices)


class Write(NamedTuple):
    op: Operation
    addresses: Array
    values: Array


class Touch(NamedTuple):
    """One read or write of global memory."""

    op: Operation
    writes: bool
    addresses: Array
    mask: Array | None
    size: int
    """The bytes of an element."""
    ends: tuple[int, int]
    """The least and the greatest address."""
    signals: int
    exchanges: int
    """How many of each kind came before it."""


class Signal(NamedTuple):
    op: Operation
    label: str
    values: Sequence[Array]
    addresses: Array
    order: Order
    writes: int
    """How many came before it."""


class SeededWorld:
    """Keeps a record of everything observable."""

    def __init__(self, contents: Contents) -> None:
        self.contents = contents
        self.writes: list[Write] = []
        self.signals: list[Signal] = []
        self.barriers: list[tuple[Operation, int]] = []
        """Each with the number of writes that came before it."""
        self.first_undefined: tuple[Operation, str] | None = None
        self.touches: list[Touch] = []
        self.exchanges: list[Operation] = []
        """The ops that have run for which Triton may add a barrier; the caller adds them."""
        self._memory = Memory(contents, self.writes)
        self._written_arguments: set[int] = set()

    def read(self, op: Operation, addresses: Array, dtype: DType, mask: Array = None) -> Array:
        if not addresses.size:
            return np.empty(0, dtype)
        first, last = self._touch(op, False, addresses, mask, dtype.itemsize)
        # Most writes are never read back, and then never need to be applied.
        if not any(first <= argument <= last for argument in self._written_arguments):
            return self.contents.at(addresses, dtype)
        self._memory.advance(len(self.writes))
        return self._memory.inspect(addresses, dtype)[0]

    def write(self, op: Operation, addresses: Array, values: Array, mask: Array = None) -> None:
        self.writes.append(Write(op, addresses, values))
        first, last = self._touch(op, True, addresses, mask, values.itemsize)
        self._written_arguments.update(
            [first] if first == last else argument_at(addresses).tolist()
        )

    def _touch(
        self, op: Operation, writes: bool, addresses: Array, mask: Array, size: int
    ) -> tuple[int, int]:
        """Records an access, and gives the first and the last argument that it lies in."""
        ends = int(addresses.min()), int(addresses.max())
        counts = len(self.signals), len(self.exchanges)
        self.touches.append(Touch(op, writes, addresses, mask, size, ends, *counts))
        return argument_at(ends[0]), argument_at(ends[1])

    def has_strayed(self) -> bool:
        """Whether some access lay before its argument, or further than 32-bit offsets reach."""
        offsets = (offset_at(end) for touch in self.touches for end in touch.ends)
        return not all(0 <= offset < _POINTER_RANGE for offset in offsets)

    def spoil_unread(self) -> Contents:
        """Turns each float not read so far into NaN. The run would have gone the same way."""
        reads = [touch for touch in self.touches if not touch.writes]
        used = {
            size: np.sort(np.concatenate([each.addresses for each in reads if each.size == size]))
            for size in {touch.size for touch in reads}
        }
        self.contents = self.contents._replace(used=used)
        return self.contents

    def signal(
        self,
        op: Operation,
        label: str,
        values: Sequence[Array],
        addresses: Array = None,
        order: Order = Order.NONE,
    ) -> None:
        self.signals.append(Signal(op, label, values, addresses, order, len(self.writes)))

    def barrier(self, op: Operation) -> None:
        self.barriers.append((op, len(self.writes)))

    def fail(self, op: Operation, message: str, condition: Array) -> None:
        """Made-up inputs often break assertions, so the run goes on."""
        self.signal(op, f"failed assertion {message!r}", [condition])

    def undefined(self, op: Operation, message: str) -> None:
        self.first_undefined = self.first_undefined or (op, message)


class Memory:
    """The contents of memory, byte by byte, once the first few of `writes` are applied."""

    def __init__(self, contents: Contents, writes: Sequence[Write]) -> None:
        self.writes = writes
        self._contents = contents
        self._applied = 0
        self._pages: dict[int, int] = {}
        """Where each page starts in `_bytes`. The first page there stays unwritten."""
        self._bytes = np.zeros(_PAGE_SIZE, np.uint8)
        self._is_written = np.zeros(_PAGE_SIZE, np.bool_)

    def advance(self, count: int) -> None:
        for _, addresses, values in self.writes[self._applied : count]:
            places = self._places(addresses, values.itemsize, create=True)
            self._bytes[places] = np.ascontiguousarray(values).view(np.uint8)
            self._is_written[places] = True
        self._applied = count

    def inspect(self, addresses: Array, dtype: DType) -> tuple[Array, Array]:
        """The elements, and for each a row that says which of its bytes have been written."""
        places = self._places(addresses, dtype.itemsize, create=False)
        written, original = self._is_written[places], self._contents.at(addresses, dtype)
        values = np.where(written, self._bytes[places], original.view(np.uint8))
        return values.view(dtype), written.reshape(-1, dtype.itemsize)

    def last_writer(self, address: int, size: int) -> Operation | None:
        for op, addresses, values in reversed(self.writes[: self._applied]):
            if ((addresses > address - values.itemsize) & (addresses < address + size)).any():
                return op
        return None

    def _places(self, addresses: Array, size: int, *, create: bool) -> Array:
        """The index in `_bytes` of each byte of each element."""
        addresses = (addresses[:, None] + np.arange(size)).ravel()
        pages = addresses >> _PAGE_BITS
        starts = np.flatnonzero(np.diff(pages, prepend=pages[0] - 1))
        runs, known = pages[starts].tolist(), self._pages
        if create:
            bases = [known.setdefault(page, (len(known) + 1) * _PAGE_SIZE) for page in runs]
            if (needed := (len(known) + 1) * _PAGE_SIZE) > self._bytes.size:
                self._bytes = np.pad(self._bytes, (0, needed))
                self._is_written = np.pad(self._is_written, (0, needed))
        else:
            bases = [known.get(page, 0) for page in runs]
        return np.repeat(bases, np.diff(starts, append=pages.size)) + (addresses & _PAGE_SIZE - 1)


def _overlap(addresses: Array, size: int, others: Mapping[int, Array]) -> Array:
    """Whether each element shares a byte with one of `others`."""
    found = np.zeros(addresses.shape, np.bool_)
    for other_size, starts in others.items():
        first = starts.searchsorted(addresses - other_size, "right")
        found |= first < starts.searchsorted(addresses + size)
    return found
