"""Backward rematerialization: compute a conversion's operand again, in the wanted layout."""

from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.planner import Planner, wanted_by
from tritonx.transforms.layouts.engine.refusals import NotApplicable, Recreated, Refusal


class Rematerialize(Planner):
    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        if not self.policy.rematerializes(conversion):
            return NotApplicable(conversion)
        slicer = self.new_slicer()
        if refusal := slicer.extend(*wanted_by(conversion)):
            return refusal
        slice = slicer.freeze()
        if conversion.result in slice.values:
            # It feeds itself through a loop, so the new slice would hold a conversion like it.
            return Recreated(conversion)
        return self.policy.objection(conversion, slice.values) or Plan(conversion, slice)
