"""Asynchronous copies into shared memory, mbarriers, and the partitions that wait on them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.ir import Operation

from tritonx.dialects import ttg, ttng
from tritonx.dialects.tt.base import declared_num_warps
from tritonx.interpreter import global_memory, shared
from tritonx.interpreter.buffers import Buffer
from tritonx.interpreter.clocks import Barrier, Event, Partition
from tritonx.interpreter.errors import Unfinished
from tritonx.interpreter.machine import (
    Machine,
    Meanings,
    Running,
    Value,
    Wait,
    is_true,
    no_effect,
    same_values,
)
from tritonx.interpreter.numbers import Array

_THREADS_PER_WARP = 32
_RESPONSE_BYTES = 16

MEANINGS = Meanings()
MEANINGS.of(ttg.WarpYieldOp, ttg.WarpReturnOp)(same_values)
MEANINGS.of(
    *("ttg.local_barrier", "ttng.cluster_wait", ttng.TMEMWaitOp),
    *(ttng.FenceAsyncSharedOp, ttng.FenceMBarrierInitReleaseClusterOp),
)(no_effect)


@MEANINGS.of(ttg.AsyncCopyGlobalToLocalOp)
def start_copy(
    op: Operation, machine: Machine, pointers: Array, buffer: Buffer, mask: Array, other: Array
) -> None:
    values = global_memory.load(op, machine, pointers, mask, other, buffer.dtype)
    shared.write(op, machine, buffer, values, machine.partition.copies.start())


@MEANINGS.of(ttg.AsyncCommitGroupOp)
def _close_group(op: ttg.AsyncCommitGroupOp, machine: Machine, *tokens: Value) -> Event:
    return machine.partition.copies.close_group()


@MEANINGS.of(ttg.AsyncWaitOp)
def _wait_for_copies(op: ttg.AsyncWaitOp, machine: Machine, *tokens: Value) -> None:
    """Only the count reaches the hardware. The tokens just order ops within the compiler."""
    machine.partition.clock.advance(machine.partition.copies.all_but(op.num.value.data))


def barrier_in(op: Operation, machine: Machine, buffer: Buffer) -> Barrier:
    shared.require_in_range(machine, buffer)
    if buffer.barrier is None:
        machine.program.world.undefined(op, message := "a barrier is used that is not set up")
        raise Unfinished(message)
    return buffer.barrier


@MEANINGS.of(ttng.InitBarrierOp)
def _make_barrier(op: ttng.InitBarrierOp, _: Machine, buffer: Buffer) -> None:
    buffer.hold(Barrier(op, op.count.value.data))


@MEANINGS.of(ttng.InvalBarrierOp)
def _end_barrier(op: ttng.InvalBarrierOp, machine: Machine, buffer: Buffer) -> None:
    barrier_in(op, machine, buffer)
    buffer.hold(None)


@MEANINGS.of(ttng.BarrierExpectOp)
def _expect(op: ttng.BarrierExpectOp, machine: Machine, buffer: Buffer, enabled: Array) -> None:
    if enabled:
        partition = machine.partition
        barrier_in(op, machine, buffer).arrive(
            op, partition, partition.now, size=op.size.value.data
        )


@MEANINGS.of(ttng.ArriveBarrierOp)
def _arrive(
    op: ttng.ArriveBarrierOp, machine: Machine, buffer: Buffer, enabled: Array = None
) -> None:
    if is_true(enabled):
        # All CTAs run as one, so each barrier gets an arrival from every CTA of a multicast.
        count = op.count.value.data << op.multicast_cta.value.data.bit_count()
        barrier_in(op, machine, buffer).arrive(op, machine.partition, machine.partition.now, count)


@MEANINGS.of(ttng.AsyncCopyMbarrierArriveOp)
def _arrive_after_copies(
    op: ttng.AsyncCopyMbarrierArriveOp, machine: Machine, buffer: Buffer
) -> None:
    """Every thread arrives, but unless `noIncrement` is set it first raises the count by one."""
    threads = (declared_num_warps(op) or 1) * _THREADS_PER_WARP
    count = 0 if op.no_increment is None else threads
    barrier_in(op, machine, buffer).arrive(
        op, machine.partition, machine.partition.copies.start(), count
    )


@MEANINGS.of(ttng.WaitBarrierOp)
def _wait_for_phase(
    op: ttng.WaitBarrierOp,
    machine: Machine,
    buffer: Buffer,
    phase: Array,
    enabled: Array,
    kept: list[Buffer],
) -> Running[None]:
    if is_true(enabled):
        barrier, parity = barrier_in(op, machine, buffer), int(phase) % 2
        while not barrier.admits(parity):
            yield [Wait(op, barrier, parity)]
        barrier.observe(op, machine.partition, parity)


@MEANINGS.of(ttng.CLCTryCancelOp)
def _try_to_take_over(
    op: ttng.CLCTryCancelOp, machine: Machine, response: Buffer, barrier: Buffer
) -> None:
    """No other program is ever taken over, so the response is all zeros."""
    event = barrier_in(op, machine, barrier).transfer(op, machine.partition, _RESPONSE_BYTES)
    shared.write(op, machine, response, 0, event)


@MEANINGS.of(ttng.CLCLoadResultOp)
def _load_response(op: ttng.CLCLoadResultOp, machine: Machine, response: Buffer) -> Array:
    return shared.read(op, machine, response)


@MEANINGS.of(ttng.CLCIsCanceledOp)
def _took_over(op: ttng.CLCIsCanceledOp, _: Machine, response: Array) -> Array:
    return np.False_


@MEANINGS.of(ttng.CLCGetProgramIdOp)
def _program_taken_over(op: ttng.CLCGetProgramIdOp, _: Machine, response: Array) -> Array:
    return np.int32(0)


@dataclass
class _Task:
    partition: Partition
    values: dict[int, Value]
    work: Running[list[Value]]
    waits: Sequence[Wait] = ()
    results: list[Value] | None = None

    def can_run(self) -> bool:
        return self.results is None and all(w.barrier.admits(w.parity) for w in self.waits)

    def take_turn(self, machine: Machine) -> None:
        machine.partition, machine.values = self.partition, self.values
        try:
            self.waits = next(self.work)
        except StopIteration as end:
            self.waits, self.results = (), end.value
        self.values = machine.values


@MEANINGS.of(ttg.WarpSpecializeOp)
def _specialize(op: ttg.WarpSpecializeOp, machine: Machine) -> Running[list[Value]]:
    """Each partition in turn runs until it has to wait. All start together and end together."""
    main, values = machine.partition, machine.values
    machine.program.entries[op.partition_op_holder.block] += 1
    captures = [machine.value_of(capture) for capture in op.partitions.explicit_captures]
    tasks = [_Task(main, values, machine.run_region(op.default_region))]
    for region in op.partitions.regions:
        partition = machine.program.partitions.setdefault(region, Partition())
        main.publish(partition.clock)
        tasks.append(_Task(partition, {}, machine.run_region(region, captures)))
    while any(task.results is None for task in tasks):
        if not any(task.can_run() for task in tasks):
            yield [wait for task in tasks for wait in task.waits]
        for task in filter(_Task.can_run, tasks):
            task.take_turn(machine)
    for task in tasks[1:]:
        task.partition.publish(main.clock)
    machine.partition, machine.values = main, values
    return tasks[0].results or []
