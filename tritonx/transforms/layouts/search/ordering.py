"""Keeps accesses to global memory in the order that Triton's own build gives them.

Two accesses *conflict* if they may touch the same memory and one of them writes. The stock build
orders them where one thread makes both, or where a barrier lies between them, even one inside a
reduction or a conversion. A kernel may rest on either without saying so:

    x = tl.load(a + i)                   with a == b, each thread must have loaded
    tl.store(b + transposed(i), x)       before any other thread stores

Which elements overlap is not known, so another build must keep the order of every conflicting
pair. It does so in one of two ways:

1. The pair is *undisturbed*: the same threads make both accesses as in the stock build, and that
   had nothing between them in which threads may wait for each other.
2. Every path from the one to the other passes a barrier. Where none is sure to be, one is added.

A new barrier goes straight after the earlier access. After a load, warps then wait only until all
have issued it, while they would be waiting for its data anyway.

A call counts as a write to all memory, so each function can be looked at by itself.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from xdsl.ir import Block, Operation

from tritonx.analysis.barriers import is_barrier, may_synchronize
from tritonx.analysis.pointers import PointerOrigins, accesses_of
from tritonx.dialects import scf, tt, ttg
from tritonx.dialects.encodings.base import has_layout, layout_of
from tritonx.dialects.functions import functions_in
from tritonx.dialects.tt.attributes import MEMORY_SEMANTIC, RMW_KIND
from tritonx.dialects.tt.base import num_warps, threads_per_warp, types_of
from tritonx.ir.definitions.operations import Op
from tritonx.ir.effects import is_effect_free
from tritonx.ir.internals import blocks_in, ops_in, ops_under
from tritonx.ir.ties import TiedOp
from tritonx.ir.types import element_of, is_float, shape_of
from tritonx.linear import LinearLayout
from tritonx.linear.bits import log2
from tritonx.linear.tensors import LANE, REGISTER, WARP, is_permutation

_ALL_MEMORY, _OVERLAPPING_ARGUMENTS = -1, 1
_FOREIGN_CODE = tt.ElementwiseInlineAsmOp | tt.ExternElementwiseOp
_LOOPS = scf.ForOp | scf.WhileOp
_CONTROL_FLOW = TiedOp | ttg.WarpSpecializeOp | ttg.WarpSpecializePartitionsOp


class _Effect(NamedTuple):
    memory: int
    """A bit for each disjoint argument that may be touched, and the lowest for all the others."""
    action: str
    """`read`, `write`, or an atomic update such as `add i32`, which commutes with its like."""


_Stretch = int | None
"""Numbers a stretch of the stock build in which no thread waits. Two accesses are undisturbed if
they have the same number, and None is equal to nothing."""

_Effects = dict[_Effect, _Stretch]


class _Access(NamedTuple):
    effects: Sequence[_Effect]
    threads: tuple[int, ...]
    stretch: _Stretch
    key: Hashable
    """What the access has in common with its counterpart in another build."""


class AccessOrder:
    """What a module does to global memory, and in which threads. It outlives edits to the module.

    `disjoint` has the indices of the kernel's arguments that overlap no other. With `exact`, the
    order of atomic sums of floats counts too.
    """

    def __init__(self, module: Operation, disjoint: Collection[int], exact: bool) -> None:
        self._disjoint, self._exact = disjoint, exact
        self._origins = PointerOrigins(module)
        self._accesses: dict[Operation, _Access] = {}
        self._outline: list[Hashable] = []
        """The ops that bear on the order, with their types."""
        for function in functions_in(module):
            self._add_function(function)

    def barriers_for(self, build: Operation) -> list[Operation]:
        """The ops of another build of this module after which a barrier is missing."""
        other = AccessOrder(build, self._disjoint, self._exact)
        if other._outline == self._outline:
            return []
        stock, accesses = self._by_key(), dict[Operation, _Effects]()
        for key, ops in other._by_key().items():
            olds = [self._accesses[op] for op in stock.get(key, ())]
            if len(olds) != len(ops):  # Some were copied or merged, so any may stand for any.
                are_alike = len({(old.threads, old.stretch) for old in olds}) == 1
                olds = [olds[0] if are_alike else None] * len(ops)
            for op, old in zip(ops, olds):
                new = other._accesses[op]
                accesses[op] = dict.fromkeys(new.effects, _stretch_if_kept(old, new.threads))
        return [op for each in functions_in(build) for op in _missing(each, accesses, is_barrier)]

    def barriers_if(
        self, function: Operation, layouts: Mapping[Operation, LinearLayout], waits: set[Operation]
    ) -> list[Operation]:
        """The same, if some ops of this module had other layouts, and `waits` were its barriers."""
        accesses: dict[Operation, _Effects] = {}
        for op, old in self._accesses.items():
            threads = _thread_bases(layouts[op]) if op in layouts else old.threads
            accesses[op] = dict.fromkeys(old.effects, _stretch_if_kept(old, threads))
        return _missing(function, accesses, waits.__contains__)

    def _by_key(self) -> dict[Hashable, list[Operation]]:
        found: dict[Hashable, list[Operation]] = defaultdict(list)
        for op, access in self._accesses.items():
            found[access.key].append(op)
        return found

    def _add_function(self, function: Operation) -> None:
        name, ops = function.properties.get("sym_name"), ops_under(function)
        waiting = {op for op in ops if may_synchronize(op)}
        # In a loop, a wait anywhere in the body lies between any two accesses.
        loops = [function] if _has_jumps(function) else _outermost_loops(function)
        bodies = (ops_under(loop) for loop in loops)
        unnumbered = waiting.union(*(body for body in bodies if not waiting.isdisjoint(body)))
        stretch = 0
        for op in ops:
            stretch += op in waiting
            if effects := self._effects_of(op):
                tensors = [*filter(has_layout, types_of(op))]
                threads = _thread_bases(layout_of(tensors[0])) if tensors else _scalar_bases(op)
                origins = (self._origins[each.address] for each in accesses_of(op))
                arguments = frozenset(each and each.index for found in origins for each in found)
                addresses = ((shape_of(t), element_of(t)) for t in tensors[:1])  # A mask may go.
                key = name, op.name, arguments, *addresses
                number = None if op in unnumbered else stretch
                self._accesses[op] = _Access(effects, threads, number, key)
            if effects or op in waiting:
                self._outline.append((name, op.name, num_warps(op), *types_of(op)))

    def _effects_of(self, op: Operation) -> list[_Effect]:
        is_foreign = isinstance(op, _FOREIGN_CODE) and not is_effect_free(op)
        if is_foreign or isinstance(op, tt.CallOp) or not isinstance(op, Op):
            return [_Effect(_ALL_MEMORY, "write")]
        effects: list[_Effect] = []
        for access in accesses_of(op):
            memory = 0
            for origin in self._origins[access.address]:
                if origin is None or _orders_other_memory(op):
                    memory = _ALL_MEMORY
                elif origin.index in self._disjoint:
                    memory |= 2 << origin.index
                else:
                    memory |= _OVERLAPPING_ARGUMENTS
            effects.append(_Effect(memory, self._update_of(op) if access.writes else "read"))
        return effects

    def _update_of(self, op: Operation) -> str:
        """Atomic updates of one kind give the same in any order, if nothing looks at the steps."""
        if isinstance(op, tt.AtomicRMWOp) and not op.result.uses and not _orders_other_memory(op):
            kind, element = RMW_KIND.word(op.atomic_rmw_op), element_of(op.val.type)
            if kind != "exch" and not (self._exact and is_float(element)):
                return f"{kind} {element}"
        return "write"


def _orders_other_memory(op: Operation) -> bool:
    """An atomic that acquires or releases may guard any memory, and so may a volatile load."""
    if isinstance(op, tt.LoadOp):
        return bool(op.is_volatile.value.data)
    return op.properties.get("sem") not in (None, MEMORY_SEMANTIC["relaxed"])


def _thread_bases(layout: LinearLayout) -> tuple[int, ...]:
    """What each bit of a thread's number adds to the indices of the elements that it holds."""
    registers = () if is_permutation(layout) else layout.flat_bases(REGISTER)
    return *registers, *layout.flat_bases(LANE), *layout.flat_bases(WARP)


def _scalar_bases(op: Operation) -> tuple[int, ...]:
    return (0,) * log2(num_warps(op) * threads_per_warp(op))


def _stretch_if_kept(old: _Access | None, threads: tuple[int, ...]) -> _Stretch:
    """With fewer warps, a thread may take over all the elements of several, in the same order."""
    return old.stretch if old and old.threads[: len(threads)] == threads else None


def _has_jumps(function: Operation) -> bool:
    return len(blocks_in(function.regions[0])) > 1


def _outermost_loops(parent: Operation) -> Iterable[Operation]:
    for op in (op for region in parent.regions for block in region.blocks for op in block.ops):
        yield from (op,) if isinstance(op, _LOOPS) else _outermost_loops(op)


@dataclass
class _Summary:
    """What an op or a block shows to the code around it."""

    first: _Effects = field(default_factory=_Effects)
    """The accesses that can be reached from its start without passing a barrier."""
    last: _Effects = field(default_factory=_Effects)
    """Those from which its end can be so reached."""
    has_barrier: bool = False
    """Whether every path through it passes one."""
    last_op: Operation | None = None
    """For a block, the last op that makes an access."""


def _missing(
    function: Operation,
    accesses: Mapping[Operation, _Effects],
    waits_after: Callable[[Operation], bool],
) -> list[Operation]:
    """The ops after which a barrier must go, so that no conflicting pair is left without one."""
    missing: list[Operation] = []

    def separate(before: _Summary, after: _Effects) -> None:
        if before.last_op and _conflict(before.last, after):
            missing.append(before.last_op)
            before.last, before.has_barrier = {}, True

    def of_block(block: Block) -> _Summary:
        whole = _Summary()
        for op in ops_in(block):
            if op.regions or op in accesses:
                part = of_op(op)
                separate(whole, part.first)
                if not whole.has_barrier:
                    _merge(whole.first, part.first)
                _merge(whole.last, part.last)
                whole.last_op = op if part.last else whole.last_op
            if waits_after(op):
                whole.last, whole.has_barrier = {}, True
        return whole

    def of_op(op: Operation) -> _Summary:
        """No barrier in its regions counts for the code around it, as they may not run."""
        whole = _Summary()
        if op is not function and not isinstance(op, _CONTROL_FLOW):
            for each in (op, *ops_under(op)):
                _merge(whole.first, accesses.get(each, {}))
            return _Summary(whole.first, whole.first)
        regions = [blocks_in(region) for region in op.regions]
        is_loop = isinstance(op, _LOOPS)
        for blocks in [[block for each in regions for block in each]] if is_loop else regions:
            parts, following = [*map(of_block, blocks)], _Effects()
            for part in parts if is_loop or _jumps_back(blocks) else ():
                _merge(following, part.first)
            for part in reversed(parts):
                separate(part, following)
                _merge(following, part.first)
                _merge(whole.last, part.last)
            _merge(whole.first, following)
        return whole

    of_op(function)
    return missing


def _jumps_back(blocks: Sequence[Block]) -> bool:
    places = {block: at for at, block in enumerate(blocks)}
    ends = ((at, block.last_op) for block, at in places.items())
    return any(places[target] <= at for at, end in ends if end for target in end.successors)


def _merge(effects: _Effects, more: _Effects) -> None:
    for effect, stretch in more.items():
        effects[effect] = stretch if effects.get(effect, stretch) == stretch else None


def _conflict(earlier: _Effects, later: _Effects) -> bool:
    return any(
        one.memory & other.memory
        and (one.action != other.action or one.action == "write")
        and (stretch is None or stretch != other_stretch)
        for one, stretch in earlier.items()
        for other, other_stretch in later.items()
    )
