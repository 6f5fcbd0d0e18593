"""What the trials have reached in one module, and larger inputs for loops that they have not."""

from collections import Counter
from collections.abc import Iterator

from xdsl.ir import Block, Operation
from xdsl.traits import IsTerminator

from tritonx.dialects import arith, scf, tt, ttg, ub
from tritonx.interpreter.checker.edge_cases import Edge, Target
from tritonx.interpreter.checker.sources import Kernel, Loop, constant_in, loops_in
from tritonx.interpreter.machine import Machine, Meaning, Overrides, current_name
from tritonx.interpreter.meanings import OUTPUTS
from tritonx.interpreter.numbers import Array
from tritonx.ir.types import is_tensor

_GROWTH, _MOST_GROWTH = 4, 1 << 24
"""The factor by which a loop's inputs grow from one trial to the next, and in all."""
SELECT_SIDES = (1, 2)
"""The operands of a select for a true and for a false condition."""


def _does_work(op: Operation) -> bool:
    return not isinstance(op, arith.ConstantOp | ub.PoisonOp) and not op.has_trait(IsTerminator)


class Coverage:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel
        self.silent = dict.fromkeys(op for op in kernel.ops if current_name(op) in OUTPUTS)
        """The stores, atomics and prints that have given nothing but NaN."""
        self._loops = list(loops_in(kernel))
        self._trips = dict.fromkeys(self._loops, 0.0)
        """The most that each loop has made in one trial, on average over the times that it ran."""
        self.entered: set[Block] = set()
        self._latest = Counter[Block]()
        selects: list[Operation] = [op for op in kernel.ops if isinstance(op, arith.SelectOp)]
        if self.most_stages():
            # The pipeliner's counters of stages wrap around only in long loops, if ever.
            selects = [op for op in selects if is_tensor(op.results[0].type)]
        self.unchosen = {(op, side) for op in selects for side in SELECT_SIDES}
        """The operands that their select has never chosen."""
        self.watchers: Overrides = dict.fromkeys(selects, self._select)

    def _select(self, meaning: Meaning, op: Operation, machine: Machine, *given: Array) -> Array:
        for side, is_chosen in zip(SELECT_SIDES, (given[0].any(), not given[0].all())):
            if is_chosen:
                self.unchosen.discard((op, side))
        return meaning(op, machine, *given)

    def record(self, entries: Counter[Block]) -> None:
        self._latest = entries
        self.entered.update(entries)
        for loop in self._loops:
            self._trips[loop] = max(self._trips[loop], self._latest_trips(loop) or 0)

    def _latest_trips(self, loop: Loop) -> float | None:
        """None if the latest trial did not come to the loop."""
        starts = self._latest[loop.op.parent] if loop.op.parent else 0
        trips = self._latest[loop.body]
        # A branch runs once for each trip, and once more to leave its loop.
        loops = max(starts - trips, 1) if loop.op.successors else starts
        return trips / loops if starts else None

    def most_stages(self) -> int:
        types = [result.type for op in self.kernel.ops for result in op.results]
        return max((t.stages for t in types if isinstance(t, ttg.MemDescType)), default=0)

    def growth(self, trips: int) -> Iterator[tuple[Edge, bool]]:
        """Ever larger inputs, until each loop has made this many trips.

        Each trial is to be recorded before the next is asked for. The flag says whether the loop
        has yet to run at all.
        """
        # A branch that has never repeated may close no loop, and need only be taken.
        goals = {each: trips for each, n in self._trips.items() if n > 1 or not each.op.successors}
        # A loop may have gone that far by chance, but past the end of its tensors.
        self._trips = {loop: min(count, 1) for loop, count in self._trips.items()}
        for loop in self._loops:
            yield from self._grow(loop, goals.get(loop, 1))

    def _grow(self, loop: Loop, trips: int) -> Iterator[tuple[Edge, bool]]:
        start, step, factor = 0, 1, 1
        if isinstance(loop.op, scf.ForOp):
            start, step = constant_in(loop.op.lower_bound) or 0, constant_in(loop.op.step) or 1
            # If both ends move with the same inputs, growing those adds no trips.
            lower, upper = (self.kernel.solve(end, 1) for end in (loop.op.lower_bound, loop.limit))
            if self._trips[loop] and lower.keys() >= upper.keys():
                return
        while (so_far := self._trips[loop]) < trips and factor <= _MOST_GROWTH:
            # One trip of an unrolled loop may be all that there is time for.
            wanted = trips if so_far else 1
            if not (solved := self.kernel.solve(loop.limit, start + step * wanted * factor)):
                return
            self._latest = Counter()
            values = {source: Target(float(size)) for source, size in solved.items()}
            yield Edge(values=values), not so_far
            latest = self._latest_trips(loop)
            # The trial failed or went another way, or growing has stopped helping.
            if latest is None or (factor > _GROWTH**2 and 0 < latest <= so_far):
                return
            factor *= _GROWTH if latest < wanted else 1

    def gaps(self) -> Iterator[tuple[Operation, int]]:
        """The first op of each outermost block that never ran, and how many ops that leaves out."""
        # What combines the elements along an axis of length one can never run.
        for op in (op for op in self.kernel.ops if not isinstance(op, tt.ReduceOp | tt.ScanOp)):
            if op.parent in self.entered or op.parent is self.kernel.function.parent:
                for block in (block for region in op.regions for block in region.blocks):
                    idle = [] if block in self.entered else [*filter(_does_work, block.walk())]
                    if idle:
                        yield idle[0], len(idle)

    def size(self) -> int:
        functions = (op for op in self.kernel.ops if op.parent is self.kernel.function.parent)
        return sum(_does_work(op) for each in functions for op in each.regions[0].walk())
