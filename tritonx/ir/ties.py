"""Ties: how values flow through an op's regions.

A tie lists the operands that flow into the same values:

    scf.for    init and yield               into the body's argument and the result
    scf.if     both yields                  into the result
    scf.while  init and yield               into the first region's argument
               the condition's operand      into the second region's argument and the result

Layout propagation, slicing, liveness and the loop clean-up know control flow only through ties.
"""

from typing import NamedTuple

from xdsl.ir import BlockArgument, Operation, OpResult, Region, SSAValue, Use

from tritonx.ir.interning import QuickMeta


class Tie(NamedTuple):
    op: "TiedOp"
    sources: tuple[Use, ...]
    """The op's own operand first, if it has one; then terminators' operands, region by region."""
    targets: tuple[SSAValue, ...]
    """The block argument first, if there is one; then the result, if there is one."""

    @property
    def result(self) -> OpResult | None:
        last = self.targets[-1]
        return last if isinstance(last, OpResult) else None


class TiedOp(Operation, metaclass=QuickMeta):
    """An op whose regions pass values along ties. Its terminators' other operands steer it."""

    def ties(self) -> list[Tie]:
        raise NotImplementedError

    def tie_into(self, target: SSAValue) -> Tie | None:
        """The tie of a result or of a region's argument, in constant time."""
        raise NotImplementedError

    def tie_from(self, source: Use) -> Tie | None:
        """The tie of an operand of this op or of one of its terminators, in constant time."""
        raise NotImplementedError

    def targets_reached(self, tie: Tie, source: Use) -> tuple[SSAValue, ...]:
        """The targets that `source` can really reach, which a known trip count narrows down."""
        return tie.targets

    def regions_never_run(self) -> tuple[Region, ...]:
        """The regions that constant bounds or a constant condition rule out."""
        return ()


def tie_into(value: SSAValue) -> Tie | None:
    """The tie that gives `value`; None for an induction variable or an ordinary value."""
    op = value.block.parent_op() if type(value) is BlockArgument else value.owner
    return op.tie_into(value) if isinstance(op, TiedOp) else None


def tie_from(use: Use) -> Tie | None:
    """The tie that `use` flows into; None for a bound, a condition or an ordinary operand."""
    op: Operation | None = use.operation
    if op.next_op is None and not op.regions:
        op = op.parent_op()
    return op.tie_from(use) if isinstance(op, TiedOp) else None
