"""Forward propagation: anchors hand their layouts down to everything that can take them.

1. Each anchor offers its layout to its users, and they to theirs, until nothing new is offered.
2. The policy picks one of the offers for each value, and a layout for each store or the like.
3. `apply_layouts` retypes the function, with conversions where a user needs the old layout.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from xdsl.ir import Attribute, Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.functions import is_function
from tritonx.ir.internals import operand_uses, operands_of, ops_under, type_of
from tritonx.ir.ties import TiedOp, tie_from
from tritonx.ir.tracing import is_tracing, trace
from tritonx.ir.types import encoding_of
from tritonx.transforms.layouts.assignment import Assignment, apply_layouts, is_sink
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.slice import holder_of

_Candidates = dict[Attribute, None]
"""An ordered set: the first candidate wins a tie."""


@dataclass(frozen=True)
class PropagateLayouts(RewritePattern):
    """Propagates once in each function that it is offered."""

    policy: Policy
    _done: set[Operation] = field(default_factory=set[Operation], init=False, compare=False)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if is_function(op) and op not in self._done:
            self._done.add(op)
            apply_layouts(op, _assignment(op, self.policy), rewriter, self.policy.rule)


def _assignment(function: Operation, policy: Policy) -> Assignment:
    chosen = _choose_layouts(function, policy)
    changed = {value for value, encoding in chosen.items() if encoding != encoding_of(value.type)}
    layouts: dict[SSAValue | Operation, Attribute] = dict(chosen.items())
    for op in ops_under(function):
        if isinstance(op, TiedOp):
            # Triton rebuilds a `while` loop only for the sake of a result.
            if changed.isdisjoint(op.results):
                for tie in op.ties():
                    layouts.pop(tie.targets[-1], None)
        elif is_sink(op) and (encoding := policy.encoding_for_sink(op, chosen, changed)):
            layouts[op] = encoding
    return layouts


def _choose_layouts(function: Operation, policy: Policy) -> dict[SSAValue, Attribute]:
    """The layout for each value that an anchor reaches."""
    entry = function.regions[0].first_block
    anchors: list[SSAValue] = [*entry.args] if entry is not None else []
    for op in ops_under(function, post_order=True):
        if op.results and policy.is_anchor(op):
            anchors += op.results
    candidates: dict[SSAValue, _Candidates] = {
        value: {encoding: None}
        for value in anchors
        if (encoding := encoding_of(value.type)) and has_layout(value.type)
    }
    pending, uses = list(candidates), _uses_in_program_order(function)
    anchored = pending.copy()
    while pending:
        value = pending.pop()
        offered = tuple(candidates[value])
        for use in reversed(uses.get(value, ())):
            for target, encodings in _offers(use, offered, policy):
                if encodings and has_layout(type_of(target)):
                    known = candidates.setdefault(target, {})
                    count = len(known)
                    known.update(dict.fromkeys(encodings))
                    if len(known) > count:
                        pending.append(target)
    chosen = {
        value: policy.choose(value, found) if len(found) > 1 else next(iter(found))
        for value, found in candidates.items()
    }
    if is_tracing():
        _trace_choices(set(anchored), candidates, chosen)
    return chosen


def _trace_choices(
    anchors: set[SSAValue], offers: dict[SSAValue, _Candidates], chosen: dict[SSAValue, Attribute]
) -> None:
    for value, new in chosen.items():
        op, old = holder_of(value), encoding_of(value.type)
        if value in anchors:
            trace(op, "anchor", "offers {old} to its users", old=old)
        if len(offered := [*offers[value]]) > 1:
            trace(op, "choice", "is offered {offered} and takes {new}", offered=offered, new=new)
        if new != old and isinstance(value, OpResult) and isinstance(op, TiedOp):
            text = "is to pass on its result {index} in {new} instead of {old}"
            trace(op, "tie", text, index=value.index, new=new, old=old)
        elif new != old and isinstance(value, OpResult):
            trace(op, "propagation", "is to give {new} instead of {old}", new=new, old=old)


def _uses_in_program_order(function: Operation) -> dict[SSAValue, list[Use]]:
    """This order decides ties between candidates, so it must not depend on earlier edits."""
    uses: dict[SSAValue, list[Use]] = {}
    for op in ops_under(function):
        for use, value in zip(operand_uses(op), operands_of(op)):
            uses.setdefault(value, []).append(use)
    return uses


def _offers(
    use: Use, offered: Sequence[Attribute], policy: Policy
) -> Iterator[tuple[SSAValue, Sequence[Attribute]]]:
    op = use.operation
    if (tie := tie_from(use)) is not None:
        # A loop's yield reaches its result first; the order decides which candidate comes first.
        from_yield = op is not tie.op and len(tie.sources) > 1
        return ((target, offered) for target in tie.targets[:: -1 if from_yield else 1])
    targets = policy.spreads_to(use, offered)
    if targets and op.results:
        rule = policy.rule(op)
        offered = [found for each in offered if (found := rule.result_encoding(op, each))]
    return ((target, offered) for target in targets)
