"""Accesses whose order rests on which thread makes them.

With no barrier between two accesses to one address, only a single thread's are in order. A kernel
that reads back what it has stored relies on that, and so does one that overwrites what it has read.
Pointers that stem from different arguments of a kernel are taken not to overlap.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue
from xdsl.utils.disjoint_set import DisjointSet

from tritonx.analysis.cost.pricing import BARRIERS
from tritonx.dialects import scf, tt
from tritonx.dialects.tt.types import AnyTensorDescType, PointerType
from tritonx.ir.effects import ANYWHERE, GLOBAL_MEMORY, READ, WRITE, effects_of
from tritonx.ir.internals import ops_under, used_value
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import element_of


class Hazard(NamedTuple):
    """Accesses that may overlap, some of them writes, with no barrier between them."""

    ops: Sequence[Operation]
    reads_back: bool
    """Whether a read may follow a write."""


class _Access(NamedTuple):
    op: Operation
    reads: bool
    writes: bool
    outermost: Operation
    """The op in the function's body that holds it."""
    epoch: int
    """How many barriers in the function's body come before it."""


def hazards_in(function: Operation) -> Iterator[Hazard]:
    blocks = {block: at for at, block in enumerate(function.regions[0].blocks)}
    has_cycle = any(
        blocks[successor] <= at
        for block, at in blocks.items()
        for successor in (block.last_op.successors if block.last_op else ())
    )
    for accesses in _accesses_by_base(function):
        # A branch may go round a barrier.
        is_straight = not has_cycle and len({each.outermost.parent for each in accesses}) == 1
        epochs: dict[int, list[_Access]] = defaultdict(list)
        for access in accesses:
            epochs[access.epoch if is_straight else 0].append(access)
        for together in epochs.values():
            if len(together) > 1 and any(access.writes for access in together):
                yield Hazard(
                    [each.op for each in together], _reads_back(together) or not is_straight
                )


def _reads_back(accesses: Sequence[_Access]) -> bool:
    first_write = next(at for at, access in enumerate(accesses) if access.writes)
    return any(access.reads for access in accesses[first_write + 1 :]) or any(
        access.reads and access.outermost is accesses[first_write].outermost and _in_loop(access.op)
        for access in accesses
    )


def _in_loop(op: Operation | None) -> bool:
    return op is not None and (isinstance(op, scf.ForOp | scf.WhileOp) or _in_loop(op.parent_op()))


def _accesses_by_base(function: Operation) -> list[list[_Access]]:
    bases, traced = _bases(function)
    found: dict[SSAValue | None, list[_Access]] = defaultdict(list)
    epoch = 0
    for outermost in (op for block in function.regions[0].blocks for op in block.ops):
        epoch += outermost.name in BARRIERS
        for op in (outermost, *ops_under(outermost)):
            pointers = [*filter(_points, op.operands)]
            if not pointers or op.regions or op.next_op is None:
                continue
            effects = effects_of(op)
            kinds = (
                {READ, WRITE}
                if effects is None
                else {e.kind for e in effects if e.resource in (GLOBAL_MEMORY, ANYWHERE)}
            )
            for base in dict.fromkeys(map(bases.find, pointers)) if kinds else ():
                access = _Access(op, READ in kinds, WRITE in kinds, outermost, epoch)
                found[base if traced else None].append(access)
    return [*found.values()]


def _bases(function: Operation) -> tuple[DisjointSet[SSAValue], bool]:
    """Joins each pointer with those that it is made from. False if some come from elsewhere."""
    ops = ops_under(function)
    blocks: list[Block] = [b for op in (function, *ops) for each in op.regions for b in each.blocks]
    values = [
        *(arg for block in blocks for arg in block.args),
        *(r for op in ops for r in op.results),
    ]
    bases = DisjointSet[SSAValue]([*filter(_points, values)])
    # The arguments of a function that is called may well be one pointer.
    is_kernel = not isinstance(function, tt.FuncOp) or function.is_public
    traced: set[SSAValue] = {*blocks[0].args} if blocks and is_kernel else set()
    for op in ops:
        if isinstance(op, TiedOp):
            flows = [([*map(used_value, tie.sources)], tie.targets) for tie in op.ties()]
        else:
            flows = [([*op.operands], op.results)] if _only_computes(op) else []
        for sources, targets in flows:
            for source in filter(_points, sources):
                for target in filter(_points, targets):
                    bases.union(source, target)
                    traced.add(target)
    return bases, traced.issuperset(filter(_points, values))


def _only_computes(op: Operation) -> bool:
    effects = effects_of(op)
    return effects is not None and not any(effect.kind is READ for effect in effects)


def _points(value: SSAValue) -> bool:
    return isinstance(element_of(value.type), PointerType | AnyTensorDescType)
