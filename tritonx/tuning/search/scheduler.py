"""Shares the workers and the card out among the searches of all kernels, within the budget.

Whenever a worker is free, the `Task` with the highest priority takes its next step. The timing
process takes its jobs in the order in which they come.
"""

import signal
import sys
import tempfile
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import current_thread, main_thread

from tritonx.ir.errors import Error
from tritonx.processes import Workers, wait_for_any
from tritonx.tuning.card import Card
from tritonx.tuning.search.task import Entry, Job, Queues, Settings, Task, first_line
from tritonx.tuning.search.timing import Bench, on_card

_BUILD_SECONDS = 120  # A worker's job that takes longer is held to hang.
_JUDGING_SECONDS = 0.12  # What is kept back from the budget for each kernel that has finalists.
_LONGEST_BACKLOG = 32  # Builds that wait for the card. More would only take cores from its process.

_Show = Callable[[float], object]


def search(entries: Sequence[Entry], card: Card, settings: Settings, show: _Show) -> None:
    """`show` gets the seconds spent. After Ctrl-C, it judges what has been found, and raises."""
    with (
        _unwinding_on_sigterm(),
        tempfile.TemporaryDirectory(prefix="tritonx-") as folder,
        Workers[Job](settings.workers, fresh=True, time_limit=_BUILD_SECONDS) as workers,
        Workers[Job](1, fresh=True) as timer,
    ):
        queues = Queues(card, Path(folder))
        queues.for_card.append(Job(partial(on_card, card, Bench.prepare, []), _check_card))
        kernels = [each.kernel for each in entries if not each.is_settled]
        launchers = [(each.signature, each.source.metadata) for each in kernels]
        prepare = partial(on_card, card, Bench.prepare, launchers)
        queues.for_card.append(Job(prepare, then=lambda _: None))
        by_size = sorted(entries, key=lambda each: -each.kernel.bytes_passed)
        tasks = [Task(each, settings, queues) for each in by_size]
        with _ctrl_c_deferred() as is_interrupted:
            _Scheduler(tasks, queues, workers, timer).run(settings.budget, show, is_interrupted)


@contextmanager
def _ctrl_c_deferred() -> Generator[Callable[[], bool]]:
    """The first is raised when the block ends, so that it cuts no message or save in two."""
    usual = signal.default_int_handler
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        yield lambda: False
        return
    signal.signal(signal.SIGINT, lambda *_: signal.signal(signal.SIGINT, usual))
    try:
        yield lambda: signal.getsignal(signal.SIGINT) is usual
    finally:
        was_interrupted = signal.signal(signal.SIGINT, usual) is usual
    if was_interrupted:
        raise KeyboardInterrupt


class _Scheduler:
    def __init__(
        self, tasks: list[Task], queues: Queues, workers: Workers[Job], timer: Workers[Job]
    ) -> None:
        self._tasks, self._queues, self._workers, self._timer = tasks, queues, workers, timer
        self._started = time.monotonic()
        self._is_closing = False

    def run(self, budget: float, show: _Show, is_interrupted: Callable[[], bool]) -> None:
        while tasks := [each for each in self._tasks if not each.is_finished]:
            show(spent := time.monotonic() - self._started)
            reserve = _JUDGING_SECONDS * sum(each.has_finalists for each in tasks)
            if not self._is_closing and (spent + reserve >= budget or is_interrupted()):
                self._close()
            self._feed_workers(tasks)
            if self._timer.has_room and self._queues.for_card:
                self._timer.submit(job := self._queues.for_card.popleft(), job.run)
            elif self._timer.has_room and self._is_closing:
                return
            wait_for_any((self._workers, self._timer), 0.1)
            for job, result in (*self._timer.finished(0), *self._workers.finished(0)):
                job.then(result)

    def _close(self) -> None:
        """Drops all work but the judging."""
        self._is_closing = True
        self._workers.close()
        self._queues.for_workers.clear()
        judging = [each for each in self._queues.for_card if each.is_final]
        self._queues.for_card.clear()
        self._queues.for_card += judging
        for task in self._tasks:
            task.conclude(has_ended=False)

    def _feed_workers(self, tasks: list[Task]) -> None:
        jobs, most_waiting = self._queues.for_workers, len(tasks) + _LONGEST_BACKLOG
        while self._workers.has_room:
            if not jobs and len(self._queues.for_card) < most_waiting:
                any(each.take_step() for each in sorted(tasks, key=lambda each: -each.priority))
            if not jobs:
                return
            self._workers.submit(job := jobs.popleft(), job.run)


def _check_card(found: Exception | None) -> None:
    if isinstance(found, Exception):
        raise Error(f"the process that times kernels cannot use the GPU: {first_line(found)}")


@contextmanager
def _unwinding_on_sigterm() -> Generator[None]:
    """SIGTERM would leave the search's folder behind, with samples of the user's data."""
    is_ours = (
        current_thread() is main_thread() and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
    )
    if is_ours:
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
