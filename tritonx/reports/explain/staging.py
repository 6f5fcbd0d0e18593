"""Finds the changes of layout that are no `ttg.convert_layout`.

A finished kernel brings a dot's operand into its layout by writing it to a buffer of shared memory,
from which `ttg.local_load` or the matrix op reads it. AMD's kernels may first reorder it in each
thread, by `amdg.in_thread_transpose`.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import TypeGuard

from xdsl.ir import Block, Operation, SSAValue

from tritonx.analysis.aliases import allocations_by_view, passed_on_to
from tritonx.analysis.widths import is_global_access
from tritonx.dialects import tt, ttg
from tritonx.dialects.amdg.registers import InThreadTransposeOp
from tritonx.dialects.dots import DOTS
from tritonx.dialects.tt.base import enclosing
from tritonx.dialects.ttg.types import contents_of, memdesc_of
from tritonx.ir.effects import GLOBAL_MEMORY, WRITE, effects_of, only_reads
from tritonx.ir.internals import operand_uses, used_value
from tritonx.ir.ties import tie_into
from tritonx.ir.types import is_tensor
from tritonx.reports.explain.anchors import LOOPS, Anchor, Anchors

_WRITERS = (ttg.LocalAllocOp, ttg.LocalStoreOp)
_ONLY_REARRANGE = (ttg.ConvertLayoutOp, InThreadTransposeOp, tt.TransOp, tt.ReshapeOp)
_MOST_STEPS_FROM_LOAD = 6
"""How many ops and loops are looked through. The bound keeps the time linear."""


class StagingKind(Enum):
    PIPELINED_LOAD = "pipelined-load"
    """A tile is fetched into a buffer ahead of the iteration that uses it."""
    ASYNC_LOAD = "async-load"
    """A tile is copied from global memory into a buffer, without a pipeline."""
    LOAD = "load"
    """A tile is loaded into registers and written to a buffer as it is, without a pipeline."""
    ROUND_TRIP = "round-trip"
    """A value that was computed in registers is written to a buffer and read again."""
    TRANSPOSE = "transpose"
    """Each thread transposes its part of a tile."""


@dataclass
class Staging:
    op: Operation
    """The op that writes the buffer, or the transpose."""
    kind: StagingKind
    tile: SSAValue
    """The tensor that `op` takes or, for a copy from global memory, the view that it fills."""
    load: Operation | None = None
    """The read of global memory that gives the tile as it is."""
    readers: list[tuple[Operation, SSAValue]] = field(default_factory=list)
    """The ops that read what `op` wrote, each with the view that it reads."""
    prologue: list[Operation] = field(default_factory=list)
    """The ops that do the same as `op` before the loop, to fill the pipeline."""

    @property
    def is_avoidable(self) -> bool:
        """Whether the tile passes through registers on its way to the buffer."""
        return self.kind in (StagingKind.LOAD, StagingKind.ROUND_TRIP)

    @property
    def ops(self) -> list[Operation]:
        """Those that do nothing but move the tile."""
        reads = (reader for reader, _ in self.readers if reader.name not in DOTS)
        return [*self.prologue, self.op, *reads]

    def destination(self, anchors: Anchors) -> Anchor:
        """The op that the buffer is read for. Only a transposition counts as a reshape."""
        reader, view = self.readers[0]
        found = Anchor(reader, view)
        if reader.name not in DOTS and reader.results:
            found = anchors.ahead(reader.results[0]) or found
        transposes = [each for each in (view.owner, found.reshaped_by) if is_transpose(each)]
        return found._replace(reshaped_by=transposes[0] if len(transposes) == 1 else None)


def is_transpose(op: object) -> TypeGuard[Operation]:
    return isinstance(op, tt.TransOp | ttg.MemDescTransOp)


def loop_depth(op: Operation) -> int:
    return sum(isinstance(each, LOOPS) for each in enclosing(op))


def find_stagings(module: Operation, ops: Sequence[Operation]) -> list[Staging]:
    """In program order. A buffer that only goes on to global memory changes no layout."""
    allocations = allocations_by_view(module)
    accesses = defaultdict[Operation, list[tuple[Operation, SSAValue]]](list)
    for op in ops:
        for view in _views_accessed(op):
            for allocation in allocations.get(view, ()):
                if isinstance(allocation, ttg.LocalAllocOp):
                    accesses[allocation].append((op, view))
    found = {each.op: each for buffer in accesses.items() for each in _stagings_in(*buffer)}

    prologue = {op for each in found.values() for op in each.prologue}
    for op in ops:
        if isinstance(op, InThreadTransposeOp):
            users = [use.operation for use in op.results[0].uses]
            if not users or not prologue.issuperset(users):
                tile = op.operands[0]
                found[op] = Staging(op, StagingKind.TRANSPOSE, tile, load_behind(tile))
    return [found[op] for op in ops if op in found]


def _views_accessed(op: Operation) -> Sequence[SSAValue]:
    if isinstance(op, ttg.LocalAllocOp):
        return op.results if op.src is not None else ()
    if op.name in DOTS:
        return op.operands[:2]
    return [
        view
        for use, view in zip(operand_uses(op), op.operands)
        if isinstance(view.type, ttg.MemDescType) and passed_on_to(use) is None
    ]


def _stagings_in(
    allocation: Operation, accesses: Sequence[tuple[Operation, SSAValue]]
) -> Iterator[Staging]:
    """A read belongs to the last write above it, or else to the first one below it."""
    writes = {op: found for op, view in accesses if (found := _write(op, view))}
    loads = [each for each in writes.values() if each.load is not None]
    if _is_pipeline(allocation, loads):
        # A loop that is short enough is unrolled, and then the first write stands for all.
        steady = max(loads, key=lambda each: loop_depth(each.op))
        steady.kind = StagingKind.PIPELINED_LOAD
        steady.prologue = [writes.pop(each.op).op for each in loads if each is not steady]
    if (latest := next(iter(writes.values()), None)) is None:
        return
    for op, view in accesses:
        if op in writes:
            latest = writes[op]
        elif _reads_for_computing(op):
            latest.readers.append((op, view))
    # In a pipeline, a read may take what a later op wrote in an earlier iteration.
    if readers := next((each.readers for each in writes.values() if each.readers), None):
        for each in writes.values():
            each.readers = each.readers or readers[:1]
            yield each


def _is_pipeline(allocation: Operation, loads: Sequence[Staging]) -> bool:
    """Whether the buffer has stages, or its tiles are fetched both before a loop and in it."""
    rank = memdesc_of(allocation.results[0]).rank
    if any(rank > len(contents_of(each.tile)[0]) for each in loads):
        return True
    fetched_at = {loop_depth(each.op) for each in loads}
    return len(fetched_at) > 1 or any(_is_carried(each.tile) for each in loads)


def _is_carried(tile: SSAValue) -> bool:
    """Whether the tile waits in registers from one iteration to the next."""
    while isinstance(tile.owner, _ONLY_REARRANGE):
        tile = tile.owner.operands[0]
    return is_tensor(tile.type) and isinstance(tile.owner, Block)


def _write(op: Operation, view: SSAValue) -> Staging | None:
    if isinstance(op, _WRITERS):
        load = load_behind(tile := op.operands[0])
        return Staging(op, StagingKind.ROUND_TRIP if load is None else StagingKind.LOAD, tile, load)
    effects = {(each.kind, each.resource) for each in effects_of(op) or ()}
    if is_global_access(op) and (WRITE, GLOBAL_MEMORY) not in effects:
        return Staging(op, StagingKind.ASYNC_LOAD, view, op)
    return None


def _reads_for_computing(op: Operation) -> bool:
    gives_tensor = any(is_tensor(result.type) for result in op.results)
    return gives_tensor or op.name in DOTS or op.name == "ttng.tmem_copy"


def load_behind(value: SSAValue, steps: int = _MOST_STEPS_FROM_LOAD) -> Operation | None:
    """The read of global memory that gives `value` on every path, at most rearranged."""
    if not steps:
        return None
    if (tie := tie_into(value)) is not None:
        sources = map(used_value, tie.sources)
        loads = [load_behind(source, steps - 1) for source in sources]
        return loads[-1] if all(loads) else None
    if not isinstance(op := value.owner, Operation):
        return None
    if isinstance(op, _ONLY_REARRANGE):
        return load_behind(op.operands[0], steps - 1)
    return op if is_global_access(op) and only_reads(op) else None
