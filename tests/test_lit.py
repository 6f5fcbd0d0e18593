"""Runs the lit suite, a folder at a time, so that pytest alone runs every test."""

import subprocess
import sys
from pathlib import Path

import pytest

SUITE = Path(__file__).with_name("filecheck")
FOLDERS = sorted({path.relative_to(SUITE).parts[0] for path in SUITE.rglob("*.*ir")})


@pytest.mark.parametrize("folder", FOLDERS)
def test_lit_folder(folder: str) -> None:
    lit = [sys.executable, "-c", "from lit.main import main; main()"]
    done = subprocess.run([*lit, "-sv", SUITE / folder], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
