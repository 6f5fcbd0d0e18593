"""NVIDIA's matrix products, which read buffers and may run asynchronously."""

from collections.abc import Callable

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects import ttng
from tritonx.interpreter import shared
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.clocks import Event
from tritonx.interpreter.dots import decode, multiply_add
from tritonx.interpreter.errors import InterpreterError
from tritonx.interpreter.machine import Machine, Meanings, Value, is_true
from tritonx.interpreter.numbers import Array, is_floating, unsigned
from tritonx.interpreter.synchronization import barrier_in
from tritonx.ir.constants import TRUE

MEANINGS = Meanings()


@MEANINGS.of(ttng.WarpGroupDotOp)
def _warp_group_dot(
    op: ttng.WarpGroupDotOp, machine: Machine, a: Value, b: Buffer, total: Array, adds: Array = None
) -> Array:
    """Of its operands, only the accumulator may be the result of a dot that is unfinished."""
    machine.require_arrived(op, [a])
    queue = machine.partition.warp_group_dots
    event = queue.start()
    queue.close_group()
    left = shared.read(op, machine, a, event) if isinstance(a, Buffer) else a
    right = shared.read(op, machine, b, event)
    result = multiply_add(machine, left, right, total if is_true(adds) else np.zeros_like(total))
    machine.program.unfinished_dots[id(result)] = result, op, event
    if op.is_async != TRUE:
        _finish_dots(machine, 0)
    return result


def _finish_dots(machine: Machine, pending: int) -> None:
    clock, unfinished = machine.partition.clock, machine.program.unfinished_dots
    clock.advance(machine.partition.warp_group_dots.all_but(pending))
    for key in [key for key, (_, _, event) in unfinished.items() if clock.covers(event)]:
        del unfinished[key]


@MEANINGS.of(ttng.WarpGroupDotWaitOp)
def _wait_for_dots(op: ttng.WarpGroupDotWaitOp, machine: Machine, *values: Value) -> list[Value]:
    _finish_dots(machine, op.pendings.value.data)
    return list(values)


def _accumulate(
    op: ttng.TCGen5MMAOp | ttng.TCGen5MMAScaledOp,
    machine: Machine,
    factors: Callable[[Event], tuple[Array, Array]],
    total: Buffer,
    adds: Array,
    enabled: Array,
    barriers: list[Buffer],
    signals: list[Array],
) -> None:
    if not enabled:
        return
    if op.multicast is not None and barriers:
        raise InterpreterError(f"a {op.name} that arrives by multicast is not supported")
    event = machine.partition.tensor_core.start()
    start = total.get() if adds else np.zeros(total.places.shape, total.dtype)
    shared.write(op, machine, total, multiply_add(machine, *factors(event), start), event)
    if op.is_async is None:
        machine.partition.clock.advance([event])
    for barrier, signal in zip(barriers, signals):
        _commit(op, machine, barrier, signal, [])


@MEANINGS.of(ttng.TCGen5MMAOp)
def _multiply(
    op: ttng.TCGen5MMAOp,
    machine: Machine,
    a: Buffer,
    b: Buffer,
    total: Buffer,
    token: Value,
    *rest: Value,
) -> None:
    def factors(event: Event) -> tuple[Array, Array]:
        left, right = (shared.read(op, machine, buffer, event) for buffer in (a, b))
        if op.is_unsigned is None or is_floating(left.dtype):
            return left, right
        return unsigned(left), unsigned(right)

    _accumulate(op, machine, factors, total, *rest)


@MEANINGS.of(ttng.TCGen5MMAScaledOp)
def _multiply_scaled(
    op: ttng.TCGen5MMAScaledOp,
    machine: Machine,
    a: Buffer,
    b: Buffer,
    total: Buffer,
    token: Value,
    a_scale: Buffer,
    b_scale: Buffer,
    *rest: Value,
) -> None:
    def factors(event: Event) -> tuple[Array, Array]:
        left, right, left_scales, right_scales = (
            shared.read(op, machine, buffer, event) for buffer in (a, b, a_scale, b_scale)
        )
        # Pairs of 4-bit floats lie along K, unless that leaves too few rows or columns.
        rows, columns = total.places.shape
        left = decode(left, left_scales, op.a_type, len(left) == rows)
        return left, decode(right.T, right_scales, op.b_type, len(right.T) == columns).T

    _accumulate(op, machine, factors, total, *rest)


@MEANINGS.of(ttng.TCGen5CommitOp)
def _commit(
    op: Operation, machine: Machine, barrier: Buffer, enabled: Array, multicast: list[Buffer]
) -> None:
    if multicast:
        raise InterpreterError(f"a {op.name} that arrives by multicast is not supported")
    if is_true(enabled):
        barrier_in(op, machine, barrier).arrive(
            op, machine.partition, machine.partition.tensor_core.start()
        )


@MEANINGS.of(ttng.TMEMCopyOp)
def _copy_to_tensor_memory(
    op: ttng.TMEMCopyOp,
    machine: Machine,
    source: Buffer,
    target: Buffer,
    barrier: Buffer | None = None,
) -> None:
    if source.places.shape != target.places.shape:
        raise InterpreterError("a ttng.tmem_copy that changes the shape is not supported")
    event = machine.partition.tensor_core.start()
    values = shared.read(op, machine, source, event).view(target.dtype)
    shared.write(op, machine, target, values, event)
    if barrier is not None:
        _commit(op, machine, barrier, None, [])
