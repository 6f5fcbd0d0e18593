"""Ops that reach outside the kernel: global memory, prints and assertions."""

import operator
from collections.abc import Callable, Sequence

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects import gpu, tt, ttg
from tritonx.dialects.tt.attributes import MEMORY_SCOPE, MEMORY_SEMANTIC, RMW_KIND
from tritonx.interpreter.elementwise import max_number, min_number
from tritonx.interpreter.errors import Hazard, Unfinished
from tritonx.interpreter.machine import Machine, Meanings, Order, attribute, result_dtype
from tritonx.interpreter.numbers import Array, DType, is_floating, round_to, unsigned, widen
from tritonx.ir.constants import TRUE, ints_of
from tritonx.ir.types import is_tensor

Update = Callable[..., Array]
"""Gives the new contents from the old ones and an atomic's operands."""

MEANINGS = Meanings()

_ORDERS = {
    "relaxed": Order.NONE,
    "acquire": Order.ACQUIRE,
    "release": Order.RELEASE,
    "acq_rel": Order.ACQUIRE | Order.RELEASE,
}
_GLOBAL_WRITES = 4
"""The flag of `ttg.barrier` that makes it order stores."""
_STEPS_PER_ACCESS = 8
_ELEMENTS_PER_STEP = 256
"""What an access is charged against the step limit: a fixed part, and a part for its size."""
_STEPS_PER_RETRY = 500
"""No other program runs to release a lock, so a loop that spins on one should end soon."""


def _numeric(on_integers: Update, on_floats: Update) -> Update:
    return lambda old, new: (
        round_to(on_floats(widen(old), widen(new)), old.dtype)
        if is_floating(old.dtype)
        else on_integers(old, new)
    )


def _on_bits(update: Update) -> Update:
    return lambda old, new: update(unsigned(old), unsigned(new)).view(old.dtype)


_UPDATES: dict[str, Update] = {
    "and": _on_bits(operator.and_),
    "or": _on_bits(operator.or_),
    "xor": _on_bits(operator.xor),
    "add": _numeric(operator.add, operator.add),
    "fadd": _numeric(operator.add, operator.add),
    "max": _numeric(np.maximum, max_number),
    "min": _numeric(np.minimum, min_number),
    "umax": _on_bits(np.maximum),
    "umin": _on_bits(np.minimum),
    "exch": lambda old, new: new,
    "inc": _on_bits(lambda old, limit: np.where(old >= limit, 0, old + 1)),
    "dec": _on_bits(lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1)),
    "cas": lambda old, expected, new: np.where(unsigned(old) == unsigned(expected), new, old),
}


class Access:
    """The addresses of one access that are not masked off."""

    def __init__(self, op: Operation, machine: Machine, pointers: Array, mask: Array) -> None:
        machine.spend(_STEPS_PER_ACCESS + pointers.size // _ELEMENTS_PER_STEP)
        self._op, self._machine, self._world = op, machine, machine.program.world
        self._shape = pointers.shape
        self._mask = None if mask is None or mask.all() else np.broadcast_to(mask, self._shape)
        self.addresses = self._active(pointers)

    def _active(self, values: Array) -> Array:
        if values.shape != self._shape:
            values = np.broadcast_to(values, self._shape)
        return values.ravel() if self._mask is None else np.asarray(values)[self._mask]

    def _spread(self, active: Array, other: Array) -> Array:
        if self._mask is None:
            return active.reshape(self._shape)
        values = np.full(self._shape, other, active.dtype)
        values[self._mask] = active
        return values

    def signal(self, label: str, *values: Array) -> None:
        if self.addresses.size:
            active = [self._active(value) for value in values]
            words, order = _ordering(self._op)
            publishes = Order.RELEASE in order and synchronizes(self._op)
            if publishes and self._machine.unfinished_bulk_stores():
                words += " during a TMA store"
            self._world.signal(self._op, label + words, active, self.addresses, order)

    def load(self, dtype: DType, other: Array = None) -> Array:
        for store, written in self._machine.unfinished_bulk_stores():
            if np.isin(self.addresses, written).any():
                summary = f"{self._op.name} reads memory that {store.name} may still be writing"
                raise Hazard(summary, store, self._op)
        values = self._world.read(self._op, self.addresses, dtype, self._mask)
        return self._spread(values, 0 if other is None else other)

    def store(self, values: Array) -> None:
        if self.addresses.size:
            self._world.write(self._op, self.addresses, self._active(values), self._mask)

    def update(self, kind: str, *operands: Array) -> Array:
        """Gives the old values."""
        self.signal(f"atomic {kind}", *operands)
        operands = tuple(map(self._active, operands))
        cells, cell_of = np.unique(self.addresses, return_inverse=True)
        contents = self._world.read(self._op, cells, operands[0].dtype)
        old = update_in_turn(self._machine, kind, contents, cell_of, operands)
        if cells.size:
            self._world.write(self._op, cells, contents)
        return self._spread(old, 0)


def update_in_turn(
    machine: Machine, kind: str, contents: Array, cell_of: Array, operands: Sequence[Array]
) -> Array:
    """Applies an atomic to `contents` in the order of `cell_of`, and gives the values it found."""
    old = np.empty(cell_of.shape, contents.dtype)
    for turn in _turns(cell_of):
        machine.spend(1)
        old[turn] = contents[cell_of[turn]]
        contents[cell_of[turn]] = _UPDATES[kind](old[turn], *(x[turn] for x in operands))
    return old


def _turns(cell_of: Array) -> list[Array]:
    """The indices of the first element for each cell, then those of the second, and so on."""
    order = np.argsort(cell_of, kind="stable")
    ranks = np.arange(order.size) - np.searchsorted(cell_of[order], cell_of[order])
    by_rank = order[np.argsort(ranks, kind="stable")]
    return np.split(by_rank, np.cumsum(np.bincount(ranks))[:-1])


def synchronizes(op: Operation) -> bool:
    """Whether an atomic can be a lock or a flag, and is not a tensor that only accumulates.

    `tl.atomic_add` is `acq_rel` by default, and Triton moves loads across such tensors.
    """
    return all(result.first_use or not is_tensor(result.type) for result in op.results)


def _ordering(op: Operation) -> tuple[str, Order]:
    """How an atomic orders other accesses, in words and as flags."""
    if attribute(op, "sem") is None:
        return "", Order.NONE
    semantic = MEMORY_SEMANTIC.word(attribute(op, "sem"))
    return f" ({semantic}, {MEMORY_SCOPE.word(attribute(op, 'scope'))})", _ORDERS[semantic]


@MEANINGS.of(tt.LoadOp)
def load(
    op: Operation,
    machine: Machine,
    pointers: Array,
    mask: Array,
    other: Array,
    dtype: DType | None = None,
) -> Array:
    access = Access(op, machine, pointers, mask)
    values = access.load(result_dtype(op) if dtype is None else dtype, other)
    if attribute(op, "isVolatile") == TRUE:
        access.signal("volatile load", values)
    return values


@MEANINGS.of(tt.AtomicLoadOp)
def _atomic_load(
    op: tt.AtomicLoadOp, machine: Machine, pointers: Array, mask: Array = None
) -> Array:
    access = Access(op, machine, pointers, mask)
    values = access.load(result_dtype(op))
    access.signal("atomic load", values)
    return values


@MEANINGS.of(tt.StoreOp, tt.AtomicStoreOp)
def _store(
    op: Operation, machine: Machine, pointers: Array, values: Array, mask: Array = None
) -> None:
    access = Access(op, machine, pointers, mask)
    if isinstance(op, tt.AtomicStoreOp):
        access.signal("atomic store", values)
    access.store(values)


@MEANINGS.of(tt.AtomicRMWOp)
def atomic(
    op: Operation, machine: Machine, pointers: Array, values: Array, mask: Array = None
) -> Array:
    kind = RMW_KIND.word(attribute(op, "atomic_rmw_op"))
    return Access(op, machine, pointers, mask).update(kind, values)


@MEANINGS.of(tt.AtomicCASOp)
def _compare_and_swap(
    op: tt.AtomicCASOp, machine: Machine, pointers: Array, expected: Array, values: Array
) -> Array:
    old = Access(op, machine, pointers, None).update("cas", expected, values)
    if (old != expected).all():
        machine.spend(_STEPS_PER_RETRY)
    return old


@MEANINGS.of(tt.AtomicPollOp)
def _poll(
    op: tt.AtomicPollOp, machine: Machine, pointers: Array, expected: Array, timeout: Array = None
) -> Array:
    access = Access(op, machine, pointers, None)
    access.signal("atomic poll", expected)
    arrived = access.load(expected.dtype) == expected
    if timeout is None and not arrived.all():
        raise Unfinished("tt.atomic_poll waits for another program")
    return arrived


@MEANINGS.of(tt.GridDependencyWaitOp)
def _wait_for_earlier_kernels(op: tt.GridDependencyWaitOp, machine: Machine) -> None:
    machine.program.world.signal(op, "wait for earlier kernels", [], order=Order.ACQUIRE)


@MEANINGS.of(ttg.BarrierOp)
def _barrier(op: ttg.BarrierOp, machine: Machine) -> None:
    if op.addr_space.value.data & _GLOBAL_WRITES:
        machine.program.world.barrier(op)


@MEANINGS.of(gpu.BarrierOp)
def _gpu_barrier(op: gpu.BarrierOp, machine: Machine) -> None:
    if op.address_spaces is None or gpu.AddressSpaceAttr("global") in op.address_spaces.data:
        machine.program.world.barrier(op)


@MEANINGS.of("ttng.cluster_barrier", "ttng.cluster_arrive", "rocdl.barrier")
def _other_barrier(op: Operation, machine: Machine) -> None:
    if attribute(op, "relaxed") != TRUE:
        machine.program.world.barrier(op)


@MEANINGS.of(tt.PrintOp)
def _print(op: tt.PrintOp, machine: Machine, *values: Array) -> None:
    label = f"print {op.prefix.data!r}"
    if op.hex == TRUE:
        label += " in hexadecimal"
    elif any(signs := ints_of(op.is_signed)):
        label += f" with the signs {list(signs)}"
    machine.program.world.signal(op, label, values)


@MEANINGS.of(tt.AssertOp, "cf.assert")
def _assert(op: Operation, machine: Machine, condition: Array) -> None:
    if not condition.all():
        message = attribute(op, "message") or attribute(op, "msg")
        machine.program.world.fail(op, message.data, condition)
