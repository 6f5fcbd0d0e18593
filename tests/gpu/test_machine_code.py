"""Triton's machine code gives the same values in every layout that the search proposes."""

import subprocess
import sys
from pathlib import Path

import pytest

NO_GPU = "this needs PyTorch and a GPU"
torch = pytest.importorskip("torch", reason=NO_GPU)


@pytest.mark.skipif(not torch.cuda.is_available(), reason=NO_GPU)
def test_five_thousand_builds_agree_with_their_originals():
    # A new process, since its forks cannot use a GPU that this one has touched.
    command = [sys.executable, "-m", "tests.gpu.machine_code", "--first-seed", "1000"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
