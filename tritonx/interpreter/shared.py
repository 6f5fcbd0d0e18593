"""Allocations, views, loads and stores of shared memory and tensor memory."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects import ttg, ttng
from tritonx.dialects.tt.attributes import RMW_KIND
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.clocks import Event
from tritonx.interpreter.elementwise import max_number, maximum, min_number, minimum
from tritonx.interpreter.global_memory import update_in_turn
from tritonx.interpreter.machine import Machine, Meanings, Value, attribute
from tritonx.interpreter.numbers import Array, is_floating
from tritonx.interpreter.tensors import gather
from tritonx.ir.constants import TRUE, ints_of

MEANINGS = Meanings()


def require_in_range(machine: Machine, buffer: Buffer) -> None:
    """An index out of range does no harm until its view is used."""
    if buffer.stray_index is not None:
        machine.program.world.undefined(buffer.stray_index, "the index of a stage is out of range")


def _use(op: Operation, machine: Machine, buffer: Buffer, verb: str, until: Event | None) -> None:
    require_in_range(machine, buffer)
    buffer.access(op, machine.partition, until or machine.partition.now, verb)


def read(op: Operation, machine: Machine, buffer: Buffer, until: Event | None = None) -> Array:
    """An asynchronous op goes on reading `until` some event."""
    _use(op, machine, buffer, "reads", until)
    return buffer.get()


def write(
    op: Operation, machine: Machine, buffer: Buffer, values: Array, until: Event | None = None
) -> None:
    _use(op, machine, buffer, "overwrites", until)
    buffer.set(values)


def _shape(op: Operation) -> tuple[int, ...]:
    return memdesc_of(op.results[0]).shape


@MEANINGS.of(ttg.LocalAllocOp, ttng.TMEMAllocOp)
def _allocate(op: Operation, machine: Machine, contents: Array = None) -> Buffer:
    buffer = Buffer.allocate(memdesc_of(op.results[0]))
    # An op that runs again gets the same memory, which an asynchronous op may still be using.
    first = machine.program.allocations.setdefault((op, machine.partition), buffer)
    buffer.storage.accesses = first.storage.accesses
    if contents is not None:
        write(op, machine, buffer, contents)
    return buffer


@MEANINGS.of(ttg.LocalDeallocOp)
def _free(op: ttg.LocalDeallocOp, machine: Machine, buffer: Buffer) -> None:
    # Before a loop that makes no trip, Triton starts copies of scales that nothing will use.
    buffer.forget(ttng.TMEMCopyOp)
    _use(op, machine, buffer, "frees", None)


@MEANINGS.of(ttg.LocalLoadOp)
def _load(op: ttg.LocalLoadOp, machine: Machine, buffer: Buffer, token: Value = None) -> Array:
    return read(op, machine, buffer)


@MEANINGS.of(ttg.LocalStoreOp)
def _store(op: ttg.LocalStoreOp, machine: Machine, values: Array, buffer: Buffer) -> None:
    write(op, machine, buffer, values)


@MEANINGS.of(ttg.LocalGatherOp)
def _gather(
    op: ttg.LocalGatherOp, machine: Machine, buffer: Buffer, indices: Array, token: Value = None
) -> Array:
    return gather(read(op, machine, buffer), indices, op.axis.value.data)


@MEANINGS.of(ttg.LocalScatterOp)
def _scatter(
    op: ttg.LocalScatterOp,
    machine: Machine,
    buffer: Buffer,
    values: Array,
    indices: Array,
    token: Value = None,
) -> None:
    _use(op, machine, buffer, "overwrites", None)
    buffer.elements[gather(buffer.places, indices, op.axis.value.data)] = values


@MEANINGS.of(ttg.LocalAtomicScatterRMWOp)
def _atomic(
    op: ttg.LocalAtomicScatterRMWOp,
    machine: Machine,
    buffer: Buffer,
    values: Array,
    indices: Array,
    mask: Array = True,
) -> Array:
    # Atomics do not race with each other.
    _use(op, machine, buffer, "reads", None)
    kind, old = RMW_KIND.word(op.atomic_rmw_op), np.zeros_like(values)
    mask = np.broadcast_to(mask, values.shape)
    places = gather(buffer.places, indices, op.axis.value.data)[mask]
    old[mask] = update_in_turn(machine, kind, buffer.elements, places, [values[mask]])
    return old


@MEANINGS.of(ttg.MemDescIndexOp)
def _index(op: ttg.MemDescIndexOp, _: Machine, buffer: Buffer, index: Array) -> Buffer:
    stages = len(buffer.places)
    stage = buffer.view(buffer.places[index % stages].reshape(_shape(op)))
    return stage if 0 <= index < stages else replace(stage, stray_index=op)


def _window(op: Operation, buffer: Buffer, starts: Sequence[int]) -> Buffer:
    window = [slice(start, start + size) for start, size in zip(starts, _shape(op))]
    return buffer.view(buffer.places[*window])


@MEANINGS.of("ttg.memdesc_subview")
def _subview(op: Operation, machine: Machine, buffer: Buffer, *starts: Array) -> Buffer:
    """Triton 3.4's index and subslice in one."""
    shape = (1,) * (len(starts) - len(_shape(op))) + _shape(op)
    axes = [start + np.arange(size) for start, size in zip(starts, shape)]
    inside = [axis % whole for axis, whole in zip(axes, buffer.places.shape)]
    view = buffer.view(buffer.places[np.ix_(*inside)].reshape(_shape(op)))
    return view if all(map(np.array_equal, axes, inside)) else replace(view, stray_index=op)


@MEANINGS.of(ttg.MemDescSubsliceOp)
def _subslice(op: ttg.MemDescSubsliceOp, _: Machine, buffer: Buffer) -> Buffer:
    return _window(op, buffer, ints_of(op.offsets))


@MEANINGS.of(ttng.TMEMSubSliceOp)
def _tensor_memory_subslice(op: ttng.TMEMSubSliceOp, _: Machine, buffer: Buffer) -> Buffer:
    starts, dim = [0] * buffer.places.ndim, attribute(op, "dim")
    # An older Triton slices only columns.
    starts[-1 if dim is None else dim.value.data] = op.offset.value.data
    return _window(op, buffer, starts)


@MEANINGS.of(ttg.MemDescTransOp)
def _transpose(op: ttg.MemDescTransOp, _: Machine, buffer: Buffer) -> Buffer:
    return buffer.view(buffer.places.transpose(ints_of(op.order)))


@MEANINGS.of(ttg.MemDescReshapeOp)
def _reshape(op: ttg.MemDescReshapeOp, _: Machine, buffer: Buffer) -> Buffer:
    return buffer.view(buffer.places.reshape(_shape(op)))


@MEANINGS.of(ttg.MemDescReinterpretOp)
def _reinterpret(op: ttg.MemDescReinterpretOp, _: Machine, buffer: Buffer) -> Buffer:
    return buffer.reinterpret(memdesc_of(op.result))


@MEANINGS.of(ttng.TMEMLoadOp)
def _load_tensor_memory(
    op: ttng.TMEMLoadOp, machine: Machine, buffer: Buffer, token: Value = None
) -> list[Value]:
    values = read(op, machine, buffer)
    if op.red_op is None:
        return [values]
    if not is_floating(values.dtype):
        least, most = np.minimum, np.maximum
    else:
        least, most = (minimum, maximum) if op.nan == TRUE else (min_number, max_number)
    columns = (np.abs(values) if op.abs == TRUE else values).T
    reduced = reduce(most if op.red_op.word == "max" else least, columns)
    return [values, reduced] if op.token is None else [values, None, reduced]


@MEANINGS.of(ttng.TMEMStoreOp)
def _store_tensor_memory(
    op: ttng.TMEMStoreOp,
    machine: Machine,
    buffer: Buffer,
    token: Value,
    values: Array,
    enabled: Array,
) -> None:
    if enabled:
        write(op, machine, buffer, values)
