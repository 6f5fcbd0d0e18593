"""Runs Triton in a child process, where an abort costs only a diagnostic."""

import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from tritonx.host.triton.installed import TEXT_FILE, TritonModule, libtriton, load_module
from tritonx.ir.errors import PassError, Position
from tritonx.ir.text.literals import quoted

_ANNOUNCEMENT = "\0"
_DIAGNOSTIC = re.compile(
    r"^(.*?)\berror: (?!A signal was caught|Failures have been)"
    # A message may go on for some lines, until the next one or the reproducer begins.
    r'(.*(?:\n(?!$|#|module\b|"builtin|.*\b(?:error|note|ERROR): ).*){0,12})',
    re.MULTILINE,
)
_FUTILE_ADVICE = re.compile(r"\. If this is intended, please use -allow-unregistered.*")
_POSITION = re.compile(r'([^"(]+)"?:(\d+):(\d+)')
_ABORT = re.compile(
    r"Assertion .*|LLVM ERROR: .*|.*\nUNREACHABLE.*|terminate called .*\n.*|A signal was caught"
)


class Diagnosed(PassError):
    """The first of the errors that Triton printed."""

    later: Sequence[PassError] = ()


def transform_in_child(text: str, filename: str, work: Callable[[TritonModule], str]) -> str:
    """What `work` returns for Triton's module of the text. Raises `PassError`.

    Ops without a location get one in `filename`. `work` should `announce` each thing that it does.
    """
    libtriton()  # Loaded once, and not in every child.
    with tempfile.TemporaryDirectory() as folder:
        log, result = Path(folder, "log"), Path(folder, "result")
        log.touch()
        if (child := os.fork()) == 0:
            _be_child(lambda: work(load_module(text)), log, result)
        try:
            status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        except BaseException:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            raise

        def read(path: Path, name: str) -> str:
            copy = rf"{re.escape(folder)}/\w+/{re.escape(TEXT_FILE)}"
            return re.sub(copy, lambda _: name, path.read_text("utf-8", "surrogateescape"))

        *finished, last = read(log, filename).split(_ANNOUNCEMENT)
        for part in finished if status else (*finished, last):
            sys.stderr.write(part.partition("\n")[2])
        if status:
            raise _failure(last, status)
        return read(result, quoted(filename)[1:-1])


def announce(activity: str) -> None:
    """In the child, names what comes next, such as "Triton's cse", for the case that it fails."""
    os.write(2, f"{_ANNOUNCEMENT}{activity}\n".encode())


def _be_child(work: Callable[[], str], log: Path, result: Path) -> NoReturn:
    status = 1
    try:
        descriptor = os.open(log, os.O_WRONLY)
        os.dup2(descriptor, 1)
        os.dup2(descriptor, 2)
        tempfile.tempdir = str(log.parent)
        announce("Triton's parser")
        result.write_text(work(), "utf-8", "surrogateescape")
        status = 0
    except Exception as failure:
        os.write(2, f"\n{type(failure).__name__}: {failure}".encode(errors="replace"))
    finally:
        os._exit(status)


def _failure(log: str, status: int) -> PassError:
    """From all that Triton printed, which includes the whole module, the line that says why."""
    activity, _, output = log.partition("\n")
    if errors := [_diagnosed(activity, *each) for each in _DIAGNOSTIC.findall(output)]:
        errors[0].later = errors[1:]
        return errors[0]
    if found := _ABORT.search(output):
        return PassError(f"{activity} aborted: {' '.join(found[0].split())}")
    if status < 0:
        return PassError(f"{activity} aborted: {signal.strsignal(-status)}")
    return PassError(f"{activity} failed: {output.rpartition(os.linesep)[2]}")


def _diagnosed(activity: str, location: str, message: str) -> Diagnosed:
    place = _POSITION.search(location)
    position = place and Position(place[1], int(place[2]), int(place[3]))
    message = _FUTILE_ADVICE.sub(", which the wheel cannot allow", message.strip())
    return Diagnosed(f"{activity} failed: {message}", position)
