"""Patterns for all ops with ties: carry nothing that is known, carried twice or unused."""

from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from xdsl.ir import Block, Operation, Region, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.arith.folding import int_of
from tritonx.dialects.scf.branches import ExecuteRegionOp, IfOp, IndexSwitchOp
from tritonx.dialects.scf.loops import ForOp, WhileOp
from tritonx.dialects.scf.scopes import computes_all_it_passes, is_defined_in
from tritonx.dialects.scf.terminators import ConditionOp, YieldOp, terminator_of
from tritonx.ir.constants import ints_of
from tritonx.ir.internals import operand_uses, used_value
from tritonx.ir.rewrite.edits import inline_before, replace, replace_uses
from tritonx.ir.rewrite.rules import Rules
from tritonx.ir.rewrite.tie_removal import drop_ties
from tritonx.ir.ties import Tie, TiedOp

RULES = Rules()

_TIED = (ForOp, IfOp, WhileOp, IndexSwitchOp, ExecuteRegionOp)


def _ties_of(op: Operation) -> list[Tie]:
    """To all other passes, an `scf.execute_region` is opaque."""
    if not isinstance(op, ExecuteRegionOp):
        return cast(TiedOp, op).ties()
    exits = [last for block in op.body.blocks if isinstance(last := block.last_op, YieldOp)]
    sources = zip(*map(operand_uses, exits))
    return [Tie(cast(TiedOp, op), uses, (result,)) for uses, result in zip(sources, op.results)]


def _inflows(op: Operation) -> dict[SSAValue, tuple[SSAValue, ...]]:
    """The values that can flow into each target."""
    flows: dict[SSAValue, tuple[SSAValue, ...]] = {}
    ties = _ties_of(op)
    always_enters = bool(ties) and isinstance(op, ForOp) and bool(op.trip_count())
    for tie in ties:
        sources = tuple(map(used_value, tie.sources))
        for target in tie.targets:
            flows[target] = sources[1:] if always_enters and target is tie.result else sources
    return flows


def _carries_only_new_values(op: Operation) -> bool:
    """A quick proof that no tie is invariant or repeats another."""
    if isinstance(op, ExecuteRegionOp):
        return False
    # Each tie of a `while` has a source in one of its terminators; of any other op, in all.
    enough = all if isinstance(op, WhileOp) else any
    regions = (region for region in op.regions if region.first_block is not None)
    return enough(computes_all_it_passes(terminator_of(region)) for region in regions)


def _inline(
    rewriter: PatternRewriter, op: Operation, block: Block, arguments: Sequence[SSAValue] = ()
) -> None:
    """Replaces `op` by one run through this block of it."""
    last = block.last_op
    assert isinstance(last, ConditionOp | YieldOp)
    inline_before(rewriter, block, op, arguments)
    replace(rewriter, op, last.args if isinstance(last, ConditionOp) else last.values)


@RULES.pattern(ForOp)
def _at_most_one_trip(op: ForOp, rewriter: PatternRewriter) -> None:
    if (trips := op.trip_count()) == 0:
        replace(rewriter, op, op.init_args)
    elif trips == 1:
        _inline(rewriter, op, op.block, (op.lower_bound, *op.init_args))


@RULES.pattern(*_TIED)
def _forward_invariants(op: Operation, rewriter: PatternRewriter) -> None:
    """Uses a value from outside directly, where a target can hold no other."""
    if _carries_only_new_values(op):
        return
    flows = _inflows(op)
    receivers: dict[SSAValue, list[SSAValue]] = defaultdict(list)
    for target, sources in flows.items():
        for source in sources:
            receivers[source].append(target)
    # Two origins are as bad as many, so that each target is passed on at most twice.
    origins: dict[SSAValue, list[SSAValue]] = {target: [] for target in flows}
    pending = [(source, source) for source in receivers if source not in flows]
    while pending:
        holder, origin = pending.pop()
        for target in receivers.get(holder, ()):
            if len(known := origins[target]) < 2 and origin not in known:
                known.append(origin)
                pending.append((target, origin))
    for target, known in origins.items():
        if len(known) == 1 and not is_defined_in(known[0], op):
            replace_uses(rewriter, target, known[0])


@RULES.pattern(*_TIED)
def _merge_duplicates(op: Operation, rewriter: PatternRewriter) -> None:
    if _carries_only_new_values(op):
        return
    first: dict[tuple[object, ...], SSAValue] = {}
    for target, sources in _inflows(op).items():
        replace_uses(rewriter, target, first.setdefault((target.owner, *sources), target))


@RULES.pattern(*_TIED)
def _drop_unused(op: Operation, rewriter: PatternRewriter) -> None:
    if not isinstance(op, WhileOp) and all(result.first_use for result in op.results):
        return
    unused = [tie for tie in _ties_of(op) if all(each.first_use is None for each in tie.targets)]
    if unused:
        drop_ties(rewriter, op, unused)


@RULES.pattern(IfOp)
def _known_condition(op: IfOp, rewriter: PatternRewriter) -> None:
    if (truth := int_of(op.condition)) is None:
        return
    if (block := op.regions[0 if truth else 1].first_block) is None:
        rewriter.erase(op)
    else:
        _inline(rewriter, op, block)


@RULES.pattern(IndexSwitchOp)
def _known_case(op: IndexSwitchOp, rewriter: PatternRewriter) -> None:
    if (key := int_of(op.arg)) is not None or not op.case_regions:
        cases: dict[int | None, Region] = dict(zip(ints_of(op.cases), op.case_regions))
        _inline(rewriter, op, cases.get(key, op.default_region).block)


@RULES.pattern(WhileOp)
def _never_repeats(op: WhileOp, rewriter: PatternRewriter) -> None:
    if int_of(op.condition_op.condition) == 0:
        _inline(rewriter, op, op.before.block, op.operands)


@RULES.pattern(ExecuteRegionOp)
def _straight_region(op: ExecuteRegionOp, rewriter: PatternRewriter) -> None:
    entry = op.body.blocks[0]
    if op.no_inline is None and isinstance(entry.last_op, YieldOp) and entry.next_block is None:
        _inline(rewriter, op, entry)
