"""A child may fail in any way at the cost of its one job, and none outlives its pool."""

import os
import signal
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from tritonx.processes import JobError, Workers, run_in_child


@pytest.mark.parametrize("fresh", [False, True])
def test_a_failure_costs_one_job_and_closing_ends_a_busy_worker(fresh):
    jobs = [partial(int, "x"), partial(os._exit, 3), partial(int, "7"), os.getpid]
    with Workers(1, fresh=fresh) as workers:
        raised, died, seven, pid = (result for _, result in workers.run_all(enumerate(jobs)))
        workers.submit("tag", partial(time.sleep, 100))
        assert not workers.has_room and not [*workers.finished(0)]
    assert "ValueError" in str(raised) and raised.status is None
    assert (str(died), died.status, seven) == ("exit status 3", 3, 7)
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_the_children_of_a_fresh_worker_are_gone_when_it_is_closed(tmp_path, monkeypatch):
    """The timing process has one, which holds memory on the GPU that the program needs back."""
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # Scripts do add a `Path` there.
    start = "os.fork() or time.sleep(100) or os._exit(0)"
    with Workers(1, fresh=True) as workers:
        job = partial(eval, f"(os := __import__('os'), time := __import__('time'), {start})[2]", {})
        ((_, pid),) = workers.run_all([(None, job)])
    with suppress(OSError):  # Until the system has reaped it, it is listed without any memory.
        assert Path(f"/proc/{pid}/statm").read_text().startswith("0 ")


def test_a_closure_runs_on_a_copy_of_this_process():
    seen = []
    assert run_in_child(lambda: seen.append(1) or seen) == [1]
    assert seen == []


def test_a_signal_to_a_child_that_has_only_just_forked_does_not_resume_the_program(monkeypatch):
    def fork(fork=os.fork):
        if (pid := fork()) == 0:
            signal.raise_signal(signal.SIGINT)
        return pid

    parent = os.getpid()
    monkeypatch.setattr(os, "fork", fork)
    try:
        assert run_in_child(lambda: 7) == 7
    finally:
        if os.getpid() != parent:
            os._exit(1)


def test_a_hang_ends_at_the_time_limit():
    with pytest.raises(JobError, match=r"more than 0\.05 s"):
        run_in_child(lambda: time.sleep(100), time_limit=0.05)
