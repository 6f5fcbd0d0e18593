"""Gives each buffer an offset, so that buffers which are alive together do not overlap.

The result is Triton's, which follows Gergov, "Algorithms for Compile-Time Memory Optimization":

1. Think of time running across and addresses running up. A *ledge* is a range of time at some
   height, and the first one is the whole floor.
2. Take the lowest ledge. Put on it the largest buffer that touches no other ledge. That leaves a
   ledge on top of the buffer, and one to each side of it. A ledge that takes nothing is dropped.
3. A buffer can overhang its ledge, so some now collide. Lift those until none does.
"""

import sys
from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count, permutations

from xdsl.ir import Operation, Region

FOREVER = sys.maxsize


@dataclass(eq=False)
class Buffer:
    op: Operation
    """The allocation, or the op whose scratch this is."""
    size: int
    """In bytes, or for tensor memory in columns. The offset and the alignment count alike."""
    alignment: int
    lifetime: range
    branch: tuple[Operation, Region] | None = None
    """The `ttg.warp_specialize` around it, and which of its regions. They all run at once."""
    offset: int = 0

    @property
    def end(self) -> int:
        return self.offset + self.size

    def overlaps(self, other: "Buffer") -> bool:
        """Whether they have an address in common."""
        return self.offset < other.end and other.offset < self.end

    def place(self, lowest: int) -> None:
        self.offset = lowest + -lowest % self.alignment


def pack(buffers: Sequence[Buffer]) -> int:
    """Sets each offset, and returns the bytes needed. Of equal sizes, the earlier goes first."""
    ranked = sorted(buffers, key=lambda buffer: -buffer.size)
    _stack(ranked)
    while _lift(ranked):
        pass
    return max((buffer.end for buffer in buffers), default=0)


def _stack(ranked: Sequence[Buffer]) -> None:
    waiting, order = _Waiting(ranked), count()
    ledges: list[tuple[int, int, int, int]] = []
    starts: list[int] = []
    stops: list[int] = []

    def add_ledge(height: int, start: int, stop: int) -> None:
        heappush(ledges, (height, next(order), start, stop))
        insort(starts, start)
        insort(stops, stop)

    add_ledge(0, 0, FOREVER)
    while ledges:
        height, _, start, stop = heappop(ledges)
        del starts[bisect_left(starts, start)], stops[bisect_left(stops, stop)]
        # With the starts and the stops each sorted, a gap lies between a stop and the next start.
        gaps = [
            (stops[index - 1] if index else 0, starts[index] if index < len(starts) else FOREVER)
            for index in range(bisect_right(starts, start), bisect_left(stops, stop) + 1)
        ]
        if (buffer := waiting.take(gaps)) is None:
            continue
        buffer.place(height)
        born, dead = buffer.lifetime.start, buffer.lifetime.stop
        add_ledge(buffer.end, max(start, born), min(stop, dead))
        if start < born:
            add_ledge(height, start, dead)
        if dead < stop:
            add_ledge(height, born, stop)


class _Waiting:
    """The buffers not yet placed, in order of birth, under a tree that holds the best ranks."""

    def __init__(self, ranked: Sequence[Buffer]) -> None:
        self._ranked, self._none = ranked, len(ranked)
        leaves = sorted(range(len(ranked)), key=lambda rank: ranked[rank].lifetime.start)
        self._births = [ranked[rank].lifetime.start for rank in leaves]
        self._tree = [self._none] * len(ranked) + leaves
        for node in reversed(range(1, len(ranked))):
            self._tree[node] = min(self._tree[2 * node : 2 * node + 2])

    def take(self, gaps: Sequence[tuple[int, int]]) -> Buffer | None:
        """Removes the first in rank whose lifetime is within one of the gaps."""
        tree, leaves = self._tree, len(self._ranked)
        queue = sorted((tree[node], node, gap[1]) for gap in gaps for node in self._born_in(*gap))
        while queue and queue[0][0] != self._none:
            rank, node, stop = heappop(queue)
            if node < leaves:
                for child in (2 * node, 2 * node + 1):
                    heappush(queue, (tree[child], child, stop))
            elif self._ranked[rank].lifetime.stop <= stop:
                tree[node] = self._none
                while node := node // 2:
                    tree[node] = min(tree[2 * node : 2 * node + 2])
                return self._ranked[rank]
        return None

    def _born_in(self, start: int, stop: int) -> Iterator[int]:
        """The fewest nodes whose leaves are the buffers born in this range."""
        low, high = (len(self._births) + bisect_left(self._births, at) for at in (start, stop))
        while low < high:
            yield from [low] * (low % 2) + [high - 1] * (high % 2)
            low, high = (low + 1) // 2, high // 2


@dataclass
class _Obstacle:
    """One buffer, or all those of one branch that began a round of lifting at the same place."""

    end: int
    stays: bool = False


def _lift(ranked: Sequence[Buffer]) -> bool:
    """Moves each buffer that collides with an earlier one that stays. Says whether any moved."""
    members = {buffer: [_Obstacle(buffer.end)] for buffer in ranked}
    in_the_way: dict[Buffer, list[_Obstacle]] = {buffer: [] for buffer in ranked}
    alive: list[Buffer] = []
    for buffer in sorted(ranked, key=lambda buffer: buffer.lifetime.start):
        alive = [other for other in alive if other.lifetime.stop > buffer.lifetime.start]
        for other in filter(buffer.overlaps, alive):
            in_the_way[buffer] += members[other]
            in_the_way[other] += members[buffer]
        alive.append(buffer)
    for one, other in _rival_groups(ranked):
        obstacle = _Obstacle(one[0].end)
        for buffer in one:
            members[buffer].append(obstacle)
        for buffer in other:
            in_the_way[buffer].append(obstacle)
    moved = False
    for buffer in ranked:
        stays = not any(obstacle.stays for obstacle in in_the_way[buffer])
        if not stays:
            buffer.place(max(obstacle.end for obstacle in in_the_way[buffer]))
            moved = True
        for obstacle in members[buffer]:
            obstacle.end, obstacle.stays = max(obstacle.end, buffer.end), obstacle.stays or stays
    return moved


def _rival_groups(buffers: Sequence[Buffer]) -> Iterator[tuple[list[Buffer], list[Buffer]]]:
    """Buffers in different branches collide whatever their lifetimes. Groups keep the pairs few."""
    groups: dict[Operation, dict[object, list[Buffer]]] = defaultdict(lambda: defaultdict(list))
    for buffer in buffers:
        if buffer.branch is not None:
            groups[buffer.branch[0]][buffer.branch, buffer.offset, buffer.size].append(buffer)
    for inside in groups.values():
        for one, other in permutations(inside.values(), 2):
            if one[0].branch != other[0].branch and one[0].overlaps(other[0]):
                yield one, other
