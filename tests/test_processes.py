"""A child may fail in any way at the cost of its one job, and none outlives its pool."""

import os
import time
from functools import partial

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


def test_a_closure_runs_on_a_copy_of_this_process():
    seen = []
    assert run_in_child(lambda: seen.append(1) or seen) == [1]
    assert seen == []


def test_a_hang_ends_at_the_time_limit():
    with pytest.raises(JobError, match=r"more than 0\.05 s"):
        run_in_child(lambda: time.sleep(100), time_limit=0.05)
