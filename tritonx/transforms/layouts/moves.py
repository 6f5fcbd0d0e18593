"""The changes that a search can make to an assignment, and which assignments are allowed.

A *move* gives one site a new encoding, which then spreads through the layout rules over a set of
sites. Conversions appear at the edge of that set. The sets are, from coarse to fine:

    everything    so that no conversion is left, if the rules allow it
    a family      all the groups that have one encoding
    a group       sites that no conversion separates
    a piece       what is left of a group once the data of its loads and stores is cut loose:
                  an access with its addresses, or the arithmetic and reductions between accesses
"""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice, permutations
from math import prod
from typing import NamedTuple, TypeVar

from xdsl.ir import Attribute, Operation

from tritonx.analysis.cost.pricing import addresses_of
from tritonx.dialects import arith, tt
from tritonx.dialects.encodings import BlockedEncoding, DistributedEncoding, layout_of
from tritonx.dialects.layout_rules import Elementwise
from tritonx.ir.internals import ops_under, used_value
from tritonx.ir.types import Shape, element_count, element_of, is_float, shape_of, with_encoding
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, WARP, row_major
from tritonx.transforms.layouts.hazards import hazards_in
from tritonx.transforms.layouts.sites import Site, SiteGraph

_T = TypeVar("_T")

Layouts = Mapping[Site, Attribute]
"""The sites whose encodings differ from those in the IR."""

_RUNS = (4, 8, 2, 1, 16)
"""The numbers of adjacent elements that a thread may be given, the likeliest first."""
_MINOR = 16
"""A group is minor if another has so many times its elements."""
_ORDER_FREE = (
    *(arith.MaximumFOp, arith.MinimumFOp, arith.MaxNumFOp, arith.MinNumFOp, arith.SelectOp),
)


class Move(NamedTuple):
    seeds: Sequence[Site]
    encoding: Attribute
    within: Collection[Site] | None


class Moves:
    def __init__(self, graph: SiteGraph, runs: Callable[[Operation], float], exact: bool) -> None:
        self._graph = graph
        self._runs = runs
        self._pinned = {site for site in graph.sites if exact and _rounds_by_layout(site.op)}
        self._bonds: dict[Site, Sequence[Site]] = {}
        """For an access, all that have to keep one encoding with it."""
        by_op = {site.op: site for site in graph.sites}
        for ops, reads_back in hazards_in(graph.function):
            sites = [by_op[op] for op in ops if op in by_op]
            alike = len({(shape_of(site.type), site.encoding) for site in sites}) == 1
            if reads_back or not alike or len(sites) < len(ops):
                self._pinned.update(sites)
            else:
                self._bonds.update(dict.fromkeys(sites, sites))
        self._products = self._edges_from_products() if exact else []

    def coarse(self, layouts: Layouts) -> Iterator[Move]:
        """The moves that remove conversions, then those that change all of a major group."""
        groups = self._partition(layouts, cut_accesses=False)
        yield from (Move([seed], layouts.get(seed, seed.encoding), None) for seed in groups)
        yield from self._adoptions(layouts, groups)
        families: dict[Attribute, list[Site]] = defaultdict(list)
        for seed in groups:
            families[layouts.get(seed, seed.encoding)].append(seed)
        most = max(map(self._weight, groups), default=0)
        for seeds in families.values():
            if self._weight(seeds[0]) * _MINOR >= most:
                within = {site for seed in seeds for site in groups[seed]}
                yield from self._variations(layouts, seeds, within)

    def fine(self, layouts: Layouts) -> Iterator[Move]:
        """The moves of single groups and pieces, and the variations of everything at once."""
        groups = self._partition(layouts, cut_accesses=False)
        pieces = self._partition(layouts, cut_accesses=True)
        yield from self._adoptions(layouts, pieces)
        sets = [
            *([(next(iter(groups)), None)] if len(groups) > 1 else ()),
            *groups.items(),
            *((seed, piece) for seed, piece in pieces.items() if piece != groups.get(seed)),
        ]
        yield from in_turns([self._variations(layouts, [seed], within) for seed, within in sets])

    def after(self, layouts: Layouts, move: Move) -> Layouts | None:
        """None if the move leads to an assignment that is not allowed."""
        given: dict[Site, Attribute] = {}
        offers = deque((seed, move.encoding) for seed in move.seeds)
        while offers:
            site, encoding = offers.popleft()
            if site in given or (needs := self._needs(site, encoding)) is None:
                continue
            given[site] = encoding
            if (bonded := self._bonds.get(site)) is not None:
                # Each tells the first, which tells all, so that the work stays linear.
                offers.extendleft(
                    (each, encoding) for each in (bonded if site is bonded[0] else bonded[:1])
                )
            for source, needed in zip(self._graph.sources[site], needs):
                producer = self._graph.site_of.get(source)
                if producer and (move.within is None or producer in move.within):
                    offers.append((producer, needed))
            for user, _ in self._graph.users[site]:
                if user in given or not (move.within is None or user in move.within):
                    continue
                if user.is_movable and (followed := user.follows(encoding)):
                    offers.append((user, followed))
        changed = {site: new for site, new in {**layouts, **given}.items() if new != site.encoding}
        return changed if self.allow(changed) else None

    def allow(self, layouts: Layouts) -> bool:
        for site, encoding in layouts.items():
            if self._needs(site, encoding) is None:
                return False
            if bonded := self._bonds.get(site):
                # A warp with a mere copy of an element could read it after its owner has written.
                has_copies = not all(layout_of(with_encoding(site.type, encoding)).flat_bases(WARP))
                others = bonded if site is bonded[0] else bonded[:1]
                if has_copies or any(layouts.get(other) != encoding for other in others):
                    return False
        return all(self._is_joined(layouts, *edge) == was for *edge, was in self._products)

    def _needs(self, site: Site, encoding: Attribute) -> Sequence[Attribute] | None:
        return None if site in self._pinned and encoding != site.encoding else site.needs(encoding)

    def _needed(self, layouts: Layouts, user: Site, position: int) -> Attribute:
        return (user.needs(layouts.get(user, user.encoding)) or ())[position]

    def _is_joined(self, layouts: Layouts, producer: Site, user: Site, position: int) -> bool:
        return layouts.get(producer, producer.encoding) == self._needed(layouts, user, position)

    def _edges(self) -> Iterator[tuple[Site, Site, int]]:
        for producer, users in self._graph.users.items():
            yield from ((producer, user, position) for user, position in users)

    def _edges_from_products(self) -> list[tuple[Site, Site, int, bool]]:
        """A product is fused with the sum that takes it only if no conversion lies between them."""
        products = [site for site in self._graph.sites if isinstance(site.op, arith.MulFOp)]
        seen, edges = set(products), list[tuple[Site, Site, int, bool]]()
        for product in products:
            for user, position in self._graph.users[product]:
                edges.append(
                    (product, user, position, self._is_joined({}, product, user, position))
                )
                computes = isinstance(user.rule, Elementwise) and len(user.op.operands) > 1
                if not computes and user not in seen:
                    seen.add(user)
                    products.append(user)
        return edges

    def _weight(self, site: Site) -> float:
        return element_count(site.type) * self._runs(site.op)

    def _partition(self, layouts: Layouts, cut_accesses: bool) -> dict[Site, set[Site]]:
        """Sets of connected sites, the heaviest first, each under its site of the highest rank."""
        links: dict[Site, list[Site]] = {site: [] for site in self._graph.sites if site.is_movable}
        for producer, user, position in self._edges():
            is_cut = cut_accesses and _carries_data_of_access(producer, user, position)
            if (
                producer in links
                and user in links
                and not is_cut
                and self._is_joined(layouts, producer, user, position)
            ):
                links[producer].append(user)
                links[user].append(producer)
        found: dict[Site, set[Site]] = {}
        seen: set[Site] = set()
        for seed in sorted(
            links, key=lambda site: (-len(shape_of(site.type)), -self._weight(site))
        ):
            if seed not in seen:
                members = [seed]
                seen.add(seed)
                for member in members:
                    members += (new := [*dict.fromkeys(s for s in links[member] if s not in seen)])
                    seen.update(new)
                found[seed] = set(members)
        return {seed: found[seed] for seed in sorted(found, key=self._weight, reverse=True)}

    def _adoptions(self, layouts: Layouts, sets: Mapping[Site, set[Site]]) -> Iterator[Move]:
        """At each conversion, the set on either side takes the layout of the other."""
        set_of = {site: members for members in sets.values() for site in members}
        converted = [edge for edge in self._edges() if not self._is_joined(layouts, *edge)]
        for producer, user, position in sorted(converted, key=lambda edge: -self._weight(edge[0])):
            if producer in set_of:
                yield Move([producer], self._needed(layouts, user, position), set_of[producer])
            if user in set_of and (
                followed := user.follows(layouts.get(producer, producer.encoding))
            ):
                yield Move([user], followed, set_of[user])

    def _variations(
        self, layouts: Layouts, seeds: Sequence[Site], within: Collection[Site] | None
    ) -> Iterator[Move]:
        encoding = layouts.get(seeds[0], seeds[0].encoding)
        return (
            Move(seeds, each, within) for each in _variations(encoding, shape_of(seeds[0].type))
        )


def in_turns(streams: Sequence[Iterator[_T]]) -> Iterator[_T]:
    """The first of each stream, then the second of each, and so on."""
    pending = deque(streams)
    while pending:
        for item in islice(stream := pending.popleft(), 1):
            pending.append(stream)
            yield item


def _carries_data_of_access(producer: Site, user: Site, position: int) -> bool:
    if addresses_of(producer.op) is not None:
        return True
    addresses, value = addresses_of(user.op), used_value(user.uses[position])
    return addresses is not None and value not in (addresses, getattr(user.op, "mask", None))


def _rounds_by_layout(op: Operation) -> bool:
    """Whether the op combines floats in an order that its layout decides."""
    if isinstance(op, tt.ReduceOp | tt.ScanOp):
        inner = (
            each for each in ops_under(op) if each.operands and not isinstance(each, _ORDER_FREE)
        )
        return any(is_float(each) for op in inner for each in op.result_types)
    return "atomic_rmw" in op.name and is_float(element_of(op.results[0].type))


@lru_cache(maxsize=1024)
def _variations(encoding: DistributedEncoding, shape: Shape) -> list[Attribute]:
    """Blocked encodings for the shape, each with a layout of its own."""
    present = encoding.linear_layout(shape)
    warps, lanes, dims = present.in_dims[WARP], present.in_dims[LANE], row_major(len(shape))
    found = [*_nearby(encoding, shape)] if isinstance(encoding, BlockedEncoding) else []
    for run in _RUNS:
        for dim in dims:
            if 1 < shape[dim] >= run and (run == 1 or run * lanes <= prod(shape)):
                sizes = tuple(run if each == dim else 1 for each in range(len(shape)))
                order = (dim, *(each for each in dims if each != dim))
                found.append(BlockedEncoding.spread(shape, warps, lanes, 1, sizes, order))
    distinct: dict[LinearLayout, Attribute] = {present: encoding}
    for each in found:
        if all(run <= size for run, size in zip(each.size_per_thread, shape)):
            distinct.setdefault(each.linear_layout(shape), each)
    return [*distinct.values()][1:]


def _nearby(start: BlockedEncoding, shape: Shape) -> Iterator[BlockedEncoding]:
    """Halves or doubles a thread's run, and moves lanes or warps from one dimension to another."""
    runs, lanes, warps = start.size_per_thread, start.threads_per_warp, start.warps_per_cta
    for dim in start.order:
        for run in (runs[dim] // 2, runs[dim] * 2):
            if run:
                yield start.replace(size_per_thread=(*runs[:dim], run, *runs[dim + 1 :]))
    for old, new in permutations(start.order, 2):
        if shape[new] == 1:
            continue
        for factor in (2, 4):
            if lanes[old] >= factor:
                yield start.replace(threads_per_warp=_moved(lanes, old, new, factor))
        for factor in (2, warps[old]):
            if warps[old] >= factor:
                moved = start.replace(warps_per_cta=_moved(warps, old, new, factor))
                yield moved
                if lanes[new] >= factor:
                    yield moved.replace(threads_per_warp=_moved(lanes, new, old, factor))


def _moved(sizes: tuple[int, ...], old: int, new: int, factor: int) -> tuple[int, ...]:
    changed = {old: sizes[old] // factor, new: sizes[new] * factor}
    return tuple(changed.get(dim, size) for dim, size in enumerate(sizes))
