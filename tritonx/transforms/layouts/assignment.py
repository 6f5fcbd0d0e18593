"""Applying an assignment of layouts: the step that every chooser of layouts ends with."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from xdsl.ir import Attribute, Operation, Region, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects.layout_rules import LayoutRule, PassThrough, layout_rule
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.cfg import reachable_blocks
from tritonx.ir.internals import blocks_in, operand_uses, operands_of, ops_in, type_of, used_value
from tritonx.ir.rewrite.edits import retype, set_uses
from tritonx.ir.ties import TiedOp, tie_from
from tritonx.ir.types import encoding_of, with_encoding
from tritonx.transforms.layouts.edits import convert_after_definition, retype_constant

Assignment = Mapping[SSAValue | Operation, Attribute]
"""An encoding for some values, and for the operands of some ops that have no tensor result.

A value that a loop or a branch passes on is named by the last target of its tie: the result.
"""

RuleOf = Callable[[Operation], LayoutRule]


def is_sink(op: Operation) -> bool:
    """Whether the op has no result with a layout, as a store has none."""
    return not any(encoding_of(type_of(result)) for result in op.results)


def apply_layouts(
    function: Operation,
    layouts: Assignment,
    rewriter: PatternRewriter,
    rule_of: RuleOf = layout_rule,
) -> None:
    """Retypes the function in place, and converts each operand to the layout that its op needs.

    An op whose rule refuses its assigned layout keeps the one that it has. Conversions that have
    become needless stay, for a clean-up to remove.
    """
    retyping = _Retyping(layouts, rewriter, rule_of)
    regions = deque(function.regions)
    while regions:
        for op in _ops_in_dominance_order(regions.popleft()):
            retyping.visit(op)
            regions += op.regions


class _Retyping:
    def __init__(self, layouts: Assignment, rewriter: PatternRewriter, rule_of: RuleOf) -> None:
        self._layouts = layouts
        self._rewriter = rewriter
        self._rule_of = rule_of
        self._before: dict[SSAValue, Attribute] = {}
        """The old encoding of each value that has been retyped."""

    def visit(self, op: Operation) -> None:
        if isinstance(op, TiedOp):
            for tie in op.ties():
                if (encoding := self._layouts.get(tie.targets[-1])) is not None:
                    self._set_encoding(tie.targets, encoding)
        elif (changing := [*filter(self._is_to_change, op.results)]) and self._retype(op, changing):
            return
        sink_encoding = self._layouts.get(op)
        for use, value in zip(operand_uses(op), operands_of(op)):
            if (tie := tie_from(use)) is not None:
                self._provide(use, encoding_of(tie.targets[0].type))
            elif encoding := sink_encoding or self._before.get(value):
                self._provide(use, encoding)

    def _is_to_change(self, value: SSAValue) -> bool:
        encoding = self._layouts.get(value)
        return encoding is not None and encoding != encoding_of(type_of(value))

    def _retype(self, op: Operation, changing: Sequence[SSAValue]) -> bool:
        """Gives an ordinary op its new layout. False if it cannot take it."""
        rule, uses = self._rule_of(op), operand_uses(op)
        if type(rule) is PassThrough:
            for use, result in zip(uses, op.results):
                self._set_encoding((result,), self._layouts.get(result) or encoding_of(result.type))
                self._provide(use, encoding_of(result.type))
            return True
        encoding = self._layouts.get(op.results[0]) or self._layouts[changing[0]]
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
        rule = self._rule_of(op)
        for operand in operands_of(op):
            own = self._layouts.get(operand)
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
