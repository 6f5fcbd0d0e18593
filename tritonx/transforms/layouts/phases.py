"""The steps from which a policy puts its pass together, and the two ways to run them."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, Region
from xdsl.pattern_rewriter import (
    PatternRewriter,
    PatternRewriterListener,
    PatternRewriteWalker,
    RewritePattern,
)
from xdsl.rewriter import InsertPoint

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
from tritonx.transforms.rewriting import RewritePass, walker_of

__all__ = [
    "clean_up_control_flow",
    "clean_up_conversions",
    "detach_dead_iter_args",
    "in_rounds",
    "once",
    "propagate",
]

_ROUNDS_WITHOUT_GAIN = 4
"""A slice may hold conversions, which are copied with it, so Triton's rounds need not end. Ours end
after this many in a row that leave no fewer conversions. It is a safeguard, not a measured figure.
"""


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
    return _Planning(planner, cleans_up=False, limit=1)


def in_rounds(planner: Callable[[Policy], Planner], limit: int | None = None) -> Phase:
    """Repeats `once` and a clean-up until no conversion is removed, or `limit` times."""
    return _Planning(planner, cleans_up=True, limit=limit)


@dataclass(frozen=True)
class _Planning:
    planner: Callable[[Policy], Planner]
    cleans_up: bool
    limit: int | None

    def __call__(self, module: ModuleOp, policy: Policy, rewriter: PatternRewriter) -> None:
        rounds = _Rounds(self, policy)
        while True:
            for function in functions_in(module):
                for conversion in rounds.planner.conversions_to_try(function):
                    rounds.match_and_rewrite(conversion, rewriter)
            if not rounds.start_another(module, rewriter):
                return


class _Rounds(RewritePattern):
    """The planner of the current round."""

    def __init__(self, phase: _Planning, policy: Policy) -> None:
        self._phase, self._policy = phase, policy
        self.planner = phase.planner(policy)
        self._has_changed = False
        self._left: list[int] = []
        """How many conversions each round has left."""

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        rewriter.has_done_action = False
        self.planner.match_and_rewrite(op, rewriter)
        self._has_changed |= rewriter.has_done_action

    def start_another(self, module: ModuleOp, rewriter: PatternRewriter) -> bool:
        """Cleans up after a round that changed something, and says whether another follows."""
        if not (self._phase.cleans_up and self._has_changed):
            return False
        self._has_changed = False
        clean_up_conversions(module, self._policy, rewriter)
        left, limit = self._left, self._phase.limit
        left.append(sum(map(is_conversion, ops_under(module))))
        without_gain = len(left) - 1 - left.index(min(left))
        if (limit is not None and len(left) >= limit) or without_gain >= _ROUNDS_WITHOUT_GAIN:
            return False
        self.planner = self._phase.planner(self._policy)
        return True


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


def _as_walker(phase: Phase, module: ModuleOp, policy: Policy) -> PatternRewriteWalker:
    """A walker that does to `module` what the phase does.

    The walk applies the phase's pattern. A clean-up needs MLIR's order of visits, which is not the
    walker's, so it runs after the walk, as does a phase that has no pattern.
    """
    patterns: list[RewritePattern] = []
    finish: Callable[[PatternRewriter], object] | None = None
    if phase is propagate:
        patterns.append(PropagateLayouts(policy))
    elif isinstance(phase, _Planning) and not phase.cleans_up:
        patterns.append(phase.planner(policy))
    elif isinstance(phase, _Planning):
        patterns.append(rounds := _Rounds(phase, policy))
        finish = partial(rounds.start_another, module)
    else:
        finish = partial(phase, module, policy)

    def after_walk(_: Region, listener: PatternRewriterListener) -> bool:
        rewriter = PatternRewriter(InsertPoint.at_end(module.body.block))
        rewriter.extend_from_listener(listener)
        return finish is not None and bool(finish(rewriter) or rewriter.has_done_action)

    repeats = isinstance(phase, _Planning) and phase.cleans_up
    return walker_of(patterns, apply_recursively=repeats, post_walk_func=after_walk)


@dataclass(frozen=True)
class LayoutPass(RewritePass):
    """A pass that runs the phases of a policy."""

    @abstractmethod
    def policy(self, module: ModuleOp) -> Policy:
        """The decisions, costs and phases for this module. Override it to change them."""

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        self.policy(module).run(module, rewriter)

    def walkers(self, module: ModuleOp) -> list[PatternRewriteWalker]:
        """The pass as one walker for each phase, to be run in order, once each, on this module.

        Add a walker to the list, or a pattern to a walker's `pattern.rewrite_patterns`.
        """
        policy = self.policy(module)
        return [_as_walker(phase, module, policy) for phase in policy.phases]
