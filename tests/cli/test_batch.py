import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tritonx.cli.batch import run_batch
from tritonx.ir.errors import Error

STUCK = """
import os, sys, time
from tritonx.cli.batch import run_batch

def work(path):
    os.write(1, b"started\\n")
    time.sleep(60)

if __name__ == "__main__":
    run_batch(work, ["a", "b"])
"""


def act_out(path):
    if (name := Path(path).stem) == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if name == "refused":
        raise Error(f"{name} is no good")
    return name.upper()


def test_a_dead_worker_costs_one_file_and_names_it(tmp_path, capsys):
    for name in ("a", "killed", "m", "refused", "y", "z"):
        (tmp_path / f"{name}.ttgir").touch()
    batch = run_batch(act_out, [str(tmp_path)])
    assert [result for _, result in batch.results] == ["A", "M", "Y", "Z"]
    assert batch.status == 1
    died, refused = capsys.readouterr().err.splitlines()
    assert "killed.ttgir died (Killed" in died
    assert refused == "error: refused is no good"


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_no_worker_outlives_the_command(tmp_path, ending):
    (script := tmp_path / "stuck.py").write_text(STUCK)
    command = subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE)
    assert command.stdout.readline() == b"started\n"
    command.send_signal(ending)
    command.communicate(timeout=30)  # The output ends only when the last worker has gone.
    assert command.returncode in (128 + ending, -ending)
