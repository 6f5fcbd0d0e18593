"""What the cost model sees beyond the changes of layout."""

from collections.abc import Iterable, Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tritonx.analysis.cost import Estimate
from tritonx.reports.explain.reasons import mention
from tritonx.reports.quoting import short_place, source_position
from tritonx.transforms.layouts.search.choices import changes_of
from tritonx.transforms.layouts.search.climb import LayoutSearch

_BAD_COALESCING = 0.25
_LEAST_SHARE = 0.05
"""An access that takes less of the kernel's time is not worth a line."""
_MOST_OPS_TO_SEARCH = 1500
_MOST_PLACES = 3


def hints_on(module: ModuleOp, cost: Estimate) -> Iterator[str]:
    wasteful = [
        part
        for part in cost.parts
        if part.coalescing is not None
        and part.coalescing <= _BAD_COALESCING
        and part.cycles >= _LEAST_SHARE * cost.total
    ]
    if wasteful:
        worst, *others = wasteful
        also = f"; likewise at {_places(each.op for each in others)}" if others else ""
        used = f"it uses about {worst.coalescing:.0%} of the bytes that it touches"
        yield f"{mention(worst.op)} is badly coalesced: {used}{also}"
    if sum(1 for _ in module.walk()) > _MOST_OPS_TO_SEARCH:
        yield "this kernel is too large for a quick search for better layouts"
    elif (winner := LayoutSearch(module).clear_winner()) is not None:
        changed = [change.op for change in changes_of(module, winner.choice)]
        where = f" at {_places(changed)}" if changed else ""
        yield f"other layouts{where} are estimated to run {winner.speedup:.2f}x as fast"


def _places(ops: Iterable[Operation]) -> str:
    places = [*dict.fromkeys(short_place(source_position(op)) for op in ops)]
    more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
    return ", ".join(places[:_MOST_PLACES]) + more
