"""The shape that rematerialization and the hoists share: decide first, then rewrite."""

from abc import abstractmethod
from typing import TypeGuard

from xdsl.ir import Attribute, Operation, Use
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from tritonx.dialects.encodings.base import has_layout
from tritonx.dialects.functions import is_function
from tritonx.dialects.tt.base import enclosing
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.forks import has_unknown_property
from tritonx.ir.internals import operand_uses, ops_under, used_value
from tritonx.ir.tracing import is_tracing, trace
from tritonx.transforms.layouts.engine import long_slices
from tritonx.transforms.layouts.engine.plan import Plan, apply_plan
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.refusals import Refusal
from tritonx.transforms.layouts.engine.slice import Slicer


def wanted_by(conversion: ConvertLayoutOp) -> tuple[Use, Attribute]:
    """A conversion's operand, and the encoding that would make the conversion needless."""
    return operand_uses(conversion)[0], conversion.result.type.encoding


def is_conversion(op: Operation) -> TypeGuard[ConvertLayoutOp]:
    """True for Triton's own conversion between two known layouts; the pass leaves others alone."""
    return (
        isinstance(op, ConvertLayoutOp)
        and has_layout(op.src.type)
        and has_layout(op.result.type)
        and not has_unknown_property(op)
    )


class Planner(RewritePattern):
    """A pattern that removes or moves a conversion, if `plan` finds a way.

    One instance serves one walk in program order. It tries each conversion once, and only those
    that the function had when the walk reached it: a plan may copy conversions, so trying the new
    ones too would never end.
    """

    def __init__(self, policy: Policy) -> None:
        self.policy = policy
        self.copies = long_slices.SliceCache()
        self._is_caching = False
        self._slicer: Slicer | None = None
        self._untried: set[Operation] = set()
        self._functions: set[Operation] = set()

    def conversions_to_try(self, function: Operation) -> list[ConvertLayoutOp]:
        """Starts on a function. This happens by itself at its first conversion."""
        conversions = [*filter(is_conversion, ops_under(function))]
        self._functions.add(function)
        self._untried.update(conversions)
        if conversions:
            trace(function, "step", "enters {name}", name=type(self).__name__.lstrip("_"))
        return conversions

    @abstractmethod
    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        """How to remove the conversion, or why it stays. It changes no IR."""

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        apply_plan(plan, self.copies, rewriter)

    def keep(self, conversion: ConvertLayoutOp) -> None:
        """Notes that a conversion stays, so that later slices can end at it."""
        self.copies.add(conversion.src, wanted_by(conversion)[1], conversion.result)

    def new_slicer(self) -> Slicer:
        slicer_class = long_slices.CachingSlicer if self._is_caching else Slicer
        self._slicer = slicer_class(self.policy, self.copies)
        return self._slicer

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not is_conversion(op):
            return
        if op not in self._untried:
            function = next(filter(is_function, enclosing(op)), None)
            if function is None or function in self._functions:
                return
            self.conversions_to_try(function)
        self._untried.remove(op)
        outcome = self.plan(op)
        if is_tracing():
            _trace_outcome(op, outcome)
        if isinstance(outcome, Plan):
            self.apply(outcome, rewriter)
        else:
            self._is_caching |= bool(self._slicer and self._slicer.longest >= long_slices.LONG)
            self.keep(op)


def _trace_outcome(conversion: ConvertLayoutOp, outcome: Plan | Refusal) -> None:
    if isinstance(outcome, Refusal):
        trace(conversion, "refusal", f"stays: {outcome.reason}", **vars(outcome))
    elif moved := [*outcome.convert_values, *map(used_value, outcome.convert_uses)]:
        trace(conversion, "hoist", "gives way to converting {values}", values=moved)
    else:
        trace(conversion, "removal", "goes")
