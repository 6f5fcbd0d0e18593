"""The fold and the patterns that are particular to `scf.if`."""

from collections.abc import Sequence
from typing import Any

from xdsl.dialects.builtin import i1
from xdsl.ir import Block, Operation, Region, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, scf
from tritonx.ir.internals import (
    append_op,
    append_operands,
    operand_uses,
    operands_of,
    redirect_uses,
    used_value,
    uses_of,
)
from tritonx.transforms.canonicalization.arith_choices import insert_negation
from tritonx.transforms.canonicalization.constants import (
    bool_constant,
    constant_of,
    int_of,
    negation_of,
)
from tritonx.transforms.canonicalization.scf_ties import is_defined_in
from tritonx.transforms.rewriting import (
    IN_PLACE,
    Folded,
    Rules,
    inline_before,
    insert_before,
    replace,
    replace_uses,
    set_uses,
)
from tritonx.transforms.ties import drop_ties

RULES = Rules()


def uses_inside(value: SSAValue, region: Region) -> list[Use]:
    def is_inside(use: Use) -> bool:
        around = use.operation.parent_region()
        while around is not None and around is not region:
            around = around.parent_region()
        return around is region

    return [use for use in uses_of(value) if is_inside(use)]


def has_idle_else(op: scf.IfOp) -> bool:
    """True if the else region at most yields."""
    return (last := op.else_yield) is None or last.prev_op is None


def _yielded(last: scf.YieldOp | None) -> Sequence[SSAValue]:
    return () if last is None else tuple(operands_of(last))


@RULES.fold(scf.IfOp)
def _swap_branches(op: scf.IfOp) -> Folded:
    if op.else_yield is None or (condition := negation_of(op.condition)) is None:
        return None
    redirect_uses(operand_uses(op), condition)
    op.regions = op.regions[::-1]
    return IN_PLACE


@RULES.pattern(scf.IfOp)
def _join_with_previous(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    """Joins two neighbours whose conditions are the same, or each other's negation."""
    if type(first := op.prev_op) is not scf.IfOp:
        return
    if op.condition is first.condition:
        sequels = op.regions
    elif (
        negation_of(op.condition) is first.condition or negation_of(first.condition) is op.condition
    ):
        sequels = op.regions[::-1]
    else:
        return
    regions = Region(), Region()
    for joined, start, sequel in zip(regions, first.regions, sequels):
        if start.first_block is None:
            sequel.move_blocks(joined)
            continue
        start.move_blocks(joined)
        last: Any = joined.block.last_op
        for result, value in zip(first.results, _yielded(last)):
            set_uses(rewriter, uses_inside(result, sequel), value)
        if (block := sequel.first_block) is not None:
            inline_before(rewriter, block, last)
            append_operands(last, operands_of(block.last_op))  # pyright: ignore[reportArgumentType]
    types = (*first.result_types, *op.result_types)
    results = insert_before(rewriter, scf.IfOp(first.condition, types, *regions), op).results
    count = len(first.results)
    replace(rewriter, first, results[:count])
    replace(rewriter, op, results[count:])


@RULES.pattern(scf.IfOp)
def _join_with_nested(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    """An `if` that holds nothing but another becomes one on both conditions."""
    inner = op.then_yield.prev_op
    if type(inner) is not scf.IfOp or inner.prev_op is not None:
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
    joined = scf.IfOp(both, op.result_types, _yielding(taken, op), else_region)
    results: list[SSAValue] = [*insert_before(rewriter, joined, op).results]
    for slot in from_outside:
        choice = arith.SelectOp(op.condition, taken[slot], skipped[slot])
        results[slot] = insert_before(rewriter, choice, joined).result
    inline_before(rewriter, inner.then_region.block, joined.then_yield)
    replace(rewriter, op, results)


def _yielding(values: Sequence[SSAValue], origin: Operation) -> Region:
    block, last = Block(), scf.YieldOp(*values)
    last.location = origin.location
    append_op(block, last)
    return Region(block)


@RULES.pattern(scf.IfOp)
def _condition_is_known_inside(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    if constant_of(op.condition) is not None:
        return
    for region, truth in zip(op.regions[::-1], (False, True)):
        if region.first_block is not None and (uses := uses_inside(op.condition, region)):
            set_uses(rewriter, uses, insert_before(rewriter, bool_constant(truth), op).result)


@RULES.pattern(scf.IfOp)
def _select_outer_values(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    """A result that neither branch computes is chosen outside."""
    ties = [t for t in op.ties() if not any(is_defined_in(used_value(u), op) for u in t.sources)]
    for tie in ties:
        chosen, otherwise = map(used_value, tie.sources)
        if chosen is not otherwise:
            choice = arith.SelectOp(op.condition, chosen, otherwise)
            chosen = insert_before(rewriter, choice, op).result
        replace_uses(rewriter, tie.targets[0], chosen)
    if ties:
        drop_ties(rewriter, op, ties)


@RULES.pattern(scf.IfOp)
def _drop_idle_else(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    if not op.results and (last := op.else_yield) is not None and last.prev_op is None:
        rewriter.erase(last)
        op.else_region.erase_block(0)
        rewriter.notify_op_modified(op)


@RULES.pattern(scf.IfOp)
def _yields_its_condition(op: scf.IfOp, rewriter: PatternRewriter) -> None:
    for result, taken, skipped in zip(op.results, _yielded(op.then_yield), _yielded(op.else_yield)):
        if result.first_use is None or result.type != i1:
            continue
        if (truths := (int_of(taken), int_of(skipped))) == (-1, 0):
            replace_uses(rewriter, result, op.condition)
        elif truths == (0, -1):
            replace_uses(rewriter, result, insert_negation(rewriter, op.condition, op))
