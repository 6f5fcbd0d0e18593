"""From where to where in a function a value is needed.

Time is the number of an op in post-order, so an op comes after those in its regions. A lifetime is
one range of time, without holes.
"""

from collections.abc import Container, Iterable, Iterator

from xdsl.ir import Block, Operation, OpResult, SSAValue, Use

from tritonx.dialects import scf
from tritonx.ir.effects import is_dead_if_unused
from tritonx.ir.ties import TiedOp, tie_from, tie_into


class Timeline:
    """Without `live`, this takes the function as it stands, as MLIR's liveness does.

    With the `live` values, it looks ahead to where the compiler allocates. By then dead code is
    gone and `scf` has become branches, so a value can die in the middle of an `scf.if`.
    """

    def __init__(self, function: Operation, live: Container[SSAValue] | None = None) -> None:
        self.function = function
        self.ops = [*function.walk(region_first=True)]
        self.time = {op: time for time, op in enumerate(self.ops)}
        self._live = live

    def is_used(self, value: SSAValue) -> bool:
        return value.first_use is not None if self._live is None else value in self._live

    def runs(self, op: Operation) -> bool:
        return self._live is None or any(map(self.is_used, op.results)) or not is_dead_if_unused(op)

    def moment(self, op: Operation) -> range:
        return range(self.time[op], self.time[op] + 1)

    def extent(self, op: Operation) -> range:
        """The op with all that is inside it."""
        return range(self.time[next(op.walk(region_first=True))], self.time[op] + 1)

    def lifetime(self, views: Iterable[SSAValue]) -> range:
        """The shortest range that covers each of the values."""
        times = [time for view in views for time in self._times(view)]
        return range(min(times), max(times) + 1)

    def _times(self, value: SSAValue) -> Iterator[int]:
        """Some times at which the value is alive, among them the first and the last."""
        owner = value.owner
        if not self.is_used(value) and not (isinstance(owner, Operation) and self._stays(owner)):
            return
        home = owner if isinstance(owner, Block) else owner.parent
        assert home is not None
        yield self._birth(value, home)
        reached = {home}
        for use in value.uses:
            yield from self._times_of_use(use, home, reached)

    def _stays(self, op: Operation) -> bool:
        """Whether an op is still there when the compiler allocates, with all its results."""
        return self._live is None or (self.runs(op) and not isinstance(op, TiedOp))

    def _birth(self, value: SSAValue, home: Block) -> int:
        tie = None if self._live is None else tie_into(value)
        if tie is not None and isinstance(tie.op, scf.ForOp):
            return self.extent(tie.op).start  # Its result becomes an argument of the loop's header.
        return self.time[value.op] if isinstance(value, OpResult) else self._first_in(home)

    def _times_of_use(self, use: Use, home: Block, reached: set[Block]) -> Iterator[int]:
        user: Operation | None = use.operation
        tie = None if self._live is None else tie_from(use)
        if not (self.runs(user) if tie is None else any(map(self.is_used, tie.targets))):
            return
        enters_loop = tie is not None and tie.op is user
        yield self.extent(user).start - 1 if enters_loop else self.time[user]
        while user is not None and user.parent_region() is not home.parent:
            user = user.parent_op()
            if user is not None and (self._live is None or not isinstance(user, scf.IfOp)):
                yield self.time[user]
        # The value passes through each block on a path from its own to that of the user.
        pending = [] if user is None else [user.parent]
        while pending:
            if (block := pending.pop()) is not None and block not in reached:
                reached.add(block)
                yield self._first_in(block)
                yield from (self.time[edge.operation] for edge in block.uses)
                pending += block.predecessors()

    def _first_in(self, block: Block) -> int:
        first = block.first_op
        assert first is not None
        lowered = self._live is not None and isinstance(first, TiedOp)
        return self.extent(first).start if lowered else self.time[first]
