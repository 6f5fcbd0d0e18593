"""Where memory use peaks, and what would lower the total."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from xdsl.ir import Operation, Region

from tritonx.analysis.aliases import ALLOCATIONS
from tritonx.analysis.allocation.lifetimes import Timeline
from tritonx.analysis.allocation.packing import Buffer, pack
from tritonx.analysis.allocation.tensor_plan import Columns
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.reports.memory.purposes import purpose_of
from tritonx.reports.quoting import short_place

_WORTH_SAYING = 1 / 32
"""The least part of the total that a change must save."""
_MAX_REMOVALS = 2
_ACROSS_WARPS = "; it needs none if each warp holds the whole axis, as with num_warps=1"
_HINTS = {
    "conversion": "; `tritonx explain` says why it is there",
    **dict.fromkeys(("reduction", "scan"), _ACROSS_WARPS),
}


def peak_of(buffers: Sequence[Buffer], timeline: Timeline) -> tuple[int, list[Buffer]]:
    """The first time at which the most is alive, and what is alive then, largest first."""
    lifetimes = {buffer: buffer.lifetime for buffer in buffers if buffer.branch is None}
    branches: dict[tuple[Operation, Region], dict[Buffer, range]] = defaultdict(dict)
    for buffer in buffers:
        if buffer.branch is not None:
            branches[buffer.branch][buffer] = buffer.lifetime
    # Warp partitions run side by side, so each may be at its own peak until the last one ends.
    for (specialization, _), inside in branches.items():
        end = timeline.time[specialization]
        lifetimes |= dict.fromkeys(_fullest(inside)[1], range(end - 1, end))
    return _fullest(lifetimes)


def _fullest(lifetimes: dict[Buffer, range]) -> tuple[int, list[Buffer]]:
    changes = defaultdict(int, {0: 0})
    for buffer, lifetime in lifetimes.items():
        area = buffer.size * (len(buffer.halves) if isinstance(buffer, Columns) else 1)
        changes[lifetime.start] += area
        changes[lifetime.stop] -= area
    times = sorted(changes)
    time, _ = max(zip(times, accumulate(map(changes.__getitem__, times))), key=lambda at: at[1])
    alive = (buffer for buffer, lifetime in lifetimes.items() if time in lifetime)
    return time, sorted(alive, key=lambda buffer: -buffer.size)


def shared_advice(
    buffers: Sequence[Buffer], peak: Sequence[Buffer], limit: int | None
) -> Iterator[str]:
    """Each figure comes from placing the buffers again, with that one change."""
    total = max((buffer.end for buffer in buffers), default=0)

    def total_with(size_of: Callable[[Buffer], int]) -> int:
        return pack([replace(each, size=size) for each in buffers if (size := size_of(each))])

    def total_without(stages: int) -> int:
        return total_with(lambda each: each.size // _stages(each) * max(_stages(each) - stages, 1))

    def is_worth_saying(less: int) -> bool:
        return total - less > total * _WORTH_SAYING or less <= (limit or total) < total

    if is_worth_saying(less := total_without(1)):
        yield f"One stage fewer (num_stages) would leave about {less} bytes."
    if limit is not None and less > limit:
        most = max(map(_stages, buffers))
        if (
            fewer := bisect_left(range(most), True, key=lambda n: total_without(n) <= limit)
        ) < most:
            yield f"It takes {fewer} stages fewer to fit, in about {total_without(fewer)} bytes."
    scratch = [buffer for buffer in peak if buffer.op.name not in ALLOCATIONS]
    for gone in scratch[:_MAX_REMOVALS]:
        if is_worth_saying(
            less := total_with(lambda each, gone=gone: each.size * (each is not gone))
        ):
            kind, _, location = purpose_of(gone.op)
            place, hint = short_place(location), _HINTS.get(kind, "")
            yield f"Without the {kind} at {place}, it would be {less} bytes{hint}."
    yield from block_advice(peak)
    if (holes := total - sum(buffer.size for buffer in peak)) > total * _WORTH_SAYING:
        yield f"{holes} bytes are holes that Triton's placement leaves at the peak."


def block_advice(peak: Sequence[Buffer]) -> Iterator[str]:
    tiles = (
        memdesc_of(each.op.results[0]).tile_shape for each in peak if each.op.name in ALLOCATIONS
    )
    if shapes := [*dict.fromkeys("x".join(map(str, tile)) for tile in tiles if max(tile) > 1)]:
        yield f"Halving a block size halves each tile that has it: {', '.join(shapes[:4])}."


def _stages(buffer: Buffer) -> int:
    return memdesc_of(buffer.op.results[0]).stages if buffer.op.name in ALLOCATIONS else 1
