"""Nothing that the user had is lost to an output file."""

import os
import signal
import sys
from pathlib import Path

import pytest

from tritonx.cli.files import write_text
from tritonx.ir.errors import Error

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="these are POSIX's rules")


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("old").write_text("old\n")
    return Path("old")


def test_an_open_stream_is_appended_to_under_any_name(old):
    with old.open("a") as log:
        Path("link").symlink_to(f"/dev/fd/{log.fileno()}")
        write_text(f"/dev/fd/{log.fileno()}", "1\n")
        write_text("link", "2\n")
    assert old.read_text() == "old\n1\n2\n"


def test_a_report_does_not_replace_its_input(old):
    Path("link").symlink_to(old)
    with pytest.raises(Error, match="would replace the input"):
        write_text("link", "table", inputs=["missing", old])
    assert old.read_text() == "old\n"


def test_a_read_only_file_stays(old):
    old.chmod(0o444)
    with pytest.raises(Error, match="read-only"):
        write_text(old, "new")
    assert old.read_text() == "old\n"


def test_owner_and_mode_stay(old):
    if os.geteuid() == 0:
        os.chown(old, 1234, 5678)
    old.chmod(0o604)
    before = old.stat()
    write_text(old, "new")
    after = old.stat()
    assert (after.st_uid, after.st_gid, after.st_mode) == (before.st_uid, before.st_gid, 0o100604)
    assert old.read_text() == "new"


@pytest.mark.parametrize("folder", [".", "new/", "old/", "new/."])
def test_a_folder_is_refused(old, folder):
    with pytest.raises(Error, match="directory"):
        write_text(folder, "new")
    assert (os.listdir(), old.read_text()) == (["old"], "old\n")


def test_sigterm_waits_until_there_is_no_draft(old, monkeypatch):
    seen = []
    monkeypatch.setattr(os, "chmod", lambda *_: signal.raise_signal(signal.SIGTERM))
    handler = signal.signal(signal.SIGTERM, lambda *_: seen.append(os.listdir()))
    write_text(old, "new")
    signal.signal(signal.SIGTERM, handler)
    assert seen == [["old"]]
