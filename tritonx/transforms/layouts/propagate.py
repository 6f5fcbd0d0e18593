"""Forward propagation: anchors hand their layouts down to everything that can take them.

Candidates spread to a fixed point, the policy picks one for each value, and the function is then
retyped in place. Where a user needs the old layout after all, it gets a conversion.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.ir import Attribute, Operation, Region, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tritonx.analysis.dominance import reachable_blocks
from tritonx.dialects import tt
from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.layout_rules import PassThrough
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.internals import (
    blocks_in,
    operand_uses,
    operands_of,
    ops_in,
    ops_under,
    type_of,
    used_value,
)
from tritonx.ir.ties import TiedOp, tie_from
from tritonx.ir.types import encoding_of, with_encoding
from tritonx.rewrite.edits import retype, set_uses
from tritonx.transforms.layouts.edits import convert_after_definition, retype_constant
from tritonx.transforms.layouts.policy import Policy

_Candidates = dict[Attribute, None]
"""An ordered set: the first candidate wins a tie."""


def choose_layouts(function: Operation, policy: Policy) -> dict[SSAValue, Attribute]:
    """The layout for each value that an anchor reaches. It changes no IR."""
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
    return {
        value: policy.choose(value, found) if len(found) > 1 else next(iter(found))
        for value, found in candidates.items()
    }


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


@dataclass(frozen=True)
class PropagateLayouts(RewritePattern):
    policy: Policy

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if type(op) is tt.FuncOp:
            _Retyping(choose_layouts(op, self.policy), self.policy, rewriter).run(op)


class _Retyping:
    def __init__(
        self, chosen: dict[SSAValue, Attribute], policy: Policy, rewriter: PatternRewriter
    ) -> None:
        self._chosen = chosen
        self._policy = policy
        self._rewriter = rewriter
        self._before: dict[SSAValue, Attribute | None] = {}

    def run(self, function: Operation) -> None:
        regions = deque(function.regions)
        while regions:
            for op in _ops_in_dominance_order(regions.popleft()):
                self._visit(op)
                regions += op.regions

    def _visit(self, op: Operation) -> None:
        changing = [result for result in op.results if self._is_to_change(result)]
        if changing and isinstance(op, TiedOp):
            for tie in op.ties():
                if (encoding := self._chosen.get(tie.targets[-1])) is not None:
                    self._set_encoding(tie.targets, encoding)
        elif changing and self._retype(op, changing):
            return
        sink_encoding = None
        if not any(encoding_of(type_of(result)) for result in op.results):
            sink_encoding = self._policy.encoding_for_sink(op, self._chosen, self._before)
        for use, value in zip(operand_uses(op), operands_of(op)):
            if (tie := tie_from(use)) is not None:
                self._provide(use, encoding_of(tie.targets[0].type))
            elif sink_encoding is not None:
                self._provide(use, sink_encoding)
            elif value in self._before:
                self._provide(use, self._before[value])

    def _is_to_change(self, value: SSAValue) -> bool:
        encoding = self._chosen.get(value)
        return encoding is not None and encoding != encoding_of(type_of(value))

    def _retype(self, op: Operation, changing: Sequence[SSAValue]) -> bool:
        """Gives an ordinary op its new layout. False if it cannot take it."""
        rule, uses = self._policy.rule(op), operand_uses(op)
        if type(rule) is PassThrough:
            for use, result in zip(uses, op.results):
                self._set_encoding((result,), self._chosen.get(result) or encoding_of(result.type))
                self._provide(use, encoding_of(result.type))
            return True
        encoding = self._chosen.get(op.results[0]) or self._chosen[changing[0]]
        if type(op) is not ConvertLayoutOp and not rule.is_free(op, encoding):
            source = self._operand_encoding(op, encoding)
            if source is None or rule.is_pinned(op):
                return False
            for use in uses:
                self._provide(use, source)
        self._set_encoding(op.results, encoding)
        retype_constant(op)
        return True

    def _operand_encoding(self, op: Operation, encoding: Attribute) -> Attribute | None:
        """An operand's own layout if that leads to `encoding`, which saves a conversion."""
        rule = self._policy.rule(op)
        for operand in operands_of(op):
            own = self._chosen.get(operand)
            if own is not None and rule.result_encoding(op, own) == encoding:
                return own
        return rule.operand_encoding(op, encoding)

    def _set_encoding(self, values: Sequence[SSAValue], encoding: Attribute | None) -> None:
        for value in values:
            if (old := encoding_of(type_of(value))) is not None and old != encoding:
                self._before.setdefault(value, old)
                retype(self._rewriter, value, with_encoding(value.type, encoding))

    def _provide(self, use: Use, encoding: Attribute | None) -> None:
        value = used_value(use)
        current = encoding_of(type_of(value))
        if encoding is not None and current is not None and current != encoding:
            conversion = convert_after_definition(self._rewriter, value, encoding)
            set_uses(self._rewriter, (use,), conversion.result)


def _ops_in_dominance_order(region: Region) -> list[Operation]:
    blocks = dict.fromkeys((*reachable_blocks(region), *blocks_in(region)))
    return [op for block in blocks for op in ops_in(block)]
