"""Ranks the recorded kernels, and shares the workers and the card out among their searches.

Each kernel goes through these jobs, and those of all kernels overlap:

1. A worker inspects it: finds what it does with its arguments, and builds the original.
2. The timing process surveys it. Its *potential* is the time that its launches take beyond that
   of copying their tensors.
3. Whenever a worker is free, the kernel with the most potential for the steps that it has had takes
   the next step of its `Climb`. The timing process measures each build.
4. When its climb has ended or the time is up, the timing process judges its finalists.
"""

import logging
import os
import pickle
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from tritonx.host.triton.installed import parse_kernel
from tritonx.ir.errors import Error
from tritonx.processes import Workers, wait_for_any
from tritonx.tuning import building
from tritonx.tuning.building import Candidate, Source
from tritonx.tuning.card import Card
from tritonx.tuning.climb import Ask, Build, Climb, Trial
from tritonx.tuning.decisions import Accuracy, Call, Choice, Proposal, Situation
from tritonx.tuning.hazards import Roles, Unfit, find_roles
from tritonx.tuning.kinds import KINDS, Layouts
from tritonx.tuning.recording import RecordedKernel, RecordedLaunch, Tensor
from tritonx.tuning.results import Result
from tritonx.tuning.timing import SHORTEST, Bench, Finalist, Subject, Survey, Verdict, on_card
from tritonx.tuning.winners import plan_of_winner

_BUILD_SECONDS = 120  # A worker's job that takes longer is held to hang.
_JUDGING_SECONDS = 0.1  # What is kept back from the budget for each kernel that has finalists.
_BEST_CASE = 0.9  # A kernel that only reads can take this share of the time of a copy.
_LEAST_POTENTIAL, _UNKNOWN_POTENTIAL = 0.04, 0.3  # As shares of a kernel's time.
_FIRST_STEPS = 6  # Every kernel is ranked as if it had had these, so that none goes without.

_log = logging.getLogger("tritonx.tuning")


@dataclass(frozen=True)
class Settings:
    kinds: list[str]
    exact: bool
    budget: float
    kernel_budget: float
    workers: int


class Entry(NamedTuple):
    """A kernel to search, and the result that stands if the search does not get to it."""

    kernel: RecordedKernel
    result: Result
    is_settled: bool
    """Whether it needs no search, as long as its winner still fits."""


class _Job(NamedTuple):
    task: "_Task | None"
    run: Callable[[], object]
    then: Callable[[Any], None]
    """Takes the job's result, which is an exception if it failed."""


class Search:
    """`report` gets each kernel's new result, and why its saved winner is unfit, if it is."""

    def __init__(
        self,
        card: Card,
        settings: Settings,
        report: Callable[[Entry, Result], None],
        warn: Callable[[Entry, str], None],
    ) -> None:
        self.card, self.settings, self.report, self.warn = card, settings, report, warn
        self.for_workers, self.for_card = deque[_Job](), deque[_Job]()
        self.is_closing = False
        self._tasks: list[_Task] = []
        self._stack = ExitStack()
        self.folder = Path(
            self._stack.enter_context(tempfile.TemporaryDirectory(prefix="tritonx-"))
        )
        enter = self._stack.enter_context
        self._workers = enter(
            Workers[_Job](settings.workers, fresh=True, time_limit=_BUILD_SECONDS)
        )
        self._timer = enter(Workers[_Job](1, fresh=True))

    def run(self, entries: Sequence[Entry], show: Callable[[float], None]) -> None:
        """After Ctrl-C, it judges what has been found so far, and then raises."""
        self._started = time.monotonic()
        with self._stack:
            by_size = sorted(entries, key=lambda each: -_bytes_moved(each.kernel))
            self._tasks = [_Task(self, each, number) for number, each in enumerate(by_size)]
            kernels = [each.kernel for each in entries if not each.is_settled]
            if kernels:
                launchers = [(each.signature, each.source.metadata) for each in kernels]
                prepare = partial(on_card, self.card, Bench.prepare, launchers)
                self.for_card.append(_Job(None, prepare, partial(_check_card, kernels[0].card)))
            try:
                self._run(show)
            except KeyboardInterrupt:
                self._close()
                self._run(show)
                raise

    def _run(self, show: Callable[[float], None]) -> None:
        while unfinished := [each for each in self._tasks if not each.is_finished]:
            spent = time.monotonic() - self._started
            reserve = _JUDGING_SECONDS * sum(each.has_finalists for each in unfinished)
            if not self.is_closing and spent + reserve >= self.settings.budget:
                self._close()
            self._submit(unfinished)
            wait_for_any((self._workers, self._timer), 0.1)
            for job, result in (*self._timer.finished(0), *self._workers.finished(0)):
                if job.task is None or job.task.take(job):
                    job.then(result)
            show(spent)

    def _close(self) -> None:
        """Drops all work but the judging."""
        self.is_closing = True
        self._workers.close()
        self.for_workers.clear()
        self.for_card = deque(each for each in self.for_card if each.task and each.task.is_judged)
        for task in self._tasks:
            task.conclude(has_ended=False)

    def _submit(self, tasks: list["_Task"]) -> None:
        if self._timer.has_room and self.for_card:
            self._timer.submit(job := self.for_card.popleft(), job.run)
        tasks = sorted(tasks, key=lambda each: each.priority)
        # Builds that the card has no time for would only take cores from its process.
        while self._workers.has_room and (self.for_workers or len(self.for_card) < len(tasks) + 32):
            while not self.for_workers and tasks:
                if not tasks[-1].take_step():
                    tasks.pop()
            if not self.for_workers:
                break
            job = self.for_workers.popleft()
            self._workers.submit(job, job.run)
            tasks.sort(key=lambda each: each.priority)


class _Inspection(NamedTuple):
    roles: Roles
    situation: Situation
    original: Candidate
    proposals: dict[str, list[Proposal]]


class _Task:
    """One kernel's way through the search."""

    def __init__(self, search: Search, entry: Entry, number: int) -> None:
        self._search, self._entry, self._settings = search, entry, search.settings
        self._source, self._result = entry.kernel.source, entry.result
        self._file = search.folder / f"{number}.pickle"
        self._pending: list[_Job] = []
        self._climb: Climb | None = None
        self._potential = self._seconds = 0.0
        self._steps = self._timed = 0
        self._failure = ""
        self._is_waiting = self.is_judged = self.is_finished = self.has_finalists = False
        self._earlier_winner = entry.result.choice
        if entry.result.choice:
            self._in_worker(partial(_misfit, self._source, entry.result), self._after_refitting)
        else:
            self._inspect()

    @property
    def priority(self) -> float:
        """A kernel's steps come to be in proportion to the root of its potential."""
        return self._potential / (_FIRST_STEPS + self._steps + self._result.candidates) ** 2

    def take(self, job: _Job) -> bool:
        """Whether the job's result is still wanted."""
        self._is_waiting = False
        was_pending = any(each is job for each in self._pending)
        self._pending = [each for each in self._pending if each is not job]
        return was_pending

    def take_step(self) -> bool:
        if self._climb is None or self._is_waiting or self.is_judged or self.is_finished:
            return False
        has_time = self._seconds < self._settings.kernel_budget
        step = self._climb.next_step() if has_time else None
        if isinstance(step, Ask):
            facts = {"rivals": self._climb.rivals(step), "registers": step.parent.registers}
            situation = replace(self._situation, **facts)
            job = partial(building.propose_for_ttgir, step.kind, step.parent.candidate, situation)
            self._in_worker(job, partial(self._after_asking, self._climb, step))
        elif step is not None:
            self._steps += 1
            given = step.choice, self._settings.exact, step.start, [*self._climb.digests]
            job = partial(building.build, self._source, *given)
            self._in_worker(job, partial(self._after_building, self._climb, step))
        elif not self._pending:
            self.conclude(has_ended=True)
        self._is_waiting = step is None
        return step is not None

    def conclude(self, has_ended: bool) -> None:
        if self.is_judged or self.is_finished:
            return
        self._pending.clear()
        self._has_ended = has_ended
        if self._climb is None:
            self._finish(self._result)
        elif finalists := self._climb.finalists():
            self.is_judged = True
            self._judge([finalists, *([each] for each in finalists if len(finalists) > 1)])
        else:
            self._finish(self._searched())

    def _in_worker(self, run: Callable[[], object], then: Callable[[Any], None]) -> None:
        def timed(outcome: Any) -> None:
            seconds, result = (0, outcome) if isinstance(outcome, Exception) else outcome
            self._seconds += seconds / self._settings.workers
            then(result)

        run = partial(_in_worker, self._search.folder, self._entry.kernel.is_inductors, run)
        self._pending.append(job := _Job(self, run, timed))
        self._search.for_workers.append(job)

    def _on_card(self, then: Callable[[Any], None], method: Any, *arguments: object) -> None:
        run = partial(on_card, self._search.card, method, self._subject, *arguments)
        self._pending.append(job := _Job(self, run, then))
        self._search.for_card.append(job)

    def _after_refitting(self, misfit: str | Exception | None) -> None:
        if misfit is not None:
            self._search.warn(self._entry, str(misfit))
            self._earlier_winner = {}
        elif self._entry.is_settled:
            return self._finish(self._result)
        self._inspect()

    def _inspect(self) -> None:
        launches = [_without_values(each) for each in self._entry.kernel.launches]
        job = partial(_inspect, self._source, launches, self._settings)
        self._in_worker(job, self._after_inspecting)

    def _after_inspecting(self, found: _Inspection | Exception) -> None:
        if isinstance(found, Exception):
            return self._skip(found)
        kernel, self._situation = self._entry.kernel, found.situation
        if any(
            each.tensors[i].values is None for each in kernel.launches for i in found.roles.steering
        ):
            cause = "it was only launched during graph capture, or its stream was still busy"
            return self._skip(Unfit(f"its indices are not known, as {cause}", lasting=False))
        self._file.write_bytes(pickle.dumps(kernel))
        assert found.original.binary
        self._subject = Subject(
            self._file, found.roles, found.original.binary, self._settings.exact
        )
        self._on_card(partial(self._after_surveying, found), Bench.survey)

    def _after_surveying(self, found: _Inspection, survey: Survey | Exception) -> None:
        if isinstance(survey, Exception):
            return self._skip(survey)
        counts = [each.count for each in self._entry.kernel.launches]
        self._before = sum(map(float.__mul__, survey.times, map(float, counts))) / sum(counts)
        if max(survey.times) < SHORTEST:
            return self._skip(Unfit("it is too short to time", lasting=False), self._before)
        self._potential = sum(map(_potential, survey.times, survey.copies, counts))
        self._subject = replace(self._subject, times=survey.times)
        original = Trial(found.original, 1, survey.registers)
        self._climb = Climb(original, self._settings.kinds, found.proposals, self._earlier_winner)

    def _after_asking(self, climb: Climb, step: Ask, found: list[Proposal] | Exception) -> None:
        if isinstance(found, Exception):
            return self._note_failure(step.kind, found)
        climb.take_proposals(step, found)

    def _after_building(self, climb: Climb, step: Build, built: Candidate | Exception) -> None:
        if isinstance(built, Exception):
            self._note_failure(step.choice, built)
        elif built.binary and built.digest not in climb.digests:
            climb.digests.append(built.digest)
            then = partial(self._after_measuring, climb, step, built)
            given = built.binary, _is_approximate(step.choice), climb.to_beat(step)
            return self._on_card(then, Bench.measure, *given)
        climb.take_result(step, None)

    def _after_measuring(self, climb: Climb, step: Build, built: Candidate, found: Any) -> None:
        if isinstance(found, Exception):
            self._note_failure(step.choice, found)
            return climb.take_result(step, None)
        _log.debug("%s as %s: %s", self._source.name, built.notes, found)
        self._timed += 1
        climb.take_result(step, Trial(built, found.ratio, found.registers))
        self.has_finalists = bool(climb.finalists())

    def _note_failure(self, what: object, error: Exception) -> None:
        _log.debug("%s failed with %s: %s", self._source.name, what, error)
        self._failure = self._failure or _first_line(error)

    def _judge(self, groups: list[list[Trial]]) -> None:
        """If one of the finalists crashes the process, each then gets a turn by itself."""
        group = [each.candidate for each in groups[0]]
        finalists = [
            Finalist(each.binary, len(each.choice), _is_approximate(each.choice))
            for each in group
            if each.binary
        ]

        def then(verdict: Verdict | Exception) -> None:
            if not isinstance(verdict, Exception):
                return self._finish(self._judged(group, verdict))
            self._note_failure("its finalists", verdict)
            self._judge(groups[1:]) if groups[1:] else self._finish(self._searched())

        self._on_card(then, Bench.judge, finalists)

    def _searched(self) -> Result:
        """The result of a search without a winner."""
        if not self._has_ended and (not self._timed or self._earlier_winner):
            return self._result
        late = "" if self._has_ended else " before the time was up"
        note = f"no gain: none of {self._timed} candidates{late} was clearly faster and right"
        if not self._timed:
            note = f"no gain: no candidate could be timed: {self._failure or 'none was proposed'}"
        done = self._has_ended and bool(self._timed or not self._failure)
        counts = {
            "seconds": round(self._seconds, 1),
            "candidates": self._result.candidates + self._timed,
        }
        return self._fresh(before=round(self._before, 2), notes=[note], done=done, **counts)

    def _judged(self, group: list[Candidate], verdict: Verdict) -> Result:
        self._before = before = verdict.before
        if not verdict.ratios:
            return self._searched()
        (index, ratio), *_ = verdict.ratios.items()
        plain = (
            each for n, each in verdict.ratios.items() if group[n].choice.keys() == {Layouts.name}
        )
        self._earlier_winner = {}
        return replace(
            self._searched(),
            after=round(before * ratio, 2),
            layouts_alone=round(before * min(plain, default=1), 2),
            choice={
                name: group[index].choice[name] for name in KINDS if name in group[index].choice
            },
            identical=verdict.is_identical,
            notes=group[index].notes,
            built=group[index].digest,
        )

    def _skip(self, error: Exception, before: float | None = None) -> None:
        if self._earlier_winner:
            return self._finish(self._result)
        lasting = isinstance(error, Unfit) and error.lasting
        reason = (
            str(error) if isinstance(error, Unfit) else f"replaying it failed: {_first_line(error)}"
        )
        notes = [f"skipped: {reason}"]
        self._finish(self._fresh(before=before and round(before, 2), notes=notes, done=lasting))

    def _fresh(self, **fields: Any) -> Result:
        old, settings = self._result, self._settings
        kept = {"launches": old.launches, "configurations": old.configurations}
        key = old.kernel, old.card, old.triton, old.ir
        return Result(*key, kinds=settings.kinds, exact=settings.exact, **kept, **fields)

    def _finish(self, result: Result) -> None:
        self.is_finished, self._climb = True, None
        self._search.report(self._entry, result)


def _in_worker(folder: Path, is_inductors: bool, job: Callable[[], object]) -> tuple[float, object]:
    """Candidates stay out of the user's cache, and the timing process goes first for a core."""
    os.environ["TRITON_CACHE_DIR"] = str(folder)
    os.nice(max(0, 5 - os.nice(0)))
    start = time.monotonic()
    try:
        with building.inductors_assembler() if is_inductors else nullcontext():
            result = job()
    except Unfit as reason:
        result = reason
    return time.monotonic() - start, result


def _misfit(source: Source, result: Result) -> str | None:
    try:
        plan_of_winner(source, result)
    except Error as error:
        return error.message
    return None


def _inspect(source: Source, launches: list[RecordedLaunch], settings: Settings) -> _Inspection:
    roles = find_roles(parse_kernel(source.ttir or source.ttgir, source.name))
    if any(len(each.tensors) != roles.pointers for each in launches):
        raise Unfit("its arguments cannot be matched with those of its IR")
    calls = []
    for each in sorted(launches, key=lambda each: -each.count):
        scalars = each.scalars
        # A descriptor brings scalars of its own into the IR.
        known = dict(zip(roles.scalars, scalars)) if len(scalars) == len(roles.scalars) else {}
        calls.append(Call(each.grid, known, each.count))
    situation = Situation(calls, settings.exact, has_ttir=source.ttir is not None)
    original = building.build(source, {}, settings.exact, None)
    proposals = building.propose_for_ttir(source, settings.kinds, situation)
    return _Inspection(roles, situation, original, proposals)


def _check_card(expected: str, found: str | Exception) -> None:
    if isinstance(found, Exception):
        raise Error(f"the process that times kernels cannot use the GPU: {_first_line(found)}")
    if found != expected:
        raise Error(f"the kernels were recorded on {expected}, but this card is {found}")


def _without_values(launch: RecordedLaunch) -> RecordedLaunch:
    bare = [replace(n, values=None) if isinstance(n, Tensor) else n for n in launch.arguments]
    return replace(launch, arguments=bare)


def _bytes_moved(kernel: RecordedKernel) -> int:
    return sum(launch.count * each.size for launch in kernel.launches for each in launch.tensors)


def _potential(time: float, copy: float, count: int) -> float:
    """A kernel that is much faster than the copy does not touch all of its tensors."""
    if time < _BEST_CASE**2 * copy:
        return count * time * _UNKNOWN_POTENTIAL
    return count * max(time - _BEST_CASE * copy, time * _LEAST_POTENTIAL)


def _is_approximate(choice: Choice) -> bool:
    return any(KINDS[name].accuracy is Accuracy.APPROXIMATE for name in choice)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
