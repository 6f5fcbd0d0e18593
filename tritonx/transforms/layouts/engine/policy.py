"""What a vendor decides. The engine asks a `Policy`, and names no vendor itself."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, BlockArgument, Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import scf, tt
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings import BlockedEncoding, DotOperandEncoding, MmaEncoding
from tritonx.dialects.layout_rules import LayoutRule, layout_rule
from tritonx.dialects.tt.base import num_warps, threads_per_warp
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.effects import only_reads
from tritonx.ir.ties import Tie
from tritonx.ir.types import element_count
from tritonx.transforms.layouts.engine.refusals import Refusal
from tritonx.transforms.layouts.engine.remat_cost import CostModel

Phase = Callable[[ModuleOp, "Policy", PatternRewriter], None]
"""One step of the pass. `tritonx.transforms.layouts.phases` has those of Triton."""

ATOMICS = frozenset(("tt.atomic_rmw", "tt.atomic_cas", "tt.atomic_load"))
DESCRIPTOR_LOADS = frozenset(("tt.descriptor_load", "tt.descriptor_gather"))
_ACCESSES = ATOMICS | {"tt.load", "tt.descriptor_load"}


def keeps_all_threads_busy(op: Operation, tensor: Attribute) -> bool:
    """Whether an access has an element for each thread, so that coalescing it matters."""
    count = element_count(tensor)
    return count > 1 and count >= num_warps(op) * threads_per_warp(op)


@dataclass(frozen=True)
class Policy(ABC):
    """Change a field with `dataclasses.replace`, and a decision by overriding its method."""

    costs: CostModel
    phases: Sequence[Phase]
    replaced_rules: Mapping[str, LayoutRule]
    """Rules to use in place of the ops' own, by op name."""

    def rule(self, op: Operation) -> LayoutRule:
        return self.replaced_rules.get(op.name) or layout_rule(op)

    def run(self, module: ModuleOp, rewriter: PatternRewriter) -> None:
        for phase in self.phases:
            phase(module, self, rewriter)

    # Forward propagation

    @abstractmethod
    def is_anchor(self, op: Operation) -> bool:
        """Whether the op's results keep their layouts and hand them on to their users."""

    def spreads_to(self, use: Use, candidates: Collection[Attribute]) -> Sequence[SSAValue]:
        """The values that are offered a layout when it reaches `use`."""
        op, rule = use.operation, self.rule(use.operation)
        return () if rule.is_pinned(op) else rule.results_fed_by(op, use.index)

    def choose(self, value: SSAValue, candidates: Collection[Attribute]) -> Attribute:
        """Settles a conflict: accesses prefer a blocked layout, all else that of an MMA."""
        is_access = isinstance(value, OpResult) and value.op.name in _ACCESSES
        preferred = BlockedEncoding if is_access else MmaEncoding
        return next((c for c in candidates if isinstance(c, preferred)), next(iter(candidates)))

    def encoding_for_sink(
        self, op: Operation, chosen: Mapping[SSAValue, Attribute], changed: Collection[SSAValue]
    ) -> Attribute | None:
        """The layout that an op without tensor results takes on, if it can take any."""
        if isinstance(op, tt.ReduceOp | tt.AssertOp):
            return next((chosen[value] for value in op.operands if value in chosen), None)
        return None

    # Slices

    def may_recompute(self, op: Operation) -> bool:
        """Whether a copy of the op may run as well. Never, if that could be observed."""
        return only_reads(op) and not self.rule(op).is_pinned(op) and op.name not in DOTS

    def crosses(self, tie: Tie, value: SSAValue) -> bool:
        """Whether a slice may go on from `value` to the sources of its tie."""
        return type(tie.op) is (scf.ForOp if isinstance(value, BlockArgument) else scf.IfOp)

    # Plans

    def rematerializes(self, conversion: ConvertLayoutOp) -> bool:
        """Whether to try recomputing at all. A dot's operand is hoisted to its load instead."""
        return not isinstance(conversion.result.type.encoding, DotOperandEncoding)

    def objection(
        self, conversion: ConvertLayoutOp, values: Mapping[SSAValue, Attribute], extra_cost: int = 0
    ) -> Refusal | None:
        """Why not to recompute `values`, at `extra_cost` on top, to be rid of `conversion`."""
        return self.costs.objection(conversion, values, extra_cost)

    def costs_add_up(self) -> bool:
        """Whether `objection` refuses at least every slice that a plain `CostModel` does.

        Only then may a long slice be refused for the cost of a part, without a call to `objection`.
        A subclass whose `objection` only adds refusals can return true to keep the pass linear.
        """
        return type(self).objection is Policy.objection and type(self.costs) is CostModel

    def objection_to_branch_hoist(
        self, conversion: ConvertLayoutOp, values: Mapping[SSAValue, Attribute]
    ) -> Refusal | None:
        """Why not to recompute `values` so that only one branch converts. Triton always does."""
        return None

    def hoists_to_loads(self, conversion: ConvertLayoutOp, loads: Sequence[SSAValue]) -> bool:
        """Whether a conversion that feeds a dot may move up to these loads."""
        return True
