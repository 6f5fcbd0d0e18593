"""Which values something observable depends on.

Effects, unknown ops and what a function returns are live. A live op needs its operands and the op
around it. An op with ties needs only the operands that steer it, such as bounds and conditions; a
tie's sources are needed once one of its targets is. So slots that feed only each other are dead.
"""

from collections.abc import Callable

from xdsl.ir import Operation, OpResult, SSAValue, Use
from xdsl.traits import IsTerminator

from tritonx.analysis.calls import CallFlow, flow_through_calls
from tritonx.dialects.scf import WhileOp
from tritonx.ir.effects import is_dead_if_unused, is_effect_free
from tritonx.ir.internals import blocks_in, operand_uses, ops_under, used_value
from tritonx.ir.ties import Tie, TiedOp, tie_into


def live_values(root: Operation) -> set[SSAValue]:
    """The values inside `root` that something observable depends on."""
    return _live_values(root, ops_under(root), precise=False)


def dead_ties(root: Operation) -> list[Tie]:
    """The ties inside `root` that nothing observable depends on, outer ops' first."""
    ties, live = _ties_and_live_values(root, precise=False)
    return [tie for tie in ties if live.isdisjoint(tie.targets)]


def ties_with_dead_arguments(root: Operation) -> list[Tie]:
    """The ties that enter a loop, and whose argument nothing observable depends on.

    This also knows that a loop which surely runs never returns its initial values, that a region
    which never runs needs nothing, and what a callee ignores. So such an argument may have any
    value, but its tie may still be needed as an operand.
    """
    ties, live = _ties_and_live_values(root, precise=True)
    return [t for t in ties if t.sources[0].operation is t.op and t.targets[0] not in live]


def _ties_and_live_values(root: Operation, precise: bool) -> tuple[list[Tie], set[SSAValue]]:
    ops = ops_under(root)
    ties = [tie for op in _tied(ops) for tie in op.ties()]
    return ties, _live_values(root, ops, precise) if ties else set()


def _tied(ops: list[Operation]) -> list[TiedOp]:
    return [op for op in ops if op.regions and isinstance(op, TiedOp)]


def _live_values(root: Operation, ops: list[Operation], precise: bool) -> set[SSAValue]:
    skipped = _ops_never_run(_tied(ops)) if precise else ()
    running = [op for op in ops if op not in skipped]
    marker = _Marker(root, flow_through_calls(running if precise else ()))
    for op in filter(_is_observable, running):
        marker.mark(op)

    def reaches(source: Use, tie: Tie, target: SSAValue) -> bool:
        return not precise or (
            source.operation not in skipped and target in tie.op.targets_reached(tie, source)
        )

    return marker.finish(reaches)


def _ops_never_run(tied: list[TiedOp]) -> set[Operation]:
    skipped: set[Operation] = set()
    for op in tied:
        if op not in skipped:
            skipped.update(inner for region in op.regions_never_run() for inner in region.walk())
    return skipped


def may_run_forever(op: Operation) -> bool:
    """Such an op is live even without effects, since a kernel may spin to wait for another."""
    return isinstance(op, WhileOp)


def _is_observable(op: Operation) -> bool:
    if op.regions and isinstance(op, TiedOp):
        # The effects inside it are found one by one.
        return may_run_forever(op)
    if op.next_op is None and op.has_trait(IsTerminator, value_if_unregistered=False):
        # A terminator without effects of its own lives with the op that it belongs to.
        return not is_effect_free(op)
    # A function counts as observable, so all that it returns is live.
    return not is_dead_if_unused(op)


class _Marker:
    def __init__(self, root: Operation, calls: CallFlow) -> None:
        self._calls = calls
        self._ops = {root}
        self._pending: list[SSAValue] = []
        for last in _terminators(root):
            self.mark(last)

    def mark(self, op: Operation | None) -> None:
        while op is not None and op not in self._ops:
            self._ops.add(op)
            if not op.regions:
                self._need_operands(op)
            elif isinstance(op, TiedOp):
                uses = [use for user in (op, *_terminators(op)) for use in operand_uses(user)]
                self._pending += [used_value(use) for use in uses if op.tie_from(use) is None]
            else:
                for user in (op, *_terminators(op)):
                    self._need_operands(user)
            op = op.parent_op()

    def _need_operands(self, op: Operation) -> None:
        if op not in self._calls.relays:
            self._pending += op.operands

    def finish(self, reaches: Callable[[Use, Tie, SSAValue], bool]) -> set[SSAValue]:
        live: set[SSAValue] = set()
        while self._pending:
            value = self._pending.pop()
            if value in live:
                continue
            live.add(value)
            self._pending += self._calls.sources.get(value, ())
            if isinstance(value, OpResult):
                self.mark(value.op)
                if not value.op.regions:
                    continue
            if (tie := tie_into(value)) is not None:
                self._pending += [used_value(u) for u in tie.sources if reaches(u, tie, value)]
        return live


def _terminators(op: Operation) -> list[Operation]:
    lasts = (block.last_op for region in op.regions for block in blocks_in(region))
    return [last for last in lasts if last is not None]
