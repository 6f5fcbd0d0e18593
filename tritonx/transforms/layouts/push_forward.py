"""Pushes a recomputed layout forward, until the old copy of the slice is dead.

Recomputing through a loop adds a second iter-arg, and with it a second copy of the loop's body. If
the old values' other users move to the new layout as well, only one copy is left.
"""

from collections.abc import Mapping
from typing import Any

from xdsl.ir import Attribute, Operation, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import tt
from tritonx.dialects.layout_rules import SameLayout
from tritonx.ir.internals import defining_op, operand_uses, type_of, used_value, uses_of
from tritonx.ir.ties import tie_into
from tritonx.ir.types import encoding_of
from tritonx.rewrite.edits import insert_before, set_uses
from tritonx.transforms.layouts.edits import convert_after_definition, copy_in_encoding
from tritonx.transforms.layouts.plan import Plan
from tritonx.transforms.layouts.policy import Policy
from tritonx.transforms.layouts.rematerialize import Rematerialize

_TAKE_ANY_LAYOUT = (tt.AssertOp, tt.DescriptorStoreOp)


class RematerializeAndPushForward(Rematerialize):
    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._pushed: set[tuple[SSAValue, Attribute]] = set()

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        values = plan.slice.values
        survivors = self.policy.costs.survivors(plan.conversion, values)
        seeds: dict[SSAValue, Attribute] = {}
        for value, encoding in values.items():
            if defining_op(value) is None and (tie := tie_into(value)) is not None:
                seeds.update(dict.fromkeys(tie.targets, encoding))
            elif value in survivors:
                seeds[value] = encoding
        super().apply(plan, rewriter)
        self._push(self._spread(seeds), rewriter)

    def _spread(self, seeds: Mapping[SSAValue, Attribute]) -> dict[SSAValue, Attribute]:
        """The seeds and all that follows them element by element. Loops and branches are not."""
        reached = {
            v: encoding for v, encoding in seeds.items() if (v, encoding) not in self._pushed
        }
        pending = list(reached)
        while pending:
            value = pending.pop()
            for use in uses_of(value):
                op, rule = use.operation, self.policy.rule(use.operation)
                if not isinstance(rule, SameLayout) or not self.policy.may_recompute(op):
                    continue
                encoding = rule.result_encoding(op, reached[value])
                for result in rule.results_fed_by(op, use.index):
                    fresh = result not in reached and (result, encoding) not in self._pushed
                    if fresh and encoding is not None and encoding_of(type_of(result)) is not None:
                        reached[result] = encoding
                        pending.append(result)
        self._pushed.update(reached.items())
        return reached

    def _push(self, reached: Mapping[SSAValue, Attribute], rewriter: PatternRewriter) -> None:
        clones: dict[Operation, Attribute] = {}
        for value, encoding in reached.items():
            op: Any = defining_op(value)
            if self.copies.latest(value, encoding) is None and encoding_of(value.type) != encoding:
                clone = insert_before(rewriter, copy_in_encoding(op, encoding), op)
                clones[clone] = encoding
                for old, new in zip(op.results, clone.results):
                    self.copies.add(old, encoding, new)
        for clone, encoding in clones.items():
            for use in operand_uses(clone):
                self._provide(use, encoding, rewriter)
        for value, encoding in reached.items():
            for use in uses_of(value):
                if type(use.operation) in _TAKE_ANY_LAYOUT:
                    copy = self.copies.usable_by(use.operation, value, encoding)
                    if copy is not None:
                        set_uses(rewriter, (use,), copy)

    def _provide(self, use: Use, encoding: Attribute, rewriter: PatternRewriter) -> None:
        value = used_value(use)
        if encoding_of(type_of(value)) in (None, encoding):
            return
        copy = self.copies.usable_by(use.operation, value, encoding)
        if copy is None:
            copy = convert_after_definition(rewriter, value, encoding).result
            self.copies.add(value, encoding, copy)
        set_uses(rewriter, (use,), copy)
