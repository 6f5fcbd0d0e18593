"""Keeps planning linear where many conversions have long slices that overlap.

In an unrolled loop, each step's conversion may depend on all the steps before it. If one is
removed, its copies end the later slices. If none is, each slice walks the whole chain again. The
planners here remember what such walks found, and make the same decisions as their base classes.

A wish is a value with the encoding that a slice wants of it. A dead end is a wish that no slice can
meet, or none within a cost.
"""

from collections import defaultdict
from math import inf
from typing import NamedTuple

from xdsl.ir import Attribute, Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import tt
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.ties import TiedOp, tie_into
from tritonx.transforms.layouts.engine import hoist, rematerialize
from tritonx.transforms.layouts.engine.copies import Copies
from tritonx.transforms.layouts.engine.plan import Plan
from tritonx.transforms.layouts.engine.planner import Planner, wanted_by
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.refusals import (
    Conflict,
    Duplicates,
    NotApplicable,
    Refusal,
    SlowerLoad,
    TooCostly,
)
from tritonx.transforms.layouts.engine.slice import Slicer, Stop

LONG = 100
"""How many values make a slice worth remembering."""

_Wish = tuple[SSAValue, Attribute]
_Outcome = list[tuple[Use, Attribute]] | Refusal


class _DeadEnd(NamedTuple):
    cost: float
    """The least that any slice with this wish costs; infinite if there can be none."""
    refusal: Refusal


class _Memory(Copies):
    """A new copy may cut a walk short, so it cancels the dead ends that rest on its value."""

    def __init__(self) -> None:
        super().__init__()
        self.dead_ends: dict[_Wish, dict[Stop | None, _DeadEnd]] = {}
        self.needed_by: dict[SSAValue, dict[Attribute, list[_Wish]]] = {}

    def add(self, value: SSAValue, encoding: Attribute, copy: SSAValue) -> None:
        super().add(value, encoding, copy)
        if value in self.needed_by:
            self._cancel([(value, encoding)])

    def hand_over(self, old: SSAValue, new: SSAValue) -> None:
        super().hand_over(old, new)
        self._cancel([(old, encoding) for encoding in self.needed_by.get(old, ())])

    def _cancel(self, wishes: list[_Wish]) -> None:
        while wishes:
            value, encoding = wish = wishes.pop()
            self.dead_ends.pop(wish, None)
            wishes += self.needed_by[value].pop(encoding, ())


class _Measured(Slicer):
    longest = 0
    """The most values that the slice had before a refusal undid some."""

    def undo_to(self, mark: tuple[int, ...]) -> None:
        self.longest = max(self.longest, len(self.found))
        super().undo_to(mark)


class _Trace(_Measured):
    """Notes which wish led to which, and gives up at a dead end that costs more than `budget`."""

    def __init__(self, policy: Policy, memory: _Memory, budget: int) -> None:
        super().__init__(policy, memory)
        self._memory = memory
        self._origins: dict[tuple[Use, Attribute], _Wish] = {}
        self.budget = budget
        self.needed_by: dict[_Wish, list[_Wish]] = {}
        """For the latest walk, in the order of discovery."""

    def extend(
        self, use: Use, encoding: Attribute, stop: Stop | None = None, *, vetted: bool = True
    ) -> Refusal | None:
        self._origins, self.needed_by = {}, {}
        return super().extend(use, encoding, stop, vetted=vetted)

    def visit(self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool) -> _Outcome:
        value = use.operation.operands[use.index]
        if self._memory.usable_by(use.operation, value, encoding) is not None:
            return super().visit(use, encoding, stop, vetted)
        wish, origin = (value, encoding), self._origins.get((use, encoding))
        self.needed_by.setdefault(wish, []).extend([origin] if origin else [])
        known = self._memory.dead_ends.get(wish, {}).get(stop)
        if known is not None and known.cost > self.budget:
            self.learn({wish: known.cost}, known.refusal, stop)
            if known.cost == inf:
                return known.refusal
            return TooCostly(use.operation, int(known.cost), self.budget)
        outcome = super().visit(use, encoding, stop, vetted)
        if not isinstance(outcome, Refusal):
            self._origins |= dict.fromkeys(outcome, wish)
        elif not isinstance(outcome, Conflict):
            self.learn({wish: inf}, outcome, stop)
        return outcome

    def learn(self, costs: dict[_Wish, float], refusal: Refusal, stop: Stop | None = None) -> None:
        """These wishes are dead ends, and so is each that leads to one."""
        memory = self._memory
        for (value, encoding), origins in self.needed_by.items():
            memory.needed_by.setdefault(value, {}).setdefault(encoding, []).extend(origins)
        done: set[_Wish] = set()
        for start in sorted(costs, key=costs.__getitem__, reverse=True):
            pending = [start]
            while pending:
                if (wish := pending.pop()) not in done:
                    done.add(wish)
                    memory.dead_ends.setdefault(wish, {})[stop] = _DeadEnd(costs[start], refusal)
                    pending += self.needed_by[wish]


class _Remembering(Planner):
    """Remembering slows short walks down, so it starts once a long one has been in vain."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.copies = self._memory = _Memory()
        self._is_remembering = False
        self._budget = 0
        self._slicer = _Measured(policy, self.copies)

    def new_slicer(self) -> Slicer:
        if self._is_remembering:
            self._slicer = _Trace(self.policy, self._memory, self._budget)
        else:
            self._slicer = _Measured(self.policy, self.copies)
        return self._slicer

    def keep(self, conversion: ConvertLayoutOp) -> None:
        self._is_remembering |= max(self._slicer.longest, len(self._slicer.found)) >= LONG
        super().keep(conversion)


class Rematerialize(_Remembering, rematerialize.Rematerialize):
    """Also remembers which wishes cost too much."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._unseen: list[Operation] = []
        self._lasting: set[SSAValue] = set()
        """The values that keep a user in their old layouts, whichever conversion goes next."""

    def conversions_to_try(self, function: Operation) -> list[ConvertLayoutOp]:
        self._unseen.append(function)
        return super().conversions_to_try(function)

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        if not self._is_remembering:
            return super().plan(conversion)
        self._budget = self.policy.costs.of_conversion(conversion.src, wanted_by(conversion)[1])
        outcome = super().plan(conversion)
        if isinstance(outcome, Refusal):
            self._find_lasting(conversion)
        # A walk that failed has left no values, and has learnt what it could.
        trace = self._slicer
        is_objection = isinstance(outcome, TooCostly | Duplicates | SlowerLoad)
        if is_objection and isinstance(trace, _Trace) and trace.found:
            trace.learn(self._least_costs(trace, outcome), outcome)
        return outcome

    def _find_lasting(self, kept: ConvertLayoutOp) -> None:
        """Walks back from the users that no slice holds, up to conversions that may yet go."""
        follows_ties = self.policy.costs.follows_ties
        pending: list[SSAValue] = [kept.src] if kept.result in self._lasting else []
        while self._unseen:
            for op in self._unseen.pop().walk():
                is_followed = follows_ties and isinstance(op.parent_op(), TiedOp)
                if isinstance(op, tt.StoreOp) or (op.next_op is None and not is_followed):
                    pending += op.operands
        while pending:
            if (value := pending.pop()) in self._lasting:
                continue
            self._lasting.add(value)
            if (tie := tie_into(value)) is not None:
                for use in tie.sources if follows_ties else ():
                    if value in tie.op.targets_reached(tie, use):
                        pending.append(use.operation.operands[use.index])
            elif isinstance(value, OpResult) and value.op not in self._untried:
                pending += value.op.operands

    def _least_costs(self, trace: _Trace, refusal: Refusal) -> dict[_Wish, float]:
        """What each wish of a whole slice surely costs, with those that it needed first."""
        costs: dict[_Wish, float] = defaultdict(int)
        in_slice, root = set(trace.found), next(iter(trace.needed_by))
        for wish, origins in reversed(trace.needed_by.items()):
            value, encoding = wish
            if value in in_slice and isinstance(value, OpResult) and value.index == 0:
                costs[wish] += self._least_cost(value, encoding, refusal)
            if origins and wish != root:
                costs[origins[0]] += costs[wish]
        return {wish: cost for wish, cost in costs.items() if cost > trace.budget}

    def _least_cost(self, value: OpResult, encoding: Attribute, refusal: Refusal) -> float:
        stays = value in self._lasting
        is_forbidden = isinstance(refusal, SlowerLoad) or (
            stays and isinstance(refusal, Duplicates)
        )
        if is_forbidden and value.op is refusal.blamed:
            return inf
        return self.policy.costs.of_op(value.op, encoding, True) if stays else 0


class _Union(_Trace):
    """One slice for many uses. A walk ends at what an earlier one found."""

    def visit(self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool) -> _Outcome:
        if self._values.get(use.operation.operands[use.index]) == encoding:
            return []
        return super().visit(use, encoding, stop, vetted)


class _HoistsToObstacles(_Remembering):
    """Such a hoist converts where the slice is blocked, so it skips a slice that nothing blocks."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._unblocked: dict[Attribute, _Union] = {}

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        if self._is_remembering:
            use, encoding = wanted_by(conversion)
            union = self._unblocked.setdefault(encoding, _Union(self.policy, self._memory, 0))
            if union.extend(use, encoding) is None:
                return NotApplicable(conversion)
        return super().plan(conversion)

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        self._unblocked.clear()
        super().apply(plan, rewriter)

    def keep(self, conversion: ConvertLayoutOp) -> None:
        # An earlier walk may have ended at the copy that this one displaces.
        if self.copies.latest(conversion.src, wanted_by(conversion)[1]) is not None:
            self._unblocked.clear()
        super().keep(conversion)


class HoistAboveWidening(_HoistsToObstacles, hoist.HoistAboveWidening):
    pass


class HoistIntoBranches(_HoistsToObstacles, hoist.HoistIntoBranches):
    pass
