"""When each op of a function runs, and how often. A time is a position in program order."""

from functools import cached_property
from itertools import accumulate
from math import prod
from typing import NamedTuple

from xdsl.ir import Block, Operation, OpResult, SSAValue

from tritonx.analysis.aliases import views_of
from tritonx.analysis.allocation.scratch import element_bytes
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.ir.ties import TiedOp

_UNKNOWN_TRIPS = 16
"""The trips of a loop whose bounds do not say. A guess, which the rates were fitted with."""
FAST_PATH_SHARE = 0.9
"""The share of programs that take a fast path. A guess likewise."""
_MOST_RUNS = 1e12
"""Keeps the weight of a deep nest of loops finite."""


class Buffer(NamedTuple):
    """An allocation in shared memory, with the first and last time at which it is needed."""

    bytes: int
    first: int
    last: int


class Schedule:
    def __init__(self, function: Operation) -> None:
        self.ops: list[Operation] = []
        """The op at time 1, 2, ... What a reduction or a scan does to scalars is left out."""
        self.has_unknown_trips = False
        """Whether there is a loop whose bounds only the launch gives."""
        self._spans: dict[Operation | Block, tuple[int, int]] = {}
        self._runs: dict[Block | None, float] = {}
        self._number(function, 1)

    def _number(self, parent: Operation, entries: float) -> None:
        for region, share in zip(parent.regions, _shares(parent)):
            runs = min(entries * share, _MOST_RUNS)
            for block in region.blocks:
                self._runs[block], first = runs, len(self.ops)
                for op in block.ops:
                    self.ops.append(op)
                    time = len(self.ops)
                    if op.regions and not isinstance(op, tt.ReduceOp | tt.ScanOp):
                        self._number(op, runs * self._trips(op))
                    self._spans[op] = time, len(self.ops)
                self._spans[block] = first, len(self.ops)

    def _trips(self, op: Operation) -> float:
        if isinstance(op, scf.ForOp) and (trips := op.trip_count()) is not None:
            return trips
        if isinstance(op, scf.ForOp | scf.WhileOp):
            self.has_unknown_trips = True
            return _UNKNOWN_TRIPS
        return 1

    def runs(self, place: Operation | SSAValue) -> float:
        """How often one program runs an op, or defines a value."""
        return self._runs.get(place.parent if isinstance(place, Operation) else _block_of(place), 0)

    def time(self, place: Operation | SSAValue) -> int:
        """When an op starts, or a value is defined."""
        first, last = self._spans.get(
            place if isinstance(place, Operation) else place.owner, (0, 0)
        )
        return last if isinstance(place, OpResult) else first

    def end(self, op: Operation) -> int:
        """When an op ends, with all that is in its regions."""
        return self._spans[op][1]

    def needed_until(self, value: SSAValue, user: Operation) -> int:
        """A value from outside a loop lives until the end of that loop."""
        home, until, op = _block_of(value), self.time(user), user
        while op.parent is not home and (op := op.parent_op()) in self._spans and op:
            if isinstance(op, scf.ForOp | scf.WhileOp):
                until = self._spans[op][1]
        return until

    @cached_property
    def off_fast_path(self) -> set[Operation]:
        return {each for op in self.ops if _is_fast_path(op) for each in op.regions[1].walk()}

    @cached_property
    def buffers(self) -> list[Buffer]:
        found: list[Buffer] = []
        for op in self.ops:
            if isinstance(op, ttg.LocalAllocOp):
                buffer, first = memdesc_of(op.result), self.time(op)
                users = (use.operation for view in views_of(op) for use in view.uses)
                last = max((first, *(self.needed_until(op.result, user) for user in users)))
                size = prod(buffer.shape) * element_bytes(buffer.element_type)
                found.append(Buffer(size, first, last))
        return found

    @cached_property
    def buffer_bytes(self) -> list[int]:
        """The shared memory that allocations take at each time."""
        changes = [0] * (len(self.ops) + 2)
        for size, first, last in self.buffers:
            changes[first] += size
            changes[last + 1] -= size
        return [*accumulate(changes)]


def _block_of(value: SSAValue) -> Block | None:
    return value.owner if isinstance(value.owner, Block) else value.owner.parent


def _is_fast_path(op: Operation) -> bool:
    return isinstance(op, scf.IfOp) and scf.FAST_PATH in op.attributes


def _shares(op: Operation) -> list[float]:
    """How often each region runs when the op runs once, or a loop makes one trip."""
    if _is_fast_path(op):
        return [FAST_PATH_SHARE, 1 - FAST_PATH_SHARE]
    is_branch = isinstance(op, TiedOp) and not isinstance(op, scf.ForOp | scf.WhileOp)
    return [1 / len(op.regions) if is_branch else 1 for _ in op.regions]
