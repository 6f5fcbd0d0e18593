"""The jobs of the timing process, which is the only one that runs candidates.

It has a CUDA context of its own, so nothing that it runs can reach the program's memory. A wild
access spoils that context for good. So the process is a fork of one that has imported PyTorch but
has not touched the card, and after any failure a new fork takes over.
"""

import functools
import pickle
from collections import OrderedDict
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, median
from types import SimpleNamespace
from typing import Any, NamedTuple

from tritonx.host.hook.blocks import Kernel
from tritonx.host.triton.installed import import_triton
from tritonx.processes import JobError, Workers
from tritonx.tuning.building import Candidate
from tritonx.tuning.card import Card
from tritonx.tuning.recording import RecordedKernel
from tritonx.tuning.search.hazards import Roles, Unfit
from tritonx.tuning.search.replay import Agreement, Replay

JOB_SECONDS = 30  # A job that takes longer is held to hang.
_QUICK_TURNS, _CAREFUL_TURNS, _FINAL_TURNS = 3, 11, 25  # For any build, a good one, a finalist.
_LONGEST_TIMING = 8000  # Microseconds for one kernel's turns. A slow kernel is steady with few.
SHORTEST = 7  # Microseconds. On an H200, an empty kernel takes 3 to 4 between two events.
# On an H200, two timings of one kernel rarely differ by more than both of these.
_NOISE_SHARE, _NOISE_MICROSECONDS = 0.02, 0.8
_TURNS_TO_WIN = 0.75  # As a share of all turns.
_HANDICAP = 0.008  # For each decision. Of two that are as fast, the simpler suits more sizes.
_SPARE_BYTES = 1 << 30  # For flushing the cache, for comparing, and for timing a copy.


@dataclass(frozen=True)
class Subject:
    """A kernel, as the timing process needs it."""

    file: Path
    """Its pickled `RecordedKernel`, which is too large to send with every job."""
    roles: Roles
    original: Candidate
    exact: bool
    times: Sequence[float] = ()
    """The original's microseconds for each launch, once they are known."""


class Survey(NamedTuple):
    """The original's microseconds for each launch, and those of copying its tensors."""

    times: list[float]
    copies: list[float]
    registers: int


class Measurement(NamedTuple):
    ratio: float
    """A candidate's time as a share of the original's."""
    registers: int


class Verdict(NamedTuple):
    before: float
    """The microseconds of the original's mean launch."""
    ratios: dict[int, float]
    """For each finalist that is right and clearly faster, by its index. The winner is first."""
    is_identical: bool


def on_card(card: Card, job: Callable[..., Any], *arguments: object) -> Any:
    """Calls a method of `Bench` in the fork. Its result may be an `Unfit` or a `JobError`."""
    card.load_libraries()
    forks = _forks()
    forks.submit(None, functools.partial(_run_job, card, job, arguments))
    ((_, result),) = forks.finished()
    if isinstance(result, JobError):
        forks.close()
        _forks.cache_clear()
    return result


@functools.cache
def _forks() -> Workers[None]:
    return Workers(1, time_limit=JOB_SECONDS)


_benches: list["Bench"] = []


def _run_job(card: Card, job: Callable[..., Any], arguments: tuple[object, ...]) -> object:
    if not _benches:
        _benches.append(Bench(card))
    try:
        return job(_benches[0], *arguments)
    except Unfit as reason:
        return reason


class Bench:
    """Keeps the memory of the most recent launches, and the most recent builds."""

    def __init__(self, card: Card) -> None:
        card.open()
        self._card = card
        self._room = card.free_bytes() // 2
        self._replays: OrderedDict[tuple[Path, int, bool], tuple[Replay, int]] = OrderedDict()
        self._load = functools.lru_cache(256)(self._load)

    def prepare(self, kernels: Sequence[tuple[list[str], dict[str, Any]]]) -> None:
        """Only saves time: Triton 3.6 runs a C compiler for each new signature."""
        make_launcher = self._card.driver.launcher_cls
        distinct = {_launcher_source(n).key: (n, metadata) for n, metadata in kernels}
        with ThreadPoolExecutor() as threads:
            for signature, metadata in distinct.values():
                threads.submit(
                    make_launcher, _launcher_source(signature), SimpleNamespace(**metadata)
                )

    def survey(self, subject: Subject) -> Survey:
        original, launches = self._kernel(subject, subject.original), _read(subject.file).launches
        times, copies = list[float](), list[float]()
        for index in range(len(launches)):
            replay = self._replay(subject, index)
            found = [replay.time([original], _QUICK_TURNS, warm)[0] for warm in _states(replay)]
            times.append(sum(map(median, found)) / len(found))
            copies.append(replay.time_to_copy() if times[-1] >= SHORTEST else times[-1])
        if max(times) >= SHORTEST and not self._agreement(subject, original, range(len(times))):
            self._replays.clear()  # It may have written to any of them.
            raise Unfit("its own results differ from one run to the next")
        return Survey(times, copies, original.n_regs)

    def measure(self, subject: Subject, candidate: Candidate, to_beat: float) -> Measurement:
        """Looks closer only at a candidate that comes near the ratio `to_beat`."""
        kernel, launches = self._kernel(subject, candidate), _heaviest(subject)
        ratio = _ratio(*_summed(self._time(subject, [kernel], launches, _QUICK_TURNS)))
        if ratio < to_beat * (1 + _NOISE_SHARE):
            if not self._agreement(subject, kernel, launches[:1], candidate.is_approximate):
                for key in [key for key in self._replays if key[0] == subject.file]:
                    del self._replays[key]  # It may have written to the inputs too.
                raise Unfit("its results differ from the original's")
            ratio = _ratio(*_summed(self._time(subject, [kernel], launches, _CAREFUL_TURNS)))
        return Measurement(ratio, kernel.n_regs)

    def judge(self, subject: Subject, finalists: Sequence[Candidate]) -> Verdict:
        """Checks and times them in every launch. The best is then timed once more, since the
        luckiest of many always looks good."""
        launches = range(len(subject.times))
        kernels = [self._kernel(subject, each) for each in finalists]
        agreements = [
            self._agreement(subject, kernel, launches, each.is_approximate)
            for kernel, each in zip(kernels, finalists)
        ]
        right = [index for index, agreement in enumerate(agreements) if agreement]
        occasions = self._time(subject, [kernels[n] for n in right], launches, _FINAL_TURNS)
        before, *after = _summed(occasions)
        ratios = {
            index: _ratio(before, times)
            for place, (index, times) in enumerate(zip(right, after), start=1)
            if _is_clearly_faster(times, before)
            and not any(_is_clearly_faster(n[0], n[place], 2) for _, n in occasions)
        }
        order = sorted(ratios, key=lambda n: ratios[n] * (1 + _HANDICAP * len(finalists[n].choice)))
        for best in order[:2]:
            again = _summed(self._time(subject, [kernels[best]], launches, _FINAL_TURNS))
            if _is_clearly_faster(again[1], again[0]):
                others = {index: ratios[index] for index in order if index != best}
                is_identical = agreements[best] is Agreement.IDENTICAL
                return Verdict(median(again[0]), {best: _ratio(*again)} | others, is_identical)
        return Verdict(median(before), {}, True)

    def _agreement(
        self, subject: Subject, kernel: Kernel, launches: Sequence[int], fast_math: bool = False
    ) -> Agreement:
        """The worst, on both inputs of each launch."""
        worst = min(
            self._replay(subject, index, varied).compare(kernel, fast_math)
            for index in launches
            for varied in (False, True)
        )
        return Agreement.DIFFERENT if subject.exact and worst is Agreement.CLOSE else worst

    def _time(
        self, subject: Subject, kernels: list[Kernel], launches: Sequence[int], turns: int
    ) -> list["_Occasion"]:
        kernels = [self._kernel(subject, subject.original), *kernels]
        counts = {index: _read(subject.file).launches[index].count for index in launches}
        affordable = int(_LONGEST_TIMING / max(subject.times[index] for index in launches))
        turns = max(min(turns, affordable), turns // 3, _QUICK_TURNS)
        occasions: list[_Occasion] = []
        for index, count in counts.items():
            states = _states(replay := self._replay(subject, index))
            weight = count / len(states)
            occasions += (_Occasion(weight, replay.time(kernels, turns, n)) for n in states)
        return occasions

    def _replay(self, subject: Subject, index: int, varied: bool = False) -> Replay:
        key, kept = (subject.file, index, varied), self._replays
        if key not in kept:
            launch = _read(subject.file).launches[index]
            size = Replay.bytes_needed(launch, subject.roles)
            while kept and (
                size + sum(each for _, each in kept.values()) > self._room
                or size + _SPARE_BYTES > self._card.free_bytes()
            ):
                kept.popitem(last=False)
            if size + _SPARE_BYTES > self._card.free_bytes():
                raise Unfit("its tensors do not fit in the memory that is free", lasting=False)
            original = self._kernel(subject, subject.original)
            kept[key] = Replay(self._card, launch, subject.roles, original, varied), size
        kept.move_to_end(key)
        return kept[key][0]

    def _kernel(self, subject: Subject, candidate: Candidate) -> Kernel:
        binary = candidate.binary
        assert binary is not None
        return self._load(subject.file, binary.hash, *binary.files.items())

    def _load(self, file: Path, hash: str, *files: tuple[str, str]) -> Kernel:
        source = _launcher_source(_read(file).signature)
        kernel = import_triton("compiler").CompiledKernel(source, dict(files), hash)
        try:
            kernel._init_handles()
        except import_triton().OutOfResources as error:
            raise Unfit(str(error)) from None
        return kernel


class _Occasion(NamedTuple):
    """One launch with the cache in one state."""

    weight: float
    times: list[list[float]]
    """For the original and then each other kernel, the microseconds of each turn."""


@functools.lru_cache(256)
def _read(file: Path) -> RecordedKernel:
    return pickle.loads(file.read_bytes())


def _launcher_source(signature: list[str]) -> Any:
    """As much of a kernel's source as Triton's launcher reads."""
    key = tuple("*" if each.startswith("*") else each for each in signature)
    return SimpleNamespace(signature=dict(enumerate(signature)), constants={}, key=key)


def _states(replay: Replay) -> tuple[bool, ...]:
    """In a step, a small input may be fresh in L2 or may be long gone, so both are timed."""
    return (False, True) if replay.fits_in_cache else (False,)


def _heaviest(subject: Subject) -> list[int]:
    """The one or two launches in which the kernel spends most of its time."""
    totals = [time * each.count for time, each in zip(subject.times, _read(subject.file).launches)]
    first, *others = sorted(range(len(totals)), key=lambda index: -totals[index])
    return [first, *(index for index in others[:1] if 4 * totals[index] > totals[first])]


def _summed(occasions: list[_Occasion]) -> list[list[float]]:
    """For each kernel and each turn, the weighted mean over the occasions."""
    weights = [each.weight for each in occasions]
    return [
        [fmean(turn, weights) for turn in zip(*of_one_kernel)]
        for of_one_kernel in zip(*(each.times for each in occasions))
    ]


def _ratio(before: Sequence[float], after: Sequence[float]) -> float:
    return median(after) / median(before)


def _is_clearly_faster(times: Sequence[float], than: Sequence[float], margin: float = 1) -> bool:
    noise = max(margin * _NOISE_SHARE * median(than), _NOISE_MICROSECONDS)
    wins = sum(one < other for one, other in zip(times, than))
    return median(than) - median(times) > noise and wins >= _TURNS_TO_WIN * len(times)
