"""Three ways to move a conversion that cannot be removed to where it costs less."""

from xdsl.ir import Attribute, Block, Operation, Region, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import arith, scf, tt
from tritonx.dialects.dots import DOTS
from tritonx.dialects.encodings import DotOperandEncoding, MmaEncoding
from tritonx.dialects.layout_rules import WithinThreads, layout_rule
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import blocks_in, defining_op, operand_uses, ops_in, used_value
from tritonx.ir.types import bit_width, encoding_of
from tritonx.transforms.layouts.engine.long_slices import SharedSlicer
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.planner import Planner, wanted_by
from tritonx.transforms.layouts.engine.policy import DESCRIPTOR_LOADS, Policy
from tritonx.transforms.layouts.engine.refusals import NoRule, NotApplicable, Refusal

_WIDENING = (arith.ExtSIOp, arith.ExtUIOp, arith.ExtFOp, tt.BroadcastOp, tt.ExpandDimsOp)
_NO_WIDENING = "its slice is not blocked above an extension or a broadcast"
_NO_BRANCH = "its slice is not blocked in just one branch of an scf.if in a loop"


def _widens(op: Operation) -> bool:
    if isinstance(op, tt.FpToFpOp):
        return bit_width(op.src.type) < bit_width(op.result.type)
    return isinstance(op, _WIDENING)


class _HoistToObstacle(Planner):
    """Moves a conversion to where its slice is blocked, so it has no use for an unblocked one."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._unblocked: dict[Attribute, SharedSlicer] = {}

    def is_known_to_be_unblocked(self, conversion: ConvertLayoutOp) -> bool:
        """Among long slices, this walks each op once for all the conversions that need it."""
        if not self._is_caching:
            return False
        use, encoding = wanted_by(conversion)
        slicer = self._unblocked.setdefault(encoding, SharedSlicer(self.policy, self.copies))
        return slicer.extend(use, encoding) is None

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        self._unblocked.clear()
        super().apply(plan, rewriter)

    def keep(self, conversion: ConvertLayoutOp) -> None:
        # An earlier walk may have ended at the copy that this one displaces.
        if self.copies.latest(conversion.src, wanted_by(conversion)[1]) is not None:
            self._unblocked.clear()
        super().keep(conversion)


class HoistAboveWidening(_HoistToObstacle):
    """Converts before an extension or a broadcast, where the tensor is still small."""

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        use, encoding = wanted_by(conversion)
        if isinstance(encoding, DotOperandEncoding):
            return NotApplicable(conversion, "it gives the operand of a dot")
        if self.is_known_to_be_unblocked(conversion):
            return NotApplicable(conversion, _NO_WIDENING)
        slicer = self.new_slicer()
        if refusal := slicer.extend(use, encoding, _widens):
            return refusal
        blocked: dict[Use, Attribute] = {}
        for value in tuple(slicer.found):
            if (op := defining_op(value)) is None or not _widens(op):
                continue
            narrow = self.policy.rule(op).operand_encoding(op, slicer.encoding_for(value))
            if narrow is None:
                return NoRule(op)
            if refusal := slicer.extend(operand_uses(op)[0], narrow):
                if blocked:
                    # Two conversions for one would be no gain.
                    return refusal
                blocked[operand_uses(op)[0]] = narrow
        if not blocked:
            return NotApplicable(conversion, _NO_WIDENING)
        slice = slicer.freeze().traced(conversion)
        ((source, narrow),) = blocked.items()
        new_cost = self.policy.costs.of_conversion(used_value(source), narrow)
        objection = self.policy.objection(conversion, slice.values, new_cost)
        return objection or Plan(conversion, slice, convert_uses=blocked)


def _is_branch(op: Operation) -> bool:
    return isinstance(op, scf.IfOp)


class HoistIntoBranches(_HoistToObstacle):
    """Converts in only one branch of an `scf.if` in a loop, and recomputes the other."""

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        if self.is_known_to_be_unblocked(conversion):
            return NotApplicable(conversion, _NO_BRANCH)
        slicer = self.new_slicer()
        if refusal := slicer.extend(*wanted_by(conversion), _is_branch):
            return refusal
        in_branch: dict[Use, Attribute] = {}
        after_branches: dict[SSAValue, Attribute] = {}
        for value in slicer.found:
            if not isinstance(op := value.owner, scf.IfOp) or (tie := op.tie_into(value)) is None:
                continue
            encoding, mark = slicer.encoding_for(value), slicer.mark()
            blocked = [use for use in tie.sources if slicer.extend(use, encoding, _is_branch)]
            if len(blocked) == 1 and isinstance(op.parent_op(), scf.ForOp):
                in_branch[blocked[0]] = encoding
            elif blocked:
                slicer.undo_to(mark)
                after_branches[value] = encoding
        if not in_branch:
            return NotApplicable(conversion, _NO_BRANCH)
        slice = slicer.freeze().without(*after_branches).traced(conversion)
        objection = self.policy.objection_to_branch_hoist(conversion, slice.values)
        return objection or Plan(conversion, slice, after_branches, in_branch)


def _moves_data(op: Operation) -> bool:
    if isinstance(op, ConvertLayoutOp):
        return layout_rule(op).is_pinned(op)
    return not (isinstance(layout_rule(op), WithinThreads) and is_effect_free(op))


class HoistToLoads(Planner):
    """Converts a dot's operand right after its loads, where the pipeliner can merge the two."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._last_dots: dict[Region, dict[Block, Operation]] = {}

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        if not self._dot_always_follows(conversion):
            return NotApplicable(conversion, "no dot on a matrix unit is sure to follow it")
        slicer = self.new_slicer()
        if refusal := slicer.extend(*wanted_by(conversion), _moves_data, vetted=False):
            return refusal
        loads: dict[SSAValue, Attribute] = {}
        for value in slicer.found:
            if isinstance(op := value.owner, Block):
                return NotApplicable(conversion, "it depends on an argument of a region")
            if isinstance(op, tt.LoadOp) or op.name in DESCRIPTOR_LOADS:
                loads[value] = slicer.encoding_for(value)
            elif not isinstance(op, arith.ConstantOp) and _moves_data(op):
                return NotApplicable(op, f"{op.name} lies between it and the loads")
        if conversion.src in loads or not self.policy.hoists_to_loads(conversion, [*loads]):
            return NotApplicable(conversion, "it is as close to its loads as it may be")
        slice = slicer.freeze().without(*loads).traced(conversion)
        return Plan(conversion, slice, convert_values=loads)

    def _dot_always_follows(self, conversion: Operation) -> bool:
        home = conversion.parent
        assert home is not None and home.parent is not None
        if home.parent not in self._last_dots:
            self._last_dots[home.parent] = {
                block: op for block in blocks_in(home.parent) for op in ops_in(block) if _is_mma(op)
            }
        dots = self._last_dots[home.parent]
        if home in dots and self.copies.dominance.is_before(conversion, dots[home]):
            return True
        return any(block is not home and _post_dominates(block, home) for block in dots)


def _is_mma(op: Operation) -> bool:
    """A dot whose first operand is in registers, laid out for a matrix unit."""
    encoding = encoding_of(op.operands[0].type) if op.name in DOTS else None
    return isinstance(encoding, DotOperandEncoding) and isinstance(encoding.parent, MmaEncoding)


def _post_dominates(gate: Block, start: Block) -> bool:
    """Whether no path from `start` leaves the region without passing `gate`."""
    pending, seen = [start], {start, gate}
    while pending:
        last = pending.pop().last_op
        if last is None or not last.successors:
            return False
        fresh = [block for block in last.successors if block not in seen]
        seen.update(fresh)
        pending += fresh
    return True
