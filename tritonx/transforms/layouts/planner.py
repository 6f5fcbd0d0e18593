"""The shape that rematerialization and the hoists share: decide first, then rewrite."""

from abc import abstractmethod
from typing import Any, TypeGuard

from xdsl.ir import Attribute, Operation, Use
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.internals import operand_uses
from tritonx.transforms.layouts.copies import Copies
from tritonx.transforms.layouts.plan import Plan, apply_plan
from tritonx.transforms.layouts.policy import Policy
from tritonx.transforms.layouts.refusals import Refusal
from tritonx.transforms.layouts.slice import Slicer


def wanted_by(conversion: Any) -> tuple[Use, Attribute]:
    """A conversion's operand, and the encoding that would make the conversion needless."""
    return operand_uses(conversion)[0], conversion.result.type.encoding


def is_conversion(op: Operation) -> TypeGuard[ConvertLayoutOp]:
    """True for a conversion between two known layouts; the pass leaves any other alone."""
    return type(op) is ConvertLayoutOp and has_layout(op.src.type) and has_layout(op.result.type)


class Planner(RewritePattern):
    """A pattern on conversions. One instance serves one walk, in program order."""

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.copies = Copies()

    @abstractmethod
    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        """How to remove the conversion, or why it stays. It changes no IR."""

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        apply_plan(plan, self.copies, rewriter)

    def keep(self, conversion: ConvertLayoutOp) -> None:
        """Notes that a conversion stays, so that later slices can end at it."""
        self.copies.add(conversion.src, wanted_by(conversion)[1], conversion.result)

    def new_slicer(self) -> Slicer:
        return Slicer(self.policy, self.copies)

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not is_conversion(op):
            return
        outcome = self.plan(op)
        if isinstance(outcome, Plan):
            self.apply(outcome, rewriter)
        else:
            self.keep(op)
