"""Synchronous use of shared memory and tensor memory, and the dots that read them."""

from math import prod
from typing import Any, NamedTuple

import numpy as np
from xdsl.ir import Attribute, Operation

from tritonx.dialects.tt.attributes import RMW_KIND
from tritonx.interpreter.dots import dot
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.global_memory import update_in_turn
from tritonx.interpreter.machine import Machine, Meanings, attribute, no_effect, number, same_values
from tritonx.interpreter.numbers import Array, dtype_of
from tritonx.ir.constants import ints_of

MEANINGS = Meanings(
    dict.fromkeys(("ttg.local_dealloc", "ttng.fence_async_shared"), no_effect)
    | {"ttng.warp_group_dot_wait": same_values}
)


class Buffer(NamedTuple):
    """The value of a `!ttg.memdesc`."""

    storage: Array
    places: Array
    """The index in `storage` of each element of this view."""

    def load(self) -> Array:
        return self.storage[self.places]


def allocate(memdesc: Any, contents: Array = 0) -> Buffer:
    storage = np.full(memdesc.shape, contents, dtype_of(memdesc.element_type)).ravel()
    return Buffer(storage, np.arange(prod(memdesc.shape)).reshape(memdesc.shape))


def is_memdesc(value_type: Attribute) -> bool:
    return value_type.name == "ttg.memdesc"


def _shape(op: Operation) -> tuple[int, ...]:
    return op.results[0].type.shape  # pyright: ignore


@MEANINGS.of("ttg.local_alloc", "ttng.tmem_alloc")
def _allocate(op: Operation, _: Machine, contents: Array = 0) -> list[Any]:
    return [allocate(op.results[0].type, contents), None]


@MEANINGS.of("ttg.local_load")
def _load(op: Operation, _: Machine, buffer: Buffer, token: None = None) -> Array:
    return buffer.load()


@MEANINGS.of("ttg.local_store")
def _store(op: Operation, _: Machine, values: Array, buffer: Buffer) -> None:
    buffer.storage[buffer.places] = values


def _places_at(op: Operation, buffer: Buffer, indices: Array) -> Array:
    axis = number(op, "axis")
    rest = [slice(None if dim == axis else size) for dim, size in enumerate(indices.shape)]
    return np.take_along_axis(buffer.places[*rest], indices % buffer.places.shape[axis], axis)


@MEANINGS.of("ttg.local_gather")
def _gather(op: Operation, _: Machine, buffer: Buffer, indices: Array, token: None = None) -> Array:
    return buffer.storage[_places_at(op, buffer, indices)]


@MEANINGS.of("ttg.local_scatter")
def _scatter(
    op: Operation, _: Machine, buffer: Buffer, values: Array, indices: Array, token: None = None
) -> None:
    buffer.storage[_places_at(op, buffer, indices)] = values


@MEANINGS.of("ttg.local_atomic_scatter_rmw")
def _atomic(
    op: Operation,
    machine: Machine,
    buffer: Buffer,
    values: Array,
    indices: Array,
    mask: Array = True,
) -> Array:
    kind, old = RMW_KIND.word(attribute(op, "atomic_rmw_op")), np.zeros_like(values)
    mask = np.broadcast_to(mask, values.shape)
    places = _places_at(op, buffer, indices)[mask]
    old[mask] = update_in_turn(machine, kind, buffer.storage, places, [values[mask]])
    return old


@MEANINGS.of("ttg.memdesc_index")
def _index(op: Operation, _: Machine, buffer: Buffer, index: Array) -> Buffer:
    return Buffer(buffer.storage, buffer.places[index % len(buffer.places)].reshape(_shape(op)))


@MEANINGS.of("ttg.memdesc_subslice")
def _subslice(op: Operation, _: Machine, buffer: Buffer) -> Buffer:
    starts = ints_of(attribute(op, "offsets"))
    window = [slice(start, start + size) for start, size in zip(starts, _shape(op))]
    return Buffer(buffer.storage, buffer.places[*window])


@MEANINGS.of("ttg.memdesc_trans")
def _transpose(op: Operation, _: Machine, buffer: Buffer) -> Buffer:
    return Buffer(buffer.storage, buffer.places.transpose(ints_of(attribute(op, "order"))))


@MEANINGS.of("ttg.memdesc_reshape")
def _reshape(op: Operation, _: Machine, buffer: Buffer) -> Buffer:
    return Buffer(buffer.storage, buffer.places.reshape(_shape(op)))


@MEANINGS.of("ttng.warp_group_dot")
def _warp_group_dot(
    op: Operation, machine: Machine, left: Any, right: Buffer, total: Array, adds: Array = True
) -> Array:
    left = left.load() if type(left) is Buffer else left
    return dot(op, machine, left, right.load(), total if adds else np.zeros_like(total))


@MEANINGS.of("ttng.tmem_load")
def _load_tensor_memory(op: Operation, _: Machine, buffer: Buffer, token: None = None) -> list[Any]:
    if attribute(op, "redOp") is not None:
        raise InterpreterError("a ttng.tmem_load that reduces is not supported")
    return [buffer.load(), None]


@MEANINGS.of("ttng.tmem_store")
def _store_tensor_memory(op: Operation, _: Machine, buffer: Buffer, *operands: Any) -> None:
    values, enabled = operands[-2:]
    if enabled:
        buffer.storage[buffer.places] = values


@MEANINGS.of("ttng.tc_gen5_mma")
def _tensor_core_dot(
    op: Operation, machine: Machine, left: Buffer, right: Buffer, total: Buffer, *operands: Any
) -> None:
    adds, enabled, *barriers = (operand for operand in operands if operand is not None)
    if barriers or attribute(op, "is_async") is not None:
        raise InterpreterError("an asynchronous ttng.tc_gen5_mma is not supported")
    if enabled:
        product = _warp_group_dot(op, machine, left, right, total.load(), adds)
        total.storage[total.places] = product
