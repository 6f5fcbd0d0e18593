"""Chooses the layouts of whole functions by the cost model.

1. `sites.py` finds the places where a layout is chosen.
2. `moves.py` proposes changes to an assignment, and `preview.py` prices each without editing.
3. The search keeps every move that gains, until none does or its budget of previews is spent. The
   budget is fixed, so its time is linear in the size of the function.
4. `choices.py` turns the assignment into plain data, and applies it.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp

from tritonx.analysis.cost.pricing import Pricer, Step
from tritonx.analysis.cost.timing import cycles_of
from tritonx.dialects.encodings import layout_of
from tritonx.ir.collector import collector_paused
from tritonx.ir.types import with_encoding
from tritonx.transforms.layouts.choices import Choice, choice_of, graphs_of, layouts_of
from tritonx.transforms.layouts.moves import Layouts, Move, Moves, in_turns
from tritonx.transforms.layouts.preview import Preview
from tritonx.transforms.layouts.sites import SiteGraph

_PREVIEWS = 150
"""How many assignments one climb, or one list of neighbours, may price."""
_MOVES_PER_PREVIEW = 4
"""Many moves lead to an assignment that is known already, or not allowed."""
_LEAST_GAIN = 1.01
"""What a move must gain for the climb to keep it."""


class Candidate(NamedTuple):
    choice: Choice
    speedup: float
    """Over the layouts that the module has, as the model predicts it."""


class _Priced(NamedTuple):
    layouts: Layouts
    cycles: float
    kind: Hashable
    """Equal for assignments that came of moving the same sites."""


class _FunctionSearch:
    def __init__(self, graph: SiteGraph, exact: bool) -> None:
        self.graph = graph
        self.pricer = Pricer(graph.function)
        self.moves = Moves(graph, self.pricer.runs, exact)
        self._preview = Preview(graph, self.pricer)
        steps = self.pricer.present_steps()
        self.start = _Priced({}, cycles_of(steps, self.pricer), None)
        self._scratch = {(step.op, step.work.scratch) for step in steps}
        self.priced: dict[Hashable, _Priced | None] = {}

    def price(self, layouts: Layouts, kind: Hashable = None) -> _Priced | None:
        """None if it is not allowed, or might need more shared memory than there is."""
        key = frozenset(layouts.items())
        if key not in self.priced:
            steps = self._preview.steps(layouts)
            fits = all(map(self._fits, steps))
            self.priced[key] = (
                _Priced(layouts, cycles_of(steps, self.pricer), kind) if fits else None
            )
        return self.priced[key]

    def _fits(self, step: Step) -> bool:
        scratch = step.work.scratch
        return (
            not scratch or (step.op, scratch) in self._scratch or scratch <= self.pricer.spare_bytes
        )

    def after(self, layouts: Layouts, move: Move) -> _Priced | None:
        moved = self.moves.after(layouts, move)
        size = None if move.within is None else len(move.within)
        return None if moved is None else self.price(moved, (move.seeds[0], size))

    def limited(self, moves: Iterable[Move], end: int) -> Iterator[Move]:
        """Stops once `end` assignments have been priced."""
        for move in islice(moves, _PREVIEWS * _MOVES_PER_PREVIEW):
            if len(self.priced) >= end:
                return
            yield move

    def climb(self) -> _Priced:
        best, end = self.start, len(self.priced) + _PREVIEWS
        while True:
            before = best
            for stage in (self.moves.coarse, self.moves.fine):
                for move in self.limited(stage(best.layouts), end):
                    found = self.after(best.layouts, move)
                    if found and found.cycles * _LEAST_GAIN < best.cycles:
                        best = found
                if best is not before:
                    break
            else:
                return best

    def neighbours(self, layouts: Layouts) -> list[_Priced]:
        moves = chain(self.moves.coarse(layouts), self.moves.fine(layouts))
        found = (self.after(layouts, m) for m in self.limited(moves, len(self.priced) + _PREVIEWS))
        return [each for each in found if each]

    def named(self, layouts: Layouts) -> Layouts:
        """An empty choice changes nothing, so one that only cleans up names a site all the same."""
        return layouts or {site: site.encoding for site in self.graph.sites[:1]}

    def effect(self, layouts: Layouts) -> Hashable:
        """Equal for assignments that only write the same layouts differently."""
        moved = ((site, layout_of(with_encoding(site.type, new))) for site, new in layouts.items())
        return frozenset((site, new) for site, new in moved if new != layout_of(site.type))


class LayoutSearch:
    """Candidates for the layouts of a module, which must not change while this is in use.

    With `exact`, no candidate changes how floats round. With `older_triton`, each is one that
    Triton 3.6 to 3.8 accept.
    """

    def __init__(
        self, module: ModuleOp, *, exact: bool = False, older_triton: bool = False
    ) -> None:
        with collector_paused():
            self._graphs = graphs_of(module, older_triton)
            movable = (each for each in self._graphs if any(s.is_movable for s in each.sites))
            self._functions = [_FunctionSearch(graph, exact) for graph in movable]
        self._cycles = sum(each.start.cycles for each in self._functions)

    def clear_winner(self) -> Candidate | None:
        """The best layouts found, in each function whose gain is clear of the model's error."""
        with collector_paused():
            found = {each: each.climb() for each in self._functions}
        winners = {
            each: best
            for each, best in found.items()
            if best.cycles * (1 + each.pricer.rates.error) < each.start.cycles
        }
        return self._candidate(winners) if winners else None

    def best(self, count: int) -> list[Candidate]:
        """The best few that differ from each other and from the module, even if they lose."""
        with collector_paused():
            for each in self._functions:
                each.climb()
        ranked = (
            self._ranked(each, [*filter(None, each.priced.values())], {})
            for each in self._functions
        )
        return [*islice(in_turns([*ranked]), count)]

    def neighbours(self, choice: Mapping[str, str]) -> list[Candidate]:
        """What one move makes of a choice: the best move of each kind, then the second best."""
        present = self._split(choice)
        with collector_paused():
            found = {f: f.neighbours(present.get(f, f.start).layouts) for f in self._functions}
        return [*in_turns([self._ranked(each, priced, present) for each, priced in found.items()])]

    def combined(self, first: Mapping[str, str], second: Mapping[str, str]) -> Candidate | None:
        """Both choices at once, if they agree wherever they change the same op."""
        one, other = (layouts_of(self._graphs, choice) for choice in (first, second))
        if one | other != other | one or one | other in (one, other):
            return None
        parts = self._split(choice_of(one | other))
        allowed = all(each.moves.allow(part.layouts) for each, part in parts.items())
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

    def _ranked(
        self,
        function: _FunctionSearch,
        found: list[_Priced],
        present: Mapping[_FunctionSearch, _Priced],
    ) -> Iterator[Candidate]:
        start = present.get(function, function.start)
        seen, kinds = {function.effect(start.layouts)}, defaultdict[Hashable, list[_Priced]](list)
        for each in sorted(found, key=lambda each: each.cycles):
            effect = function.effect(each.layouts)
            if effect not in seen or (
                not each.layouts and each.cycles * _LEAST_GAIN < start.cycles
            ):
                seen.add(effect)
                kinds[each.kind].append(each)
        for each in in_turns([*map(iter, kinds.values())]):
            yield self._candidate({**present, function: each})

    def _candidate(self, parts: Mapping[_FunctionSearch, _Priced]) -> Candidate:
        layouts = {s: e for f, part in parts.items() for s, e in f.named(part.layouts).items()}
        saved = sum(each.start.cycles - part.cycles for each, part in parts.items())
        return Candidate(choice_of(layouts), self._cycles / (self._cycles - saved))
