"""What else may be worth knowing: wasteful accesses, hints that do nothing, and better layouts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation, SSAValue

from tritonx.analysis.axis_info import AxisInfo, AxisInfoAnalysis
from tritonx.analysis.axis_info.lattice import HINTS, unknown
from tritonx.analysis.axis_info.rules import result_info
from tritonx.analysis.cost import Estimate
from tritonx.analysis.widths import possible_width, vector_access
from tritonx.dialects.functions import functions_in, parameters_of
from tritonx.ir.internals import ops_under
from tritonx.ir.locations import name_in, position_of
from tritonx.reports.explain.accesses import Widths
from tritonx.reports.explain.reasons import mention, name_of, subject_of
from tritonx.reports.quoting import short_place, source_lines_of_function, source_position
from tritonx.transforms.layouts.search.choices import changes_of
from tritonx.transforms.layouts.search.climb import LayoutSearch

_BAD_COALESCING = 0.25
"""The share that an access uses of the bytes that it touches."""
_LEAST_SHARE = 0.05
"""An access that takes less of the kernel's time is not worth a line."""
_MOST_OPS_TO_SEARCH = 1500
_MOST_PLACES = 3
_MOST_HINTS_TRIED = 8
"""Each runs axis info over the whole module, so a bound keeps the time linear."""
_HINT_ON_NAME = re.compile(
    r"^[^#]*?\b(multiple_of|max_contiguous|max_constancy|assume)\(\s*(\w+)\s*[,%]"
)


def hints_on(module: ModuleOp, cost: Estimate, widths: Widths) -> Iterator[str]:
    yield from _on_coalescing(cost, widths)
    yield from _on_hinted_arguments(module)
    yield from _on_hinted_ops(module, widths)
    if sum(1 for _ in module.walk()) > _MOST_OPS_TO_SEARCH:
        yield "this kernel is too large for a quick search for better layouts"
    elif (winner := LayoutSearch(module).clear_winner()) is not None:
        changed = [change.op for change in changes_of(module, winner.choice)]
        tune = "`tritonx tune` times them on your GPU"
        where = f" at {_places(changed)}" if changed else ""
        yield f"other layouts{where} are estimated to run {winner.speedup:.2f}x as fast; {tune}"


def _on_coalescing(cost: Estimate, widths: Widths) -> Iterator[str]:
    costly = (part for part in cost.parts if part.cycles >= _LEAST_SHARE * cost.total)
    wasteful = [p for p in costly if p.op in widths.of and (p.coalescing or 1) <= _BAD_COALESCING]
    if wasteful:
        worst, *others = wasteful
        also = f"; likewise at {_places(each.op for each in others)}" if others else ""
        how = f"is badly coalesced: it uses about {worst.coalescing:.0%} of the bytes it touches"
        if factors := widths.open_factors(worst.op):
            how = f"may be badly coalesced, depending on {subject_of(factors[0])} at run time"
        yield f"{mention(worst.op)} {how}{also}"


def _on_hinted_arguments(module: ModuleOp) -> Iterator[str]:
    """Triton drops such a hint without a trace, so only the Python source shows it."""
    for function in functions_in(module):
        ops, start = ops_under(function), position_of(function.location)
        names = {*map(name_of, parameters_of(function))}
        names -= {name_in(op.location) for op in ops if op.attributes.keys() & HINTS}
        for at, line in source_lines_of_function(start):
            if (found := _HINT_ON_NAME.match(line)) and found[2] in names:
                how = "on alignment" if found[1] == "assume" else "on an argument of a kernel"
                yield f"tl.{found[1]}({found[2]} ...) at {short_place(at)} has no effect {how}"


def _on_hinted_ops(module: ModuleOp, widths: Widths) -> Iterator[str]:
    def limits(known: AxisInfoAnalysis) -> list[int]:
        """The mask limits the width, but only the addresses decide the layout."""
        dims = [vector_access(op).most_contiguous_dim(known) for op in widths.of]
        return dims + [
            possible_width(op, known, masked=m) for op in widths.of for m in (False, True)
        ]

    facts = widths.facts
    hinted = defaultdict[str, list[Operation]](list)
    for op in ops_under(module):
        if len(op.results) == 1 and op.attributes.keys() & HINTS:
            hinted[short_place(source_position(op))].append(op)
    # An op that notes its own width may owe it to a hint that this can no longer trace.
    if any(widths.of[op].elements > possible_width(op, facts) for op in widths.of):
        return
    for ops in [*hinted.values()][:_MOST_HINTS_TRIED]:
        assumed: dict[SSAValue, AxisInfo] = {
            op.results[0]: result_info(op, [facts[each] for each in op.operands], hinted=False)
            or unknown(op.results[0].type)
            for op in ops
        }
        if limits(AxisInfoAnalysis(module, assumed, like_triton=True)) == limits(facts):
            yield f"the hint on {subject_of(ops[0].results[0])} has no effect on any access's width"


def _places(ops: Iterable[Operation]) -> str:
    places = [*dict.fromkeys(short_place(source_position(op)) for op in ops)]
    more = f" and {len(places) - _MOST_PLACES} more" if len(places) > _MOST_PLACES else ""
    return ", ".join(places[:_MOST_PLACES]) + more
