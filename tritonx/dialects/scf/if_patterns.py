"""The fold and the patterns that are particular to `scf.if`."""

from collections.abc import Sequence
from itertools import count

from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith
from tritonx.dialects.arith.choice_patterns import insert_negation
from tritonx.dialects.arith.folding import bool_constant, constant_of, int_of, negation_of
from tritonx.dialects.scf.branches import IfOp
from tritonx.dialects.scf.scopes import computes_all_it_passes, is_defined_in, uses_inside
from tritonx.dialects.scf.terminators import YieldOp, terminator_of
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import append_op, append_operands, used_value
from tritonx.ir.rewrite.edits import inline_before, insert_before, replace, replace_uses, set_uses
from tritonx.ir.rewrite.rules import Folded, InPlace, Rules
from tritonx.ir.rewrite.tie_removal import drop_ties

RULES = Rules()

_MAX_RUN_JOINED_IN_PAIRS = 32
"""MLIR joins two `if`s at a time, which settles the order of the outcome but is quadratic."""


def has_idle_else(op: IfOp) -> bool:
    """True if the else region at most yields."""
    return (last := op.else_yield) is None or last.prev_op is None


def _yielded(last: YieldOp | None) -> Sequence[SSAValue]:
    return () if last is None else tuple(last.operands)


@RULES.fold(IfOp)
def _swap_branches(op: IfOp) -> Folded:
    if op.else_yield is None or (condition := negation_of(op.condition)) is None:
        return None
    return InPlace([condition], regions=op.regions[::-1])


def _aligned_regions(op: Operation | None, first: IfOp) -> Sequence[Region] | None:
    """The regions of an `if` that run when those of `first` do; None for any other op."""
    if not isinstance(op, IfOp) or has_unknown_property(op):
        return None
    if op.condition is first.condition:
        return op.regions
    negated = negation_of(op.condition), negation_of(first.condition)
    return op.regions[::-1] if negated[0] is first.condition or negated[1] is op.condition else None


@RULES.pattern(IfOp)
def _join_with_previous(op: IfOp, rewriter: PatternRewriter) -> None:
    """Joins neighbours whose conditions are the same, or each other's negation."""
    if not isinstance(first := op.prev_op, IfOp):
        return
    run: dict[Operation, Sequence[Region]] = {}
    member: Operation | None = first
    while member is not None and (regions := _aligned_regions(member, first)) is not None:
        run[member], member = regions, member.next_op
    if op not in run:
        return
    members = [*run] if len(run) > _MAX_RUN_JOINED_IN_PAIRS else [first, op]
    branches = [_concatenate(rewriter, [run[each][side] for each in members]) for side in (0, 1)]
    types = [result.type for each in members for result in each.results]
    results = iter(insert_before(rewriter, IfOp(first.condition, types, *branches), op).results)
    for each in members:
        replace(rewriter, each, [next(results) for _ in each.results])


def _concatenate(rewriter: PatternRewriter, branches: Sequence[Region]) -> Region:
    """One branch that does the work of several, and yields all that they do."""
    joined, yielded = Region(), []
    places: dict[SSAValue, int] = {}
    for branch in branches:
        if (block := branch.first_block) is None or (owner := branch.parent) is None:
            continue
        last = terminator_of(branch)
        if joined.first_block is None:
            branch.move_blocks(joined)
        else:
            used = (value for user in branch.walk() for value in user.operands)
            for place, result in sorted({places[v]: v for v in used if v in places}.items()):
                set_uses(rewriter, uses_inside(result, branch), yielded[place])
            inline_before(rewriter, block, terminator_of(joined))
        places.update(zip(owner.results, count(len(yielded))))
        yielded += last.operands
    if joined.first_block is not None:
        end = terminator_of(joined)
        append_operands(end, yielded[len(end.operands) :])
        rewriter.notify_op_modified(end)
    return joined


@RULES.pattern(IfOp)
def _join_with_nested(op: IfOp, rewriter: PatternRewriter) -> None:
    """An `if` that holds nothing but another becomes one on both conditions."""
    inner = op.then_yield.prev_op
    if not isinstance(inner, IfOp) or inner.prev_op is not None or has_unknown_property(inner):
        return
    if not (has_idle_else(op) and has_idle_else(inner)):
        return
    taken, skipped = [*_yielded(op.then_yield)], _yielded(op.else_yield)
    inner_results: dict[SSAValue, tuple[SSAValue, SSAValue]] = dict(
        zip(inner.results, zip(_yielded(inner.then_yield), _yielded(inner.else_yield)))
    )
    from_outside: list[int] = []
    for slot, value in enumerate(taken):
        if value not in inner_results:
            from_outside.append(slot)
            continue
        taken[slot], otherwise = inner_results[value]
        if otherwise is not skipped[slot]:
            return
    both = insert_before(rewriter, arith.AndIOp(op.condition, inner.condition), op).result
    else_region = _yielding(skipped, op) if skipped else None
    joined = IfOp(both, op.result_types, _yielding(taken, op), else_region)
    results: list[SSAValue] = [*insert_before(rewriter, joined, op).results]
    for slot in from_outside:
        choice = arith.SelectOp(op.condition, taken[slot], skipped[slot])
        results[slot] = insert_before(rewriter, choice, joined).result
    inline_before(rewriter, inner.then_region.block, joined.then_yield)
    replace(rewriter, op, results)


def _yielding(values: Sequence[SSAValue], origin: Operation) -> Region:
    block, last = Block(), YieldOp(*values)
    last.location = origin.location
    append_op(block, last)
    return Region(block)


@RULES.pattern(IfOp)
def _condition_is_known_inside(op: IfOp, rewriter: PatternRewriter) -> None:
    if constant_of(op.condition) is not None:
        return
    for region, truth in zip(op.regions[::-1], (False, True)):
        if region.first_block is not None and (uses := uses_inside(op.condition, region)):
            set_uses(rewriter, uses, insert_before(rewriter, bool_constant(truth), op).result)


@RULES.pattern(IfOp)
def _select_outer_values(op: IfOp, rewriter: PatternRewriter) -> None:
    """A result that neither branch computes is chosen outside."""
    if computes_all_it_passes(op.then_yield):
        return
    ties = [t for t in op.ties() if not any(is_defined_in(used_value(u), op) for u in t.sources)]
    for tie in ties:
        chosen, otherwise = map(used_value, tie.sources)
        if chosen is not otherwise:
            choice = arith.SelectOp(op.condition, chosen, otherwise)
            chosen = insert_before(rewriter, choice, op).result
        replace_uses(rewriter, tie.targets[0], chosen)
    if ties:
        drop_ties(rewriter, op, ties)


@RULES.pattern(IfOp)
def _drop_idle_else(op: IfOp, rewriter: PatternRewriter) -> None:
    if not op.results and (last := op.else_yield) is not None and last.prev_op is None:
        rewriter.erase(last)
        op.else_region.erase_block(0)
        rewriter.notify_op_modified(op)


@RULES.pattern(IfOp)
def _yields_its_condition(op: IfOp, rewriter: PatternRewriter) -> None:
    for result, taken, skipped in zip(op.results, _yielded(op.then_yield), _yielded(op.else_yield)):
        if result.first_use is None or result.type != i1:
            continue
        if (truths := (int_of(taken), int_of(skipped))) == (-1, 0):
            replace_uses(rewriter, result, op.condition)
        elif truths == (0, -1):
            replace_uses(rewriter, result, insert_negation(rewriter, op.condition, op))
