"""The blocked encodings that are worth trying in place of a given encoding."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import permutations
from math import prod

from tritonx.dialects.encodings import BlockedEncoding, DistributedEncoding
from tritonx.ir.types import Shape
from tritonx.linear import LinearLayout
from tritonx.linear.tensors import LANE, WARP, row_major

_RUNS = (4, 8, 2, 1, 16)
"""The values of `sizePerThread` to try. Those that fill 16 bytes with common types come first."""


@lru_cache(maxsize=1024)
def variations(encoding: DistributedEncoding, shape: Shape) -> list[DistributedEncoding]:
    """Those near it, then Triton's default for each run and fastest dimension, without repeats."""
    present = encoding.linear_layout(shape)
    warps, lanes, dims = present.in_dims[WARP], present.in_dims[LANE], row_major(len(shape))
    found = [*_nearby(encoding, shape)] if isinstance(encoding, BlockedEncoding) else []
    for run in _RUNS:
        for dim in dims:
            if 1 < shape[dim] >= run and (run == 1 or run * lanes <= prod(shape)):
                sizes = tuple(run if each == dim else 1 for each in range(len(shape)))
                order = (dim, *(each for each in dims if each != dim))
                found.append(BlockedEncoding.spread(shape, warps, lanes, 1, sizes, order))
    distinct: dict[LinearLayout, DistributedEncoding] = {present: encoding}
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
