"""Turns the steps of a function into the cycles for which one program occupies an SM.

The SM's units work at the same time, so the busiest of them sets the pace. Latency counts as one
more unit: the time that a program waits, divided by the number of programs that fit on the SM.
Barriers and asynchronous copies add to the result, and spills multiply it.
"""

from collections.abc import Sequence
from itertools import accumulate
from operator import attrgetter, mul

from xdsl.ir import Operation, SSAValue

from tritonx.analysis.cost.pricing import LaidOut, Pricer, Result, Step
from tritonx.analysis.cost.schedule import FAST_PATH_SHARE
from tritonx.analysis.cost.work import Work, total

# These were chosen to match the timings and register counts that `rates.py` was fitted to.
_OVERLAP = 3
"""The p of the p-norm that combines the units' times: 1 gives their sum, infinity their maximum."""
_REGISTERS_PER_LIVE_WORD, _FIXED_REGISTERS = 0.6, 13
"""`ptxas` gives a thread about this many registers for each live word of 32 bits, plus so many."""
_WANTED_PER_LIVE_WORD, _FIXED_WANTED = 1.19, 7
"""The same for the registers that it would need in order to schedule well."""
_SQUEEZE = 0.75
"""The share of those that it can make do with. With fewer, the time grows in proportion."""
_WARPS_OF_LOOPING_KERNELS = 2
"""A kernel that loops over its input acts as if only so many warps hid each other's latency."""

_RESERVED_SHARED_BYTES = 1024
"""What CUDA keeps for itself of the shared memory of each CTA."""


class Timing:
    """The steps may be in any order."""

    def __init__(self, steps: Sequence[Step], pricer: Pricer) -> None:
        self._steps, self._pricer = steps, pricer
        gpu, threads = pricer.gpu, pricer.warps * pricer.lanes
        self._waits = _first_loads(steps)
        words, self.peak_time = self._peak()
        self.registers = _FIXED_REGISTERS + _REGISTERS_PER_LIVE_WORD * words
        """For each thread."""
        wanted = _FIXED_WANTED + _WANTED_PER_LIVE_WORD * words
        allowed = min(gpu.registers_per_thread, gpu.registers_per_sm / threads)
        self._slowdown = max(wanted * _SQUEEZE / allowed, 1)
        buffers = pricer.schedule.buffer_bytes
        shared = max((buffers[step.time] + step.scratch_bytes for step in steps), default=0)
        fitting = min(
            gpu.programs_per_sm,
            gpu.warps_per_sm / pricer.warps,
            gpu.registers_per_sm / (wanted * threads),
            pricer.shared_limit / (shared + _RESERVED_SHARED_BYTES),
        )
        if pricer.schedule.has_unknown_trips:
            fitting = min(fitting, _WARPS_OF_LOOPING_KERNELS / pricer.warps)
        self._programs = max(fitting, 1)
        self._work = total((*(step.work for step in steps), *self._waits.values()))
        self.cycles = self._cycles(self._work)

    def by_step(self) -> list[float]:
        """`cycles`, divided among the steps by how much a little more of each would add."""
        nudge, work = 1e-3, self._work
        prices = [
            (self._cycles(work._replace(**{kind: amount * (1 + nudge)})) - self.cycles) / amount
            if amount
            else 0
            for kind, amount in work._asdict().items()
        ]
        works = (total((s.work, self._waits.get(s.op, Work()))) for s in self._steps)
        shares = [sum(map(mul, prices, each)) for each in works]
        scale = self.cycles / (sum(shares) or 1)
        return [share * scale for share in shares]

    def _cycles(self, work: Work) -> float:
        rates, warps = self._pricer.rates, self._pricer.warps
        in_l1 = (
            work.passes * rates.cycles_per_pass + work.shared_passes * rates.cycles_per_shared_pass
        )
        latency = (
            rates.start_latency
            + work.load_rounds * rates.load_latency
            + work.exchange_rounds * rates.exchange_latency
            + work.instructions * rates.instruction_latency
            + work.accesses * rates.access_latency
            + in_l1 * rates.pass_latency
        )
        times = (
            latency / self._programs,
            warps * work.instructions / rates.instructions_per_cycle,
            warps * in_l1,
            warps * work.requests * rates.cycles_per_request,
            warps * work.memory_bytes / rates.memory_bytes_per_cycle,
            warps * work.product_bytes / rates.product_bytes_per_cycle,
        )
        overlapped = sum(time**_OVERLAP for time in times) ** (1 / _OVERLAP)
        stalls = (
            work.barriers * rates.cycles_per_barrier + warps * work.copies * rates.cycles_per_copy
        )
        return overlapped * self._slowdown + stalls

    def live_at_peak(self) -> list[tuple[SSAValue, float]]:
        """The values that a thread holds when it holds the most, each with its registers."""
        return [
            (result.tensor.value, result.registers)
            for result, end in self._lifetimes()
            if result.live_from <= self.peak_time < end
        ]

    def _peak(self) -> tuple[float, int]:
        """The most words that a thread holds at once, and when."""
        changes = [0.0] * (len(self._pricer.schedule.ops) + 1)
        for (_, start, words), end in self._lifetimes():
            changes[start] += words
            changes[end] -= words
        live = [*accumulate(changes)]
        return (most := max(live)), live.index(most)

    def _lifetimes(self) -> list[tuple[Result, int]]:
        """Each result that is used, with the time of its last use."""
        until: dict[LaidOut, int] = {}
        for step in self._steps:
            for tensor, time in step.operands:
                if until.get(tensor, 0) < time:
                    until[tensor] = time
        ends = ((each, until.get(each.tensor, 0)) for step in self._steps for each in step.results)
        return [(result, end) for result, end in ends if end > result.live_from]


def cycles_off_fast_path(steps: Sequence[Step], pricer: Pricer) -> float:
    """The cycles of the branch beside a fast path, for a program that takes it."""
    scale, ops = 1 / (1 - FAST_PATH_SHARE), pricer.schedule.off_fast_path
    kept = (step for step in steps if step.op in ops)
    always = [each._replace(runs=each.runs * scale, work=each.work.times(scale)) for each in kept]
    return Timing(always, pricer).cycles


def _first_loads(steps: Sequence[Step]) -> dict[Operation, Work]:
    """The loads of a block are in flight together, unless a barrier comes between them."""
    waits: dict[Operation, Work] = {}
    block = None
    for step in sorted(steps, key=attrgetter("time")):
        if step.work.barriers:
            block = None
        elif step.work.memory_bytes and step.results and step.op.parent is not block:
            waits[step.op], block = Work(load_rounds=step.runs), step.op.parent
    return waits
