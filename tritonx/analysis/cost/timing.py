"""Turns the steps of a function into the cycles for which one program occupies an SM.

The SM's units work at the same time, so the busiest of them decides, or else the time that a
program spends waiting, shared among the programs that fit on the SM together. Barriers and
asynchronous copies add to that, and spills multiply it.
"""

from collections.abc import Sequence
from itertools import accumulate
from operator import attrgetter, mul

from xdsl.ir import Operation, SSAValue

from tritonx.analysis.cost.pricing import Held, Pricer, Step
from tritonx.analysis.cost.work import Work, total

_OVERLAP = 4
"""The units' times are combined by this norm: 1 would be their sum, and infinity their maximum."""
_REGISTERS_PER_LIVE_WORD, _FIXED_REGISTERS = 0.7, 8
_HEADROOM = 1.3
"""The compiler needs this much more than the live registers in order to schedule well."""
_SPILL_SLOWDOWN = 1.5
"""The share that is added to the time if a thread wants twice the registers that it may have."""
_WARPS_OF_LOOPING_KERNELS = 4
"""A kernel that loops over its input tends to be launched with only so many warps for each SM."""
_MOST_USEFUL_PROGRAMS = 16
"""The H200's rates were fitted with at most this many programs on an SM."""
_RESERVED_SHARED_BYTES = 1024


class Timing:
    """The steps may be in any order."""

    def __init__(self, steps: Sequence[Step], pricer: Pricer) -> None:
        self._steps, self._pricer = steps, pricer
        gpu, threads = pricer.gpu, pricer.warps * pricer.lanes
        fences = sorted((step for step in steps if step.is_fence), key=attrgetter("time"))
        self._waits = _first_loads(fences)
        words, self.peak_time = self._peak(fences)
        self.registers = _FIXED_REGISTERS + _REGISTERS_PER_LIVE_WORD * words
        """For each thread."""
        wanted = self.registers * _HEADROOM
        allowed = min(gpu.registers_per_thread, gpu.registers_per_sm / threads)
        self._slowdown = 1 + _SPILL_SLOWDOWN * max(wanted / allowed - 1, 0)
        buffers = pricer.schedule.buffer_bytes
        shared = max((buffers[step.time] + step.scratch for step in fences), default=0)
        fitting = min(
            min(gpu.programs_per_sm, _MOST_USEFUL_PROGRAMS),
            gpu.warps_per_sm / pricer.warps,
            gpu.registers_per_sm / (wanted * threads),
            pricer.shared_limit / (shared + _RESERVED_SHARED_BYTES),
        )
        if pricer.schedule.has_open_loop:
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
        spans = self._lifetimes()
        return [
            (held[0], words) for held, start, end, words in spans if start <= self.peak_time < end
        ]

    def _peak(self, fences: Sequence[Step]) -> tuple[float, int]:
        """The most words that a thread holds just before or after a fence, and when."""
        changes = [0.0] * (len(self._pricer.schedule.ops) + 1)
        for _, start, end, words in self._lifetimes():
            changes[start] += words
            changes[end] -= words
        live = [*accumulate(changes)]
        times = (time for step in fences for time in (step.time - 1, step.time))
        return live[time := max(times, key=live.__getitem__, default=0)], time

    def _lifetimes(self) -> list[tuple[Held, int, int, float]]:
        until: dict[Held, int] = {}
        for step in self._steps:
            for held, time in step.uses:
                if until.get(held, 0) < time:
                    until[held] = time
        defined = (each for step in self._steps for each in step.defines)
        return [
            (held, time, end, n) for held, time, n in defined if (end := until.get(held, 0)) > time
        ]


def _first_loads(fences: Sequence[Step]) -> dict[Operation, Work]:
    """The loads of a block are in flight together, unless a barrier comes between them."""
    waits: dict[Operation, Work] = {}
    block = None
    for step in fences:
        if step.work.barriers:
            block = None
        elif step.work.memory_bytes and step.defines and step.op.parent is not block:
            waits[step.op], block = Work(load_rounds=step.runs), step.op.parent
    return waits
