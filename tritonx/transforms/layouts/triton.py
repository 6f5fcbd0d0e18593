"""Triton's own policy, as of 3.9.0."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tritonx.dialects import tt, versions
from tritonx.dialects.dots import DOTS
from tritonx.dialects.versions.older_layouts import OLDER_LAYOUT_RULES
from tritonx.transforms.layouts import phases
from tritonx.transforms.layouts.engine.hoist import (
    HoistAboveWidening,
    HoistIntoBranches,
    HoistToLoads,
)
from tritonx.transforms.layouts.engine.policy import (
    ATOMICS,
    DESCRIPTOR_LOADS,
    Policy,
    keeps_all_threads_busy,
)
from tritonx.transforms.layouts.engine.remat_cost import CostModel
from tritonx.transforms.layouts.engine.rematerialize import Rematerialize

_ANCHORS = DOTS | ATOMICS | DESCRIPTOR_LOADS | {"ttng.tmem_load"}


class TritonPolicy(Policy):
    def is_anchor(self, op: Operation) -> bool:
        if isinstance(op, tt.LoadOp):
            return keeps_all_threads_busy(op, op.ptr.type)
        return op.name in _ANCHORS or self.rule(op).is_pinned(op)

    def may_recompute(self, op: Operation) -> bool:
        return super().may_recompute(op) and not self.is_anchor(op)


def triton_policy(module: Operation, *, may_duplicate: bool = True, older: bool = False) -> Policy:
    hoists = [HoistAboveWidening, *((HoistIntoBranches, HoistToLoads) if may_duplicate else ())]
    return TritonPolicy(
        costs=CostModel(
            convert_per_byte=32,
            reordering_is_free=True,
            counts_replication=True,
            follows_ties=True,
            may_duplicate=may_duplicate,
        ),
        phases=(
            phases.propagate,
            phases.clean_up_conversions,
            phases.in_rounds(Rematerialize),
            *map(phases.once, hoists),
            phases.detach_dead_iter_args,
            phases.clean_up_conversions,
            phases.clean_up_control_flow,
        ),
        replaced_rules=OLDER_LAYOUT_RULES if older or versions.predates_3_9(module) else {},
    )


@dataclass(frozen=True)
class RemoveLayoutConversionsPass(phases.LayoutPass):
    """Removes layout conversions, and moves those that stay to where they cost least."""

    name = "tritongpu-remove-layout-conversions"

    disable_remat_splitting: bool = False
    """Never recompute a value that is also still needed in its old layout."""
    older_triton: bool = False
    """Write only what Triton 3.4 to 3.8 accept, even if nothing in the module shows its age."""

    def policy(self, module: ModuleOp) -> Policy:
        may_duplicate = not self.disable_remat_splitting
        return triton_policy(module, may_duplicate=may_duplicate, older=self.older_triton)
