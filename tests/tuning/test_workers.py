"""Workers may die, and none outlives the pool."""

import os
import signal
import time
from functools import partial

import pytest

from tritonx.tuning.workers import Workers


@pytest.fixture
def workers():
    pool = Workers(1)
    yield pool
    pool.close()


def result_of(workers, job):
    workers.submit("tag", job)
    ((_, result),) = workers.finished(60)
    return result


def test_a_failure_or_an_abort_costs_one_job_and_closing_ends_a_busy_worker(workers):
    assert "ValueError" in str(result_of(workers, partial(int, "x")))
    assert str(result_of(workers, os.abort)) == "the compiler ended with status -6"
    pid = result_of(workers, os.getpid)
    workers.submit("tag", partial(time.sleep, 100))
    assert not workers.has_room and not [*workers.finished(0)]
    workers.close()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


@pytest.mark.skipif(signal.getsignal(signal.SIGINT) is signal.SIG_IGN, reason="Ctrl-C is ignored")
def test_ctrl_c_reaches_whichever_thread_waits(workers):
    with pytest.raises(KeyboardInterrupt):
        result_of(workers, partial(signal.raise_signal, signal.SIGINT))
