"""Keeps planning linear where many conversions have long slices that overlap.

In an unrolled loop, each step's conversion may depend on all the steps before it. If one is
removed, its copies end the later slices. If none is, each slice walks the whole chain again. The
planners here remember what such walks found, and make the same decisions as their base classes.
"""

from collections import defaultdict
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from xdsl.ir import Attribute, Operation, OpResult, SSAValue, Use
from xdsl.pattern_rewriter import PatternRewriter

from tritonx.dialects import tt
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.ties import TiedOp
from tritonx.transforms.layouts.copies import Copies
from tritonx.transforms.layouts.plan import Plan
from tritonx.transforms.layouts.planner import Planner, wanted_by
from tritonx.transforms.layouts.policy import Policy
from tritonx.transforms.layouts.refusals import (
    Conflict,
    Duplicates,
    NotApplicable,
    Refusal,
    SlowerLoad,
)
from tritonx.transforms.layouts.rematerialize import Rematerialize
from tritonx.transforms.layouts.slice import Slicer, Stop

_Wish = tuple[SSAValue, Attribute]
"""A value, and the encoding in which a slice wants it."""

_Outcome = list[tuple[Use, Attribute]] | Refusal


class _DeadEnd(NamedTuple):
    cost: float
    """The least that any slice with this wish costs; infinite if there can be none."""
    refusal: Refusal


class _CopiesAndDeadEnds(Copies):
    """A new copy may cut a walk short, so it cancels the dead ends that rest on its value."""

    def __init__(self) -> None:
        super().__init__()
        self.dead_ends: dict[_Wish, _DeadEnd] = {}
        self.needed_by: dict[SSAValue, dict[Attribute, list[_Wish]]] = defaultdict(dict)

    def add(self, value: SSAValue, encoding: Attribute, copy: SSAValue) -> None:
        super().add(value, encoding, copy)
        self._cancel([(value, encoding)])

    def hand_over(self, old: SSAValue, new: SSAValue) -> None:
        super().hand_over(old, new)
        self._cancel([(old, encoding) for encoding in self.needed_by[old]])

    def _cancel(self, wishes: list[_Wish]) -> None:
        while wishes:
            value, encoding = wish = wishes.pop()
            self.dead_ends.pop(wish, None)
            wishes += self.needed_by[value].pop(encoding, ())


class _Trace(Slicer):
    """Notes which wish led to which, and gives up at a dead end that costs more than `budget`."""

    def __init__(self, policy: Policy, copies: _CopiesAndDeadEnds, budget: int) -> None:
        super().__init__(policy, copies)
        self._dead_ends = copies.dead_ends
        self._origins: dict[tuple[Use, Attribute], _Wish] = {}
        self.budget = budget
        self.needed_by: dict[_Wish, list[_Wish]] = {}
        """In the order of discovery."""
        self.stuck: dict[_Wish, float] = {}
        """The wish at which the walk failed, if any, with its cost."""

    def visit(self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool) -> _Outcome:
        value = use.operation.operands[use.index]
        if self._copies.usable_by(use.operation, value, encoding) is not None:
            return super().visit(use, encoding, stop, vetted)
        wish, origin = (value, encoding), self._origins.get((use, encoding))
        self.needed_by.setdefault(wish, []).extend([origin] if origin else [])
        if (known := self._dead_ends.get(wish)) and known.cost > self.budget:
            self.stuck[wish] = known.cost
            return known.refusal
        outcome = super().visit(use, encoding, stop, vetted)
        if not isinstance(outcome, Refusal):
            self._origins |= dict.fromkeys(outcome, wish)
        elif not isinstance(outcome, Conflict):
            self.stuck[wish] = inf
        return outcome


class RematerializeAvoidingDeadEnds(Rematerialize):
    """For a cost model that does not follow ties, so that whatever is yielded stays."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self.copies = self._memory = _CopiesAndDeadEnds()
        self._trace = _Trace(policy, self._memory, 0)
        self._lasting: set[SSAValue] = set()
        """The values that keep a user in their old layouts, whichever conversion goes next."""

    def conversions_to_try(self, function: Operation) -> list[ConvertLayoutOp]:
        for op in function.walk():
            if op.next_op is None or isinstance(op, tt.StoreOp):
                self._mark_lasting(op.operands)
        return super().conversions_to_try(function)

    def keep(self, conversion: ConvertLayoutOp) -> None:
        super().keep(conversion)
        if conversion.result in self._lasting:
            self._mark_lasting(conversion.operands)

    def _mark_lasting(self, values: Iterable[SSAValue]) -> None:
        pending = list(values)
        while pending:
            if (value := pending.pop()) not in self._lasting:
                self._lasting.add(value)
                if isinstance(value, OpResult) and not isinstance(
                    value.op, TiedOp | ConvertLayoutOp
                ):
                    pending += value.op.operands

    def new_slicer(self) -> Slicer:
        return self._trace

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        budget = self.policy.costs.of_conversion(conversion.src, wanted_by(conversion)[1])
        self._trace = _Trace(self.policy, self._memory, budget)
        outcome = super().plan(conversion)
        if isinstance(outcome, Refusal):
            self._learn(self._trace.stuck or self._least_costs(outcome), outcome)
        return outcome

    def _least_costs(self, refusal: Refusal) -> dict[_Wish, float]:
        """What each wish of a whole slice surely costs, with those that it needed first."""
        trace, costs = self._trace, defaultdict[_Wish, float](int)
        in_slice, root = set(trace.found), next(iter(trace.needed_by), None)
        for wish, origins in reversed(trace.needed_by.items()):
            value, encoding = wish
            if value in in_slice and isinstance(value, OpResult) and value.index == 0:
                is_blamed = value.op is refusal.blamed
                if is_blamed and isinstance(refusal, SlowerLoad):
                    costs[wish] = inf
                elif value in self._lasting:
                    is_forbidden = is_blamed and isinstance(refusal, Duplicates)
                    costs[wish] += (
                        inf if is_forbidden else self.policy.costs.of_op(value.op, encoding, True)
                    )
            if origins and wish != root:
                costs[origins[0]] += costs[wish]
        return {wish: cost for wish, cost in costs.items() if cost > trace.budget}

    def _learn(self, costs: dict[_Wish, float], refusal: Refusal) -> None:
        """A wish that leads to a dead end is one too."""
        dead_ends, needed_by = self._memory.dead_ends, self._trace.needed_by
        for (value, encoding), origins in needed_by.items() if costs else ():
            self._memory.needed_by[value].setdefault(encoding, []).extend(origins)
        done: set[_Wish] = set()
        for start in sorted(costs, key=costs.__getitem__, reverse=True):
            pending = [start]
            while pending:
                if (wish := pending.pop()) not in done:
                    done.add(wish)
                    dead_ends[wish] = _DeadEnd(costs[start], refusal)
                    pending += needed_by[wish]


class _Union(Slicer):
    """One slice for many uses. A walk ends at what an earlier one found."""

    def visit(self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool) -> _Outcome:
        if self._values.get(use.operation.operands[use.index]) == encoding:
            return []
        return super().visit(use, encoding, stop, vetted)


class HoistsOnlyToObstacles(Planner):
    """A mixin for a hoist that converts where the slice is blocked, so needs such a place."""

    def __init__(self, policy: Policy) -> None:
        super().__init__(policy)
        self._unblocked: dict[Attribute, _Union] = {}

    def plan(self, conversion: ConvertLayoutOp) -> Plan | Refusal:
        use, encoding = wanted_by(conversion)
        union = self._unblocked.setdefault(encoding, _Union(self.policy, self.copies))
        return (
            super().plan(conversion) if union.extend(use, encoding) else NotApplicable(conversion)
        )

    def apply(self, plan: Plan, rewriter: PatternRewriter) -> None:
        self._unblocked.clear()
        super().apply(plan, rewriter)

    def keep(self, conversion: ConvertLayoutOp) -> None:
        # An earlier walk may have ended at the copy that this one displaces.
        if self.copies.latest(conversion.src, wanted_by(conversion)[1]) is not None:
            self._unblocked.clear()
        super().keep(conversion)
