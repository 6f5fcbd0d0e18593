"""The steps from which a policy puts its pass together."""

from collections.abc import Callable
from itertools import count
from math import inf

from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint

from tritonx.analysis.liveness import ties_with_dead_arguments
from tritonx.dialects import scf, tt
from tritonx.ir.internals import ops_under, used_value
from tritonx.rewrite.edits import replace_uses
from tritonx.rewrite.greedy import apply_greedily
from tritonx.transforms.canonicalization import conversions, patterns_for
from tritonx.transforms.layouts.planner import Planner, is_conversion
from tritonx.transforms.layouts.policy import Policy
from tritonx.transforms.layouts.propagate import PropagateLayouts

Phase = Callable[[Operation, Policy], object]

_ROUNDS_WITHOUT_GAIN = 4


def run_phases(module: Operation, policy: Policy) -> None:
    for phase in policy.phases:
        phase(module, policy)


def functions_in(module: Operation) -> list[Operation]:
    return [op for op in ops_under(module) if type(op) is tt.FuncOp]


def _offer_once(pattern: RewritePattern, ops: list[Operation]) -> bool:
    """Unlike a greedy driver, this does not offer the pattern the ops that it has made."""
    rewriter = PatternRewriter(InsertPoint(Block()))
    for op in ops:
        pattern.match_and_rewrite(op, rewriter)
    return rewriter.has_done_action


def propagate(module: Operation, policy: Policy) -> None:
    _offer_once(PropagateLayouts(policy), functions_in(module))


def clean_up_conversions(module: Operation, policy: Policy) -> None:
    apply_greedily(module, conversions.RULES.patterns_for)


def once(planner: type[Planner]) -> Phase:
    """Offers each conversion to a fresh planner, in program order. True if any was removed."""

    def phase(module: Operation, policy: Policy) -> bool:
        removed = [_offer_once(planner(policy), ops_under(each)) for each in functions_in(module)]
        return any(removed)

    return phase


def in_rounds(planner: type[Planner], limit: int | None = None) -> Phase:
    """Repeats `once` and a clean-up until no conversion is removed, or `limit` times.

    A slice may hold conversions, which are copied with it. So that the rounds surely end, they also
    stop once they no longer lower the count.
    """

    def phase(module: Operation, policy: Policy) -> None:
        fewest, last_gain = inf, 0
        for done in count(1):
            if not once(planner)(module, policy):
                return
            clean_up_conversions(module, policy)
            if (left := sum(map(is_conversion, ops_under(module)))) < fewest:
                fewest, last_gain = left, done
            if (limit is not None and done >= limit) or done - last_gain >= _ROUNDS_WITHOUT_GAIN:
                return

    return phase


def detach_dead_iter_args(module: Operation, policy: Policy) -> None:
    """Makes the users of a dead iter-arg read its initial value, so that the clean-ups drop it."""
    rewriter = PatternRewriter(InsertPoint(Block()))
    for tie in ties_with_dead_arguments(module):
        replace_uses(rewriter, tie.targets[0], used_value(tie.sources[0]))


def clean_up_control_flow(module: Operation, policy: Policy) -> None:
    apply_greedily(module, lambda op: patterns_for(op) if op in (scf.ForOp, scf.IfOp) else ())
