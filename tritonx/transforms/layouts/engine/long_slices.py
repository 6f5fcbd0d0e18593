"""Keeps the pass linear where many conversions have long slices that overlap.

In an unrolled loop, each step's conversion may depend on all the steps before it. If one conversion
is removed, the recomputed values end the later slices. If none is, each slice would walk the whole
chain again. So a planner caches where its walks failed, and a later walk stops there:

- A *request* is a value with the layout that a slice wants of it.
- A request fails if it meets an obstacle, such as an anchor. So does each request that led to it.
- A request also fails if recomputing it surely costs more than the conversion at hand.
- A new copy of a value may end a walk early, so it clears the failures that led through that value.

The cache changes no decision. The policy is asked about an obstacle again each time, and costs are
cached only if `Policy.costs_add_up`.
"""

from collections import defaultdict
from collections.abc import Container
from math import inf
from typing import NamedTuple

from xdsl.ir import Attribute, Operation, OpResult, SSAValue, Use

from tritonx.dialects import tt
from tritonx.dialects.ttg import ConvertLayoutOp
from tritonx.ir.internals import used_value
from tritonx.ir.ties import TiedOp, tie_into
from tritonx.transforms.layouts.engine.copies import Copies
from tritonx.transforms.layouts.engine.policy import Policy
from tritonx.transforms.layouts.engine.refusals import (
    Conflict,
    Duplicates,
    Refusal,
    SlowerLoad,
    TooCostly,
)
from tritonx.transforms.layouts.engine.remat_cost import CostModel
from tritonx.transforms.layouts.engine.slice import Slicer, Stop, Wanted

LONG = 100
"""Caching slows short walks down, so it starts once a slice of this many values has been refused.

Any value gives the same result. This one is above the slices of most kernels that are not unrolled.
"""

_Request = tuple[SSAValue, Attribute]
_Mode = tuple[Stop | None, bool]
"""The `stop` and `vetted` of a walk. What fails in one mode need not fail in another."""


class _Failure(NamedTuple):
    least_cost: float
    """Of any slice with this request; infinite if there can be no such slice."""
    refusal: Refusal
    obstacle: _Request | None = None


class SliceCache(Copies):
    """The copies of values, and the failures that hold until there are further copies."""

    def __init__(self) -> None:
        super().__init__()
        self.failures: dict[_Request, dict[_Mode, _Failure]] = {}
        self.requesters: dict[SSAValue, dict[Attribute, list[_Request]]] = {}
        """The requests that led to each request."""

    def add(self, value: SSAValue, encoding: Attribute, copy: SSAValue) -> None:
        super().add(value, encoding, copy)
        if value in self.requesters:
            self._clear([(value, encoding)])

    def hand_over(self, old: SSAValue, new: SSAValue) -> None:
        super().hand_over(old, new)
        self._clear([(old, encoding) for encoding in self.requesters.get(old, ())])

    def _clear(self, requests: list[_Request]) -> None:
        while requests:
            value, encoding = request = requests.pop()
            self.failures.pop(request, None)
            requests += self.requesters[value].pop(encoding, ())


class CachingSlicer(Slicer):
    """Gives up at a request that is known to fail, and adds its own failures to the cache."""

    budget: float = inf
    """A request that costs more fails."""

    def __init__(self, policy: Policy, cache: SliceCache) -> None:
        super().__init__(policy, cache)
        self._cache = cache
        self._requester_of: dict[tuple[Use, Attribute], _Request] = {}
        self.requesters: dict[_Request, list[_Request]] = {}
        """The requests of the latest walk in the order of discovery, and what led to each."""

    def extend(
        self, use: Use, encoding: Attribute, stop: Stop | None = None, *, vetted: bool = True
    ) -> Refusal | None:
        self._requester_of, self.requesters = {}, {}
        return super().extend(use, encoding, stop, vetted=vetted)

    def visit(
        self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool
    ) -> Wanted | Refusal:
        value, mode = used_value(use), (stop, vetted)
        if self._cache.usable_by(use.operation, value, encoding) is not None:
            return super().visit(use, encoding, stop, vetted)
        request, requester = (value, encoding), self._requester_of.get((use, encoding))
        self.requesters.setdefault(request, []).extend([requester] if requester else [])
        known = self._cache.failures.get(request, {}).get(mode)
        if known is not None and self._applies(known, mode):
            self.record({request: known}, mode)
            if known.least_cost == inf:
                return known.refusal
            return TooCostly(use.operation, int(known.least_cost), int(self.budget))
        outcome = super().visit(use, encoding, stop, vetted)
        if not isinstance(outcome, Refusal):
            self._requester_of |= dict.fromkeys(outcome, request)
        elif not isinstance(outcome, Conflict):  # A conflict depends on the rest of the slice.
            self.record({request: _Failure(inf, outcome, request)}, mode)
        return outcome

    def _applies(self, failure: _Failure, mode: _Mode) -> bool:
        if failure.obstacle is None:
            return failure.least_cost == inf or failure.least_cost > self.budget
        # The policy's answer may depend on the op's users, and those change.
        again = Slicer(self._policy, self._cache).recompute(*failure.obstacle, *mode)
        return isinstance(again, Refusal)

    def record(self, failures: dict[_Request, _Failure], mode: _Mode = (None, True)) -> None:
        """Caches these failures, also for each request of the latest walk that led to one."""
        cache, done = self._cache, set[_Request]()
        for (value, encoding), requesters in self.requesters.items():
            cache.requesters.setdefault(value, {}).setdefault(encoding, []).extend(requesters)
        for start in sorted(failures, key=lambda each: failures[each].least_cost, reverse=True):
            pending = [start]
            while pending:
                if (request := pending.pop()) not in done:
                    done.add(request)
                    cache.failures.setdefault(request, {})[mode] = failures[start]
                    pending += self.requesters[request]


class SharedSlicer(CachingSlicer):
    """Grows one slice for many conversions. A walk ends at what an earlier one has found."""

    def visit(
        self, use: Use, encoding: Attribute, stop: Stop | None, vetted: bool
    ) -> Wanted | Refusal:
        if self._values.get(used_value(use)) == encoding:
            return []
        return super().visit(use, encoding, stop, vetted)


class CostBounds:
    """Finds what each request of a refused slice costs at least, in any later slice too.

    Recomputing an op is charged in full only if its old result is still needed. So the bound counts
    only the ops whose results stay in use whichever conversion goes next.
    """

    def __init__(self, costs: CostModel, untried: Container[Operation]) -> None:
        self._costs = costs
        self._untried = untried
        self._staying: set[SSAValue] = set()
        self.new_functions: list[Operation] = []

    def learn(self, kept: ConvertLayoutOp, slicer: CachingSlicer, refusal: Refusal) -> None:
        self._find_staying(kept)
        # A walk that met an obstacle has left no values, and has recorded its failure itself.
        if not (slicer.found and isinstance(refusal, TooCostly | Duplicates | SlowerLoad)):
            return
        bounds: dict[_Request, float] = defaultdict(int)
        in_slice, root = set(slicer.found), next(iter(slicer.requesters))
        for request, requesters in reversed(slicer.requesters.items()):
            value, encoding = request
            if value in in_slice and isinstance(value, OpResult) and value.index == 0:
                bounds[request] += self._least_cost(value, encoding, refusal)
            if requesters and request != root:
                # Only the first requester is charged, so that no op counts twice.
                bounds[requesters[0]] += bounds[request]
        slicer.record({r: _Failure(n, refusal) for r, n in bounds.items() if n > slicer.budget})

    def _least_cost(self, value: OpResult, encoding: Attribute, refusal: Refusal) -> float:
        stays = value in self._staying
        forbidden = isinstance(refusal, SlowerLoad) or (stays and isinstance(refusal, Duplicates))
        if forbidden and value.op is refusal.blamed:
            return inf
        return self._costs.of_op(value.op, encoding, True) if stays else 0

    def _find_staying(self, kept: ConvertLayoutOp) -> None:
        """Walks back from stores and terminators, up to the conversions that may yet go."""
        follows_ties = self._costs.follows_ties
        pending: list[SSAValue] = [kept.src] if kept.result in self._staying else []
        while self.new_functions:
            for op in self.new_functions.pop().walk():
                is_followed = follows_ties and isinstance(op.parent_op(), TiedOp)
                if isinstance(op, tt.StoreOp) or (op.next_op is None and not is_followed):
                    pending += op.operands
        while pending:
            if (value := pending.pop()) in self._staying:
                continue
            self._staying.add(value)
            if (tie := tie_into(value)) is not None:
                for use in tie.sources if follows_ties else ():
                    if value in tie.op.targets_reached(tie, use):
                        pending.append(used_value(use))
            elif isinstance(value, OpResult) and value.op not in self._untried:
                pending += value.op.operands
