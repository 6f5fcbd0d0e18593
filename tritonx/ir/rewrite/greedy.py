"""MLIR's greedy rewrite driver, over xDSL's `PatternRewriter`.

Which of two patterns wins depends on the order in which ops are visited, so Triton's results need
MLIR's order; xDSL's walker has another. A round merges constants and queues every op. An op that
is taken from the queue is erased if it is dead, else folded, else offered to the patterns, and
whatever an edit touches is queued again. Regions are simplified between rounds.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Block, Operation
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.traits import IsolatedFromAbove

from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import defining_op, operands_of, ops_under, used_by_two_others
from tritonx.ir.rewrite.edits import is_dead, move_before, replace
from tritonx.ir.rewrite.regions import erase_unreachable_blocks, simplify_regions
from tritonx.ir.rewrite.rules import Fold, apply_folds, folds_of, is_constant

PatternSource = Callable[[type[Operation]], Iterable[RewritePattern]]
"""The patterns to try on ops of a class, in order."""

_MOST_RESULTS_TO_REVISIT = 64
"""A wider loop waits for the next round: a visit after each edit in its body would be quadratic."""


def apply_greedily(
    root: Operation,
    patterns: PatternSource,
    rewriter: PatternRewriter,
    *,
    top_down: bool = False,
    simplify: bool = True,
    merge_blocks: bool = True,
    max_rounds: int = 10,
) -> None:
    """Rewrites the ops in `root` until nothing applies, or for `max_rounds`; -1 is no limit.

    Regions are simplified between rounds, unless `simplify` is false.
    """
    erase_unreachable_blocks(root, rewriter)
    driver = _Driver(root, patterns, rewriter)
    for _ in count() if max_rounds < 0 else range(max_rounds):
        driver.queue_all(top_down)
        rewrote = driver.drain()
        simplified = simplify and simplify_regions(root, driver.rewriter, merge_blocks)
        if not (simplified or rewrote):
            break
        rewriter.has_done_action = True


@dataclass(frozen=True, slots=True)
class _Plan:
    """What to try on the ops of one class."""

    folds: Sequence[Fold]
    patterns: Sequence[RewritePattern]


class _Driver:
    def __init__(self, root: Operation, patterns: PatternSource, outer: PatternRewriter) -> None:
        self._root = root
        self._outer = outer
        """The caller's rewriter. It hears of all edits, and its own edits queue nothing."""
        self._patterns = patterns
        self._plans: dict[type[Operation], _Plan] = {}
        self._queue: dict[Operation, None] = {}
        self.rewriter = PatternRewriter(outer.insertion_point)
        self.rewriter.extend_from_listener(outer)
        self.rewriter.operation_insertion_handler.append(self._push)
        self.rewriter.operation_modification_handler.append(self._push)
        self.rewriter.operation_removal_handler.append(self._forget)

    def queue_all(self, top_down: bool) -> None:
        self._queue.clear()
        constants: dict[tuple[object, ...], Operation] = {}
        block = None
        for op in ops_under(self._root, post_order=not top_down):
            if is_constant(type(op)) and self._merge_constant(op, constants):
                continue
            if op.parent is block:
                self._queue.setdefault(op)
            else:
                block = op.parent
                self._push(op)
        if top_down:
            self._queue = dict.fromkeys(reversed(self._queue))

    def drain(self) -> bool:
        queue, rewriter, changed = self._queue, self.rewriter, False
        while queue:
            op = queue.popitem()[0]
            rewriter.has_done_action = False
            if is_dead(op):
                rewriter.erase(op)
            elif not (op.properties and has_unknown_property(op)):
                plan = self._plans.get(type(op)) or self._plan(type(op))
                if plan.folds:
                    apply_folds(op, plan.folds, rewriter)
                if plan.patterns and not rewriter.has_done_action:
                    self._match(op, plan.patterns)
            changed |= rewriter.has_done_action
        return changed

    def _plan(self, op_class: type[Operation]) -> _Plan:
        plan = self._plans[op_class] = _Plan(folds_of(op_class), [*self._patterns(op_class)])
        return plan

    def _match(self, op: Operation, patterns: Sequence[RewritePattern]) -> None:
        rewriter = self.rewriter
        rewriter.insertion_point = InsertPoint.before(op)
        for pattern in patterns:
            pattern.match_and_rewrite(op, rewriter)
            if rewriter.has_done_action:
                return

    def _merge_constant(self, op: Operation, known: dict[tuple[object, ...], Operation]) -> bool:
        """Replaces a repeated constant, and moves any other into the entry block's leading run.

        MLIR drops the location of one that now stands for several, or that has left its block.
        """
        entry = _entry_block_for_constants(op)
        key = (entry, type(op), op.results[0].type, *op.properties.items())
        if (same := known.get(key)) is not None:
            replace(self.rewriter, op, same)
            same.location = UNKNOWN_LOC
            self._outer.notify_op_modified(same)
            return True
        known[key] = op
        previous = op.prev_op
        if op.parent is not entry or (previous is not None and not is_constant(type(previous))):
            if op.parent is not entry:
                op.location = UNKNOWN_LOC
            assert entry.first_op is not None
            move_before(self._outer, op, entry.first_op)
        return False

    def _push(self, op: Operation | None) -> None:
        """Queues an op and the ops around it, unless they are waiting already."""
        while op is not None and op is not self._root and op.parent is not None:
            self._queue.setdefault(op)
            region = op.parent.parent
            op = None if region is None else region.parent
            if op is not None and len(op.results) > _MOST_RESULTS_TO_REVISIT:
                return

    def _forget(self, erased: Operation) -> None:
        doomed = [*reversed(ops_under(erased)), erased] if erased.regions else (erased,)
        for op in doomed:
            for value in operands_of(op):
                # With one user left, or none, the definition may now fold or be dead.
                if not used_by_two_others(value, op):
                    self._push(defining_op(value))
        for op in doomed:
            self._queue.pop(op, None)


def _entry_block_for_constants(op: Operation) -> Block:
    region: Any = op.parent_region()
    while region.parent.parent is not None and not region.parent.has_trait(IsolatedFromAbove):
        region = region.parent.parent_region()
    return region.first_block
