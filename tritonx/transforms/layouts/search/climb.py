"""Chooses the layouts of whole functions by the cost model.

An *assignment* gives a layout to each *site*, which is an op or a value that a loop carries.

1. `sites.py` finds the sites, and the layouts that each can take. It leaves out those that
   `back_end.py` knows Triton to mishandle.
2. `moves.py` proposes changes to an assignment, within what `guards.py` allows.
3. `preview.py` prices each without editing the IR, with the barriers that `ordering.py` asks for.
4. The search here is a hill climb: it keeps every move that gains, until none does or it has priced
   a fixed number of assignments. So its time is linear in the size of the function.
5. `choices.py` turns the assignment into plain data, and applies it.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from itertools import chain, islice, repeat
from math import fsum
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tritonx.analysis.cost.pricing import Pricer
from tritonx.analysis.cost.timing import Timing, cycles_off_fast_path
from tritonx.dialects.encodings import DistributedEncoding, layout_of
from tritonx.ir.collector import collector_paused
from tritonx.ir.types import with_encoding
from tritonx.linear import LinearLayout
from tritonx.transforms.layouts.search.choices import Choice, choice_of, graphs_of, layouts_of
from tritonx.transforms.layouts.search.guards import Guards
from tritonx.transforms.layouts.search.moves import Move, Moves, in_turns
from tritonx.transforms.layouts.search.ordering import AccessOrder
from tritonx.transforms.layouts.search.preview import Preview
from tritonx.transforms.layouts.search.sites import Layouts, Site, SiteGraph

__all__ = ["Candidate", "LayoutSearch"]

_MOST_PREVIEWS, _FEWEST_PREVIEWS, _OPS_PREVIEWED = 160, 20, 50_000
"""How many assignments one climb, or one list of neighbours, may price, and how many ops they may
have in all. These limits keep the pass to about a second on large kernels."""
_MOVES_PER_PREVIEW = 4
"""How many moves may be tried for each of those. It ends a climb that finds nothing new."""
_LEAST_GAIN = 1.025
"""The speed-up that a move must bring to be kept: just above the 2% noise of the model's data."""

# These two only decide which candidates a tuner times first. They are guesses, not measured.
_OPTIMISM = 0.15
"""The fraction taken off a candidate's cycles if it changes every layout, as the model may err."""
_REPETITION = 0.015
"""The fraction added for each better candidate that moves the same sites."""

_BUFFER_ALIGNMENT = 1024
"""The most bytes that Triton aligns a buffer in shared memory to."""


class Candidate(NamedTuple):
    choice: Choice
    speedup: float
    """Over the layouts that the module has, as the model predicts it."""


class _Priced(NamedTuple):
    """An assignment for one function."""

    layouts: Layouts
    cycles: float
    moved: Hashable
    """Equal for assignments that were made by moving the same sites."""


class _FunctionSearch:
    def __init__(self, graph: SiteGraph, order: AccessOrder, exact: bool) -> None:
        self.graph = graph
        self.pricer = pricer = Pricer(graph.function)
        self.guards = Guards(graph, exact)
        self.moves = Moves(graph, pricer.schedule, self.guards)
        self._preview = Preview(graph, pricer, order)
        steps = pricer.present_steps()
        self.start = _Priced({}, Timing(steps, pricer).cycles, None)
        self.priced: dict[Hashable, _Priced | None] = {}
        self._budget = max(min(_OPS_PREVIEWED // len(steps), _MOST_PREVIEWS), _FEWEST_PREVIEWS)
        self._scratch = {step.op: step.scratch_bytes for step in steps}
        allocated = sum(each.bytes + _BUFFER_ALIGNMENT for each in pricer.schedule.buffers)
        self._spare = pricer.shared_limit - allocated
        """The shared memory that is free for scratch, wherever the buffers come to lie."""

    def price(self, layouts: Layouts, moved: Hashable = None) -> _Priced | None:
        """None if the assignment might need more shared memory than there is."""
        key = frozenset(layouts.items())
        if key not in self.priced:
            steps = self._preview.steps(layouts)
            large = (step for step in steps if step.scratch_bytes > self._spare)
            if any(step.scratch_bytes > self._scratch[step.op] for step in large):
                self.priced[key] = None
            else:
                self.priced[key] = _Priced(layouts, Timing(steps, self.pricer).cycles, moved)
        return self.priced[key]

    def climb(self) -> _Priced:
        """Tries the fine moves only when no coarse one gains."""
        best, end = self.start, len(self.priced) + self._budget
        while len(self.priced) < end:
            before = best
            for stage in (self.moves.coarse, self.moves.fine):
                for move in self._until(end, stage(best.layouts)):
                    found = self._after(best.layouts, move)
                    if found and found.cycles * _LEAST_GAIN < best.cycles:
                        best = found
                if best is not before:
                    break
            else:
                break
        return best

    def clear_winner(self) -> _Priced | None:
        """Some launches never take a fast path, so the other branch must not pay for the gain."""
        best, pricer = self.climb(), self.pricer
        if spared := pricer.schedule.off_fast_path:
            before = cycles_off_fast_path(pricer.present_steps(), pricer)
            if cycles_off_fast_path(self._preview.steps(best.layouts), pricer) > before:
                kept = {site: new for site, new in best.layouts.items() if site.op not in spared}
                best = (self.guards.allow(kept) and self.price(kept)) or self.start
        return best if best.cycles * (1 + pricer.rates.error) < self.start.cycles else None

    def neighbours(self, layouts: Layouts) -> list[_Priced]:
        moves = chain(self.moves.coarse(layouts), self.moves.fine(layouts))
        end = len(self.priced) + self._budget
        return [*filter(None, (self._after(layouts, move) for move in self._until(end, moves)))]

    def ranked(self, found: Iterable[_Priced], start: _Priced) -> list[_Priced]:
        """Those that differ from `start` and from each other, in the order in which to time them.

        The model errs most where much changes, so that is where a measurement may find the most.
        """
        whole = sum(self.moves.weights.values()) or 1
        present = self._effect(start.layouts)
        # With every site as it is, the conversions of recomputable values still go.
        seen = set() if start is self.start else {present}
        repeats, ranks = Counter[Hashable](), list[tuple[float, _Priced]]()
        for each in sorted(found, key=lambda each: each.cycles):
            effect = self._effect(each.layouts)
            if effect in seen or not (effect or each.cycles * _LEAST_GAIN < self.start.cycles):
                continue
            seen.add(effect)
            changed = fsum(self.moves.weights[site] for site in dict(effect ^ present))
            correction = _REPETITION * repeats[each.moved] - _OPTIMISM * changed / whole
            repeats[each.moved] += 1
            ranks.append((each.cycles * (1 + correction), each))
        return [each for _, each in sorted(ranks, key=lambda pair: pair[0])]

    def _after(self, layouts: Layouts, move: Move) -> _Priced | None:
        moved = self.moves.after(layouts, move)
        return None if moved is None else self.price(moved, (move.seeds[0], len(move.within)))

    def _until(self, end: int, moves: Iterable[Move]) -> Iterator[Move]:
        """Stops once `end` assignments have been priced."""
        for move in islice(moves, self._budget * _MOVES_PER_PREVIEW):
            if len(self.priced) >= end:
                return
            yield move

    def _effect(self, layouts: Layouts) -> frozenset[tuple[Site, LinearLayout]]:
        """Equal for assignments that only write the same layouts differently."""
        moved = ((site, layout_of(with_encoding(site.type, new))) for site, new in layouts.items())
        return frozenset((site, new) for site, new in moved if new != layout_of(site.type))


class LayoutSearch:
    """Candidates for the layouts of a module, which must not change while this is in use.

    With `exact`, no candidate changes how floats round. A candidate's price includes the barriers
    that it needs, given that the arguments with the indices in `disjoint` overlap no other.
    """

    def __init__(
        self,
        module: ModuleOp,
        *,
        exact: bool = False,
        disjoint: Collection[int] = (),
    ) -> None:
        with collector_paused():
            self._graphs = graphs_of(module)
            movable = (each for each in self._graphs if any(s.is_movable for s in each.sites))
            order = AccessOrder(module, disjoint, exact)
            self._functions = [_FunctionSearch(graph, order, exact) for graph in movable]
        self._cycles = sum(each.start.cycles for each in self._functions)

    def clear_winner(self) -> Candidate | None:
        """The best layouts found, in each function whose gain is clear of the model's error."""
        with collector_paused():
            winners = {each: best for each in self._functions if (best := each.clear_winner())}
        return self._candidate(winners) if winners else None

    def best(self, count: int) -> list[Candidate]:
        """The most promising few that differ from the module and each other, even if they lose."""
        with collector_paused():
            for each in self._functions:
                each.climb()
            found = {each: filter(None, each.priced.values()) for each in self._functions}
            return [*islice(self._in_order(found, {}), count)]

    def neighbours(self, choice: Mapping[str, str]) -> list[Candidate]:
        """What one move makes of a choice, the most promising first."""
        with collector_paused():
            parts = self._split(choice)
            found = {f: f.neighbours(parts.get(f, f.start).layouts) for f in self._functions}
            return [*self._in_order(found, parts)]

    def combined(self, first: Mapping[str, str], second: Mapping[str, str]) -> Candidate | None:
        """Both choices at once, if they agree wherever they change the same op."""
        one, other = (layouts_of(self._graphs, choice) for choice in (first, second))
        if one | other != other | one or one | other in (one, other):
            return None
        parts = self._split(choice_of(one | other))
        allowed = all(each.guards.allow(part.layouts) for each, part in parts.items())
        return self._candidate(parts) if parts and allowed else None

    def _split(self, choice: Mapping[str, str]) -> dict[_FunctionSearch, _Priced]:
        layouts = layouts_of(self._graphs, choice)
        parts: dict[_FunctionSearch, _Priced] = {}
        for each in self._functions:
            own = {site: layouts[site] for site in each.graph.sites if site in layouts}
            changed = {site: new for site, new in own.items() if new != site.encoding}
            if own and (priced := each.price(changed)):
                parts[each] = priced
        return parts

    def _in_order(
        self,
        found: Mapping[_FunctionSearch, Iterable[_Priced]],
        parts: Mapping[_FunctionSearch, _Priced],
    ) -> Iterator[Candidate]:
        """Each candidate has what was found for one function, and `parts` for the others."""
        ranked = [
            zip(repeat(each), each.ranked(priced, parts.get(each, each.start)))
            for each, priced in found.items()
        ]
        return (self._candidate({**parts, each: priced}) for each, priced in in_turns(ranked))

    def _candidate(self, parts: Mapping[_FunctionSearch, _Priced]) -> Candidate:
        layouts: dict[Site, DistributedEncoding] = {}
        for each, part in parts.items():
            # An empty choice changes nothing, so one that only cleans up names a site all the same.
            layouts |= part.layouts or {site: site.encoding for site in each.graph.sites[:1]}
        saved = sum(each.start.cycles - part.cycles for each, part in parts.items())
        return Candidate(choice_of(layouts), self._cycles / (self._cycles - saved))
