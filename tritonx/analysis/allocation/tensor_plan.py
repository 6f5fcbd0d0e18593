"""Places the buffers of Blackwell's tensor memory, as Triton does: each at the first column free.

A buffer takes all 128 rows of its columns, or only one half of them: 16 of each warp's 32.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from xdsl.ir import Operation, SSAValue

from tritonx.analysis.aliases import allocations_by_view
from tritonx.analysis.allocation.lifetimes import Timeline
from tritonx.analysis.allocation.packing import Buffer
from tritonx.analysis.allocation.shared_plan import branch_of
from tritonx.dialects.encodings.tensor_memory import COLUMN, COLUMN_BITS, rows_used
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.ir.types import bit_width

_ALIGNMENT = 4
_GRANTS = (0, 32, 64, 128, 256, 512, 576)
"""The numbers of columns that a kernel can ask for."""
_BOTH = (0, 1)
_VIEW_OPS = ("ttg.memdesc_", "ttng.tmem_subslice")


@dataclass(eq=False)
class Columns(Buffer):
    halves: tuple[int, ...] = _BOTH


def place_columns(timeline: Timeline) -> list[Columns]:
    """The buffers of one function."""
    buffers = [*_buffers(timeline)]
    groups = _same_half(timeline) if buffers else {}
    chosen: dict[Operation, tuple[int, ...]] = {}
    held: list[Columns] = []
    for buffer in buffers:
        held = [each for each in held if _is_alive(each, buffer) or _run_together(each, buffer)]
        rivals = [each for each in held if _is_alive(each, buffer) or each.branch != buffer.branch]
        leader = groups.get(buffer.op, [buffer.op])[0]
        options = [_BOTH] if buffer.halves == _BOTH else [(0,), (1,)]
        if len(options) > 1 and leader in chosen:
            options = [chosen[leader]]
        for lowest, buffer.halves in product(sorted({0, *(each.end for each in rivals)}), options):
            buffer.place(lowest)
            if not any(_overlap(buffer, each) for each in rivals):
                break
        chosen[leader] = buffer.halves[:1]
        held.append(buffer)
    return buffers


def columns_granted(used: int) -> int:
    return next((grant for grant in _GRANTS if grant >= used), used)


def _buffers(timeline: Timeline) -> Iterator[Columns]:
    for op in timeline.ops:
        if op.name == "ttng.tmem_alloc" and timeline.runs(op):
            memdesc = memdesc_of(op.results[0])
            bits = memdesc.layout.in_dims[COLUMN] * bit_width(memdesc.element_type)
            yield Columns(
                op,
                -(-bits // COLUMN_BITS) * memdesc.stages,
                _ALIGNMENT,
                timeline.lifetime(_direct_views(op)),
                branch_of(op, lowered=True),
                halves=_BOTH if rows_used(memdesc.layout) == 128 else (0,),
            )


def _direct_views(allocation: Operation) -> list[SSAValue]:
    """Triton does not follow tensor memory through a select or the arguments of a block."""
    views: list[SSAValue] = [allocation.results[0]]
    for view in views:
        users = (use.operation for use in view.uses)
        views += [user.results[0] for user in users if user.name.startswith(_VIEW_OPS)]
    return views


def _same_half(timeline: Timeline) -> dict[Operation, list[Operation]]:
    """Groups of allocations. An operand A of 64 rows must be in the rows of its accumulator."""
    allocations = allocations_by_view(timeline.function)
    groups: dict[Operation, list[Operation]] = {}
    for op in timeline.ops:
        if op.name in ("ttng.tc_gen5_mma", "ttng.tc_gen5_mma_scaled"):
            a, _, accumulator = op.operands[:3]
            layout = memdesc_of(a).layout
            if COLUMN in layout.in_dims and rows_used(layout) == 64:
                both = (*allocations.get(a, ()), *allocations.get(accumulator, ()))
                group = [*dict.fromkeys(one for each in both for one in groups.get(each, [each]))]
                groups.update(dict.fromkeys(group, group))
    return groups


def _is_alive(earlier: Columns, buffer: Columns) -> bool:
    return earlier.lifetime.stop > buffer.lifetime.start


def _run_together(earlier: Columns, buffer: Columns) -> bool:
    """Whether both are inside one `ttg.warp_specialize`."""
    return bool(earlier.branch and buffer.branch and earlier.branch[0] is buffer.branch[0])


def _overlap(one: Columns, other: Columns) -> bool:
    return one.overlaps(other) and not set(one.halves).isdisjoint(other.halves)
