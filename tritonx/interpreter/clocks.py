"""What each partition knows to have finished, as vector clocks.

An asynchronous op computes its result at once, but the result counts as having arrived only for
a partition whose *clock* covers the op's *event*. A clock advances only as far as a wait promises,
so every result arrives as late as the program allows, in whatever order partitions take turns.

A *timeline* is a sequence of things that finish in order: the ops of a partition, those in one of
its queues, or the transfers that report to a barrier. An event is a place on a timeline.
"""

from collections.abc import Iterable
from typing import NamedTuple

from xdsl.ir import Operation

from tritonx.interpreter.errors import Hazard


class Event(NamedTuple):
    timeline: object
    tick: int


class Clock(dict[object, int]):
    """For each timeline, the last tick that is known to have passed."""

    def covers(self, event: Event) -> bool:
        return self.get(event.timeline, 0) >= event.tick

    def advance(self, events: Iterable[tuple[object, int]]) -> None:
        for timeline, tick in events:
            if tick > self.get(timeline, 0):
                self[timeline] = tick


class Queue:
    """Asynchronous ops of one kind, which a partition waits for in groups."""

    def __init__(self) -> None:
        self.last = Event(self, 0)
        self._group_ends: list[Event] = []

    def start(self) -> Event:
        self.last = Event(self, self.last.tick + 1)
        return self.last

    def close_group(self) -> Event:
        self._group_ends.append(self.last)
        return self.last

    def all_but(self, groups: int) -> list[Event]:
        """What has finished once at most this many groups are unfinished."""
        return self._group_ends[-1 - groups :][:1] if 0 <= groups < len(self._group_ends) else []


class Partition:
    """Warps that run the same ops in step. Outside `ttg.warp_specialize` there is just one."""

    def __init__(self) -> None:
        self.clock = Clock({self: 1})
        self.copies, self.stores = Queue(), Queue()
        self.warp_group_dots, self.tensor_core = Queue(), Queue()

    @property
    def now(self) -> Event:
        return Event(self, self.clock[self])

    def publish(self, clock: Clock) -> None:
        """Tells `clock` of all that this partition knows so far, and of nothing that follows."""
        clock.advance(self.clock.items())
        self.clock[self] += 1


class _Phase(NamedTuple):
    events: list[Event]
    """The arrivals and transfers that end it."""
    clock: Clock
    """What a partition learns by waiting for its end."""


class Barrier:
    """An mbarrier. A phase ends once `count` arrivals, and the bytes that they expect, are in."""

    def __init__(self, op: Operation, count: int) -> None:
        self.last_op = op
        self._count = self._missing_arrivals = count
        self._missing_bytes = self._transfers = 0
        self._ended: list[_Phase] = []
        self._current = _Phase([], Clock())
        self._waits: list[tuple[Operation, Event]] = []
        """Those that have returned during the current phase."""

    def arrive(
        self, op: Operation, partition: Partition, event: Event, count: int = 1, size: int = 0
    ) -> None:
        """`count` arrivals, at the time of `event`, that expect `size` more bytes."""
        if count > self._missing_arrivals:
            summary = f"{op.name} arrives at a barrier whose phase expects no more arrivals"
            raise Hazard(summary, self.last_op, op)
        self.last_op = op
        self._missing_arrivals -= count
        self._missing_bytes += size
        self._current.events.append(event)
        self._current.clock.advance([event])
        partition.publish(self._current.clock)
        if not self._missing_arrivals and not self._missing_bytes:
            self._end_phase(op)

    def _end_phase(self, op: Operation) -> None:
        for wait, event in self._waits:
            # Had its partition been slower, the wait would have seen the parity flip back.
            if not self._current.clock.covers(event):
                summary = f"deadlock: {wait.name} may miss its phase, as {op.name} can end the next"
                raise Hazard(summary, wait, op)
        self._ended.append(self._current)
        self._current, self._missing_arrivals, self._waits = _Phase([], Clock()), self._count, []

    def transfer(self, op: Operation, partition: Partition, size: int) -> Event:
        """Starts a copy of `size` bytes that counts towards the current phase."""
        self._transfers += 1
        event = Event(self, self._transfers)
        self.arrive(op, partition, event, count=0, size=-size)
        return event

    def admits(self, parity: int) -> bool:
        """Whether a wait returns if all asynchronous ops are quick."""
        return len(self._ended) % 2 != parity

    def observe(self, op: Operation, partition: Partition, parity: int) -> None:
        """Learns what a wait promises even if all asynchronous ops are slow.

        A wait names only the parity of a phase. If the last phase that the partition knows to have
        ended has that parity, the wait may return at once, and it promises nothing new.
        """
        self._waits.append((op, partition.now))
        clock, known = partition.clock, len(self._ended)
        while known and not all(map(clock.covers, self._ended[known - 1].events)):
            known -= 1
        if ended := known + (known % 2 == parity):
            clock.advance(self._ended[ended - 1].clock.items())
