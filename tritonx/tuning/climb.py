"""The search for one kernel, which climbs on measured time.

1. Triton's own kernel is expanded: the cost model's candidates, its neighbours, other numbers of
   warps and register limits go into a queue.
2. Workers build the front of the queue, and each build is timed in turns with the original.
3. A variant that is the fastest so far, and computes the same, is expanded too. The faster it is,
   the further to the front its neighbours go.
4. When many builds in a row bring nothing, the fastest few are timed together. The best of them is
   timed once more, since the luckiest of many always looks good, and is kept if it wins clearly.
"""

import heapq
import itertools
import logging
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import median
from typing import Any, NamedTuple

from tritonx.host.hook.launches import Kernel
from tritonx.processes import Workers
from tritonx.tuning import variants
from tritonx.tuning.binaries import Binary, load_binary
from tritonx.tuning.rehearsal import Rehearsal
from tritonx.tuning.variants import Variant

Receiver = Callable[[Any], None]

_PATIENCE = 112  # Builds in a row that bring nothing.
_STEP = 0.99  # A variant must be this much faster than the best so far to count as progress.
_PROMISING = 1.1  # Other warps get layouts of their own if they start within this of the best.
_RANK_PENALTY = 0.002  # Each place down a list of proposals counts as this much slower.
_QUICK_TURNS, _CAREFUL_TURNS, _FINAL_TURNS = 5, 15, 41
_FINALISTS = 4
_MOST_SPILLS = 16  # Inductor's autotuning would pass over a winner with more, for a slower build.
_LONGEST_TIMING = 2e5  # Microseconds for one kernel's turns. A slow kernel is steady with few.
_NOISE_SHARE, _NOISE_MICROSECONDS, _TURNS_TO_WIN = 0.02, 0.8, 0.75

_log = logging.getLogger("tritonx.tuning")


@dataclass(frozen=True)
class Space:
    """What may be changed in a kernel."""

    exact: bool
    warp_counts: Sequence[int]
    limits_registers: bool


class Timed(NamedTuple):
    ratio: float
    """Its time as a share of the original's."""
    variant: Variant
    kernel: Kernel
    is_identical: bool


class Outcome(NamedTuple):
    before: float
    winner: Timed | None
    layouts_alone: float = 1
    """The ratio of the best variant that keeps the warps and the registers."""


def is_beyond_noise(slower: Sequence[float], faster: Sequence[float]) -> bool:
    gain = median(slower) - median(faster)
    wins = sum(one > other for one, other in zip(slower, faster))
    noise = max(_NOISE_SHARE * median(slower), _NOISE_MICROSECONDS)
    return gain > noise and wins >= _TURNS_TO_WIN * len(slower)


class Climb:
    def __init__(
        self, original: Kernel, microseconds: float, rehearsal: Rehearsal, space: Space
    ) -> None:
        self.timed = 0
        self.failures: list[str] = []
        self._original, self._rehearsal, self._space = original, rehearsal, space
        self._ttgir: str = original.asm["ttgir"]
        self._microseconds = microseconds
        self._good: list[Timed] = []
        self._queue: list[tuple[float, int, Variant]] = []
        self._tickets = itertools.count()
        self._built = {Variant()}
        self._proposers: list[tuple[Receiver, Callable[[], list[Variant]]]] = []
        self._patience = _PATIENCE

    def search(self, workers: Workers[Receiver], deadline: float, tick: Callable[[], None]) -> bool:
        """Returns whether it came to its own end, before the deadline."""
        self._expand(Timed(1, Variant(), self._original, True))
        self._enqueue(1, (Variant(warps=count) for count in self._space.warp_counts))
        awaited: set[Receiver] = set()
        while (left := deadline - time.monotonic()) > 0:
            while workers.has_room and (job := self._next_job()):
                awaited.add(job[0])
                workers.submit(*job)
            if not awaited and workers.has_room:
                return True
            for receiver, result in workers.finished(min(left, 1)):
                # Others are left over from an earlier kernel.
                if receiver in awaited and time.monotonic() < deadline:
                    awaited.remove(receiver)
                    if isinstance(result, Exception):
                        self._fail(result)
                    else:
                        receiver(result)
            tick()
        return False

    def outcome(self) -> Outcome:
        plain = [each for each in self._good if each.variant.changes_only_layouts][:1]
        finalists = [*{each.variant: each for each in (*self._good[:_FINALISTS], *plain)}.values()]
        if not finalists:
            return Outcome(self._microseconds, None)
        _, *times = self._time([each.kernel for each in finalists], _FINAL_TURNS)
        # Of two that are as fast, the one that changes less is likelier to suit other sizes too.
        handicaps = [1 if each.variant.changes_only_layouts else 1 / _STEP for each in finalists]
        best = finalists[min(range(len(times)), key=lambda i: median(times[i]) * handicaps[i])]
        entrants = [best] if best.variant.changes_only_layouts else [best, *plain]
        before, *times = self._time([each.kernel for each in entrants], _FINAL_TURNS)
        if not is_beyond_noise(before, times[0]):
            return Outcome(median(before), None)
        ratios = [median(t) / median(before) if is_beyond_noise(before, t) else 1 for t in times]
        alone = ratios[-1] if entrants[-1].variant.changes_only_layouts else 1
        return Outcome(median(before), best._replace(ratio=ratios[0]), alone)

    def _next_job(self) -> tuple[Receiver, Callable[[], object]] | None:
        if self._proposers:
            return self._proposers.pop(0)
        while self._queue and self._patience > 0:
            variant = heapq.heappop(self._queue)[2]
            if variant not in self._built:
                self._built.add(variant)
                self._patience -= 1
                metadata = self._original.metadata._asdict()
                build = partial(variants.build_variant, self._ttgir, metadata, variant)
                return partial(self._measure, variant), build
        return None

    def _enqueue(self, ratio: float, proposals: Iterable[Variant]) -> None:
        for rank, variant in enumerate(proposals):
            priority = ratio * (1 + _RANK_PENALTY * rank)
            heapq.heappush(self._queue, (priority, next(self._tickets), variant))

    def _expand(self, timed: Timed) -> None:
        variant, kernel = timed.variant, timed.kernel
        subject = self._ttgir, variant, self._space.exact
        others = [each.variant for each in self._good if each.variant.warps == variant.warps]
        partners = [each for each in others if each.layouts != variant.layouts][:_FINALISTS]
        jobs = [partial(variants.neighbours, *subject, partners)]
        if not variant.layouts:
            jobs.insert(0, partial(variants.predicted_best, *subject))
        self._proposers += ((partial(self._enqueue, timed.ratio), job) for job in jobs)
        if self._space.limits_registers:
            limits = (None, *variants.register_limits(kernel.n_regs, kernel.metadata.num_warps))
            self._enqueue(timed.ratio, (replace(variant, registers=each) for each in limits))

    def _measure(self, variant: Variant, binary: Binary) -> None:
        try:
            kernel = load_binary(self._original, binary)
            ratio = self._ratio(kernel, _QUICK_TURNS)
        except Exception as error:  # It needs more shared memory or registers than there are.
            return self._fail(error)
        self.timed += 1
        best = self._best_ratio(lambda _: True)
        rival = self._best_ratio(lambda each: each.changes_only_layouts)
        to_beat = rival if variant.changes_only_layouts else best
        if ratio < to_beat / _STEP:
            ratio = self._ratio(kernel, _CAREFUL_TURNS)
        facts = self._original.name, variant, ratio, kernel.n_regs, kernel.n_spills
        _log.debug("%s as %s: %.3f of the time, %d registers, %d spills", *facts)
        if kernel.n_spills > max(self._original.n_spills, _MOST_SPILLS):
            return None
        is_promising = variant == Variant(warps=variant.warps) and ratio < best * _PROMISING
        if ratio >= _STEP and not is_promising:
            return None
        agreement = self._rehearsal.compare(kernel)
        if agreement == "different" or (self._space.exact and agreement != "identical"):
            return self._fail(ValueError("its results differ from the original's"))
        timed = Timed(ratio, variant, kernel, agreement == "identical")
        if ratio < best * _STEP:
            self._patience = _PATIENCE
        if ratio < to_beat * _STEP or is_promising:
            self._expand(timed)
        if ratio < _STEP:
            self._good = sorted((*self._good, timed), key=lambda each: each.ratio)

    def _best_ratio(self, counts: Callable[[Variant], bool]) -> float:
        return next((each.ratio for each in self._good if counts(each.variant)), 1)

    def _ratio(self, kernel: Kernel, turns: int) -> float:
        before, after = self._time([kernel], turns)
        return median(after) / median(before)

    def _time(self, kernels: list[Kernel], turns: int) -> list[list[float]]:
        turns = max(3, min(turns, int(_LONGEST_TIMING / self._microseconds)))
        return self._rehearsal.time([self._original, *kernels], turns)

    def _fail(self, error: Exception) -> None:
        _log.debug("%s: a candidate failed: %s", self._original.name, error)
        self.failures.append(str(error).partition("\n")[0][:200])
