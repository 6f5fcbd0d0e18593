"""MLIR's greedy rewrite driver, over xDSL's `PatternRewriter`.

Which of two patterns wins depends on the order in which ops are visited, so Triton's results need
MLIR's order; xDSL's walker has another. A round merges constants and queues every op. An op that
is taken from the queue is erased if it is dead, else folded, else offered to the patterns, and
whatever an edit touches is queued again. Regions are simplified between rounds.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from xdsl.dialects.builtin import UNKNOWN_LOC
from xdsl.ir import Block, Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern
from xdsl.rewriter import InsertPoint
from xdsl.traits import Commutative, ConstantLike, IsolatedFromAbove

from tritonx.ir.internals import defining_op, operands_of, ops_under, used_by_two_others
from tritonx.rewrite.edits import (
    IN_PLACE,
    Fold,
    Folded,
    insert_before,
    is_dead,
    replace,
)
from tritonx.rewrite.regions import erase_unreachable_blocks, simplify_regions
from tritonx.transforms.canonicalization import folds_for

PatternSource = Callable[[type[Operation]], Sequence[RewritePattern]]
"""The patterns to try on ops of a class, in order."""

_MAX_ROUNDS = 10
_MOST_RESULTS_TO_REVISIT = 64
"""A wider loop waits for the next round: a visit after each edit in its body would be quadratic."""


def apply_greedily(
    root: Operation, patterns: PatternSource, *, top_down: bool = False, merge_blocks: bool = True
) -> bool:
    """Rewrites the ops in `root` until nothing applies, or for ten rounds. True if any changed."""
    driver, changed = _Driver(root, patterns), erase_unreachable_blocks(root)
    for _ in range(_MAX_ROUNDS):
        driver.queue_all(top_down)
        rewrote = driver.drain()
        if not (simplify_regions(root, driver.rewriter, merge_blocks) or rewrote):
            break
        changed = True
    return changed


@lru_cache(maxsize=2048)
def _is_constant(op_class: type[Operation]) -> bool:
    return op_class.has_trait(ConstantLike, value_if_unregistered=False)


def _constants_to_the_right(op: Operation) -> Folded:
    operands = [*operands_of(op)]
    ordered = sorted(
        operands, key=lambda v: (o := defining_op(v)) is not None and _is_constant(type(o))
    )
    if ordered == operands:
        return None
    op.operands = ordered
    return IN_PLACE


@dataclass(frozen=True, slots=True)
class _Plan:
    """What to try on the ops of one class."""

    folds: Sequence[Fold]
    patterns: Sequence[RewritePattern]


class _Driver:
    def __init__(self, root: Operation, patterns: PatternSource) -> None:
        self._root = root
        self._patterns = patterns
        self._plans: dict[type[Operation], _Plan] = {}
        self._queue: dict[Operation, None] = {}
        self.rewriter = PatternRewriter(InsertPoint(Block()))
        self.rewriter.operation_insertion_handler.append(self._push)
        self.rewriter.operation_modification_handler.append(self._push)
        self.rewriter.operation_removal_handler.append(self._forget)

    def queue_all(self, top_down: bool) -> None:
        self._queue.clear()
        constants: dict[tuple[object, ...], Operation] = {}
        block = None
        for op in ops_under(self._root, post_order=not top_down):
            if _is_constant(type(op)) and self._merge_constant(op, constants):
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
            else:
                plan = self._plans.get(type(op)) or self._plan(type(op))
                if plan.folds:
                    self._fold(op, plan.folds)
                if plan.patterns and not rewriter.has_done_action:
                    self._match(op, plan.patterns)
            changed |= rewriter.has_done_action
        return changed

    def _plan(self, op_class: type[Operation]) -> _Plan:
        folds = [] if _is_constant(op_class) else [*folds_for(op_class)]
        if op_class.has_trait(Commutative, value_if_unregistered=False):
            folds.append(_constants_to_the_right)
        plan = self._plans[op_class] = _Plan(folds, self._patterns(op_class))
        return plan

    def _fold(self, op: Operation, folds: Sequence[Fold]) -> None:
        for fold in folds:
            folded: Any = fold(op)
            if folded is None:
                continue
            if folded is IN_PLACE:
                self.rewriter.notify_op_modified(op)
                return
            values = [
                each
                if isinstance(each, SSAValue)
                else insert_before(self.rewriter, each, op).results[0]
                for each in (folded if isinstance(folded, list | tuple) else (folded,))
            ]
            replace(self.rewriter, op, values)
            return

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
            return True
        known[key] = op
        previous = op.prev_op
        if op.parent is not entry or (previous is not None and not _is_constant(type(previous))):
            if op.parent is not entry:
                op.location = UNKNOWN_LOC
            op.detach()
            assert entry.first_op is not None
            entry.insert_op_before(op, entry.first_op)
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
