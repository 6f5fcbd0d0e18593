"""Backward rematerialization: compute a conversion's operand again, in the wanted layout."""

from xdsl.ir import Operation

from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.transforms.layouts.engine.long_slices import CachingSlicer, CostBounds
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.planner import Planner, wanted_by
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.refusals import NotApplicable, Recreated, Refusal
from tritonx.transforms.layouts.engine.slice import Slicer


class Rematerialize(Planner):
    """Removes a conversion whose backward slice costs no more to recompute than it does."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._bounds = CostBounds(policy.costs, self._untried)
        # A subclass's `plan` may read the costs in a refusal, and cached ones are only bounds.
        self._caches_costs = policy.costs_add_up() and type(self).plan is Rematerialize.plan

    def conversions_to_try(self, function: Operation) -> list[ConvertLayoutOp]:
        self._bounds.new_functions.append(function)
        return super().conversions_to_try(function)

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        slicer = self.new_slicer()
        if not (self._caches_costs and isinstance(slicer, CachingSlicer)):
            return self._plan_with(slicer, conversion)
        slicer.budget = self.policy.costs.of_conversion(conversion.src, wanted_by(conversion)[1])
        if isinstance(outcome := self._plan_with(slicer, conversion), Refusal):
            self._bounds.learn(conversion, slicer, outcome)
        return outcome

    def _plan_with(self, slicer: Slicer, conversion: ConvertLayoutOp) -> Plan | Refusal:
        if not self.policy.rematerializes(conversion):
            return NotApplicable(conversion, "the policy does not recompute for this layout")
        if refusal := slicer.extend(*wanted_by(conversion)):
            return refusal
        slice = slicer.freeze().traced(conversion)
        if conversion.result in slice.values:
            # It feeds itself through a loop, so the new slice would hold a conversion like it.
            return Recreated(conversion)
        return self.policy.objection(conversion, slice.values) or Plan(conversion, slice)
