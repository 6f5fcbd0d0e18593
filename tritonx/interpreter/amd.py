"""The ops that Triton's back end for AMD adds."""

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects.amdg import buffers, registers, synchronization
from tritonx.dialects.tt import PointerType
from tritonx.interpreter import global_memory, shared
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.clocks import Event
from tritonx.interpreter.dots import scale, unpack_fp4
from tritonx.interpreter.elementwise import advance
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.global_memory import Access
from tritonx.interpreter.machine import (
    Machine,
    Meanings,
    Value,
    current_name,
    no_effect,
    result_dtype,
    same_value,
)
from tritonx.interpreter.numbers import Array, round_to, unsigned
from tritonx.interpreter.synchronization import start_copy
from tritonx.ir.constants import ints_of
from tritonx.ir.types import shape_of

SCHEDULING = (
    *("rocdl.sched.barrier", "rocdl.sched.group.barrier", "rocdl.iglp.opt", "rocdl.s.setprio"),
    *("rocdl.s.barrier", "rocdl.s.waitcnt", "amdg.cond_barrier"),
    *("amdg.memory_counter_wait", "amdg.instruction_sched_hint"),
)

MEANINGS = Meanings()
MEANINGS.of(*SCHEDULING)(no_effect)
MEANINGS.of(registers.InThreadTransposeOp)(same_value)


@MEANINGS.of("rocdl.workitem.id.x")
def _thread_id(op: Operation, _: Machine) -> Array:
    """The ping-pong schedule asks for it only to hold half of the warps back at a barrier."""
    users = [op]
    for user in users:
        if user is not op and not current_name(user).startswith(("arith.", "amdg.cond_barrier")):
            raise InterpreterError(f"{op.name} is supported only to steer amdg.cond_barrier")
        users += {use.operation for result in user.results for use in result.uses} - {*users}
    return np.int32(0)


def _addresses(
    op: Operation, machine: Machine, base: Array, offsets: Array, mask: Array = None
) -> Array:
    """The hardware reads offsets without a sign."""
    if np.any(offsets < 0, where=True if mask is None else mask):
        machine.program.world.undefined(op, "an offset into a buffer is negative")
    pointer = next(each for each in op.operands if isinstance(each.type, PointerType))
    return advance(pointer, base, offsets)


@MEANINGS.of(buffers.BufferLoadOp)
def _load(
    op: buffers.BufferLoadOp,
    machine: Machine,
    base: Array,
    offsets: Array,
    stride: Array,
    mask: Array,
    other: Array,
) -> Array:
    """A stride only tells the cache how to swizzle."""
    return global_memory.load(
        op, machine, _addresses(op, machine, base, offsets, mask), mask, other
    )


@MEANINGS.of(buffers.BufferStoreOp)
def _store(
    op: buffers.BufferStoreOp,
    machine: Machine,
    values: Array,
    base: Array,
    offsets: Array,
    stride: Array,
    mask: Array,
) -> None:
    Access(op, machine, _addresses(op, machine, base, offsets, mask), mask).store(values)


@MEANINGS.of(buffers.BufferAtomicRMWOp)
def _atomic(
    op: buffers.BufferAtomicRMWOp,
    machine: Machine,
    base: Array,
    offsets: Array,
    values: Array,
    stride: Array,
    mask: Array,
) -> Array:
    return global_memory.atomic(
        op, machine, _addresses(op, machine, base, offsets, mask), values, mask
    )


@MEANINGS.of(buffers.BufferAtomicCASOp)
def _compare_and_swap(
    op: buffers.BufferAtomicCASOp, machine: Machine, base: Array, offsets: Array, *operands: Array
) -> Array:
    return Access(op, machine, _addresses(op, machine, base, offsets), None).update(
        "cas", *operands[:2]
    )


@MEANINGS.of(buffers.BufferLoadToLocalOp)
def _start_copy(
    op: buffers.BufferLoadToLocalOp,
    machine: Machine,
    buffer: Buffer,
    base: Array,
    offsets: Array,
    mask: Array,
    other: Array,
    stride: Array,
) -> None:
    start_copy(op, machine, _addresses(op, machine, base, offsets, mask), buffer, mask, other)


@MEANINGS.of(synchronization.AsyncWaitOp)
def _wait_for_copies(
    op: synchronization.AsyncWaitOp, machine: Machine, *groups: Event | None
) -> None:
    """It counts instructions, which depend on layouts, so its tokens are taken on trust."""
    if not op.num_inst.value.data:
        groups = (machine.partition.copies.last,)
    elif not groups:
        raise InterpreterError(f"{op.name} is supported only with tokens, or with a count of 0")
    machine.partition.clock.advance(filter(None, groups))


@MEANINGS.of(registers.ExtractSliceOp)
def _slice(op: registers.ExtractSliceOp, _: Machine, source: Array) -> Array:
    extents = zip(ints_of(op.static_offsets), shape_of(op.result.type))
    return source[*(slice(start, start + size) for start, size in extents)]


@MEANINGS.of(registers.ConcatOp)
def _concatenate(op: registers.ConcatOp, _: Machine, *tiles: Array) -> Array:
    shape, tile = shape_of(op.result.type), tiles[0].shape
    grid = np.stack(tiles).reshape(*(whole // part for whole, part in zip(shape, tile)), *tile)
    # Each dimension of the grid goes just before the same dimension of a tile.
    return grid.transpose(np.arange(grid.ndim).reshape(2, -1).T.ravel()).reshape(shape)


@MEANINGS.of(registers.LocalLoadPackedTransposedOp)
def _load_and_repack(
    op: registers.LocalLoadPackedTransposedOp, machine: Machine, buffer: Buffer, token: Value = None
) -> Array:
    packed = shared.read(op, machine, buffer)
    old_axis = -1 if shape_of(op.result.type)[-1] > packed.shape[-1] else -2
    pairs = unsigned(packed).swapaxes(old_axis, -1)
    halves = np.stack((pairs & 15, pairs >> 4), axis=-1).reshape(*pairs.shape[:-1], -1)
    return (
        (halves[..., ::2, :] | halves[..., 1::2, :] << 4).swapaxes(old_axis, -1).view(packed.dtype)
    )


@MEANINGS.of(registers.ScaledUpcastFp8Op, registers.ScaledUpcastFp4Op)
def _upcast(op: Operation, _: Machine, values: Array, scales: Array) -> Array:
    if isinstance(op, registers.ScaledUpcastFp4Op):
        values = unpack_fp4(values, op.axis.value.data)
    return round_to(scale(values, scales), result_dtype(op))
