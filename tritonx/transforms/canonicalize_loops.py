"""Removes the values that loops and branches carry in vain, with the ops that only fed them."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, PatternRewriteWalker, RewritePattern
from xdsl.traits import IsolatedFromAbove

from tritonx.analysis.liveness import dead_ties, may_run_forever
from tritonx.ir.effects import is_dead_if_unused
from tritonx.ir.internals import defining_op, ops_under, used_value, users_of
from tritonx.ir.rewrite.tie_removal import drop_ties
from tritonx.transforms.rewriting import RewritePass, walker_of

__all__ = ["CanonicalizeLoopsPass", "RemoveDeadCarriedValues"]


class RemoveDeadCarriedValues(RewritePattern):
    """Matches a whole function, since a value may be kept alive from anywhere in it."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        module = op.parent_op()
        if op.regions and isinstance(module, ModuleOp) and not isinstance(op, ModuleOp):
            _remove_dead_ties(rewriter, op if op.has_trait(IsolatedFromAbove) else module)


@dataclass(frozen=True)
class CanonicalizeLoopsPass(RewritePass):
    """Removes loop-carried values and results of scf.if that nothing observable depends on."""

    name = "tritongpu-canonicalize-loops"

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        pattern = RemoveDeadCarriedValues()
        for op in ops_under(module):
            pattern.match_and_rewrite(op, rewriter)

    def walkers(self, module: ModuleOp) -> list[PatternRewriteWalker]:
        """The pass as walkers to be run in order."""
        return [walker_of([RemoveDeadCarriedValues()])]


def _remove_dead_ties(rewriter: PatternRewriter, root: Operation) -> None:
    ties = dead_ties(root)
    if not ties:
        return
    released = [used_value(use) for tie in ties for use in tie.sources]
    holders: list[Operation] = []
    for holder, own in groupby(ties, key=lambda tie: tie.op):
        drop_ties(rewriter, holder, list(own))
        holders.append(holder)
    dependants = _dependants(target for tie in ties for target in tie.targets)
    settled: set[Operation] = set()

    def erase(op: Operation) -> None:
        doomed = (op, *ops_under(op))
        released.extend(value for each in doomed for value in each.operands)
        settled.update(doomed)
        # Its remaining users, if any, are dependants too.
        rewriter.erase(op, safe_erase=False)

    for op in reversed(ops_under(root)):
        if op in dependants:
            erase(op)
    while released or holders:
        op = defining_op(released.pop()) if released else holders.pop()
        if op is None or op in settled or any(each.first_use for each in op.results):
            continue
        settled.add(op)
        if is_dead_if_unused(op) and not any(map(may_run_forever, (op, *ops_under(op)))):
            erase(op)


def _dependants(dead: Iterable[SSAValue]) -> set[Operation]:
    """The ops that need one of these values, however indirectly. They are all dead."""
    found: set[Operation] = set()
    pending = list(dead)
    while pending:
        for user in users_of(pending.pop()):
            is_terminator = user.next_op is None
            op = user.parent_op() if is_terminator else user
            if op is not None and op not in found:
                found.add(op)
                pending += op.results
    return found
