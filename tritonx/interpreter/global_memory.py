"""Ops that reach outside the kernel: global memory, prints and assertions."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from xdsl.dialects.builtin import Signedness
from xdsl.ir import Operation

from tritonx.dialects.tt.attributes import (
    DESCRIPTOR_REDUCE_KIND,
    MEMORY_SCOPE,
    MEMORY_SEMANTIC,
    PADDING,
    RMW_KIND,
)
from tritonx.interpreter.elementwise import max_number, min_number
from tritonx.interpreter.errors import InterpreterError, Unfinished
from tritonx.interpreter.machine import Machine, Meanings, attribute, number, result_dtype
from tritonx.interpreter.numbers import Array, DType, is_floating, round_to, unsigned, widen
from tritonx.ir.types import shape_of

Update = Callable[..., Array]
"""Gives the new contents from the old ones and an atomic's operands."""

MEANINGS = Meanings()
OUTPUTS = frozenset(
    f"tt.{name}"
    for names in (
        ("store", "atomic_store", "atomic_rmw", "atomic_cas", "print"),
        ("descriptor_store", "descriptor_scatter", "descriptor_reduce"),
    )
    for name in names
)
"""The ops that give a kernel's output."""

_STEPS_PER_ACCESS = 8
_ELEMENTS_PER_STEP = 256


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


class _Access:
    """The addresses of one access that are not masked off."""

    def __init__(self, op: Operation, machine: Machine, pointers: Array, mask: Array) -> None:
        machine.spend(_STEPS_PER_ACCESS + pointers.size // _ELEMENTS_PER_STEP)
        self._op, self._machine, self._world = op, machine, machine.program.world
        self._shape = pointers.shape
        self._mask = None if mask is None or mask.all() else np.broadcast_to(mask, self._shape)
        self._addresses = self._active(pointers)

    def _active(self, values: Array) -> Array:
        if values.shape != self._shape:
            values = np.broadcast_to(values, self._shape)
        return values.ravel() if self._mask is None else np.asarray(values)[self._mask]

    def _spread(self, active: Array, other: Any) -> Array:
        if self._mask is None:
            return active.reshape(self._shape)
        values = np.full(self._shape, other, active.dtype)
        values[self._mask] = active
        return values

    def signal(self, label: str, *values: Array) -> None:
        if self._addresses.size:
            active = [self._active(value) for value in values]
            self._world.signal(self._op, label + _ordering(self._op), active, self._addresses)

    def load(self, dtype: DType, other: Any = 0) -> Array:
        return self._spread(self._world.read(self._addresses, dtype), other)

    def store(self, values: Array) -> None:
        if self._addresses.size:
            self._world.write(self._op, self._addresses, self._active(values))

    def update(self, kind: str, *operands: Array) -> Array:
        """Gives the old values."""
        self.signal(f"atomic {kind}", *operands)
        operands = tuple(map(self._active, operands))
        cells, cell_of = np.unique(self._addresses, return_inverse=True)
        contents = self._world.read(cells, operands[0].dtype)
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


def _ordering(op: Operation) -> str:
    if attribute(op, "sem") is None:
        return ""
    semantic, scope = attribute(op, "sem"), attribute(op, "scope")
    return f" ({MEMORY_SEMANTIC.word(semantic)}, {MEMORY_SCOPE.word(scope)})"


@MEANINGS.of("tt.load", "tt.atomic_load")
def _load(
    op: Operation, machine: Machine, pointers: Array, mask: Array = None, other: Array = 0
) -> Array:
    access = _Access(op, machine, pointers, mask)
    values = access.load(result_dtype(op), other)
    if op.name == "tt.atomic_load" or number(op, "isVolatile"):
        access.signal("volatile load" if op.name == "tt.load" else "atomic load", values)
    return values


@MEANINGS.of("tt.store", "tt.atomic_store")
def _store(
    op: Operation, machine: Machine, pointers: Array, values: Array, mask: Array = None
) -> None:
    access = _Access(op, machine, pointers, mask)
    if op.name == "tt.atomic_store":
        access.signal("atomic store", values)
    access.store(values)


@MEANINGS.of("tt.atomic_rmw")
def _atomic(
    op: Operation, machine: Machine, pointers: Array, values: Array, mask: Array = None
) -> Array:
    kind = RMW_KIND.word(attribute(op, "atomic_rmw_op"))
    return _Access(op, machine, pointers, mask).update(kind, values)


@MEANINGS.of("tt.atomic_cas")
def _compare_and_swap(
    op: Operation, machine: Machine, pointers: Array, expected: Array, values: Array
) -> Array:
    return _Access(op, machine, pointers, None).update("cas", expected, values)


@MEANINGS.of("tt.atomic_poll")
def _poll(
    op: Operation, machine: Machine, pointers: Array, expected: Array, timeout: Array = None
) -> Array:
    access = _Access(op, machine, pointers, None)
    access.signal("atomic poll", expected)
    arrived = access.load(expected.dtype) == expected
    if timeout is None and not arrived.all():
        raise Unfinished("tt.atomic_poll waits for another program")
    return arrived


@MEANINGS.of("tt.print")
def _print(op: Operation, machine: Machine, *values: Array) -> None:
    machine.program.world.signal(op, f"print {attribute(op, 'prefix').data!r}", values)


@MEANINGS.of("tt.assert", "cf.assert")
def _assert(op: Operation, machine: Machine, condition: Array) -> None:
    if not condition.all():
        message = attribute(op, "message") or attribute(op, "msg")
        machine.program.world.fail(op, message.data, condition)


class Descriptor(NamedTuple):
    base: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    padding: float = 0


@MEANINGS.of("tt.make_tensor_descriptor")
def _describe(op: Operation, _: Machine, base: Array, *sizes: Array) -> Descriptor:
    rank, numbers = len(sizes) // 2, tuple(map(int, sizes))
    padding = np.nan if attribute(op, "padding") == PADDING["nan"] else 0
    return Descriptor(int(base), numbers[:rank], numbers[rank:], padding)


def _tile(
    op: Operation, machine: Machine, descriptor: Descriptor, tile: Array, *starts: Array
) -> _Access:
    """The access to a block like `tile`. A start that is an array lists the rows to gather."""
    if len(starts) != len(descriptor.shape):
        raise InterpreterError(f"{op.name} needs one index for each dimension of its descriptor")
    block = (1,) * (len(starts) - tile.ndim) + tile.shape
    axes = [
        start.astype(np.int64) if start.ndim else start + np.arange(size)
        for start, size in zip(starts, block)
    ]
    offsets: Array = 0
    inside: Array = True
    for indices, size, stride in zip(np.ix_(*axes), descriptor.shape, descriptor.strides):
        offsets = offsets + indices * stride
        inside = inside & (indices >= 0) & (indices < size)
    pointers = descriptor.base + offsets * tile.itemsize
    return _Access(op, machine, pointers.reshape(tile.shape), inside.reshape(tile.shape))


@MEANINGS.of("tt.descriptor_load", "tt.descriptor_gather")
def _load_tile(op: Operation, machine: Machine, descriptor: Descriptor, *starts: Array) -> Array:
    tile = np.empty(shape_of(op.results[0].type), result_dtype(op))
    padding = descriptor.padding if is_floating(tile.dtype) else 0
    return _tile(op, machine, descriptor, tile, *starts).load(tile.dtype, padding)


@MEANINGS.of("tt.descriptor_store")
def _store_tile(
    op: Operation, machine: Machine, descriptor: Descriptor, tile: Array, *starts: Array
) -> None:
    _tile(op, machine, descriptor, tile, *starts).store(tile)


@MEANINGS.of("tt.descriptor_scatter")
def _scatter_rows(
    op: Operation, machine: Machine, descriptor: Descriptor, rows: Array, column: Array, tile: Array
) -> None:
    _tile(op, machine, descriptor, tile, rows, column).store(tile)


@MEANINGS.of("tt.descriptor_reduce")
def _reduce_tile(
    op: Operation, machine: Machine, descriptor: Descriptor, tile: Array, *starts: Array
) -> None:
    kind = DESCRIPTOR_REDUCE_KIND.word(attribute(op, "kind"))
    signedness = getattr(op.operands[0].type.element_type, "signedness", None)  # pyright: ignore
    if kind in ("min", "max") and signedness and signedness.data is Signedness.UNSIGNED:
        kind = f"u{kind}"
    _tile(op, machine, descriptor, tile, *starts).update(kind, tile)
