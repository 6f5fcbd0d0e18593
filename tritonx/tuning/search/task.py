"""One kernel's way through the search, as jobs for the workers and for the timing process.

1. A worker inspects it: finds what it does with its arguments, and builds the original.
2. The timing process surveys it. Its *potential* is the time that all its launches take beyond
   that of copying their tensors, and ranks it among the kernels.
3. A worker takes each step of its `Climb`, and the timing process measures each build.
4. When the climb has ended or the time is up, the timing process judges the finalists.
"""

import logging
import pickle
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from tritonx.tuning import building
from tritonx.tuning.building import Candidate
from tritonx.tuning.card import Card
from tritonx.tuning.decisions import Proposal
from tritonx.tuning.kinds import KINDS, Layouts
from tritonx.tuning.recording import RecordedKernel
from tritonx.tuning.results import Result, key_of
from tritonx.tuning.search import workers
from tritonx.tuning.search.climb import Ask, Build, Climb, Trial
from tritonx.tuning.search.hazards import Unfit
from tritonx.tuning.search.timing import SHORTEST, Bench, Subject, Survey, Verdict, on_card

_BEST_CASE = 0.9  # A kernel that only reads can take this share of the time of a copy.
_LEAST_POTENTIAL, _UNKNOWN_POTENTIAL = 0.04, 0.3  # As shares of a kernel's time.
_FIRST_STEPS = 6  # Each kernel is ranked as if it had had these, so the small ones get some too.

_log = logging.getLogger("tritonx.tuning")


@dataclass(frozen=True)
class Settings:
    kinds: list[str]
    exact: bool
    budget: float
    kernel_budget: float
    workers: int
    store: Callable[[Result], object]
    """Takes each kernel's result as soon as it is known."""
    report_unfit: Callable[[str], object]
    """Takes the name of a kernel whose saved winner cannot be used, with the reason."""


class Entry(NamedTuple):
    """A kernel to search, and the result that stands if the search does not get to it."""

    kernel: RecordedKernel
    result: Result
    is_settled: bool
    """Whether it needs no search, as long as its winner still fits."""


@dataclass(frozen=True, eq=False)
class Job:
    run: Callable[[], object]
    then: Callable[[Any], object]
    """Takes the job's result, which is an exception if it failed."""
    is_final: bool = False
    """Whether it is still done when the time is up."""


@dataclass
class Queues:
    card: Card
    folder: Path
    """For the files that the processes share."""
    for_workers: deque[Job] = field(default_factory=deque)
    for_card: deque[Job] = field(default_factory=deque)


class Task:
    def __init__(self, entry: Entry, settings: Settings, queues: Queues) -> None:
        self._kernel, self._saved, self._is_settled = entry
        self._source, self._settings, self._queues = entry.kernel.source, settings, queues
        self._pending: set[Job] = set()
        self._climb: Climb | None = None
        self._potential = self._seconds = 0.0
        self._steps = self._timed = 0
        self._failure = ""
        self._is_waiting = self._is_concluded = self.is_finished = self.has_finalists = False
        choice = self._saved.choice
        self._earlier_winner = choice if choice.keys() <= {*settings.kinds} else {}
        # A winner that cannot be built from this recording cannot be compared, so it stands.
        self._is_settled |= not self._source.has_ttir_for(choice)
        if choice:
            self._in_worker(self._after_refitting, workers.misfit, self._kernel, self._saved)
        else:
            self._inspect()

    @property
    def priority(self) -> float:
        """A kernel's steps come to be in proportion to the root of its potential."""
        return self._potential / (_FIRST_STEPS + self._steps + self._saved.candidates) ** 2

    def take_step(self) -> bool:
        """Queues a job for a worker, if it has one."""
        climb = self._climb
        if climb is None or self._is_waiting or self._is_concluded:
            return False
        step = climb.next_step() if self._seconds < self._settings.kernel_budget else None
        if isinstance(step, Ask):
            registers, rivals = step.parent.registers, climb.rivals(step)
            situation = replace(self._situation, registers=registers, rivals=rivals)
            given = step.kind, step.parent.candidate, situation
            self._in_worker(partial(self._after_asking, climb, step), building.propose, *given)
        elif step is not None:
            self._steps += 1
            given = self._source, step.choice, self._settings.exact, step.start, [*climb.digests]
            self._in_worker(partial(self._after_building, climb, step), building.build, *given)
        elif not self._pending:
            self.conclude(has_ended=True)
        self._is_waiting = step is None
        return step is not None

    def conclude(self, has_ended: bool) -> None:
        if self._is_concluded:
            return
        self._is_concluded, self._has_ended = True, has_ended
        self._pending.clear()
        finalists = [each.candidate for each in self._climb.finalists()] if self._climb else []
        if finalists:
            self._judge([finalists, *([each] for each in finalists if len(finalists) > 1)])
        else:
            self._finish(self._without_winner() if self._climb else self._saved)

    def _queue(
        self, queue: deque[Job], run: Callable[[], object], then: Callable[..., Any]
    ) -> None:
        def if_still_wanted(result: object) -> None:
            self._is_waiting = False
            if job in self._pending:
                self._pending.remove(job)
                then(result)

        self._pending.add(job := Job(run, if_still_wanted, is_final=self._is_concluded))
        queue.append(job)

    def _in_worker(self, then: Callable[..., Any], function: Any, *arguments: object) -> None:
        def count_seconds(outcome: Any) -> None:
            seconds, result = (0, outcome) if isinstance(outcome, Exception) else outcome
            self._seconds += seconds / self._settings.workers
            then(result)

        place = self._queues.folder, self._kernel.is_inductors
        run = partial(workers.timed, *place, partial(function, *arguments))
        self._queue(self._queues.for_workers, run, count_seconds)

    def _on_card(self, then: Callable[..., Any], method: Any, *arguments: object) -> None:
        run = partial(on_card, self._queues.card, method, self._subject, *arguments)
        self._queue(self._queues.for_card, run, then)

    def _after_refitting(self, misfit: str | Exception | None) -> None:
        if misfit is None and self._is_settled:
            return self._finish(self._saved)
        if misfit is not None:
            self._settings.report_unfit(f"{self._source.name} ({misfit})")
            self._earlier_winner = {}
        self._inspect()

    def _inspect(self) -> None:
        self._file = self._queues.folder / f"{id(self)}.pickle"
        self._file.write_bytes(pickle.dumps(self._kernel))
        given = self._file, self._settings.kinds, self._settings.exact
        self._in_worker(self._after_inspecting, workers.inspect, *given)

    def _after_inspecting(self, found: workers.Inspection | Exception) -> None:
        if isinstance(found, Exception):
            return self._skip(found)
        self._situation = found.situation
        self._subject = Subject(self._file, found.roles, found.original, self._settings.exact)
        self._on_card(partial(self._after_surveying, found), Bench.survey)

    def _after_surveying(self, found: workers.Inspection, survey: Survey | Exception) -> None:
        if isinstance(survey, Exception):
            return self._skip(survey)
        counts = [each.count for each in self._kernel.launches]
        self._before = fmean(survey.times, counts)
        if max(survey.times) < SHORTEST:
            return self._skip(Unfit("it is too short to time", lasting=False), self._before)
        self._potential = sum(map(_potential, survey.times, survey.copies, counts))
        _log.debug("%s has a potential of %.1f us: %s", self._source.name, self._potential, survey)
        self._subject = replace(self._subject, times=survey.times)
        original = Trial(found.original, 1, survey.registers)
        self._climb = Climb(original, self._settings.kinds, found.proposals, self._earlier_winner)

    def _after_asking(self, climb: Climb, step: Ask, found: list[Proposal] | Exception) -> None:
        if isinstance(found, Exception):
            return self._note_failure(f"proposing {step.kind}", found)
        climb.take_proposals(step, found)

    def _after_building(self, climb: Climb, step: Build, built: Candidate | Exception) -> None:
        if isinstance(built, Exception):
            self._note_failure(step.choice, built)
        elif built.digest not in climb.digests:
            climb.digests.append(built.digest)
            then = partial(self._after_measuring, climb, step, built)
            return self._on_card(then, Bench.measure, built, climb.to_beat(step))
        climb.take_result(step, None)

    def _after_measuring(self, climb: Climb, step: Build, built: Candidate, found: Any) -> None:
        if isinstance(found, Exception):
            self._note_failure(step.choice, found)
            return climb.take_result(step, None)
        _log.debug(
            "%s takes %.3f, with %d registers, as %s", self._source.name, *found, built.notes
        )
        self._timed += 1
        climb.take_result(step, Trial(built, *found))
        self.has_finalists = bool(climb.finalists())

    def _note_failure(self, what: object, error: Exception) -> None:
        _log.debug("%s failed with %s: %s", self._source.name, what, error)
        self._failure = self._failure or first_line(error)
        if not isinstance(error, Unfit) or error.lasting:
            self._drop_if_saved(what, first_line(error))

    def _drop_if_saved(self, choice: object, reason: str) -> None:
        """A saved winner that proves wrong must not stand, even if no other is found in time."""
        if choice and choice == self._earlier_winner:
            self._settings.report_unfit(f"{self._source.name} ({reason})")
            self._earlier_winner = {}
            self._saved = self._new([f"no gain: its winner is dropped: {reason}"], False, None)

    def _judge(self, groups: list[list[Candidate]]) -> None:
        """If one of the finalists crashes the process, each then gets a turn by itself."""

        def then(verdict: Verdict | Exception) -> None:
            if not isinstance(verdict, Exception):
                return self._finish(self._judged(groups[0], verdict))
            self._note_failure("its finalists" if groups[0][1:] else groups[0][0].choice, verdict)
            if groups[1:]:
                return self._judge(groups[1:])
            self._finish(self._undecided(f"no finalist could be judged: {first_line(verdict)}"))

        self._on_card(then, Bench.judge, groups[0])

    def _judged(self, finalists: list[Candidate], verdict: Verdict) -> Result:
        self._before = before = verdict.before
        if not verdict.ratios:
            for each in finalists:
                self._drop_if_saved(each.choice, "it was not clearly faster and right")
            return self._without_winner()
        ranked = [(finalists[index], ratio) for index, ratio in verdict.ratios.items()]
        winner, ratio = ranked[0]
        plain = (ratio for each, ratio in ranked if each.choice.keys() == {Layouts.name})
        return replace(
            self._searched(winner.notes, done=self._has_ended),
            after=round(before * ratio, 2),
            layouts_alone=round(before * min(plain, default=1), 2),
            choice={name: winner.choice[name] for name in KINDS if name in winner.choice},
            identical=verdict.is_identical,
            built=winner.digest,
        )

    def _without_winner(self) -> Result:
        if not self._has_ended and (not self._timed or self._earlier_winner):
            return self._saved
        if not self._timed and self._failure:
            return self._undecided(f"no candidate could be timed: {self._failure}")
        if not self._timed:
            return self._searched(["no gain: no candidate was proposed"], done=True)
        late = "" if self._has_ended else " before the time was up"
        note = f"no gain: none of {self._timed} candidates{late} was clearly faster and right"
        return self._searched([note], done=self._has_ended)

    def _undecided(self, reason: str) -> Result:
        """A lack of memory may pass, so it does not cost a saved winner."""
        failed = self._searched([f"no gain: {reason}"], done=False)
        return self._saved if self._earlier_winner else failed

    def _searched(self, notes: list[str], done: bool) -> Result:
        seconds, candidates = round(self._seconds, 1), self._saved.candidates + self._timed
        return replace(self._new(notes, done, self._before), seconds=seconds, candidates=candidates)

    def _skip(self, error: Exception, before: float | None = None) -> None:
        is_foreseen = isinstance(error, Unfit)
        reason = str(error) if is_foreseen else f"replaying it failed: {first_line(error)}"
        skipped = self._new([f"skipped: {reason}"], is_foreseen and error.lasting, before)
        self._finish(self._saved if self._earlier_winner else skipped)

    def _new(self, notes: list[str], done: bool, before: float | None) -> Result:
        return Result(
            *key_of(self._saved),
            before=before and round(before, 2),
            notes=notes,
            done=done,
            launches=self._saved.launches,
            kinds=self._settings.kinds,
            exact=self._settings.exact,
            configurations=self._saved.configurations,
        )

    def _finish(self, result: Result) -> None:
        self.is_finished, self._is_concluded, self._climb = True, True, None
        self._settings.store(result)


def _potential(time: float, copy: float, count: int) -> float:
    """A kernel that is much faster than the copy does not touch all of its tensors."""
    if time < _BEST_CASE**2 * copy:
        return count * time * _UNKNOWN_POTENTIAL
    return count * max(time - _BEST_CASE * copy, time * _LEAST_POTENTIAL)


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200]
