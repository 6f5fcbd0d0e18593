"""Intel's policy: block loads are cheap to repeat, and stores follow the layout of a dot."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import scf, tt
from tritonx.dialects.encodings import (
    BlockedEncoding,
    DotOperandEncoding,
    MmaEncoding,
    SliceEncoding,
    equivalent,
)
from tritonx.dialects.tt.base import num_warps, threads_per_warp
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.dialects.versions.older_layouts import OLDER_LAYOUT_RULES
from tritonx.ir.effects import only_reads
from tritonx.ir.internals import defining_op, operands_of, users_of
from tritonx.ir.ties import Tie
from tritonx.ir.types import bit_width, encoding_of, is_tensor, shape_of, with_encoding
from tritonx.transforms.base import RewritePass
from tritonx.transforms.layouts import phases
from tritonx.transforms.layouts.cost import CostModel
from tritonx.transforms.layouts.hoist import HoistAboveWidening, HoistIntoBranches, HoistToLoads
from tritonx.transforms.layouts.intel_block_io import (
    coalesced_store_encoding,
    lane_dimension,
    load_messages,
)
from tritonx.transforms.layouts.policy import Policy, keeps_all_threads_busy
from tritonx.transforms.layouts.push_forward import RematerializeAndPushForward
from tritonx.transforms.layouts.refusals import Refusal, SlowerLoad
from tritonx.transforms.layouts.rematerialize import Rematerialize

_LOADS = (tt.LoadOp, tt.DescriptorLoadOp)
_STORES = (tt.StoreOp, tt.DescriptorStoreOp)
_DOTS = (tt.DotOp, tt.DotScaledOp)
_RELABELS = (tt.ExpandDimsOp, tt.TransOp, tt.BroadcastOp)
_BLOCK_IO = "ttig.block_io"


@dataclass(frozen=True)
class IntelPolicy(Policy):
    slices_through_loops: bool

    def is_anchor(self, op: Operation) -> bool:
        if type(op) in _LOADS:
            return _is_costly_load(op)
        if type(op) is tt.AtomicRMWOp:
            return isinstance(encoding_of(op.result.type), MmaEncoding)
        if type(op) is ConvertLayoutOp:
            return _protects_block_store(op)
        if type(op) is tt.ReshapeOp and "allow_reorder" in op.properties:
            return True
        return type(op) in (*_DOTS, tt.AtomicCASOp) or self.rule(op).is_pinned(op)

    def spreads_to(self, use: Use, candidates: Collection[Attribute]) -> Sequence[SSAValue]:
        op = use.operation
        if type(op) in _STORES:
            return operands_of(op) if all(map(_comes_from_mma, candidates)) else ()
        if type(op) is tt.AtomicRMWOp:
            plain = all(isinstance(each, BlockedEncoding | MmaEncoding) for each in candidates)
            return op.results if plain else ()
        return super().spreads_to(use, candidates)

    def encoding_for_sink(
        self, op: Operation, chosen: Mapping[SSAValue, Attribute], changed: Collection[SSAValue]
    ) -> Attribute | None:
        if type(op) is tt.DescriptorStoreOp:
            return chosen.get(op.src)
        if type(op) is tt.StoreOp and all(value in changed for value in operands_of(op)):
            return chosen.get(op.value)
        return super().encoding_for_sink(op, chosen, changed)

    def may_recompute(self, op: Operation) -> bool:
        if type(op) in _LOADS:
            return only_reads(op) and (not _is_costly_load(op) or _is_only_relabelled(op))
        return super().may_recompute(op)

    def crosses(self, tie: Tie, value: SSAValue) -> bool:
        return (self.slices_through_loops and type(tie.op) is scf.ForOp) or super().crosses(
            tie, value
        )

    def rematerializes(self, conversion: Any) -> bool:
        target = conversion.result.type.encoding
        if isinstance(target, DotOperandEncoding):
            return not isinstance(target.parent, BlockedEncoding)
        load = defining_op(conversion.src)
        if type(load) in _LOADS and _is_costly_load(load) and _is_only_relabelled(load):
            # One element a thread marks a layout that coalescing has not yet looked at.
            tile = target.parent if isinstance(target, SliceEncoding) else target
            return not (isinstance(tile, BlockedEncoding) and max(tile.size_per_thread) == 1)
        return True

    def objection(
        self, conversion: Operation, values: Mapping[SSAValue, Attribute], extra_cost: int = 0
    ) -> Refusal | None:
        for value, encoding in values.items():
            load: Any = defining_op(value)
            if (
                type(load) in _LOADS
                and _BLOCK_IO in load.attributes
                and len(shape_of(value.type)) > 1
            ):
                wanted = with_encoding(value.type, encoding)
                if load_messages(load, wanted) > load_messages(load, load.result.type):
                    return SlowerLoad(load)
        return super().objection(conversion, values, extra_cost)

    def objection_to_branch_hoist(
        self, conversion: Operation, values: Mapping[SSAValue, Attribute]
    ) -> Refusal | None:
        return self.objection(conversion, values)

    def hoists_to_loads(self, conversion: Operation, loads: Sequence[SSAValue]) -> bool:
        """A dot operand's layout suits one element width; a load of another loses its block I/O."""
        target = conversion.results[0].type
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


def _is_costly_load(load: Any) -> bool:
    if _BLOCK_IO in load.attributes and "ttig.block_io_stride" not in load.attributes:
        return False
    return is_tensor(load.result.type) and keeps_all_threads_busy(load, load.result.type)


def _is_only_relabelled(load: Any) -> bool:
    """Whether a load's one use is a conversion that leads into an unforked chain of views."""
    conversion = load.result.get_user_of_unique_use()
    if type(conversion) is not ConvertLayoutOp:
        return False
    end: Any = conversion
    while type(user := end.result.get_user_of_unique_use()) in _RELABELS:
        end = user
    return end is not conversion and not any(type(u) in _RELABELS for u in users_of(end.result))


def _protects_block_store(conversion: Any) -> bool:
    """Whether a descriptor store would stop being a block write without this conversion."""
    if not any(type(user) is tt.DescriptorStoreOp for user in users_of(conversion.result)):
        return False
    root, stored = conversion.src, conversion.result.type
    while type(producer := defining_op(root)) is ConvertLayoutOp:
        root = operands_of(producer)[0]
    if encoding_of(root.type) is None or encoding_of(stored) is None:
        return False
    before, after = lane_dimension(root.type), lane_dimension(stored)
    if before is None or after is None:
        return False
    if before != after:
        return True
    if len(shape_of(stored)) < 2 or type(producer) in _DOTS:
        return False
    coalesced = coalesced_store_encoding(
        stored, num_warps(conversion), threads_per_warp(conversion)
    )
    return equivalent(shape_of(stored), stored.encoding, coalesced)


def intel_policy(
    rounds: int = 1, slices_through_loops: bool = False, push_forward: bool = True
) -> Policy:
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
            phases.in_rounds(
                RematerializeAndPushForward if push_forward else Rematerialize, rounds
            ),
            *map(phases.once, (HoistAboveWidening, HoistIntoBranches, HoistToLoads)),
            phases.detach_dead_iter_args,
            phases.clean_up_conversions,
            phases.clean_up_control_flow,
        ),
        replaced_rules=OLDER_LAYOUT_RULES,
        slices_through_loops=slices_through_loops,
    )


@dataclass(frozen=True)
class IntelRemoveLayoutConversionsPass(RewritePass):
    """Removes layout conversions with the anchors, costs and loop handling for Intel's GPUs."""

    name = "tritonintelgpu-remove-layout-conversions"

    max_backward_remat_iterations: int = 1
    """How many rounds of backward rematerialization to run at most."""
    slice_through_loops: bool = False
    """Let a slice go on through the result of an `scf.for`."""
    push_forward: bool = True
    """After each rematerialization, move the other users of the old values to the new layout."""

    def policy(self, module: ModuleOp) -> Policy:
        """The decisions, costs and phases for this module. Override it to change them."""
        return intel_policy(
            self.max_backward_remat_iterations, self.slice_through_loops, self.push_forward
        )

    def rewrite(self, ctx: Context, module: ModuleOp, rewriter: PatternRewriter) -> None:
        self.policy(module).run(module, rewriter)
