"""Compares where and when two runs touch memory, for what the values of one program do not show."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, product

import numpy as np
from xdsl.ir import Operation

from tritonx.analysis.barriers import is_barrier, may_synchronize
from tritonx.analysis.conversions import ConversionKind, conversion_kind
from tritonx.dialects import tt, ttg
from tritonx.dialects.encodings.base import has_layout, layout_of
from tritonx.interpreter.addresses import argument_at
from tritonx.interpreter.checker.outcomes import Disagreement, Outcome, observed, seen_from
from tritonx.interpreter.checker.results import Observation
from tritonx.interpreter.checker.seeded import SeededWorld, Touch
from tritonx.interpreter.checker.tolerance import Tolerance
from tritonx.interpreter.global_memory import synchronizes
from tritonx.interpreter.machine import Order
from tritonx.interpreter.numbers import ADDRESS, Array
from tritonx.interpreter.tensors import held_by_threads
from tritonx.ir.types import element_count, is_tensor
from tritonx.linear.tensors import WARP

_MOST_FENCES = 8
"""A loop that takes a lock does the same on each trip."""
_SAFE_SIDES = ((Order.ACQUIRE, "after", "before"), (Order.RELEASE, "before", "after"))
"""For each kind of fence, the side that a load must stay on, and the other."""
_ANY_WARP = -1
_FAR_OFF = 1 << 62
"""An address in no argument."""


def new_risk(before: Outcome, after: Outcome, tolerance: Tolerance) -> Disagreement | None:
    """For two runs that left the same values: what could go wrong only in the second, on a GPU."""
    return (
        _stray_load(before, after)
        or _load_across_fence(before, after)
        or _ambiguous_store(before, after, tolerance)
        or _race_between_warps(before, after)
    )


def _addresses(touches: Iterable[Touch]) -> Array:
    return np.concatenate([np.empty(0, ADDRESS), *(touch.addresses for touch in touches)])


def _at(outcome: Outcome, touches: Iterable[Touch], address: int) -> tuple[str, list[Touch]]:
    found = [touch for touch in touches if address in touch.addresses]
    return outcome.address(int(address), found[0].size), found


def _stray_load(before: Outcome, after: Outcome) -> Disagreement | None:
    """A tensor is only known to exist between the addresses that the first run touches."""
    reads = [touch for touch in after.world.touches if not touch.writes]
    # The ends of the first run's accesses settle nearly every case, and are quick to sort.
    strays = _outside(_ends(reads), _ends(before.world.touches))
    if not strays.size or not (strays := _outside(strays, _addresses(before.world.touches))).size:
        return None
    subject, (load, *_) = _at(after, reads, strays[0])
    return Disagreement(subject, Observation("not reached"), observed("read", load.op))


def _ends(touches: Iterable[Touch]) -> Array:
    return np.array([touch.ends for touch in touches], ADDRESS).ravel()


def _outside(addresses: Array, known: Array) -> Array:
    """Those that do not lie between two known addresses of one argument."""
    known = np.sort(np.append(known, (-_FAR_OFF, _FAR_OFF)))
    below = known.take(known.searchsorted(addresses, "right") - 1, mode="clip")
    above = known.take(known.searchsorted(addresses), mode="clip")
    return addresses[argument_at(below) != argument_at(above)]


def _load_across_fence(before: Outcome, after: Outcome) -> Disagreement | None:
    """Other programs may write before an acquire, and after a release."""

    def reads(run: Outcome, count: int, side: str) -> list[Touch]:
        loads = (each for each in run.world.touches if not each.writes)
        return [each for each in loads if (each.signals > count) == (side == "after")]

    signals = enumerate(before.world.signals)
    fences = [(count, each) for count, each in signals if each.order and synchronizes(each.op)]
    for (count, fence), (order, right, wrong) in product(fences[:_MOST_FENCES], _SAFE_SIDES):
        needed, moved = reads(before, count, right), reads(after, count, wrong)
        lost = np.intersect1d(_addresses(needed), _addresses(moved))
        lost = np.setdiff1d(lost, _addresses(reads(after, count, right)))
        if lost.size and order in fence.order:
            (subject, ours), (_, theirs) = _at(before, needed, lost[0]), _at(after, moved, lost[0])
            return Disagreement(
                seen_from(fence.op, subject),
                observed(f"read {right} it", ours[0].op),
                observed(f"read only {wrong} it", theirs[0].op),
            )
    return None


def _ambiguous_store(before: Outcome, after: Outcome, tolerance: Tolerance) -> Disagreement | None:
    """If elements of one store have the same address and other values, any of them may win."""

    def clashes(world: SeededWorld) -> Iterator[tuple[int, Operation, int]]:
        for op, addresses, values in world.writes:
            if (addresses[1:] <= addresses[:-1]).any():
                order = np.argsort(addresses, kind="stable")
                addresses, values = addresses[order], values[order]
                wrong = (addresses[1:] == addresses[:-1]) & tolerance.differing(
                    values[1:], values[:-1]
                )
                if wrong.any():
                    yield int(addresses[wrong.argmax()]), op, values.itemsize

    if (found := next(clashes(after.world), None)) is None or any(clashes(before.world)):
        return None
    address, op, size = found
    ours, theirs = Observation("one value"), observed("any of several values", op)
    return Disagreement(after.address(address, size), ours, theirs)


def _race_between_warps(before: Outcome, after: Outcome) -> Disagreement | None:
    """Accesses of one address that the first run orders, by a barrier or by keeping to one warp."""
    racing = _unordered(after.world, _may_be_barrier)
    if racing.size:
        racing = np.setdiff1d(racing, _unordered(before.world, is_barrier))
        counts = np.unique(_addresses(filter(_is_plain, before.world.touches)), return_counts=True)
        racing = np.intersect1d(racing, counts[0][counts[1] > 1])
    if not racing.size:
        return None
    address, touches = _at(after, filter(_is_plain, after.world.touches), racing[0])
    earlier, later = next(
        pair
        for group in _between_barriers(after.world, touches, _may_be_barrier)
        for index, touch in enumerate(group)
        for pair in product(group[:index], [touch])
        if racing[0] in _races_in(pair)
    )
    subject = f"{earlier.op.name} and {later.op.name} may reach {address} from different warps"
    ops = observed("earlier", earlier.op), observed("later", later.op)
    return Disagreement(f"{subject}, with no barrier between", *ops, faulty="after")


def _may_be_barrier(op: Operation) -> bool:
    if (
        isinstance(op, ttg.ConvertLayoutOp)
        and has_layout(op.src.type)
        and has_layout(op.result.type)
    ):
        return conversion_kind(op.src.type, op.result.type) is ConversionKind.SHARED
    return may_synchronize(op)


def _is_plain(touch: Touch) -> bool:
    return isinstance(touch.op, tt.LoadOp | tt.StoreOp)


def _unordered(world: SeededWorld, orders: Callable[[Operation], bool]) -> Array:
    written = {argument_at(touch.ends[0]) for touch in world.touches if touch.writes}
    touches = [t for t in world.touches if _is_plain(t) and argument_at(t.ends[0]) in written]
    groups = _between_barriers(world, touches, orders) if len(touches) > len(written) else []
    return np.concatenate([np.empty(0, ADDRESS), *map(_races_in, groups)])


def _between_barriers(
    world: SeededWorld, touches: Iterable[Touch], orders: Callable[[Operation], bool]
) -> list[list[Touch]]:
    """The groups of accesses of one argument that no barrier parts."""
    barriers = {op for op in set(world.exchanges) if orders(op)}
    passed = [*accumulate((op in barriers for op in world.exchanges), initial=0)]
    groups: dict[tuple[int, int], list[Touch]] = defaultdict(list)
    for touch in touches:
        groups[passed[touch.exchanges], argument_at(touch.ends[0])].append(touch)
    return [group for group in groups.values() if len(group) > 1]


def _races_in(touches: Sequence[Touch]) -> Array:
    """The addresses that several ops touch, one of them writing, and not all in one warp.

    A store meets only itself where made-up strides let the rows of its output overlap.
    """
    cells, cell_of = np.unique(_addresses(touches), return_inverse=True)
    if cells.size == cell_of.size:
        return cells[:0]
    sizes = [touch.addresses.size for touch in touches]

    def varies(numbers: Array) -> Array:
        some = np.empty(cells.size, numbers.dtype)
        some[cell_of] = numbers
        return np.bincount(cell_of, some[cell_of] != numbers) > 0

    warps = np.concatenate([*map(_warps_of, touches)])
    is_written = np.bincount(cell_of, np.repeat([touch.writes for touch in touches], sizes)) > 0
    is_shared = varies(warps) | (np.bincount(cell_of, warps == _ANY_WARP) > 0)
    return cells[
        is_written & is_shared & varies(np.repeat([id(each.op) for each in touches], sizes))
    ]


def _warps_of(touch: Touch) -> Array:
    """Of the warps that hold copies of an element, all load it and the first stores it."""
    pointers = touch.op.operands[0].type
    is_scalar_store = touch.writes and not is_tensor(pointers)
    warps = np.full(element_count(pointers), 0 if is_scalar_store else _ANY_WARP)
    if has_layout(pointers) and (touch.writes or all(layout_of(pointers).flat_bases(WARP))):
        held = held_by_threads(pointers)
        for warp in reversed(range(held.shape[1])):
            warps[held[:, warp]] = warp
    return warps if touch.mask is None else warps[touch.mask.ravel()]


def reordered_arguments(before: SeededWorld, after: SeededWorld) -> Iterator[tuple[int, int]]:
    """Each argument that is only read, with each whose stores its loads may have crossed."""
    crossings = []
    for world in (before, after):
        stored, crossed = Counter[int](), Counter[tuple[int, int]]()
        for touch in world.touches:
            argument, count = argument_at(touch.ends[0]), touch.addresses.size
            if touch.writes:
                stored[argument] += count
            else:
                crossed.update({(argument, other): count * n for other, n in stored.items()})
        crossings.append({item for item in crossed.items() if item[0][0] not in stored})
    return (pair for pair, _ in sorted(crossings[0] ^ crossings[1]))
