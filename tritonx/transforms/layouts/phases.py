"""The steps from which a policy puts its pass together."""

from collections.abc import Callable, Iterable
from itertools import count
from math import inf

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tritonx.analysis.liveness import ties_with_dead_arguments
from tritonx.dialects import scf
from tritonx.dialects.functions import functions_in
from tritonx.dialects.ttg.conversion_patterns import ConversionCleanUp
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import ops_under, used_value
from tritonx.ir.rewrite.edits import replace_uses
from tritonx.ir.rewrite.greedy import apply_greedily
from tritonx.ir.rewrite.rules import canonicalization_patterns
from tritonx.transforms.layouts.engine.planner import Planner, is_conversion
from tritonx.transforms.layouts.engine.policy import Phase, Policy
from tritonx.transforms.layouts.engine.propagate import PropagateLayouts

__all__ = [
    "clean_up_control_flow",
    "clean_up_conversions",
    "detach_dead_iter_args",
    "in_rounds",
    "once",
    "propagate",
]

_ROUNDS_WITHOUT_GAIN = 4


class CleanUpConversions(RewritePattern):
    """The canonicalization patterns that merge a conversion into the op before or after it."""

    @staticmethod
    def patterns_for(op_class: type[Operation]) -> Iterable[RewritePattern]:
        return (p for p in canonicalization_patterns(op_class) if isinstance(p, ConversionCleanUp))

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        for pattern in self.patterns_for(type(op)):
            if not (rewriter.has_done_action or has_unknown_property(op)):
                pattern.match_and_rewrite(op, rewriter)


def propagate(module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
    """Spreads the anchors' layouts forward."""
    pattern = PropagateLayouts(policy)
    for function in functions_in(module):
        pattern.match_and_rewrite(function, rewriter)


def once(planner: Callable[[Policy], Planner]) -> Phase:
    """Offers each conversion to a new planner, in program order."""

    def phase(module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
        pattern = planner(policy)
        for function in functions_in(module):
            for conversion in pattern.conversions_to_try(function):
                pattern.match_and_rewrite(conversion, rewriter)

    return phase


def in_rounds(planner: Callable[[Policy], Planner], limit: int | None = None) -> Phase:
    """Repeats `once` and a clean-up until no conversion is removed, or `limit` times.

    A slice may hold conversions, which are copied with it. So that the rounds surely end, they also
    stop once they no longer lower the count.
    """

    def phase(module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
        fewest, last_gain = inf, 0
        for done in count(1):
            rewriter.has_done_action = False
            once(planner)(module, policy, rewriter)
            if not rewriter.has_done_action:
                return
            clean_up_conversions(module, policy, rewriter)
            if (left := sum(map(is_conversion, ops_under(module)))) < fewest:
                fewest, last_gain = left, done
            if (limit is not None and done >= limit) or done - last_gain >= _ROUNDS_WITHOUT_GAIN:
                return

    return phase


def detach_dead_iter_args(module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
    """Makes the users of a dead iter-arg read its initial value, so that the clean-ups drop it."""
    for tie in ties_with_dead_arguments(module):
        replace_uses(rewriter, tie.targets[0], used_value(tie.sources[0]))


def clean_up_conversions(module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
    """Merges conversions into their neighbours, folds, and erases what is dead."""
    apply_greedily(module, CleanUpConversions.patterns_for, rewriter)


def clean_up_control_flow(module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
    """Canonicalizes `scf.for` and `scf.if`, which drops what they carry in the old layouts."""

    def patterns(op_class: type[Operation]) -> Iterable[RewritePattern]:
        return canonicalization_patterns(op_class) if op_class in (scf.ForOp, scf.IfOp) else ()

    apply_greedily(module, patterns, rewriter)
