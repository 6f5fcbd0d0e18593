"""Intel's policy: block loads are cheap to repeat, and stores follow the layout of a dot."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue, Use

from tritonx.dialects import scf, tt
from tritonx.dialects.encodings import (
    BlockedEncoding,
    DotOperandEncoding,
    MmaEncoding,
    SliceEncoding,
    equivalent,
)
from tritonx.dialects.encodings.intel import DpasEncoding
from tritonx.dialects.tt.base import num_warps, threads_per_warp
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.dialects.versions.older_layouts import OLDER_LAYOUT_RULES
from tritonx.ir.effects import only_reads
from tritonx.ir.ties import Tie
from tritonx.ir.types import bit_width, encoding_of, is_tensor, shape_of, with_encoding
from tritonx.transforms.layouts import phases
from tritonx.transforms.layouts.engine.hoist import (
    HoistAboveWidening,
    HoistIntoBranches,
    HoistToLoads,
)
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.policy import Policy, keeps_all_threads_busy
from tritonx.transforms.layouts.engine.refusals import NotApplicable, Refusal, SlowerLoad
from tritonx.transforms.layouts.engine.remat_cost import CostModel
from tritonx.transforms.layouts.engine.rematerialize import Rematerialize
from tritonx.transforms.layouts.intel.block_io import (
    BLOCK_IO,
    block_messages,
    coalesced_store_encoding,
    gather_messages,
    lane_dimension,
)
from tritonx.transforms.layouts.intel.push_forward import RematerializeAndPushForward

_Load = tt.LoadOp | tt.DescriptorLoadOp
_Store = tt.StoreOp | tt.DescriptorStoreOp
_Dot = tt.DotOp | tt.DotScaledOp
_Relabel = tt.ExpandDimsOp | tt.TransOp | tt.BroadcastOp


@dataclass(frozen=True)
class IntelPolicy(Policy):
    slices_through_loops: bool
    block_io_for_all_layouts: bool

    def is_anchor(self, op: Operation) -> bool:
        if isinstance(op, _Load):
            return _is_costly_load(op)
        if isinstance(op, tt.AtomicRMWOp):
            return isinstance(encoding_of(op.result.type), MmaEncoding)
        if isinstance(op, ConvertLayoutOp):
            return _protects_block_store(op) or self.rule(op).is_pinned(op)
        if isinstance(op, tt.ReshapeOp) and op.allow_reorder is not None:
            return True
        return isinstance(op, _Dot | tt.AtomicCASOp) or self.rule(op).is_pinned(op)

    def spreads_to(self, use: Use, candidates: Collection[Attribute]) -> Sequence[SSAValue]:
        op = use.operation
        if isinstance(op, _Store):
            return op.operands if all(map(_comes_from_mma, candidates)) else ()
        if isinstance(op, tt.AtomicRMWOp):
            plain = all(isinstance(each, BlockedEncoding | MmaEncoding) for each in candidates)
            return op.results if plain else ()
        return super().spreads_to(use, candidates)

    def encoding_for_sink(
        self, op: Operation, chosen: Mapping[SSAValue, Attribute], changed: Collection[SSAValue]
    ) -> Attribute | None:
        if isinstance(op, tt.DescriptorStoreOp):
            return chosen.get(op.src)
        if isinstance(op, tt.StoreOp) and all(value in changed for value in op.operands):
            return chosen.get(op.value)
        return super().encoding_for_sink(op, chosen, changed)

    def may_recompute(self, op: Operation) -> bool:
        if isinstance(op, _Load):
            return only_reads(op) and (not _is_costly_load(op) or _is_only_relabelled(op))
        return super().may_recompute(op)

    def crosses(self, tie: Tie, value: SSAValue) -> bool:
        if self.slices_through_loops and isinstance(tie.op, scf.ForOp):
            return True
        return super().crosses(tie, value)

    def rematerializes(self, conversion: ConvertLayoutOp) -> bool:
        target = conversion.result.type.encoding
        if isinstance(target, DotOperandEncoding):
            return not isinstance(target.parent, BlockedEncoding)
        load = conversion.src.owner
        if isinstance(load, _Load) and _is_costly_load(load) and _is_only_relabelled(load):
            # One element a thread marks a layout that coalescing has not yet looked at.
            tile = target.parent if isinstance(target, SliceEncoding) else target
            return not (isinstance(tile, BlockedEncoding) and max(tile.size_per_thread) == 1)
        return True

    def objection(
        self, conversion: ConvertLayoutOp, values: Mapping[SSAValue, Attribute], extra_cost: int = 0
    ) -> Refusal | None:
        for value, encoding in values.items():
            if isinstance(load := value.owner, _Load) and self._slows_down(load, encoding):
                return SlowerLoad(load)
        return super().objection(conversion, values, extra_cost)

    def costs_add_up(self) -> bool:
        return type(self).objection is IntelPolicy.objection and type(self.costs) is CostModel

    def _slows_down(self, load: _Load, encoding: Attribute) -> bool:
        """Whether a load that may use block I/O now would need more messages in this encoding."""

        def may_use_blocks(tensor: Attribute) -> bool:
            return self.block_io_for_all_layouts or _is_for_dpas(encoding_of(tensor))

        def messages(tensor: Attribute) -> int:
            return (may_use_blocks(tensor) and block_messages(load, tensor)) or gather_messages(
                tensor
            )

        now = load.result.type
        if BLOCK_IO not in load.attributes or len(shape_of(now)) < 2 or not may_use_blocks(now):
            return False
        return messages(with_encoding(now, encoding)) > messages(now)

    def objection_to_branch_hoist(
        self, conversion: ConvertLayoutOp, values: Mapping[SSAValue, Attribute]
    ) -> Refusal | None:
        return self.objection(conversion, values)

    def hoists_to_loads(self, conversion: ConvertLayoutOp, loads: Sequence[SSAValue]) -> bool:
        """A dot operand's layout suits one element width; a load of another loses its block I/O."""
        target = conversion.result.type
        encoding = encoding_of(target)
        return (
            isinstance(encoding, DotOperandEncoding)
            and isinstance(encoding.parent, MmaEncoding)
            and all(bit_width(load.type) == bit_width(target) for load in loads)
        )


def _comes_from_mma(encoding: Attribute) -> bool:
    if isinstance(encoding, SliceEncoding | DotOperandEncoding):
        encoding = encoding.parent
    return isinstance(encoding, MmaEncoding)


def _is_for_dpas(encoding: Attribute | None) -> bool:
    if isinstance(encoding, DotOperandEncoding):
        encoding = encoding.parent
    return isinstance(encoding, DpasEncoding)


def _is_costly_load(load: _Load) -> bool:
    if BLOCK_IO in load.attributes and "ttig.block_io_stride" not in load.attributes:
        return False
    return is_tensor(load.result.type) and keeps_all_threads_busy(load, load.result.type)


def _is_only_relabelled(load: _Load) -> bool:
    """Whether a load's one use is a conversion that leads into an unforked chain of views."""
    conversion = load.result.get_user_of_unique_use()
    if not isinstance(conversion, ConvertLayoutOp):
        return False
    end = conversion.result
    while isinstance(user := end.get_user_of_unique_use(), _Relabel):
        end = user.result
    forks = any(isinstance(use.operation, _Relabel) for use in end.uses)
    return end is not conversion.result and not forks


def _protects_block_store(conversion: ConvertLayoutOp) -> bool:
    """Whether a descriptor store would stop being a block write without this conversion."""
    if not any(isinstance(use.operation, tt.DescriptorStoreOp) for use in conversion.result.uses):
        return False
    root, stored = conversion.src, conversion.result.type
    while isinstance(producer := root.owner, ConvertLayoutOp):
        root = producer.src
    if encoding_of(root.type) is None or encoding_of(stored) is None:
        return False
    before, after = lane_dimension(root.type), lane_dimension(stored)
    if before is None or after is None:
        return False
    if before != after:
        return True
    if len(shape_of(stored)) < 2 or isinstance(producer, _Dot):
        return False
    coalesced = coalesced_store_encoding(
        stored, num_warps(conversion), threads_per_warp(conversion)
    )
    return equivalent(shape_of(stored), stored.encoding, coalesced)


class _HoistIntoBranches(HoistIntoBranches):
    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        """Intel slices each branch by itself, so a conflict with the rest does not block one.

        It then hoists nothing, or gives one value two types. Either way the conversion stays here.
        """
        plan = super().plan(conversion)
        for use, encoding in plan.convert_uses.items() if isinstance(plan, Plan) else ():
            if not self.new_slicer().extend(use, encoding, lambda op: isinstance(op, scf.IfOp)):
                return NotApplicable(conversion, "a branch conflicts with the rest of its slice")
        return plan


def intel_policy(
    rounds: int = 1,
    slices_through_loops: bool = False,
    push_forward: bool = True,
    block_io_for_all_layouts: bool = True,
) -> Policy:
    rematerialize = RematerializeAndPushForward if push_forward else Rematerialize
    return IntelPolicy(
        costs=CostModel(
            convert_per_byte=3 * 32,
            reordering_is_free=False,
            counts_replication=False,
            follows_ties=False,
        ),
        phases=(
            phases.propagate,
            phases.clean_up_conversions,
            phases.in_rounds(rematerialize, rounds),
            *map(phases.once, (HoistAboveWidening, _HoistIntoBranches, HoistToLoads)),
            phases.detach_dead_iter_args,
            phases.clean_up_conversions,
            phases.clean_up_control_flow,
        ),
        replaced_rules=OLDER_LAYOUT_RULES,
        slices_through_loops=slices_through_loops,
        block_io_for_all_layouts=block_io_for_all_layouts,
    )


@dataclass(frozen=True)
class IntelRemoveLayoutConversionsPass(phases.LayoutPass):
    """Removes layout conversions with the anchors, costs and loop handling for Intel's GPUs."""

    name = "tritonintelgpu-remove-layout-conversions"

    max_backward_remat_iterations: int = 1
    """How many rounds of backward rematerialization to run at most."""
    slice_through_loops: bool = False
    """Let a slice go on through the result of an `scf.for`."""
    push_forward: bool = True
    """After each rematerialization, move the other users of the old values to the new layout."""
    block_io_for_all_layouts: bool = True
    """Expect 2D block loads in any layout that fits them, and not only in those of DPAS."""

    def policy(self, module: ModuleOp) -> Policy:
        return intel_policy(
            self.max_backward_remat_iterations,
            self.slice_through_loops,
            self.push_forward,
            self.block_io_for_all_layouts,
        )
