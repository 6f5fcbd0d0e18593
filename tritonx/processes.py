"""Runs jobs in child processes, where an abort, a wild access or a hang costs only that job.

The children are not `multiprocessing`'s, which would import the user's unguarded script again, and
which a daemon may not start. They ignore Ctrl-C, which is the parent's to handle, and none
outlives its parent.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from threading import Thread
from typing import Any, Generic, NoReturn, Self, TypeVar

_T = TypeVar("_T")
_Tag = TypeVar("_Tag")

_GRACE_SECONDS = 0.2
"""How long a child has to end its own children, such as `ptxas`, before it is killed."""
_LONGEST_EXIT = 5  # Seconds, for a killed process to give its memory back.
_MOST_WORKERS = 32
_ENDING_SIGNALS = signal.SIGINT, signal.SIGTERM


class JobError(ChildProcessError):
    """A job raised an exception, or its process died."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        """The exit status of a process that died, or the negated number of the signal."""


def default_worker_count() -> int:
    """This process's cores, shared out among the ranks that `torchrun` starts on the machine."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return max(1, min(cores // int(os.environ.get("LOCAL_WORLD_SIZE", 1)), _MOST_WORKERS))


def run_in_child(job: Callable[[], _T], time_limit: float | None = None) -> _T:
    """Runs `job`, which may be a closure, in a fork of this process. Raises `JobError`."""
    (result,) = run_in_children([job], time_limit)
    if isinstance(result, JobError):
        raise result
    return result


def run_in_children(
    jobs: Sequence[Callable[[], _T]], time_limit: float | None = None
) -> list[_T | JobError]:
    """Runs all the jobs at once, each in a fork of its own."""
    with Workers[int](len(jobs), time_limit=time_limit) as workers:
        for index, job in enumerate(jobs):
            workers._jobs[workers._fork(job)] = index
        return [result for _, result in sorted(workers.run_all([]), key=lambda each: each[0])]


class Workers(Generic[_Tag]):
    """Up to `count` processes that each run one job at a time. A dead one is replaced.

    Workers are forks of this process or, if `fresh`, new interpreters, which print nothing and can
    use a GPU that this process holds. Jobs and their results must be fit for pickling. A job that
    takes more than `time_limit` seconds ends its process.
    """

    def __init__(self, count: int, *, fresh: bool = False, time_limit: float | None = None) -> None:
        self.count = count
        self._fresh, self._time_limit = fresh, time_limit or 0.0
        self._children: dict[Connection, subprocess.Popen[bytes] | _Fork] = {}
        self._jobs: dict[Connection, _Tag] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="tritonx-", ignore_cleanup_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def has_room(self) -> bool:
        return len(self._jobs) < self.count

    def submit(self, tag: _Tag, job: Callable[[], object]) -> None:
        """Needs `has_room`."""
        for pipe, child in [*self._children.items()]:
            if pipe not in self._jobs and child.poll() is not None:
                self._bury(pipe)
        idle = next((p for p in self._children if p not in self._jobs), None) or self._start_one()
        self._jobs[idle] = tag
        with suppress(OSError):  # If the worker has just died, `finished` will find that.
            idle.send(job)

    def finished(self, timeout: float | None = None) -> Iterator[tuple[_Tag, Any]]:
        """Waits for jobs to end. The result of one that failed is a `JobError`."""
        ready: list[Any] = wait([*self._jobs], timeout) if self._jobs else []
        for pipe in ready:
            tag = self._jobs.pop(pipe)
            try:
                result = pipe.recv()
            except (EOFError, OSError):
                status = self._bury(pipe)
                result = JobError(self._cause(status), status)
            yield tag, result

    def run_all(
        self, jobs: Iterable[tuple[_Tag, Callable[[], object]]]
    ) -> Iterator[tuple[_Tag, Any]]:
        """The tag and the result of each job, in the order in which they end."""
        for tag, job in jobs:
            while not self.has_room:
                yield from self.finished()
            self.submit(tag, job)
        while self._jobs:
            yield from self.finished()

    def close(self) -> None:
        """Ends all the processes, busy or not."""
        for pipe, child in self._children.items():
            if child.poll() is None:
                os.kill(child.pid, signal.SIGTERM if pipe in self._jobs else signal.SIGKILL)
        deadline = time.monotonic() + _GRACE_SECONDS
        for pipe, child in [*self._children.items()]:
            while pipe in self._jobs and child.poll() is None and time.monotonic() < deadline:
                time.sleep(0.01)
            if child.poll() is None:
                os.kill(child.pid, signal.SIGKILL)
            self._bury(pipe)
        self._jobs.clear()
        self._folder.cleanup()

    def _start_one(self) -> Connection:
        if not self._fresh:
            return self._fork()
        ours, theirs = Pipe()
        arguments = f"Connection({theirs.fileno()}), {os.getpid()}, {self._time_limit}"
        code = f"from {__name__} import Connection, _serve; _serve({arguments})"
        paths = {"PYTHONPATH": os.pathsep.join(map(str, sys.path)), "TMPDIR": self._folder.name}
        with theirs:
            self._children[ours] = subprocess.Popen(
                [sys.executable, "-P", "-c", code],
                env=os.environ | paths,
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                process_group=0,  # Ctrl-C must not reach it while it loads.
            )
        return ours

    def _fork(self, first_job: Callable[[], object] | None = None) -> Connection:
        ours, theirs = Pipe()
        parent = os.getpid()
        sys.stdout.flush()  # Or else the child would print it too.
        sys.stderr.flush()
        # Before `_serve` handles these, one would raise in the child and so resume the program.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
        try:
            if (pid := os.fork()) == 0:
                tempfile.tempdir = self._folder.name
                _serve(theirs, parent, self._time_limit, first_job)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
        self._children[ours] = _Fork(pid)
        return ours

    def _bury(self, pipe: Connection) -> int:
        child = self._children.pop(pipe)
        if self._fresh:  # Its own children may hold memory on the GPU, and hold its pipe as long.
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGKILL)
            pipe.poll(_LONGEST_EXIT)
        pipe.close()
        return child.wait()

    def _cause(self, status: int) -> str:
        if status == -signal.SIGALRM:
            return f"it took more than {self._time_limit:g} s"
        return str(signal.strsignal(-status)) if status < 0 else f"exit status {status}"


def wait_for_any(pools: Iterable[Workers[Any]], timeout: float) -> None:
    """Returns once a job in one of the pools has ended, so that `finished(0)` gives it."""
    wait([pipe for pool in pools for pipe in pool._jobs], timeout)


class _Fork:
    """A forked child, with as much of `subprocess.Popen`'s interface as `Workers` needs."""

    def __init__(self, pid: int) -> None:
        self.pid = pid
        self._status: int | None = None

    def poll(self, flags: int = os.WNOHANG if os.name == "posix" else 0) -> int | None:
        if self._status is None and (ended := os.waitpid(self.pid, flags))[0]:
            self._status = os.waitstatus_to_exitcode(ended[1])
        return self._status

    def wait(self) -> int:
        return self.poll(0) or 0


def _serve(
    pipe: Connection, parent: int, time_limit: float, first: Callable[[], object] | None = None
) -> NoReturn:
    import resource  # Only Unix has it, and this module must load anywhere.

    try:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # This also ends a loop in C++ or on a GPU.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)
        Thread(target=_exit_with, args=(parent,), daemon=True).start()
        while True:
            job, first = first or pipe.recv(), None
            signal.setitimer(signal.ITIMER_REAL, time_limit)
            try:
                result = job()
            except Exception as error:
                result = JobError(f"{type(error).__name__}: {error}")
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send(result)
    finally:
        os._exit(1)


def _exit_with(parent: int) -> NoReturn:
    """A parent that is killed outright cannot end its children."""
    while os.getppid() == parent:
        time.sleep(_GRACE_SECONDS)
    os._exit(1)
