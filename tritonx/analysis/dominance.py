"""Dominance between blocks, ops and values."""

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue

from tritonx.ir.cfg import dominator_tree
from tritonx.ir.internals import ops_in


class Dominance:
    """Answers in time proportional to the nesting depth.

    Ops may be inserted and erased meanwhile. Moving one, or changing the edges between blocks,
    needs a new instance.
    """

    _STRIDE = 1 << 64

    def __init__(self) -> None:
        self._ranks: dict[Operation, int] = {}
        self._intervals: dict[Block, tuple[int, int]] = {}

    def rank(self, op: Operation) -> int:
        """A number that grows along a block. It holds only until a new op's rank is asked for."""
        if op not in self._ranks:
            self._rank_run_around(op)
        return self._ranks[op]

    def is_before(self, first: Operation, second: Operation) -> bool:
        """For two ops of one block."""
        self.rank(first)
        return self.rank(second) > self._ranks[first]

    def dominates(self, value: SSAValue, user: Operation) -> bool:
        """Whether `user` may have `value` as an operand."""
        if isinstance(value, OpResult):
            return self.op_dominates(value.op, user)
        home = value.owner
        assert isinstance(home, Block)
        ancestor = _ancestor_in(home.parent, user)
        return ancestor is not None and self._block_dominates(home, ancestor.parent)

    def op_dominates(self, op: Operation, user: Operation) -> bool:
        """Whether `op` has always finished when `user` starts."""
        home = op.parent
        ancestor = None if home is None else _ancestor_in(home.parent, user)
        if home is None or ancestor is None:
            return False
        if ancestor.parent is home:
            return self.is_before(op, ancestor)
        return self._block_dominates(home, ancestor.parent)

    def _block_dominates(self, upper: Block, lower: Block | None) -> bool:
        if upper is lower:
            return True
        region = upper.parent
        assert region is not None and lower is not None
        if region.first_block not in self._intervals:
            self._number_tree(region)
        if upper not in self._intervals or lower not in self._intervals:
            return False
        start, end = self._intervals[upper]
        return start <= self._intervals[lower][0] < end

    def _number_tree(self, region: Region) -> None:
        children = dominator_tree(region)
        sizes: dict[Block, int] = {}
        for block in reversed(children):
            sizes[block] = 1 + sum(sizes[child] for child in children[block])
        for block, below in children.items():
            start = self._intervals.setdefault(block, (0, sizes[block]))[0] + 1
            for child in below:
                self._intervals[child] = (start, start + sizes[child])
                start += sizes[child]

    def _rank_run_around(self, op: Operation) -> None:
        """Spreads the unranked neighbours of `op` between the ranked ops on either side."""
        ranks = self._ranks
        while op.prev_op is not None and op.prev_op not in ranks:
            op = op.prev_op
        low = 0 if op.prev_op is None else ranks[op.prev_op]
        run: list[Operation] = []
        following: Operation | None = op
        while following is not None and following not in ranks:
            run.append(following)
            following = following.next_op
        step = self._STRIDE if following is None else (ranks[following] - low) // (len(run) + 1)
        if step <= 0:
            assert op.parent is not None
            run, low, step = ops_in(op.parent), 0, self._STRIDE
        for index, each in enumerate(run, 1):
            ranks[each] = low + index * step


def _ancestor_in(region: Region | None, op: Operation | None) -> Operation | None:
    while op is not None and op.parent is not None:
        if op.parent.parent is region:
            return op
        op = op.parent.parent_op()
    return None
