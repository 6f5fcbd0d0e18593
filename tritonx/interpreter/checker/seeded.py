"""A world that needs no data: memory is a function of the address until it is written."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from tritonx.interpreter.addresses import argument_at, offset_at
from tritonx.interpreter.machine import Order
from tritonx.interpreter.numbers import (
    Array,
    DType,
    fractions_of,
    is_floating,
    round_to,
    scramble,
    wrap,
)

_PAGE_BITS = 8
_PAGE_SIZE = 1 << _PAGE_BITS
_POINTER_RANGE = 1 << 31
_RISING_PERIOD = 64
_SPECIAL_FLOATS = np.array([np.nan, np.inf, -np.inf, 0.0, -0.0])
_SPECIAL_PERIOD = 4
ANY_BITS = 0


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
    special: bool = False
    """Whether some floats are NaNs, infinities and zeros."""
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
            floats = fill.low + (fill.high - fill.low) * fractions_of(hashes)
            if fill.threshold is not None:
                floats = _around(fill.threshold, (fill.threshold or 1) / 4, hashes, floats)
            if fill.special:
                kinds = hashes % (_SPECIAL_PERIOD * _SPECIAL_FLOATS.size)
                special = _SPECIAL_FLOATS[kinds % _SPECIAL_FLOATS.size]
                floats = np.where(kinds < _SPECIAL_FLOATS.size, special, floats)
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


def _around(threshold: float, reach: float, hashes: Array, others: Array) -> Array:
    """A quarter are the threshold, a quarter within `reach` of it, and a quarter further off."""
    spread = 2 * fractions_of(hashes).astype(np.float64) - 1
    choices = [threshold, threshold + reach * spread, 2 * threshold * spread, others]
    return np.choose((hashes % len(choices)).astype(np.int8), choices)


class Write(NamedTuple):
    op: Operation
    addresses: Array
    values: Array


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

    def __init__(self, contents: Contents, *, notes_reads: bool = False) -> None:
        self.contents = contents
        self.writes: list[Write] = []
        self.signals: list[Signal] = []
        self.barriers: list[tuple[Operation, int]] = []
        """Each with the number of writes that came before it."""
        self.first_undefined: tuple[Operation, str] | None = None
        self.has_strayed = False
        """Whether some access was further from its argument than 32-bit offsets reach."""
        self._reads: dict[int, list[Array]] | None = {} if notes_reads else None
        self._memory = Memory(contents, self.writes)
        self._written_arguments: set[int] = set()

    def read(self, addresses: Array, dtype: DType) -> Array:
        if not addresses.size:
            return np.empty(0, dtype)
        if self._reads is not None:
            self._reads.setdefault(dtype.itemsize, []).append(addresses)
        first, last = self._visit(addresses)
        # Most writes are never read back, and then never need to be applied.
        if not any(first <= argument <= last for argument in self._written_arguments):
            return self.contents.at(addresses, dtype)
        self._memory.advance(len(self.writes))
        return self._memory.inspect(addresses, dtype)[0]

    def _visit(self, addresses: Array) -> tuple[int, int]:
        """Gives the first and the last argument that the addresses lie in."""
        ends = int(addresses.min()), int(addresses.max())
        self.has_strayed |= any(abs(offset_at(end)) >= _POINTER_RANGE for end in ends)
        return argument_at(ends[0]), argument_at(ends[1])

    def spoil_unread(self) -> Contents:
        """Turns each float not read so far into NaN. The run would have gone the same way."""
        assert self._reads is not None
        used = {size: np.sort(np.concatenate(reads)) for size, reads in self._reads.items()}
        self.contents, self._reads = self.contents._replace(used=used), None
        return self.contents

    def write(self, op: Operation, addresses: Array, values: Array) -> None:
        self.writes.append(Write(op, addresses, values))
        first, last = self._visit(addresses)
        self._written_arguments.update(
            [first] if first == last else argument_at(addresses).tolist()
        )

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
