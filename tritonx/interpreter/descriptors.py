"""Access to global memory through tensor descriptors, from registers or by NVIDIA's TMA."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from xdsl.dialects.builtin import IntegerType, Signedness
from xdsl.ir import Operation

from tritonx.dialects import tt, ttg, ttng
from tritonx.dialects.tt.attributes import DESCRIPTOR_REDUCE_KIND, PADDING
from tritonx.dialects.ttg.types import memdesc_of
from tritonx.interpreter import shared
from tritonx.interpreter.addresses import SCRATCH
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.global_memory import Access
from tritonx.interpreter.machine import (
    Machine,
    Meanings,
    Value,
    no_effect,
    result_dtype,
    same_value,
)
from tritonx.interpreter.numbers import Array, DType, is_floating
from tritonx.interpreter.synchronization import barrier_in
from tritonx.ir.types import Shape, shape_of

# By CUDA's code for a type: the bytes of an element. The last is for padded pairs of 4-bit floats.
_ELEMENT_BYTES = {0: 1, 1: 2, 2: 4, 3: 4, 4: 8, 5: 8, 6: 2, 7: 4, 9: 8, 10: 2, 14: 1}
_PADDED_FP4 = 14

MEANINGS = Meanings()
MEANINGS.of(ttng.TensormapFenceproxyAcquireOp)(no_effect)
MEANINGS.of(ttng.ReinterpretTensorDescOp)(same_value)


class Descriptor(NamedTuple):
    base: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    """In elements."""
    padding: float = 0


_Handle = Descriptor | np.int64
"""The value of a `!tt.tensordesc`: a descriptor, or the address at which one was written."""


@MEANINGS.of(tt.MakeTensorDescOp)
def _describe(
    op: tt.MakeTensorDescOp, _: Machine, base: Array, shape: list[Array], strides: list[Array]
) -> Descriptor:
    padding = np.nan if op.padding == PADDING["nan"] else 0
    return Descriptor(int(base), tuple(map(int, shape)), tuple(map(int, strides)), padding)


@MEANINGS.of(ttg.GlobalScratchAllocOp)
def _allocate_scratch(op: ttg.GlobalScratchAllocOp, machine: Machine) -> Array:
    address = SCRATCH + machine.program.scratch_bytes
    machine.program.scratch_bytes += op.nbytes.value.data
    return np.int64(address)


@MEANINGS.of(ttng.TensormapCreateOp)
def _write_descriptor(
    op: ttng.TensormapCreateOp,
    machine: Machine,
    address: Array,
    base: Array,
    box: list[Array],
    sizes: list[Array],
    byte_strides: list[Array],
    steps: list[Array],
) -> None:
    """Its operands list the innermost dimension first."""
    code = op.elem_type.value.data
    if code not in _ELEMENT_BYTES or op.interleave_layout.value.data or set(steps) != {1}:
        raise InterpreterError(f"this form of {op.name} is not supported")
    shape = [int(sizes[0]) // (2 if code == _PADDED_FP4 else 1), *map(int, sizes[1:])]
    strides = [1, *(int(stride) // _ELEMENT_BYTES[code] for stride in byte_strides)]
    padding = np.nan if op.fill_mode.value.data else 0
    descriptor = Descriptor(int(base), tuple(shape[::-1]), tuple(strides[::-1]), padding)
    machine.program.tensormaps[int(address)] = descriptor


def _resolve(machine: Machine, handle: _Handle) -> Descriptor:
    if isinstance(handle, Descriptor):
        return handle
    if int(handle) not in machine.program.tensormaps:
        raise InterpreterError(
            "a descriptor in memory that the kernel did not write is not supported"
        )
    return machine.program.tensormaps[int(handle)]


def _block(
    op: Operation,
    machine: Machine,
    handle: _Handle,
    starts: Sequence[Array],
    shape: Shape,
    dtype: DType,
) -> Access:
    """The access to one block. A start that is an array lists the rows to gather."""
    descriptor, type = _resolve(machine, handle), op.operands[0].type
    if not isinstance(type, tt.TensorDescType):
        raise InterpreterError(f"{op.name} is not supported for the type {type}")
    if len(starts) != len(descriptor.shape):
        raise InterpreterError(f"{op.name} needs one index for each dimension of its descriptor")
    axes = [
        start.astype(np.int64) if start.ndim else start + np.arange(size)
        for start, size in zip(starts, type.shape)
    ]
    offsets: Array = 0
    inside: Array = True
    for indices, size, stride in zip(np.ix_(*axes), descriptor.shape, descriptor.strides):
        offsets = offsets + indices * stride
        inside = inside & (indices >= 0) & (indices < size)
    pointers = descriptor.base + offsets * dtype.itemsize
    return Access(op, machine, pointers.reshape(shape), inside.reshape(shape))


def _load(
    op: Operation,
    machine: Machine,
    handle: _Handle,
    starts: Sequence[Array],
    shape: Shape,
    dtype: DType,
) -> Array:
    padding = _resolve(machine, handle).padding if is_floating(dtype) else 0
    return _block(op, machine, handle, starts, shape, dtype).load(dtype, padding)


@MEANINGS.of(tt.DescriptorLoadOp, tt.DescriptorGatherOp)
def _load_block(op: Operation, machine: Machine, handle: _Handle, *starts: Array) -> Array:
    return _load(op, machine, handle, starts, shape_of(op.results[0].type), result_dtype(op))


@MEANINGS.of(tt.DescriptorStoreOp, tt.DescriptorReduceOp)
def _store_block(
    op: Operation, machine: Machine, handle: _Handle, values: Array, *starts: Array
) -> None:
    _write(op, _block(op, machine, handle, starts, values.shape, values.dtype), values)


def _write(op: Operation, access: Access, values: Array) -> None:
    if not isinstance(op, tt.DescriptorReduceOp | ttng.AsyncTMAReduceOp):
        return access.store(values)
    kind, element = DESCRIPTOR_REDUCE_KIND.word(op.kind), op.desc.type.element_type  # pyright: ignore
    has_no_sign = (
        isinstance(element, IntegerType) and element.signedness.data is Signedness.UNSIGNED
    )
    access.update(f"u{kind}" if has_no_sign and kind in ("min", "max") else kind, values)


@MEANINGS.of(tt.DescriptorScatterOp)
def _scatter_rows(
    op: Operation, machine: Machine, handle: _Handle, rows: Array, column: Array, values: Array
) -> None:
    _store_block(op, machine, handle, values, rows, column)


@MEANINGS.of(ttng.AsyncTMACopyGlobalToLocalOp)
def _start_load(
    op: ttng.AsyncTMACopyGlobalToLocalOp | ttng.AsyncTMAGatherOp,
    machine: Machine,
    handle: _Handle,
    starts: list[Array],
    im2col_offsets: list[Array],
    barrier: Buffer,
    buffer: Buffer,
    enabled: Array,
) -> None:
    if enabled:
        values = _load(op, machine, handle, starts, buffer.places.shape, buffer.dtype)
        # A barrier counts the bytes of one CTA.
        halvings = sum(map(any, memdesc_of(op.result).encoding.cta_bases))
        event = barrier_in(op, machine, barrier).transfer(
            op, machine.partition, values.nbytes >> halvings
        )
        shared.write(op, machine, buffer, values, event)


@MEANINGS.of(ttng.AsyncTMAGatherOp)
def _start_gather(
    op: ttng.AsyncTMAGatherOp,
    machine: Machine,
    handle: _Handle,
    rows: Array,
    column: Array,
    *rest: Value,
) -> None:
    _start_load(op, machine, handle, [rows, column], [], *rest)


@MEANINGS.of(ttng.AsyncTMACopyLocalToGlobalOp, ttng.AsyncTMAReduceOp)
def _start_store(
    op: Operation, machine: Machine, handle: _Handle, starts: list[Array], buffer: Buffer
) -> None:
    event = machine.partition.stores.start()
    machine.partition.stores.close_group()
    values = shared.read(op, machine, buffer, event)
    access = _block(op, machine, handle, starts, values.shape, values.dtype)
    _write(op, access, values)
    machine.program.bulk_stores[machine.partition] = op, event, access.addresses


@MEANINGS.of(ttng.AsyncTMAScatterOp)
def _start_scatter(
    op: ttng.AsyncTMAScatterOp,
    machine: Machine,
    handle: _Handle,
    rows: Array,
    column: Array,
    buffer: Buffer,
) -> None:
    _start_store(op, machine, handle, [rows, column], buffer)


@MEANINGS.of(ttng.TMAStoreWaitOp)
def _wait_for_stores(op: ttng.TMAStoreWaitOp, machine: Machine) -> None:
    machine.partition.clock.advance(machine.partition.stores.all_but(op.pendings.value.data))
