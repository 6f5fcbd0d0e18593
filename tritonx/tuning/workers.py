"""Worker processes, for Triton aborts on some layouts and takes seconds over the others.

They are not `multiprocessing`'s, which would import the user's unguarded script again, or else
fork a process that holds a GPU.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, Generic, TypeVar

_Tag = TypeVar("_Tag")

_LONGEST_JOB = 120  # Seconds. It also bounds the life of a worker whose parent was killed.
_MOST_WORKERS = 32


def default_worker_count() -> int:
    """This process's cores, shared out among the ranks that `torchrun` starts on the machine."""
    ranks = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    return max(1, min(len(os.sched_getaffinity(0)) // ranks, _MOST_WORKERS))


class Workers(Generic[_Tag]):
    """Processes are started as they are needed, and so a dead one is replaced."""

    def __init__(self, count: int) -> None:
        self.count = count
        self._processes: dict[Connection, subprocess.Popen[bytes]] = {}
        self._jobs: dict[Connection, _Tag] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="tritonx-", ignore_cleanup_errors=True)

    @property
    def has_room(self) -> bool:
        return len(self._jobs) < self.count

    def start(self) -> None:
        for worker, process in [*self._processes.items()]:
            if worker not in self._jobs and process.poll() is not None:
                worker.close()  # It died while idle, as of a Ctrl-C that the program outlived.
                del self._processes[worker]
        while len(self._processes) < self.count:
            ours, theirs = Pipe()
            code = f"from {__name__} import _serve; _serve({theirs.fileno()})"
            paths = {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": self._folder.name}
            with theirs:
                self._processes[ours] = subprocess.Popen(
                    [sys.executable, "-P", "-c", code],
                    env=os.environ | paths,
                    pass_fds=[theirs.fileno()],
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    def submit(self, tag: _Tag, job: Callable[[], object]) -> None:
        """Needs `has_room`. The job and its result must be fit for pickling."""
        self.start()
        idle = next(each for each in self._processes if each not in self._jobs)
        self._jobs[idle] = tag
        with suppress(OSError):  # If the worker has died, `finished` will find that.
            idle.send(job)

    def finished(self, timeout: float) -> Iterator[tuple[_Tag, Any]]:
        """Waits for jobs to end. The result of one that failed is a `ChildProcessError`."""
        ready: list[Any] = wait([*self._jobs], max(timeout, 0))
        for worker in ready:
            tag = self._jobs.pop(worker)
            try:
                result = worker.recv()
            except (EOFError, OSError):
                worker.close()
                status = self._processes.pop(worker).wait()
                if status == -signal.SIGINT:
                    # Python tells only the main thread of Ctrl-C, and this may be autograd's.
                    raise KeyboardInterrupt from None
                result = ChildProcessError(f"the compiler ended with status {status}")
            yield tag, result

    def close(self) -> None:
        for worker, process in self._processes.items():
            worker.close()
            process.terminate()  # This lets it end its own child, such as `ptxas`.
        for process in self._processes.values():
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.2)
            process.kill()
            process.wait()
        self._processes.clear()
        self._folder.cleanup()


def _serve(descriptor: int) -> None:
    import resource  # Only Unix has it, and `tritonx.tuning` must load anywhere.

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    parent = Connection(descriptor)
    while True:
        job = parent.recv()
        signal.alarm(_LONGEST_JOB)
        try:
            result = job()
        except Exception as error:
            result = ChildProcessError(f"{type(error).__name__}: {error}")
        signal.alarm(0)
        parent.send(result)
