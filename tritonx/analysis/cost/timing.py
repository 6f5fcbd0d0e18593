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
from tritonx.analysis.cost.work import Work, total

# These were chosen to match the timings and register counts that `rates.py` was fitted to.
_OVERLAP = 4
"""The p of the p-norm that combines the units' times: 1 gives their sum, infinity their maximum."""
_REGISTERS_PER_LIVE_WORD, _FIXED_REGISTERS = 0.7, 8
"""`ptxas` gives a thread about this many registers for each live word of 32 bits, plus so many."""
_HEADROOM = 1.3
"""The factor by which it needs more registers than those in order to schedule well."""
_SPILL_SLOWDOWN = 1.5
"""The fraction that is added to the time if a thread wants twice the registers that it may have."""
_WARPS_OF_LOOPING_KERNELS = 4
"""A kernel that loops over its input tends to be launched with only so many warps for each SM."""
_MOST_USEFUL_PROGRAMS = 16
"""No more programs than this on an SM are taken to hide each other's latency."""

_RESERVED_SHARED_BYTES = 1024
"""What CUDA keeps for itself of the shared memory of each CTA."""


class Timing:
    """The steps may be in any order."""

    def __init__(self, steps: Sequence[Step], pricer: Pricer) -> None:
        self._steps, self._pricer = steps, pricer
        gpu, threads = pricer.gpu, pricer.warps * pricer.lanes
        whole = sorted((step for step in steps if step.needs_whole_tensors), key=attrgetter("time"))
        self._waits = _first_loads(whole)
        words, self.peak_time = self._peak(whole)
        self.registers = _FIXED_REGISTERS + _REGISTERS_PER_LIVE_WORD * words
        """For each thread."""
        wanted = self.registers * _HEADROOM
        allowed = min(gpu.registers_per_thread, gpu.registers_per_sm / threads)
        self._slowdown = 1 + _SPILL_SLOWDOWN * max(wanted / allowed - 1, 0)
        buffers = pricer.schedule.buffer_bytes
        shared = max((buffers[step.time] + step.scratch_bytes for step in whole), default=0)
        fitting = min(
            min(gpu.programs_per_sm, _MOST_USEFUL_PROGRAMS),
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
        latency = (
            rates.start_latency
            + work.load_rounds * rates.load_latency
            + work.exchange_rounds * rates.exchange_latency
            + work.instructions * rates.instruction_latency
            + work.accesses * rates.access_latency
        )
        times = (
            latency / self._programs,
            warps * work.instructions / rates.instructions_per_cycle,
            warps * work.passes * rates.cycles_per_pass,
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

    def _peak(self, whole: Sequence[Step]) -> tuple[float, int]:
        """The most words that a thread holds around a step that needs whole tensors, and when."""
        changes = [0.0] * (len(self._pricer.schedule.ops) + 1)
        for (_, start, words), end in self._lifetimes():
            changes[start] += words
            changes[end] -= words
        live = [*accumulate(changes)]
        times = (time for step in whole for time in (step.time - 1, step.time))
        return live[time := max(times, key=live.__getitem__, default=0)], time

    def _lifetimes(self) -> list[tuple[Result, int]]:
        """Each result that is used, with the time of its last use."""
        until: dict[LaidOut, int] = {}
        for step in self._steps:
            for tensor, time in step.operands:
                if until.get(tensor, 0) < time:
                    until[tensor] = time
        ends = ((each, until.get(each.tensor, 0)) for step in self._steps for each in step.results)
        return [(result, end) for result, end in ends if end > result.live_from]


def _first_loads(whole: Sequence[Step]) -> dict[Operation, Work]:
    """The loads of a block are in flight together, unless a barrier comes between them."""
    waits: dict[Operation, Work] = {}
    block = None
    for step in whole:
        if step.work.barriers:
            block = None
        elif step.work.memory_bytes and step.results and step.op.parent is not block:
            waits[step.op], block = Work(load_rounds=step.runs), step.op.parent
    return waits
