"""The other block sizes that one of Inductor's own kernels may be compiled with.

Inductor leaves masks out where it knows that they are not needed, so only it can say which sizes
are right. These are among the ones that its coordinate descent may choose.
"""

import copy
import itertools
import math
from collections.abc import Iterator
from typing import Any

_PLAIN_GRIDS = ("Grid1D", "Grid2D", "Grid3D", "Grid2DWithYZOverflow")
_MIX_ORDER_GRID = "MixOrderReductionGrid"
_REDUCTIONS = ("REDUCTION", "PERSISTENT_REDUCTION", "SPLIT_SCAN")
_LARGEST_TILE = 1 << 14  # Elements. Larger ones spill registers, and take long to compile.
_MOST_NEIGHBOURS = 12  # All that are within two doublings of two block sizes.


def neighbours_of(autotuner: Any, config: Any) -> list[Any]:
    """The `triton.Config`s that are a few doublings or halvings away, the nearest first."""
    grid = autotuner.inductor_meta.get("grid_type")
    if not _may_descend(autotuner) or grid not in (*_PLAIN_GRIDS, _MIX_ORDER_GRID):
        return []
    tunable = autotuner.coordesc_tuner.tunable_fields
    names = [name for name in config.kwargs if name.endswith("BLOCK") and name in tunable]
    largest = max(_LARGEST_TILE, _tile_size(autotuner, config))
    found = []
    for steps in _steps(len(names)):
        other = copy.copy(config)
        sizes = {name: int(config.kwargs[name] * 2**step) for name, step in zip(names, steps)}
        other.kwargs = config.kwargs | sizes
        if may_take(autotuner, other, [config]) and _tile_size(autotuner, other) <= largest:
            found.append(other)
    if grid == _MIX_ORDER_GRID:
        found = [each for each in found if _has_full_tiles(autotuner, each)]
    return found[:_MOST_NEIGHBOURS]


def may_take(autotuner: Any, config: Any, own: list[Any]) -> bool:
    """Whether each size is within the descent's limits, or is that of one of its `own` configs."""
    limits = autotuner.coordesc_tuner
    return limits.is_valid_config(config) and all(
        _may_descend(autotuner)
        and not (limits.value_too_large(name, size) or limits.value_too_small(name, size))
        for name, size in config.kwargs.items()
        if all(size != each.kwargs[name] for each in own)
    )


def _may_descend(autotuner: Any) -> bool:
    """Other kernels are written for their own sizes, or must keep the order of their sums."""
    keeps_order = autotuner.deterministic_mode or "strict_sum_rblock" in autotuner.inductor_meta
    return autotuner.heuristic_type.name in ("POINTWISE", *(() if keeps_order else _REDUCTIONS))


def _has_full_tiles(autotuner: Any, config: Any) -> bool:
    """A mix-order reduction sums over the rows of a tile without masking those beyond the end."""
    meta = autotuner.triton_meta
    hints = dict(meta["configs"][0].get(([*meta["signature"]].index("xnumel"),), ()))
    multiple = math.gcd(hints.get("tt.divisibility", 1), config.kwargs["RSPLIT_SIZE"])
    return multiple % config.kwargs["XBLOCK"] == 0


def _steps(count: int) -> Iterator[tuple[int, ...]]:
    """How often to double each of so many sizes. A negative number halves it."""
    for distance in (1, 2, 3) if count == 1 else (1, 2):
        every = itertools.product((1, -1, 2, -2, 3, -3, 0), repeat=count)
        yield from (steps for steps in every if sum(map(abs, steps)) == distance)


def _tile_size(autotuner: Any, config: Any) -> int:
    """A persistent reduction has no block size for its rows, and holds them whole."""
    hints = autotuner.size_hints.items()
    return math.prod(config.kwargs.get(f"{axis.upper()}BLOCK", hint) for axis, hint in hints)
