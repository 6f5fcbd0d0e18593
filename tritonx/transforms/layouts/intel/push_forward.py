"""Pushes a recomputed layout forward, until the old copy of the slice is dead.

Recomputing through a loop adds a second iter-arg, and with it a second copy of the loop's body. If
the old values' other users move to the new layout as well, only one copy is left.
"""

from collections.abc import Mapping

from xdsl.ir import Attribute, Operation, OpResult, SSAValue
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import tt
from tritonx.dialects.layout_rules import SameLayout
from tritonx.ir.rewrite.edits import insert_before, set_operand
from tritonx.ir.ties import tie_into
from tritonx.ir.types import encoding_of
from tritonx.transforms.layouts.edits import convert_after_definition, copy_in_encoding
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.rematerialize import Rematerialize


class RematerializeAndPushForward(Rematerialize):
    """After each plan, moves what follows the recomputed values to their new layout too."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._pushed: set[tuple[SSAValue, Attribute]] = set()

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        values = plan.slice.values
        survivors = self.policy.costs.survivors(plan.conversion, values)
        seeds: dict[SSAValue, Attribute] = {}
        for value, encoding in values.items():
            if not isinstance(value, OpResult) and (tie := tie_into(value)) is not None:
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
            for use in value.uses:
                op, rule = use.operation, self.policy.rule(use.operation)
                if not isinstance(rule, SameLayout) or not self.policy.may_recompute(op):
                    continue
                encoding = rule.result_encoding(op, reached[value])
                for result in rule.results_fed_by(op, use.index):
                    fresh = result not in reached and (result, encoding) not in self._pushed
                    if fresh and encoding is not None and encoding_of(result.type) is not None:
                        reached[result] = encoding
                        pending.append(result)
        self._pushed.update(reached.items())
        return reached

    def _push(self, reached: Mapping[SSAValue, Attribute], rewriter: PatternRewriter) -> None:
        clones: dict[Operation, Attribute] = {}
        for value, encoding in reached.items():
            if not isinstance(value, OpResult) or encoding_of(value.type) == encoding:
                continue
            if self.copies.latest(value, encoding) is None:
                op = value.op
                clone = insert_before(rewriter, copy_in_encoding(op, encoding), op)
                clones[clone] = encoding
                for old, new in zip(op.results, clone.results):
                    self.copies.add(old, encoding, new)
        for clone, encoding in clones.items():
            for index, operand in enumerate(clone.operands):
                if encoding_of(operand.type) not in (None, encoding):
                    copy = self._copy_for(clone, operand, encoding, rewriter)
                    set_operand(rewriter, clone, index, copy)
        # These users take any layout, so they need not keep the old values alive.
        for value, encoding in reached.items():
            for use in list(value.uses):
                if isinstance(use.operation, tt.AssertOp | tt.DescriptorStoreOp):
                    copy = self.copies.usable_by(use.operation, value, encoding)
                    if copy is not None:
                        set_operand(rewriter, use.operation, use.index, copy)

    def _copy_for(
        self, user: Operation, value: SSAValue, encoding: Attribute, rewriter: PatternRewriter
    ) -> SSAValue:
        copy = self.copies.usable_by(user, value, encoding)
        if copy is None:
            copy = convert_after_definition(rewriter, value, encoding).result
            self.copies.add(value, encoding, copy)
        return copy
