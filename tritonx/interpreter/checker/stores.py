"""Compares what two runs wrote to memory, at their ends and wherever an op orders their stores."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xdsl.ir import Operation

from tritonx.interpreter.checker.seeded import Memory, SeededWorld, Write
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.machine import Order
from tritonx.interpreter.numbers import Array

_BOTH_WAYS = Order.ACQUIRE | Order.RELEASE


class Mismatch(NamedTuple):
    addresses: Array
    values: tuple[Array, Array]
    """What each run has at the addresses of one write."""
    first: int
    """The index of the first address at which they differ."""
    writers: tuple[Operation | None, Operation | None]
    """The op that wrote there last in each run."""
    fence: Operation | None = None
    """The op that orders the stores; None for the end of the kernel."""


class _Replay:
    """The memory of two runs, each up to some write."""

    def __init__(self, before: SeededWorld, after: SeededWorld, tolerance: Tolerance) -> None:
        self._memories = [Memory(world.contents, world.writes) for world in (before, after)]
        self._compared = [0, 0]
        self._tolerance = tolerance

    def mismatch(self, counts: tuple[int, int], order: Order) -> Mismatch | None:
        """Compares the memory after these numbers of writes, which must not go down.

        At a release, the second run must have made the stores that the first has. At an acquire,
        it must have made no others.
        """
        sides = [side for side, flag in enumerate((Order.RELEASE, Order.ACQUIRE)) if flag in order]
        for memory, count in zip(self._memories, counts):
            memory.advance(count)
        for side in sides:
            for write in self._memories[side].writes[self._compared[side] : counts[side]]:
                if found := self._compare(write):
                    return found
        for side in sides:
            self._compared[side] = counts[side]
        return None

    def _compare(self, write: Write) -> Mismatch | None:
        addresses, dtype = write.addresses, write.values.dtype
        (ours, written), (theirs, also) = (m.inspect(addresses, dtype) for m in self._memories)
        # Even the old value may not go to a new address: another program may be writing there.
        different = self._tolerance.differing(ours, theirs) | (also & ~written).any(axis=1)
        if not different.any():
            return None
        index = int(different.argmax())
        first, second = (m.last_writer(addresses[index], dtype.itemsize) for m in self._memories)
        return Mismatch(addresses, (ours, theirs), index, (first, second))


class Stores:
    """Writes may be reordered, or dropped if dead, as far as atomics and barriers allow."""

    def __init__(self, before: SeededWorld, after: SeededWorld, tolerance: Tolerance) -> None:
        self._before, self._after, self._tolerance = before, after, tolerance
        self._ends = len(before.writes), len(after.writes)
        self._in_step = len(before.writes) == len(after.writes) and all(
            map(self._same_write, before.writes, after.writes)
        )

    def _same_write(self, first: Write, second: Write) -> bool:
        return (
            first.values.dtype == second.values.dtype
            and np.array_equal(first.addresses, second.addresses)
            and not self._tolerance.differing(first.values, second.values).any()
        )

    def _replay(self) -> _Replay:
        return _Replay(self._before, self._after, self._tolerance)

    def at_the_end(self) -> Mismatch | None:
        return None if self._in_step else self._replay().mismatch(self._ends, _BOTH_WAYS)

    def at_atomics(self) -> Mismatch | None:
        """For runs whose signals are the same."""
        pairs = [pair for pair in zip(self._before.signals, self._after.signals) if pair[0].order]
        if self._in_step and all(first.writes == second.writes for first, second in pairs):
            return None
        replay = self._replay()
        for first, second in pairs:
            if found := replay.mismatch((first.writes, second.writes), first.order):
                return found._replace(fence=first.op)
        return None

    def at_barriers(self) -> Mismatch | None:
        """Each barrier of the first run needs one in the second with the same stores before it.

        The second may have more. It may also drop one that no store precedes, or that none follows.
        """
        ours = self._before.barriers
        theirs: Sequence[int] = [writes for _, writes in self._after.barriers]
        if len(theirs) < len(ours):
            theirs = [0, *theirs, self._ends[1]]
        if self._in_step and {writes for _, writes in ours} <= {*theirs}:
            return None
        replay, position = self._replay(), 0
        for op, writes in ours:
            first = found = replay.mismatch((writes, theirs[position]), _BOTH_WAYS)
            while first and found:
                if (position := position + 1) == len(theirs):
                    return first._replace(fence=op)
                found = replay.mismatch((writes, theirs[position]), _BOTH_WAYS)
        return None
