"""Edges: how a branch passes values to the arguments of blocks."""

from collections.abc import Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue


class Edge(NamedTuple):
    """A successor, and the values that its arguments get."""

    block: Block
    values: Sequence[SSAValue] = ()


class BranchingOp(Operation):
    """A terminator whose operands are those that steer it, then those of each edge in turn."""

    def edge_sizes(self) -> Sequence[int]:
        """How many values each edge carries."""
        raise NotImplementedError

    def set_edge_sizes(self, sizes: Sequence[int]) -> None:
        """Notes the sizes, after the operands have changed."""

    def edges(self) -> list[Edge]:
        operands, sizes = tuple(self.operands), self.edge_sizes()
        start, edges = len(operands) - sum(sizes), []
        for block, size in zip(self.successors, sizes):
            edges.append(Edge(block, operands[start : start + size]))
            start += size
        return edges
