"""The changes that a search can make to an assignment.

A *move* gives one site a new encoding, which then spreads through the layout rules over a set of
sites. Conversions appear at the edge of that set. The sets are, from coarse to fine:

    everything    so that no conversion is left, if the rules allow it
    a family      all the groups that have one encoding
    a group       sites that no conversion separates
    a piece       what is left of a group once the data of its loads and stores is cut loose:
                  an access with its addresses, or the arithmetic and reductions between accesses
"""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple, TypeVar

from tritonx.analysis.cost.pricing import addresses_of
from tritonx.analysis.cost.schedule import Schedule
from tritonx.dialects.encodings import DistributedEncoding
from tritonx.ir.internals import used_value
from tritonx.ir.types import element_count, shape_of
from tritonx.transforms.layouts.search.guards import Guards
from tritonx.transforms.layouts.search.sites import Flow, Layouts, Site, SiteGraph
from tritonx.transforms.layouts.search.variations import variations

_T = TypeVar("_T")
_Sets = Mapping[Site, set[Site]]
"""Each set under its *seed*, the member from whose encoding those of all the others follow."""

_NEGLIGIBLE = 16
"""The coarse moves skip a family if another has so many times its weight. A guess, which saves
previews for the tensors that matter."""


class Move(NamedTuple):
    seeds: Sequence[Site]
    encoding: DistributedEncoding
    within: Collection[Site]


class Moves:
    def __init__(self, graph: SiteGraph, schedule: Schedule, guards: Guards) -> None:
        self._graph = graph
        self._guards = guards
        self.weights = {
            site: element_count(site.type) * schedule.runs(site.op) for site in graph.sites
        }
        """How many elements each site handles in one program."""
        movable = [site for site in graph.sites if site.is_movable]
        movable.sort(key=lambda site: (-len(shape_of(site.type)), -self.weights[site]))
        self._movable = dict.fromkeys(movable)
        """The best seeds come first."""

    def coarse(self, layouts: Layouts) -> Iterator[Move]:
        """The moves that remove conversions, then those that change all of a family."""
        groups = self._connected(layouts, self._graph.flows)
        families: dict[DistributedEncoding, list[Site]] = defaultdict(list)
        for seed in groups:
            families[layouts.get(seed, seed.encoding)].append(seed)
        yield from (Move(seeds, encoding, self._movable) for encoding, seeds in families.items())
        yield from self._adoptions(layouts, groups)
        most = max(map(self.weights.__getitem__, groups), default=0)
        for seeds in families.values():
            if self.weights[seeds[0]] * _NEGLIGIBLE >= most:
                within = {site for seed in seeds for site in groups[seed]}
                yield from _variations(layouts, seeds, within)

    def fine(self, layouts: Layouts) -> Iterator[Move]:
        """The variations of everything at once, and the moves of single groups and pieces."""
        groups = self._connected(layouts, self._graph.flows)
        pieces = self._connected(layouts, filter(_is_within_piece, self._graph.flows))
        yield from self._adoptions(layouts, pieces)
        if len(groups) > 1:
            yield from _variations(layouts, [*islice(groups, 1)], self._movable)
        sets = [
            *groups.items(),
            *(each for each in pieces.items() if each[1] != groups.get(each[0])),
        ]
        yield from in_turns([_variations(layouts, [seed], within) for seed, within in sets])

    def after(self, layouts: Layouts, move: Move) -> Layouts | None:
        """None if the move leads to an assignment that is not allowed."""
        given: dict[Site, DistributedEncoding] = {}
        offers = deque((seed, move.encoding) for seed in move.seeds)
        while offers:
            site, encoding = offers.popleft()
            if site in given or not self._guards.admit(site, encoding):
                continue
            given[site] = encoding
            for flow in site.inflows:
                if flow.producer in move.within:
                    offers.append((flow.producer, flow.needed(encoding)))
            for user in (flow.user for flow in site.outflows):
                if (
                    user in move.within
                    and user not in given
                    and (followed := user.follows(encoding))
                ):
                    offers.append((user, followed))
        changed = {
            site: new for site, new in {**layouts, **given}.items() if new is not site.encoding
        }
        return changed if self._guards.allow(changed) else None

    def _connected(self, layouts: Layouts, flows: Iterable[Flow]) -> _Sets:
        """The sets of sites that these flows join without a conversion, the heaviest first."""
        links: dict[Site, list[Site]] = {site: [] for site in self._movable}
        for flow in flows:
            if flow.producer in links and flow.user in links and not flow.converts(layouts):
                links[flow.producer].append(flow.user)
                links[flow.user].append(flow.producer)
        sets: dict[Site, set[Site]] = {}
        for seed in self._movable:
            pending = [seed] if seed in links else []
            while pending:
                if (site := pending.pop()) in links:
                    sets.setdefault(seed, set()).add(site)
                    pending += links.pop(site)
        return dict(sorted(sets.items(), key=lambda each: -self.weights[each[0]]))

    def _adoptions(self, layouts: Layouts, sets: _Sets) -> Iterator[Move]:
        """At each conversion, the set on either side takes the layout of the other."""
        set_of = {site: members for members in sets.values() for site in members}
        converted = [flow for flow in self._graph.flows if flow.converts(layouts)]
        for flow in sorted(converted, key=lambda flow: -self.weights[flow.producer]):
            producer, user = flow.producer, flow.user
            if producer in set_of:
                needed = flow.needed(layouts.get(user, user.encoding))
                yield Move([producer], needed, set_of[producer])
            if user in set_of and (followed := user.follows(flow.given(layouts))):
                yield Move([user], followed, set_of[user])


def in_turns(streams: Iterable[Iterator[_T]]) -> Iterator[_T]:
    """The first of each stream, then the second of each, and so on."""
    pending = deque(streams)
    while pending:
        for item in islice(stream := pending.popleft(), 1):
            pending.append(stream)
            yield item


def _variations(
    layouts: Layouts, seeds: Sequence[Site], within: Collection[Site]
) -> Iterator[Move]:
    for encoding in variations(layouts.get(seeds[0], seeds[0].encoding), shape_of(seeds[0].type)):
        yield Move(seeds, encoding, within)


def _is_within_piece(flow: Flow) -> bool:
    """Whether it carries neither what an access has read nor what one is to write."""
    user, value = flow.user.op, used_value(flow.user.uses[flow.position])
    addresses = addresses_of(user)
    is_written = addresses is not None and value not in (addresses, getattr(user, "mask", None))
    return not is_written and addresses_of(flow.producer.op) is None
